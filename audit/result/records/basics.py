"""What the other records are made of."""

import math
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from audit.catalog.notes import KINDS, Level, lower_of

GroupName = dict[str, str | None]  # attribute to group. None is the missing group, and {} is everyone
Verdict = Literal["pass", "fail", "incomplete", "none"]
FindingVerdict = Literal["pass", "fail", "warn", "waived", "not_judged"]


def only_if_set(description: str | None = None) -> Any:
    """A field that only some audits have, and that the others leave out."""
    return Field(default=None, exclude_if=lambda value: value is None, description=description)


def one_of(words: str) -> Any:
    """A word from a list."""
    return Field(pattern=f"^({words.replace(' ', '|')})$")


Reason = Annotated[
    str,
    one_of(
        "undefined too_small set_aside missing_group not_comparable "
        "severity not_conclusive chance baseline waiver"
    ),
]
Measure = Annotated[str, one_of("value ratio difference smd change")]


PARITY = {"ratio": 1.0, "difference": 0.0, "smd": 0.0, "change": 0.0}  # each comparison where there is no gap


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


class Fact(NamedTuple):
    """A note before `audit.words` makes a sentence of it."""

    code: str
    values: dict[str, Any]
    level: Level

    def at_most(self, level: Level) -> "Fact":
        return self._replace(level=lower_of(self.level, level))

    def blocking_if(self, it_gates: bool) -> "Fact":
        """A fault that no rule of severity `fail` depends on is only a caution."""
        return self if it_gates else self.at_most("caution")


def fact(code: str, **values: Any) -> Fact:
    return Fact(code, values, KINDS[code].level)


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True, defer_build=True
    )

    def model_post_init(self, _context: Any) -> None:
        # Nothing asks which fields were given, and their names would take half of a large result's memory.
        self.model_fields_set.clear()


class Figure(Record):
    value: float | None
    low: float | None = None
    high: float | None = None


class Cases(Record):
    """Head counts behind a figure: a rate's numerator, and its denominator."""

    count: int | None
    total: int
