"""Share and representation. The groups of a slice share one total, so a comparison draws them together."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from audit.common.arrays import Floats, Indices
from audit.stats.estimate import Interval, Limit, PerEntry
from audit.stats.posterior import DRAWS, PosteriorDraws, TwoDraws, draw_cells
from audit.stats.rates import Rates
from audit.tally.aggregates import Aggregates, Counts, Grouping


def _sizes(aggregates: Aggregates) -> Counts:
    return aggregates.counts.map(lambda values: values.sum(axis=(1, 2)))


def parts_and_totals(grouping: Grouping, of_population: bool, is_rest: bool) -> tuple[Counts, Counts]:
    """Representation is a part of the rows whose group is known, and share a part of all."""
    own = _sizes(grouping.aggregates)
    if of_population:
        total = own.map(lambda values: values * grouping.known) + _sizes(grouping.rest)
    else:
        total = _sizes(grouping.everyone or grouping.aggregates).map(lambda values: values[grouping.slice_of])
    return _sizes(grouping.rest) if is_rest else own, total


@dataclass(frozen=True)
class Shares(PerEntry):
    """A rate over the share that is expected of it."""

    rates: Rates
    expected: Floats
    draws: PosteriorDraws
    is_whole: bool

    @classmethod
    def of(cls, grouping: Grouping, of_population: bool, is_rest: bool) -> "Shares":
        known = grouping.known
        expected: Floats = np.ones(len(grouping))
        if of_population:
            expected = np.nan * expected if grouping.expected is None else grouping.expected
            if is_rest:
                expected = grouping.per_slice(np.where(known, expected, 0))[
                    grouping.slice_of
                ] - np.nan_to_num(expected)
        own, total = parts_and_totals(grouping, of_population, is_rest)
        # What is left of a sum of weights may be rounding dust. The head count says so.
        left = total.rows - own.rows
        others = Counts(
            left,
            *(
                np.maximum(a - b, 0) * (left > 0)
                for a, b in ((total.weight, own.weight), (total.squared, own.squared))
            ),
        )
        rates, sizes = Rates.of(own, others), _sizes(grouping.aggregates)

        @lru_cache(2)
        def of_slice(place: int) -> tuple[int, Floats]:
            run = slice(*np.searchsorted(grouping.slice_of, [place, place + 1]))
            cells = draw_cells(sizes.map(lambda values: values[None, run]), ["".join(grouping.attributes)])[
                :, 0
            ]
            in_known = cells[known[run]].sum(axis=0)
            parts = in_known - cells * known[run, None] if is_rest else cells
            return run.start, parts / (in_known if of_population else cells.sum(axis=0)) / expected[run, None]

        def draw(entries: Indices) -> Floats:
            found = ((entry, *of_slice(int(grouping.slice_of[entry]))) for entry in entries)
            return np.array([parts[entry - start] for entry, start, parts in found]).reshape(-1, DRAWS)

        draws = PosteriorDraws(rates.value / expected, np.arange(len(grouping)), draw)
        return cls(rates, expected, draws, not grouping.attributes)

    @property
    def value(self) -> Floats:
        return self.draws.value

    @property
    def precision(self) -> Floats:
        return self.rates.precision

    def interval(self, confidence: float) -> Interval:
        low, high = self.rates.interval(confidence)
        # A group that holds every row may not in the population. The whole data set does.
        low = self.rates.value if self.is_whole else low
        return low / self.expected, high / self.expected

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        return self.rates.z(limit * self.expected, side, conservative)

    def contrast(self, other: "Shares", measure: str) -> TwoDraws:
        return self.draws.contrast(other.draws, measure)
