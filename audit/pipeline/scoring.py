"""A scorer for scikit-learn's searches, which audits each fold on the usual road."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from audit.catalog.metrics import ALIASES, METRICS, Metric
from audit.common.errors import AuditError
from audit.common.text import fold, quoted, suggestion
from audit.pipeline import steps
from audit.pipeline.arguments import config_and_columns
from audit.pipeline.provenance import RunContext
from audit.tally.dates import Window


@dataclass(frozen=True)
class Scorer:
    """The lowest group's figure over the highest's."""

    metric: str
    by: str | int
    keys: dict[str, Any]

    def __post_init__(self) -> None:
        if fold(self.metric) not in ALIASES:
            raise AuditError(f"There is no metric {quoted(self.metric)}. {suggestion(self.metric, ALIASES)}")
        if self._metric.signed:
            raise AuditError(
                f"{self.metric} can be negative, so a ratio of it means nothing. Use another metric."
            )

    @property
    def _metric(self) -> Metric:
        return METRICS[ALIASES[fold(self.metric)]]

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        metric, classes = self._metric, getattr(estimator, "classes_", [])
        arrays = {"y_true": y, "y_pred": estimator.predict(X)}
        keys = {"task": metric.tasks[0], "report": {"metrics": [metric.name]}}
        if len(classes) > 2:
            keys["task"] = "multiclass"
        elif len(classes) == 2 and "label" not in self.keys:  # the later is positive, as in scikit-learn
            arrays = {
                name: None if one is None else np.asarray(one) == classes[1] for name, one in arrays.items()
            }
        if "score" in metric.needs:
            has_chances = hasattr(estimator, "predict_proba")
            arrays["y_score"] = (
                estimator.predict_proba(X)[:, 1] if has_chances else estimator.decision_function(X)
            )
        arrays["sample_weight"] = sample_weight
        config, columns = config_and_columns(arrays, {str(self.by): self._groups(X)}, None, keys | self.keys)
        result = steps.audit(*steps.configure(config, columns), RunContext(datetime.now(UTC), Window()))
        known = (group for group in result.groups if group.group and None not in group.group.values())
        figures = np.array([group.value_of(metric.name) for group in known if group.n], float)
        if len(figures) < 2 or not (figures.min() >= 0 and figures.max() > 0):
            return math.nan
        return float(figures.min() / figures.max())

    def _groups(self, X: Any) -> Any:
        try:
            return X[:, int(self.by)] if isinstance(X, np.ndarray) else X[self.by]
        except Exception:  # each kind of table has its own error for this
            raise AuditError(
                f"X has no column {self.by!r}. Give `by` a name of a frame, or an array's place."
            ) from None
