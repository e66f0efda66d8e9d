"""pandas, Polars and Arrow frames. The caller's frame is never changed."""

from collections.abc import Sequence
from typing import Any

from audit.errors import AuditError
from audit.source.duck import Duck
from audit.source.table import Column, Part
from audit.text import fold, trim

NAME = "the data frame"


def library(frame: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}


def open_frame(duck: Duck, frame: Any, wanted: Sequence[str]) -> Part:
    if "pandas" in library(frame) and hasattr(frame, "columns"):
        return _pandas(duck, frame, wanted)
    # The data is read more than once, which a lazy frame or a stream does not allow.
    if "polars" in library(frame) and hasattr(frame, "collect"):
        frame = frame.collect()
    elif hasattr(frame, "read_all"):
        frame = frame.read_all()
    if not (hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema")):
        raise AuditError(
            f"data must be a path or a pandas, Polars, Arrow or Spark frame, not {type(frame).__name__}."
        )
    names = frame.columns if "polars" in library(frame) else frame.schema.names
    duck.connection.register("frame", _Stream(frame))
    return Part(
        NAME,
        "frame",
        tuple(c._replace(name=name) for c, name in zip(duck.columns("frame"), names, strict=True)),
    )


class _Stream:
    """Offers DuckDB only the Arrow C stream. Given a Polars frame itself, it would ask for pyarrow."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.frame.__arrow_c_stream__(requested_schema)


def _pandas(duck: Duck, frame: Any, wanted: Sequence[str]) -> Part:
    import pandas as pd

    every = [(str(name), frame.iloc[:, index]) for index, name in enumerate(frame.columns)]
    taken, needed = {fold(name) for name, _ in every}, set(map(fold, wanted))
    every += [
        (str(name), frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if name is not None and fold(str(name)) in needed - taken
    ]
    used = {
        f"f{index}": _scannable(values.reset_index(drop=True))
        for index, (name, values) in enumerate(every)
        if fold(name) in needed
    }
    empty = pd.RangeIndex(len(frame))
    for _, values in every:
        left = values.iloc[empty]
        blank = left.isna().to_numpy()
        if not pd.api.types.is_numeric_dtype(left):
            blank = blank | left.isin([v for v in left.astype(str).unique() if not trim(str(v))]).to_numpy()
        empty = empty[blank]
    used["empty"] = pd.Series(pd.RangeIndex(len(frame)).isin(empty))
    duck.connection.register("frame", pd.DataFrame(used, copy=False))
    kinds = {column.name: column.kind for column in duck.columns("frame")}
    columns = (
        Column(name, f"f{index}", kinds.get(f"f{index}", "text")) for index, (name, _) in enumerate(every)
    )
    return Part(NAME, "frame", tuple(columns), empty='"empty"')


def _scannable(values: Any) -> Any:
    """DuckDB types a column of objects from a sample, so anything but plain numbers goes as text."""
    import numpy as np
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufM" and dtype != np.float16:
        return values
    if isinstance(dtype, pd.DatetimeTZDtype):
        return values.dt.tz_convert("UTC").dt.as_unit("us")
    return values.astype(str).astype(object).where(values.notna(), None)
