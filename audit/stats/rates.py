"""Rates: Wilson (1927) and the exact binomial for one, Miettinen and Nurminen (1985) for two."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri

from audit.common.arrays import Floats
from audit.stats.estimate import Interval, Limit, PerEntry, contrast, critical, invert, normal_score
from audit.tally.aggregates import Counts

LOG_RANGE = 40.0


def effective_size(hits: Counts, misses: Counts) -> Floats:
    """The smaller of Kish's size and the linearized one. With no weights it is the head count."""
    if all(((side.rows == side.weight) & (side.rows == side.squared)).all() for side in (hits, misses)):
        return hits.rows + misses.rows
    total = hits.weight + misses.weight
    rate = hits.weight / total
    kish = total**2 / (hits.squared + misses.squared)
    linearized = rate * (1 - rate) * total**2 / (hits.squared * (1 - rate) ** 2 + misses.squared * rate**2)
    return np.fmin(kish, linearized)


def wilson(rate: Floats, size: Floats, z: Limit) -> Floats:
    """The Wilson bound at a signed normal score."""
    spread = z * np.sqrt(rate * (1 - rate) / size + z**2 / (4 * size**2))
    bound = (rate + z**2 / (2 * size) + spread) / (1 + z**2 / size)
    return np.where(
        np.less(z, 0),
        np.clip(bound, 0, rate) * (rate > 0),
        np.where(rate == 1, 1 + 0 * bound, np.clip(bound, rate, 1)),
    )


@dataclass(frozen=True)
class Rates(PerEntry):
    rate: Floats
    effective_n: Floats
    runs_high: bool = False  # biased upward where the size is small

    @classmethod
    def of(cls, hits: Counts, misses: Counts) -> "Rates":
        return cls(hits.weight / (hits.weight + misses.weight), effective_size(hits, misses))

    @property
    def value(self) -> Floats:
        return self.rate

    @property
    def precision(self) -> Floats:
        return self.effective_n

    def interval(self, confidence: float) -> Interval:
        z = critical(confidence)
        return wilson(self.rate, self.effective_n, -z), wilson(self.rate, self.effective_n, z)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        rate, limit = (self.rate, limit) if side > 0 else (1 - self.rate, 1 - limit)
        limit = np.clip(limit, 0, 1)
        if not conservative:
            return (rate - limit) / np.sqrt(limit * (1 - limit) / self.effective_n)
        # The score test would call up to 15% of rates that are on the limit a breach.
        hits = rate * self.effective_n
        return -ndtri(np.where(hits == 0, 1.0, betainc(hits, self.effective_n - hits + 1, limit)))

    def contrast(self, other: "Rates", measure: str) -> "TwoRates":
        return TwoRates(self.rate, self.effective_n, other.rate, other.effective_n, measure, other.runs_high)


@dataclass(frozen=True)
class TwoRates:
    p1: Floats
    n1: Floats
    p2: Floats
    n2: Floats
    measure: str
    second_runs_high: bool = False
    df: Floats | None = None  # where the sizes rest on a variance that is itself estimated

    @property
    def value(self) -> Floats:
        return contrast(self.p1, self.p2, self.measure)

    def interval(self, confidence: float) -> Interval:
        ratio = self.measure == "ratio"

        def score(point: Floats) -> Floats:
            return self._score(self.p1, self.p2, np.exp(point) if ratio else point)

        ends = invert(score, LOG_RANGE if ratio else 1.0, len(self.p1), confidence)
        first, last = np.where(np.isnan(self.p1 + self.p2 + self.n1 + self.n2), np.nan, ends)
        if ratio:
            return np.where(self.p1 == 0, 0 * np.abs(first), np.exp(first)), np.where(
                self.p2 == 0, np.inf + last, np.exp(last)
            )
        return np.minimum(first, self.value), np.maximum(last, self.value)

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        # Half a case toward the limit: without it, very unequal sizes give 8% false breaches.
        p1 = np.clip(self.p1 - side * 0.5 / self.n1, 0, 1) if conservative else self.p1
        p2 = (
            np.maximum(self.p2 - 0.5 / self.n2, 0)
            if conservative and side < 0 and self.second_runs_high
            else self.p2
        )
        return side * self._score(p1, p2, limit)

    def _score(self, p1: Floats, p2: Floats, hypothesis: Limit) -> Floats:
        n1, n2 = self.n1, self.n2
        if self.measure == "ratio":
            q2 = _likeliest_under_ratio(p1, n1, p2, n2, hypothesis)
            q1, gap, scale = hypothesis * q2, p1 - hypothesis * p2, hypothesis**2
        else:
            q1 = _likeliest_under_difference(p1, n1, p2, n2, hypothesis)
            q2, gap, scale = q1 - hypothesis, p1 - p2 - hypothesis, 1.0
        variance = np.maximum(q1 * (1 - q1), 0) / n1 + scale * np.maximum(q2 * (1 - q2), 0) / n2
        score = np.where(gap == 0, 0 * (n1 + n2), gap / np.sqrt(variance * (n1 + n2) / (n1 + n2 - 1)))
        return score if self.df is None else normal_score(score, self.df)


def _likeliest_under_ratio(p1: Floats, n1: Floats, p2: Floats, n2: Floats, ratio: Limit) -> Floats:
    """The second rate's maximum-likelihood value given the ratio: the smaller root of a quadratic."""
    hits = p1 * n1 + p2 * n2
    b = ratio * (n1 + p2 * n2) + p1 * n1 + n2
    return 2 * hits / (b + np.sqrt(np.maximum(b**2 - 4 * (n1 + n2) * ratio * hits, 0)))


def _likeliest_under_difference(p1: Floats, n1: Floats, p2: Floats, n2: Floats, gap: Limit) -> Floats:
    """The first rate's maximum-likelihood value given the difference: a root of a cubic."""
    sizes = n2 / n1
    a = 1 + sizes
    b = -(1 + sizes + p1 + sizes * p2 + gap * (sizes + 2)) / a
    c = (gap**2 + gap * (2 * p1 + sizes + 1) + p1 + sizes * p2) / a
    d = -p1 * gap * (1 + gap) / a
    v = b**3 / 27 - b * c / 6 + d / 2
    u = np.copysign(np.sqrt(np.maximum(b**2 / 9 - c / 3, 0)), v)
    angle = (np.pi + np.arccos(np.clip(np.where(u == 0, 0, v / u**3), -1, 1))) / 3
    return np.clip(2 * u * np.cos(angle) - b / 3, np.maximum(gap, 0), np.minimum(1 + gap, 1))
