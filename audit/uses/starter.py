"""`init`: looks at a data file and writes a commented config that runs as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from audit.config.loader import data_options
from audit.config.schema import Data
from audit.errors import AuditError
from audit.uses.guessing import Choices, Guess, guess
from audit.uses.profile import Profile, profile


def starter_config(path: str, choices: Choices, assignments: Sequence[str]) -> tuple[str, list[str]]:
    """The config, and what was guessed in it."""
    if choices.positive_is not in (None, "favorable", "adverse"):
        raise AuditError("--positive-is takes favorable (hired, approved) or adverse (flagged as a risk).")
    data = data_options(path, assignments)
    found = guess(profile(data), choices)
    if found.count and not data.count:
        found.remarks.insert(
            -1,
            f"If each line stands for as many rows as {found.count.name} says, add --set "
            f"data.count={found.count.name}.",
        )
    return "\n".join(_Writer(data, found, choices.positive_is).lines()) + "\n", found.remarks


def _text(value: str) -> str:
    plain = re.fullmatch(r"[\w./][\w ./()+-]*(?<! )", value) and value.lower() != "null"
    return value if plain else json.dumps(value, ensure_ascii=not value.isprintable())


def _list(values: Sequence[str]) -> str:
    return f"[{', '.join(map(_text, values))}]"


@dataclass(frozen=True)
class _Writer:
    data: Data
    found: Guess
    positive_is: str | None

    def lines(self) -> Iterator[str]:
        yield "# A starting point from `bias-audit init`. Check each line that says it is guessed."
        yield "# Paths are relative to this file, so save it in the folder where init ran."
        yield f"title: {_text(Path(self.data.path or '').stem)}"
        for part in (self._data, self._outcomes, self._attributes, self._rules):
            yield from part()

    def _data(self) -> Iterator[str]:
        options = self.data.model_dump(exclude_defaults=True)
        if self.found.count and not self.data.count:
            yield (
                "# If this is a table of counts, data needs `count: "
                f"{_text(self.found.count.name)}` beside its `path`."
            )
        if len(options) == 1:
            yield f"data: {_text(options['path'])}"
            return
        yield "data:"
        for key, value in options.items():
            yield f"  {key}: {_list(value) if isinstance(value, tuple) else _text(str(value))}"

    def _outcomes(self) -> Iterator[str]:
        found = self.found
        if found.task != "binary":
            yield f"task: {found.task}  # guessed from the values"
        yield ""
        for role, meaning in (("label", "the true outcome"), ("prediction", "the model's decision")):
            if column := getattr(found, role):
                positive = found.positive.get(role)
                value = (
                    f"{{column: {_text(column.name)}, positive: {_text(positive)}}}"
                    if positive
                    else _text(column.name)
                )
                doubt = "; which value is positive is guessed" * bool(positive)
                yield f"{role}: {value}  # {meaning}{self._guessed(column)}{doubt}"
        if score := found.score:
            if found.threshold:
                yield f"score:\n  column: {_text(score.name)}  # the model's score{self._guessed(score)}"
                yield f"  threshold: {found.threshold}  # guessed: put in the cut-off that is really used"
            else:
                yield f"score: {_text(score.name)}  # the model's score{self._guessed(score)}"
        if self.positive_is:
            yield f"positive_is: {self.positive_is}"
        elif found.task == "binary":
            yield "# Say what a positive means for the person. It is never guessed."
            yield "# positive_is: favorable  # hired or approved; or adverse: flagged as a risk"

    def _attributes(self) -> Iterator[str]:
        yield "\nattributes:  # give one a `reference` to compare its groups with that group"
        for column in self.found.attributes:
            options = (
                [f"bins: [{', '.join(f'{edge:g}' for edge in bins)}]"]
                if (bins := self.found.bins.get(column.name))
                else []
            )
            options += (
                [f"missing: {_list(unknown)}"] if (unknown := self.found.missing.get(column.name)) else []
            )
            yield (
                f"  {_text(column.name)}: "
                f"{{{', '.join(options)}}}{'  # guessed' * (column in self.found.guessed)}"
            )
        if len(self.found.attributes) > 1:
            yield f"# intersections: [{_list([column.name for column in self.found.attributes[:2]])}]"

    def _rules(self) -> Iterator[str]:
        found = self.found
        decides, labelled = bool(found.prediction or found.threshold), bool(found.label)
        yield "\nrules:  # starters: choose the metrics that match the harm that you care about"
        if found.task == "regression":
            metric = "mae" if decides and labelled else "mean_prediction" if decides else "mean_label"
            yield f"  - {{metric: {metric}, min_ratio: 0.8, max_ratio: 1.25, against: rest}}"
        elif decides and labelled and found.task == "multiclass":
            yield "  - {metric: accuracy, min_ratio: 0.8}"
        elif decides and labelled:
            yield (
                "  - {metric: recall, min_ratio: "
                "0.8}  # actual positives are found about as often in every group"
            )
            yield (
                "  - {metric: false_positive_rate, max_ratio: 1.25, ignore_gap_below: "
                "0.01}  # false alarms too"
            )
        elif not (decides and self.positive_is):
            metric = "selection_rate" if decides else "prevalence"
            yield f"  - {{metric: {metric}, min_ratio: 0.8, max_ratio: 1.25, against: rest}}"
        if decides and self.positive_is and found.task != "regression":
            yield "  - {metric: favorable_rate, min_ratio: 0.8}  # the four-fifths rule"
        if found.score and labelled:
            yield "  - {metric: auc, max_difference: 0.05}  # the score ranks about as well in every group"

    def _guessed(self, column: Profile) -> str:
        return " (guessed)" * (column in self.found.guessed)
