"""Field types of the config. YAML scalars arrive as text, and these give them their meaning."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from os import PathLike, fspath
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from audit.catalog.metrics import ALIASES
from audit.common.text import fold, quoted


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, PathLike):
        return fspath(value)
    return str(value) if isinstance(value, int | float | date) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def repeated(values: Iterable[str]) -> list[str]:
    return sorted(value for value, count in Counter(values).items() if count > 1)


def _metric(name: str) -> str:
    """Any other name may be an outcome's, which the checks between keys settle."""
    return ALIASES.get(fold(name), name)


def _name_or_names(value: Any) -> Any:
    names = [_as_text(name) for name in as_list(value)]
    if not names or not all(name and isinstance(name, str) for name in names):
        raise ValueError("give a column, or a list of columns such as [job, site].")
    return names if isinstance(value, list | tuple) else names[0]


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError(f"{quoted(name)} is no text encoding. Try utf-8, cp1252 or utf-16.") from None
    return name


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{quoted(name)} is no time zone. Use a name such as Europe/Paris.") from None
    return name


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w([\w .()+,@&'-]{0,118}[\w)])?", name) or "--" in name:
        raise ValueError(
            f"{quoted(name)} cannot name a folder. Use letters, digits, spaces, dots and single hyphens."
        )
    return name


def _variable(name: str) -> str:
    # The value is not repeated: a URL put here by mistake holds a password.
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("give the name of an environment variable that holds the URL, not the URL.")
    return name


def _day(value: Any) -> Any:
    try:
        return date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"{quoted(value)} is not a date. Write it as 2027-03-31.") from None


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Name = Annotated[Text, Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=Text | list[Text])]
MetricName = Annotated[
    str, AfterValidator(_metric), WithJsonSchema({"anyOf": [{"enum": list(ALIASES)}, {"type": "string"}]})
]
NameOrNames = Annotated[str | tuple[str, ...], BeforeValidator(_name_or_names)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Timezone = Annotated[str, AfterValidator(_timezone)]
FileName = Annotated[Text, AfterValidator(_file_name)]
Variable = Annotated[str, AfterValidator(_variable)]
Day = Annotated[date, BeforeValidator(_day)]
Share = Annotated[float, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=0, le=10**15)]
Positive = Annotated[float, Field(gt=0)]

DATABASE_ENDINGS = (".sqlite", ".sqlite3", ".db", ".duckdb", ".ddb")


def is_database(path: object) -> bool:
    """Whether the path names a file that holds tables."""
    return str(path).lower().endswith(DATABASE_ENDINGS)
