"""The tally: for each grouping, arrays of counts and sums with one entry per group."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np

from audit.tally.cells import Array
from audit.tally.groups import Groups
from audit.tally.histogram import Histogram
from audit.tally.moments import Moments

Key = tuple[str | None, ...]


@dataclass(frozen=True)
class Counts:
    """Head counts, weights and squared weights, of one shape."""

    rows: Array
    weight: Array
    squared: Array

    def map(self, function: Callable[[Array], Array]) -> "Counts":
        return Counts(function(self.rows), function(self.weight), function(self.squared))

    def rest(self, known: Array) -> "Counts":
        """For each group, all the other known groups together."""
        return self.map(lambda values: _others(values, known))


@dataclass(frozen=True)
class Sums:
    # (groups, labels + 1, predictions). The last label is "none". With no prediction, all are in the first.
    counts: Counts
    # By variable: the moments under the weights, and under the squared weights.
    moments: dict[str, tuple[Moments, Moments]] = field(default_factory=dict)
    # (groups, ten score bins, 4): weight, squared weight, weighted scores, and weight of the positives.
    calibration: Array | None = None
    histograms: list[Histogram] = field(default_factory=list)

    def take(self, index: slice) -> "Sums":
        return Sums(
            self.counts.map(lambda values: values[index]),
            {name: (a.take(index), b.take(index)) for name, (a, b) in self.moments.items()},
            None if self.calibration is None else self.calibration[index],
            self.histograms[index],
        )

    def rest(self, known: Array) -> "Sums":
        """Without the histograms, which `Histogram.each_rest` makes one at a time."""
        return Sums(
            self.counts.rest(known),
            {name: (a.rest(known), b.rest(known)) for name, (a, b) in self.moments.items()},
            None if self.calibration is None else _others(self.calibration, known),
        )


@dataclass(frozen=True)
class Grouping:
    """An attribute, an intersection or, with no attributes, the whole data set."""

    attributes: tuple[str, ...]
    keys: list[Key]  # folded. The missing group is last, and all None
    names: list[Key]
    sums: Sums
    strata: dict[str, Counts] = field(
        default_factory=dict
    )  # by control: (groups, strata, labels + 1, predictions)

    @cached_property
    def n(self) -> Array:
        return self.sums.counts.rows.sum(axis=(1, 2))

    @cached_property
    def known(self) -> Array:
        return np.array([None not in key for key in self.keys], bool)

    def group(self, index: int) -> dict[str, str | None]:
        return dict(zip(self.attributes, self.names[index], strict=True))


Groupings = dict[tuple[str, ...], Grouping]


@dataclass(frozen=True)
class Tally:
    groupings: Groupings
    periods: dict[str, Groupings]
    scanned: Groupings
    dimensions: dict[str, Groups]
    classes: tuple[str, ...]
    excluded: dict[str, int]
    excluded_from: dict[
        tuple[str, str], tuple[int, int]
    ]  # by attribute and group: rows excluded, and all rows
    never_positive: list[str]
    days: list[date]  # that have rows, within the window
    cutoff: float | None
    score_range: tuple[float, float] | None
    source: str
    files: list[dict[str, str]]
    skipped_files: list[str]

    @property
    def rows_used(self) -> int:
        return int(self.groupings[()].n[0])

    @property
    def rows(self) -> int:
        return self.rows_used + sum(self.excluded.values())

    @property
    def has_probabilities(self) -> bool:
        return self.groupings[()].sums.calibration is not None


def _others(values: Array, known: Array) -> Array:
    """Sums from both ends: a total minus one's own part would leave rounding dust where zero belongs."""
    values = (values.T * known).T
    before, after = np.zeros_like(values), np.zeros_like(values)
    before[1:] = np.cumsum(values[:-1], axis=0)
    after[:-1] = np.cumsum(values[:0:-1], axis=0)[::-1]
    return before + after
