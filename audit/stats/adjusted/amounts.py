"""The adjusted gap in an amount: least squares, with the HC3 errors of MacKinnon and White (1985)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.common.arrays import Floats, Indices
from audit.stats.adjusted.inverse import along
from audit.stats.adjusted.model import Model, cluster_df
from audit.stats.estimate import Estimate, Interval, Limit
from audit.stats.means import UNSTEADY, Means
from audit.tally.regression import sums
from audit.tally.regression.design import Design
from audit.tally.regression.sums import Sides


class AdjustedAmounts(Model):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.fit = sums.Fit(self.inverse.times(self.squares.vector))
        self._residuals = sums.residual_squares(design, self.fit, self.inverse.matrix)

    @cached_property
    def covariance(self) -> Floats:
        return self.inverse.matrix @ self._residuals.matrix @ self.inverse.matrix

    @property
    def df(self) -> Floats:
        return self.rows - self.inverse.rank

    @property
    def explained(self) -> Floats:
        """R²."""
        level = self.squares.vector[:, self.design.terms[0].columns].sum(axis=1) ** 2 / self.rows
        fitted = (self.fit.coefficients * self.squares.vector).sum(axis=1)
        return np.clip((fitted - level) / (self.squares.total.sum(axis=1) - level), 0, 1)

    def contrast(self, own: Indices, reference: Indices, measure: str) -> Estimate:
        gap = self._gap(own, reference)
        if gap.log and measure != "ratio":
            return _GapOfRatio(gap, self._mean(own))
        return gap

    def figures(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        """The group's mean, and what that would be without the gap."""
        gap, mean = self._gap(own, reference), self._mean(own)
        return mean, mean / gap.value if gap.log else mean - gap.value

    def _mean(self, own: Indices) -> Floats:
        model, side, _ = self.places(own, own)
        return self._residuals.total[model, side] / self.side_rows[model, side]

    def _gap(self, own: Indices, reference: Indices) -> Means:
        gap, variance, df = self.of_pairs(self._gaps, 3, own, reference)
        gap = np.where(self.is_comparable(own, reference), gap, np.nan)
        # The fit has many degrees of freedom, and a small group's own spread has few.
        own_df = np.minimum(*self.cases(own, reference)) - 1
        error, on_logs = np.sqrt(np.where(own_df > 0, variance, np.nan)), self.design.on_logs
        unsteady = np.maximum(df / (own_df / UNSTEADY), 1)
        return Means(np.exp(gap) if on_logs else gap, error, df, on_logs, unsteady=unsteady)

    def _gaps(self, pairs: Sequence[Sides]) -> Floats:
        contrasts = [self.contrast_of(pair) for pair in pairs]
        gaps = [(contrast * self.fit.coefficients).sum(axis=1) for contrast in contrasts]
        if not self.design.is_clustered:
            return np.array(
                [gaps, [along(one, self.covariance) for one in contrasts], [self.df] * len(pairs)]
            )
        weights, totals = (
            list(map(self.inverse.times, contrasts)),
            [along(c, self.inverse.matrix) for c in contrasts],
        )
        errors = sums.cluster_errors(self.design, self.fit, self.inverse.matrix, weights, totals)
        return np.array([gaps, errors.variance, cluster_df(errors)])


@dataclass(frozen=True)
class _GapOfRatio:
    """A fit on logarithms, told in the amount's own unit."""

    ratio: Means
    mean: Floats  # the group's

    @property
    def value(self) -> Floats:
        return self.mean * (1 - 1 / self.ratio.value)

    def interval(self, confidence: float) -> Interval:
        low, high = self.mean * (1 - 1 / np.array(self.ratio.interval(confidence)))
        return low, high

    def z(self, limit: Limit, side: int, conservative: bool) -> Floats:
        return self.ratio.z(self.mean / np.maximum(self.mean - limit, 0), side, conservative)
