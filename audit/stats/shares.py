"""Share and representation. Groups share one total, so a comparison of two redraws them together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.config.schema import Measure
from audit.stats.rates import Rates
from audit.stats.redraws import Redraws, TwoRedraws, redraw_cells
from audit.tally.cells import Array
from audit.tally.sums import Counts


@dataclass(frozen=True)
class Shares:
    """A rate over the share that is expected of it."""

    own: Counts
    total_rows: float
    rates: Rates
    expected: Array
    redraws: Redraws
    is_whole: bool

    @classmethod
    def of(
        cls, sizes: Counts, among: Array, expected: Array, attributes: Sequence[str], rest_of: Array | None
    ) -> "Shares":
        """Each group's part of the groups `among`. With `rest_of`, the part of those other groups instead."""
        own = sizes if rest_of is None else sizes.rest(rest_of)
        total = sizes.map(lambda values: values[among].sum(keepdims=True))
        others = Counts(
            total.rows - own.rows,
            np.maximum(total.weight - own.weight, 0),
            np.maximum(total.squared - own.squared, 0),
        )
        rates = Rates.of(own, others)

        def draw() -> Array:
            cells = redraw_cells(sizes.map(lambda values: values[None, :]), ["".join(attributes)])[:, 0]
            parts = cells if rest_of is None else cells[rest_of].sum(axis=0) - cells * rest_of[:, None]
            return parts / cells[among].sum(axis=0) / expected[:, None]

        return cls(
            own, float(total.rows[0]), rates, expected, Redraws(rates.value / expected, draw), not attributes
        )

    @property
    def value(self) -> Array:
        return self.redraws.value

    @property
    def precision(self) -> Array:
        return self.rates.precision

    def interval(self, confidence: float) -> tuple[Array, Array]:
        low, high = self.rates.interval(confidence)
        # A group that holds every row may not in the population. The whole data set does.
        low = self.rates.value if self.is_whole else low
        return low / self.expected, high / self.expected

    def z(self, limit: float, side: int, cautious: bool) -> Array:
        return self.rates.z(limit * self.expected, side, cautious)

    def versus(self, own: Array, other: "Shares", theirs: Array, measure: Measure) -> TwoRedraws:
        return self.redraws.versus(own, other.redraws, theirs, measure)
