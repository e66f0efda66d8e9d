"""The rows whose files to read first. They go to the terminal only, never into a result."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from audit.gate.checks import Check
from audit.gate.findings import Ruling, judge
from audit.gate.study import Study
from audit.gate.verdicts import Allowances
from audit.plan import WHOLE
from audit.result.names import group_name
from audit.result.ranking import rank
from audit.stats.adjusted.model import Model
from audit.stats.matched import WithinPairs
from audit.tally.regression import sums


class Case(NamedTuple):
    id: str
    rule: str
    group: str
    actual: float
    expected: float


def worth_a_look(study: Study, most: int) -> list[Case]:
    """The findings take turns, the gravest first, and each gives its worst case that is left."""
    rulings = judge(study, [WHOLE], Allowances(), in_full=False) if study.tally.rows_used else []
    chosen = [(ruling, entry) for ruling in rulings for entry in _worse_off(ruling)]
    chosen = [(r, entry) for r, entry in chosen if r.findings[entry].breach] or chosen
    chosen.sort(key=lambda one: rank(one[0].findings[one[1]]))
    lists = [list((_pairs if r.check.test.within else _people)(r.check, entry, most)) for r, entry in chosen]
    first: dict[object, Case] = {}
    for case in filter(None, chain.from_iterable(zip_longest(*lists))):
        first.setdefault(case[:3] if study.plan.design.pair or not case.id else case[:2], case)
    return list(first.values())[:most]


def _worse_off(ruling: Ruling) -> Iterator[int]:
    for entry, finding in ruling.findings.items():
        is_listed = finding.adjust or ruling.check.test.within == "pair"
        if (
            is_listed
            and finding.value is not None
            and (finding.standing != "better" or finding.measure == "value")
        ):
            yield entry


def _pairs(check: Check, entry: int, most: int) -> Iterator[Case]:
    """Of a flip rate, the flips against the variant come first, and then those in its favour."""
    pairs, is_flip = check.comparison.joint, check.test.measure == "value"
    assert isinstance(pairs, WithinPairs)
    way = int(check.lean[entry])
    if is_flip:
        way = 1 if check.comparison.group.groups.context.positive_is == "adverse" else -1
    group, reference = group_name(check.grouping.group(entry)), int(check.comparison.reference[entry])
    for pair, actual, expected in pairs.matches.differing(entry, reference, way, is_flip, most):
        yield Case(_as_text(pair), check.test.rule, group, actual, expected)


def _people(check: Check, entry: int, most: int) -> Iterator[Case]:
    model, own = check.comparison.joint, np.array([entry])
    assert isinstance(model, Model)
    place, side, reference = (int(one[0]) for one in model.places(own, check.comparison.reference[own]))
    design, group = model.design, group_name(check.grouping.group(entry))
    for person, actual, fitted in sums.furthest(
        design, model.as_reference(reference), place, side, int(check.lean[entry]), most
    ):
        expected = np.exp(fitted + design.origin) if design.on_logs else fitted + design.origin
        yield Case(_as_text(person), check.test.rule, group, actual, float(f"{expected:.6g}"))


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)
