"""One group's scores in bins, and how far binning could move its AUC or average precision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Floats, Indices, Mask

NEGATIVE, POSITIVE, UNLABELLED = 0, 1, 2
# The figures are promised to 0.0001. These leave room for a few bins to err the same way.
_ONE_BIN = 2e-5
_ALL_BINS = 2.5e-5


@dataclass(frozen=True)
class Histogram:
    """Bins in order of rank, the most positive first. Where `low` equals `high`, a bin is one score."""

    low: Floats
    high: Floats
    rows: Floats  # (bins, 3), by label
    weight: Floats
    squared: Floats
    descending: bool

    @staticmethod
    def together(histograms: Sequence["Histogram"]) -> "Histogram":
        """Bins that overlap become one."""
        parts = ("low", "high", "rows", "weight", "squared")
        low, high, *sums = (np.concatenate([getattr(h, part) for h in histograms]) for part in parts)
        order, descending = np.argsort(low, kind="stable"), all(h.descending for h in histograms)
        reach = np.maximum.accumulate(high[order])
        starts = np.flatnonzero(low[order] > np.concatenate([[-np.inf], reach[:-1]])[: len(low)])
        merged = [
            low[order][starts],
            np.maximum.reduceat(reach, starts),
            *(np.add.reduceat(s[order], starts) for s in sums),
        ]
        first, last, rows, weight, squared = (values[:: -1 if descending else 1] for values in merged)
        return Histogram(first, last, rows, weight, squared, descending)

    @staticmethod
    def each_rest(histograms: list["Histogram"], known: Mask) -> Iterator["Histogram"]:
        """For each group, the other known groups together."""
        for group in range(len(histograms)):
            yield Histogram.together(
                [NO_SCORES, *(h for at, h in enumerate(histograms) if known[at] and at != group)]
            )

    @staticmethod
    def crossed(negatives: "Histogram", positives: "Histogram") -> "Histogram":
        """The actual negatives of the one, and the actual positives of the other."""

        def only(h: Histogram, label: int) -> Histogram:
            kept, mask = h.rows[:, label] > 0, np.arange(3) == label
            rows, weight, squared = (values[kept] * mask for values in (h.rows, h.weight, h.squared))
            return Histogram(h.low[kept], h.high[kept], rows, weight, squared, h.descending)

        return Histogram.together([only(negatives, NEGATIVE), only(positives, POSITIVE)])

    def places(self, part: "Histogram") -> Indices:
        """The bin that holds each bin of one of the histograms that this was put together from."""
        rising = np.searchsorted(self.low[::-1] if self.descending else self.low, part.low, side="right") - 1
        return len(self.low) - 1 - rising if self.descending else rising

    def too_coarse(self) -> Mask:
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


NO_SCORES = Histogram(np.empty(0), np.empty(0), np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 3)), True)
