"""A regression's rows and columns, as SQL. There is one model for each slice, and all are fitted at once.

The groups and each category have a column for every level, so the columns are never independent. The fit
allows for that, as it must for any column that others imply.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Indices, distinct
from audit.common.errors import AuditError
from audit.common.text import fold, quoted
from audit.plan import Scope, Test
from audit.source.table import Engine
from audit.tally import limits
from audit.tally.tally import Tally

_DUST = 1e-60  # PostgreSQL stops at a product that is too small for a double


class Term(NamedTuple):
    """The groups, a category or a number. A row has a value in one of its columns, and 0 in the others."""

    title: str
    levels: tuple[str | None, ...]  # the name of each column
    level: str = "0"  # SQL for the row's column
    value: str = "1"
    unit: float = 1.0  # of the data, for one of `value`
    start: int = 0

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + len(self.levels))

    @property
    def is_number(self) -> bool:
        return self.value != "1"


@dataclass(frozen=True)
class Design:
    """`sql` has `model`, `side`, `response`, `n` and what the terms read. `side` is the group's level."""

    engine: Engine
    sql: str
    terms: tuple[Term, ...]
    model_of: Indices  # by entry, and then by each entry's rest
    side_of: Indices
    against_rest: bool
    is_clustered: bool
    on_logs: bool
    origin: float  # what was taken from the response
    not_positive: Floats  # (models, sides): the rows that have no logarithm, and are left out

    @property
    def models(self) -> int:
        return len(self.not_positive)

    @property
    def width(self) -> int:
        return self.terms[-1].columns.stop

    @property
    def numbers(self) -> list[Term]:
        return [term for term in self.terms if term.is_number]

    def by_model(self, values: Floats, place: str = "0") -> str:
        """SQL for the row's own among values that are (models, ...)."""
        flat = np.where(np.isfinite(values) & (np.abs(values) > _DUST), values, 0).reshape(self.models, -1)
        return self.engine.dialect.look_up(flat.ravel().tolist(), f"model * {flat.shape[1]} + {place}")

    def linear(self, vector: Floats) -> str:
        """xᵀv, for a vector of each model."""
        parts = (
            f"{self.by_model(vector[:, term.columns], term.level)} * {term.value}" for term in self.terms
        )
        return f"({' + '.join(parts)})"

    def quadratic(self, matrix: Floats) -> str:
        """xᵀMx, for a symmetric matrix of each model."""

        def product(first: Term, second: Term) -> str:
            block = matrix[:, first.columns, second.columns] * (1 if first is second else 2)
            place = f"{first.level} * {len(second.levels)} + {second.level}"
            return f"{self.by_model(block, place)} * {second.value}"

        rows = (
            f"{first.value} * ({' + '.join(product(first, second) for second in self.terms[place:])})"
            for place, first in enumerate(self.terms)
        )
        return f"({' + '.join(rows)})"


def design_of(tally: Tally, scope: Scope, test: Test, class_: int | None) -> Design:
    layout, engine, against_rest = (
        tally.layout(scope, test.attributes),
        tally.placing.engine,
        test.against == "rest",
    )
    model_of, side_of = layout.slice_of, distinct(layout.table[:, 1:])[1]
    if against_rest:  # each group has a model of its own
        model_of, side_of = np.tile(np.arange(len(layout)), 2), np.repeat([0, 1], len(layout))
    shape = int(model_of.max(initial=0)) + 1, int(side_of.max(initial=0)) + 1
    sql = engine.keep(_complete_rows(tally, scope, test, class_, model=model_of, side=side_of))
    on_logs, not_positive = test.is_on_logs, np.zeros(shape)
    if on_logs:
        counted = f"SELECT model, side, SUM(n) FROM ({sql}) kept WHERE amount <= 0 GROUP BY model, side"
        for model, side, rows in engine.rows(counted):
            not_positive[model, side] = rows
        sql = f"SELECT * FROM ({sql}) kept WHERE amount > 0"
    response = "LN(amount)" if on_logs else "amount"
    origin = 0 if test.metric.is_rate else engine.rows(f"SELECT AVG({response}) FROM ({sql}) kept")[0][0] or 0
    design = Design(
        engine,
        engine.dialect.adding(sql, response=f"{response} - {engine.dialect.number(origin)}"),
        _terms(tally, test, sql, Term("", (None,) * shape[1], "side")),
        model_of,
        side_of,
        against_rest,
        bool(tally.plan.design.cluster),
        on_logs,
        origin,
        not_positive,
    )
    if design.models * design.width**2 > limits.MODEL_CELLS:
        raise AuditError(
            f"The rule {quoted(test.rule)} needs {design.models:,} regressions of {design.width} columns "
            "each, which is too many. Use fewer segments, a longer `trend` period, or coarser categories."
        )
    return design


def _complete_rows(tally: Tally, scope: Scope, test: Test, class_: int | None, **places: Indices) -> str:
    """The figure's cases that have every number."""
    placing, decision, plan = tally.placing, scope.decision, tally.plan
    cells = tally.used(decision, (*scope.segmentation, *test.attributes))
    rows = placing.rows(decision, [decision], class_)
    rows = placing.in_entries(
        rows, tally.layout(scope, test.attributes), cells, test.against == "rest", **places
    )
    amount, numbers = (
        placing.engine.dialect.double(placing.value(test.metric, decision.model)),
        tally.encoding.rows.factors,
    )
    chosen = ["model", "side", "n", f"{amount} AS amount"]
    chosen += [
        name for name, column in (("cluster", plan.design.cluster), ("person", plan.design.id)) if column
    ]
    for place, name in enumerate(test.adjust):
        chosen.append(numbers.get(name, f"level{place}"))
        rows = rows if name in numbers else placing.with_level(rows, name, f"level{place}")
    needed = [amount, *(numbers[name] for name in test.adjust if name in numbers)]
    is_complete = " AND ".join(f"{sql} IS NOT NULL" for sql in needed)
    return f"SELECT {', '.join(chosen)} FROM ({rows}) placed WHERE {is_complete}"


def _terms(tally: Tally, test: Test, sql: str, groups: Term) -> tuple[Term, ...]:
    keys = tally.encoding.rows.factors
    titles = {keys[name]: tally.plan.title_of(name) for name in test.adjust if name in keys}
    numbers, terms = _numbers(tally.placing.engine, sql, titles), [groups]
    for place, name in enumerate(test.adjust):
        if name in keys:
            term = numbers[keys[name]]
        else:
            term = Term(
                tally.plan.title_of(name), (None, *tally.encoding.levels[name].names), f"level{place}"
            )
        terms.append(term._replace(start=terms[-1].columns.stop))
    return tuple(terms)


def _numbers(engine: Engine, sql: str, titles: dict[str, str]) -> dict[str, Term]:
    """Each is centred and scaled. One with only two values is a category, which can then be set aside."""
    if not titles:
        return {}
    number = engine.dialect.number

    def of_each(aggregates: list[str]) -> Floats:
        found = engine.rows(f"SELECT {', '.join(aggregates)} FROM ({sql}) kept")[0]
        return np.nan_to_num(np.array(found, float)).reshape(len(titles), -1)

    summaries = of_each([f"{how}({key})" for key in titles for how in ("MIN", "MAX", "AVG", "STDDEV_POP")])
    by_key = dict(zip(titles, summaries.tolist(), strict=True))
    between = of_each(
        [
            f"COUNT(CASE WHEN {key} > {number(low)} AND {key} < {number(high)} THEN 1 END)"
            for key, (low, high, _, _) in by_key.items()
        ]
    )
    terms = {}
    for (key, (low, high, mean, spread)), (others,) in zip(by_key.items(), between, strict=True):
        if others:
            terms[key] = Term(
                titles[key], (None,), value=f"(({key} - {number(mean)}) / {number(spread)})", unit=spread
            )
        else:
            level = f"(CASE WHEN {key} > {number(low)} THEN 1 ELSE 0 END)"
            terms[key] = Term(titles[key], (fold(repr(low)), fold(repr(high))), level)
    return terms
