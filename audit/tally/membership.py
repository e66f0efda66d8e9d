"""Sums for an attribute whose groups are given as probabilities.

A row's probabilities add up to 1, so the sums of their fourfold products hold all those of lower order.
That is enough for both estimators and their variances, in any slice, without a pass for each figure.
"""

from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from audit.catalog.metrics import Mean, Metric
from audit.common.arrays import Floats, Indices
from audit.plan import Decision
from audit.tally.aggregates import MembershipSums, cell_table, hits_and_misses
from audit.tally.cells import Cells, grouped
from audit.tally.layout import UNKNOWN, Layout
from audit.tally.rows import Rows
from audit.tally.scores.histogram import NEGATIVE, POSITIVE
from audit.tally.variables import Variables


def aggregates(rows: Rows, variables: Variables) -> dict[str, str]:
    """For the main query: each group's expected rows in a cell, and its sums of each variable."""
    sql = {}
    for name, key in rows.keys.items():
        groups = len(rows.plan.dimensions[name].options.probabilities)
        for place in range(groups + 1) if groups else ():
            sql[f"{key}_n{place}"] = f"SUM(n * {key}_p{place})"
            sql[f"{key}_square{place}"] = f"SUM(n * {key}_p{place} * {key}_p{place})"
            for own, terms in variables.terms.items():
                sql[f"{key}_{own}_{place}"] = f"SUM(n * {key}_p{place} * ({terms[0]}))"
    return sql


def expected_parts(cells: Cells, key: str, group: Indices, variables: Variables) -> Cells:
    """Each cell cut down to the part that is expected in a group. The missing group's cells stay whole."""
    columns, known = dict(cells.columns), group != UNKNOWN

    def own(prefix: str) -> Floats:
        places = range(int(group[known].max(initial=0)) + 1)
        return np.column_stack([cells[f"{prefix}{place}"] for place in places])[
            np.arange(len(cells)), group * known
        ]

    n = np.where(known, own(f"{key}_n"), cells["n"])
    for name in variables.terms:
        for column in (column for column in cells.columns if column.startswith(f"{name}_w_")):
            columns[column] = np.where(known, 0, cells[column])  # the spread within a cell is not needed
        for column in (
            column for column in cells.columns if column.startswith((f"{name}_power", f"{name}_capped"))
        ):
            columns[column] = cells[column] * n / cells["n"]
        columns[f"{name}_mean0"] = np.where(known, own(f"{key}_{name}_") / n, cells[f"{name}_mean0"])
    return Cells(columns | {"n": n, "w": n, "w2": n})


def sums(
    layout: Layout,
    variables: Variables,
    decision: Decision,
    metric: Metric,
    class_: int | None,
    kept: dict[Any, Cells],
) -> MembershipSums:
    encoding, rate = layout.encoding, metric.rate(layout.encoding.plan.positive_is)
    key, levels = encoding.rows.keys[layout.attributes[0]], encoding.levels[layout.attributes[0]]
    groups = [place for place in range(len(levels.keys)) if layout.cells[f"{key}_n{place}"].sum() > 0]
    terms, origin = [], 0.0
    if isinstance(metric.estimator, Mean):
        name = variables.by_model[decision.model][metric.estimator.variable]
        means = variables.plain_means(name, layout.slicing.cells)[:, 0]
        origin = 0.0 if np.isnan(means).all() else float(np.nanmedian(means))
        variable, about = variables.defined[name], encoding.rows.source.engine.dialect.number(origin)
        terms = [f"({term} - {about})" for term in (variable.terms[0], *variable.when_positive[:1])]
    request = (key, layout.slicing.segmentation, *terms)
    if request not in kept:
        cells = _products(layout, key, groups, terms[0] if terms else None)
        if len(terms) > 1:  # the term depends on the label
            positive = _products(layout, key, groups, terms[1])
            cells = Cells.together(
                [cells.take(cells["y"] == NEGATIVE), positive.take(positive["y"] == POSITIVE)]
            )
        kept[request] = cells
    cells = encoding.used(kept[request], decision)
    cells = cells.take(layout.slicing.slice_of(cells) >= 0)
    slice_of, missing = layout.slicing.slice_of(cells), cells[f"{key}_code"] < 0

    def tensor(prefix: str, order: int, counted: Any, orders_of_sum: int) -> Floats:
        """By slice. The missing group is one more group, in which its rows are for certain."""
        size = len(layout.slicing.table)
        table = np.zeros((size, *[len(groups) + 1] * orders_of_sum))
        totals = {
            places: np.bincount(
                slice_of, np.nan_to_num(cells[_name(prefix, places)]) * counted * ~missing, size
            )
            for places in combinations_with_replacement(range(len(groups)), orders_of_sum)
        }
        for places in product(range(len(groups)), repeat=orders_of_sum):
            table.T[places] = totals[tuple(sorted(places))]
        whole = np.bincount(slice_of, np.nan_to_num(cells[f"{prefix}_all"]) * counted * missing, size)
        table.T[(-1,) * orders_of_sum] = whole
        return table.sum(axis=tuple(range(order + 1, orders_of_sum + 1)))

    if rate:
        hits, misses = hits_and_misses(rate)
        cell = cell_table(encoding.shape, bool(encoding.classes.names), class_)[cells["y"], cells["p"]]
        third = tensor("one", 3, np.isin(cell, hits), 4)
        tensors = tensor("one", 4, np.isin(cell, hits + misses), 4), third, third.sum(axis=3)
    else:
        tensors = tensor("one", 4, True, 4), tensor("y", 3, True, 3), tensor("yy", 2, True, 2)
    place = np.array(
        [groups.index(code) if code != UNKNOWN else len(groups) for code in layout.table[:, 1]], int
    )
    return MembershipSums(*tensors, origin, place)


def _products(layout: Layout, key: str, groups: list[int], term: str | None) -> Cells:
    rows = layout.encoding.rows
    factors = {"one": ("n", 4)} | (
        {"y": (f"n * {term}", 3), "yy": (f"n * {term} * {term}", 2)} if term else {}
    )
    numbers = {"n": "SUM(n)"}
    for prefix, (factor, order) in factors.items():
        numbers[f"{prefix}_all"] = f"SUM({factor})"
        for places in combinations_with_replacement(range(len(groups)), order):
            numbers[_name(prefix, places)] = (
                f"SUM({' * '.join([factor, *(f'{key}_p{groups[p]}' for p in places)])})"
            )
    keys = tuple(dict.fromkeys([key, *(rows.keys[name] for name in layout.slicing.segmentation)]))
    sql = rows.used + (f" AND {term} IS NOT NULL" if term else "")
    return layout.encoding.clean(grouped(rows.source.engine, sql, [keys], rows.common, numbers))


def _name(prefix: str, places: tuple[int, ...]) -> str:
    return "_".join([prefix, *map(str, places)])
