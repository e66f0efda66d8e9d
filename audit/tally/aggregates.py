"""What the statistics work on: sums with one entry per group in each slice of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from audit.catalog.metrics import CELLS, Metric, Rate
from audit.common.arrays import Floats, Indices, Mask
from audit.tally.moments import Moments, only
from audit.tally.order import Run
from audit.tally.scores.histogram import Histogram

Key = tuple[str | None, ...]
Names = dict[str, str | None]
Step = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Counts:
    """Head counts, weights and squared weights, of one shape."""

    rows: Floats
    weight: Floats
    squared: Floats

    @classmethod
    def of_heads(cls, rows: Floats) -> "Counts":
        """Without weights the three are one array, which takes a third of the memory."""
        return cls(rows, rows, rows)

    @property
    def are_heads(self) -> bool:
        return self.rows is self.weight is self.squared

    def map(self, function: Step) -> "Counts":
        if self.are_heads:
            return Counts.of_heads(function(self.rows))
        return Counts(function(self.rows), function(self.weight), function(self.squared))

    def __add__(self, other: "Counts") -> "Counts":
        if self.are_heads and other.are_heads:
            return Counts.of_heads(self.rows + other.rows)
        return Counts(self.rows + other.rows, self.weight + other.weight, self.squared + other.squared)


@dataclass(frozen=True)
class VariableSums:
    """Of the rows that have the variable."""

    rows: Floats
    plain: Moments  # under the weights
    squared: Moments  # under the squared weights
    powers: Floats  # (entries, k): the weighted sums of powers 0 to k − 1, for the skew. Often k is 0
    capped: Floats  # rows beyond the cap

    def map(self, f: Step) -> "VariableSums":
        return VariableSums(
            f(self.rows), self.plain.map(f), self.squared.map(f), f(self.powers), f(self.capped)
        )

    def __add__(self, other: "VariableSums") -> "VariableSums":
        return VariableSums(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def effective_n(self) -> Floats:
        return self.plain.weight**2 / self.squared.weight


@dataclass(frozen=True)
class Aggregates:
    """They add: the sum of two is what their rows would give together."""

    # (entries, labels + 1, predictions). The last label is "none". With no prediction, all are in the first.
    counts: Counts
    variables: dict[str, VariableSums] = field(default_factory=dict)
    # (entries, ten score bins, 4): weight, squared weight, weighted scores, and weight of the positives.
    calibration: Floats | None = None

    def map(self, function: Step) -> "Aggregates":
        """For steps that pick, move or zero entries."""
        return Aggregates(
            self.counts.map(function),
            {name: sums.map(function) for name, sums in self.variables.items()},
            None if self.calibration is None else function(self.calibration),
        )

    def __add__(self, other: "Aggregates") -> "Aggregates":
        return Aggregates(
            self.counts + other.counts,
            {name: sums + other.variables[name] for name, sums in self.variables.items()},
            None
            if self.calibration is None or other.calibration is None
            else self.calibration + other.calibration,
        )

    @property
    def rows(self) -> Floats:
        return self.counts.rows.sum(axis=(-2, -1))

    def rest(self, known: Mask, slice_of: Indices) -> "Aggregates":
        """For each entry, the other known ones of its slice together.

        Summed from both ends: a total minus one's own part would leave rounding dust where zero belongs.
        """
        own = self.map(only(known))
        return own._on_one_side(slice_of, 1) + own._on_one_side(slice_of, -1)

    def _on_one_side(self, slice_of: Indices, way: int) -> "Aggregates":
        """The sum of the slice's entries before each (way 1) or after it. The reach doubles at each step."""

        def moved(sums: Aggregates, steps: int) -> Aggregates:
            source = np.arange(len(slice_of)) - way * steps
            inside = np.clip(source, 0, max(len(slice_of) - 1, 0))
            keep = only((source == inside) & (slice_of[inside] == slice_of))
            return sums.map(lambda values: keep(values[inside]))

        total, reach = moved(self, 1), 1
        while reach < np.bincount(slice_of).max(initial=0):
            total, reach = total + moved(total, reach), 2 * reach
        return total


class Slice(NamedTuple):
    segment: Names | None = None
    period: str | None = None


class ClusterSums(NamedTuple):
    """The delete-one-cluster jackknife of one metric. Entries from the grouping's size on are the rests."""

    variance: Floats
    clusters: Floats  # their effective number
    covariance: dict[tuple[int, int], float]  # of two entries that share clusters, the lower first
    with_champion: Floats  # the covariance with the same entry under the champion


class MembershipSums(NamedTuple):
    """By slice: sums over the metric's rows of its variable y, times products of group probabilities."""

    fourth: Floats  # (slices, groups, groups, groups, groups): Σ pppp
    third: Floats  # Σ y·ppp
    second: Floats  # Σ y²·pp
    origin: float  # what was taken from y
    place: Indices  # of each entry among the groups


class MatchedSums(NamedTuple):
    """Of an entry and another, over the lists or pairs that hold both. With w = n₁n₀/(n₁ + n₀) for each,
    u is how far a side's weighted mean would move without it. Arrays start with one place for each."""

    units: Floats  # the lists or pairs
    weight: Floats  # Σw
    squared_weight: Floats
    both: Floats  # the sum of the products of the two sides' means
    means: Floats  # with a last axis for the two sides, as have the next two
    rows: Floats
    spreads: Floats  # Σw²/n
    squares: Floats  # Σ of u₁², u₁u₀ and u₀²
    cubes: Floats  # Σ of u₁³, u₁²u₀, u₁u₀² and u₀³


class Matches(Protocol):
    def of(self, own: Indices, other: Indices) -> MatchedSums: ...

    def differing(
        self, own: int, other: int, way: int, both_ways: bool, most: int
    ) -> list[Sequence[Any]]: ...

    @property
    def against_rest(self) -> bool: ...

    @property
    def reference(self) -> Indices:
        """For each entry, the named reference of its slice, or -1."""


class FurtherSums(Protocol):
    """Sums that only some designs need, and that each cost a further query."""

    def clusters(self, metric: Metric, class_: int | None) -> ClusterSums: ...

    def membership(self, metric: Metric, class_: int | None) -> MembershipSums: ...

    def matches(
        self, metric: Metric, class_: int | None, control: tuple[str, ...], rest: bool
    ) -> Matches: ...

    def runs(self, metric: Metric, spans: Sequence[tuple[Floats, Floats]], rest: bool) -> dict[int, Run]: ...

    def beside_edges(self, metric: Metric, edges: Floats) -> Floats: ...


@dataclass(frozen=True)
class Grouping:
    """An attribute, an intersection or, with no attributes, everyone. Entries are in order of slice."""

    attributes: tuple[str, ...]
    keys: list[Key]  # folded. A slice's missing group is its last, and all None
    names: list[Key]
    aggregates: Aggregates
    slice_of: Indices
    slices: list[Slice]
    everyone: Aggregates | None = None  # by slice
    expected: Floats | None = None  # shares of the population
    histograms: list[Histogram] = field(default_factory=list)
    # Where groups overlap, the rest is no sum of the others.
    given_rest: Aggregates | None = None
    rest_histograms: list[Histogram] | None = None
    is_clustered: bool = False
    is_uncertain: bool = False  # membership is given as probabilities, and counts are expected ones
    splits_lists: bool = False  # the items of one ranked list may be in several entries
    further: FurtherSums | None = None
    seed: str = ""  # keeps the draws under two models independent

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def is_independent(self) -> bool:
        """Each row stands alone and its group is known, as the usual tests take it."""
        return not (self.is_clustered or self.is_uncertain)

    @cached_property
    def n(self) -> Floats:
        return self.aggregates.rows

    @cached_property
    def known(self) -> Mask:
        return np.array([None not in key for key in self.keys], bool)

    @cached_property
    def rest(self) -> Aggregates:
        return self.given_rest or self.aggregates.rest(self.known, self.slice_of)

    @cached_property
    def slice_rows(self) -> Floats:
        """For each entry, all the rows of its slice."""
        return self.everyone.rows[self.slice_of] if self.everyone else self.per_slice(self.n)[self.slice_of]

    def per_slice(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.slice_of, values, len(self.slices)).astype(float)

    def per_period(self, values: Floats | Mask) -> Floats:
        """For each entry, the sum over its period's entries. Each period's tests are corrected apart."""
        period = np.unique([one.period or "" for one in self.slices], return_inverse=True)[1][self.slice_of]
        return np.bincount(period, values).astype(float)[period]

    def identity(self, index: int) -> tuple[object, ...]:
        """What an entry has in common with itself in another period, or under another decision."""
        return self.keys[index], *(self.slices[self.slice_of[index]].segment or {}).values()

    def group(self, index: int) -> Names:
        return dict(zip(self.attributes, self.names[index], strict=True))


@dataclass(frozen=True)
class Stratified:
    """A grouping's sums within strata. Arrays start with (entries, strata)."""

    aggregates: Aggregates
    names: Callable[[int], Names]  # of a stratum
    period_of: Indices | None = None  # of each stratum, where the periods are among them
    given_rest: Aggregates | None = None


def cell_table(shape: tuple[int, ...], multiclass: bool, class_: int | None) -> Indices:
    """For each label and prediction, its place among the six CELLS."""
    label, prediction = np.indices(shape)
    if not multiclass:
        return 2 * label + prediction
    unlabelled = label == shape[0] - 1
    if class_ is None:  # of all classes: right is tp and wrong is fn
        return np.where(unlabelled, CELLS.index("un"), CELLS.index("fn") + (label == prediction))
    return np.where(unlabelled, CELLS.index("un"), 2 * (label == class_)) + (prediction == class_)


def hits_and_misses(rate: Rate) -> tuple[list[int], list[int]]:
    """The places among the CELLS of a rate's numerator, and of the remainder of its denominator."""
    assert set(rate.numerator.split()) < set(rate.denominator.split()), "a rate is a part of its cases"
    hits = [CELLS.index(name) for name in rate.numerator.split()]
    return hits, [place for place in map(CELLS.index, rate.denominator.split()) if place not in hits]
