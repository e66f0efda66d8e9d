"""AUC, average precision and calibration error, from a group's score histogram or its ten bins."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit, logit

from audit.common.arrays import Floats, Indices, Mask
from audit.stats.posterior import PosteriorDraws
from audit.stats.rates import Rates, wilson
from audit.tally.scores.histogram import NEGATIVE, NO_SCORES, POSITIVE, Histogram

_DIRECT = 40  # up to this many groups, each rest gets a histogram of its own


class Ranked(NamedTuple):
    auc: float
    variance: float
    smaller: float  # the effective size of the smaller class


def auc(ranked: Iterable[Ranked], seeds: Sequence[str]) -> PosteriorDraws:
    """On the logit scale. Where the variance is zero, as at 0 or 1: Wilson on the smaller class."""
    values, variances, smaller = np.array(list(ranked)).reshape(-1, 3).T[:, :, None]

    def bound(at: Indices, z: Floats) -> Floats:
        value, variance = values[at], variances[at]
        usual = expit(logit(value) + z * np.sqrt(variance) / (value * (1 - value)))
        return (
            usual
            if (variance > 1e-24).all()
            else np.where(variance > 1e-24, usual, wilson(value, smaller[at], z))
        )

    return PosteriorDraws.of_bound(values[:, 0], bound, seeds, smaller[:, 0] - 1)


def delong(histogram: Histogram) -> Ranked:
    """DeLong, DeLong and Clarke-Pearson (1988)."""
    weight, squared = histogram.weight[:, :2], histogram.squared[:, :2]
    totals = weight.sum(axis=0)
    if not totals.all():
        return Ranked(np.nan, np.nan, np.nan)
    before = (np.cumsum(weight, axis=0) - weight / 2) / totals
    # The part of the other class that a row of each bin is rightly ranked against.
    placement = np.column_stack([before[:, POSITIVE], 1 - before[:, NEGATIVE]])
    value = float(
        np.clip(np.round(weight[:, POSITIVE] @ placement[:, POSITIVE] / totals[POSITIVE], 14), 0, 1)
    )
    spread = (placement - value) ** 2
    return _ranked(
        value, totals, squared.sum(axis=0), (weight * spread).sum(axis=0), (squared * spread).sum(axis=0)
    )


def _ranked(value: float, totals: Floats, squared: Floats, spread: Floats, squared_spread: Floats) -> Ranked:
    """Each array is by class. The spreads are sums of squared placements about the value."""
    sizes = totals**2 / squared
    variances = np.maximum(spread / totals / sizes, squared_spread / totals**2)
    variance = float((variances * sizes / (sizes - 1)).sum()) if sizes.min() > 1 + 1e-9 else 0
    return Ranked(value, variance, float(sizes.min()))


def of_rests(histograms: list[Histogram], known: Mask) -> Iterator[Ranked]:
    """For each group, the other known ones together.

    Between two of a group's own bins, the rest ranks as everyone does, less a constant. So running sums over
    everyone give each rest in time that grows with the group alone.
    """
    if len(histograms) <= _DIRECT or not known.any():
        yield from map(delong, Histogram.each_rest(histograms, known))
        return
    members = [histogram for histogram, is_known in zip(histograms, known, strict=True) if is_known]
    whole = Histogram.together(members)
    layers, totals = np.array([whole.weight[:, :2], whole.squared[:, :2]]), whole.weight[:, :2].sum(axis=0)
    ahead = (np.cumsum(layers[0], axis=0) - layers[0] / 2)[:, ::-1]  # of the other class
    running = np.pad(
        np.cumsum([layers * ahead**power for power in range(3)], axis=2), ((0, 0), (0, 0), (1, 0), (0, 0))
    )
    for histogram, is_known in zip(histograms, known, strict=True):
        # Taking most of a class from the sums would leave too few of their digits.
        if not is_known or (histogram.weight[:, :2].sum(axis=0) >= totals / 2).any():
            yield delong(
                Histogram.together([other for other in members if other is not histogram] or [NO_SCORES])
            )
            continue
        bins, place = np.unique(whole.places(histogram), return_inverse=True)
        own = np.zeros((2, len(bins), 2))
        for layer, values in zip(own, (histogram.weight, histogram.squared), strict=True):
            np.add.at(layer, place, values[:, :2])
        passed = np.vstack([[0, 0], np.cumsum(own[0], axis=0)])[:, ::-1]
        # Sums of powers 0 to 2 of what is ahead, over the bins between the group's and then over its own.
        s0, s1, s2 = running[:, :, np.append(bins, len(whole.low))] - running[:, :, np.append(0, bins + 1)]
        left, at_own = layers[:, bins] - own, ahead[bins] - (passed[:-1] + passed[1:]) / 2
        weight = s0.sum(axis=1) + left.sum(axis=1)
        first = ((s1 - passed * s0).sum(axis=1) + (left * at_own).sum(axis=1)) / weight[0, ::-1]
        second = (s2 - 2 * passed * s1 + passed**2 * s0).sum(axis=1) + (left * at_own**2).sum(axis=1)
        centre = first[0] / weight[0]
        spread = second / weight[0, ::-1] ** 2 - 2 * centre * first + centre**2 * weight
        spread = np.where(spread > 1e-11 * weight, spread, 0)
        yield _ranked(
            float(np.clip(np.round(centre[NEGATIVE], 12), 0, 1)), weight[0], weight[1], spread[0], spread[1]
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


def calibration_error(bins: Floats, seeds: Sequence[str]) -> PosteriorDraws:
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
    return PosteriorDraws.of_bound(
        value[:, 0], lambda at, z: np.clip(value[at] + z * error[at] - bias[at] * (z < 0), 0, 1), seeds
    )
