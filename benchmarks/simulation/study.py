"""The cells that are run for each promise."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from audit.config.sections import Measure
from benchmarks.simulation import (
    alarms,
    amounts,
    champions,
    equity,
    groupings,
    matches,
    remedies,
    scopes,
    whole_audits,
)
from benchmarks.simulation.breaches import false_breaches, false_passes, power
from benchmarks.simulation.coverage import coverage
from benchmarks.simulation.promises import Job
from benchmarks.simulation.rows import Design, simulate
from benchmarks.simulation.scans import false_alarms
from benchmarks.simulation.scenarios import RATES, SIZES, Scenario, scenarios
from benchmarks.simulation.shares import share_breaches, share_coverage

_GROUPS = (2, 7, 14)
_EVEN_SIZES = (50, 200, 2000)
# Groups, sizes and measure, for the kinds of figure that are too slow to cross them all.
_DESIGNS: tuple[tuple[int, tuple[int, int], Measure], ...] = (
    (2, (50, 50), "difference"),
    (7, (200, 200), "ratio"),
    (7, (2000, 50), "ratio"),
    (2, (50, 2000), "ratio"),
)


def _chosen(only: str) -> list[Scenario]:
    return [s for s in scenarios() if any(re.search(only, s.kind(metric)) for metric in s.metrics)]


def _coverage(only: str, audits: int) -> Iterator[Job]:
    for scenario, sizes in product(_chosen(only), SIZES):
        yield coverage(scenario, sizes, audits)
    for groups, size in product(_GROUPS, _EVEN_SIZES) if re.search(only, "share") else ():
        yield share_coverage(groups, size, audits)


def _breaches(only: str, audits: int) -> Iterator[Job]:
    for scenario in _chosen(only):
        if scenario.family == "rate":
            for groups, sizes in product(_GROUPS, SIZES):
                yield false_breaches(scenario, groups, sizes, audits, "ratio")
        for groups, sizes, measure in _DESIGNS:
            yield false_breaches(scenario, groups, sizes, audits, measure)
    for groups, size in product(_GROUPS, _EVEN_SIZES) if re.search(only, "share") else ():
        yield share_breaches(groups, size, audits)


def _power(_only: str, audits: int) -> Iterator[Job]:
    yield power(audits)


def _passes(_only: str, audits: int) -> Iterator[Job]:
    for rate, sizes in product(RATES, SIZES):
        yield false_passes(rate, sizes, audits)


def _scans(_only: str, audits: int) -> Iterator[Job]:
    for rate, rows in product(RATES, (200, 5000)):
        yield false_alarms(rate, rows, audits)


def _designs(designs: Callable[[], Iterator[Design]], only: str, audits: int) -> Iterator[Job]:
    return (simulate(design, audits) for design in designs() if re.search(only, design.kind))


# Each takes a pattern for the figures to run, and the audits in a cell.
STUDIES: dict[str, Callable[[str, int], Iterator[Job]]] = {
    "coverage": _coverage,
    "breaches": _breaches,
    "passes": _passes,
    "power": _power,
    "scan": _scans,
    "amounts": partial(_designs, amounts.designs),
    "groupings": partial(_designs, groupings.designs),
    "champions": partial(_designs, champions.designs),
    "equity": lambda _only, audits: equity.jobs(audits),
    "matches": partial(_designs, matches.designs),
    "scopes": lambda _only, audits: scopes.jobs(audits),
    "explanations": lambda _only, audits: remedies.explanation_jobs(audits),
    "alternatives": lambda _only, audits: remedies.alternative_jobs(audits),
    "alarms": lambda _only, audits: alarms.jobs(audits),
    "late-gaps": lambda _only, audits: alarms.power(audits),
    "whole-audits": lambda _only, audits: whole_audits.jobs(audits),
}
