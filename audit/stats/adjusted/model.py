"""What both kinds of regression share: their rows, their pairs of groups, and when they can't compare."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Indices, Mask, runs
from audit.stats.adjusted.inverse import Inverse, along
from audit.tally.regression import sums
from audit.tally.regression.design import Design, Term
from audit.tally.regression.sums import ClusterErrors, Sides

# In the order in which they are told. The first is none.
OBSTACLES = ("", "few_rows", "proxy", "nobody_alike", "near_proxy", "extrapolation", "no_convergence")
ROWS_PER_COLUMN = 5
_MOST_INFLATION = 10  # of the gap's variance, beside that of a plain difference
_MOST_WRONG_WAY = 0.25
_MOST_IN_OTHER_LEVELS, _MOST_OUTSIDE = 0.25, 0.5
_PAIRS_AT_ONCE = 12


class Obstacle(NamedTuple):
    cause: str
    column: str | None  # in which the group has nobody alike


class Coefficient(NamedTuple):
    """For one unit of a number, or for a level against the commonest. Arrays are by model."""

    term: Term
    level: int
    baseline: Indices
    value: Floats  # NaN where the rows do not tell it, or it would tell of a few people
    error: Floats


class Model:
    """The subclasses are `Joint`. A pair's figures are worked out for all the models, when first needed."""

    loss = "factor"
    fit: sums.Fit

    def __init__(self, design: Design) -> None:
        self.design, self.squares = design, sums.squares(design)
        self.inverse = Inverse.of(self.squares.matrix)
        self.level_rows = np.diagonal(self.squares.matrix, axis1=1, axis2=2)
        self.side_rows = self.level_rows[:, design.terms[0].columns]
        self.rows = self.side_rows.sum(axis=1)
        self._known: dict[tuple[str, Sides], Floats] = {}

    def places(self, own: Indices, reference: Indices) -> tuple[Indices, Indices, Indices]:
        """Each pair's model and its two sides. With no reference, both are the group's."""
        design = self.design
        first = design.side_of[own]
        other = design.side_of[reference + design.against_rest * len(design.side_of) // 2]
        return design.model_of[own], first, np.where(reference < 0, first, other)

    def cases(self, own: Indices, reference: Indices) -> tuple[Floats, Floats]:
        model, first, second = self.places(own, reference)
        return self.side_rows[model, first], self.side_rows[model, second]

    def share_lost(self, own: Indices, reference: Indices, cases: tuple[Floats, Floats]) -> Floats:
        return np.nan_to_num(1 - self.cases(own, reference)[0] / cases[0])

    def contrast_of(self, pair: Sides) -> Floats:
        contrast = np.zeros((self.design.models, self.design.width))
        contrast[:, pair[0]], contrast[:, pair[1]] = 1, -1
        return contrast

    def of_pairs(
        self, work: Callable[[Sequence[Sides]], Floats], count: int, own: Indices, reference: Indices
    ) -> Floats:
        """`work` gives (`count` figures, pairs, models). This gives each figure of these entries."""
        model, first, second = self.places(own, reference)
        pairs = sorted(
            set(zip(first[first != second].tolist(), second[first != second].tolist(), strict=True))
        )
        new = [pair for pair in pairs if (work.__name__, pair) not in self._known]
        for run in runs(len(new), _PAIRS_AT_ONCE) if new else ():
            for pair, figures in zip(new[run], np.moveaxis(work(new[run]), 1, 0), strict=True):
                self._known[work.__name__, pair] = figures
        found = np.full((count, len(own)), np.nan)
        for pair in pairs:
            chosen = (first == pair[0]) & (second == pair[1])
            found[:, chosen] = self._known[work.__name__, pair][:, model[chosen]]
        return found

    # Whether two groups can be compared.

    @property
    def has_few_rows(self) -> Mask:
        return self.rows < ROWS_PER_COLUMN * self.inverse.rank

    @property
    def has_converged(self) -> Mask:
        return np.ones(self.design.models, bool)

    def is_comparable(self, own: Indices, reference: Indices) -> Mask:
        cause = self.of_pairs(self._obstacles, 2, own, reference)[0]
        return (cause == 0) & (np.minimum(*self.cases(own, reference)) > 0)

    def obstacles(self, own: Indices, reference: Indices) -> list[Obstacle | None]:
        """None also where one side has no rows at all."""
        found = np.nan_to_num(self.of_pairs(self._obstacles, 2, own, reference)).astype(int)
        return [
            Obstacle(OBSTACLES[cause], self.design.terms[term].title or None) if cause else None
            for cause, term in found.T.tolist()
        ]

    def _obstacles(self, pairs: Sequence[Sides]) -> Floats:
        """The place in OBSTACLES, and that of the term in which the group has nobody alike."""
        contrasts = [self.contrast_of(pair) for pair in pairs]
        overlap = sums.overlap(self.design, pairs, list(map(self.inverse.times, contrasts)), self._ranges)
        found = []
        for pair, contrast, wrong_way, outside in zip(pairs, contrasts, *overlap, strict=True):
            own, other = self.side_rows[:, pair].T
            unlike = self._unlike(pair, outside)
            tests = [
                np.minimum(own, other) == 0,
                self.has_few_rows,
                ~self.inverse.tells(contrast),
                unlike.max(axis=0) > 1,
                along(contrast, self.inverse.matrix) > _MOST_INFLATION * (1 / own + 1 / other),
                wrong_way > _MOST_WRONG_WAY,
                ~self.has_converged,
            ]
            term = np.where(unlike.max(axis=0) > 1, unlike.argmax(axis=0), 0)
            found.append([np.select(tests, range(len(OBSTACLES))), term])
        return np.moveaxis(np.array(found, float), 0, 1)

    def _unlike(self, pair: Sides, outside: Floats) -> Floats:
        """(terms, models): the share of the group that has nobody alike, over the most that is allowed."""
        own, other = (self.squares.matrix[:, side] for side in pair)
        shares: list[Floats] = [np.zeros(self.design.models)]
        for term in self.design.terms[1:]:
            if term.is_number:
                shares.append(outside[:, self.design.numbers.index(term)] / _MOST_OUTSIDE)
            else:
                alone = own[:, term.columns] * (other[:, term.columns] == 0)
                shares.append(alone.sum(axis=1) / _MOST_IN_OTHER_LEVELS)
        return np.nan_to_num(np.array(shares) / self.side_rows[:, pair[0]])

    @cached_property
    def _ranges(self) -> Floats:
        return sums.ranges(self.design)

    # What is told of the fit.

    @property
    def covariance(self) -> Floats:
        """Of the coefficients, were the rows independent."""
        raise NotImplementedError

    @property
    def fitted_inverse(self) -> Inverse:
        return self.inverse

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        return [one for term in self.design.terms[1:] for one in self._coefficients(term)]

    def _coefficients(self, term: Term) -> Iterator[Coefficient]:
        models, rows = np.arange(self.design.models), self.level_rows[:, term.columns]
        baseline = rows.argmax(axis=1)
        for level in range(len(term.levels)):
            contrast = np.zeros_like(self.level_rows)
            contrast[:, term.start + level] = 1 / term.unit
            is_told = self.has_converged.copy()
            if not term.is_number:
                contrast[models, term.start + baseline] -= 1
                is_told &= (level != baseline) & (rows[:, level] >= ROWS_PER_COLUMN)
            is_told &= self.fitted_inverse.tells(contrast)
            value = np.where(is_told, (contrast * self.fit.coefficients).sum(axis=1), np.nan)
            error = np.sqrt(along(contrast, self.covariance))
            yield Coefficient(
                term, level, baseline, value, np.nan * error if self.design.is_clustered else error
            )

    def as_reference(self, side: int) -> sums.Fit:
        """The fit that takes every row to be of that side."""
        groups, coefficients = self.design.terms[0].columns, self.fit.coefficients.copy()
        coefficients[:, groups] = coefficients[:, [side]]
        if self.fit.settled is None:
            return sums.Fit(coefficients)
        settled = self.fit.settled.copy()
        settled[:, groups] = settled[:, [side]]
        return sums.Fit(coefficients, settled)


def cluster_df(errors: ClusterErrors) -> Floats:
    """NaN where one cluster holds all that tells of the gap."""
    return np.where(errors.largest_share < 1 - 1e-9, np.maximum(1, 1 / errors.squared_shares - 2), np.nan)
