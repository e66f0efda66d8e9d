"""Heavy tails. A sample that has missed part of its tail is too sure of its mean, on the tail's side."""

from math import comb

import numpy as np

from audit.common.arrays import Floats
from audit.tally.aggregates import Grouping, VariableSums

_PER_SQUARED_SKEW, _MOST_STRETCH = 25, 5
_ROWS_PER_SQUARED_SKEW = 5


def stretch_for(skew: Floats) -> tuple[Floats, Floats]:
    """What a standard error is multiplied by, toward the lower end and the upper.

    `skew` is that of the estimate: Σu³/(Σu²)^1.5, with u each row's part in its error.
    """
    factor = np.minimum(1 + _PER_SQUARED_SKEW * np.nan_to_num(skew, posinf=0, neginf=0) ** 2, _MOST_STRETCH)
    return np.where(skew < 0, factor, 1), np.where(skew > 0, factor, 1)


def cumulants_of_mean(sums: VariableSums) -> tuple[Floats, Floats]:
    """The second and the third. Both are 0 for a variable whose tail is not watched."""
    if not sums.powers.shape[-1]:
        return np.zeros_like(sums.rows), np.zeros_like(sums.rows)
    second, third = _second_and_third(sums, of_squares=False)
    return np.nan_to_num(second / sums.effective_n), np.nan_to_num(third / sums.effective_n**2)


def skew_of_mean(sums: VariableSums) -> Floats:
    second, third = cumulants_of_mean(sums)
    return third / second**1.5


def rows_for_an_interval(grouping: Grouping, sums: VariableSums, of_squares: bool = False) -> Floats:
    """The guard of the figures that are not stretched. After Cochran's rule (1977), it grows with skew².

    It takes the skew of all the groups in each entry's slice: one small group may have missed its tail.
    With `of_squares` the variable is the squared distance from the group's mean.
    """
    if not sums.powers.shape[1]:
        return np.zeros(len(grouping))
    second, third = _second_and_third(sums, of_squares)
    squared_skew, rows = np.where(second > 0, (third / second**1.5) ** 2, 0), sums.rows * (second > 0)
    mean = np.nan_to_num(grouping.per_slice(rows * squared_skew) / grouping.per_slice(rows))
    return _ROWS_PER_SQUARED_SKEW * mean[grouping.slice_of]


def _second_and_third(sums: VariableSums, of_squares: bool) -> tuple[Floats, Floats]:
    """Central moments of one row."""
    raw = np.moveaxis(sums.powers / sums.powers[..., :1], -1, 0)

    def central(order: int) -> Floats:
        return np.sum([comb(order, k) * raw[k] * (-raw[1]) ** (order - k) for k in range(order + 1)], axis=0)

    second, third, size = central(2), central(3), raw[2]
    if of_squares:
        second, third = central(4) - second**2, central(6) - 3 * central(4) * second + 2 * second**3
        size = raw[4]
    # Where the spread is dust beside the values, the powers have no digits left for a skew.
    varies = second > 1e-9 * size
    return np.where(varies, second, 0), np.where(varies, third, 0)
