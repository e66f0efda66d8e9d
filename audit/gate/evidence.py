"""Whether the data settle each finding, beyond sampling noise. docs/methods.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from audit.common.arrays import Floats, Indices, Mask
from audit.gate.checks import Check
from audit.stats.estimate import critical, critical_among
from audit.stats.membership import span_of

_POWER = 0.8


class Scores(NamedTuple):
    """The conservative evidence of the breaches on one side, pair by pair."""

    side: int
    own: Indices
    reference: Indices
    z: Floats


def test_together(checks: Sequence[Check], confidence: float) -> list["Evidence"]:
    """Rules of severity `warn` are a family of their own, so that advice never weakens the gate. So is each
    period."""
    places: dict[tuple[str, str | None], int] = {}
    families = [
        np.array(
            [
                places.setdefault((check.test.severity, one.period), len(places))
                for one in check.grouping.slices
            ],
            int,
        )
        for check in checks
    ]
    sizes = np.zeros(len(places))
    for check, family in zip(checks, families, strict=True):
        tests = check.grouping.per_slice(check.has_test)
        # The data chose the best, so every ordered pair of groups had its chance.
        np.add.at(sizes, family, tests * (tests + 1) if check.test.against == "best" else tests)
    sizes = np.maximum(sizes, 1)
    families = [family[check.grouping.slice_of] for check, family in zip(checks, families, strict=True)]
    scores = [
        [
            Scores(side, own, other, check.breach_z(own, other, side, True))
            for side, own, other in check.breaches(check.has_test)
        ]
        for check in checks
    ]
    every = [(one.z, family[one.own]) for own, family in zip(scores, families, strict=True) for one in own]
    z, family_of = (
        np.concatenate(part) for part in zip((np.empty(0), np.empty(0, int)), *every, strict=True)
    )
    thresholds = holm(z, family_of, sizes, confidence)
    return [
        Evidence(check, own, thresholds[family], sizes[family], confidence)
        for check, own, family in zip(checks, scores, families, strict=True)
    ]


def holm(z: Floats, family: Indices, sizes: Floats, confidence: float) -> Floats:
    """For each family, the score that decides by Holm's procedure (1979). Scores not given count as weak."""
    z, family = z[z > 0], family[z > 0]
    order = np.lexsort([-z, family])
    z, family = z[order], family[order]
    rank, tail = np.arange(len(z)) - np.searchsorted(family, family), (1 - confidence) / 2
    stands = ndtr(-z) > tail / np.maximum(sizes[family] - rank, 1)
    rejected = np.bincount(family, minlength=len(sizes))
    np.minimum.at(rejected, family[stands], rank[stands])
    return -ndtri(tail / np.maximum(sizes - rejected, 1))


@dataclass(frozen=True)
class Evidence:
    """Arrays have one place per entry of the check."""

    check: Check
    scores: list[Scores]
    threshold: Floats
    family_size: Floats
    confidence: float

    def _shown(self, own: Indices, z: Floats) -> Mask:
        return np.bincount(own[z >= self.threshold[own]], minlength=len(self.threshold)) > 0

    @cached_property
    def beyond_limit(self) -> Mask:
        shown = [self._shown(one.own, one.z) for one in self.scores]
        return np.logical_or.reduce([np.zeros(len(self.threshold), bool), *shown])

    @cached_property
    def real_gap(self) -> Mask:
        """Shown to be off parity, at the same threshold, so both claims share one error rate."""
        shown = self.beyond_limit.copy()
        for side, own, reference, _ in self.scores if self.check.parity is not None else ():
            open_ = ~self.beyond_limit[own]
            shown |= self._shown(
                own[open_], self.check.z(own[open_], reference[open_], self.check.parity or 0, side, True)
            )
        return shown

    @cached_property
    def _small_yet_significant(self) -> Mask:
        """Breaches under a size floor whose harm is significant, allowing only for the small groups."""
        check, comparison = self.check, self.check.comparison
        small = check.has_test & check.grouping.known & ~comparison.meets_floors
        shown = np.zeros(len(small), bool)
        if not (comparison.group.floors.yield_to_evidence and small.any()):
            return shown
        needed = critical_among(check.grouping.per_period(small), self.confidence)
        for side in check.test.limits:
            if len(own := np.flatnonzero(small & (check.breached_side == side))):
                shown[own] = check.harm_z(own, comparison.reference[own], side) >= needed[own]
        return shown

    @cached_property
    def judged(self) -> Mask:
        """The floors guard against noise, so a breach under them is judged where it is no noise."""
        check, comparison = self.check, self.check.comparison
        has_evidence = self.beyond_limit | self._small_yet_significant
        return (check.testable & comparison.meets_floors | has_evidence) & ~comparison.is_reference

    @cached_property
    def interval(self) -> Floats:
        comparison = self.check.comparison
        return np.where(np.isnan(comparison.value), np.nan, comparison.estimate.interval(self.confidence))

    @cached_property
    def conclusive(self) -> Mask:
        check, (low, high) = self.check, self.interval
        comparison, gap = check.comparison, check.test.ignore_gap_below
        inside = np.logical_and.reduce(
            [side * (high if side > 0 else low) <= side * end for side, end in check.test.limits.items()]
        )
        if gap:
            gap_low, gap_high = comparison.difference.interval(self.confidence)
            inside |= (gap_low >= -gap) & (gap_high <= gap)
        inside &= self._against_others >= critical(self.confidence)
        if span := span_of(comparison.estimate):  # the weighted estimate alone tends to hide a gap
            inside &= span.is_linear
        return self.judged & np.where(check.breached_side != 0, self.beyond_limit, inside)

    @cached_property
    def _against_others(self) -> Floats:
        """Any judged group may truly be the best, so a pass must hold against each on the worse-off side."""
        check, comparison = self.check, self.check.comparison
        side, weakest = -comparison.direction, np.full(len(self.threshold), np.inf)
        if comparison.against != "best" or side not in check.test.limits:
            return weakest
        others = (self.judged | (comparison.is_reference & comparison.is_adjusted)) & check.grouping.known
        passing = np.flatnonzero(self.judged & (check.breached_side == 0))
        own, rival = comparison.pairs(passing, comparison.decisive(others, most_precise=False))
        score = check.z(own, rival, check.test.limits[side], -side, False)
        if gap := check.test.ignore_gap_below:
            score = np.fmax(score, check.z(own, rival, side * gap, -side, False, "difference"))
        np.minimum.at(weakest, own, np.nan_to_num(score, nan=-np.inf, posinf=np.inf))
        return weakest

    @cached_property
    def rows_needed(self) -> Floats:
        """NaN where the finding is settled, or no size would settle it."""
        check, comparison = self.check, self.check.comparison
        open_, breach = check.has_test & ~self.conclusive, check.breached_side != 0
        z = np.full(len(open_), -np.inf)
        if len(own := np.flatnonzero(open_ & ~breach)):
            reference = comparison.reference[own]
            z[own] = np.min(
                [check.z(own, reference, end, -side, False) for side, end in check.test.limits.items()],
                axis=0,
            )
            if gap := check.test.ignore_gap_below:
                within = [check.z(own, reference, side * gap, -side, False, "difference") for side in (-1, 1)]
                z[own] = np.fmax(z[own], np.minimum(*within))
            z = np.minimum(z, self._against_others)
        for side, entries, rivals in check.breaches(open_):
            np.fmax.at(z, entries, check.breach_z(entries, rivals, side, False))
        # A normal score grows with the square root of the rows.
        corrected = critical_among(self.family_size, self.confidence)
        needed = np.where(breach, corrected, critical(self.confidence)) + ndtri(_POWER)
        rows = check.grouping.n * np.maximum(
            (needed / z) ** 2, np.where(breach, 1.1, self._growth_to_floors())
        )
        return np.where(open_ & (z > 1e-6), rows, np.nan)

    def _growth_to_floors(self) -> Floats:
        """However clear a pass is, it is not judged until both sides meet the size floors."""
        comparison = self.check.comparison
        floors, reference = comparison.group.floors, comparison.reference
        sizes = [(comparison.group.groups.n, comparison.group.cases[1])]
        sizes += [(comparison.other.groups.n[reference], comparison.other.cases[1][reference])]
        if comparison.is_adjusted:
            sizes = comparison.compared_sizes(comparison.entries, reference)
        growth = np.maximum(*(np.fmax(floors.rows / rows, floors.cases / cases) for rows, cases in sizes))
        return np.maximum(np.where(comparison.meets_floors, 1, growth), 1.1)
