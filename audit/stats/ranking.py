"""AUC, average precision and calibration error, from a group's score histogram or its ten bins."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import digamma, expit, logit

from audit.stats.rates import Rates, wilson
from audit.stats.redraws import Redraws
from audit.tally.cells import Array
from audit.tally.histogram import NEGATIVE, POSITIVE, Histogram


def auc(histograms: Iterable[Histogram], seeds: Sequence[str]) -> Redraws:
    """DeLong's variance on the logit scale. Where it is zero, as at 0 or 1, Wilson on the smaller class."""
    value, variance, smaller = np.array([_delong(h) for h in histograms]).reshape(-1, 3).T[:, :, None]

    def bound(z: Array) -> Array:
        error = np.sqrt(variance) / (value * (1 - value))
        return np.where(variance > 1e-24, expit(logit(value) + z * error), wilson(value, smaller, z))

    return Redraws.of_bound(value[:, 0], bound, seeds, smaller[:, 0] - 1)


def _delong(histogram: Histogram) -> tuple[float, float, float]:
    weight, squared = histogram.weight[:, :2], histogram.squared[:, :2]
    totals = weight.sum(axis=0)
    if not totals.all():
        return np.nan, np.nan, np.nan
    before = (np.cumsum(weight, axis=0) - weight / 2) / totals
    # The part of the other class that a row of each bin is rightly ranked against.
    placement = np.column_stack([before[:, POSITIVE], 1 - before[:, NEGATIVE]])
    value = float(
        np.clip(np.round(weight[:, POSITIVE] @ placement[:, POSITIVE] / totals[POSITIVE], 14), 0, 1)
    )
    sizes, spread = totals**2 / squared.sum(axis=0), (placement - value) ** 2
    variances = np.maximum(
        (weight * spread).sum(axis=0) / totals / sizes, (squared * spread).sum(axis=0) / totals**2
    )
    return (
        value,
        float((variances * sizes / (sizes - 1)).sum()) if sizes.min() > 1 + 1e-9 else 0,
        float(sizes.min()),
    )


def average_precision(histograms: Iterable[Histogram]) -> Rates:
    """An average over the actual positives, of numbers from 0 to 1, so it is treated as a rate on them."""
    value, size = np.array([_average_precision(h) for h in histograms]).reshape(-1, 2).T
    return Rates(value, size, runs_high=True)


def _average_precision(histogram: Histogram) -> tuple[float, float]:
    found, ranked = np.cumsum(histogram.weight[:, POSITIVE]), np.cumsum(histogram.weight[:, :2].sum(axis=1))
    has = histogram.weight[:, POSITIVE] > 0
    if not has.any():
        return np.nan, np.nan
    found, ranked, weight, rows = found[has], ranked[has], histogram.weight[has], histogram.rows[has]
    positive, size = weight[:, POSITIVE], rows[:, :2].sum(axis=1)
    # In a bin of several scores, a positive is equally likely at each rank. This is its mean precision.
    own = positive / rows[:, POSITIVE]
    step, gain = (weight[:, :2].sum(axis=1) - own) / (size - 1), (positive - own) / (size - 1)
    first_found, first_ranked = found - positive + own, ranked - weight[:, :2].sum(axis=1) + own
    start = first_ranked / step
    spread = (
        gain / step + (first_found - gain * start) / step * (digamma(start + size) - digamma(start)) / size
    )
    mixed = (histogram.high > histogram.low)[has] & (size > 1) & np.isfinite(spread)
    value = positive @ np.where(mixed, spread, found / ranked) / positive.sum()
    # Precision rests on both classes, so where a negative stands for more people, it sets the size.
    unit = np.nanmax(histogram.squared[:, :2].sum(axis=0) / histogram.weight[:, :2].sum(axis=0))
    return min(float(value), 1), positive.sum() / unit


def calibration_error(bins: Array, seeds: Sequence[str]) -> Redraws:
    """Noise can only add to the figure on average, so the lower end also allows for all that it could add."""
    weight, squared, scores, positives = np.moveaxis(bins, -1, 0)
    total = weight.sum(axis=1, keepdims=True)
    gap = np.nan_to_num(np.abs(scores - positives) / weight)
    value = (weight * gap).sum(axis=1, keepdims=True) / total
    size = np.nan_to_num(weight**2 / squared)
    rate = (np.nan_to_num(positives / weight) * size + 1) / (size + 2)
    noise = np.sqrt(squared * rate * (1 - rate)) / total
    error = np.sqrt((noise**2 + squared * (gap - value) ** 2 / total**2).sum(axis=1, keepdims=True))
    bias = np.sqrt(2 / np.pi) * noise.sum(axis=1, keepdims=True)
    return Redraws.of_bound(value[:, 0], lambda z: np.clip(value + z * error - bias * (z < 0), 0, 1), seeds)
