"""Which cells belong to which entry, that is, to which group in which slice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.common.arrays import Indices, Mask, distinct, look_up
from audit.common.errors import AuditError
from audit.common.text import quoted
from audit.plan import Columns
from audit.tally import limits
from audit.tally.aggregates import Key, Names, Slice
from audit.tally.cells import Cells
from audit.tally.encoding import Encoding
from audit.tally.levels import MISSING

UNKNOWN = 10**6  # the code of the missing group, which sorts last
POOLED = UNKNOWN - 1  # the code of the small groups together


def level_names(encoding: Encoding, columns: Columns, codes: list[int]) -> Names:
    return {
        encoding.plan.dimensions[name].title: None
        if code in (MISSING, UNKNOWN)
        else encoding.levels[name].names[code]
        for name, code in zip(columns, codes, strict=True)
    }


@dataclass(frozen=True)
class Slicing:
    """The segments, the periods or both that have rows. With neither, the one slice is the whole."""

    encoding: Encoding
    segmentation: Columns
    periods: list[str] | None
    cells: Cells  # the rows that any decision may use
    pooled: frozenset[tuple[int, ...]] = frozenset()  # as `Pool.segments`

    def codes(self, cells: Cells) -> Indices:
        codes = self._own_codes(cells)
        if not self.pooled:
            return codes
        together = np.full_like(codes, UNKNOWN)
        together[:, 0] = np.where(_is_among(codes, self.pooled), 0, -1)
        return together

    def _own_codes(self, cells: Cells) -> Indices:
        places = {name: place for place, name in enumerate(self.periods or ())}
        period = cells.recode("period", lambda name: places.get(name, -1) if self.periods is not None else 0)
        segment = self.encoding.codes(cells, self.segmentation)
        return np.column_stack([period, np.where(segment == MISSING, UNKNOWN, segment)])

    @cached_property
    def table(self) -> Indices:
        is_whole = self.periods is None and not self.segmentation
        if is_whole:
            return np.zeros((1, 1), int)
        codes = self.codes(self.cells)
        return distinct(codes[codes[:, 0] >= 0])[0]

    @cached_property
    def slices(self) -> list[Slice]:
        return [
            Slice(
                level_names(self.encoding, self.segmentation, segment) or None,
                self.periods[period] if self.periods else None,
            )
            for period, *segment in self.table.tolist()
        ]

    def slice_of(self, cells: Cells) -> Indices:
        """-1 for a cell that is in no slice, as one with no date is in no period."""
        return look_up(self.table, self.codes(cells))


@dataclass(frozen=True)
class Layout:
    """The entries of one grouping. They are the same for every decision, so that two can be compared."""

    slicing: Slicing
    attributes: Columns
    cells: Cells  # as in `Slicing`
    pooled: frozenset[tuple[int, ...]] = frozenset()  # as `Pool.groups`

    @property
    def encoding(self) -> Encoding:
        return self.slicing.encoding

    @cached_property
    def table(self) -> Indices:
        """(entries, 1 + attributes): the slice and the codes of the groups that have rows or are named."""
        slices = np.arange(len(self.slicing.table))
        if not self.attributes:
            return slices[:, None]
        cell, codes = self._groups(self.cells)
        found = np.column_stack([self.slicing.slice_of(self.cells)[cell], codes])
        options, keys = (
            self.encoding.plan.options(self.attributes),
            self.encoding.levels[self.attributes[0]].keys,
        )
        wanted = [options.key(group) for group in (*options.population, *options.members)]
        for code in (keys.index(key) for key in wanted if key in keys):
            found = np.concatenate([found, np.column_stack([slices, np.full(len(slices), code)])])
        return distinct(found[found[:, 0] >= 0])[0]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def slice_of(self) -> Indices:
        return self.table[:, 0]

    @property
    def overlaps(self) -> bool:
        return self.encoding.plan.options(self.attributes).overlaps

    @property
    def is_uncertain(self) -> bool:
        return bool(self.encoding.plan.options(self.attributes).probabilities)

    @cached_property
    def keys(self) -> list[Key]:
        return self._spelled([self.encoding.levels[name].keys for name in self.attributes])

    @cached_property
    def names(self) -> list[Key]:
        return self._spelled([self.encoding.levels[name].names for name in self.attributes])

    def _spelled(self, texts: list[tuple[str, ...]]) -> list[Key]:
        special = {UNKNOWN: None, POOLED: "(small groups)"}
        return [
            tuple(
                special[code] if code in special else own[code]
                for code, own in zip(codes, texts, strict=True)
            )
            for codes in self.table[:, 1:].tolist()
        ]

    def members(self, cells: Cells, rest: bool = False) -> tuple[Indices, Indices]:
        """Pairs of a cell and an entry that holds it or, with `rest`, whose rest does."""
        cell, codes = self._rests(cells) if rest else self._groups(cells)
        entry = look_up(self.table, np.column_stack([self.slicing.slice_of(cells)[cell], codes]))
        return cell[entry >= 0], entry[entry >= 0]

    def _groups(self, cells: Cells) -> tuple[Indices, Indices]:
        """Pairs of a cell and the codes of a group that holds it."""
        cell, codes = self._own_groups(cells)
        if not self.pooled:
            return cell, codes
        is_small = _is_among(np.column_stack([self.slicing.slice_of(cells)[cell], codes]), self.pooled)
        # Where groups overlap, a cell may be in two of the small ones.
        pairs = distinct(np.column_stack([cell, np.where(is_small[:, None], POOLED, codes)]))[0]
        return pairs[:, 0], pairs[:, 1:]

    def _own_groups(self, cells: Cells) -> tuple[Indices, Indices]:
        codes = self.encoding.codes(cells, self.attributes)
        # A cell with any part unknown is unknown in all.
        missing = (codes == MISSING).any(axis=1)
        if not (self.overlaps or self.is_uncertain):
            return np.arange(len(cells)), np.where(missing[:, None], UNKNOWN, codes)
        levels, key = self.encoding.levels[self.attributes[0]], self.encoding.rows.keys[self.attributes[0]]
        if self.is_uncertain:
            expected = np.column_stack([cells[f"{key}_n{place}"] for place in range(len(levels.keys))])
            cell, group = np.nonzero((expected > 0) & ~missing[:, None])
        else:
            pairs = [
                (at, code) for at, text in enumerate(cells[key]) for code in levels.members.get(text, ())
            ]
            cell, group = np.array(pairs, np.intp).reshape(-1, 2).T
        unknown = np.flatnonzero(missing)
        return np.append(cell, unknown), np.append(group, np.full(len(unknown), UNKNOWN))[:, None]

    def _rests(self, cells: Cells) -> tuple[Indices, Indices]:
        groups = distinct(self.table[:, 1:])[0]
        if len(cells) * len(groups) > limits.REST_CELLS:
            raise AuditError(
                f"{quoted(' × '.join(self.attributes))} has {len(groups):,} groups in {len(cells):,} kinds "
                "of row, which is too many to compare each with the rest. Merge groups with `values`."
            )
        known = (self.encoding.codes(cells, self.attributes) != MISSING).all(axis=1)
        outside = np.repeat(known[:, None], len(groups), axis=1)
        cell, codes = self._groups(cells)
        group = look_up(groups, codes)
        outside[cell[group >= 0], group[group >= 0]] = False
        cell, group = np.nonzero(outside)
        return cell, groups[group]


def _is_among(rows: Indices, chosen: frozenset[tuple[int, ...]]) -> Mask:
    return look_up(np.array(sorted(chosen)), rows) >= 0
