"""A histogram of scores per entry, made finer in just those bins where the order within could matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Indices, Mask, distinct
from audit.plan import Columns, Decision, Model
from audit.tally.cells import Cells, Keys, grouped, set_holding, widest
from audit.tally.encoding import Encoding
from audit.tally.layout import Layout
from audit.tally.scores import ranks
from audit.tally.scores.histogram import NO_SCORES, Histogram

_CELL_BUDGET = 1_000_000
_FINER = 64.0  # at each level, a bin splits into this many
_EXACT = 3  # the level at which each distinct score is a bin
_MOST_RESTS = 12  # without any lighter group, the rest is much like all the known groups together
_RANKED = ("place", "low", "high", "level", "y", "n", "w", "w2")  # what a histogram is made from
_APART = "\x1f"


@dataclass(frozen=True)
class ScoreHistograms:
    _found: dict[tuple[int, bool], list[Histogram]]  # by layout, and whether of the rests
    # The least share of rows whose prediction differs from what any one cut-off of the score would give.
    disagreement: float

    @classmethod
    def of(
        cls,
        encoding: Encoding,
        decision: Decision,
        layouts: Sequence[Layout],
        rests: set[Columns],
        tallied: Sequence[Cells],
        ends: tuple[float, float],
        has_gaps: bool,
    ) -> "ScoreHistograms":
        """`rests` are the groupings whose rests are ranked too, and `tallied` the main query's sets.
        `has_gaps` says that some rows lack an output of the model or its champion."""
        model = encoding.plan.models[decision.model]
        assert model.score
        rows, layouts = encoding.rows, [layout for layout in layouts if not layout.is_uncertain]
        sets = widest([_keys(layout) for layout in layouts])
        room, spans = _CELL_BUDGET / _cells_per_bin(encoding, tallied), None
        if tallied[0]["n"].sum() > ranks.FEW_ROWS:
            spans = ranks.find_spans(rows, f"{model.key}_score", model.score, ends, most_scores=room)
        if spans is None:
            query, level = _Query(encoding, decision, sets, "score", has_gaps), _EXACT
        else:
            position = ranks.position(
                rows.source.engine.dialect, spans, int(np.clip(room / len(spans), 4, 48))
            )
            query, level = _Query(encoding, decision, sets, position, has_gaps), 0
        cells = query.cells(level)
        while True:
            coarse = np.zeros(len(cells), bool)
            found = query.histograms(cells, layouts, rests, None if spans is None else coarse)
            if not coarse.any():
                decided = cells.take((cells["set"] == 0) & encoding.covers(cells, Decision(model.key)))
                return cls(found, _disagreement(decided, model.score.reversed))
            level = _EXACT if cells["n"][coarse].sum() <= 2 * ranks.FEW_ROWS else min(level + 1, _EXACT)
            cells = query.refined(cells, coarse, level)

    def of_entries(self, layout: Layout, rest: bool = False) -> list[Histogram]:
        return self._found.get((id(layout), rest), [])


def _keys(layout: Layout) -> Keys:
    return tuple(
        layout.encoding.rows.keys[name] for name in (*layout.slicing.segmentation, *layout.attributes)
    )


def _cells_per_bin(encoding: Encoding, tallied: Sequence[Cells]) -> int:
    """Counted after cleaning, so that it is the same whatever the spellings and the engine."""
    plan = encoding.plan
    names = [*plan.attributes, *(name for segmentation in plan.segmentations for name in segmentation)]
    kinds = (distinct(np.column_stack([cells["y"], encoding.codes(cells, names)]))[0] for cells in tallied)
    return sum(map(len, kinds)) * len(set(tallied[0]["period"]))


def _disagreement(cells: Cells, reversed_: bool) -> float:
    if not len(cells):
        return 0.0
    score = np.unique(
        np.where(cells["level"] == _EXACT, cells["place"], np.floor(cells["place"])), return_inverse=True
    )[1]
    below = cells["p"] == int(reversed_)  # the prediction that belongs under a cut-off
    wrong_below, wrong_above = (
        np.cumsum([0, *np.bincount(score, cells["n"] * side)]) for side in (~below, below)
    )
    return float((wrong_below + wrong_above[-1] - wrong_above).min() / cells["n"].sum())


@dataclass(frozen=True)
class _Query:
    encoding: Encoding
    decision: Decision
    sets: Sequence[Keys]
    position: str
    has_gaps: bool

    @property
    def model(self) -> Model:
        return self.encoding.plan.models[self.decision.model]

    def cells(self, level: int, only: int | None = None, within: str = "TRUE") -> Cells:
        rows, number = self.encoding.rows, f"{self.model.key}_score"
        key = "score" if level == _EXACT else f"FLOOR(place * {_FINER**level:.0f})"
        sql = f"SELECT *, {number} AS score FROM ({rows.used}) used WHERE {number} IS NOT NULL"
        sql = (
            f"SELECT *, {key} AS bin FROM (SELECT *, {self.position} AS place FROM ({sql}) scored) placed "
            f"WHERE {within}"
        )
        numbers = rows.totals | {"low": "MIN(score)", "high": "MAX(score)", "place": "MIN(place)"}
        # Each key costs time, and these only tell which rows lack something.
        needless = ("excluded",) if self.has_gaps else ("excluded", "_band", "_has")
        common = tuple(key for key in rows.common if not key.endswith(needless))
        sets = self.sets if only is None else [self.sets[only]]
        cells = grouped(rows.source.engine, sql, sets, common, numbers, number_keys=("bin",))
        cells = self.encoding.clean(
            cells.plus(set=cells["set"] + (only or 0), level=np.full(len(cells), level))
        )
        return self.encoding.used(cells, self.decision)

    def refined(self, cells: Cells, coarse: Mask, level: int) -> Cells:
        """Reads the rows of the coarse cells again, in finer bins."""
        dialect = self.encoding.rows.source.engine.dialect
        parts = [cells.take(~coarse)]
        for index, keys in enumerate(self.sets):
            if not len(chosen := cells.take(coarse & (cells["set"] == index))):
                continue
            bins = np.floor(chosen["place"]).astype(int).astype(str)
            names = {
                _APART.join(texts)
                for texts in zip(*(chosen[key] for key in (*keys, "period")), bins, strict=True)
            }
            name = f" || {dialect.literal(_APART)} || ".join(
                [*keys, "period", dialect.text("CAST(FLOOR(place) AS INTEGER)")]
            )
            within = (
                f"FLOOR(place) IN ({', '.join(sorted(set(bins)))}) AND {name} IN "
                f"{dialect.literals(sorted(names))}"
            )
            parts.append(self.cells(level, index, within))
        return Cells.together(parts)

    def histograms(
        self, cells: Cells, layouts: Sequence[Layout], rests: set[Columns], coarse: Mask | None
    ) -> dict[tuple[int, bool], list[Histogram]]:
        """Marks in `coarse` the cells that must be finer for some entry."""
        found = {}
        for layout in layouts:
            own = np.flatnonzero(cells["set"] == set_holding(self.sets, _keys(layout)))
            for rest in (False, True) if layout.overlaps else (False,):
                cell, entry = layout.members(cells.take(own), rest)
                order = np.argsort(entry, kind="stable")
                each = np.split(own[cell[order]], np.searchsorted(entry[order], np.arange(1, len(layout))))
                found[id(layout), rest] = [self._histogram(cells, members, coarse) for members in each]
            if coarse is not None and layout.attributes in rests and not layout.overlaps:
                known = np.array([None not in key for key in layout.keys])[entry]
                for one in np.unique(layout.slice_of):
                    within = known & (layout.slice_of[entry] == one)
                    self._mark_for_rests(cells, own[cell[within]], entry[within], coarse)
        return found

    def _mark_for_rests(self, cells: Cells, members: Indices, entry: Indices, coarse: Mask) -> None:
        """Bins that are fine enough for each group alone may be too coarse for several together."""
        group = np.unique(entry, return_inverse=True)[1]
        label, weight = cells["y"][members], cells["w"][members]
        part = np.bincount(group, np.nan_to_num(weight / np.bincount(label, weight)[label]))
        order = np.argsort(cells["low"][members], kind="stable")  # once, for all the rests
        members, group = members[order], group[order]
        ranked, marks = Cells({name: cells[name][members] for name in _RANKED}), np.zeros(len(members), bool)
        for left_out in (-1, *np.argsort(-part, kind="stable")[:_MOST_RESTS]):
            self._histogram(ranked, np.flatnonzero(group != left_out), marks)
        coarse[members[marks]] = True

    def _histogram(self, cells: Cells, members: Indices, coarse: Mask | None) -> Histogram:
        if not len(members):
            return NO_SCORES
        descending = not (self.model.score and self.model.score.reversed)
        members = members[np.argsort(cells["low"][members], kind="stable")]
        place, low, high = (cells[name][members] for name in ("place", "low", "high"))
        # A group's cells may have been read at different levels. In each first-level bin the coarsest rules.
        is_outer_start = np.diff(np.floor(place), prepend=-np.inf) != 0
        outer_starts, outer = np.flatnonzero(is_outer_start), np.cumsum(is_outer_start) - 1
        level = np.minimum.reduceat(cells["level"][members], outer_starts)[outer]
        inner = np.where(level == _EXACT, low, np.floor(place * _FINER**level))
        is_start = is_outer_start | (np.diff(inner, prepend=inner[0]) != 0)
        starts, bin_ = np.flatnonzero(is_start), np.cumsum(is_start) - 1
        flat = bin_ * 3 + cells["y"][members]
        rows, weight, squared = (
            np.bincount(flat, cells[name][members], 3 * len(starts)).astype(float).reshape(-1, 3)
            for name in ("n", "w", "w2")
        )
        rank = slice(None, None, -1 if descending else 1)
        histogram = Histogram(
            low[starts][rank],
            np.maximum.reduceat(high, starts)[rank],
            rows[rank],
            weight[rank],
            squared[rank],
            descending,
        )
        if coarse is not None:
            marked = np.zeros(len(outer_starts), bool)
            marked[outer[starts][histogram.too_coarse()[rank]]] = True
            coarse[members[marked[outer]]] = True
        return histogram
