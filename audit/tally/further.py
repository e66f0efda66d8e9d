"""The further queries of one grouping, each made when a statistic first asks for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audit.catalog.metrics import Metric
from audit.common.arrays import Floats
from audit.plan import Columns, Scope
from audit.tally import membership, order
from audit.tally.aggregates import ClusterSums, MembershipSums
from audit.tally.cells import Cells
from audit.tally.clusters import Clusters, Part
from audit.tally.layout import Layout
from audit.tally.matching import Matches
from audit.tally.order import Run


@dataclass(frozen=True)
class Further:
    source: Clusters
    layout: Layout
    scope: Scope
    cells: Cells  # those that the scope uses
    _matches: dict[object, Matches] = field(default_factory=dict)

    def clusters(self, metric: Metric, class_: int | None) -> ClusterSums:
        every = self.source.jackknives(Part(self.scope, self.layout, self.cells, class_))
        no_rows = np.full(2 * len(self.layout), np.nan)
        return every.get(metric.name) or ClusterSums(no_rows, no_rows, {}, no_rows)

    def membership(self, metric: Metric, class_: int | None) -> MembershipSums:
        products: dict[Any, Cells] = self.source.products
        return membership.sums(
            self.layout, self.source.placing.variables, self.scope.decision, metric, class_, products
        )

    def matches(self, metric: Metric, class_: int | None, control: Columns, rest: bool) -> Matches:
        if (key := (metric.name, class_, control, rest)) not in self._matches:
            placing, decision = self.source.placing, self.scope.decision
            rows = placing.in_entries(
                placing.rows(decision, [decision], class_), self.layout, self.cells, rest
            )
            value = placing.value(metric, decision.model)
            self._matches[key] = Matches(placing, self.layout, rows, value, control, rest)
        return self._matches[key]

    def runs(self, metric: Metric, spans: Sequence[tuple[Floats, Floats]], rest: bool) -> dict[int, Run]:
        placing = self.source.placing
        return order.runs_of(
            placing.engine, self._amounts(metric, rest), bool(placing.encoding.plan.design.count), spans
        )

    def beside_edges(self, metric: Metric, edges: Floats) -> Floats:
        return order.beside_edges(
            self.source.placing.engine, self._amounts(metric, False), edges, len(self.layout)
        )

    def _amounts(self, metric: Metric, rest: bool) -> str:
        placing, first = self.source.placing, len(self.layout) * rest
        rows = placing.in_entries(placing.rows(self.scope.decision, []), self.layout, self.cells, rest)
        amount = placing.value(metric, self.scope.decision.model)
        return (
            f"SELECT entry - {first} AS entry, slice, {amount} AS amount, n FROM ({rows}) placed "
            f"WHERE entry >= {first} AND {amount} IS NOT NULL"
        )
