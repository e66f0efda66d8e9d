"""pandas, Polars and Arrow frames. The caller's frame is never changed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

import duckdb

from audit.common.errors import AuditError
from audit.common.text import fold, printable, trim
from audit.source.engines.duck import Duck
from audit.source.table import ITEM_SEPARATOR, Column, Kind, Part

NAME = "the data frame"


def library(frame: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}


def open_frame(duck: Duck, frame: Any, wanted: Sequence[str], name: str = NAME) -> Part:
    """With no column wanted, all are."""
    view = f"frame_{uuid4().hex}"
    try:
        if "pandas" in library(frame) and hasattr(frame, "columns"):
            return replace(_pandas(duck, frame, view, wanted or list(map(str, frame.columns))), name=name)
        return replace(_arrow(duck, frame, view), name=name)
    except (duckdb.Error, UnicodeError) as error:
        raise AuditError(
            f"Cannot read {name}: {printable(str(error))[:200]}. Drop, cast or mend the column in question."
        ) from None


def _arrow(duck: Duck, frame: Any, view: str) -> Part:
    # The data is read more than once, which a lazy frame or a stream does not allow.
    if "polars" in library(frame) and hasattr(frame, "collect"):
        frame = frame.collect()
    elif hasattr(frame, "read_all"):
        frame = frame.read_all()
    if not (hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema")):
        raise AuditError(
            "data must be a path, a dict of columns, or a pandas, Polars, Arrow, DuckDB or Spark frame, "
            f"not {type(frame).__name__}."
        )
    names = frame.columns if "polars" in library(frame) else frame.schema.names
    if "polars" in library(frame):
        frame = _with_common_types(frame)
    duck.connection.register(view, _Stream(frame))
    return Part(
        NAME,
        view,
        tuple(c._replace(name=name) for c, name in zip(duck.columns(view), names, strict=True)),
    )


def _with_common_types(frame: Any) -> Any:
    """DuckDB takes neither 128-bit integers nor 16-bit floats from Polars."""
    rare = ("Int128", "UInt128", "Float16")
    return frame.cast({name: str for name, type_ in frame.schema.items() if str(type_) in rare})


class _Stream:
    """Offers DuckDB only the Arrow C stream. Given a Polars frame itself, it would ask for pyarrow."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.frame.__arrow_c_stream__(requested_schema)


def _pandas(duck: Duck, frame: Any, view: str, wanted: Sequence[str]) -> Part:
    import pandas as pd

    every = [(str(name), _native(frame.iloc[:, index])) for index, name in enumerate(frame.columns)]
    taken, needed = {fold(name) for name, _ in every}, set(map(fold, wanted))
    every += [
        (str(name), frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if name is not None and fold(str(name)) in needed - taken
    ]
    every += [field for name in wanted if fold(name) not in taken and (field := _field(every, name))]
    given = {
        f"f{index}": values.reset_index(drop=True)
        for index, (name, values) in enumerate(every)
        if fold(name) in needed
    }
    nested = {sql: kind for sql, values in given.items() if (kind := _nesting(values))}
    used = {
        sql: _joined(values) if nested.get(sql) == "list" else _scannable(values)
        for sql, values in given.items()
    }
    empty = pd.RangeIndex(len(frame))
    for _, values in every:
        left = values.iloc[empty]
        blank = left.isna().to_numpy()
        if _may_hold_text(left.dtype):
            blank = blank | left.isin([v for v in left.astype(str).unique() if not trim(str(v))]).to_numpy()
        empty = empty[blank]
    used["empty"] = pd.Series(pd.RangeIndex(len(frame)).isin(empty))
    duck.connection.register(view, pd.DataFrame(used, copy=False))
    kinds = {column.name: column.kind for column in duck.columns(view)} | nested
    names = {f"f{index}": name for index, (name, _) in enumerate(every)}
    columns = (
        Column(name, sql, kinds.get(sql, "text"), sql if nested.get(sql) == "list" else None)
        for sql, name in names.items()
    )
    return Part(NAME, view, tuple(columns), empty='"empty"')


def _field(columns: list[tuple[str, Any]], name: str) -> tuple[str, Any] | None:
    """Of a column of dicts, under a name such as speaker.accent."""
    for own, values in columns:
        if fold(name).startswith(f"{fold(own)}."):
            for key in name.split(".")[own.count(".") + 1 :]:
                values = values.astype(object).map(partial(_under, key))
            return (name, values) if values.notna().any() else None
    return None


def _under(key: str, cell: Any) -> Any:
    return cell.get(key) if isinstance(cell, Mapping) else None


def _may_hold_text(dtype: Any) -> bool:
    """Arrow's lists and records are never blank text, and pandas 1.5 cannot turn them into any."""
    import pandas as pd

    is_nested = isinstance(dtype, pd.ArrowDtype) and dtype.pyarrow_dtype.num_fields
    return not (is_nested or pd.api.types.is_numeric_dtype(dtype))


def _native(values: Any) -> Any:
    """SAS and FITS readers leave numbers in the file's byte order."""
    swapped = getattr(values.dtype, "byteorder", "=") == ">"
    return values.astype(values.dtype.newbyteorder("=")) if swapped else values


def _nesting(values: Any) -> Kind | None:
    import pandas as pd

    if values.dtype.kind != "O" or isinstance(values.dtype, pd.StringDtype | pd.CategoricalDtype):
        return None
    is_nested = pd.api.types.is_list_like
    objects = values.to_numpy(object)
    if not any(issubclass(kind, Collection) and not issubclass(kind, str) for kind in {*map(type, objects)}):
        return None
    cells = list(filter(is_nested, objects))
    if any(isinstance(cell, Mapping) or any(map(is_nested, cell)) for cell in cells):
        return "struct"
    # Tuples of one length, as zip(sex, race) makes them, name combinations.
    are_names = all(isinstance(cell, tuple) for cell in cells) and len({*map(len, cells)}) <= 1
    return None if are_names else "list"


def _joined(values: Any) -> Any:
    """Each list's items as one text. Any other value is a list of one."""
    import pandas as pd

    def joined(cell: Any) -> str | None:
        if pd.api.types.is_list_like(cell):
            return ITEM_SEPARATOR.join(str(item) for item in cell if not pd.isna(item))
        return None if pd.isna(cell) else str(cell)

    return pd.Series(list(map(joined, values.to_numpy(object))), dtype=object)


def _scannable(values: Any) -> Any:
    """DuckDB types a column of objects from a sample, so anything but plain numbers goes as text."""
    import numpy as np
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _scannable(values.sparse.to_dense())
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind == "f":
        return _scannable(values.astype(dtype.categories.dtype))
    if dtype.kind == "f" and hasattr(dtype, "numpy_dtype"):  # as text, a 32-bit 0.7 would be 0.699999988
        numbers = values.fillna(0).to_numpy(dtype.numpy_dtype)  # pandas 1.5 ignores na_value for Arrow's
        return _scannable(pd.Series(numbers).mask(values.isna()))
    if isinstance(dtype, np.dtype) and dtype.kind in "biufM" and dtype.char not in "eg":  # 16, 128 bits
        return values
    if isinstance(dtype, pd.DatetimeTZDtype):
        times = values.dt.tz_convert("UTC")
        return times.dt.as_unit("us") if hasattr(times.dt, "as_unit") else times  # pandas 1 has one unit
    if pd.api.types.infer_dtype(values) == "bytes":
        values = values.astype(object).str.decode("utf-8", "backslashreplace")
    return values.astype(str).astype(object).where(values.notna(), None)
