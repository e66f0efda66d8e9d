"""Turns the values of the label and the prediction into classes. Nothing unexpected is let through."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from audit.config.schema import Config, Outcome
from audit.errors import AuditError
from audit.tally import limits
from audit.tally.groups import MISSING, commonest, fold_value
from audit.text import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS, fold, listing, natural_order, quoted, trim

Spellings = Mapping[str, float]
_FROM_THE_QUERY = {"": MISSING, "0": 0, "1": 1}


@dataclass(frozen=True)
class Outcomes:
    """The class of each spelling, or MISSING. In a binary task 1 is positive."""

    label: dict[str, int]
    prediction: dict[str, int]
    classes: tuple[str, ...] = ()
    never_positive: list[str] = field(default_factory=list)  # columns that lack the `positive` they name


def find_outcomes(
    config: Config, labels: Spellings, predictions: Spellings, decimal_commas: bool
) -> Outcomes:
    label, prediction = config.label, config.prediction
    if config.task == "regression":
        return Outcomes(_FROM_THE_QUERY, _FROM_THE_QUERY)
    shares = bool(label and prediction and not prediction.positive)
    if label and prediction and shares:
        inherited = {"positive": label.positive, "negative": label.negative}
        prediction = prediction.model_copy(
            update=inherited | {"missing": prediction.missing or label.missing}
        )
    columns = {
        role: _Column(role, outcome, rows, decimal_commas)
        for role, outcome, rows in (("label", label, labels), ("prediction", prediction, predictions))
        if outcome
    }
    if config.task == "multiclass":
        return _multiclass(columns)
    codes, negative = {"label": _FROM_THE_QUERY, "prediction": _FROM_THE_QUERY}, set[str]()
    for role, column in columns.items():
        positive = column.positives(negative if shares else set())
        negative = column.values - positive
        codes[role] = column.coded({key: int(key in positive) for key in column.values})
    never = [
        c.outcome.column
        for role, c in columns.items()
        if c.outcome.positive and 1 not in codes[role].values()
    ]
    return Outcomes(codes["label"], codes["prediction"], never_positive=never)


class _Column:
    def __init__(self, role: str, outcome: Outcome, rows: Spellings, decimal_commas: bool) -> None:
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


def _multiclass(columns: Mapping[str, _Column]) -> Outcomes:
    spelled: dict[str, dict[str, float]] = {}
    for column in columns.values():
        for text, key in column.folded.items():
            rows = spelled.setdefault(key, {})
            rows[text] = rows.get(text, 0) + column.rows[text]
    if len(spelled) > limits.CLASSES:
        raise AuditError(
            f"Label and prediction hold at least {len(spelled):,} classes, and the limit is "
            f"{limits.CLASSES}. "
            "Merge rare classes or, if these are amounts, set `task: regression`."
        )
    values = [column.values for column in columns.values()]
    if len(values) == 2 and all(values) and not values[0] & values[1]:
        raise AuditError(
            f"The label holds {listing(sorted(values[0]))} and the prediction {listing(sorted(values[1]))}: "
            "no class is in both. Write the classes the same way in each."
        )
    classes = {key: code for code, key in enumerate(sorted(spelled, key=natural_order))}
    label, prediction = (
        columns[role].coded(classes) if role in columns else {} for role in ("label", "prediction")
    )
    return Outcomes(label, prediction, tuple(commonest(spelled[key]) for key in classes))
