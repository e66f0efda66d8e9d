"""Figures with no closed form, from seeded draws of the tally's cells under Jeffreys' prior (1946).

Rows are never resampled. Draws are made for a few entries at a time, as all of them might not fit in memory.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from audit.common.arrays import Floats, Indices, runs
from audit.stats.estimate import Interval, Limit, PerEntry, contrast, critical, normal_score
from audit.tally.aggregates import Counts

DRAWS = 2000
AT_ONCE = 256
_ONES = np.ones(DRAWS)
_NORMAL_SCORES = ndtri((np.arange(DRAWS) + 0.5) / DRAWS)
Bound = Callable[[Indices, Floats], Floats]  # for some entries, the end of the interval at each normal score


def generator(seed: str) -> np.random.Generator:
    """Seeded by a group's name, so that its figures do not depend on which other groups there are."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(seed.encode(errors="replace")).digest()[:8]))


def _gammas(seed: str, shapes: tuple[float, ...]) -> Floats:
    rng = generator(seed)
    return np.array([rng.standard_gamma(shape, DRAWS) for shape in shapes]).reshape(-1, DRAWS)


# Several metrics and rules draw the same confusion matrices.
_kept_gammas = lru_cache(4 * AT_ONCE)(_gammas)


@lru_cache(4 * AT_ONCE)
def _shuffled_scores(seed: str) -> Floats:
    return generator(seed).permutation(_NORMAL_SCORES)


def draw_cells(cells: Counts, seeds: Sequence[str], prior: Limit = 0.5) -> Floats:
    """(cells, groups, DRAWS): each cell as a gamma variable, with a half-count prior.

    With weights, a cell counts for its own effective size or its part of Kish's, whichever is smaller.
    """
    kish = cells.squared.sum(axis=1, keepdims=True) / cells.weight.sum(axis=1, keepdims=True)
    scale = np.nan_to_num(np.fmax(cells.squared / cells.weight, kish), nan=1)
    # Rounded, because the generator branches on a shape of 1, where dust from the weights would matter.
    shape = np.round(cells.weight / scale + prior, 9)
    draws = np.empty((shape.shape[1], len(seeds), DRAWS))
    for group, seed in enumerate(seeds):
        draws[:, group] = (_kept_gammas if len(draws) <= 4 else _gammas)(seed, tuple(shape[group].tolist()))
    draws *= scale.T[:, :, None]
    return draws


@lru_cache(2)
def _every_draw(draw: Callable[[Indices], Floats], size: int) -> Floats:
    return np.vstack([draw(np.arange(size)[run]) for run in runs(size, AT_ONCE)])


@dataclass(frozen=True)
class PosteriorDraws(PerEntry):
    value: Floats
    entry: Indices
    draw: Callable[[Indices], Floats]  # (those entries, DRAWS)
    bound: Bound | None = None
    df: Floats | None = None  # where `bound` rests on an estimated spread: how well that is known
    kept: int = 0  # the number of entries, once the draws of all are kept

    @classmethod
    def of_bound(
        cls, value: Floats, bound: Bound, seeds: Sequence[str], df: Floats | None = None
    ) -> "PosteriorDraws":
        """A figure with a closed-form interval, whose comparisons need draws to keep its skew."""

        def draw(entries: Indices) -> Floats:
            return bound(
                entries, np.array([_shuffled_scores(seeds[at]) for at in entries]).reshape(-1, DRAWS)
            )

        return cls(value, np.arange(len(value)), draw, bound, None if df is None else np.maximum(df, 1))

    def _drawn(self, entries: Indices) -> Floats:
        if self.kept:
            return _every_draw(self.draw, self.kept)[entries]
        distinct, places = np.unique(entries, return_inverse=True)
        return self.draw(distinct)[places]

    @cached_property
    def _all_draws(self) -> Floats:
        return self._drawn(self.entry)

    def pieces(self, keep: bool = False) -> Iterator[tuple[slice, Floats]]:
        """Runs of the entries, with their draws. A search for a bound asks for the same few many times."""
        for run in runs(len(self.entry), AT_ONCE):
            yield (
                run,
                self._all_draws if keep and len(self.entry) <= AT_ONCE else self._drawn(self.entry[run]),
            )

    @property
    def precision(self) -> Floats:
        return np.concatenate([-draws.std(axis=1) for _, draws in self.pieces()])

    def interval(self, confidence: float) -> Interval:
        if self.bound:
            low, high = self.bound(self.entry, critical(confidence) * np.array([[-1.0, 1.0]])).T
        else:
            low, high = np.hstack([_ends(draws, confidence) for _, draws in self.pieces()])
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        limits = np.broadcast_to(limit, self.value.shape)[:, None]
        summary = np.hstack([_summary(draws - limits[run], side) for run, draws in self.pieces(keep=True)])
        return np.where(np.isnan(self.value), np.nan, _z(summary, conservative, self.df))

    def keeping(self) -> "PosteriorDraws":
        """For a figure that rules will test many times, where there is room."""
        return replace(self, kept=len(self.entry)) if len(self.entry) <= 4 * AT_ONCE else self

    def contrast(self, other: "PosteriorDraws", measure: str) -> "TwoDraws":
        return TwoDraws(self, other, measure)


@dataclass(frozen=True)
class TwoDraws:
    first: PosteriorDraws
    second: PosteriorDraws
    measure: str

    @property
    def value(self) -> Floats:
        return contrast(self.first.value, self.second.value, self.measure)

    def _pieces(self, keep: bool) -> Iterator[tuple[slice, Floats, Floats]]:
        for (run, first), (_, second) in zip(self.first.pieces(keep), self.second.pieces(keep), strict=True):
            yield run, first, second

    def interval(self, confidence: float) -> Interval:
        def ends(first: Floats, second: Floats) -> Floats:
            draws = contrast(first, second, self.measure)
            # Zero over zero could be any ratio, so it counts against both ends.
            unknown = (first == 0) & (second == 0) & (self.measure == "ratio")
            if not unknown.any():
                return _ends(draws, confidence)
            return np.array(
                [_ends(np.where(unknown, end, draws), confidence)[k] for k, end in enumerate((0, np.inf))]
            )

        low, high = np.hstack([ends(first, second) for _, first, second in self._pieces(False)])
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        """A ratio is tested as group − limit × reference, which is finite also at a reference of zero."""
        limits, ratio = np.broadcast_to(limit, self.value.shape)[:, None], self.measure == "ratio"
        summaries = [
            _summary(first - (limits[run] * second if ratio else second + limits[run]), side)
            for run, first, second in self._pieces(True)
        ]
        df = (
            None
            if self.first.df is None or self.second.df is None
            else np.minimum(self.first.df, self.second.df)
        )
        return np.where(np.isnan(self.value), np.nan, _z(np.hstack(summaries), conservative, df))


def _ends(draws: Floats, confidence: float) -> Floats:
    ordered, outside = np.sort(draws, axis=1), max(int(round((1 - confidence) / 2 * DRAWS, 6)), 1)
    return np.where(np.isnan(ordered[:, -1]), np.nan, ordered[:, [outside - 1, -outside]].T)


def _summary(excess: Floats, side: int) -> Floats:
    """Of draws less the limit: how many are beyond it on `side`, their sum that way, and their squares."""
    beyond = np.count_nonzero(excess > 0 if side > 0 else excess < 0, axis=1)
    return np.array([beyond, side * (excess @ _ONES), np.einsum("ij,ij->i", excess, excess)])


def _z(summary: Floats, conservative: bool, df: Floats | None) -> Floats:
    share, mean, square = summary / DRAWS
    beyond, normal = ndtri(share), mean / np.sqrt(np.maximum(square - mean**2, 0))
    if conservative:
        weaker = np.minimum(beyond, normal)
        return weaker if df is None else normal_score(weaker, df)
    # The draws cannot show a tail smaller than one in DRAWS. The normal tail can.
    far = np.sign(beyond) * np.maximum(np.abs(normal), _NORMAL_SCORES[-1])
    return np.where(np.isinf(beyond), far, beyond)
