"""The passes over a regression's rows. Arrays start with one place for each model."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np

from audit.common.arrays import Floats
from audit.tally.regression.design import Design

Sides = tuple[int, int]  # a group's level in the first term, and its reference's
_REACH = 35  # of the log odds. Beyond it, a probability is 0 or 1 to the last digit


class Fit(NamedTuple):
    coefficients: Floats
    # Only in a logistic fit. Where xᵀv is above 0 the row's fitted value is 1, and where it is below, 0.
    settled: Floats | None = None


class Products(NamedTuple):
    matrix: Floats  # Σ weight · xxᵀ
    vector: Floats  # Σ response · x
    total: Floats  # of one more figure, by model and side


class Overlap(NamedTuple):
    """Arrays are (pairs, models)."""

    wrong_way: Floats  # the larger of the group's negative weights and the reference's positive ones
    outside: Floats  # with a last axis for the numbers: the group's rows outside the reference's range


class ClusterErrors(NamedTuple):
    """Arrays are (pairs, models). λ is a cluster's share of Σw²."""

    variance: Floats
    independent: Floats  # the variance, were each row a cluster
    squared_shares: Floats  # Σλ²
    largest_share: Floats


def squares(design: Design, settled: Floats | None = None) -> Products:
    """XᵀX and Xᵀy, of the rows that are not settled. The total is Σy²."""
    rows = design.sql
    if settled is not None:
        rows = f"SELECT * FROM ({rows}) every WHERE {design.linear(settled)} = 0"
    return _products(design, rows, "1", "response", "response * response")


def residual_squares(design: Design, fit: Fit, inverse: Floats) -> Products:
    """The middle of the HC3 sandwich. The total is the sum of the amounts themselves."""
    return _products(design, _with_residuals(design, fit, inverse), "residual * residual", "0", "amount")


def newton_step(design: Design, fit: Fit) -> Products:
    """The information and the score. The total is the log likelihood."""
    rows = _fitted(design, fit)
    rows = f"SELECT * FROM ({rows}) fitted WHERE settled = 0"
    likelihood = "LN(CASE WHEN response > 0 THEN fitted ELSE 1 - fitted END)"
    return _products(design, rows, "fitted * (1 - fitted)", "(response - fitted)", likelihood)


def expected(design: Design, fit: Fit) -> Products:
    """Of a logistic fit whose groups all have the reference's coefficient: Σp(1 − p)xxᵀ, and Σp."""
    return _products(design, _fitted(design, fit), "fitted * (1 - fitted)", "0", "fitted")


def ranges(design: Design) -> Floats:
    """(models, sides, numbers, 2): the lowest and the highest."""
    found = np.zeros((*design.not_positive.shape, len(design.numbers), 2))
    ends = [f"{end}({term.value})" for term in design.numbers for end in ("MIN", "MAX")]
    sql = f"SELECT model, side, {', '.join(ends)} FROM ({design.sql}) every GROUP BY model, side"
    for model, side, *values in design.engine.rows(sql) if ends else ():
        found[model, side] = np.reshape(values, (-1, 2))
    return found


def overlap(design: Design, pairs: Sequence[Sides], weights: Sequence[Floats], ends: Floats) -> Overlap:
    """xᵀv with each of `weights` is a row's weight in that pair's gap. `ends` are the `ranges`."""
    rows = design.engine.dialect.adding(
        design.sql, **{f"w{k}": design.linear(v) for k, v in enumerate(weights)}
    )
    sums = []
    for k, (own, other) in enumerate(pairs):
        sums.append(f"SUM(CASE WHEN side = {own} AND w{k} < 0 THEN -n * w{k} ELSE 0 END)")
        sums.append(f"SUM(CASE WHEN side = {other} AND w{k} > 0 THEN n * w{k} ELSE 0 END)")
        for place, term in enumerate(design.numbers):
            low, high = (design.by_model(ends[:, other, place, end]) for end in (0, 1))
            is_outside = f"{term.value} NOT BETWEEN {low} AND {high}"
            sums.append(f"SUM(CASE WHEN side = {own} AND {is_outside} THEN n ELSE 0 END)")
    found = _by_pair(design, rows, sums, len(pairs))
    return Overlap(found[..., :2].max(axis=-1), found[..., 2:])


def cluster_errors(
    design: Design, fit: Fit, inverse: Floats, weights: Sequence[Floats], totals: Sequence[Floats]
) -> ClusterErrors:
    """`totals` has each pair's Σw². A row with no cluster is one of its own."""
    dialect, pairs = design.engine.dialect, range(len(weights))
    rows = _with_residuals(design, fit, inverse)
    rows = rows if fit.settled is None else f"SELECT * FROM ({rows}) fitted WHERE settled = 0"
    rows = dialect.adding(rows, **{f"w{k}": design.linear(weights[k]) for k in pairs})
    parts = {}
    for k in pairs:
        parts[f"r{k}"] = f"w{k} * residual"
        parts[f"squared{k}"] = f"w{k} * w{k} * residual * residual"
        parts[f"share{k}"] = f"w{k} * w{k} * {design.by_model(1 / totals[k])}"
    added = ", ".join(f"SUM(n * {sql}) AS {name}" for name, sql in parts.items())
    clusters = (
        f"SELECT model, 1 AS n, {added} FROM ({rows}) named WHERE cluster IS NOT NULL "
        "GROUP BY model, cluster UNION ALL "
        f"SELECT model, n, {', '.join(parts.values())} FROM ({rows}) unnamed WHERE cluster IS NULL"
    )
    sums = []
    for k in pairs:
        moved = f"CASE WHEN share{k} < 1 - 1e-9 THEN r{k} / (1 - share{k}) ELSE 0 END"
        sums += [f"SUM(n * POWER({moved}, 2))", f"SUM(n * squared{k})"]
        sums += [f"SUM(n * share{k} * share{k})", f"MAX(share{k})"]
    return ClusterErrors(*np.moveaxis(_by_pair(design, clusters, sums, len(weights)), -1, 0))


def furthest(design: Design, fit: Fit, model: int, side: int, way: int, most: int) -> list[Sequence[Any]]:
    """The id, the amount and the fitted value of a group's rows that lie furthest above (1) or below it."""
    return design.engine.rows(
        f"SELECT person, amount, fitted FROM ({_fitted(design, fit)}) fitted "
        f"WHERE model = {model} AND side = {side} AND {way} * (response - fitted) > 1e-9 "
        f"ORDER BY {way} * (response - fitted) DESC, person LIMIT {most}"
    )


def _fitted(design: Design, fit: Fit) -> str:
    adding, linear = design.engine.dialect.adding, design.linear(fit.coefficients)
    if fit.settled is None:
        return adding(design.sql, fitted=linear)
    rows = adding(design.sql, settled=design.linear(fit.settled))
    chance = f"1 / (1 + EXP(-GREATEST(LEAST({linear}, {_REACH}), -{_REACH})))"
    return adding(rows, fitted=f"CASE WHEN settled > 0 THEN 1 WHEN settled < 0 THEN 0 ELSE {chance} END")


def _with_residuals(design: Design, fit: Fit, inverse: Floats) -> str:
    """Adds `residual`: what a row's would be, had the fit been made without it."""
    adding, variance = design.engine.dialect.adding, "1" if fit.settled is None else "fitted * (1 - fitted)"
    rows = adding(_fitted(design, fit), leverage=f"{variance} * {design.quadratic(inverse)}")
    residual = "CASE WHEN leverage < 1 - 1e-9 THEN (response - fitted) / (1 - leverage) ELSE 0 END"
    return adding(rows, residual=residual)


def _by_pair(design: Design, rows: str, sums: list[str], pairs: int) -> Floats:
    found = np.zeros((design.models, len(sums)))
    for model, *values in design.engine.rows(
        f"SELECT model, {', '.join(sums)} FROM ({rows}) every GROUP BY model"
    ):
        found[model] = values
    return np.moveaxis(found.reshape(design.models, pairs, -1), 1, 0)


def _products(design: Design, rows: str, weight: str, response: str, total: str) -> Products:
    """The engine groups by the levels, so that only the numbers need a sum for each product."""
    terms, values = design.terms, ["1", *(f"x{place}" for place in range(len(design.numbers)))]
    levels = {f"in{place}": term.level for place, term in enumerate(terms) if not term.is_number}
    numbers = {name: term.value for name, term in zip(values[1:], design.numbers, strict=True)}
    rows = design.engine.dialect.adding(rows, **levels, **numbers, row_weight=f"n * {weight}")
    crossed = list(combinations_with_replacement(range(len(values)), 2))
    sums = [f"row_weight * {values[i]} * {values[j]}" for i, j in crossed]
    sums += [*(f"n * {response} * {value}" for value in values), f"n * {total}"]
    keys = ", ".join(["model", *levels])
    summed = ", ".join(f"SUM({one})" for one in sums)
    sql = f"SELECT {keys}, {summed} FROM ({rows}) every GROUP BY {keys} ORDER BY {keys}"

    found = Products(
        np.zeros((design.models, design.width, design.width)),
        np.zeros((design.models, design.width)),
        np.zeros(design.not_positive.shape),
    )
    value_of = [design.numbers.index(term) + 1 if term.is_number else 0 for term in terms]
    for batch in design.engine.batches(sql):
        table = np.array(batch, float).T
        (model, *codes), figures = table[: 1 + len(levels)].astype(int), table[1 + len(levels) :]
        np.add.at(found.total, (model, codes[0]), figures[-1])
        columns = [term.start + (0 if term.is_number else codes.pop(0)) for term in terms]
        for column, value in zip(columns, value_of, strict=True):
            np.add.at(found.vector, (model, column), figures[len(crossed) + value])
        for (first, i), (second, j) in product(zip(columns, value_of, strict=True), repeat=2):
            np.add.at(found.matrix, (model, first, second), figures[crossed.index((min(i, j), max(i, j)))])
    return found
