"""Lists, arrays and series as the columns of one frame. Rows are matched by position."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import quoted


def frame_of(columns: Mapping[str, Any]) -> Any:
    import pandas as pd

    _refuse_shuffled(
        {name: one.index for name, one in columns.items() if isinstance(one, pd.Series | pd.DataFrame)}
    )
    series = {name: _series(str(name), values) for name, values in columns.items()}
    if len(lengths := {len(values): name for name, values in series.items()}) > 1:
        told = " and ".join(f"{name} has {length:,}" for length, name in lengths.items())
        raise AuditError(f"The columns differ in length: {told}. Give each one value for every row.")
    return pd.DataFrame(series, copy=False)


def _series(name: str, values: Any) -> Any:
    import pandas as pd

    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values).reset_index(drop=True)
    if isinstance(values, list | tuple) and not all(np.shape(one) == (1,) for one in values[:10]):
        return pd.Series(values)  # NumPy would make the NaN among names a name
    if isinstance(values, np.ma.MaskedArray):
        return pd.Series(values.ravel())
    array = np.asarray(values)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise AuditError(f"{quoted(name)} has the shape {array.shape}. Give it one value for every row.")
    return pd.Series(array.ravel())


def _refuse_shuffled(indexes: Mapping[str, Any]) -> None:
    """The same labels in another order mean that one was sorted or shuffled without the others."""
    seen: dict[str, Any] = {}
    for name, index in indexes.items():
        for other, earlier in seen.items():
            if len(index) == len(earlier) and not index.equals(earlier) and set(index) == set(earlier):
                raise AuditError(
                    f"The index of {name} has the labels of {other} in another order, so their rows may not "
                    "match. Put them in one order with .loc[other.index] or, if they do match by position, "
                    "pass .to_numpy()."
                )
        seen[name] = index
