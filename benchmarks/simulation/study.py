"""The cells that are run for each promise."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from audit.config.schema import Measure
from benchmarks.simulation.breaches import false_breaches, false_passes, power
from benchmarks.simulation.coverage import coverage
from benchmarks.simulation.promises import Cell, Promise
from benchmarks.simulation.scans import false_alarms
from benchmarks.simulation.scenarios import RATES, SIZES, Scenario
from benchmarks.simulation.shares import share_breaches, share_coverage

# A generator that has not started, so that any process can run it.
Job = Iterator[Cell]

_GROUPS = (2, 7, 14)
_EVEN_SIZES = (50, 200, 2000)
# Groups, sizes and measure, for the kinds of figure that are too slow to cross them all.
_DESIGNS: tuple[tuple[int, tuple[int, int], Measure], ...] = (
    (2, (50, 50), "difference"),
    (7, (200, 200), "ratio"),
    (7, (2000, 50), "ratio"),
    (2, (50, 2000), "ratio"),
)


def _coverage(scenarios: Sequence[Scenario], audits: int) -> Iterator[Job]:
    for scenario, sizes in product(scenarios, SIZES):
        yield coverage(scenario, sizes, audits)
    for groups, size in product(_GROUPS, _EVEN_SIZES):
        yield share_coverage(groups, size, audits)


def _breaches(scenarios: Sequence[Scenario], audits: int) -> Iterator[Job]:
    for scenario in scenarios:
        if scenario.family == "rate":
            for groups, sizes in product(_GROUPS, SIZES):
                yield false_breaches(scenario, groups, sizes, audits, "ratio")
        for groups, sizes, measure in _DESIGNS:
            yield false_breaches(scenario, groups, sizes, audits, measure)
    for groups, size in product(_GROUPS, _EVEN_SIZES):
        yield share_breaches(groups, size, audits)


def _power(_scenarios: Sequence[Scenario], audits: int) -> Iterator[Job]:
    yield power(audits)


def _passes(_scenarios: Sequence[Scenario], audits: int) -> Iterator[Job]:
    for rate, sizes in product(RATES, SIZES):
        yield false_passes(rate, sizes, audits)


def _scans(_scenarios: Sequence[Scenario], audits: int) -> Iterator[Job]:
    for rate, rows in product(RATES, (200, 5000)):
        yield false_alarms(rate, rows, audits)


STUDIES: dict[str, tuple[Promise, Callable[[Sequence[Scenario], int], Iterator[Job]]]] = {
    "coverage": (Promise("Coverage of a 95% interval", 0.93, at_least=True, each_cell=False), _coverage),
    "breaches": (Promise("A false conclusive breach", 0.05, at_least=False, each_cell=True), _breaches),
    "passes": (Promise("A false conclusive pass", 0.05, at_least=False, each_cell=True), _passes),
    "power": (Promise("A true breach is conclusive", 0.9, at_least=True, each_cell=True), _power),
    "scan": (Promise("A false alarm of the scan", 0.06, at_least=False, each_cell=True), _scans),
}
