"""Groups side by side within each ranked list or matched pair. The sums per list never leave the engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from audit.common.arrays import Floats, Indices, look_up
from audit.common.errors import AuditError
from audit.common.text import quoted
from audit.plan import Columns
from audit.tally.aggregates import MatchedSums
from audit.tally.layout import Layout
from audit.tally.placing import Placing

_POWERS = ("u1 * u1", "u1 * u0", "u0 * u0", "u1 * u1 * u1", "u1 * u1 * u0", "u1 * u0 * u0", "u0 * u0 * u0")
_ENDS = np.cumsum([1, 1, 1, 1, 2, 2, 2, 3, 4])  # of each field of MatchedSums among the query's columns


@dataclass(frozen=True)
class Matches:
    placing: Placing
    layout: Layout
    rows: str  # with their entries
    value: str
    control: Columns  # within a list, only items that are alike in these are compared
    against_rest: bool

    @cached_property
    def reference(self) -> Indices:
        layout = self.layout
        named = layout.encoding.plan.reference(layout.attributes)
        entries = np.array([entry for entry, key in enumerate(layout.keys) if key == named and key], int)
        of_slice = np.full(len(layout.slicing.table), -1)
        of_slice[layout.slice_of[entries]] = entries
        return of_slice[layout.slice_of]

    def of(self, own: Indices, other: Indices) -> MatchedSums:
        """All are 0 for two entries that never meet."""
        other = np.where(other < 0, own, other + self.against_rest * len(self.layout))
        entries, sums = self._sums
        found = sums[look_up(entries, np.column_stack([np.minimum(own, other), np.maximum(own, other)]))]
        fields = [
            np.where((own > other)[:, None], one[:, ::-1], one) for one in np.split(found, _ENDS[:-1], axis=1)
        ]
        return MatchedSums(*(one[:, 0] if one.shape[1] == 1 else one for one in fields))

    def differing(self, own: int, other: int, way: int, both_ways: bool, most: int) -> list[Sequence[Any]]:
        """The pairs in which an entry lies furthest above (1) or below another, with the two values."""
        gap = f"{way} * (a.mean - b.mean)"
        return self.placing.engine.rows(
            f"SELECT a.unit, a.mean, b.mean FROM ({self._sides}) a JOIN ({self._sides}) b ON a.unit = b.unit "
            f"WHERE a.entry = {own} AND b.entry = {other} AND {gap} {'<>' if both_ways else '>'} 0 "
            f"ORDER BY {gap} DESC, a.unit LIMIT {most}"
        )

    @cached_property
    def _levels(self) -> list[str]:
        return [f"level{place}" for place in range(len(self.control))]

    @cached_property
    def _sides(self) -> str:
        """Each entry's rows and mean in each list or pair."""
        placing, rows, double = self.placing, self.rows, self.placing.engine.dialect.double
        for name, level in zip(self.control, self._levels, strict=True):
            rows = placing.with_level(rows, name, level)
        unit = "query" if placing.encoding.plan.ranking else "pair"
        keys = ", ".join(["slice", "entry", *self._levels])
        return placing.engine.keep(
            f"SELECT {unit} AS unit, {keys}, {double('COUNT(*)')} AS n, AVG({double(self.value)}) AS mean "
            f"FROM ({rows}) placed WHERE {unit} IS NOT NULL AND {self.value} IS NOT NULL GROUP BY {unit}, "
            f"{keys}"
        )

    @property
    def _side_by_side(self) -> str:
        """A line for each two entries in each list or pair."""
        alike = " AND ".join(f"a.{key} = b.{key}" for key in ("unit", "slice", *self._levels))
        others = f"b.entry = a.entry + {len(self.layout)}" if self.against_rest else "a.entry < b.entry"
        w = "(a.n * b.n / (a.n + b.n))"
        parts = {"w": w, "x1": f"{w} * a.mean", "x0": f"{w} * b.mean", "n1": "a.n", "n0": "b.n"}
        parts |= {"s1": f"{w} * {w} / a.n", "s0": f"{w} * {w} / b.n"}
        chosen = ", ".join(f"{'SUM' * bool(self.control)}({sql}) AS {name}" for name, sql in parts.items())
        return (
            f"SELECT a.entry AS own, b.entry AS other, {chosen} FROM ({self._sides}) a JOIN "
            f"({self._sides}) b "
            f"ON {alike} AND {others}{' GROUP BY a.entry, b.entry, a.unit' * bool(self.control)}"
        )

    @cached_property
    def _sums(self) -> tuple[Indices, Floats]:
        """The two entries of each line, and its figures. A last line of zeros is for those that have none."""
        totals = "SELECT own, other, SUM(w) AS all_w, SUM(x1) AS all_x1, SUM(x0) AS all_x0 FROM lines"
        moves = ", ".join(
            f"CASE WHEN all_w - w > 1e-9 THEN (x{side} - w * all_x{side} / all_w) / (all_w - w) ELSE 0 "
            f"END AS u{side}"
            for side in "10"
        )
        sums = [
            "COUNT(*)",
            "SUM(w)",
            "SUM(w * w)",
            "SUM(x1 * x0 / w / w)",
            "SUM(x1) / SUM(w)",
            "SUM(x0) / SUM(w)",
        ]
        sums += [f"SUM({sql})" for sql in ("n1", "n0", "s1", "s0", *_POWERS)]
        found = self.placing.engine.rows(
            f"WITH lines AS ({self._side_by_side}), moved AS (SELECT lines.*, {moves} FROM lines "
            f"JOIN ({totals} GROUP BY own, other) totals ON lines.own = totals.own AND lines.other = "
            "totals.other) "
            f"SELECT own, other, {', '.join(sums)} FROM moved GROUP BY own, other"
        )
        table = np.array(found, float).reshape(-1, 2 + len(sums))
        return table[:, :2].astype(int), np.vstack([table[:, 2:], np.zeros(len(sums))])


def varying_in_lists(placing: Placing) -> frozenset[str]:
    plan, rows = placing.encoding.plan, placing.encoding.rows.used
    if not (plan.ranking and plan.ranking.relevance):
        return frozenset()
    levels = {name: f"level{place}" for place, name in enumerate(plan.dimensions)}
    for name, level in levels.items():
        rows = placing.with_level(rows, name, level)
    # The level of overlapping groups only says whether they are known.
    told = {
        n: placing.encoding.rows.keys[n] if plan.options((n,)).overlaps else one for n, one in levels.items()
    }
    each = ", ".join(
        f"CASE WHEN MIN({sql}) <> MAX({sql}) THEN 1 ELSE 0 END AS {levels[n]}" for n, sql in told.items()
    )
    most = ", ".join(f"MAX({level})" for level in levels.values())
    (found,) = placing.engine.rows(
        f"SELECT {most} FROM (SELECT {each} FROM ({rows}) used GROUP BY query) lists"
    )
    return frozenset(name for name, varies in zip(levels, found, strict=True) if varies)


def refuse_repeats(placing: Placing) -> None:
    plan, rows = placing.encoding.plan, placing.encoding.rows.used

    def first_repeat(rows: str, unit: str, member: str) -> Sequence[Any]:
        known = f"{unit} IS NOT NULL AND {member} IS NOT NULL"
        sql = (
            f"SELECT {unit}, {member} FROM ({rows}) used WHERE {known} GROUP BY {unit}, {member} HAVING "
            "COUNT(*) > 1"
        )
        return next(iter(placing.engine.rows(f"{sql} ORDER BY 1, 2 LIMIT 1")), ())

    if plan.ranking and plan.design.id and (twice := first_repeat(rows, "query", "person")):
        raise AuditError(
            f"The list {quoted(str(twice[0]))} holds the same {quoted(plan.design.id)} twice. Remove the "
            "repeat or, if these are two lists, name a column in ranking.query that tells them apart."
        )
    if plan.design.pair:
        (attribute,) = plan.attributes
        known = f"SELECT * FROM ({placing.with_level(rows, attribute, 'level')}) levels WHERE level > 0"
        if twice := first_repeat(known, "pair", "level"):
            variant = placing.encoding.levels[attribute].names[twice[1] - 1]
            raise AuditError(
                f"The pair {quoted(str(twice[0]))} has the variant {quoted(variant)} twice. Remove the "
                "repeat "
                "or, if these are two pairs, name a column in data.pair that tells them apart."
            )
