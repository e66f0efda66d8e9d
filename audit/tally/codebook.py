"""Cleans the query's cells: text becomes group and class numbers, the same way for every engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.errors import AuditError
from audit.tally import limits
from audit.tally.cells import Array, Cells, Keys, set_holding
from audit.tally.groups import MISSING, Groups, find_groups
from audit.tally.outcomes import Outcomes, find_outcomes
from audit.tally.rows import Rows
from audit.text import listing, quoted


@dataclass(frozen=True)
class Codebook:
    rows: Rows
    outcomes: Outcomes
    dimensions: dict[str, Groups]

    @classmethod
    def of(cls, rows: Rows, cells: Cells, sets: Sequence[Keys]) -> "Codebook":
        config, commas = rows.config, rows.source.relation.decimal_commas
        first = cells.take(cells["set"] == 0)
        spellings = (first.spellings(role) if role in first else {} for role in ("label", "prediction"))
        outcomes = find_outcomes(config, next(spellings), next(spellings), commas)
        dimensions = {}
        for name, key in rows.keys.items():
            own = cells.take(cells["set"] == set_holding(sets, [key])).spellings(key)
            dimensions[name] = groups = find_groups(name, config.options_of(name), own, commas)
            is_stratum = name not in config.attributes and name not in config.scanned
            limit = limits.GROUPS if is_stratum else limits.GROUPS_PER_ATTRIBUTE
            if len(groups.keys) > limit:
                seen = f"{len(groups.keys):,} groups" + (
                    f" in its first {rows.head:,} rows alone" if rows.head else ""
                )
                raise AuditError(
                    f"{quoted(name)} has {seen} ({listing(groups.names, 3)}), and the limit is {limit:,}. "
                    "If it is an identifier, leave it out. If it is a number, give it `bins` as an attribute."
                )
        return cls(rows, outcomes, dimensions)

    @property
    def shape(self) -> tuple[int, int]:
        classes = max(len(self.outcomes.classes), 2)
        return classes + 1, classes

    def clean(self, cells: Cells) -> Cells:
        """Adds a code for each key (`k0_code`), `y` and `p`, and completes `excluded` and the weights."""
        blank, unlabelled = np.full(len(cells), "", object), self.shape[0] - 1
        cells = Cells({"period": blank, "excluded": blank, "w": cells["n"], "w2": cells["n"]} | cells.columns)
        y = (
            cells.recode("label", self.outcomes.label.__getitem__)
            if "label" in cells
            else np.full(len(cells), MISSING)
        )
        p = (
            cells.recode("prediction", self.outcomes.prediction.__getitem__)
            if "prediction" in cells
            else np.zeros(len(cells), int)
        )
        excluded = cells["excluded"]
        if self.rows.config.prediction:
            excluded = np.where(p == MISSING, "missing_prediction", excluded)
        codes = {
            f"{key}_code": cells.recode(key, self.dimensions[name].codes.__getitem__)
            if key in cells
            else np.full(len(cells), MISSING)
            for name, key in self.rows.keys.items()
        }
        cells = cells.plus(y=np.where(y == MISSING, unlabelled, y), p=p, excluded=excluded, **codes)
        # Engines return cells in any order, and sums of floats depend on it.
        return cells.take(np.lexsort([cells[name] for name in ("w", "n", "p", "y", *codes, "set")]))

    def codes(self, cells: Cells, name: str) -> Array:
        return cells[f"{self.rows.keys[name]}_code"]

    def group_codes(self, cells: Cells, attributes: Sequence[str]) -> Array:
        """One row of codes per cell. A cell with any part unknown is unknown in all, and sorts last."""
        parts = (
            np.array([self.codes(cells, name) for name in attributes], int)
            .reshape(len(attributes), len(cells))
            .T
        )
        return np.where((parts == MISSING).any(axis=1, keepdims=True), UNKNOWN, parts)


UNKNOWN = 10**9
