"""Whether the data settle each finding, beyond sampling noise. docs/methods.md gives the reasons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from audit.config.schema import Severity
from audit.gate.checks import Check
from audit.stats.estimate import critical
from audit.tally.cells import Array

_POWER = 0.8
_PAIRS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Evidence:
    low: Array
    high: Array
    conclusive: Array
    judged: Array
    rows_needed: Array  # NaN where the finding is settled, or no size would settle it


def weigh(checks: Sequence[Check], confidence: float) -> list[Evidence]:
    breaches, sizes = conclusive_breaches(checks, confidence), _family_sizes(checks)
    return [
        _evidence(check, breach, confidence, sizes[check.rule.severity])
        for check, breach in zip(checks, breaches, strict=True)
    ]


def conclusive_breaches(checks: Sequence[Check], confidence: float) -> list[Array]:
    """For each check, the groups whose breach stands after Holm's correction."""
    tests = [(check.rule.severity, _breach_z(check, check.has_test, cautious=True)) for check in checks]
    thresholds = {
        family: holm(np.concatenate([z.ravel() for own, z in tests if own == family]), size, confidence)
        for family, size in _family_sizes(checks).items()
    }
    return [np.logical_or.reduce(z >= thresholds[family], axis=1) for family, z in tests]


def _family_sizes(checks: Sequence[Check]) -> dict[Severity, int]:
    """Rules of severity `warn` are a family of their own, so that adding advice never weakens the gate."""
    sizes: dict[Severity, int] = {}
    for check in checks:
        sizes[check.rule.severity] = sizes.get(check.rule.severity, 0) + _comparisons(check)
    return {family: max(size, 1) for family, size in sizes.items()}


def holm(z: Array, size: int, confidence: float) -> float:
    """The weakest score that Holm's procedure accepts in a family of `size`. Scores not given count as
    weak."""
    ordered = -np.sort(-z[z > 0])
    rejected = ndtr(-ordered) <= (1 - confidence) / 2 / np.maximum(size - np.arange(len(ordered)), 1)
    count = int(np.logical_and.accumulate(rejected).sum())
    return float(ordered[count - 1]) if count else np.nan


def _comparisons(check: Check) -> int:
    tests = int(check.has_test.sum())
    # The data chose the best, so every ordered pair of groups had its chance.
    return tests * (tests + 1) if check.against == "best" else tests


def _breach_z(check: Check, among: Array, cautious: bool) -> Array:
    """(groups, rivals): the evidence of each breach against each group that could show it."""
    rivals = check.rivals(check.eligible, most_precise=True) if check.against == "best" else None
    scores = np.full((len(check.everyone), 1 if rivals is None else len(rivals)), np.nan)
    for side, limit in check.limits.items():
        own = np.flatnonzero(among & (check.breached_side == side))
        if not len(own):
            continue
        if check.measure == "value":
            scores[own, 0] = check.own.figures.z(limit, side, cautious)[own]
            continue

        def z(own: Array, theirs: Array, side: int = side, limit: float = limit) -> Array:
            score = check.compare(own, theirs, check.measure).z(limit, side, cautious)
            if check.gap:  # a breach needs both, so the weaker decides
                score = np.minimum(
                    score, check.compare(own, theirs, "difference").z(side * check.gap, side, cautious)
                )
            return score

        assert check.theirs is not None
        if rivals is None:
            scores[own, 0] = z(own, check.theirs[own])
        elif side == -check.direction:
            scores[own] = _pairwise(z, own, rivals)
        else:  # a small or missing group that is better off than the best
            scores[own, 0] = z(own, check.theirs[own])
    return scores


def _pairwise(z: Callable[[Array, Array], Array], own: Array, rivals: Array) -> Array:
    """(own, rivals), with NaN for a group against itself."""
    first, second = np.repeat(own, len(rivals)), np.tile(rivals, len(own))
    runs = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(first), _PAIRS_AT_ONCE))
    scores = np.concatenate([np.empty(0), *(z(first[run], second[run]) for run in runs)])
    return np.where(first == second, np.nan, scores).reshape(len(own), len(rivals))


def _evidence(check: Check, conclusive_breach: Array, confidence: float, family: int) -> Evidence:
    nothing = np.full(len(check.everyone), np.nan)
    judged = check.has_test & (check.meets_floors | conclusive_breach)
    if check.estimate is None:
        return Evidence(nothing, nothing, judged, judged, nothing)
    low, high = np.where(np.isnan(check.value), np.nan, check.estimate.interval(confidence))
    breach = check.breached_side != 0

    inside = np.logical_and.reduce(
        [side * (high if side > 0 else low) <= side * end for side, end in check.limits.items()]
    )
    z = np.min([check.estimate.z(end, -side, False) for side, end in check.limits.items()], axis=0)
    if check.gap:
        gap_low, gap_high = check.difference.interval(confidence)
        inside |= (gap_low >= -check.gap) & (gap_high <= check.gap)
        z = np.fmax(
            z, np.minimum(check.difference.z(check.gap, -1, False), check.difference.z(-check.gap, 1, False))
        )
    if check.against == "best":
        against_others = _weakest_pass_z(check, judged & ~breach, judged & check.grouping.known)
        inside &= against_others >= critical(confidence)
        z = np.minimum(z, against_others)

    conclusive = judged & np.where(breach, conclusive_breach, inside)
    if (unsettled := breach & check.has_test & ~conclusive).any():
        z = np.where(
            breach, np.fmax.reduce(_breach_z(check, unsettled, cautious=False), axis=1, initial=-np.inf), z
        )
    # A normal score grows with the square root of the rows.
    needed = np.where(breach, -ndtri((1 - confidence) / 2 / family), critical(confidence)) + ndtri(_POWER)
    rows = check.grouping.n * np.maximum((needed / z) ** 2, np.where(breach, 1.1, _growth_to_floors(check)))
    return Evidence(
        low, high, conclusive, judged, np.where(check.has_test & ~conclusive & (z > 1e-6), rows, np.nan)
    )


def _growth_to_floors(check: Check) -> Array:
    """However clear a pass is, it is not judged until both sides meet the size floors."""
    config = check.config
    own, other = (
        np.fmax(config.min_group_size / side.sample.n, config.min_denominator / side.cases[1])
        for side in (check.own, check.other)
    )
    growth = own if check.theirs is None else np.maximum(own, other[check.theirs])
    return np.maximum(np.where(check.meets_floors, 1, growth), 1.1)


def _weakest_pass_z(check: Check, passing: Array, judged: Array) -> Array:
    """Any judged group may truly be the best, so a pass must hold against each on the worse-off side."""
    side = -check.direction
    own, rivals = np.flatnonzero(passing), check.rivals(judged, most_precise=False)

    def z(own: Array, theirs: Array) -> Array:
        compared = check.compare(own, theirs, check.measure)
        score = compared.z(check.limits[side], -side, False)
        if check.gap:
            score = np.fmax(score, check.compare(own, theirs, "difference").z(side * check.gap, -side, False))
        return np.nan_to_num(score, nan=-np.inf, posinf=np.inf)

    weakest = np.full(len(passing), np.inf)
    weakest[own] = np.fmin.reduce(_pairwise(z, own, rivals), axis=1, initial=np.inf)
    return weakest
