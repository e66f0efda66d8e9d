"""Adds cleaned cells up into the arrays of each grouping."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from audit.errors import AuditError
from audit.tally import limits, moments
from audit.tally.cells import Array, Cells, Keys, set_holding
from audit.tally.codebook import UNKNOWN, Codebook
from audit.tally.histogram import POSITIVE, UNLABELLED, Histogram
from audit.tally.moments import Moments
from audit.tally.scores import Histograms
from audit.tally.sums import Counts, Grouping, Key, Sums
from audit.text import quoted

_MOST_STRATUM_CELLS = 30_000_000


@dataclass(frozen=True)
class Assembler:
    book: Codebook
    sets: Sequence[Keys]
    variables: dict[str, int] = field(default_factory=dict)  # the size of each set of variables
    probabilities: bool = False
    histograms: Histograms = field(default_factory=dict)

    def members(self, cells: Cells, attributes: Sequence[str], also: Sequence[str] = ()) -> Cells:
        """The cells of the grouping set that serves these attributes."""
        keys = [self.book.rows.keys[name] for name in (*attributes, *also)]
        return cells.take(cells["set"] == set_holding(self.sets, keys))

    def groups(self, cells: Cells, attributes: tuple[str, ...]) -> list[tuple[int, ...]]:
        """The codes of the groups that have rows, or that a `population` names."""
        if not attributes:
            return [()]
        codes = set(map(tuple, self.book.group_codes(self.members(cells, attributes), attributes).tolist()))
        keys = self.book.dimensions[attributes[0]].keys
        return sorted(codes | {(keys.index(key),) for key in self.book.rows.config.population(attributes)})

    def grouping(self, cells: Cells, attributes: tuple[str, ...], period: str = "") -> Grouping:
        book, config = self.book, self.book.rows.config
        codes = self.groups(cells, attributes)
        own = self.members(cells, attributes)
        index, size = self._index(own, attributes, codes), len(codes)
        nothing = Histogram(
            np.empty(0), np.empty(0), np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 3)), True
        )
        histograms = [self.histograms.get((attributes, period, code), nothing) for code in codes]
        sums = Sums(
            self._counts(own, index, (size,)),
            {name: self._moments(own, name, index, size) for name in self.variables},
            _calibration(own, index, size) if self.probabilities else None,
            histograms,
        )
        controls = {
            config.dimension(r.control)
            for r in config.rules
            if r.control and attributes in config.groupings_of(r)
        }
        strata = {
            control: self._strata(cells, attributes, codes, control) for control in controls if attributes
        }

        def spell(part: str) -> list[Key]:
            lists = [getattr(book.dimensions[name], part) for name in attributes]
            return [
                tuple(None if c == UNKNOWN else values[c] for c, values in zip(code, lists, strict=True))
                for code in codes
            ]

        return Grouping(attributes, spell("keys"), spell("names"), sums, strata)

    def _index(self, cells: Cells, attributes: tuple[str, ...], codes: list[tuple[int, ...]]) -> Array:
        places = {code: place for place, code in enumerate(codes)}
        return np.array(
            [places[tuple(code)] for code in self.book.group_codes(cells, attributes).tolist()], int
        )

    def _counts(self, cells: Cells, index: Array, shape: tuple[int, ...]) -> Counts:
        labels, predictions = self.book.shape
        flat, full = (index * labels + cells["y"]) * predictions + cells["p"], (*shape, labels, predictions)

        def total(name: str) -> Array:
            return np.bincount(flat, cells[name], int(np.prod(full))).astype(float).reshape(full)

        rows = total("n")
        return (
            Counts(rows, total("w"), total("w2"))
            if self.book.rows.config.data.weight
            else Counts(rows, rows, rows)
        )

    def _strata(
        self, cells: Cells, attributes: tuple[str, ...], codes: list[tuple[int, ...]], control: str
    ) -> Counts:
        own = self.members(cells, attributes, [control])
        # Rows with no value of the control are a stratum too.
        strata = len(self.book.dimensions[control].keys) + 1
        if len(codes) * strata * np.prod(self.book.shape) > _MOST_STRATUM_CELLS:
            raise AuditError(
                f"{len(codes):,} groups within {strata:,} values of {quoted(control)} are too many. "
                "Use a coarser control."
            )
        index = self._index(own, attributes, codes) * strata + self.book.codes(own, control) + 1
        return self._counts(own, index, (len(codes), strata))

    def _moments(self, cells: Cells, name: str, index: Array, size: int) -> tuple[Moments, Moments]:
        layers = [
            moments.of_cells(cells, name, self.variables[name], layer).pooled(index, size)
            for layer in moments.layers(self.book.rows.config)
        ]
        return layers[0], layers[-1]


def with_brier(cells: Cells) -> Cells:
    """The query cannot know which labels are positive, so it takes the squared error both ways."""
    chosen = {
        name.replace("brier0", "brier"): np.select(
            [cells["y"] == POSITIVE, cells["y"] == UNLABELLED],
            [cells[name.replace("brier0", "brier1")], np.nan],
            values,
        )
        for name, values in cells.columns.items()
        if name.startswith("brier0")
    }
    return cells.plus(**chosen)


def _calibration(cells: Cells, index: Array, size: int) -> Array:
    score = moments.of_cells(cells, "score", 1, "w")
    flat, labelled = index * 10 + cells["tenth"].astype(int), cells["y"] != UNLABELLED
    parts = (cells["w"], cells["w2"], score.weight * score.mean[:, 0], cells["w"] * (cells["y"] == POSITIVE))
    return np.stack(
        [np.bincount(flat, part * labelled, size * 10).reshape(size, 10) for part in parts], axis=-1
    )


def check_size(assembler: Assembler, cells: Cells, groupings: Sequence[tuple[str, ...]]) -> None:
    """Refuses before any array of that size is made."""
    config = assembler.book.rows.config
    sizes = {attributes: len(assembler.groups(cells, attributes)) for attributes in groupings}
    total, largest = sum(sizes.values()), max(sizes, key=sizes.__getitem__)
    if total > limits.GROUPS:
        raise AuditError(
            f"The audit has {total:,} groups in all, and the limit is {limits.GROUPS:,}. "
            f"The most, {sizes[largest]:,}, "
            f"are in {' × '.join(largest)}. "
            "Merge groups with `values` or `bins`, or drop an intersection or a scan column."
        )
    periods = 1 + len(set(cells["period"])) * bool(config.trend)
    entries = sum(sizes[g] for g in config.groupings) * max(len(assembler.book.outcomes.classes), 1) * periods
    if entries > limits.ENTRIES:
        raise AuditError(
            f"Groups times classes times periods come to {entries:,}, and the limit is {limits.ENTRIES:,}. "
            "Use fewer groups or classes, a longer `trend` period or a shorter window."
        )
