"""The delete-one-cluster jackknife, as SQL. The sums per cluster never leave the engine.

With x a cluster's hits in an entry and n its cases, and X and N the entry's totals, the figure moves by
u = (x − n·X/N) / (N − n) without that cluster. Without `data.cluster` each row is one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from audit.catalog.metrics import RatioOfSums
from audit.common.arrays import Floats
from audit.plan import CHAMPION, EVERYONE, Decision, Scope
from audit.tally.aggregates import ClusterSums
from audit.tally.cells import Cells
from audit.tally.layout import Layout
from audit.tally.placing import Placing, Quotient


class _Survey(NamedTuple):
    clusters: int
    any_has_several_lines: bool
    unnamed_rows: int
    largest: int  # in rows


@dataclass(frozen=True)
class Clusters:
    placing: Placing
    products: dict[Any, Cells] = field(default_factory=dict)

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

    def jackknives(
        self, layout: Layout, scope: Scope, cells: Cells, class_: int | None
    ) -> dict[str, ClusterSums]:
        """For each rate and mean, by name, in one or two queries."""
        plan, decision = self.placing.encoding.plan, scope.decision
        metrics = plan.metrics_in(scope) if class_ is None else plan.models[decision.model].class_metrics
        metrics = [m for m in metrics if plan.design.cluster or isinstance(m.estimator, RatioOfSums)]
        tests = [test for test in plan.tests_in(scope) if test.attributes == layout.attributes]
        tests = [] if decision.model == CHAMPION else tests
        changing = {test.metric.name for test in tests if test.against == CHAMPION}
        compared = {test.metric.name for test in tests if test.against not in (None, CHAMPION)}
        with_rest = any(test.against == "rest" for test in tests)

        own = {m.name: quotient for m in metrics if (quotient := self.placing.quotient(m, decision.model, 0))}
        old = {
            m.name: self.placing.quotient(m, CHAMPION, 1) for m in metrics if m.name in changing & set(own)
        }
        quotients = list(dict.fromkeys([*own.values(), *filter(None, old.values())]))
        if not (quotients and len(cells)):
            return {}
        place = {quotient: index for index, quotient in enumerate(quotients)}
        pairs = {name: (place[own[name]], place[quotient]) for name, quotient in old.items() if quotient}
        rows = self.placing.rows(decision, [decision, *([Decision(CHAMPION)] if old else [])], class_)
        placed = self.placing.in_entries(rows, layout, cells, with_rest)
        moves = self._moves(placed, quotients)

        terms = [f"SUM(m * {t}{k} * {t}{k})" for t in "un" for k in range(len(quotients))]
        terms += [f"MIN(total{k})" for k in range(len(quotients))]
        terms += [f"SUM(m * u{new} * u{before})" for new, before in pairs.values()]
        engine, size = self.placing.engine, len(layout)
        sums = np.full((2 * size, len(terms)), np.nan)
        for entry, *values in engine.rows(
            f"{moves} SELECT entry, {', '.join(terms)} FROM moves GROUP BY entry"
        ):
            sums[entry] = np.array(values, float)
        variance, squares, totals, crossed = np.split(sums.T, len(quotients) * np.arange(1, 4))
        shared = sorted({place[own[name]] for name in compared & set(own)})
        covariances = (
            self._covariances(moves, shared, size, with_rest) if shared and self._spans(placed) else {}
        )
        with_champion: dict[str, Floats] = dict(zip(pairs, crossed, strict=True))
        return {
            name: ClusterSums(
                variance[place[quotient]],
                totals[place[quotient]] ** 2 / squares[place[quotient]],
                covariances.get(place[quotient], {}),
                with_champion.get(name, np.zeros(2 * size)),
            )
            for name, quotient in own.items()
        }

    def _moves(self, rows: str, quotients: list[Quotient]) -> str:
        """A WITH clause for `moves`: per cluster and entry, each u and n. `m` counts such clusters."""
        dialect, places = self.placing.engine.dialect, range(len(quotients))
        terms = {f"{part}{k}": sql for k in places for part, sql in zip("xn", quotients[k], strict=True)}

        def select(cluster: str, times: str, each: Iterable[str]) -> str:
            return (
                f"SELECT {cluster} AS cluster, entry, slice, {times} AS m, {', '.join(each)} FROM ({rows}) "
                "placed"
            )

        if not self.placing.encoding.plan.design.cluster:
            # A line that stands for several rows is as many clusters.
            sums = select(
                "0", "n", (f"{dialect.double(f'w * {sql}')} AS {name}" for name, sql in terms.items())
            )
        else:
            size = "CASE WHEN cluster IS NULL THEN 1 ELSE n END"
            each = [f"{dialect.double(f'{size} * w * {sql}')} AS {name}" for name, sql in terms.items()]
            sums = select("cluster", "CASE WHEN cluster IS NULL THEN n ELSE 1 END", each)
            if self._survey.any_has_several_lines:
                added = select(
                    "cluster",
                    "1",
                    (f"SUM({dialect.double(f'n * w * {sql}')}) AS {name}" for name, sql in terms.items()),
                )
                sums = (
                    f"{added} WHERE cluster IS NOT NULL GROUP BY cluster, entry, slice UNION ALL {sums} "
                    "WHERE cluster IS NULL"
                )
        # The totals come straight from the rows: that is cheaper than keeping the sums per cluster twice.
        totals = ", ".join(
            f"SUM({dialect.double(f'n * w * {sql}')}) AS all_{name}" for name, sql in terms.items()
        )
        moves = ", ".join(
            f"n{k}, all_n{k} AS total{k}, CASE WHEN all_n{k} - n{k} > all_n{k} * 1e-12 "
            f"THEN (x{k} - n{k} * all_x{k} / all_n{k}) / (all_n{k} - n{k}) ELSE 0 END AS u{k}"
            for k in places
        )
        return (
            f"WITH moves AS (SELECT cluster, sums.entry, slice, m, {moves} FROM ({sums}) sums JOIN (SELECT "
            f"entry, {totals} FROM ({rows}) placed GROUP BY entry) totals ON sums.entry = totals.entry)"
        )

    def _spans(self, placed: str) -> bool:
        """Whether some cluster has rows in two entries of a slice. Often each lies within one group."""
        sql = (
            f"SELECT 1 FROM ({placed}) placed WHERE cluster IS NOT NULL GROUP BY cluster, slice "
            "HAVING MIN(entry) < MAX(entry) LIMIT 1"
        )
        has_several_rows = self.placing.encoding.plan.design.cluster and self._survey.any_has_several_lines
        return bool(has_several_rows and self.placing.engine.rows(sql))

    def _covariances(
        self, moves: str, places: list[int], size: int, with_rest: bool
    ) -> dict[int, dict[tuple[int, int], float]]:
        """Of two groups of a slice, and of a group and its rest, over the clusters that they share."""
        products = ", ".join(f"SUM(a.u{k} * b.u{k})" for k in places)
        kept = f"(SELECT cluster, entry, slice, {', '.join(f'u{k}' for k in places)} FROM moves)"
        rest = f" OR b.entry = a.entry + {size}" if with_rest else ""
        found = self.placing.engine.rows(
            f"{moves}, kept AS {kept} SELECT a.entry, b.entry, {products} FROM kept a JOIN kept b "
            "ON a.cluster = b.cluster AND a.slice = b.slice AND a.entry < b.entry "
            f"WHERE a.entry < {size} AND (b.entry < {size}{rest}) GROUP BY a.entry, b.entry"
        )
        return {k: {(line[0], line[1]): float(line[2 + at]) for line in found} for at, k in enumerate(places)}
