"""A gap in people: the cases that it affects, the shortfall, and the tests that go beside an impact ratio."""

import math

import numpy as np
from scipy.special import ndtr

from audit.common.arrays import Floats
from audit.gate.checks import Check
from audit.result.records import AdverseImpact, finite
from audit.stats.fisher import pooled_z, two_sided_p
from audit.stats.rates import Rates
from audit.stats.strata import RateStrata


def affected(check: Check) -> Floats:
    """For ordering findings: the gap to the reference or the limit, times the cases that it applies to."""
    comparison, limits, side = check.comparison, check.test.limits, check.breached_side
    own, benchmark = comparison.figures
    if comparison.against is None:
        benchmark = np.where(side > 0, limits.get(1, 0), limits.get(-1, 0))
    gap = np.abs(comparison.difference.value if comparison.is_adjusted else own - benchmark)
    if comparison.metric.bounds[1] > 1:  # a gap in the metric's own units, as a part of the larger figure
        gap = gap / np.maximum(np.abs(own), np.abs(benchmark))
    return np.nan_to_num(gap * comparison.group.cases[1] * (side != 0), posinf=0).round(6)


def _excess_cases(check: Check, times: float = 1.0) -> Floats:
    """The hits beyond what the group would have at `times` the reference's rate, stratum by stratum."""
    comparison = check.comparison
    if comparison.joint:
        own, other = comparison.compared_figures
        return (own - times * other) * comparison.joint.cases(comparison.entries, comparison.reference)[0]
    if not comparison.has_control:
        own, other = comparison.figures
        return (own - times * other) * comparison.group.cases[1]
    first, second = comparison.group.strata, comparison.other.strata.take(comparison.reference)
    excess = np.nansum((first.mean - times * second.mean) * first.cases, axis=1)
    return np.where(np.isnan(comparison.difference.value) | (comparison.reference < 0), np.nan, excess)


def shortfall(check: Check) -> Floats:
    if not (check.test.metric.is_rate and check.test.against):
        return np.full(len(check.grouping), np.nan)
    excess, direction = _excess_cases(check).round(6), check.test.direction
    excess = excess.round() if check.grouping.is_uncertain else excess
    return (-direction * excess if direction else np.abs(excess)) + 0.0


def adverse_impact(check: Check) -> dict[int, AdverseImpact]:
    if not (check.test.adverse_impact and check.test.metric.is_rate):
        return {}
    comparison, limits, grouping = check.comparison, check.test.limits, check.grouping
    side = np.where(check.breached_side == 0, min(limits), check.breached_side)
    to_reference = side * _excess_cases(check)
    to_limit = side * np.where(side > 0, *(_excess_cases(check, limits.get(end, 1)) for end in (1, -1)))
    table = None
    if comparison.has_control:
        first, second = comparison.group.strata, comparison.other.strata.take(comparison.reference)
        assert isinstance(first, RateStrata) and isinstance(second, RateStrata)
        z = first.cochran_z(second)
    elif comparison.joint or not grouping.is_independent:
        above, below = (np.maximum(comparison.difference.z(0, way, False), 0) for way in (1, -1))
        z = above - below
    else:
        own, other = comparison.group.estimates, comparison.other.estimates.take(comparison.reference)
        assert isinstance(own, Rates) and isinstance(other, Rates)
        z = pooled_z(own.rate, own.effective_n, other.rate, other.effective_n)
        if not comparison.group.groups.context.is_weighted:  # Fisher's test needs plain head counts
            table = np.column_stack(
                [
                    own.rate * own.effective_n,
                    own.effective_n,
                    other.rate * other.effective_n,
                    other.effective_n,
                ]
            )
    p, whole = 2 * ndtr(-np.abs(z)), round if grouping.is_uncertain else math.ceil
    return {
        entry: AdverseImpact(
            z=finite(z[entry]),
            p_value=finite(p[entry]),
            fisher_p=None if table is None else two_sided_p(*table[entry].round().tolist()),
            shortfall_to_reference=max(0, whole(round(float(to_reference[entry]), 9))),
            shortfall_to_limit=max(0, whole(round(float(to_limit[entry]), 9))),
        )
        for entry in np.flatnonzero(~np.isnan(to_reference)).tolist()
    }
