"""The rows as SQL, with the numbers that cleaning gave their cells. Further queries start from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from audit.catalog.metrics import Metric
from audit.common.arrays import Indices
from audit.plan import Decision
from audit.source.table import Engine
from audit.tally.aggregates import cell_table, hits_and_misses
from audit.tally.cells import Cells
from audit.tally.encoding import Encoding
from audit.tally.layout import Layout
from audit.tally.scores.histogram import POSITIVE, UNLABELLED
from audit.tally.variables import Variable, Variables


@dataclass(frozen=True)
class Placing:
    encoding: Encoding
    variables: Variables
    cells: Cells  # of any grouping set: they show which labels and predictions occur

    @property
    def engine(self) -> Engine:
        return self.encoding.rows.source.engine

    def value(self, metric: Metric, model: str) -> str:
        """What a row adds to a rate, a mean or a quantile. NULL where it is not among the cases."""
        if rate := metric.rate(self.encoding.plan.positive_is):
            hits, misses = (", ".join(map(str, cells)) for cells in hits_and_misses(rate))
            return f"CASE WHEN cell0 IN ({hits}) THEN 1 WHEN cell0 IN ({misses}) THEN 0 END"
        variable = self.variable(metric, model)
        if not variable.when_positive:
            return variable.terms[0]
        return (
            f"CASE WHEN y = {POSITIVE} THEN {variable.when_positive[0]} "
            f"WHEN y <> {UNLABELLED} THEN {variable.terms[0]} END"
        )

    def variable(self, metric: Metric, model: str) -> Variable:
        return self.variables.defined[self.variables.by_model[model][metric.variables[0]]]

    def with_level(self, rows: str, dimension: str, name: str) -> str:
        """Adds each row's level of a dimension, as a column of that name. An empty cell is level 0."""
        key, codes = self.encoding.rows.keys[dimension], self.encoding.levels[dimension].codes
        spellings = Cells({key: np.array(list(codes), object)})
        return self.joined(rows, [key], spellings, {name: np.array(list(codes.values()), int) + 1})

    def rows(self, decision: Decision, decisions: Sequence[Decision], class_: int | None = None) -> str:
        """The rows that the decision uses, with `y`, and `cell0`... for their cell under each decision."""
        encoding = self.encoding
        keys = [key for key in encoding.rows.common if key not in ("period", "excluded")]
        cells, table = (
            encoding.used(self.cells, decision),
            cell_table(encoding.shape, len(encoding.classes.names) > 0, class_),
        )
        columns = {"y": cells["y"]}
        for index, one in enumerate(decisions):
            columns[f"cell{index}"] = table[cells["y"], encoding.decided(cells, one)["p"]]
        return self.joined(encoding.rows.used, keys, cells, columns)

    def in_entries(self, rows: str, layout: Layout, cells: Cells, with_rest: bool, **more: Indices) -> str:
        """Each row once for every entry that holds it, with `entry`, `slice` and `more`, which are by entry.
        The rests follow the groups."""
        cell, entry = layout.members(cells)
        if with_rest:
            rest_cell, rest_entry = layout.members(cells, rest=True)
            cell, entry = np.append(cell, rest_cell), np.append(entry, rest_entry + len(layout))
        keys = [self.encoding.rows.keys[name] for name in (*layout.slicing.segmentation, *layout.attributes)]
        keys += [] if layout.slicing.periods is None else ["period"]
        columns = {"entry": entry, "slice": layout.slice_of[entry % len(layout)]}
        columns |= {name: values[entry] for name, values in more.items()}
        return self.joined(rows, keys, Cells({key: cells[key][cell] for key in keys}), columns)

    def joined(self, rows: str, keys: Sequence[str], cells: Cells, columns: dict[str, Any]) -> str:
        """Gives the rows the numbers that cleaning gave their cells. Rows with other keys drop out."""
        literal = self.engine.dialect.literal
        lines = set(
            zip(*(cells[key] for key in keys), *(values.tolist() for values in columns.values()), strict=True)
        )
        if not lines:  # VALUES may not be empty
            return (
                f"SELECT given.*, {', '.join(f'0 AS {name}' for name in columns)} FROM ({rows}) given LIMIT 0"
            )
        values = (
            ", ".join([*map(literal, line[: len(keys)]), *map(str, line[len(keys) :])]) for line in lines
        )
        tests = " AND ".join(
            [f"given.{key} = coded.raw{index}" for index, key in enumerate(keys)] or ["TRUE"]
        )
        names = ", ".join([*(f"raw{index}" for index in range(len(keys))), *columns])
        return (
            f"SELECT given.*, {', '.join(f'coded.{name}' for name in columns)} FROM ({rows}) given "
            f"JOIN (VALUES {', '.join(f'({line})' for line in sorted(values))}) AS coded ({names}) ON {tests}"
        )
