"""A histogram of scores per group, made finer in just those bins where the order within could matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from audit.config.schema import Config
from audit.tally import ranks
from audit.tally.cells import Array, Cells, Keys, grouped, set_holding, widest
from audit.tally.codebook import UNKNOWN, Codebook
from audit.tally.histogram import Histogram

_CELL_BUDGET = 1_000_000
_FINER = 64.0  # at each level, a bin splits into this many
_EXACT = 3  # the level at which each distinct score is a bin
_MOST_RESTS = 12  # without any lighter group, the rest is much like all the known groups together
_APART = "\x1f"

# By attributes, period ("" for all) and the group's codes.
Histograms = dict[tuple[tuple[str, ...], str, tuple[int, ...]], Histogram]


def score_histograms(book: Codebook, tally_cells: Cells, score_range: tuple[float, float]) -> Histograms:
    rows, config = book.rows, book.rows.config
    sets = widest([tuple(rows.keys[name] for name in grouping) for grouping in config.groupings])
    room = _CELL_BUDGET / _cells_per_bin(book, tally_cells)
    segments = None
    if tally_cells["n"][tally_cells["set"] == 0].sum() > ranks.FEW_ROWS:
        segments = ranks.find_segments(rows, *score_range, most_scores=room)
    if segments is None:
        query = _Query(book, sets, "score")
        return dict(query.histograms(query.cells(_EXACT)))

    bins = int(np.clip(room / len(segments), 4, 48))
    query = _Query(book, sets, ranks.position(rows.source.engine.dialect, segments, bins))
    cells, level = query.cells(0), 0
    while True:
        coarse = np.zeros(len(cells), bool)
        histograms = dict(query.histograms(cells, coarse))
        if not coarse.any():
            return histograms
        level = _EXACT if cells["n"][coarse].sum() <= 2 * ranks.FEW_ROWS else min(level + 1, _EXACT)
        cells = query.refined(cells, coarse, level)


def _ranks_the_rest(config: Config, attributes: tuple[str, ...]) -> bool:
    return bool(attributes) and any(
        rule.against == "rest"
        and rule.metric in ("auc", "average_precision")
        and attributes in config.groupings_of(rule)
        for rule in config.rules
    )


def _cells_per_bin(book: Codebook, cells: Cells) -> int:
    """Counted after cleaning, so that it is the same whatever the spellings and the engine."""
    keys = [cells["set"], cells["y"], *(book.codes(cells, name) for name in book.rows.config.attributes)]
    return len(np.unique(np.array(keys).T, axis=0)) * len(set(cells["period"]))


@dataclass(frozen=True)
class _Query:
    book: Codebook
    sets: Sequence[Keys]
    position: str

    def cells(self, level: int, only: int | None = None, within: str = "TRUE") -> Cells:
        rows = self.book.rows
        key = "score" if level == _EXACT else f"FLOOR(place * {_FINER**level:.0f})"
        sql = (
            f"SELECT *, {key} AS bin FROM (SELECT *, {self.position} AS place FROM ({rows.used}) used) "
            f"placed WHERE {within}"
        )
        numbers = rows.totals | {"low": "MIN(score)", "high": "MAX(score)", "place": "MIN(place)"}
        common = tuple(
            key
            for key in rows.common
            if key != "excluded" and (key != "prediction" or rows.config.prediction)
        )
        sets = self.sets if only is None else [self.sets[only]]
        cells = grouped(rows.source.engine, sql, sets, common, numbers, number_keys=("bin",))
        absent = {key: np.full(len(cells), None) for keys in self.sets for key in keys if key not in cells}
        cells = self.book.clean(
            cells.plus(set=cells["set"] + (only or 0), level=np.full(len(cells), level), **absent)
        )
        return cells.take(cells["excluded"] == "")

    def refined(self, cells: Cells, coarse: Array, level: int) -> Cells:
        """Reads the rows of the coarse cells again, in finer bins."""
        dialect = self.book.rows.source.engine.dialect
        result = cells.take(~coarse)
        for index, keys in enumerate(self.sets):
            if not len(chosen := cells.take(coarse & (cells["set"] == index))):
                continue
            bins = np.floor(chosen["place"]).astype(int).astype(str)
            names = {
                _APART.join(parts)
                for parts in zip(*(chosen[key] for key in (*keys, "period")), bins, strict=True)
            }
            name = f" || {dialect.literal(_APART)} || ".join(
                [*keys, "period", dialect.text("CAST(FLOOR(place) AS INTEGER)")]
            )
            within = (
                f"FLOOR(place) IN ({', '.join(sorted(set(bins)))}) AND {name} IN "
                f"{dialect.literals(sorted(names))}"
            )
            result = result.append(self.cells(level, index, within))
        return result

    def histograms(self, cells: Cells, coarse: Array | None = None) -> Iterator[tuple]:
        """Each group's histogram. Marks in `coarse` the cells that must be finer for some group."""
        book, config = self.book, self.book.rows.config
        periods, period = np.unique(cells["period"].astype(str), return_inverse=True)
        for attributes in [(), *config.groupings]:
            own = np.flatnonzero(
                cells["set"] == set_holding(self.sets, [book.rows.keys[name] for name in attributes])
            )
            codes = book.group_codes(cells, attributes)[own]
            for by_period in (False, True) if config.trend else (False,):
                keys = np.column_stack([period[own] * by_period, codes])
                order = np.lexsort(keys.T)
                starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
                for key, members in zip(
                    keys[order][starts].tolist(), np.split(own[order], starts[1:]), strict=True
                ):
                    histogram = self._histogram(cells, members, coarse)
                    yield (attributes, str(periods[key[0]]) if by_period else "", tuple(key[1:])), histogram
                if coarse is not None and _ranks_the_rest(config, attributes):
                    known = (codes != UNKNOWN).all(axis=1)
                    for one in np.unique(keys[known, 0]):
                        within = known & (keys[:, 0] == one)
                        self._mark_for_rests(cells, own[within], codes[within], coarse)

    def _mark_for_rests(self, cells: Cells, members: Array, codes: Array, coarse: Array) -> None:
        """Bins that are fine enough for each group alone may be too coarse for several together."""
        group = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
        label, weight = cells["y"][members], cells["w"][members]
        part = np.bincount(group, np.nan_to_num(weight / np.bincount(label, weight)[label]))
        for left_out in (-1, *np.argsort(-part, kind="stable")[:_MOST_RESTS]):
            if (group != left_out).any():
                self._histogram(cells, members[group != left_out], coarse)

    def _histogram(self, cells: Cells, members: Array, coarse: Array | None) -> Histogram:
        assert self.book.rows.config.score
        descending = not self.book.rows.config.score.reversed
        members = members[np.argsort(cells["low"][members], kind="stable")]
        place, low, high = (cells[name][members] for name in ("place", "low", "high"))
        # A group's cells may have been read at different levels. In each first-level bin the coarsest rules.
        _, outer_starts, outer = np.unique(np.floor(place), return_index=True, return_inverse=True)
        level = np.minimum.reduceat(cells["level"][members], outer_starts)[outer]
        inner = np.where(level == _EXACT, low, np.floor(place * _FINER**level))
        is_start = np.concatenate([[True], (np.diff(outer) != 0) | (np.diff(inner) != 0)])
        starts, bin_ = np.flatnonzero(is_start), np.cumsum(is_start) - 1
        flat = bin_ * 3 + cells["y"][members]
        rows, weight, squared = (
            np.bincount(flat, cells[name][members], 3 * len(starts)).reshape(-1, 3)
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
            coarse[members[np.isin(outer, outer[starts][histogram.too_coarse()[rank]])]] = True
        return histogram
