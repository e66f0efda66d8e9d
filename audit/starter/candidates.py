"""The yes-or-no columns of a file, and the role that each one's name and values nominate it for."""

from collections.abc import Sequence

from audit.common.errors import AuditError
from audit.common.text import fold, listing, quoted
from audit.starter import names
from audit.starter.answers import Answers, meaningful, read_answers
from audit.starter.draft import Draft, flag
from audit.starter.profile import Profile, correlation


def _typed(draft: Draft, values: Sequence[str], column: Profile) -> list[str]:
    """The column's values among those of a flag. A bare value is not for just any column that holds it."""
    named = [draft.column(name) for name in (draft.choices.label, draft.choices.prediction) if name]
    is_plain = names.is_plain(column, names.TRUTH | names.EVENT | names.MODEL | names.DECISION)
    keys = []
    for value in values:
        name, _, rest = value.partition("=")
        if rest and fold(name) == fold(column.name):
            keys.append(fold(rest))
        elif column in named or (is_plain and not any(fold(value) in c.spelled for c in named)):
            keys.append(fold(value))
    return [key for key in column.spelled if key in keys]


def _chosen(draft: Draft, column: Profile) -> Answers | None:
    if len(column) > 50 or not (positive := _typed(draft, draft.choices.positive, column)):
        return None
    negative = _typed(draft, draft.choices.negative, column) or meaningful(column)
    return Answers(column, tuple(positive), tuple(k for k in negative if k not in positive), is_chosen=True)


def answers_of(draft: Draft, column: Profile) -> Answers | None:
    return _chosen(draft, column) or read_answers(column, draft.choices.positive_is)


def candidates_in(draft: Draft) -> list[Answers]:
    return [answers for c in draft.free if len(c) > 1 and (answers := answers_of(draft, c))]


def role_of(answers: Answers) -> str | None:
    column = answers.column
    if column.named(names.PAST) or (
        column.words <= names.STACK | names.IDENTIFIER
        and not (answers.is_yes_or_no and len(column.words) == 1)
    ):
        return None
    if column.named(names.MODEL) or names.is_plain(column, names.SCORE | names.PROBABILITY):
        return "model"
    if column.named(names.TRUTH - {"target", "y"}) or names.is_plain(column, names.TRUTH):
        return "truth"
    worded = not answers.is_yes_or_no and any(map(is_decision_word, answers.positive + answers.negative))
    if column.named(names.DECISION) or worded:
        return "decision"
    if column.named(names.EVENT | {"target"}) or names.is_plain(column, names.EVENT_ALONE):
        return "event"
    if not answers.is_yes_or_no and answers.merit and column.words & {"status", "risk", "result"}:
        return "event"
    if column.named(names.FLAG):
        return "flag"
    if column.named(names.GROUP):
        return None
    # North and South are two values, and no yes and no.
    return (
        "unnamed"
        if answers.is_yes_or_no or answers.merit or any(map(names.is_negated, answers.negative))
        else None
    )


def is_decision_word(key: str) -> bool:
    return not names.DECISION.isdisjoint(key.replace("_", " ").split())


def with_role(candidates: Sequence[Answers], *roles: str) -> list[Answers]:
    return [answers for answers in candidates if role_of(answers) in roles]


def is_same(one: Answers, other: Answers) -> bool:
    return abs(correlation(one.values, other.values)) > 0.99999


def refuse_unused_values(draft: Draft) -> None:
    columns = [answers.column for answers in draft.answers.values()]
    for name, values in (("positive", draft.choices.positive), ("negative", draft.choices.negative)):
        for value in values:
            if not any(_typed(draft, [value], column) and _chosen(draft, column) for column in columns):
                held = " ".join(f"{quoted(c.name)} holds {listing(c.spelled.values())}." for c in columns)
                raise AuditError(
                    f"{flag(name, value)} fits neither the label nor the prediction. "
                    + (held or "Name one with --label or --prediction.")
                    + " A column with --negative needs --positive too." * (name == "negative")
                )
