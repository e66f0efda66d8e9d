"""`init`: looks at a data file and writes a commented config that runs as it is."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.text import listing
from audit.config.loader import data_options
from audit.config.sections import Data
from audit.starter import hints
from audit.starter.answers import meaningful
from audit.starter.draft import Choices, Draft, Setting
from audit.starter.guessing import ROLES, guess
from audit.starter.rules import masked_gaps, starter_rules
from audit.starter.sample import read_sample
from audit.starter.spelling import items, mapping, text


def starter_config(path: str, choices: Choices, assignments: Sequence[str] = ()) -> tuple[str, list[str]]:
    """The config, and what was guessed in it."""
    _check(choices)
    data = data_options(path, assignments).model_copy(update={"where": choices.where})
    choices = replace(choices, count=choices.count or data.count)
    sample = read_sample(data, choices.columns)
    draft = guess(sample, choices)
    writer = _Writer(data.model_copy(update={"count": draft.count, "id": draft.id}), draft)
    roles = {column.name for role in ROLES if (column := getattr(draft, role))}
    unused = [name for name in sample.headings if name not in roles | draft.used]
    remarks = [
        *draft.remarks,
        f"Save the config (bias-audit init ... > audit.yaml) and check its {', '.join(writer.guessed())}. "
        "It cannot pass until you delete its line `guessed`. Then: bias-audit run audit.yaml",
        f"Columns that it does not use: {listing(unused, len(unused))}.",
    ]
    return "\n".join(writer.lines()) + "\n", remarks


def _check(choices: Choices) -> None:
    if choices.positive_is not in (None, "favorable", "adverse"):
        raise AuditError("--positive-is takes favorable (hired, approved) or adverse (flagged as a risk).")
    if choices.threshold is not None and not math.isfinite(choices.threshold):
        raise AuditError("--threshold takes a number, such as 0.5.")
    for role in ROLES:
        if getattr(choices, role) and role in choices.without:
            raise AuditError(f"--{role} and --no-{role} contradict each other. Drop one.")


def _commented(settings: Iterable[Setting], indent: str = "") -> Iterator[str]:
    for setting in settings:
        yield from (f"{indent}# {line}" for line in (setting.about, *setting.lines))


@dataclass(frozen=True)
class _Writer:
    data: Data
    draft: Draft

    def lines(self) -> Iterator[str]:
        yield (
            "# From `bias-audit init`. Paths are relative to this file, so save it in the folder where init "
            "ran."
        )
        yield f"guessed: {items(self.guessed())}  # check these, then delete this line"
        yield f"title: {text(Path(self.data.path or '').stem or 'Audit')}"
        for part in (self._data, self._outcomes, self._attributes, self._rules):
            yield from part()
            yield ""
        yield from hints.words(self.draft)

    def guessed(self) -> list[str]:
        draft, choices = self.draft, self.draft.choices
        unsure = {role for role, own in draft.answers.items() if not (own.is_usual or own.is_chosen)}
        keys = {
            "data": (draft.count and not choices.count) or draft.id,
            "task": draft.task != "binary",
            **{role: draft.is_guessed(role) or role in unsure for role in ROLES},
            "threshold": draft.cutoff and choices.threshold is None,
            "outcomes": draft.outcome,
            "positive_is": draft.positive_is != choices.positive_is,
            "attributes": not choices.attributes,
            "rules": True,
        }
        return [key for key, is_guessed in keys.items() if is_guessed]

    def _data(self) -> Iterator[str]:
        options = self.data.model_dump(exclude_defaults=True)
        optional = list(hints.data_hints(self.draft))
        if len(options) == 1 and not optional:
            yield f"data: {text(options['path'])}"
            return
        yield "data:"
        for key, value in options.items():
            guessed = key == "count" and not self.draft.choices.count
            written = items(value) if isinstance(value, tuple) else text(str(value))
            yield f"  {key}: {written}" + "  # guessed: each line stands for this many rows" * guessed
        yield from _commented(optional, "  ")

    def _outcomes(self) -> Iterator[str]:
        draft = self.draft
        if draft.outcome:
            name, options = draft.outcome
            yield f"outcomes:\n  {name}: {mapping(**options)}  # guessed"
            return
        if draft.task != "binary":
            yield f"task: {draft.task}  # guessed from the values"
        if draft.label:
            yield self._column("label", "the true outcome")
        if draft.stages and draft.stages_decide:
            yield f"{draft.stages.lines[0]}  # guessed: each step is judged, and so is the whole"
        elif draft.selected:
            yield f"prediction: {mapping(count=text(draft.selected))}  # how many of each line were selected"
        elif draft.prediction:
            yield self._column("prediction", "the decision to audit")
            yield from _commented(filter(None, [draft.stages]))
        yield from self._score()
        yield from _commented(hints.champion_hints(draft))
        if draft.positive_is:
            yield f"positive_is: {draft.positive_is}"
        elif draft.task == "binary":
            yield "# Say what a positive means for the person, favorable (hired) or adverse (flagged)."
            yield "# init writes sharper rules with --positive-is."
            yield f"# positive_is: {draft.likely_positive_is}"

    def _column(self, role: str, meaning: str) -> str:
        draft = self.draft
        column, answers = getattr(draft, role), draft.answers.get(role)
        known = answers.positive + answers.negative if answers else meaningful(column)
        missing = [spelling for key, spelling in column.spelled.items() if key not in known]
        if draft.task == "regression":
            missing = [column.spelled[key] for key in column.texts]
        elif not answers:  # a class may well be called Pending
            missing = []
        positive = negative = None
        # A prediction with no values of its own would take the label's.
        if answers and not all(each.is_usual for each in draft.answers.values()):
            positive = items(column.spelled.get(key, key) for key in answers.positive or ("1",))
            if len(answers.negative) > 1 or (answers.negative and len(answers.positive) != 1):
                negative = items(column.spelled.get(key, key) for key in answers.negative)
        value = text(column.name)
        if positive or missing:
            value = mapping(
                column=value,
                positive=positive,
                negative=negative,
                missing=items(missing) if missing else None,
            )
        doubt = answers and not (answers.is_usual or answers.is_chosen)
        return f"{role}: {value}  # {meaning}{self._guessed(role)}" + "; its positive is guessed" * bool(
            doubt
        )

    def _score(self) -> Iterator[str]:
        draft = self.draft
        if not draft.score:
            return
        column = f"{text(draft.score.name)}  # the model's score{self._guessed('score')}"
        if not (draft.cutoff or draft.score_is_reversed):
            yield f"score: {column}"
            return
        yield f"score:\n  column: {column}"
        if draft.cutoff:
            guessed = draft.choices.threshold is None
            yield f"  {draft.cutoff}" + "  # guessed: put in the cut-off that is really used" * guessed
        if draft.score_is_reversed:
            yield "  positive_when: at_most  # guessed: the positives have the lower scores"

    def _attributes(self) -> Iterator[str]:
        draft = self.draft
        yield "attributes:  # give one a `reference` to compare its groups with that group"
        references = masked_gaps(draft)
        for name, options in draft.attributes.items():
            written = mapping(**options, reference=text(references[name]) if name in references else None)
            yield f"  {text(name)}: {written}" + "  # guessed" * (not draft.choices.attributes)
        if draft.spare_attributes:
            spare = [
                f"{text(name)}: {mapping(**options)}" for name, options in draft.spare_attributes.items()
            ]
            yield from _commented([Setting("These could be audited too:", spare)], "  ")
        yield from _commented(hints.scope_hints(draft))

    def _rules(self) -> Iterator[str]:
        yield "rules:  # starters: choose the metrics that match the harm that you care about"
        for rule, about in starter_rules(self.draft):
            yield f"  - {{{rule}}}  # {about}"
        if self.draft.score and not self.draft.stages:
            yield "alternatives: {cutoffs: auto}  # shows whether another cut-off would narrow a gap"

    def _guessed(self, role: str) -> str:
        return " (guessed)" * self.draft.is_guessed(role)
