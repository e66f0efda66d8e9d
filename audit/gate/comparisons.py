"""Who is compared with whom, and the estimate of each comparison. No rule or limit is known here."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from audit.catalog.metrics import Metric
from audit.common.arrays import Floats, Indices, Mask, at, largest_by, runs
from audit.plan import Floors
from audit.stats.estimate import (
    Comparable,
    Estimate,
    Estimates,
    Joint,
    PerEntryEstimate,
    critical_among,
)
from audit.stats.groups import GroupEstimates
from audit.stats.means import Standardized, TwoMeans
from audit.stats.membership import span_of
from audit.stats.posterior import PosteriorDraws
from audit.stats.strata import MantelHaenszel, Strata
from audit.tally.aggregates import Grouping, Key, Stratified

_ALL_RIVALS = 40
_CELLS_AT_ONCE = 200_000
_LEAST_REACH, _USUAL_MIXES = 10, 3


@dataclass(frozen=True)
class Side:
    """A metric for the groups, for the rest beside each, or for the groups under the champion."""

    groups: GroupEstimates
    metric: Metric
    floors: Floors
    stratified: Stratified | None = None  # under a control

    @cached_property
    def estimates(self) -> Estimates:
        estimates = self.groups.of(self.metric)
        return estimates.keeping() if isinstance(estimates, PosteriorDraws) else estimates

    @cached_property
    def strata(self) -> Strata:
        assert self.stratified
        return self.groups.strata(self.metric, self.groups.side_of(self.stratified))

    @cached_property
    def stratum_rows(self) -> Floats:
        assert self.stratified
        return self.groups.side_of(self.stratified).rows

    @cached_property
    def comparable(self) -> Comparable:
        return self.strata if self.stratified else self.estimates

    @cached_property
    def cases(self) -> tuple[Floats | None, Floats]:
        return self.groups.cases(self.metric)

    @property
    def candidates(self) -> Floats:
        """The cases before any is lost to the comparison. A flip rate's own are already whole pairs."""
        return self.groups.n if self.metric.name == "flip_rate" else self.cases[1]

    def suffices(self, rows: Floats, cases: Floats) -> Mask:
        return (rows.round(6) >= self.floors.rows) & (cases.round(6) >= self.floors.cases)

    @cached_property
    def meets_floors(self) -> Mask:
        grouping = self.groups.grouping
        is_whole = not (grouping.attributes or any(one.segment for one in grouping.slices))
        return self.suffices(self.groups.n, self.cases[1]) | self.metric.is_share | is_whole

    def compared(self, entries: Indices, other_rows: Floats, other_cases: Floats) -> Floats:
        """(entries, strata): the share of each stratum's rows that is really compared with the other side.

        A handful can stand for only so many: 9,000 women beside one man have not been compared.
        """
        cases = self.strata.cases[entries]
        reach = np.fmax(_LEAST_REACH, _USUAL_MIXES * cases.sum(axis=1) / other_cases.sum(axis=1))[:, None]
        share = np.where(self.suffices(other_rows, other_cases), 1, np.fmin(1, other_cases * reach / cases))
        return np.where(other_cases > 0, share, 0)

    def fraction(self, entry: int) -> Fraction | None:
        """The value exactly, where it is one head count over another."""
        hits, total = self.cases
        is_plain = not (
            self.stratified or self.groups.grouping.is_uncertain or self.metric.name == "representation"
        )
        if hits is None or not is_plain or not total[entry] or self.groups.context.is_weighted:
            return None
        return Fraction(int(hits[entry]), int(total[entry]))


@dataclass(frozen=True)
class Comparison:
    """Arrays have one place per entry of the grouping."""

    group: Side
    other: Side
    measure: str
    against: str | None  # None for a group's own figure
    direction: int = 0  # says who is best
    named: Key | None = None
    paired: PerEntryEstimate | None = None  # the change from the champion, where there is a method for it
    joint: Joint | None = None

    @property
    def grouping(self) -> Grouping:
        return self.group.groups.grouping

    @property
    def metric(self) -> Metric:
        return self.group.metric

    @property
    def has_control(self) -> bool:
        return self.group.stratified is not None

    @property
    def is_adjusted(self) -> bool:
        """Each pair of groups is then compared on terms of its own."""
        return self.has_control or self.joint is not None

    @cached_property
    def entries(self) -> Indices:
        return np.arange(len(self.grouping))

    @cached_property
    def set_aside(self) -> Mask:
        """Representation is the check on scarce groups, so it must not pass over them."""
        share = self.group.floors.share * (self.metric.name != "representation")
        return self.grouping.known & (self.grouping.n / self.grouping.slice_rows < share)

    @cached_property
    def _has_figure(self) -> Mask:
        return self.grouping.known & ~self.set_aside & ~np.isnan(self.group.estimates.value)

    @cached_property
    def eligible(self) -> Mask:
        """The known groups that have a figure and meet the size floors."""
        return self._has_figure & self.group.meets_floors

    @cached_property
    def _large(self) -> Mask:
        """The groups with enough cases to be the best on their figure alone. Failing any, the eligible."""
        large = self.eligible & (self.group.cases[1].round(6) >= self.group.floors.best)
        has_one = self.grouping.per_slice(large)[self.grouping.slice_of] > 0
        return np.where(has_one, large, self.eligible)

    @cached_property
    def proven_ahead(self) -> Mask:
        """The smaller groups that are ahead of every large one beyond noise, allowing for their number."""
        floors, grouping, value = self.group.floors, self.grouping, self.group.estimates.value
        small = self._has_figure & ~self._large & (self.group.cases[1].round(6) >= floors.cases)
        if self.against != "best" or not (floors.yield_to_evidence and small.any()):
            return np.zeros(len(grouping), bool)
        leader = self._best(self._large)
        # Where no group is large, the first of the small ones must be ahead of some other.
        first = np.flatnonzero((leader < 0) & (self._best(small) == self.entries))
        behind_it = self.pairs(first, self._has_figure)
        ahead = np.flatnonzero(small & (self.direction * (value - at(value, leader)) > 0))
        own, rival = np.append(ahead, behind_it[0]), np.append(leader[ahead], behind_it[1])
        if not len(own):
            return np.zeros(len(grouping), bool)
        rivals = np.where(leader < 0, grouping.per_slice(self._has_figure)[grouping.slice_of] - 1, 1)
        needed = critical_among(grouping.per_period(small * rivals), self.group.groups.context.confidence)
        return np.isin(self.entries, own[self.gap_z(own, rival, self.direction) >= needed[own]])

    @cached_property
    def contenders(self) -> Mask:
        """The groups that could be the best."""
        return self._large | self.proven_ahead

    @cached_property
    def is_lucky(self) -> Mask:
        """Ahead of the best, on too few cases to take its place. That is no breach."""
        if self.against != "best" or (self.contenders >= self.eligible).all():
            return np.zeros(len(self.entries), bool)
        return self.eligible & ~self.contenders & (self.direction * self.difference.value > 0)

    def gap_z(self, own: Indices, reference: Indices, side: int) -> Floats:
        """The evidence that each figure lies on that side of its reference's. It holds in tiny groups."""

        def score(first: Indices, second: Indices) -> Floats:
            z = self.estimate_of(first, second, "difference").z(0, side, True)
            if self.is_adjusted or self.paired:
                return z
            # The test of two rates claims too much for a handful, where that of one rate is exact.
            alone = self.group.estimates.take(first).z(self.other.estimates.value[second], side, True)
            return np.minimum(z, alone)

        return self.each(score, own, reference)

    @property
    def reference(self) -> Indices:
        """Each entry's counterpart in `other`, or -1. The best group's own is the runner-up."""
        return self._references[0]

    @property
    def is_reference(self) -> Mask:
        """The named reference or the best group, which needs no finding."""
        return self._references[1]

    @cached_property
    def _references(self) -> tuple[Indices, Mask]:
        grouping, entries = self.grouping, self.entries
        if self.against == "reference":
            is_named = np.array([key == self.named for key in grouping.keys], bool)
            named = np.full(len(grouping.slices), -1)
            named[grouping.slice_of[is_named]] = entries[is_named]
            return named[grouping.slice_of], is_named
        if self.against != "best":
            return entries, np.zeros(len(entries), bool)
        if self.is_adjusted:
            return self._strongest_rivals()
        best = self._best(self.contenders)
        return np.where(best == entries, self._best(self.eligible & (best != entries)), best), best == entries

    @cached_property
    def _precedence(self) -> Floats:
        """Breaks a tie: the group with the most cases, and then the first by name."""
        keys, cases = self.grouping.keys, self.group.cases[1].tolist()
        order = sorted(
            np.flatnonzero(self._has_figure).tolist(), key=lambda entry: (-cases[entry], keys[entry])
        )
        precedence = np.full(len(keys), np.nan)
        precedence[order] = -np.arange(len(order))
        return precedence

    def _best(self, among: Mask) -> Indices:
        slice_of = self.grouping.slice_of
        merit = np.where(among, self.direction * self.group.estimates.value, -np.inf)
        top = np.full(len(self.grouping.slices), -np.inf)
        np.maximum.at(top, slice_of, merit)
        tied = np.flatnonzero(among & (merit >= (top - 1e-14 * np.abs(top))[slice_of]))
        return np.append(tied, -1)[largest_by(slice_of[tied], self._precedence[tied], len(top))][slice_of]

    def _strongest_rivals(self) -> tuple[Indices, Mask]:
        """Two groups are compared in the strata that they share, so no one group need be best for all."""
        own, rival = self.pairs(self.entries, self.eligible | self.contenders)
        gap = self.each(lambda a, b: self.estimate_of(a, b, "difference").value, own, rival)
        behind = -self.direction * gap
        if self.measure == "ratio":
            ratio = self.each(lambda a, b: self.estimate_of(a, b, "ratio").value, own, rival)
            behind = np.where(gap == 0, 0, -self.direction * np.log(ratio))
        # A rival who is small, or shares too few rows, is only taken for want of another.
        solid = self.each(self._enough_compared, own, rival).astype(bool) & ~np.isnan(behind)
        solid &= self.contenders[rival]
        usable = ~np.isnan(gap) & (solid | (np.bincount(own, solid, len(self.entries)) == 0)[own])
        own, rival, behind = own[usable], rival[usable], np.nan_to_num(behind[usable].round(12), posinf=1e300)
        order = np.lexsort([-self._precedence[rival], -behind, own])
        first = order[np.unique(own[order], return_index=True)[1]]
        own, rival, behind = own[first], rival[first], behind[first]
        reference, is_best = np.full(len(self.entries), -1), np.zeros(len(self.entries), bool)
        reference[own] = rival
        is_best[own] = (behind < 0) | ((behind == 0) & (self._precedence[own] > self._precedence[rival]))
        is_best[own] |= ~self.contenders[rival]
        return reference, is_best & self.contenders

    def pairs(self, entries: Indices, rivals: Mask) -> tuple[Indices, Indices]:
        """Each of the entries with every other of the rivals in its slice."""
        slice_of, every = self.grouping.slice_of, np.flatnonzero(rivals)
        ends = np.searchsorted(slice_of[every], np.arange(len(self.grouping.slices) + 1))
        start, count = ends[slice_of[entries]], np.diff(ends)[slice_of[entries]]
        own = np.repeat(entries, count)
        rival = every[np.arange(len(own)) + np.repeat(start - (np.cumsum(count) - count), count)]
        return own[own != rival], rival[own != rival]

    def decisive(self, among: Mask, most_precise: bool) -> Mask:
        """The groups that a finding against `best` must also be tested against.

        Of many, only those can decide it that at most one other beats in both value and precision (or, for
        a pass, imprecision). One, because that other may be the group itself.
        """
        crowded = np.flatnonzero(self.grouping.per_slice(among) > _ALL_RIVALS)
        if self.is_adjusted or not len(crowded):
            return among
        kept, merit = among.copy(), self.direction * self.group.estimates.value
        precision = np.nan_to_num(self._precision, nan=-np.inf) * (1 if most_precise else -1)
        for start, end in np.searchsorted(self.grouping.slice_of, np.column_stack([crowded, crowded + 1])):
            groups, top_two = start + np.flatnonzero(among[start:end]), [-np.inf, -np.inf]
            for group in groups[np.lexsort([-precision[groups], -merit[groups]])].tolist():
                kept[group] = precision[group] > top_two[0]
                if kept[group]:
                    heapq.heapreplace(top_two, precision[group])
        return kept

    @cached_property
    def _precision(self) -> Floats:
        return self.group.estimates.precision

    def each(
        self, figure: Callable[[Indices, Indices], Floats | Mask], own: Indices, reference: Indices
    ) -> Floats:
        """A figure of many pairs, a few at a time."""
        pieces = runs(len(own), self.pairs_at_once)
        return np.concatenate([figure(own[run], reference[run]) for run in pieces]).astype(float)

    @property
    def pairs_at_once(self) -> int:
        return max(_CELLS_AT_ONCE // max(self.group.strata.total.shape[1] if self.has_control else 1, 1), 1)

    def estimate_of(self, own: Indices, reference: Indices, measure: str) -> Estimate:
        if measure == "value":
            return self.group.estimates.take(own)
        if self.paired:
            return self.paired.take(own)
        if measure == "smd":
            deviation, size = self.group.groups.deviation(self.metric)
            return Standardized(self.estimate_of(own, reference, "difference"), deviation[own], size[own])
        if self.joint:
            return self.joint.contrast(own, reference, measure)
        return self.group.comparable.take(own).contrast(self.other.comparable.take(reference), measure)

    @cached_property
    def estimate(self) -> Estimate:
        """Of no use where `value` is NaN."""
        return self.estimate_of(self.entries, self.reference, self.measure)

    @cached_property
    def difference(self) -> Estimate:
        plain = self.measure in ("value", "difference", "change")
        return self.estimate if plain else self.estimate_of(self.entries, self.reference, "difference")

    @cached_property
    def value(self) -> Floats:
        value = self.estimate.value
        if self.measure == "ratio" and self.direction < 0:  # neither group had an error
            value = np.where(
                np.isnan(value) & (self.difference.value == 0) & ~(self.group.estimates.value < 0), 1, value
            )
        elif self.measure in ("difference", "change"):  # equal sums, added in another order
            value = np.where(np.abs(value) < 1e-13 * np.abs(self.group.estimates.value), 0, value)
        return np.where(self.reference < 0, np.nan, value)

    @cached_property
    def figures(self) -> tuple[Floats, Floats]:
        """The group's and the reference's own figures, with no control."""
        own, other = self.group.estimates.value, at(self.other.estimates.value, self.reference)
        if self.against and (span := span_of(self.difference)):  # both by one estimator
            first, second = np.where(self.reference < 0, (own, other), span.sides)
            return first, second
        return own, other

    @cached_property
    def compared_figures(self) -> tuple[Floats, Floats]:
        """The two figures that `value` compares. Under a control they are averages over the shared strata."""
        if self.joint:
            return self.joint.figures(self.entries, self.reference)
        estimate = self.difference
        if self.has_control and isinstance(estimate, TwoMeans):
            return estimate.first.value, estimate.second.value
        return (
            (estimate.rates.p1, estimate.rates.p2) if isinstance(estimate, MantelHaenszel) else self.figures
        )

    def compared_sizes(self, own: Indices, reference: Indices) -> list[tuple[Floats, Floats]]:
        """Of an adjusted comparison: for each side, the rows and the cases that are really compared."""
        if self.joint:
            sides = zip(
                (self.group, self.other), (own, reference), self.joint.cases(own, reference), strict=True
            )
            return [
                (np.nan_to_num(s.groups.n[at] * cases / s.candidates[at]), cases) for s, at, cases in sides
            ]
        sizes = []
        for side, entries, other, others in (
            (self.group, own, self.other, reference),
            (self.other, reference, self.group, own),
        ):
            share = side.compared(entries, other.stratum_rows[others], other.strata.cases[others])
            sizes.append(
                (
                    (share * side.stratum_rows[entries]).sum(axis=1),
                    (share * side.strata.cases[entries]).sum(axis=1),
                )
            )
        return sizes

    def share_compared(self, taking_part: Mask) -> Floats:
        """Under a control, as (entries, strata): the share of each stratum that has a counterpart among the
        groups that take part."""
        grouping = self.grouping
        has_one = (self.against != "best") & ~self.is_reference

        def counterparts(values: Floats, others: Floats) -> Floats:
            own = values * taking_part[:, None]
            every = np.zeros((len(grouping.slices), values.shape[1]))
            np.add.at(every, grouping.slice_of, own)
            return np.where(has_one[:, None], others[self.reference], every[grouping.slice_of] - own)

        return self.group.compared(
            self.entries,
            counterparts(self.group.stratum_rows, self.other.stratum_rows),
            counterparts(self.group.strata.cases, self.other.strata.cases),
        )

    @cached_property
    def share_lost(self) -> Floats:
        """Of each entry's cases, those that a joint comparison leaves out."""
        if not self.joint:
            return np.zeros(len(self.entries))
        cases = self.group.candidates, self.other.candidates[self.reference]
        return self.joint.share_lost(self.entries, self.reference, cases)

    def _enough_compared(self, own: Indices, reference: Indices) -> Mask:
        first, second = self.compared_sizes(own, reference)
        return self.group.suffices(*first) & (self.other.suffices(*second) | self.proven_ahead[reference])

    @cached_property
    def meets_floors(self) -> Mask:
        if self.is_adjusted:
            return self._enough_compared(self.entries, self.reference) & (self.reference >= 0)
        return (
            self.group.meets_floors
            & np.append(self.other.meets_floors | self.proven_ahead, False)[self.reference]
        )

    def exactly(self, entry: int, measure: str) -> Fraction | None:
        own = None if self.joint else self.group.fraction(entry)
        if own is None or measure == "value":
            return own
        other = self.other.fraction(int(self.reference[entry]))
        if other is None or (measure == "ratio" and not other):
            return None
        return own / other if measure == "ratio" else own - other
