"""What one line of the file is: a person, a count of people, or one of a person's several lines."""

from collections.abc import Sequence
from math import prod

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import listing, quoted
from audit.source import margins
from audit.source.where import comparison
from audit.starter import names
from audit.starter.answers import read_answers
from audit.starter.attributes import kind_of
from audit.starter.draft import Draft, ask, describe, flag
from audit.starter.profile import FEW, Profile, distinct
from audit.starter.sample import SIZE

_OUTCOMES = names.TRUTH | names.EVENT | names.MODEL | names.DECISION | names.FLAG
_TIME = frozenset({"year", "month", "quarter", "week", "day", "date", "time", "period", "wave", "visit"})
_TRAINING, _HELD_OUT = (
    {"train", "training"},
    {"test", "testing", "valid", "validation", "val", "dev", "holdout"},
)
_OCCASION = _TIME | {"clip", "utterance", "sentence", "attempt", "question", "item", "trial", "session"}
_NUMBERED = frozenset({"no", "nr", "nbr", "num", "number", "ref", "code"})
_ALL_ROWS = "--all-rows"


def settle_layout(draft: Draft) -> None:
    person = _repeated_id(draft)
    draft.cluster = person.name if person else None
    if not draft.choices.all_rows:
        _refuse_stacks(draft, person)
    count = draft.column(draft.choices.count) if draft.choices.count else _find_count(draft)
    if not count:
        ids = [c for c in draft.free if "id" in c.words and len(c) > 0.9 * len(c.codes)]
        if one := next(
            (c for c in (person, *ids) if c and (c in ids or c.named(names.PERSON) or len(c.words) == 1)),
            None,
        ):
            draft.id = one.name
            draft.use(one)
        return
    selected = _selected_of(draft, count)
    draft.selected = selected.name if selected else None
    draft.use(count, selected)
    _refuse_margins(draft, [count, selected] if selected else [count])
    _spread(draft, count)


def _selected_of(draft: Draft, count: Profile) -> Profile | None:
    """A decision's column that holds a part of the count, as `selected` does beside `applicants`."""
    named = draft.choices.prediction
    for column in [draft.column(named)] if named else [c for c in draft.free if c.named(names.DECISION)]:
        is_number = column is not count and column.is_whole and column.span[0] >= 0 and column.span[1] > 1
        if is_number and len(column) > len(column.codes) / 2 and not (column.numbers > count.numbers).any():
            return column
    return None


def _refuse_margins(draft: Draft, counts: list[Profile]) -> None:
    lines = {
        c.name: np.array([*c.spelled.values(), ""])[c.codes].tolist()
        for c in draft.columns
        if c not in counts and len(c) <= FEW
    }
    amounts = np.nan_to_num(np.column_stack([column.numbers for column in counts])).astype(int).tolist()
    if sure := [margin for margin in margins.find_margins(lines, amounts) if margin.is_sure]:
        ask(margins.describe(sure), [(draft.narrowed(" AND ".join(one.condition for one in sure)), "")])


def _repeated_id(draft: Draft) -> Profile | None:
    def is_id(column: Profile) -> bool:
        says_who = column.named(names.PERSON) and column.words <= names.PERSON | names.IDENTIFIER | _NUMBERED
        says_id = "id" in column.words and not column.named(names.STACK | names.SEGMENT | names.CODED)
        return len(column) >= 10 and (says_who or says_id) and not kind_of(column)

    def repeats(column: Profile) -> bool:
        rows = sum(column.rows.values())
        again = rows - sum(map(bool, column.rows.values()))
        # In a sample, both of an id's two lines are seldom drawn.
        return again >= 5 and again / rows >= 0.05 * len(column.codes) / draft.total

    found = [c for c in draft.free if is_id(c) and repeats(c)]
    return max(found, key=lambda c: (c.named(names.PERSON), len(c)), default=None)


def _refuse_stacks(draft: Draft, person: Profile | None) -> None:
    """Pooled, one model's gap is hidden by the others, and each person counts several times."""
    keys = [c for c in draft.free if 2 <= len(c) <= 200 and len(c) <= len(c.codes) / 4 and not kind_of(c)]
    for key in keys:
        values = list(key.spelled)
        if _TRAINING & {*values} and _HELD_OUT & {*values}:
            problem = f"{quoted(key.name)} marks rows that the model was trained on, which flatter it."
            values = [value for value in values if value not in _TRAINING]
        elif person and key is not person and _stacks(draft, person, key):
            problem = (
                f"Each {quoted(person.name)} is there once for each {quoted(key.name)}, so the file seems to "
                "stack several models or runs. Pooled, they would hide each other's gaps."
            )
        elif not person and _names_a_model(key) and _is_even(key):
            problem = (
                f"The rows are spread evenly over {quoted(key.name)}, so the file seems to stack several "
                "models or runs. Pooled, they would hide each other's gaps."
            )
        else:
            continue
        parts = [(draft.narrowed(comparison(key.name, "=", key.spelled[value])), "") for value in values]
        ask(problem, [*parts, (_ALL_ROWS, "pools them" + ", and suggests data.cluster" * bool(person))])


def _names_a_model(column: Profile) -> bool:
    words = names.STACK | names.IDENTIFIER | {"type"}
    return (
        column.named(names.STACK) and column.words <= words and (_is_even(column) or not column.is_yes_or_no)
    )


def _is_even(column: Profile) -> bool:
    rows = list(column.rows.values())
    return max(rows) - min(rows) <= (6 * max(rows) ** 0.5 if len(column.codes) == SIZE else 0)


def _stacks(draft: Draft, person: Profile, key: Profile) -> bool:
    again = len(person.codes) - distinct([person])
    split = (distinct([person, key]) - distinct([person])) / again  # the repeats that the key tells apart
    if _names_a_model(key):
        return split >= 0.5
    if (
        split < 0.9
        or len(key) > 12
        or not _is_even(key)
        or key.named(_OCCASION | names.SEGMENT | names.GROUP | _OUTCOMES)
    ):
        return False
    # Under any other name: each person's truth is copied to each line, or the lines are kinds of score.
    truths = [c for c in draft.columns if c.named(names.TRUTH | names.EVENT) and not c.named(names.MODEL)]
    copied = any(len(c) > 1 and distinct([person, c]) == distinct([person]) for c in truths)
    return copied or all("risk" in value or "score" in value for value in key.spelled)


def _find_count(draft: Draft) -> Profile | None:
    if draft.choices.all_rows:
        return None
    possible = [
        c
        for c in draft.free
        if c.is_whole
        and c.filled == 1
        and not c.texts
        and c.span[0] >= 0
        and c.span[1] > 1
        and not (c.named(_TIME | names.SCORE | names.PROBABILITY | names.TRUTH | names.MODEL) or kind_of(c))
        and not c.named(names.IDENTIFIER)
    ]
    named = [c for c in possible if c.words <= names.COUNT | {"of"}]
    if totals := [c for c in named if _selected_of(draft, c)]:
        return totals[0]
    # With many numbers, the lines are people, and one of the numbers could tell them apart by chance.
    fitting = [
        c for c in (possible if len(possible) <= 8 else named) if _is_table_of_counts(draft, c, c in named)
    ]
    if len(sure := [c for c in fitting if c in named]) == 1:
        return sure[0]
    is_narrow = len(draft.columns) <= 8 and not any(map(names.is_identifier, draft.columns))
    if doubtful := fitting or (named if is_narrow else []):
        reason = "No two lines are alike in the other columns, so this" if fitting else "This"
        ask(
            f"{reason} may be a table of counts, where a line stands for several people.",
            [*((flag("count", c.name), describe(c)) for c in doubtful), (_ALL_ROWS, "each line is one case")],
        )
    return None


def _is_table_of_counts(draft: Draft, count: Profile, is_named: bool) -> bool:
    """Whether each line is a cell of its own, where lines for people would often coincide."""
    lines = len(count.codes)
    others = [c for c in draft.columns if c is not count and len(c) > 1]
    repeated = [c for c in others if len(c) <= max(lines / 2, 2)]
    # A column of percentages or totals beside the counts is no side of the table.
    sides = [c for c in repeated if not c.is_numeric or len(c) <= 2 or c.named(names.TELLING | _TIME)]
    outcomes = [c for c in repeated if not kind_of(c) and (c.named(_OUTCOMES) or read_answers(c))]
    for keys in (sides, repeated):
        if len(keys) < 2 or _expected_twins(keys) < (0.5 if is_named or lines < 30 else 5):
            continue
        rest = [c for c in keys if c not in outcomes]
        # Lines that differ even without their outcome are the cases of a designed test.
        if distinct(keys) == lines and (len(rest) == len(keys) or distinct(rest) < lines):
            return True
    return False


def _expected_twins(columns: Sequence[Profile]) -> float:
    """The pairs of equal lines, if the columns were independent."""
    lines = len(columns[0].codes)
    return lines * (lines - 1) / 2 * prod(column.chance_of_a_match for column in columns)


def _spread(draft: Draft, count: Profile) -> None:
    """Repeats each line of the sample, so that the checks that follow see people."""
    if not count.is_numeric or count.span[0] < 0 or not count.span[1]:
        raise AuditError(
            f"The count {quoted(count.name)} holds {listing(count.spelled.values(), 5)}. "
            "Name a column that says how many people each line stands for."
        )
    people = np.nan_to_num(count.numbers)
    repeats = np.ceil(people * min(1, SIZE / max(people.sum(), 1))).astype(np.intp)
    rows = np.repeat(np.arange(len(people)), repeats)
    draft.columns = [column.take(rows) for column in draft.columns]
    draft.count, draft.total = count.name, int(people.mean() * draft.total)
