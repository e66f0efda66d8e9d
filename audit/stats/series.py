"""A figure over periods: windows that end with the last one, and the period at which it changed.

The start is that of the best split in two, with the 95% range of Hansen (2000).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Indices, Mask
from audit.stats.estimate import Estimate
from audit.stats.strata import Strata

_RANGE = 7.35


class Shift(NamedTuple):
    """Per entry: the strongest split, as a χ² with one degree of freedom, and the periods of its start."""

    strength: Floats
    start: Indices
    earliest: Indices
    latest: Indices
    widens: Mask  # the figure ends up further from parity


@dataclass(frozen=True)
class Series:
    """Groups, each beside its reference or alone, within strata that are in order of their period."""

    group: Strata
    reference: Strata | None
    period_of: Indices

    @cached_property
    def _weights(self) -> Floats:
        return self.group.total if self.reference is None else self.group.weights(self.reference)

    @cached_property
    def _starts(self) -> Indices:
        return np.unique(self.period_of, return_index=True)[1]

    @property
    def periods(self) -> Indices:
        """Those that have strata. Arrays by period have a place for each of these."""
        return self.period_of[self._starts]

    def _by_period(self, values: Floats) -> Floats:
        return np.add.reduceat(np.where(self._weights > 0, values, 0), self._starts, axis=1)

    @cached_property
    def age(self) -> Indices:
        """(entries, periods): 1 for the last period that has both sides, 2 for the one before, and so on.
        0 for one that lacks a side."""
        present = self._by_period(self._weights) > 0
        return np.where(present, np.cumsum(present[:, ::-1], axis=1)[:, ::-1], 0)

    @cached_property
    def length(self) -> Indices:
        return self.age.max(axis=1, initial=0)

    def windows(self) -> Iterator[Indices]:
        """The last 1, 2, 4... periods and all of them, as each entry's number of periods."""
        for power in range(int(np.ceil(np.log2(self.length.max(initial=1)))) + 1):
            yield np.minimum(2**power, self.length)

    def _window(self, periods: Indices) -> Mask:
        return (self.age > 0) & (self.age <= periods[:, None])

    def last(self, periods: Indices, measure: str) -> Estimate:
        """With the period as a control, so that a drifting mix of groups makes no gap."""
        window = self._window(periods)
        columns = slice(self._starts[window.any(axis=0).argmax()], None)
        mask = window[:, np.searchsorted(self.periods, self.period_of[columns])]
        group = self.group.only(columns, mask)
        return (
            group.contrast(self.reference.only(columns, mask), measure) if self.reference else group.pooled()
        )

    def period_at(self, age: Indices) -> Indices:
        return self.periods[(self.age == age[:, None]).argmax(axis=1)]

    def shift(self, side: Indices, log: bool) -> Shift:
        """Only a move toward `side` counts."""
        whole = self._by_period(self._weights)
        figure, variance = np.zeros_like(whole), np.zeros_like(whole)
        for sign, strata in ((1, self.group), (-1, self.reference)):
            if strata is not None:
                mean = self._by_period(self._weights * strata.mean) / whole
                size = whole**2 / self._by_period(self._weights**2 / strata.effective_n)
                own, spread = strata.steadied(mean, size, log)
                figure, variance = figure + sign * own, variance + spread
        usable = np.isfinite(figure) & (variance > 0)
        weight, weighted = np.where(usable, 1 / variance, 0), np.where(usable, figure / variance, 0)
        (weight_before, sum_before), (weight_after, sum_after) = (
            [np.cumsum(v, axis=1) - v for v in (weight, weighted)],
            [np.cumsum(v[:, ::-1], axis=1)[:, ::-1] for v in (weight, weighted)],
        )
        before, after = sum_before / weight_before, sum_after / weight_after
        starts = usable & (np.cumsum(usable, axis=1) > 1)
        moved = starts & (side[:, None] * (after - before) > 0)
        strength = np.where(moved, (after - before) ** 2 / (1 / weight_before + 1 / weight_after), 0)
        best, each = strength.argmax(axis=1), np.arange(len(strength))
        near = starts & (strength >= strength[each, best, None] - _RANGE)
        ends = near.argmax(axis=1), near.shape[1] - 1 - near[:, ::-1].argmax(axis=1)
        widens = (side * after[each, best] > np.abs(before[each, best])) | (self.reference is None)
        return Shift(
            strength[each, best], self.periods[best], self.periods[ends[0]], self.periods[ends[1]], widens
        )
