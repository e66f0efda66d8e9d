"""The points of the score charts, so that the report has nothing to compute."""

from dataclasses import replace

import numpy as np

from audit.records import Curves
from audit.tally.cells import Array
from audit.tally.histogram import NEGATIVE, POSITIVE, Histogram
from audit.tally.sums import Counts, Grouping, Tally

_ROC_POINTS = 80
_BARS = 20
_CUTOFFS = 30


def score_edges(tally: Tally) -> Array:
    """Edges of the bars of a distribution. A few distinct scores, such as deciles, get a bar each."""
    assert tally.score_range
    whole, (low, high) = tally.groupings[()].sums.histograms[0], tally.score_range
    if len(whole.low) > _BARS or (whole.high > whole.low).any():
        return np.linspace(low, high, _BARS + 1)
    scores = np.sort(whole.low)
    half = np.diff(scores).min() / 2 if len(scores) > 1 else 0.5
    return np.concatenate([[low - half], (scores[1:] + scores[:-1]) / 2, [high + half]])


def curves(grouping: Grouping, index: int, edges: Array) -> Curves:
    histogram, calibration = grouping.sums.histograms[index], grouping.sums.calibration
    weight = histogram.weight.sum(axis=1)
    bars = np.histogram((histogram.low + histogram.high) / 2, edges, weights=weight)[0]
    bins = np.empty((0, 4)) if calibration is None else calibration[index][calibration[index][:, 0] > 0]
    return Curves(
        roc=_roc(histogram).round(4).tolist(),
        calibration=(bins[:, 2:] / bins[:, :1]).round(4).tolist(),
        distribution=(bars / weight.sum()).round(4).tolist() if weight.sum() else (),
    )


def _roc(histogram: Histogram) -> Array:
    weight = histogram.weight[:, [NEGATIVE, POSITIVE]]
    if not weight.sum(axis=0).all():
        return np.empty((0, 2))
    points = np.vstack([[0, 0], np.cumsum(weight, axis=0) / weight.sum(axis=0)])
    travelled = points.sum(axis=1)
    return points[np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _ROC_POINTS)))]


def trial_cutoffs(tally: Tally, inclusive: bool) -> Array:
    """Rising cut-offs, even in rank, and each at the edge of a bin, so that their counts are exact."""
    whole = tally.groupings[()].sums.histograms[0]
    reached = np.cumsum(whole.rows.sum(axis=1))
    at = np.searchsorted(reached, np.linspace(0.02, 0.98, _CUTOFFS) * reached[-1])
    return np.unique((whole.low if inclusive == whole.descending else whole.high)[at])


def at_cutoff(grouping: Grouping, cutoff: float, inclusive: bool) -> Grouping:
    """The grouping as it would be counted under another cut-off."""

    def table(histogram: Histogram, part: str) -> Array:
        middle = (histogram.low + histogram.high) / 2
        beyond = (middle - cutoff) * (1 if histogram.descending else -1)
        positive = beyond >= 0 if inclusive else beyond > 0
        values = getattr(histogram, part)
        return np.column_stack([values[~positive].sum(axis=0), values[positive].sum(axis=0)])

    tables = (
        np.array([table(h, part) for h in grouping.sums.histograms]) for part in ("rows", "weight", "squared")
    )
    return replace(grouping, sums=replace(grouping.sums, counts=Counts(*tables)))
