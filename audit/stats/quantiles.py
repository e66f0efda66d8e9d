"""Quantiles and bands. An interval comes from the binomial ranks alone, so it holds for any pay scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc, ndtri

from audit.catalog.metrics import Metric, Quantile
from audit.common.arrays import Floats
from audit.stats.estimate import Interval, Limit, PerEntry, contrast, critical
from audit.stats.rates import Rates
from audit.tally.aggregates import Grouping
from audit.tally.order import Run

_REACH = 8  # standard deviations of the rank. No test needs more evidence than that


class Ladder(NamedTuple):
    """Values on one side of a quantile, going outward, and how unlikely the truth is to lie beyond each."""

    values: Floats
    scores: Floats

    def reach(self, score: Floats | float) -> Floats:
        """The furthest value with at most that score."""
        return self.values[np.searchsorted(self.scores, score, "right") - 1]


Ladders = dict[int, Ladder]  # downward (-1) and upward (1)


@dataclass(frozen=True)
class Quantiles(PerEntry):
    quantile: Floats
    size: Floats
    ladders: NDArray[np.object_]  # None for an entry with no rows

    @classmethod
    def of(cls, grouping: Grouping, metric: Metric, size: Floats, rest: bool) -> "Quantiles":
        assert grouping.further and isinstance(metric.estimator, Quantile)
        share = metric.estimator.share
        width = _REACH * np.sqrt(size * share * (1 - share)) + 2
        first, last = (
            np.maximum(np.floor(size * share - width), 1),
            np.minimum(np.ceil(size * share + width), size),
        )
        quantile, ladders = np.full(len(size), np.nan), np.full(len(size), None)
        for entry, run in grouping.further.runs(metric, [(first, last)], rest).items() if size.any() else ():
            place = 1 + (size[entry] - 1) * share
            below, above = run.at(np.array([np.floor(place), np.ceil(place)]))
            quantile[entry] = below + (place % 1) * (above - below)
            ladders[entry] = _ladders(run, int(first[entry]), int(last[entry]), int(size[entry]), share)
        return cls(quantile, size, ladders)

    @property
    def value(self) -> Floats:
        return self.quantile

    @property
    def precision(self) -> Floats:
        return self.size

    def interval(self, confidence: float) -> Interval:
        return self.contrast(self._zero, "difference").interval(confidence)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        return self.contrast(self._zero, "difference").z(limit, side, conservative)

    @property
    def _zero(self) -> "Quantiles":
        certain = Ladder(np.zeros(1), np.zeros(1))
        return Quantiles(
            np.zeros(len(self.size)), self.size, np.full(len(self.size), {-1: certain, 1: certain})
        )

    def contrast(self, other: "Quantiles", measure: str) -> "TwoQuantiles":
        return TwoQuantiles(self, other, measure)


def _ladders(run: Run, first: int, last: int, size: int, share: float) -> Ladders:
    """Beyond the ranks that were fetched, a value is taken to be infinite."""
    ranks = np.arange(first - 1, last + 2)
    values = np.concatenate([[-np.inf], run.at(ranks[1:-1].astype(float)), [np.inf]])
    down = np.maximum(0, -ndtri(bdtr(np.minimum(ranks, size), size, share)))
    up = np.maximum(0, -ndtri(np.where(ranks > 1, bdtrc(np.maximum(ranks - 2, 0), size, share), 1)))
    lower, upper = slice(np.flatnonzero(down == 0)[0], None, -1), slice(np.flatnonzero(up == 0)[-1], None)
    return {-1: Ladder(values[lower], down[lower]), 1: Ladder(values[upper], up[upper])}


@dataclass(frozen=True)
class TwoQuantiles:
    """A pair of values, one from each group, is as unlikely as the root of their squared scores."""

    first: Quantiles
    second: Quantiles
    measure: str

    @property
    def value(self) -> Floats:
        return contrast(self.first.value, self.second.value, self.measure)

    def interval(self, confidence: float) -> Interval:
        ends = np.full((2, len(self.value)), np.nan)
        for entry in np.flatnonzero(~np.isnan(self.value)).tolist():
            ends[:, entry] = [self._end(entry, way, critical(confidence)) for way in (-1, 1)]
        return ends[0], ends[1]

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        limits, scores = np.broadcast_to(limit, self.value.shape), np.full(len(self.value), np.nan)
        for entry in np.flatnonzero(~np.isnan(self.value + limits)).tolist():
            scores[entry] = self._score(entry, -side, limits[entry]) or -self._score(
                entry, side, limits[entry]
            )
        return scores

    def _sides(self, entry: int, way: int) -> tuple[Ladder, Ladder]:
        """Those that move the figure that way."""
        own, other = self.first.ladders[entry][way], self.second.ladders[entry][-way]
        if self.measure != "ratio":
            return own, other
        return own._replace(values=np.maximum(own.values, 0)), other._replace(
            values=np.maximum(other.values, 0)
        )

    def _end(self, entry: int, way: int, z: float) -> float:
        own, other = self._sides(entry, way)
        near = own.scores <= z
        figures = contrast(own.values[near], other.reach(np.sqrt(z**2 - own.scores[near] ** 2)), self.measure)
        # Zero over zero could be anything.
        return float(way * np.max(np.where(np.isnan(figures), np.inf if way > 0 else 0, way * figures)))

    def _score(self, entry: int, way: int, limit: float) -> float:
        """Of the likeliest pair that reaches the limit, going that way."""
        own, other = self._sides(entry, way)
        needed = limit * other.values if self.measure == "ratio" else limit + other.values
        needed = np.where(np.isnan(needed), -way * np.inf, needed)
        first = np.searchsorted(way * own.values, way * needed - 1e-12 * np.abs(np.nan_to_num(needed)))
        return float(np.hypot(np.append(own.scores, np.inf)[first], other.scores).min())


class Edges(NamedTuple):
    """Between the bands of each slice. Equal amounts on an edge are shared out between its two bands, so
    that both get the same mix of them."""

    size: Floats  # of each slice
    values: Floats  # (slices, edges)
    share_under: Floats  # of the rows on each edge

    @classmethod
    def of(cls, everyone: Grouping, metric: Metric) -> "Edges":
        assert metric.bands and everyone.further
        size = everyone.aggregates.variables[metric.variables[0]].rows
        places = size[:, None] * np.arange(1, metric.bands) / metric.bands
        values, ranks = np.zeros_like(places), np.ceil(places)
        for slice_, run in everyone.further.runs(metric, [(rank, rank) for rank in ranks.T], False).items():
            values[slice_] = run.at(ranks[slice_])
        below, on = everyone.further.beside_edges(metric, values)
        return cls(size, values, (places - below) / on)


def band_shares(grouping: Grouping, edges: Edges, metric: Metric) -> list[Rates]:
    """Each entry's share of each band of its slice, the lowest first."""
    assert metric.bands and grouping.further
    below, on = grouping.further.beside_edges(metric, edges.values)
    under = below + on * edges.share_under[grouping.slice_of]
    own = grouping.aggregates.variables[metric.variables[0]].rows
    rows, size = np.diff(under, prepend=0, append=own[:, None]), edges.size[grouping.slice_of]
    # The edges are estimates too, which one band more allows for.
    certainty = size / (metric.bands + 1) * (np.nan if grouping.is_clustered else 1)
    return [Rates(np.clip(band * metric.bands / size, 0, 1), certainty) for band in rows.T]
