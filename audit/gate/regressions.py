"""What a finding under `adjust` also tells of its regression."""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from audit.common.arrays import Indices, largest_by
from audit.gate.checks import Check
from audit.result.records import Coefficient, Figure, Regression, finite
from audit.stats.adjusted.amounts import AdjustedAmounts
from audit.stats.adjusted.decisions import AdjustedRates


def described(check: Check, confidence: float, with_coefficients: bool) -> dict[int, Regression]:
    comparison, model = check.comparison, check.comparison.joint
    if not isinstance(model, AdjustedAmounts | AdjustedRates):
        return {}
    entries, reference = comparison.entries, _counterparts(check)
    obstacles, (own, expected) = model.obstacles(entries, reference), comparison.compared_figures
    cases, explained = model.cases(entries, reference)[0], model.explained
    odds = model.odds_ratio(entries, reference, confidence) if isinstance(model, AdjustedRates) else None
    kind = "log_linear" if model.design.on_logs else "linear"

    def of(entry: int) -> Regression:
        place, obstacle = int(model.design.model_of[entry]), obstacles[entry]
        fit = Regression(model="logistic" if odds is not None else kind, rows=round(model.rows[place]))
        if obstacle:
            return fit.model_copy(update={"obstacle": obstacle.cause, "unlike_in": obstacle.column})
        figures = {
            "r2": finite(explained[place]),
            "observed": finite(own[entry]),
            "expected": finite(expected[entry]),
            "total_gap": finite((own[entry] - expected[entry]) * cases[entry]),
            "odds_ratio": None if odds is None else _figure(*odds[:, entry]),
            "coefficients": tuple(_coefficients(model, place, confidence)) if with_coefficients else (),
        }
        return fit.model_copy(update=figures)

    return {entry: of(entry) for entry in np.flatnonzero(reference >= 0).tolist()}


def _counterparts(check: Check) -> Indices:
    """A group that could be compared with no rival is told of beside the largest."""
    comparison, grouping = check.comparison, check.grouping
    if comparison.against != "best":
        return comparison.reference
    own, rival = comparison.pairs(comparison.entries, grouping.known)
    largest = np.append(rival, -1)[largest_by(own, grouping.n[rival], len(grouping))]
    return np.where(comparison.reference < 0, largest, comparison.reference)


def _figure(value: float, low: float, high: float) -> Figure | None:
    return Figure(value=value, low=finite(low), high=finite(high)) if np.isfinite(value) else None


def _coefficients(
    model: AdjustedAmounts | AdjustedRates, place: int, confidence: float
) -> Iterator[Coefficient]:
    t = stdtrit(model.df[place], (1 + confidence) / 2)
    for term, level, baseline, values, errors in model.coefficients:
        value, margin = values[place], t * errors[place]
        if np.isfinite(value):
            yield Coefficient(
                column=term.title,
                levels=None if term.is_number else (term.levels[level], term.levels[baseline[place]]),
                value=value,
                low=finite(value - margin),
                high=finite(value + margin),
            )
