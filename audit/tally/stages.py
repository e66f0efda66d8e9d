"""How far each row got in a funnel, and so which decision it had at each stage."""

from typing import NamedTuple

import numpy as np

from audit.common.arrays import Indices, Mask
from audit.common.errors import AuditError
from audit.common.text import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS, fold, listing, quoted
from audit.config.sections import Stages
from audit.tally.cells import Cells
from audit.tally.levels import MISSING, fold_value


class Progress(NamedTuple):
    passed: Indices  # the number of stages
    undecided: Mask  # the next stage has no decision
    skipped: Mask  # a later stage is marked as passed, and an earlier one not
    in_process: Mask  # undecided, as `stages.undecided` has it

    def reached(self, stage: int) -> Mask:
        return self.passed >= stage

    def decision(self, stage: int) -> Indices:
        """Whether the row got past that stage. A row that is still waiting at it, or before, has none."""
        return np.where(self.passed > stage, 1, np.where(self.undecided, MISSING, 0))


def progress(stages: Stages, cells: Cells, prefix: str, decimal_commas: bool) -> Progress:
    def codes(place: int, column: str, known: dict[str, int], expected: str) -> Indices:
        known = dict.fromkeys([*MISSING_WORDS, *map(fold, stages.missing)], MISSING) | known
        texts = set(cells[f"{prefix}_stage{place}"])
        if strays := sorted(text for text in texts if fold_value(text, decimal_commas) not in known):
            raise AuditError(
                f"The stage column {quoted(column)} holds {listing(strays, 5)}, which is not {expected}. "
                "Correct it or, if it means that there is no decision, list it in stages.missing."
            )
        return cells.recode(f"{prefix}_stage{place}", lambda text: known[fold_value(text, decimal_commas)])

    is_open = np.zeros(len(cells), bool)
    if stages.undecided:
        statuses = set(map(fold, stages.undecided.values))
        is_open = (
            cells.recode(f"{prefix}_status", lambda text: fold_value(text, decimal_commas) in statuses) == 1
        )
    if stages.column:
        order = {fold(name): place for place, name in enumerate(stages.order)}
        furthest = codes(0, stages.column, order, f"in stages.order ({listing(stages.order)})")
        is_open &= furthest < len(stages.names)
        return Progress(
            np.maximum(furthest, 0), (furthest == MISSING) | is_open, np.zeros(len(cells), bool), is_open
        )
    answers = dict.fromkeys(TRUE_WORDS, 1) | dict.fromkeys(FALSE_WORDS, 0)
    marks = np.column_stack([codes(*named, answers, "a yes or a no") for named in enumerate(stages.columns)])
    passed = ((marks == 1) * np.arange(1, len(stages.columns) + 1)).max(axis=1)
    following = np.column_stack([marks, np.zeros(len(marks), int)])[np.arange(len(marks)), passed]
    is_open &= passed < len(stages.names)
    return Progress(passed, (following == MISSING) | is_open, (marks == 1).sum(axis=1) < passed, is_open)
