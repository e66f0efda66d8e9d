"""The further queries of one grouping, each made when a statistic first asks for it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audit.catalog.metrics import Metric
from audit.plan import Scope
from audit.tally import membership
from audit.tally.aggregates import ClusterSums, MembershipSums
from audit.tally.cells import Cells
from audit.tally.clusters import Clusters
from audit.tally.layout import Layout


@dataclass(frozen=True)
class Further:
    source: Clusters
    layout: Layout
    scope: Scope
    cells: Cells  # those that the scope uses
    _jackknives: dict[int | None, dict[str, ClusterSums]] = field(default_factory=dict)

    def clusters(self, metric: Metric, class_: int | None) -> ClusterSums:
        if class_ not in self._jackknives:
            self._jackknives[class_] = self.source.jackknives(self.layout, self.scope, self.cells, class_)
        no_rows = np.full(2 * len(self.layout), np.nan)
        return self._jackknives[class_].get(metric.name) or ClusterSums(no_rows, no_rows, {}, no_rows)

    def membership(self, metric: Metric, class_: int | None) -> MembershipSums:
        products: dict[Any, Cells] = self.source.products
        return membership.sums(
            self.layout, self.source.placing.variables, self.scope.decision, metric, class_, products
        )
