"""The delete-one-cluster jackknife, as SQL. The sums per cluster never leave the engine.

With x a cluster's hits in an entry and n its cases, and X and N the entry's totals, the figure moves by
u = (x − n·X/N) / (N − n) without that cluster. Without `data.cluster` each row is one.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from audit.catalog.metrics import Metric, RatioOfSums
from audit.plan import CHAMPION, EVERYONE, Decision, Scope, Test
from audit.source.table import nested
from audit.tally.aggregates import ClusterSums, hits_and_misses
from audit.tally.cells import Cells
from audit.tally.layout import Layout
from audit.tally.placing import Placing

_ROWS_AT_ONCE = 1_000_000  # times the groupings of one query


class Part(NamedTuple):
    """One grouping in one scope."""

    scope: Scope
    layout: Layout
    cells: Cells  # those that the scope uses
    class_: int | None

    @property
    def key(self) -> object:
        return self.scope, self.layout.attributes, self.class_


class _Quotient(NamedTuple):
    """A figure's numerator and denominator, each as the SQL of the terms that a row adds to it."""

    top: tuple[str, ...]
    bottom: tuple[str, ...]


class _Survey(NamedTuple):
    clusters: int
    any_has_several_lines: bool
    unnamed_rows: int
    largest: int  # in rows


@dataclass(frozen=True)
class Clusters:
    placing: Placing
    foreseen: Callable[[Part], Iterable[Part]]  # the parts that the plan will ask for beside one
    products: dict[Any, Cells] = field(default_factory=dict)
    _known: dict[object, dict[str, ClusterSums]] = field(default_factory=dict)

    @cached_property
    def _survey(self) -> _Survey:
        lines = f"SELECT cluster, n FROM ({self.placing.rows(EVERYONE, [])}) used"
        each = f"SELECT cluster, COUNT(*) AS lines, SUM(n) AS n FROM ({lines}) lines GROUP BY cluster"
        count, most_lines, unnamed, largest = self.placing.engine.rows(
            "SELECT SUM(CASE WHEN cluster IS NULL THEN n ELSE 1 END), "
            "MAX(CASE WHEN cluster IS NOT NULL THEN lines END), SUM(CASE WHEN cluster IS NULL THEN n END), "
            f"MAX(CASE WHEN cluster IS NOT NULL THEN n END) FROM ({each}) clusters"
        )[0]
        return _Survey(int(count or 0), (most_lines or 0) > 1, int(unnamed or 0), int(largest or 1))

    @property
    def unnamed_rows(self) -> int:
        return self._survey.unnamed_rows

    @property
    def count(self) -> int | None:
        return self._survey.clusters if self.placing.encoding.plan.design.cluster else None

    @property
    def largest(self) -> int | None:
        return self._survey.largest if self.placing.encoding.plan.design.cluster else None

    def jackknives(self, part: Part) -> dict[str, ClusterSums]:
        """For each rate and mean, by name. Few rows cost a server less than a query does, so the other
        parts then go in the same one."""
        if part.key not in self._known:
            others = (
                one for one in self.foreseen(part) if one.key != part.key and one.key not in self._known
            )
            parts = [part, *islice(others, int(_ROWS_AT_ONCE // max(part.cells["n"].sum(), 1)))]
            self._known.update(zip((one.key for one in parts), self._jackknives(parts), strict=True))
        return self._known[part.key]

    def _jackknives(self, parts: Sequence[Part]) -> list[dict[str, ClusterSums]]:
        """The parts' entries, each followed by their rests, are numbered in one run."""
        plan, (scope, _, _, class_) = self.placing.encoding.plan, parts[0]
        model = plan.models[scope.decision.model]
        metrics = model.metrics if class_ is None else model.class_metrics
        metrics = tuple(m for m in metrics if plan.design.cluster or isinstance(m.estimator, RatioOfSums))
        tests = [test for part in parts for test in self._tests(part)]
        own = {m.name: self._quotient(m, model.key, "cell0") for m in metrics if m.is_jackknifed}
        changing = (test.metric for test in tests if test.against == CHAMPION and test.metric.name in own)
        old = {metric.name: self._quotient(metric, CHAMPION, "cell1") for metric in changing}
        compared = sorted({t.metric.name for t in tests if t.against not in (None, CHAMPION)} & set(own))
        if not own:
            return [{} for _ in parts]

        quotients = list(dict.fromkeys([*own.values(), *old.values()]))
        place = {name: quotients.index(quotient) for name, quotient in own.items()}
        figures = [f"SUM(m * {t}{k} * {t}{k})" for t in "un" for k in range(len(quotients))]
        figures += [f"MIN(total{k})" for k in range(len(quotients))]
        figures += [f"SUM(m * u{place[name]} * u{quotients.index(before)})" for name, before in old.items()]
        shared = [place[name] for name in compared] if self._has_several_lines else []
        starts = np.cumsum([0, *(2 * len(part.layout) for part in parts)])
        placed = nested(
            [self._placed(part, start, bool(old)) for part, start in zip(parts, starts, strict=False)],
            "UNION ALL",
        )
        lines = np.array(self.placing.engine.rows(self._query(placed, quotients, figures, shared)), float)
        lines = lines.reshape(-1, 2 + len(figures))

        def of(start: int, end: int) -> dict[str, ClusterSums]:
            within = lines[(start <= lines[:, 0]) & (lines[:, 0] < end)]
            entries, is_own = within[:, :2].astype(int) - start, within[:, 0] == within[:, 1]
            sums = np.full((end - start, len(figures)), np.nan)
            sums[entries[is_own, 0]] = within[is_own, 2:]
            variance, squares, totals, crossed = np.split(sums.T, len(quotients) * np.arange(1, 4))
            pairs = [(first, second) for first, second in entries[~is_own].tolist()]
            covariances = {
                k: dict(zip(pairs, within[~is_own, 2 + at].tolist(), strict=True))
                for at, k in enumerate(shared)
            }
            with_champion = dict(zip(old, crossed, strict=True))
            return {
                name: ClusterSums(
                    variance[k],
                    totals[k] ** 2 / squares[k],
                    covariances.get(k, {}),
                    with_champion.get(name, np.zeros(end - start)),
                )
                for name, k in place.items()
            }

        return [of(start, end) for start, end in pairwise(starts.tolist())]

    @property
    def _has_several_lines(self) -> bool:
        return bool(self.placing.encoding.plan.design.cluster) and self._survey.any_has_several_lines

    def _tests(self, part: Part) -> list[Test]:
        every = (
            [] if part.scope.decision.model == CHAMPION else self.placing.encoding.plan.tests_in(part.scope)
        )
        return [test for test in every if test.attributes == part.layout.attributes]

    def _quotient(self, metric: Metric, model: str, cell: str) -> _Quotient:
        if rate := metric.rate(self.placing.encoding.plan.positive_is):
            hits, misses = hits_and_misses(rate)
            # A rate and its complement vary alike, so they share their sums.
            top, bottom = (
                tuple(f"CASE WHEN {cell} = {one} THEN 1 ELSE 0 END" for one in sorted(cells))
                for cells in (min(hits, misses), hits + misses)
            )
            return _Quotient(top, bottom)
        value, terms = self.placing.value(metric, model), self.placing.variable(metric, model).terms
        per = terms[1] if isinstance(metric.estimator, RatioOfSums) else "1"
        return _Quotient((f"COALESCE({value}, 0)",), (f"CASE WHEN {value} IS NULL THEN 0 ELSE {per} END",))

    def _placed(self, part: Part, start: int, with_champion: bool) -> str:
        """Each row in each of the part's entries. A rest has its group in `rest_of`, and a group has -1."""
        decision, size = part.scope.decision, len(part.layout)
        rows = self.placing.rows(decision, [decision, *([Decision(CHAMPION)] * with_champion)], part.class_)
        with_rest = any(test.against == "rest" for test in self._tests(part))
        entries = np.arange(2 * size)
        slices = start + np.tile(part.layout.slice_of, 2)
        numbers = {
            "part_entry": start + entries,
            "part_slice": slices,
            "rest_of": np.where(entries < size, -1, start + entries - size),
        }
        placed = self.placing.in_entries(rows, part.layout, part.cells, with_rest, **numbers)
        return f"SELECT * FROM ({placed}) part"

    def _query(self, placed: str, quotients: list[_Quotient], figures: list[str], shared: list[int]) -> str:
        """A line for each entry with itself, which has `figures`, and for each two entries that share
        clusters, which has the covariance of each of the `shared` quotients."""
        terms = list(dict.fromkeys(term for one in quotients for term in (*one.top, *one.bottom)))
        totals = ", ".join(f"SUM(m * t{at}) AS all_t{at}" for at in range(len(terms)))

        def moves(chosen: Iterable[int]) -> str:
            parts = []
            for k in chosen:
                x, n, all_x, all_n = (
                    f"({' + '.join(f'{name}{terms.index(term)}' for term in side)})"
                    for name in ("t", "all_t")
                    for side in quotients[k]
                )
                move = (
                    f"CASE WHEN {all_n} - {n} > {all_n} * 1e-12 THEN ({x} - {n} * {all_x} / {all_n}) / "
                    f"({all_n} - {n}) ELSE 0 END"
                )
                parts.append(f"{n} AS n{k}, {all_n} AS total{k}, {move} AS u{k}")
            return f"SELECT sums.*, {', '.join(parts)} FROM sums JOIN totals ON sums.entry = totals.entry"

        sql = (
            f"WITH sums AS ({self._sums(placed, terms)}), "
            f"totals AS (SELECT entry, {totals} FROM sums GROUP BY entry), "
            f"kept AS (SELECT cluster, entry, slice, rest_of{''.join(f', u{k}' for k in set(shared))} "
            f"FROM ({moves(set(shared) or [0])}) moves) "
            f"SELECT entry, entry, {', '.join(figures)} FROM ({moves(range(len(quotients)))}) moves GROUP "
            "BY entry"
        )
        if not shared:
            return sql
        products = [*(f"SUM(a.u{k} * b.u{k})" for k in shared), *["0"] * (len(figures) - len(shared))]
        return (
            f"{sql} UNION ALL SELECT a.entry, b.entry, {', '.join(products)} FROM kept a JOIN kept b "
            "ON a.cluster = b.cluster AND a.slice = b.slice AND a.entry < b.entry "
            "WHERE a.rest_of < 0 AND (b.rest_of < 0 OR b.rest_of = a.entry) GROUP BY a.entry, b.entry"
        )

    def _sums(self, placed: str, terms: list[str]) -> str:
        """Each term for each cluster and entry. `m` counts such clusters."""
        double = self.placing.engine.dialect.double

        def select(cluster: str, times: str, how: str) -> str:
            each = ", ".join(f"{how.format(double(f'w * {term}'))} AS t{at}" for at, term in enumerate(terms))
            keys = "part_entry AS entry, part_slice AS slice, rest_of"
            return f"SELECT {cluster} AS cluster, {keys}, {times} AS m, {each} FROM ({placed}) placed"

        if not self.placing.encoding.plan.design.cluster:
            return select("0", "n", "{}")  # a line that stands for several rows is as many clusters
        alone = select(
            "cluster",
            "CASE WHEN cluster IS NULL THEN n ELSE 1 END",
            "CASE WHEN cluster IS NULL THEN 1 ELSE n END * {}",
        )
        if not self._has_several_lines:
            return alone
        added = select("cluster", "1", "SUM(n * {})")
        added += " WHERE cluster IS NOT NULL GROUP BY cluster, part_entry, part_slice, rest_of"
        return f"{added} UNION ALL {alone} WHERE cluster IS NULL" if self.unnamed_rows else added
