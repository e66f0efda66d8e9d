"""Weighted means and centred sums of squares, which stay exact where raw sums of squares would not.

They merge as in Chan, Golub and LeVeque (1979).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Moments:
    """For each entry: total weight, the means of some terms, and their centred cross-products."""

    weight: Floats  # (entries, ...)
    mean: Floats  # (entries, ..., terms)
    centred: Floats  # (entries, ..., terms, terms)

    def map(self, function: Callable[[Floats], Floats]) -> "Moments":
        return Moments(function(self.weight), function(self.mean), function(self.centred))

    def pooled(self, entry: Indices, size: int) -> "Moments":
        """Merges entries into `size` new ones."""
        terms = self.mean.shape[1]
        weight = np.bincount(entry, self.weight, size).astype(float)
        # Sums are taken about the mean of each heaviest part, so that a constant stays one.
        order = np.argsort(self.weight, kind="stable")
        origin, shift = np.zeros((size, terms)), np.zeros((size, terms))
        origin[entry[order]] = self.mean[order]
        np.add.at(shift, entry, self.weight[:, None] * (self.mean - origin[entry]))
        mean = origin + over(shift, weight[:, None])
        centred = np.zeros((size, terms, terms))
        np.add.at(centred, entry, self.centred + _outer(self.weight, self.mean - mean[entry]))
        return Moments(weight, mean, centred)

    def __add__(self, other: "Moments") -> "Moments":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        part = over(other.weight, weight)
        mean = np.where(self.weight[..., None] > 0, self.mean + part[..., None] * gap, other.mean)
        return Moments(weight, mean, self.centred + other.centred + _outer(self.weight * part, gap))


def over(top: Floats, bottom: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def only(mask: Mask) -> Callable[[Floats], Floats]:
    """Zeroes the entries outside a mask of the first axes."""
    return lambda values: (values.T * mask.T).T


def _outer(weight: Floats, gap: Floats) -> Floats:
    return weight[..., None, None] * gap[..., :, None] * gap[..., None, :]
