"""How well a model's predictions go with the labels, in any task."""

import numpy as np

from audit.tally.aggregates import Aggregates
from audit.tally.variables import UNCAPPED_PREDICTION


def correlation_with_label(labelled: Aggregates) -> tuple[float, float]:
    """Of one entry's labelled rows: the correlation, which is NaN where either side never varies, and the
    effective number of rows. For classes it is Matthews's, and for amounts Pearson's."""
    table = labelled.counts.weight[0, :-1]
    total = table.sum()
    size = float(np.nan_to_num(total**2 / labelled.counts.squared[0].sum()))
    if "fit" in labelled.variables:
        return _pearson(labelled), size
    labels, predictions = table.sum(axis=1), table.sum(axis=0)
    spread = np.sqrt((total**2 - labels @ labels) * (total**2 - predictions @ predictions))
    return float((np.trace(table) * total - labels @ predictions) / spread), size


def _pearson(labelled: Aggregates) -> float:
    sums = labelled.variables
    label, prediction = sums["label"].plain, (sums.get("prediction") or sums[UNCAPPED_PREDICTION]).plain
    of_label, of_prediction = (one.centred[0, 0, 0] / one.weight[0] for one in (label, prediction))
    of_error = sums["fit"].plain.mean[0, 0] - (prediction.mean[0, 0] - label.mean[0, 0]) ** 2
    spread = 2 * np.sqrt(of_label * of_prediction)
    return float((of_label + of_prediction - of_error) / spread) if spread > 0 else np.nan
