"""The corrected bound of a breach: the limit at which its evidence would just be conclusive."""

import numpy as np

from audit.common.arrays import Floats, Indices, largest_by, runs
from audit.gate.checks import Check
from audit.gate.evidence import Evidence
from audit.stats.posterior import AT_ONCE

_BISECTIONS = 32


def corrected_bounds(evidence: Evidence) -> tuple[Floats, Indices]:
    """For each entry: the bound, and the rival that gives it. NaN and -1 where there is none."""
    check = evidence.check
    bound, rival = np.full(len(check.grouping), np.nan), np.full(len(check.grouping), -1)
    for side, own, reference, z in evidence.scores:
        tested = ~np.isnan(z) & evidence.judged[own]
        own, reference = own[tested], reference[tested]
        entries = np.unique(own)
        for run in runs(len(entries), AT_ONCE) if len(entries) else ():
            chosen = np.isin(own, entries[run])
            found = _search(check, side, own[chosen], reference[chosen], evidence.threshold)
            bound[entries[run]], rival[entries[run]] = found
    return bound, rival


def _search(
    check: Check, side: int, own: Indices, reference: Indices, threshold: Floats
) -> tuple[Floats, Indices]:
    """Bisects for all of a group's rivals at once, and drops each as soon as another has shown more."""
    comparison, measure, limit = check.comparison, check.test.measure, check.test.limits[side]
    entries, owner = np.unique(own, return_inverse=True)
    value, (least, most) = comparison.value[entries], _possible(check)
    scale = np.where(np.isfinite(value) & (value != limit), np.abs(value - limit), abs(limit) or 1)

    # Points run from -1 to 1 away from the breached side, so that an open end needs no guess.
    def point(figure: Floats | float) -> Floats:
        away = np.nan_to_num(side * (limit - figure) / scale, posinf=1e15, neginf=-1e15)
        return away / (1 + np.abs(away))

    def figure(point: Floats) -> Floats:
        return limit - side * scale * point / (1 - np.abs(point))

    short, enough = point(value), point(least if side > 0 else most)
    # The limit and parity are tried first, so that the bound agrees with the level of the evidence.
    first = [point(at) for at in (limit, check.parity) if at is not None]
    rival, estimate = np.full(len(entries), -1), comparison.estimate_of(own, reference, measure)
    for step in range(_BISECTIONS):
        middle = np.clip(first[step], short, enough) if step < len(first) else (short + enough) / 2
        z = estimate.z(figure(middle)[owner], side, True)
        strongest = largest_by(owner, z, len(entries)) if len(own) > len(entries) else owner
        shown = z[strongest] >= threshold[entries]
        rival = np.where(shown, reference[strongest], rival)
        short, enough = np.where(shown, short, middle), np.where(shown, middle, enough)
        if not (kept := (z >= threshold[own]) | ~shown[owner]).all():
            own, reference, owner = own[kept], reference[kept], owner[kept]
            estimate = comparison.estimate_of(own, reference, measure)
    return np.where(rival < 0, np.nan, figure(enough)), rival


def _possible(check: Check) -> tuple[float, float]:
    (low, high), measure = check.test.metric.bounds, check.test.measure
    if measure == "value":
        return low, high
    return {"ratio": (0, np.inf), "smd": (-np.inf, np.inf)}.get(measure, (low - high, high - low))
