"""The alarm for a gap that opens late: tests of the last periods, and the period at which it began."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.special import ndtri

from audit.common.arrays import Floats, Indices, largest_by, runs
from audit.gate.checks import Check
from audit.gate.evidence import Evidence
from audit.gate.study import Study
from audit.result.records import Recent, finite
from audit.stats.estimate import Estimate, critical_among
from audit.stats.means import Standardized
from audit.stats.series import Series
from audit.stats.strata import Strata
from audit.tally.aggregates import Stratified

_CELLS_AT_ONCE = 500_000


def late_gaps(study: Study, evidence: Evidence) -> dict[int, Recent]:
    """By entry: how the check's figure stands in the latest periods."""
    check, test, old_gate = evidence.check, evidence.check.test, study.plan.old_gate
    if not len(check.grouping):
        return {}
    if not has_alarm(check):
        return {} if old_gate else _last_periods(study, evidence)
    by_period = study.tally.strata(
        study.covering(check.scope, test.metric), test.attributes, test.control, True
    )
    return Alarm(
        evidence, by_period, study.tally.periods, test.fail_on == "breach" and not old_gate
    ).findings()


def has_alarm(check: Check) -> bool:
    test, grouping = check.test, check.grouping
    is_average = test.metric.is_rate or test.metric.is_mean
    return grouping.is_independent and is_average and test.measure != "change" and not check.comparison.joint


def _last_periods(study: Study, evidence: Evidence) -> dict[int, Recent]:
    """For a figure that cannot be pooled over periods: its last period alone. A last one that is too thin
    to judge, as a month of two days may be, does not hide the one before."""
    whole, confidence = evidence.check, evidence.confidence
    scope = whole.scope._replace(by_period=True)
    check = Check(whole.test, study.comparison(scope, whole.test, whole.class_), scope)
    comparison, grouping = check.comparison, check.grouping
    wholes = {whole.grouping.identity(entry): entry for entry in np.flatnonzero(whole.testable).tolist()}
    latest: dict[int, list[int]] = {}
    for entry in np.flatnonzero(check.testable).tolist():  # in order of period
        if (own := wholes.get(grouping.identity(entry))) is not None:
            earlier = [] if comparison.meets_floors[entry] else latest.get(own, [])
            latest[own] = [*earlier, entry]
    z = np.full(len(grouping), np.nan)
    for side, entries, rivals in check.breaches(np.isin(comparison.entries, list(chain(*latest.values())))):
        np.fmax.at(z, entries, check.breach_z(entries, rivals, side, True))

    found = {}
    for own, entries_of_own in latest.items():
        needed = critical_among(evidence.family_size[own] * len(entries_of_own), confidence)
        entry = next((one for one in entries_of_own if z[one] >= needed), entries_of_own[0])
        picked, period = np.array([entry]), str(grouping.slices[grouping.slice_of[entry]].period)
        estimate = comparison.estimate_of(picked, comparison.reference[picked], whole.test.measure)
        low, high = np.ravel(estimate.interval(confidence))
        is_untested = check.breached_side[entry] and comparison.meets_floors[entry] and np.isnan(z[entry])
        found[own] = Recent(
            breach=bool(z[entry] >= needed),
            untested=True if is_untested else None,
            periods=1,
            first_period=period,
            value=finite(comparison.value[entry]),
            low=finite(low),
            high=finite(high),
            began=None,
            began_range=None,
            widening=False,
            latest=finite(comparison.value[entry]),
            latest_period=period,
        )
    return found


@dataclass(frozen=True)
class Alarm:
    evidence: Evidence
    stratified: Stratified  # by period, and by the test's control within that
    periods: Sequence[str]
    widening_counts: bool = False  # a gap that has widened to outside its limit is a breach, clearly or not

    @property
    def check(self) -> Check:
        return self.evidence.check

    @cached_property
    def _strata(self) -> tuple[Strata, Strata]:
        comparison = self.check.comparison
        first, second = (
            side.groups.strata(side.metric, side.groups.side_of(self.stratified))
            for side in (comparison.group, comparison.other)
        )
        return first, second

    def _series(self, own: Indices, reference: Indices) -> Series:
        assert self.stratified.period_of is not None
        other = self._strata[1].take(reference) if self.check.test.against else None
        return Series(self._strata[0].take(own), other, self.stratified.period_of)

    def _window(self, series: Series, own: Indices, periods: Indices, measure: str) -> Estimate:
        side = self.check.comparison.group
        estimate = series.last(periods, "difference" if measure == "smd" else measure)
        if measure != "smd":
            return estimate
        return Standardized(estimate, *(part[own] for part in side.groups.deviation(side.metric)))

    def _strongest(self, own: Indices, reference: Indices, side: int) -> Floats:
        """(2, pairs): the highest score of any window, and that window's periods."""
        series, test = self._series(own, reference), self.check.test
        best = np.array([np.full(len(own), -np.inf), series.length])
        for periods in series.windows():
            z = self._window(series, own, periods, test.measure).z(test.limits[side], side, True)
            if gap := test.ignore_gap_below:
                z = np.minimum(z, self._window(series, own, periods, "difference").z(side * gap, side, True))
            best = np.where(z > best[0], [z, periods], best)
        return best

    def findings(self) -> dict[int, Recent]:
        """The best group is watched too: over the whole span it may be ahead, and lately far behind."""
        check, comparison = self.check, self.check.comparison
        watched = check.has_test | (check.testable & (comparison.against == "best"))
        at_once = max(_CELLS_AT_ONCE // max(self._strata[0].total.shape[1], 1), 1)
        tried = []
        for side in check.test.limits:
            own, reference = check.opponents(
                np.flatnonzero(watched if side == -comparison.direction else check.has_test), side
            )
            for run in runs(len(own), at_once) if len(own) else ():
                pair = own[run], reference[run]
                tried.append(np.vstack([*pair, np.full(len(pair[0]), side), self._strongest(*pair, side)]))
        every = np.hstack([np.empty((5, 0)), *tried])
        every = every[:, every[4] > 0]
        chosen = largest_by(every[0].astype(int), every[3], len(check.grouping))
        every = every[:, chosen[chosen >= 0]]
        found: dict[int, Recent] = {}
        for run in runs(every.shape[1], at_once) if every.shape[1] else ():
            own, reference, sides, periods = every[[0, 1, 2, 4], run].astype(int)
            found |= self._describe(own, reference, sides, periods, every[3, run])
        return found

    def _describe(
        self, own: Indices, reference: Indices, side: Indices, periods: Indices, z: Floats
    ) -> dict[int, Recent]:
        check, series, measure = self.check, self._series(own, reference), self.check.test.measure
        tail, family = (1 - self.evidence.confidence) / 2, self.evidence.family_size[own]
        clear = z >= critical_among(family * (np.ceil(np.log2(series.length)) + 1), self.evidence.confidence)
        window = self._window(series, own, periods, measure)
        value, (low, high) = window.value, window.interval(self.evidence.confidence)
        latest = self._window(series, own, np.ones(len(own), int), measure).value
        shift, splits = series.shift(side, measure == "ratio"), np.maximum(series.length - 1, 1)
        # Any finding could have been the one to widen, whereas a breach is dated once it has been shown.
        widening = shift.widens & (shift.strength >= ndtri(tail / splits / family) ** 2)
        gap = self._window(series, own, periods, "difference").value if check.test.ignore_gap_below else value
        breach = clear | (widening & (check.side_of(value, gap) == side) & self.widening_counts)
        dated = widening | (breach & (shift.strength >= ndtri(tail / splits) ** 2))
        first, last, names = series.period_at(periods), series.period_at(np.ones(len(own), int)), self.periods
        return {
            entry: Recent(
                breach=bool(breach[at]),
                by_widening=True if breach[at] and not clear[at] else None,
                periods=int(periods[at]),
                first_period=names[first[at]],
                value=finite(value[at]),
                low=finite(low[at]),
                high=finite(high[at]),
                began=names[shift.start[at]] if dated[at] else None,
                began_range=(names[shift.earliest[at]], names[shift.latest[at]]) if dated[at] else None,
                widening=bool(widening[at]),
                latest=finite(latest[at]),
                latest_period=names[last[at]],
                reference=None
                if reference[at] == check.comparison.reference[entry]
                else check.grouping.group(reference[at]),
            )
            for at, entry in enumerate(own.tolist())
        }
