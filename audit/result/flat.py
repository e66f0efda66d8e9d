"""A result as keys and floats, for an experiment tracker.

MLflow takes at most 250 letters, digits, spaces and _-./ in a key, and its file store makes a path of it.
So no key may be a folder of another, and no step of one may be over 255 bytes. A key depends on its own
names alone, so that it means the same in every run.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from audit.result.model import Result
from audit.result.records import GroupName
from audit.result.tables import figures_of, scopes

_LONGEST_STEP = 80
_CHANGED = "--"  # marks a name that had to be changed, so no name that is kept may hold it
_PLAIN = re.compile(r"\w+([ -]\w+)*")


def flat_metrics(result: Result) -> dict[str, float]:
    return {"/".join(steps): float(value) for *steps, value in _entries(result) if value is not None}


def _entries(result: Result) -> Iterator[tuple]:
    yield "audit", "passed", result.verdict == "pass"
    yield "audit", "rows_used", result.data.rows_used
    counts = Counter[str](finding.verdict for finding in result.findings)
    counts.update(result.suppression.hidden_findings if result.suppression else {})
    for verdict in ("fail", "warn", "waived", "pass", "not_judged"):
        yield "audit", f"findings_{verdict}", counts[verdict]

    for scope in scopes(result):
        within = ["champion"] if scope.kind == "champion" else _within(scope.segment, scope.stage)
        for group in scope.groups:
            who = _who(group.group)
            yield _step("rows", *within), who, group.n
            for class_, metric, figure in figures_of(group):
                yield _step("metrics", *within), _step(metric, *_given(class_)), who, figure.value

    for f in result.findings:
        within, check = _within(f.segment, f.stage), _step(f.rule, f.measure, *_given(f.class_))
        yield _step("findings", *within), check, _who(f.group), f.value
        yield _step("breaches", *within), check, _who(f.group), f.breach


def _given(name: str | None) -> list[str]:
    return [] if name is None else [name]


def _within(segment: GroupName | None, stage: str | None) -> list[str | None]:
    return [
        *(() if stage is None else ("stage", stage)),
        *(("segment", *chain(*segment.items())) if segment else ()),
    ]


def _who(group: GroupName) -> str:
    return _step(*chain(*group.items())) if group else "overall"


@lru_cache(maxsize=4096)
def _step(*names: str | None) -> str:
    step = ".".join(map(_name, names))
    if len(step.encode()) <= _LONGEST_STEP:
        return step
    return step.encode()[: _LONGEST_STEP - 14].decode(errors="ignore") + _mark(step)


def _name(name: str | None) -> str:
    if name is None:
        return f"{_CHANGED}missing"
    if _PLAIN.fullmatch(name):
        return name
    spelled = name.replace("-<", " to ").replace("<", "under ").replace("+", " plus ")  # the names of bins
    return "_".join(re.findall(r"\w+", spelled)) + _mark(name)


def _mark(text: str) -> str:
    return _CHANGED + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]
