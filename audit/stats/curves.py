"""The points of the score charts, so that the report has nothing to compute."""

from dataclasses import replace

import numpy as np

from audit.common.arrays import Floats
from audit.tally.aggregates import Aggregates, Counts, Grouping
from audit.tally.scores.histogram import NEGATIVE, POSITIVE, Histogram

_ROC_POINTS = 80
_BARS = 20
_CUTOFFS = 30


def score_edges(whole: Histogram, low: float, high: float) -> Floats:
    """Edges of the bars of a distribution. A few distinct scores, such as deciles, get a bar each."""
    if len(whole.low) > _BARS or (whole.high > whole.low).any():
        return np.linspace(low, high, _BARS + 1)
    scores = np.sort(whole.low)
    half = np.diff(scores).min() / 2 if len(scores) > 1 else 0.5
    return np.concatenate([[low - half], (scores[1:] + scores[:-1]) / 2, [high + half]])


def distribution(histogram: Histogram, edges: Floats) -> Floats:
    weight = histogram.weight.sum(axis=1)
    bars = np.histogram((histogram.low + histogram.high) / 2, edges, weights=weight)[0]
    return bars / weight.sum() if weight.sum() else np.empty(0)


def calibration(bins: Floats) -> Floats:
    """The mean score and the prevalence of each bin that has labelled rows."""
    held = bins[bins[:, 0] > 0]
    return held[:, 2:] / held[:, :1]


def roc(histogram: Histogram) -> Floats:
    weight = histogram.weight[:, [NEGATIVE, POSITIVE]]
    if not weight.sum(axis=0).all():
        return np.empty((0, 2))
    points = np.vstack([[0, 0], np.cumsum(weight, axis=0) / weight.sum(axis=0)])
    travelled = points.sum(axis=1)
    return points[np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _ROC_POINTS)))]


def trial_cutoffs(whole: Histogram, inclusive: bool) -> Floats:
    """Rising cut-offs, even in rank, and each at the edge of a bin, so that their counts are exact."""
    reached = np.cumsum(whole.rows.sum(axis=1))
    at = np.searchsorted(reached, np.linspace(0.02, 0.98, _CUTOFFS) * reached[-1])
    return np.unique((whole.low if inclusive == whole.descending else whole.high)[at])


def at_cutoff(grouping: Grouping, cutoff: float, inclusive: bool) -> Grouping:
    """The grouping as it would be counted under another cut-off."""

    def table(histogram: Histogram, part: str) -> Floats:
        middle = (histogram.low + histogram.high) / 2
        beyond = (middle - cutoff) * (1 if histogram.descending else -1)
        positive = beyond >= 0 if inclusive else beyond > 0
        values = getattr(histogram, part)
        return np.column_stack([values[~positive].sum(axis=0), values[positive].sum(axis=0)])

    def counted(histograms: list[Histogram]) -> Aggregates:
        return Aggregates(
            Counts(
                *(np.array([table(h, part) for h in histograms]) for part in ("rows", "weight", "squared"))
            )
        )

    rests = counted(grouping.rest_histograms) if grouping.rest_histograms else None
    # Only the figures are wanted, and those do not depend on the clusters.
    return replace(grouping, aggregates=counted(grouping.histograms), given_rest=rests, is_clustered=False)
