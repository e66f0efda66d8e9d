"""Tests of two rates against each other: Fisher's exact one (1935), and the pooled Z that courts use."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from audit.common.arrays import Floats


def _hypergeometric(hits: float, size: float, other_hits: float, other_size: float) -> tuple[Floats, Floats]:
    """The counts that the group could have had, given the margins, and the log of each one's chance."""
    every, total = hits + other_hits, size + other_size
    centre = every * size / total
    # Beyond this reach the chances are too small for a float. scipy.stats would add 0.8 s to start-up.
    reach = 40 * math.sqrt(centre * (1 - every / total) * other_size / total) + 200
    counts = np.arange(
        math.ceil(max(0, every - other_size, centre - reach)), min(size, every, centre + reach) + 0.5
    )
    logs = -(
        gammaln(counts + 1)
        + gammaln(size - counts + 1)
        + gammaln(every - counts + 1)
        + gammaln(other_size - every + counts + 1)
    )
    logs -= logs.max()
    return counts, logs - np.log(np.exp(logs).sum())


def one_sided_p(hits: float, size: float, other_hits: float, other_size: float) -> float:
    """The chance of at least this many hits in the group, were both alike."""
    if not (size and other_size):
        return 1.0
    counts, logs = _hypergeometric(hits, size, other_hits, other_size)
    return min(float(np.exp(logs[counts >= hits]).sum()), 1.0)


@lru_cache(2**16)  # the periods of a trend repeat their small tables
def two_sided_p(hits: float, size: float, other_hits: float, other_size: float) -> float:
    counts, logs = _hypergeometric(hits, size, other_hits, other_size)
    observed = logs[counts == hits]
    return min(float(np.exp(logs[logs <= observed[0] + 1e-7]).sum()), 1.0) if len(observed) else 0.0


def pooled_z(rate: Floats, size: Floats, other_rate: Floats, other_size: Floats) -> Floats:
    pooled = (rate * size + other_rate * other_size) / (size + other_size)
    return (rate - other_rate) / np.sqrt(pooled * (1 - pooled) * (1 / size + 1 / other_size))
