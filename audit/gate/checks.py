"""A test laid over a comparison: who has a finding, and who is outside the limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from audit.common.arrays import Floats, Indices, Mask
from audit.gate.comparisons import Comparison
from audit.plan import WHOLE, Scope, Test
from audit.result.records import PARITY
from audit.stats.estimate import Limit
from audit.tally.aggregates import Grouping

_ROUNDING = 1e-12  # figures that are no fraction of whole numbers are on a limit when this near
_LAST_DIGITS = 1e-14


@dataclass(frozen=True)
class Check:
    """Arrays have one place per entry of the grouping."""

    test: Test
    comparison: Comparison
    scope: Scope = WHOLE

    @property
    def grouping(self) -> Grouping:
        return self.comparison.grouping

    @property
    def class_(self) -> int | None:
        return self.comparison.group.groups.class_

    @cached_property
    def testable(self) -> Mask:
        """It has a figure, and is more than shown."""
        comparison, known = self.comparison, self.grouping.known
        shown_only = comparison.set_aside | (~known & (not comparison.group.floors.judges_missing))
        if comparison.against == "reference":
            shown_only |= comparison.set_aside[comparison.reference]
        return ~np.isnan(comparison.value) & ~shown_only

    @cached_property
    def has_test(self) -> Mask:
        return self.testable & ~self.comparison.is_reference

    @cached_property
    def breached_side(self) -> Indices:
        """1 above the upper limit, -1 below the lower, and 0 within or on them."""
        comparison, gap = self.comparison, self.test.ignore_gap_below
        sides = np.zeros(len(self.grouping), int)
        for side, limit in self.test.limits.items():
            sign = self._sign(comparison.value, limit, self.test.measure)
            sides[(sign == side) | ((sign == 0) & self.test.breaches_at_limit)] = side
        if gap:
            above, below = (self._sign(comparison.difference.value, end, "difference") for end in (gap, -gap))
            sides[(above < 0) & (below > 0)] = 0
        return sides * ~(comparison.is_reference | comparison.is_lucky)

    def side_of(self, values: Floats, differences: Floats) -> Indices:
        """The same for figures that are only supposed."""
        sides = np.zeros(len(values), int)
        for side, limit in self.test.limits.items():
            sides[side * (values - limit) > (-_ROUNDING if self.test.breaches_at_limit else _ROUNDING)] = side
        return sides * ~(np.abs(differences) < (self.test.ignore_gap_below or 0) - _ROUNDING)

    def _sign(self, values: Floats, limit: float, measure: str) -> Floats:
        """The sign of value − limit. In floats, 0.6 / 0.75 is under 0.8."""
        signs, comparison = np.sign(values - limit), self.comparison
        # A difference of two large means keeps only their last digits, so it is allowed a few of those.
        digits = _ROUNDING if self.test.metric.bounds[1] <= 1 else _LAST_DIGITS
        dust = digits * (1 if measure in ("ratio", "smd") else np.abs(comparison.group.estimates.value))
        near = np.abs(values - limit) <= np.fmax(_ROUNDING * abs(limit), dust)
        for entry in np.flatnonzero(near).tolist():
            exact = comparison.exactly(entry, measure)
            gap = 0 if exact is None else exact - Fraction(str(limit))
            signs[entry] = (gap > 0) - (gap < 0)
        return signs

    @cached_property
    def rivals(self) -> Mask:
        comparison = self.comparison
        return comparison.decisive(comparison.eligible | comparison.contenders, most_precise=True)

    def opponents(self, entries: Indices, side: int) -> tuple[Indices, Indices]:
        """Each entry with every group that could show it to be beyond the limit on that side."""
        comparison = self.comparison
        if comparison.against == "best" and side == -comparison.direction:
            return comparison.pairs(entries, self.rivals)
        return entries, comparison.reference[entries]  # so too a small group that is better off than the best

    def breaches(self, among: Mask) -> Iterator[tuple[int, Indices, Indices]]:
        """For each side that is breached: the side, and the pairs that could show it."""
        for side in self.test.limits:
            if len(entries := np.flatnonzero(among & (self.breached_side == side))):
                yield side, *self.opponents(entries, side)

    def z(
        self, own: Indices, reference: Indices, limit: Limit, side: int, conservative: bool, measure: str = ""
    ) -> Floats:
        """The evidence that each pair's figure is beyond a limit."""
        comparison, measure = self.comparison, measure or self.test.measure
        return comparison.each(
            lambda a, b: comparison.estimate_of(a, b, measure).z(limit, side, conservative), own, reference
        )

    def breach_z(self, own: Indices, reference: Indices, side: int, conservative: bool) -> Floats:
        score = self.z(own, reference, self.test.limits[side], side, conservative)
        if gap := self.test.ignore_gap_below:  # a breach needs both, so the weaker decides
            score = np.minimum(score, self.z(own, reference, side * gap, side, conservative, "difference"))
        return score

    def harm_z(self, own: Indices, reference: Indices, side: int) -> Floats:
        """The evidence of a gap toward a side on which the group is worse off. NaN on the better side."""
        if side == self.test.direction:
            return np.full(len(own), np.nan)
        if self.parity is None:
            return self.breach_z(own, reference, side, True)
        return self.comparison.gap_z(own, reference, side)

    @cached_property
    def parity(self) -> float | None:
        """None where equal groups would not pass, or nobody is compared."""
        parity = PARITY.get(self.test.measure)
        inside = parity is not None and all(
            side * (parity - end) <= 0 for side, end in self.test.limits.items()
        )
        return parity if inside else None

    @cached_property
    def lean(self) -> Floats:
        """The sign of each figure less parity or, with nobody to compare, less the nearer limit."""
        value, limits = self.comparison.value, self.test.limits
        if self.test.measure in PARITY:
            return self._sign(value, PARITY[self.test.measure], self.test.measure)
        signs = [self._sign(value, limit, "value") for _, limit in sorted(limits.items())]
        return np.where(value > sum(limits.values()) / 2, signs[-1], signs[0])
