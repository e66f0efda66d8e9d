"""Arrow, Stata, SPSS and SAS files. A library reads each into a frame, with value labels for codes."""

from collections.abc import Callable, Sequence
from typing import Any

from audit.common.errors import AuditError
from audit.common.text import fold, printable
from audit.source.engines.duck import Duck
from audit.source.engines.frames import open_frame
from audit.source.files.paths import File, is_utf8
from audit.source.table import Part

Reader = Callable[
    [File, Sequence[str], str], Any
]  # takes the wanted columns, or none for all, and the encoding


def _arrow(file: File, _wanted: Sequence[str], _encoding: str) -> Any:
    from pyarrow import feather, ipc

    with file.path.open("rb") as stream:
        is_stream = not stream.read(6).startswith((b"ARROW1", b"FEA1"))
        stream.seek(0)
        return ipc.open_stream(stream).read_all() if is_stream else feather.read_table(stream)


def _stata(file: File, wanted: Sequence[str], _encoding: str) -> Any:
    """Only the wanted columns, since pandas refuses any in which two codes share a label."""
    import pandas as pd

    with pd.read_stata(file.path, iterator=True) as reader:
        names = list(reader.variable_labels())
        chosen = [name for name in names if fold(name) in map(fold, wanted)]
        frame = reader.read(columns=chosen or None)
    return frame.reindex(columns=names)  # the others are listed, for a message about a misspelt one


def _spss(file: File, _wanted: Sequence[str], _encoding: str) -> Any:
    import pyreadstat

    return pyreadstat.read_sav(str(file.path), apply_value_formats=True, formats_as_category=False)[0]


def _sas(file: File, _wanted: Sequence[str], encoding: str) -> Any:
    import pyreadstat

    read = pyreadstat.read_xport if file.path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat
    return read(str(file.path), encoding=None if is_utf8(encoding) else encoding)[0]


READERS: dict[str | None, tuple[str, Reader]] = {
    "arrow": ("an Arrow", _arrow),
    "stata": ("a Stata", _stata),
    "spss": ("an SPSS", _spss),
    "sas": ("a SAS", _sas),
}


def open_in_memory(duck: Duck, file: File, wanted: Sequence[str], encoding: str) -> Part:
    kind, read = READERS[file.format]
    try:
        frame = read(file, wanted, encoding)
    except ImportError:
        raise AuditError(
            f"{file.name} is {kind} file, which needs an extra. "
            'In the bias-audit folder: pip install ".[formats]"'
        ) from None
    except Exception as error:  # a damaged file can fail anywhere in these libraries
        cause = printable(" ".join(str(error).split())[:200]).rstrip(".")
        raise AuditError(
            f"Cannot read {file.name} as {kind} file: {cause}. Fetch it again, or export it as CSV or "
            "Parquet."
        ) from None
    return open_frame(duck, frame, wanted, file.name)
