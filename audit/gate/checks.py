"""One kind of limit of one rule on one grouping: who is compared with whom, and who is outside the limits."""

import heapq
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from audit.catalog import METRICS, Metric
from audit.config.schema import Against, Config, Measure, Rule
from audit.stats.estimate import Estimate, Figures
from audit.stats.sample import Sample
from audit.tally.cells import Array
from audit.tally.sums import Grouping

_ROUNDING = 1e-12  # figures that are no fraction of whole numbers are on a limit when this near
_LAST_DIGITS = 1e-14
_ALL_RIVALS = 40


@dataclass(frozen=True)
class Side:
    """A metric for the groups, or for the rest beside each."""

    sample: Sample
    metric: Metric
    control: str | None

    @cached_property
    def figures(self) -> Figures:
        return self.sample.figures(self.metric)

    @cached_property
    def comparable(self) -> Any:
        return self.sample.strata(self.metric, self.control) if self.control else self.figures

    @cached_property
    def cases(self) -> tuple[Array | None, Array]:
        return self.sample.cases(self.metric)

    @cached_property
    def meets_floors(self) -> Array:
        config, n = self.sample.config, self.sample.n
        if self.metric.is_share or not self.sample.grouping.attributes:
            return np.ones(len(n), bool)
        return (n >= config.min_group_size) & (self.cases[1] >= config.min_denominator)

    def fraction(self, index: int) -> Fraction | None:
        """The value exactly, where it is one head count over another."""
        hits, total = self.cases
        if (
            hits is None
            or self.control
            or self.sample.config.data.weight
            or self.metric.name == "representation"
        ):
            return None
        return Fraction(int(hits[index]), int(total[index]))


@dataclass(frozen=True)
class Check:
    """Arrays have one entry per group of the grouping."""

    rule: Rule
    measure: Measure
    sample: Sample
    better: int = 0  # which side is best, where the config does not say

    @property
    def config(self) -> Config:
        return self.sample.config

    @property
    def grouping(self) -> Grouping:
        return self.sample.grouping

    @property
    def metric(self) -> Metric:
        return METRICS[self.rule.metric]

    @cached_property
    def direction(self) -> int:
        return self.better or self.config.direction(self.metric)

    @cached_property
    def limits(self) -> dict[int, float]:
        """By side: -1 for the lower limit and 1 for the upper."""
        return {
            side: end
            for side, end in zip((-1, 1), self.rule.limits[self.measure], strict=True)
            if end is not None
        }

    @property
    def gap(self) -> float | None:
        return self.rule.ignore_gap_below if self.measure == "ratio" else None

    @cached_property
    def against(self) -> Against | None:
        return None if self.measure == "value" else self.config.against(self.rule, self.grouping.attributes)

    @cached_property
    def own(self) -> Side:
        control = self.rule.control if self.against else None
        return Side(self.sample, self.metric, control and self.config.dimension(control))

    @cached_property
    def other(self) -> Side:
        return Side(self.sample.rest, self.metric, self.own.control) if self.against == "rest" else self.own

    @cached_property
    def everyone(self) -> Array:
        return np.arange(len(self.grouping.keys))

    @cached_property
    def set_aside(self) -> Array:
        """Representation is the check on scarce groups, so it must not pass over them."""
        n, share = self.grouping.n, self.config.min_group_share * (self.metric.name != "representation")
        return self.grouping.known & (n / n.sum() < share)

    @cached_property
    def eligible(self) -> Array:
        """The groups that could be the best."""
        return (
            self.grouping.known & ~self.set_aside & self.own.meets_floors & ~np.isnan(self.own.figures.value)
        )

    @cached_property
    def reference(self) -> int | None:
        keys = self.grouping.keys
        if self.against == "reference":
            named = self.config.reference(self.grouping.attributes)
            return keys.index(named) if named in keys else None
        if self.against != "best" or not self.eligible.any():
            return None
        values = (
            self.own.comparable.standardized(self.eligible) if self.own.control else self.own.figures.value
        )
        merit = np.nan_to_num(self.direction * values, nan=-np.inf)
        best = merit[self.eligible].max()
        tied = np.flatnonzero(self.eligible & (merit >= best - 1e-14 * abs(best)))
        return int(min(tied, key=lambda index: (-self.own.cases[1][index], keys[index])))

    @cached_property
    def theirs(self) -> Array | None:
        """Each group's counterpart in `other`, if there is one."""
        if self.against == "rest":
            return self.everyone
        return None if self.reference is None else np.full(len(self.everyone), self.reference)

    def compare(self, own: Array, theirs: Array, measure: Measure) -> Estimate:
        return self.own.comparable.versus(own, self.other.comparable, theirs, measure)

    @cached_property
    def estimate(self) -> Estimate | None:
        if self.measure == "value":
            return self.own.figures
        return None if self.theirs is None else self.compare(self.everyone, self.theirs, self.measure)

    @cached_property
    def difference(self) -> Estimate:
        assert self.theirs is not None
        return self.compare(self.everyone, self.theirs, "difference")

    @cached_property
    def value(self) -> Array:
        if self.estimate is None:
            return np.full(len(self.everyone), np.nan)
        value = self.estimate.value
        if self.measure == "ratio" and self.direction < 0:
            # Neither group had an error.
            return np.where(
                np.isnan(value) & (self.difference.value == 0) & ~(self.own.figures.value < 0), 1, value
            )
        return value

    @cached_property
    def has_finding(self) -> Array:
        return self.everyone != self.reference

    @cached_property
    def has_test(self) -> Array:
        shown_only = self.set_aside | (~self.grouping.known & (self.config.missing_group == "not_judged"))
        reference_set_aside = self.reference is not None and self.set_aside[self.reference]
        return self.has_finding & ~np.isnan(self.value) & ~shown_only & (not reference_set_aside)

    @cached_property
    def meets_floors(self) -> Array:
        return self.own.meets_floors & (True if self.theirs is None else self.other.meets_floors[self.theirs])

    @cached_property
    def breached_side(self) -> Array:
        """1 above the upper limit, -1 below the lower, and 0 within or on them."""
        sides = np.zeros(len(self.everyone), int)
        for side, limit in self.limits.items():
            sides[self._sign(self.value, limit, self.measure) == side] = side
        if self.gap and self.theirs is not None:
            above, below = (
                self._sign(self.difference.value, end, "difference") for end in (self.gap, -self.gap)
            )
            sides[(above < 0) & (below > 0)] = 0
        return sides

    def _sign(self, values: Array, limit: float, measure: Measure) -> Array:
        """The sign of value − limit. In floats, 0.6 / 0.75 is under 0.8."""
        signs = np.sign(values - limit)
        # A difference of two large means keeps only their last digits, so it is allowed a few of those.
        digits = _ROUNDING if self.metric.bounds[1] <= 1 else _LAST_DIGITS
        dust = digits * (1 if measure == "ratio" else np.abs(self.own.figures.value))
        near = np.abs(values - limit) <= np.fmax(_ROUNDING * abs(limit), dust)
        for index in np.flatnonzero(near).tolist():
            exact = self._exactly(index, measure)
            gap = 0 if exact is None else exact - Fraction(str(limit))
            signs[index] = (gap > 0) - (gap < 0)
        return signs

    def _exactly(self, index: int, measure: Measure) -> Fraction | None:
        own = self.own.fraction(index)
        if own is None or self.theirs is None:
            return own
        other = self.other.fraction(self.theirs[index])
        assert other is not None
        return own - other if measure == "difference" else own / other if other else None

    def rivals(self, among: Array, most_precise: bool) -> Array:
        """The groups that a finding against `best` is also tested against.

        Of many, only those can decide it that at most one other beats in both value and precision (or, for
        a pass, imprecision). One, because that other may be the group itself.
        """
        groups = np.flatnonzero(among)
        if len(groups) <= _ALL_RIVALS or self.own.control:
            return groups
        merit = self.direction * self.own.figures.value[groups]
        precision = np.nan_to_num(self.own.figures.precision[groups], nan=-np.inf) * (
            1 if most_precise else -1
        )
        kept, top_two = [], [-np.inf, -np.inf]
        for index in np.lexsort([-precision, -merit]):
            if precision[index] > top_two[0]:
                heapq.heapreplace(top_two, precision[index])
                kept.append(groups[index])
        return np.array(kept, int)
