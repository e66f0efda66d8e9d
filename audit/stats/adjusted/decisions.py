"""The adjusted gap in a rate: the group's own, against what a logistic regression expects of the same
rows, were they the reference's."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit, xlogy

from audit.common.arrays import Floats, Indices, Mask
from audit.stats.adjusted.inverse import Inverse, along
from audit.stats.adjusted.model import ROWS_PER_COLUMN, Model, cluster_df
from audit.stats.estimate import ENDS
from audit.stats.rates import TwoRates
from audit.tally.regression import sums
from audit.tally.regression.design import Design
from audit.tally.regression.sums import Products, Sides

_MOST_STEPS, _SMALLEST_STEP = 25, 1e-8
_MOST_ROUNDS = 14
_OUTRANKS = 64  # what is settled in one round counts more than all the terms of the next together


class AdjustedRates(Model):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        settled, self._open, self._rarer = self._settle()
        self.fit, self._information, self._inverse, self._converged = self._newton(settled)
        self._expected: dict[int, Products] = {}

    def _settle(self) -> tuple[Floats, Products, Floats]:
        """A level or a group with one outcome has no finite coefficient, so its rows are set aside. Gives
        those columns, the rows that are left, and the cases of the rarer outcome outside such levels."""
        is_group, is_level = np.zeros((2, self.design.width), bool)
        is_group[self.design.terms[0].columns] = True
        for term in self.design.terms[1:]:
            is_level[term.columns] = not term.is_number
        settled, left, rank = np.zeros_like(self.level_rows), self.squares, 1.0
        rarer = np.full(self.design.models, np.nan)
        for _ in range(_MOST_ROUNDS):  # a longer chain ends in a fit that does not converge
            rows, hits = np.diagonal(left.matrix, axis1=1, axis2=2), left.vector
            outcome = (rows > 0) * ((hits == rows).astype(int) - (hits == 0))
            has_level = (outcome * is_level).any(axis=1)
            fewest = np.minimum(hits[:, is_group].sum(axis=1), (rows - hits)[:, is_group].sum(axis=1))
            rarer = np.where(np.isnan(rarer) & ~has_level, fewest, rarer)
            found = outcome * np.where(has_level[:, None], is_level, is_group / _OUTRANKS**_MOST_ROUNDS)
            if not found.any():
                break
            settled, rank = settled + rank * found, rank / _OUTRANKS
            left = sums.squares(self.design, settled)
        return settled, left, np.nan_to_num(rarer)

    def _newton(self, settled: Floats) -> tuple[sums.Fit, Products, Inverse, Mask]:
        fit, rank = sums.Fit(np.zeros_like(settled), settled), Inverse.of(self._open.matrix).rank
        for _ in range(_MOST_STEPS):
            products = sums.newton_step(self.design, fit)
            inverse = Inverse.of(products.matrix)
            step = inverse.times(products.vector) * ~self.has_few_rows[:, None]
            is_still = np.abs(step).max(axis=1) < _SMALLEST_STEP
            if is_still.all():
                break
            fit = fit._replace(coefficients=fit.coefficients + step * ~is_still[:, None])
        # A fit that runs off to infinity loses a direction, and then stands still too.
        return fit, products, inverse, is_still & (inverse.rank == rank) & ~self.has_few_rows

    @property
    def has_few_rows(self) -> Mask:
        return self._rarer < ROWS_PER_COLUMN * np.maximum(self.inverse.rank - 1, 1)

    @property
    def has_converged(self) -> Mask:
        return self._converged

    @property
    def covariance(self) -> Floats:
        return self._inverse.matrix

    @property
    def fitted_inverse(self) -> Inverse:
        return self._inverse

    @property
    def df(self) -> Floats:
        return np.full(self.design.models, np.inf)

    @property
    def explained(self) -> Floats:
        """McFadden's R²."""
        hits = self.squares.vector[:, self.design.terms[0].columns].sum(axis=1)
        plain = xlogy(hits, hits / self.rows) + xlogy(self.rows - hits, 1 - hits / self.rows)
        return 1 - self._information.total.sum(axis=1) / plain

    def figures(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        rates = self.contrast(own, reference, "difference")
        return rates.p1, rates.p2

    def contrast(self, own: Indices, reference: Indices, measure: str) -> TwoRates:
        observed, expected, size, inflation, df, _, _ = self.of_pairs(self._gaps, 7, own, reference)
        expected = np.where(self.is_comparable(own, reference), expected, np.nan)
        sizes = self.cases(own, reference)[0] / inflation, size / inflation
        return TwoRates(
            observed, sizes[0], expected, sizes[1], measure, df=df if self.design.is_clustered else None
        )

    def odds_ratio(self, own: Indices, reference: Indices, confidence: float) -> Floats:
        """With Wald's interval: (3, pairs)."""
        *_, inflation, df, gap, variance = self.of_pairs(self._gaps, 7, own, reference)
        margins = stdtrit(df, (1 + confidence) / 2) * np.sqrt(variance * inflation) * ENDS
        return np.exp([gap, *(gap + margins)])

    def _gaps(self, pairs: Sequence[Sides]) -> Floats:
        """The observed rate, the expected one and its size, what clusters do to the variance and its degrees
        of freedom, and the log odds ratio with its variance."""
        found, weights = [], []
        for own, other in pairs:
            rows, contrast = self.side_rows[:, own], self.contrast_of((own, other))
            expected, slope = self._expected_of(own, other)
            size = np.fmin(
                self.side_rows[:, other], expected * (1 - expected) / along(slope, self.covariance)
            )
            is_open = self._open.matrix[:, other, other] > 0
            gap = np.where(
                self._inverse.tells(contrast), (contrast * self.fit.coefficients).sum(axis=1), np.nan
            )
            observed, size = (
                self.squares.vector[:, own] / rows,
                np.where(is_open & (size > 0), size, self.side_rows[:, other]),
            )
            found.append(
                [observed, expected, size, np.ones_like(rows), self.df, gap, along(contrast, self.covariance)]
            )
            weights.append(self._inverse.times(self._information.matrix[:, own] / rows[:, None] - slope))
        figures = np.moveaxis(np.array(found), 0, 1)
        if self.design.is_clustered:
            totals = [along(one, self._open.matrix) for one in weights]
            errors = sums.cluster_errors(self.design, self.fit, self.covariance, weights, totals)
            df = cluster_df(errors)
            figures[3:5] = (
                np.where(np.isnan(df), np.nan, np.fmax(1, errors.variance / errors.independent)),
                df,
            )
        return figures

    def _expected_of(self, own: int, other: int) -> tuple[Floats, Floats]:
        """The group's mean fitted probability as the reference, and its gradient in the coefficients."""
        if other not in self._expected:
            self._expected[other] = sums.expected(self.design, self.as_reference(other))
        products, rows = self._expected[other], self.side_rows[:, own]
        slope = products.matrix[:, own] / rows[:, None]
        slope[:, other], slope[:, own] = slope[:, own], 0
        return np.clip(products.total[:, own] / rows, 0, 1), slope
