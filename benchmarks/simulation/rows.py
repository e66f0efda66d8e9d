"""Audits of synthetic rows, through the product's config, SQL and gate. One frame holds many audits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from audit.catalog.metrics import Quantile
from audit.gate.evidence import Evidence
from audit.gate.study import Study
from audit.gate.unknowns import unknown_bounds
from audit.pipeline.steps import configure
from audit.plan import Test
from audit.plan.compiler import compile_plan
from audit.source import opening
from audit.tally.counting import count
from audit.tally.dates import Window
from benchmarks.simulation.populations import REFERENCE, Array
from benchmarks.simulation.promises import (
    BREACH,
    COVERAGE,
    PASS,
    REAL_GAP,
    WITHHELD,
    Cell,
    Promise,
    added,
    batches,
    seeded,
)
from benchmarks.simulation.verdicts import audits_with, conclusive_passes, covered, weighed, withheld

Settings = dict[str, Any]
Columns = dict[str, Array]  # `audit` numbers each row's audit and `g` its group, the reference first
Draw = Callable[[np.random.Generator, int], Columns]  # takes the number of audits
NAMES = [REFERENCE, *"bcdefgh"]
_ROWS_AT_ONCE = 2_000_000
_LIMITS = {
    "value": "min",
    "ratio": "min_ratio",
    "difference": "max_difference",
    "smd": "max_smd",
    "change": "max_worsening",
}


class Claim(NamedTuple):
    """A true figure: of the first group alone, or else of each of the others."""

    rule: Settings
    measure: str
    truth: float
    of_first: bool = False

    def named(self, name: int) -> Settings:
        """The rule, with a limit that gives it the measure. The limit's size is replaced later."""
        is_above = self.measure == "ratio" and self.truth > 1
        return (
            self.rule | {"name": str(name)} | ({"max_ratio": 2} if is_above else {_LIMITS[self.measure]: 0.5})
        )


@dataclass(frozen=True)
class Design:
    kind: str
    setting: str
    config: Settings
    draw: Draw
    claims: Sequence[Claim]
    unpromised: tuple[Promise, ...] = ()  # the docs state these shortfalls


def people(sizes: Sequence[int], audits: int) -> tuple[Array, Array]:
    """The audit and the group of each row."""
    return np.repeat(np.arange(audits), sum(sizes)), np.tile(np.repeat(range(len(sizes)), sizes), audits)


def compared(
    rule: Settings, first: float, others: float, groups: int = 2, measures: str = "value ratio difference"
) -> list[Claim]:
    """What is true where all groups but the first are alike, and no better off than it."""
    claims = []
    for measure in measures.split():
        if measure == "value":
            claims.append(Claim(rule, measure, others))
            continue
        gap, back = (
            (others / first, first / others) if measure == "ratio" else (others - first, first - others)
        )
        claims.append(Claim(rule | {"against": "reference"}, measure, gap))
        if groups > 2:
            claims.append(Claim(rule | {"against": "rest"}, measure, back, of_first=True))
            claims.append(Claim(rule | {"against": "best"}, measure, gap))
    return claims


def frame_of(columns: Columns) -> pd.DataFrame:
    frame = pd.DataFrame({name: v.astype(np.int8) if v.dtype == bool else v for name, v in columns.items()})
    return frame.assign(g=pd.Categorical.from_codes(frame.g, NAMES)) if "g" in columns else frame


def days(numbers: Array) -> Array:
    return (np.datetime64("2000-01-01") + numbers).astype("datetime64[us]")


def with_defaults(config: Settings) -> Settings:
    return {"attributes": {"g": {"reference": REFERENCE}}} | config


def studied(config: Settings, columns: Columns, use: Callable[[Study], Iterator[Cell]]) -> list[Cell]:
    """The road of `audit.run` as far as the tally, which needs its source open."""
    config = config | {"trend": "day", "data": config.get("data", {}) | {"date": "day"}}
    settings, frame = configure(with_defaults(config), frame_of({"day": days(columns["audit"])} | columns))
    plan = compile_plan(settings.config)
    return opening.read(settings, frame, lambda source: list(use(Study(count(plan, source, Window())))))


def drawn(draw: Draw, audits: int, most: int, *names: object) -> Iterator[Columns]:
    rng = seeded(*names)
    for number in batches(audits, min(_ROWS_AT_ONCE // len(draw(rng, 1)["audit"]), most)):
        yield draw(rng, number)


def simulate(design: Design, audits: int) -> Iterator[Cell]:
    rules = [claim.named(at) for at, claim in enumerate(design.claims)]

    def use(study: Study) -> Iterator[Cell]:
        for test in (test for test in study.plan.tests if test.attributes):
            for promise, detail, events, total in _outcomes(study, test, design.claims[int(test.rule)]):
                setting = f"{design.setting}, {test.metric.name} {test.measure} to {test.against} {detail}"
                promised = promise not in design.unpromised
                yield Cell(promise, design.kind, promise.title, setting, events, total, promised)

    every = drawn(design.draw, audits, 2000, design.kind, design.setting)
    yield from added(cell for one in every for cell in studied(design.config | {"rules": rules}, one, use))


def _outcomes(study: Study, test: Test, claim: Claim) -> Iterator[tuple[Promise, str, int, int]]:
    """With the limit on the truth, on each side in turn: any conclusive outcome is then a false one."""
    sides = [-test.direction] if test.against in ("best", "champion") else [-1, 1]
    for side in sides:
        evidence = weighed(study, replace(test, limits={side: claim.truth}))
        grouping = evidence.check.grouping
        among = grouping.known & (np.array([key == (REFERENCE,) for key in grouping.keys]) == claim.of_first)
        audits, detail = len(grouping.slices), "above" if side > 0 else "below"
        if not grouping.known.all():
            yield COVERAGE, "", *_bounded(evidence, claim.truth, among)
            return
        yield BREACH, detail, audits_with(evidence, evidence.beyond_limit & among), audits
        passing = evidence
        if isinstance(test.metric.estimator, Quantile):
            # On a stepped scale it can be known to be on the limit, which passes. So it is put just beyond.
            passing = weighed(study, replace(test, limits={side: claim.truth - side * 1e-6}))
        yield PASS, detail, (conclusive_passes(passing) & among).sum(), among.sum()
    if test.against != "best":  # whose reference, and so whose truth, the data choose
        yield COVERAGE, "", *covered(evidence, claim.truth, among)
    if test.metric.variables and not test.metric.reads_histograms and test.against != "best":
        yield WITHHELD, "", (withheld(evidence) & among).sum(), among.sum()
    if test.against not in (None, "champion") and claim.truth == (test.measure == "ratio"):
        # Limits this tight make every gap a breach, and so a candidate.
        evidence = weighed(study, replace(test, limits={-1: claim.truth - 1e-6, 1: claim.truth + 1e-6}))
        yield REAL_GAP, "", audits_with(evidence, evidence.real_gap), audits


def _bounded(evidence: Evidence, truth: float, among: Array) -> tuple[int, int]:
    ends = [(one.low, one.high) for entry, one in unknown_bounds(evidence).items() if among[entry]]
    return sum(low is not None and low <= truth <= (high or np.inf) for low, high in ends), len(ends)
