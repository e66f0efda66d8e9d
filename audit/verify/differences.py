"""Where two results differ, field by field."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from audit.catalog.notes import kind_of
from audit.result import Result
from audit.result.records import Change, DataFacts, Finding, Note, Suppression
from audit.words.names import where

# What the run was made with, and what came from outside the data.
_NOT_COMPARED: dict[type, set[str]] = {
    Result: {
        *("config", "config_sha256", "config_file", "overrides", "assets", "versions", "format_version"),
        "past_runs",
    },
    DataFacts: {"name", "sha256", "files"},
    Change: {"before"},
    Note: {"cause", "cure", "settings", "values"},
    Suppression: {"omitted"},
}
_FUNDAMENTAL = {
    *("n", "labelled", "selected", "counts", "tp", "fp", "fn", "tn", "count", "total", "rows", "rows_used"),
    *(
        "tally_sha256",
        "value",
        "group_value",
        "reference_value",
        "reference",
        "min",
        "max",
        "breach",
        "verdict",
    ),
}
_NAMING = ("period", "code", "name", "column", "rule", "measure", "class_", "stage")
_PLACING = ("segment", "stratum", "group")


class Absent:
    """Stands for the entry that one side lacks."""


@dataclass(frozen=True)
class Difference:
    then: Any
    now: Any
    path: str = ""
    fields: tuple[str, ...] = ()  # the fields and keys on the way here
    findings: tuple[Finding, Finding] | None = None  # the finding that it lies in, then and now
    is_default: bool = False  # the report holds what a missing field is read as

    @property
    def field(self) -> str:
        return self.fields[-1]

    @property
    def is_fundamental(self) -> bool:
        """Whether it is in a count, a hash, a value or a verdict. No release may change those."""
        if self.is_default:  # a field that its release did not write
            return False
        if Absent in (self.then, self.now):
            return self.field in ("findings", "groups", "periods", "segments", "stages") or (
                self.now is Absent and self.fields[-2:-1] == ("metrics",)
            )
        return self.fields[0] != "notes" and (self.field in _FUNDAMENTAL or "confusion" in self.fields)

    @property
    def is_wording(self) -> bool:
        if self.fields == ("incomplete",):
            return len(self.then) == len(self.now)
        return (
            self.field in ("message", "headline") and isinstance(self.then, str) and isinstance(self.now, str)
        )

    def __str__(self) -> str:
        if Absent in (self.then, self.now):
            return f"{self.path}: {'not' if self.then is Absent else 'only'} in the report."
        if self.fields == ("incomplete",):
            reasons = f"{len(self.then):,} reason(s) in the report, {len(self.now):,} now."
            return " ".join([f"{self.path}: {reasons}", *self.now[:3]])
        return f"{self.path}: {_shown(self.then)} in the report, {_shown(self.now)} now."

    def step(self, then: Any, now: Any, name: str, **facts: Any) -> "Difference":
        path = f"{self.path} {name.rstrip('_')}".strip()
        return Difference(then, now, path, (*self.fields, name), self.findings, **facts)


def differences(stored: Result, fresh: Result) -> list[Difference]:
    return list(_within(Difference(stored, fresh)))


def _within(pair: Difference) -> Iterator[Difference]:
    then, now = pair.then, pair.now
    if isinstance(then, float) and isinstance(now, float):
        # A curve is stored to four decimals, and the order of a sum can tip the last.
        if not math.isclose(then, now, rel_tol=1e-7, abs_tol=1.5e-4 if "curves" in pair.fields else 1e-12):
            yield pair
    elif isinstance(then, Finding) and isinstance(now, Finding):
        yield from _fields(replace(pair, findings=(then, now)))
    elif isinstance(then, BaseModel) and isinstance(now, BaseModel):
        yield from _fields(pair)
    elif then == now:
        return
    elif isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from _within(pair.step(then.get(key, Absent), now.get(key, Absent), key))
    elif isinstance(then, tuple) and isinstance(now, tuple) and not pair.is_default:
        yield from _entries(pair)
    else:
        yield pair


def _fields(pair: Difference) -> Iterator[Difference]:
    kind = type(pair.now)
    for name, field in kind.model_fields.items():
        if name in _NOT_COMPARED.get(kind, ()):
            continue
        then, now = getattr(pair.then, name), getattr(pair.now, name)
        if name == "incomplete":
            yield from [pair.step(then, now, name)] * (then != now)
        else:
            yield from _within(pair.step(then, now, name, is_default=then == field.default))


def _entries(pair: Difference) -> Iterator[Difference]:
    """Entries are paired by what they are about, so that one more of them does not shift the others."""
    then, now = _by_label(pair.then), _by_label(pair.now)
    for label in then | now:
        entry = replace(pair, then=then.get(label, Absent), now=now.get(label, Absent))
        yield from _within(replace(entry, path=f"{pair.path} [{label}]"))


def _by_label(entries: Sequence[Any]) -> dict[str, Any]:
    labelled: dict[str, Any] = {}
    seen = Counter[str]()
    for entry in entries:
        if isinstance(entry, Note) and kind_of(entry.code).from_outside:
            continue
        label = name = _label(entry)
        while not name or name in labelled:
            name = f"{label} {seen[label]}".strip()
            seen[label] += 1
        labelled[name] = entry
    return labelled


def _label(entry: Any) -> str:
    if isinstance(entry, dict):
        return where(entry)
    if not isinstance(entry, BaseModel):
        return ""
    fields = vars((entry.after or entry.before or entry) if isinstance(entry, Change) else entry)
    names = [fields.get(key) for key in _NAMING] + list(fields.get("attributes") or ())
    places = [where(fields[key]) for key in _PLACING if fields.get(key) is not None]
    return " ".join(filter(None, [*names, *places]))


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return json.dumps(to_jsonable_python(value), ensure_ascii=False)[:300]
