"""Makes a config and its columns of the arguments that scikit-learn and Fairlearn take."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import fold, quoted

_KEYS = {"y_true": "label", "y_pred": "prediction", "y_score": "score"}


def config_and_columns(
    arrays: Mapping[str, Any], sensitive_features: Any, others: Any, keys: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`keys` may add to the sections that the arrays fill, as `score={"threshold": 0.5}` does."""
    columns = {name: values for name, values in arrays.items() if values is not None}
    if "y_score" in columns and np.shape(columns["y_score"])[1:] not in ((), (1,)):
        raise AuditError(
            "y_score has a column for each class. Pass that of the positive one, such as "
            "model.predict_proba(X)[:, 1]."
        )
    config = dict(keys)
    for name, key in _KEYS.items():
        if name in columns:
            config[key] = _section(keys, key) | {"column": name}
    if "sample_weight" in columns:
        config["data"] = _section(keys, "data") | {"weight": "sample_weight"}
    features = named_columns(sensitive_features, "sensitive_feature")
    given = _section(keys, "attributes")
    covered = {fold(str((options or {}).get("column", name))) for name, options in given.items()}
    config["attributes"] = {name: {} for name in features if fold(name) not in covered} | given
    if taken := next((name for name in features if name in columns), None):
        raise AuditError(f"A sensitive feature is named {quoted(taken)}, as an argument is. Rename it.")
    return config, ({} if others is None else named_columns(others, "column")) | features | columns


def _section(keys: Mapping[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(section := keys.get(key) or {}, Mapping):
        raise AuditError(f"Beside the arrays, {key} takes a dict of its options. To name columns, use run().")
    return dict(section)


def named_columns(table: Any, stem: str) -> dict[str, Any]:
    """Of a frame, a dict, a series or an array. Those with no name are numbered."""
    if isinstance(table, Mapping):
        return {str(name): values for name, values in table.items()}
    if (names := getattr(table, "column_names", getattr(table, "columns", None))) is not None:
        return {str(name): table[name] for name in names}
    is_rows = isinstance(table, list | tuple) and len(table) and isinstance(table[0], list | tuple)
    if is_rows or len(getattr(table, "shape", ())) == 2:
        return {f"{stem}_{place}": list(one) for place, one in enumerate(zip(*table, strict=True))}
    return {str(getattr(table, "name", None) or f"{stem}_0"): table}
