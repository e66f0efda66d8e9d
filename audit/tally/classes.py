"""Turns the values of the label and the prediction into classes. Nothing unexpected is let through."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from audit.common.errors import AuditError
from audit.common.text import (
    FALSE_WORDS,
    MISSING_WORDS,
    TRUE_WORDS,
    fold,
    listing,
    natural_order,
    quoted,
    trim,
)
from audit.config.sections import ClassColumn
from audit.plan import AUDITED, CHAMPION, Model
from audit.tally import limits
from audit.tally.levels import MISSING, Spellings, commonest, fold_value

_FROM_THE_QUERY = {"": MISSING, "0": 0, "1": 1}


@dataclass(frozen=True)
class Classes:
    """The class of each spelling, or MISSING. In a binary task 1 is positive."""

    label: dict[str, int]
    predictions: dict[str, dict[str, int]]  # by model
    names: tuple[str, ...] = ()  # of a multiclass task
    never_positive: list[str] = field(default_factory=list)  # columns that lack the `positive` they name
    only_in_label: tuple[str, ...] = ()
    only_in_prediction: tuple[str, ...] = ()


def find_classes(
    task: str,
    label: ClassColumn | None,
    models: Mapping[str, Model],
    labels: Spellings,
    predictions: Mapping[str, Spellings],
    decimal_commas: bool,
) -> Classes:
    if task == "regression":
        return Classes(_FROM_THE_QUERY, dict.fromkeys(models, _FROM_THE_QUERY))
    truth = _Column("label", label, labels, decimal_commas) if label else None
    columns: dict[str, _Column] = {}
    lender: dict[str, _Column] = {}  # a prediction that names no values has the audited one's, or the label's
    for key, model in models.items():
        if not (own := model.prediction):
            continue
        if not own.positive and (source := columns.get(AUDITED, truth)):
            lender[key] = source
            values = {"positive": source.outcome.positive, "negative": source.outcome.negative}
            own = own.model_copy(update=values | {"missing": own.missing or source.outcome.missing})
        role = {AUDITED: "", CHAMPION: "champion."}.get(key, f"alternatives.models.{model.name}.")
        columns[key] = _Column(f"{role}prediction", own, predictions[key], decimal_commas)
    if task == "multiclass":
        return _multiclass(truth, columns)

    negatives: dict[_Column | None, set[str]] = {None: set()}
    codes = {}
    for key, column in _in_order(truth, columns):
        positive = column.positives(negatives[lender.get(key)])
        negatives[column] = column.values - positive
        codes[key] = column.coded({value: int(value in positive) for value in column.values})
    never = [
        column.outcome.column
        for key, column in _in_order(truth, columns)
        if column.outcome.positive and 1 not in codes[key].values()
    ]
    return Classes(codes.pop("label", {}), codes, never_positive=never)


def _in_order(truth: "_Column | None", columns: Mapping[str, "_Column"]) -> list[tuple[str, "_Column"]]:
    return [*([("label", truth)] if truth else []), *columns.items()]


class _Column:
    def __init__(self, role: str, outcome: ClassColumn, rows: Spellings, decimal_commas: bool) -> None:
        self.role, self.outcome, self.rows = role, outcome, rows
        self.positive, self.negative = set(map(fold, outcome.positive)), set(map(fold, outcome.negative))
        unknown = {*MISSING_WORDS, *map(fold, outcome.missing)} - self.positive - self.negative
        self.folded = {text: key for text in rows if (key := fold_value(text, decimal_commas)) not in unknown}
        self.values = set(self.folded.values())

    def coded(self, classes: Mapping[str, int]) -> dict[str, int]:
        return {text: classes[self.folded[text]] if text in self.folded else MISSING for text in self.rows}

    def positives(self, labels_negatives: set[str]) -> set[str]:
        if not self.positive:
            false = {*FALSE_WORDS, *(() if "0" in self.values else ("-1",))}
            if strays := self.values - set(TRUE_WORDS) - false:
                raise self.refusal(strays, "is not a yes or a no")
            return set(TRUE_WORDS)
        rest = self.values - self.positive
        if self.negative:
            strays = rest - self.negative
        else:
            # A lone "true" beside `positive: 1` is no negative.
            alike = {
                word for words in (TRUE_WORDS, FALSE_WORDS) if self.positive & set(words) for word in words
            }
            strays = rest if len(rest | labels_negatives) > 1 else rest & alike
        if strays:
            raise self.refusal(
                strays, f"is not the positive ({listing(self.outcome.positive)}) or one clear negative"
            )
        return self.positive

    def refusal(self, strays: set[str], fault: str) -> AuditError:
        role = self.role
        by_rows = sorted(self.folded, key=lambda text: (-self.rows[text], text))
        odd = [trim(text) for text in reversed(by_rows) if self.folded[text] in strays]
        numeric = all(re.fullmatch(r"-?\d*[.,]?\d+(e-?\d+)?", key) for key in self.values)
        cures = [
            f"Name the values in {role}.positive, {role}.negative or {role}.missing, or correct the data."
        ]
        if numeric and role == "prediction":
            cures.append(
                "If these are scores, use `score: "
                f"{{column: {self.outcome.column}, threshold: ...}}` instead."
            )
        if len(self.values) > 2:
            cures.append(
                "For more than two classes, set `task: multiclass`"
                + ("; for amounts, `task: regression`." if numeric else ".")
            )
        return AuditError(
            f"The {role} {quoted(self.outcome.column)} holds {listing(odd, 5)}, which {fault}. "
            f"Values seen: {listing(map(trim, by_rows))}. {' '.join(cures)}"
        )


def _multiclass(truth: _Column | None, predictions: Mapping[str, _Column]) -> Classes:
    """The classes are those of the label and the audited prediction. No other model may add one."""
    columns = [column for column in (truth, predictions.get(AUDITED)) if column]
    spelled: dict[str, dict[str, float]] = {}
    for column in columns:
        for text, key in column.folded.items():
            rows = spelled.setdefault(key, {})
            rows[text] = rows.get(text, 0) + column.rows[text]
    if len(spelled) > limits.CLASSES:
        raise AuditError(
            f"Label and prediction hold at least {len(spelled):,} classes, and the limit is "
            f"{limits.CLASSES}. "
            "Merge rare classes or, if these are amounts, set `task: regression`."
        )
    values = [column.values for column in columns]
    if len(values) == 2 and all(values) and not values[0] & values[1]:
        raise AuditError(
            f"The label holds {listing(sorted(values[0]))} and the prediction {listing(sorted(values[1]))}: "
            "no class is in both. Write the classes the same way in each."
        )
    classes = {key: code for code, key in enumerate(sorted(spelled, key=natural_order))}
    names = {key: commonest(spelled[key]) for key in classes}
    for column in predictions.values():
        if strays := column.values - set(classes):
            raise AuditError(
                f"The {column.role} {quoted(column.outcome.column)} holds {listing(sorted(strays))}, which "
                f"is none of the classes ({listing(names.values())}). Correct it, or list it in "
                f"{column.role}.missing."
            )
    label_only, prediction_only = (
        tuple(names[key] for key in classes if key not in other) if len(values) == 2 else ()
        for other in (values[-1], values[0])
    )
    return Classes(
        truth.coded(classes) if truth else {},
        {key: column.coded(classes) for key, column in predictions.items()},
        tuple(names.values()),
        only_in_label=label_only,
        only_in_prediction=prediction_only,
    )
