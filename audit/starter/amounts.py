"""Finds outcomes that are not yes or no: classes, a regression's amounts, and numbers such as pay."""

from typing import NoReturn

from audit.common.errors import AuditError
from audit.common.text import listing, quoted
from audit.starter import names
from audit.starter.answers import meaningful, read_answers
from audit.starter.draft import Draft, ask, describe, flag, options
from audit.starter.profile import Profile, correlation, paired
from audit.starter.spelling import text
from audit.tally import limits

_AMOUNTS = {
    "pay": frozenset({"pay", "salary", "wage", "wages", "compensation", "earnings"}),
    "price": frozenset({"apr", "interestrate", "ratespread", "premium"}),
    "wer": frozenset({"wer"}),
    "cer": frozenset({"cer"}),
}
_ERRORS = frozenset({"errors", "errs", "edits"})
_LENGTHS = frozenset({"words", "tokens", "characters", "chars"})


def find_other_task(draft: Draft) -> bool:
    """Whether the task is multiclass or regression. If so, its label and prediction are settled."""
    if draft.choices.positive or draft.choices.threshold is not None:
        return False
    given = [column for column in (draft.label, draft.prediction) if column]
    if any(map(read_answers, given)):
        return False
    if given and draft.score:
        raise AuditError(
            f"--score is for a yes-or-no outcome, and {quoted(given[0].name)} holds {describe(given[0])}. "
            "Use --prediction, or name the positive values with --positive."
        )
    if draft.score or (draft.prediction and draft.prediction.is_probability and _has_binary_truth(draft)):
        return False
    if not given and not _find_pair(draft):
        return False
    if draft.label and draft.is_open("prediction"):
        draft.prediction = _partner(draft, draft.label, "prediction")
    elif draft.prediction and draft.is_open("label"):
        draft.label = _partner(draft, draft.prediction, "label")
    if not draft.label and draft.prediction and draft.prediction.is_probability:
        return False
    draft.task = _task([column for column in (draft.label, draft.prediction) if column])
    chances = [c for c in draft.free if c.is_probability and c.named(names.PROBABILITY)]
    if draft.task == "multiclass" and draft.is_open("prediction") and len(chances) > 2:
        raise AuditError(
            f"{listing((c.name for c in chances), 3)} seem to be a model's chances for each class. "
            "Add a column with the class that it chose or, to audit the labels alone, --no-prediction."
        )
    return True


def _has_binary_truth(draft: Draft) -> bool:
    return any(
        c.named(names.TRUTH | names.EVENT) and not _is_output(c) and read_answers(c) for c in draft.free
    )


def _is_output(column: Profile) -> bool:
    return column.named(names.MODEL) and not column.words <= names.STACK | names.IDENTIFIER


def _find_pair(draft: Draft) -> bool:
    """Sets the label or the prediction, unless the file's outcome is a yes or a no."""
    binary = [c for c in draft.free if read_answers(c)]
    wide = [c for c in draft.free if c not in binary and (c.is_numeric or len(c) <= limits.CLASSES)]
    truths = [c for c in wide if names.is_plain(c, names.TRUTH) and draft.is_open("label")]
    if any(names.is_plain(c, names.TRUTH) for c in binary):
        return False
    if decisions := [c for c in binary if c.named(names.MODEL | names.DECISION | names.FLAG)]:
        rivals = [c for c in wide if _is_output(c) and any(_is_twin(c, other) for other in wide)]
        if rivals and draft.is_open("prediction"):
            _ask("Several columns could be the prediction.", "prediction", rivals + decisions)
        return False
    if truths:
        draft.label = _one(truths, "label")
        return True
    if not draft.is_open("prediction"):
        return False
    outputs = [c for c in wide if _is_output(c) or names.is_plain(c, names.SCORE)]
    if _has_binary_truth(draft):
        outputs = [c for c in outputs if _is_output(c) and not c.is_probability]
    matched = [c for c in outputs if any(_alike(c, other) for other in wide if other not in outputs)]
    if not matched and not _has_binary_truth(draft):
        matched = [c for c in outputs if _is_output(c) and not c.is_probability]
    if matched:
        draft.prediction = _one([c for c in matched if _is_output(c)] or matched, "prediction")
    return bool(matched)


def _is_twin(output: Profile, other: Profile) -> bool:
    """As `salary` is to `predicted_salary`."""
    is_named = names.subject(output) == names.subject(other) and not _is_output(other)
    return is_named and not output.is_probability and _alike(output, other)


def _one(columns: list[Profile], role: str) -> Profile:
    if len(columns) > 1:
        _ask(f"Several columns could be the {role}.", role, columns)
    return columns[0]


def _ask(problem: str, role: str, columns: list[Profile]) -> NoReturn:
    ask(problem, [*options(role, columns), (f"--no-{role}", "")])


def _partner(draft: Draft, known: Profile, role: str) -> Profile | None:
    """The prediction of a label, or the label of a prediction: a column that tracks it on the same scale."""
    free = [c for c in draft.free if not read_answers(c) or not c.is_yes_or_no]
    if role == "prediction":
        named = [c for c in free if _is_output(c) and not (c.is_probability and not known.is_probability)]
    else:
        free = [c for c in free if not _is_output(c)]
        about = names.subject(known)
        named = [c for c in free if names.is_plain(c, names.TRUTH) or (about and names.subject(c) == about)]
    alike = [c for c in free if _alike(known, c)]
    if fitting := [c for c in named if c in alike]:
        return _one(fitting, role)
    if named or (alike and role == "prediction"):
        fault = "does not track" if named else "is not named as a prediction, but tracks"
        first = (named or alike)[0]
        _ask(f"{quoted(first.name)} {fault} {quoted(known.name)}.", role, [*named, *alike])
    return _one(alike, role) if alike else None


def _alike(one: Profile, other: Profile) -> bool:
    if one.is_numeric and other.is_numeric:
        a, b = paired(one.numbers, other.numbers)
        if one.is_whole and other.is_whole and len(one) <= 20 and len(a):  # class numbers have no order
            chance = sum(float((a == n).mean() * (b == n).mean()) for n in one.number_of.values())
            if (a == b).mean() >= chance + 0.2 * (1 - chance):
                return True
        return (
            correlation(a, b) >= 0.3
            and abs(a.mean() - b.mean()) <= min(a.std(), b.std()) >= max(a.std(), b.std()) / 4
        )
    shared = set(meaningful(one)) & set(meaningful(other))
    return len(shared) >= max(2, 0.6 * min(len(one), len(other)))


def _task(columns: list[Profile]) -> str:
    are_classes = all(len(c) <= 20 and c.is_whole and c.spelled.keys() & columns[0].spelled for c in columns)
    if all(c.is_numeric for c in columns) and not are_classes:
        return "regression"
    if wide := [c for c in columns if len(c) > limits.CLASSES]:
        raise AuditError(
            f"{quoted(wide[0].name)} has more than {limits.CLASSES} classes. Check --label and --prediction."
        )
    return "multiclass"


def find_amount(draft: Draft) -> bool:
    """With no decision and no truth, a number that people get: an error rate, a price or pay."""
    given = [draft.prediction] if draft.prediction else []
    numbers = [c for c in given or draft.free if c.is_numeric and len(c) > 2 and c.span[0] >= 0]
    errors = [c for c in numbers if c.is_whole and c.named(_ERRORS)]
    lengths = [c for c in numbers if c.is_whole and c.named(_LENGTHS) and c not in errors]
    named = [(c, name) for c in numbers for name, words in _AMOUNTS.items() if c.named(words) and not c.texts]
    per = None
    if len(errors) == len(lengths) == 1:
        column, per = errors[0], lengths[0]
        name = "wer" if "words" in per.words else "errors_per_unit"
    elif len({column for column, _ in named}) > 1:
        ask(
            "The file has no decision, and several amounts that could be compared.",
            [(flag("prediction", c.name) + " --no-label", describe(c)) for c, _ in named],
        )
    elif named:
        column, name = named[0]
    else:
        return False
    better = "higher" if name == "pay" else "lower"
    draft.outcome = (
        name,
        {"column": text(column.name), "per": text(per.name) if per else None, "better": better},
    )
    draft.prediction, draft.task = None, "binary"
    draft.use(column, per)
    return True
