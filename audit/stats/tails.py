"""The guard against heavy tails. After Cochran's rule (1977), the rows that a mean needs grow with skew²."""

from math import comb

import numpy as np

from audit.common.arrays import Floats
from audit.tally.aggregates import Grouping, VariableSums

_ROWS_PER_SQUARED_SKEW = 5


def rows_for_an_interval(grouping: Grouping, sums: VariableSums, of_squares: bool = False) -> Floats:
    """For each entry, from the skew of all the groups in its slice: one small group may have missed its tail.

    With `of_squares` the variable is the squared distance from the group's mean.
    """
    if not sums.powers.shape[1]:
        return np.zeros(len(grouping))
    raw = (sums.powers / sums.powers[:, :1]).T

    def central(order: int) -> Floats:
        return np.sum([comb(order, k) * raw[k] * (-raw[1]) ** (order - k) for k in range(order + 1)], axis=0)

    second, third, size = central(2), central(3), raw[2]
    if of_squares:
        second, third = central(4) - second**2, central(6) - 3 * central(4) * second + 2 * second**3
        size = raw[4]
    # Where the spread is dust beside the values, the powers have no digits left for a skew.
    varies = second > 1e-9 * size
    squared_skew, rows = np.where(varies, (third / second**1.5) ** 2, 0), sums.rows * varies
    mean = np.nan_to_num(grouping.per_slice(rows * squared_skew) / grouping.per_slice(rows))
    return _ROWS_PER_SQUARED_SKEW * mean[grouping.slice_of]
