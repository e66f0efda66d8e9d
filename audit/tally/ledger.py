"""Every row of each group, the excluded ones too, and what each lacks for a decision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.common.arrays import Floats, Indices, Mask
from audit.plan import Decision
from audit.tally.aggregates import Names
from audit.tally.cells import Cells
from audit.tally.layout import Layout
from audit.tally.rows import UNPARSED


@dataclass(frozen=True)
class Ledger:
    """It takes a mask or a share for each cell, and gives rows for each entry. A group that has no usable
    row left has an entry too."""

    layout: Layout
    decision: Decision
    cell: Indices  # with `entry`: the pairs of a cell and a group that holds it
    entry: Indices
    n: Floats  # the rows of each pair

    @property
    def cells(self) -> Cells:
        return self.layout.cells

    def in_groups(self, share: Mask | Floats | float = 1.0) -> Floats:
        shares = np.broadcast_to(share, len(self.cells))[self.cell]
        return np.bincount(self.entry, self.n * shares, len(self.layout)).astype(float)

    def in_slices(self, share: Mask | Floats | float = 1.0) -> Floats:
        """For each entry, the rows of its whole slice."""
        rows = np.bincount(self._slice_of, self.cells["n"] * share, len(self.layout.slicing.table))
        return rows.astype(float)[self.layout.slice_of]

    @cached_property
    def _slice_of(self) -> Indices:
        return self.layout.slicing.slice_of(self.cells)

    @cached_property
    def known(self) -> Mask:
        return np.array([None not in key for key in self.layout.keys], bool)

    def group(self, entry: int) -> Names:
        titles = (self.layout.encoding.plan.dimensions[name].title for name in self.layout.attributes)
        return dict(zip(titles, self.layout.names[entry], strict=True))

    def segment(self, entry: int) -> Names | None:
        return self.layout.slicing.slices[self.layout.slice_of[entry]].segment

    @cached_property
    def lacking(self) -> dict[str, Floats]:
        """For each thing that a row needs, the share of each cell that lacks it. A row counts only once."""
        encoding, cells, excluded = self.layout.encoding, self.cells, self.cells["excluded"]
        is_undated = excluded == "missing_date"
        if encoding.plan.trend and encoding.plan.policy.gate.recent:
            is_undated |= cells["period"] == ""
        weightless = cells["weightless"] / cells["n"] if "weightless" in cells else 0.0
        every = {
            "weight": np.where(excluded == "missing_weight", 1.0, weightless),
            "output": ~encoding.covers(cells, self.decision._replace(beside=None))
            | (excluded == "missing_rank"),
            "champion": ~encoding.covers(cells, self.decision) | (excluded == "missing_champion"),
            "date": is_undated,
        }
        left, shares = 1.0 - self.in_process, dict[str, Floats]()  # to wait is no loss
        for need, lacks in every.items():
            shares[need] = left * lacks
            left = left - shares[need]
        return shares

    @property
    def in_process(self) -> Mask:
        return self.layout.encoding.in_process(self.cells, self.decision)

    @property
    def has_label(self) -> Mask:
        return np.not_equal(self.cells["y"], self.layout.encoding.shape[0] - 1)

    @property
    def has_outcome(self) -> Mask:
        return self.layout.encoding.has_outcomes(self.cells, self.decision)

    def perhaps_members(self, among: Mask) -> Floats:
        """For each group of `members`, the rows whose cell for it is empty, and that have another filled.
        A column that only ever says yes is a tick box, where empty means no."""
        layout, found = self.layout, np.zeros(len(self.layout))
        for place in range(len(layout.encoding.plan.options(layout.attributes).members)):
            texts = self.cells[layout.encoding.rows.keys[layout.attributes[0]]]
            marks = np.array([text[place] if text.strip(UNPARSED) else "" for text in texts])
            if "0" in marks or "1" not in marks:
                blank = self.in_slices(among & (marks == UNPARSED))
                found = np.where(layout.table[:, 1] == place, blank, found)
        return found
