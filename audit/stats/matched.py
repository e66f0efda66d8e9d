"""Groups compared within each ranked list, or within each matched pair. Both classes are `Joint`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audit.catalog.metrics import Metric
from audit.common.arrays import Floats, Indices, Mask
from audit.stats.estimate import Estimate, contrast
from audit.stats.means import FEWEST_CONSTANT, Means
from audit.stats.paired import PairedRates, PairedRatio
from audit.stats.rates import TwoRates
from audit.tally.aggregates import MatchedSums, Matches

_FEWEST_LISTS, _FEWEST_ITEMS = 5, 30
_STRAY = 30  # a variant with fewer rows than this is no sign that the reference's have lost their mates


class Flips(NamedTuple):
    """By entry, against the reference."""

    pairs: Floats
    to_no: Floats
    to_yes: Floats

    @classmethod
    def of(cls, sums: MatchedSums) -> "Flips":
        own, other = (sums.means * sums.units[:, None] - sums.both[:, None]).round(6).T
        return cls(sums.units, other, own)


@dataclass(frozen=True)
class _Matched:
    matches: Matches
    metric: Metric

    def figures(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        return _means(self.matches.of(own, reference))

    def cases(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        rows = self.matches.of(own, reference).rows
        return rows[:, 0], rows[:, 1]


@dataclass(frozen=True)
class WithinLists(_Matched):
    """On the weights of Mantel and Haenszel, a random ranker gives any two groups the same figure."""

    loss = "list"

    def contrast(self, own: Indices, reference: Indices, measure: str) -> Estimate:
        sums = self.matches.of(own, reference)
        lists = sums.weight**2 / sums.squared_weight
        is_enough = (lists.round(9) >= _FEWEST_LISTS) & (sums.rows.min(axis=1) >= _FEWEST_ITEMS)
        df = np.where(is_enough, lists - 1, np.nan)
        if self.metric.name != "top_k_rate":
            return _jackknifed(sums, measure, df, 1.0)
        (first, second), sizes = _means(sums), sums.weight[:, None] ** 2 / sums.spreads
        binomial = (sums.means * (1 - sums.means) / sizes).sum(axis=1)
        inflation = np.where(binomial > 0, np.maximum(1, sums.squares @ [1, -2, 1] / binomial), 1)
        sizes = sizes / np.where(is_enough, inflation, np.nan)[:, None]
        return TwoRates(first, sizes[:, 0], second, sizes[:, 1], measure, df=df)

    def share_lost(self, own: Indices, reference: Indices, cases: tuple[Floats, Floats]) -> Floats:
        """Most of a large group is in lists without a small one. So a loss is what both sides lack."""
        compared = np.fmax(*np.divide(self.cases(own, reference), cases))
        is_itself = (own == reference) & (not self.matches.against_rest)
        return np.where(is_itself, 0, np.nan_to_num(1 - compared))


@dataclass(frozen=True)
class WithinPairs(_Matched):
    known: Mask
    loss = "pair"

    def contrast(self, own: Indices, reference: Indices, measure: str) -> Estimate:
        sums = self.matches.of(own, reference)
        pairs = sums.units
        if not self.metric.is_rate:
            varies = (sums.squares @ [1, -2, 1] > 1e-9 * sums.squares[:, 0]) | (pairs >= FEWEST_CONSTANT)
            return _jackknifed(
                sums, measure, np.where(varies & (pairs > 1), pairs - 1, np.nan), 1 - 1 / pairs
            )
        flips = Flips.of(sums)
        rates = PairedRates(sums.both / pairs, flips.to_no / pairs, flips.to_yes / pairs, pairs)
        return PairedRatio(rates) if measure == "ratio" else rates

    def share_lost(self, own: Indices, reference: Indices, cases: tuple[Floats, Floats]) -> Floats:
        """The reference loses the rows for which the least complete variant has none."""
        pairs = self.matches.of(own, reference).units
        variants = self.known[own] & (own != reference) & (reference >= 0) & (cases[0] >= _STRAY)
        fewest = np.full(len(self.known), np.inf)
        np.minimum.at(fewest, reference[variants], pairs[variants])
        return np.nan_to_num(np.maximum(1 - np.where(own == reference, fewest[own], pairs) / cases[0], 0))


def _means(sums: MatchedSums) -> tuple[Floats, Floats]:
    first, second = np.where(sums.units > 0, sums.means.T, np.nan)
    return first, second


def _jackknifed(sums: MatchedSums, measure: str, df: Floats, correction: Floats | float) -> Means:
    (first, second), is_ratio = _means(sums), measure == "ratio"
    a, b = (1 / first, -1 / second) if is_ratio else (np.ones(len(first)), -np.ones(len(first)))
    second_moment = np.maximum((sums.squares.T * [a * a, 2 * a * b, b * b]).sum(axis=0), 0)
    third_moment = (sums.cubes.T * [a**3, 3 * a * a * b, 3 * a * b * b, b**3]).sum(axis=0)
    error = np.where(np.isnan(df), np.nan, np.sqrt(second_moment * correction))
    return Means(contrast(first, second, measure), error, df, is_ratio).skewed(
        third_moment / second_moment**1.5
    )
