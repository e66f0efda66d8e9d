"""Guesses each column's role from its name and its values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import floor, log10

from audit.errors import AuditError
from audit.tally import limits
from audit.text import fold, listing, quoted, suggestion
from audit.uses.profile import Profile

_LABEL = (
    "label target truth actual outcome observed true ytrue groundtruth recid has defaulted income class y"
)
_PREDICTION = (
    "prediction predicted pred ypred yhat decision flagged selected hired approved admitted guess "
    "output p score"
)
_SCORE = "score probability prob proba risk confidence prediction predicted pred ypred yhat output p"
_PROTECTED = (
    "sex gender race ethnicity ethnic age religion disability disabled nationality citizenship origin "
    "language "
    "marital orientation pregnant veteran caste skin"
)
_UNKNOWN = ("?", "-", "unknown", "declined", "not stated", "prefer not to say")
_NEGATED = re.compile(r"(not?\b|not_|no_|non|un|neg|low|<|0$|false$|n$|f$)")
_FAVORABLE = re.compile("accept|approv|hire|good|select|admit|pass|grant|paid")
_ADVERSE = re.compile("reject|den[iy]|decline|fail|bad|default|fraud|refuse")
_COUNTS = {"count", "counts", "n", "freq", "frequency", "people", "persons", "cases", "rows", "total"}


@dataclass(frozen=True)
class Choices:
    label: str | None
    prediction: str | None
    score: str | None
    attributes: Sequence[str]
    positive_is: str | None


@dataclass
class Guess:
    task: str = "binary"
    label: Profile | None = None
    prediction: Profile | None = None
    score: Profile | None = None
    threshold: str | None = None
    count: Profile | None = None
    positive: dict[str, str] = field(default_factory=dict)
    attributes: list[Profile] = field(default_factory=list)
    bins: dict[str, list[float]] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    guessed: list[Profile] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def guess(columns: Sequence[Profile], choices: Choices) -> Guess:
    def named(name: str) -> Profile:
        for column in columns:
            if fold(column.name) == fold(name):
                return column
        raise AuditError(
            f"The data has no column {quoted(name)}. {suggestion(name, (c.name for c in columns))}"
        )

    label, prediction, score = (
        named(name) if name else None for name in (choices.label, choices.prediction, choices.score)
    )
    found = Guess(
        label=label,
        prediction=prediction,
        score=score,
        attributes=list(dict.fromkeys(map(named, choices.attributes))),
    )
    chosen = [*filter(None, (label, prediction, score)), *found.attributes]
    if len(set(chosen)) < len(chosen):
        raise AuditError(
            "One column is given two roles. "
            "Give each of --label, --prediction, --score and --attribute its own."
        )
    free = [column for column in columns if column not in chosen and column.rows]
    _outcomes(found, free)
    if not (found.label or found.prediction or found.score):
        raise AuditError(
            "No column looks like a label, a prediction or a score. "
            f"The columns are {listing((c.name for c in columns), 30)}. "
            "Name them with --label, --prediction or --score."
        )
    _task(found, choices.positive_is)
    _attributes(found, free)
    if not (found.prediction or found.score):
        found.remarks.append(
            "Found no prediction and no score, so this config audits the labels and no model. "
            "Name one with --prediction or --score."
        )
    # Never switched on by a guess: a column of household sizes looks the same.
    counts = (
        c
        for c in free
        if c.words & _COUNTS and len(c.words) == 1 and c.is_numeric and c not in found.attributes
    )
    found.count = next(counts, None)
    if not choices.positive_is and found.task == "binary":
        found.remarks.append(
            "Set positive_is (--positive-is): is a positive favorable or adverse for the person?"
        )
    found.remarks.append(
        "Save the config (bias-audit init ... > audit.yaml), check it, and then: bias-audit run audit.yaml"
    )
    return found


def _outcomes(found: Guess, free: list[Profile]) -> None:
    def take(role: str, words: str, fits: Callable[[Profile], bool]) -> Profile | None:
        fitting = [column for column in free if fits(column)]
        column = (
            next((c for word in words.split() for c in fitting if word in c.words), None) if words else None
        )
        column = fitting[0] if not words and len(fitting) == 1 else column
        if column:
            free.remove(column)
            found.guessed.append(column)
            found.remarks.append(f"Guessed the {role}: {column.name}. Change it with --{role}.")
        return column

    def predicts(column: Profile) -> bool:
        return bool(column.words & {"prediction", "predicted", "pred", "ypred", "yhat"})

    def two_valued(column: Profile) -> bool:
        return (column.is_yes_or_no or len(column.rows) == 2) and not column.words & set(_PROTECTED.split())

    found.label = found.label or take("label", _LABEL, lambda c: two_valued(c) and not predicts(c))
    found.label = found.label or take(
        "label", "label target truth actual ytrue", lambda c: not predicts(c) and _task_of(c) is not None
    )
    if found.label and not two_valued(found.label):
        kind = _task_of(found.label)
        alike = "prediction predicted pred ypred yhat guess output score"
        found.prediction = found.prediction or take(
            "prediction", alike, lambda c: _task_of(c) == kind or (c.is_numeric and kind is not None)
        )
        return
    if not found.score:
        found.prediction = found.prediction or take("prediction", _PREDICTION, two_valued)
    found.score = found.score or take("score", _SCORE, lambda c: c.is_numeric and len(c.rows) > 2)
    if found.prediction or found.score:
        found.label = found.label or take("label", "", lambda c: c.is_yes_or_no and two_valued(c))


def _task_of(column: Profile) -> str | None:
    if column.is_yes_or_no or len(column.rows) <= 2:
        return "binary"
    if column.is_numeric and (
        len(column.rows) > 20 or not all(number.is_integer() for number in column.numbers)
    ):
        return "regression"
    return "multiclass" if len(column.rows) <= limits.CLASSES else None


def _positive(column: Profile, positive_is: str | None) -> str:
    """The value that fits `positive_is`, else the one that is no negation, else the rarer."""

    def fit(value: str) -> int:
        merit = bool(_FAVORABLE.search(value)) - bool(_ADVERSE.search(value))
        return merit * (-1 if _NEGATED.match(value) else 1) * (-1 if positive_is == "adverse" else 1)

    def rank(value: str) -> tuple[int, bool, int, int, str]:
        return (
            -fit(value) * bool(positive_is),
            bool(_NEGATED.match(value)),
            -fit(value),
            column.rows[value],
            value,
        )

    return min(column.rows, key=rank)


def _task(found: Guess, positive_is: str | None) -> None:
    tasks = [_task_of(column) for column in (found.label, found.prediction) if column]
    if None in tasks:
        raise AuditError(
            f"The label or the prediction has more than {limits.CLASSES} classes. "
            "Check --label and --prediction."
        )
    if (
        found.label
        and found.prediction
        and tasks[0] == "binary" != tasks[1]
        and found.prediction.is_numeric
        and not found.score
    ):
        found.remarks.append(f"{found.prediction.name} holds scores, not decisions, so it is the score.")
        found.score, found.prediction, tasks = found.prediction, None, tasks[:1]
    found.task = next((task for task in ("regression", "multiclass") if task in tasks), "binary")
    if found.task != "binary":
        if found.score and found.score not in found.guessed:
            raise AuditError(
                f"--score is for a yes-or-no outcome, and this looks like {found.task}. Use --prediction."
            )
        found.score = None
        found.remarks.append(f"Guessed the task: {found.task}.")
        return
    for role, column in (("label", found.label), ("prediction", found.prediction)):
        shares = role == "prediction" and found.label and column and set(column.rows) <= set(found.label.rows)
        if column and not shares and (not column.is_yes_or_no or found.positive):
            key = _positive(column, positive_is)
            found.positive[role] = column.spelled[key]
            found.remarks.append(
                f"Guessed that {quoted(column.spelled[key])} is the positive value of {column.name}. "
                "Check it."
            )
    if found.score and not found.prediction:
        if not found.score.is_numeric:
            raise AuditError(
                f"The score {quoted(found.score.name)} holds values that are not numbers. "
                "Is it the --prediction?"
            )
        found.threshold = "0.5" if found.score.numbers[0] >= 0 and found.score.numbers[-1] <= 1 else "median"
        found.remarks.append(
            f"Guessed the cut-off: {found.threshold}. Put the one that is really used in score.threshold."
        )


def _attributes(found: Guess, free: list[Profile]) -> None:
    if not found.attributes:
        usable = [c for c in free if len(c.rows) <= 50 and not c.is_identifier]
        ages = [c for c in free if "age" in c.words and _is_wide(c)]
        protected = [c for c in free if c.words & set(_PROTECTED.split()) and (c in usable or c in ages)]
        found.attributes = protected or [c for c in usable if 2 <= len(c.rows) <= 20 and not c.is_numeric][:3]
        if not found.attributes:
            raise AuditError(
                f"No column looks like a protected attribute, among {listing(c.name for c in free)}. "
                "Name one with --attribute."
            )
        found.guessed += found.attributes
        found.remarks.append(
            f"Guessed the attributes: {', '.join(c.name for c in found.attributes)}. "
            "Change them with --attribute."
        )
    for column in found.attributes:
        unknown = [value for value in column.rows if value in _UNKNOWN]
        if _is_wide(column):
            numbers = column.numbers
            thirds = {numbers[len(numbers) * third // 3] for third in (1, 2)}
            rounded = sorted({round(edge, 2 - floor(log10(abs(edge) or 1))) for edge in thirds})
            found.bins[column.name] = (
                [25, 45] if "age" in column.words and numbers[0] < 25 and numbers[-1] >= 45 else rounded
            )
            unknown = [value for value in column.rows if not any(c.isdigit() for c in value)]
        elif len(column.rows) > limits.GROUPS_PER_ATTRIBUTE:
            raise AuditError(
                f"{quoted(column.name)} has over {limits.GROUPS_PER_ATTRIBUTE:,} groups, which is the limit. "
                "Is it an identifier?"
            )
        found.missing[column.name] = [column.spelled[value] for value in unknown]


def _is_wide(column: Profile) -> bool:
    """A number with too many values to be groups, and perhaps a word or two for unknown."""
    words = [value for value in column.rows if not any(c.isdigit() for c in value)]
    return (
        len(column.numbers) > 12 and len(words) <= 3 and len(column.numbers) + len(words) == len(column.rows)
    )
