"""Aequitas's three tables for a CSV file. Runs in the peers' environment, and prints its rates as JSON."""

import json
import sys

import pandas as pd
from aequitas.bias import Bias
from aequitas.fairness import Fairness
from aequitas.group import Group

METRICS = {"tpr": "recall", "fpr": "false_positive_rate", "precision": "precision", "pprev": "selection_rate"}

rows = pd.read_csv(sys.argv[1]).rename(columns={"label": "label_value", "prediction": "score"})
rows["race, sex"] = rows["race"] + ", " + rows["sex"]
groups, _ = Group().get_crosstabs(rows, attr_cols=["race", "sex", "age", "race, sex"])
Fairness().get_group_value_fairness(Bias().get_disparity_major_group(groups, original_df=rows))
table = groups.set_index("attribute_value")[list(METRICS)].rename(columns=METRICS)
print(json.dumps(table.to_dict("index")))
