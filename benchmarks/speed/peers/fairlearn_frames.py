"""A MetricFrame for each grouping of a CSV file. Runs in the peers' environment, and prints JSON."""

import json
import sys

import pandas as pd
from fairlearn import metrics as fairlearn
from sklearn import metrics as sklearn

# The metrics of an audit that Fairlearn or scikit-learn has a function for.
METRICS = {
    "selection_rate": fairlearn.selection_rate,
    "recall": fairlearn.true_positive_rate,
    "false_negative_rate": fairlearn.false_negative_rate,
    "specificity": fairlearn.true_negative_rate,
    "false_positive_rate": fairlearn.false_positive_rate,
    "precision": sklearn.precision_score,
    "accuracy": sklearn.accuracy_score,
    "balanced_accuracy": sklearn.balanced_accuracy_score,
    "mcc": sklearn.matthews_corrcoef,
    "f1": sklearn.f1_score,
}

rows, figures = pd.read_csv(sys.argv[1]), {}
for columns in (["race"], ["sex"], ["age"], ["race", "sex"]):
    frame = fairlearn.MetricFrame(
        metrics=METRICS, y_true=rows["label"], y_pred=rows["prediction"], sensitive_features=rows[columns]
    )
    for name, values in frame.by_group.to_dict("index").items():
        figures[", ".join(name) if isinstance(name, tuple) else name] = values
print(json.dumps(figures))
