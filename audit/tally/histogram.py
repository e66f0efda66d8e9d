"""One group's scores in bins, and how far binning could move its AUC or average precision."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from audit.tally.cells import Array

NEGATIVE, POSITIVE, UNLABELLED = 0, 1, 2
# The figures are promised to 0.0001. These leave room for a few bins to err the same way.
_ONE_BIN = 2e-5
_ALL_BINS = 2.5e-5


@dataclass(frozen=True)
class Histogram:
    """Bins in order of rank, the most positive first. Where `low` equals `high`, a bin is one score."""

    low: Array
    high: Array
    rows: Array  # (bins, 3), by label
    weight: Array
    squared: Array
    descending: bool

    @staticmethod
    def each_rest(histograms: list["Histogram"], known: Array) -> Iterator["Histogram"]:
        """For each group, the other known groups together. Bins that overlap become one."""
        parts = ("low", "high", "rows", "weight", "squared")
        low, high, *sums = (np.concatenate([getattr(h, part) for h in histograms]) for part in parts)
        owner = np.repeat(np.arange(len(histograms)), [len(h.low) for h in histograms])
        order, descending = np.argsort(low, kind="stable"), histograms[0].descending
        for group in range(len(histograms)):
            kept = order[known[owner[order]] & (owner[order] != group)]
            reach = np.maximum.accumulate(high[kept])
            starts = np.flatnonzero(low[kept] > np.concatenate([[-np.inf], reach[:-1]]))
            merged = [
                low[kept][starts],
                np.maximum.reduceat(reach, starts),
                *(np.add.reduceat(s[kept], starts) for s in sums),
            ]
            first, last, rows, weight, squared = (values[:: -1 if descending else 1] for values in merged)
            yield Histogram(first, last, rows, weight, squared, descending)

    def too_coarse(self) -> Array:
        """The bins whose unknown inner order matters."""
        negative, positive = self.weight[:, NEGATIVE], self.weight[:, POSITIVE]
        if not positive.sum():
            return np.zeros(len(self.low), bool)
        found, false = np.cumsum(positive), np.cumsum(negative)
        with np.errstate(all="ignore"):
            auc = positive * negative / (2 * found[-1] * false[-1])
            best = found / (found + false - negative)
            worst = (found - positive) / (found - positive + false)
            precision = positive / found[-1] * np.nan_to_num(best - worst) / 2
            error = np.fmax(auc, precision) * (self.high > self.low)
            # Rows in no special order within a bin mostly cancel each other's errors.
            cases = np.fmin(positive**2 / self.squared[:, POSITIVE], negative**2 / self.squared[:, NEGATIVE])
            likely = np.nan_to_num(error**2 / np.fmax(cases, 1))
        order = np.argsort(likely, kind="stable")
        beyond = np.empty(len(order), bool)
        beyond[order] = np.cumsum(likely[order]) > _ALL_BINS**2
        return beyond | (error > _ONE_BIN)
