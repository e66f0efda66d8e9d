"""The cells that are run for each promise. `scale` multiplies the audits in each."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import ceil

from audit.config.schema import Measure
from benchmarks.simulation.breaches import false_breaches, false_passes, power
from benchmarks.simulation.coverage import coverage
from benchmarks.simulation.promises import Cell, Promise
from benchmarks.simulation.scans import false_alarms
from benchmarks.simulation.scenarios import RATES, SIZES, Scenario
from benchmarks.simulation.shares import share_breaches, share_coverage

_AUDITS = 2000
_FEWER = 120  # where an audit costs milliseconds. A kind's average still rests on many cells
_GROUPS = (2, 7, 14)
_EVEN_SIZES = (50, 200, 2000)
# Groups, sizes and measure, for the kinds of figure that are too slow to cross them all.
_DESIGNS: tuple[tuple[int, tuple[int, int], Measure], ...] = (
    (2, (50, 50), "difference"),
    (7, (200, 200), "ratio"),
    (7, (2000, 50), "ratio"),
    (2, (50, 2000), "ratio"),
)


def _coverage(scenarios: Sequence[Scenario], scale: float) -> Iterator[Cell]:
    for scenario, sizes in product(scenarios, SIZES):
        audits = _AUDITS if scenario.metrics == ("selection_rate",) else _AUDITS / 4
        yield from coverage(scenario, sizes, ceil(audits * scale))
    for groups, size in product(_GROUPS, _EVEN_SIZES):
        yield from share_coverage(groups, size, ceil(_FEWER * 2 * scale))


def _breaches(scenarios: Sequence[Scenario], scale: float) -> Iterator[Cell]:
    fewer = ceil(_FEWER * scale)
    for scenario in scenarios:
        if scenario.family == "rate":
            for groups, sizes in product(_GROUPS, SIZES):
                yield from false_breaches(scenario, groups, sizes, ceil(_AUDITS * scale), "ratio")
        for groups, sizes, measure in _DESIGNS:
            yield from false_breaches(scenario, groups, sizes, fewer, measure)
    for groups, size in product(_GROUPS, _EVEN_SIZES):
        yield from share_breaches(groups, size, fewer)


def _power(_scenarios: Sequence[Scenario], scale: float) -> Iterator[Cell]:
    return power(max(ceil(_AUDITS * scale), 100))


def _passes(_scenarios: Sequence[Scenario], scale: float) -> Iterator[Cell]:
    for rate, sizes in product(RATES, SIZES):
        yield from false_passes(rate, sizes, ceil(_FEWER * 2 * scale))


def _scans(_scenarios: Sequence[Scenario], scale: float) -> Iterator[Cell]:
    for rate, rows in product(RATES, (200, 5000)):
        yield from false_alarms(rate, rows, ceil(_AUDITS * scale))


STUDIES: dict[str, tuple[Promise, Callable[[Sequence[Scenario], float], Iterator[Cell]]]] = {
    "coverage": (Promise("Coverage of a 95% interval", 0.93, at_least=True, each_cell=False), _coverage),
    "breaches": (Promise("A false conclusive breach", 0.05, at_least=False, each_cell=True), _breaches),
    "passes": (Promise("A false conclusive pass", 0.05, at_least=False, each_cell=True), _passes),
    "power": (Promise("A true breach is conclusive", 0.9, at_least=True, each_cell=True), _power),
    "scan": (Promise("A false alarm of the scan", 0.06, at_least=False, each_cell=True), _scans),
}
