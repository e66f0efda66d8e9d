"""The keys of a config, and what their names refer to."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from audit.catalog.metrics import ALIASES, METRICS, Metric, capped, outcome_metric, stand_in
from audit.common.text import fold
from audit.config.sections import (
    OVERALL,
    Against,
    Alternatives,
    Attribute,
    Caps,
    ClassColumnKey,
    Covariates,
    Data,
    Expect,
    FailOn,
    Gate,
    Measure,
    Model,
    OtherModel,
    Outcome,
    Ranking,
    Report,
    Rule,
    Scan,
    ScoreKey,
    Section,
    StagesKey,
    Waiver,
    Words,
    attribute_mapping,
    changed_default,
    described,
    short_for,
)
from audit.config.types import FileName, Name, Text, Texts, Whole, as_list

PAY_STATUTES = ("uk_gender_pay_gap", "eu_pay_transparency")
STATUTES = ("nyc_ll144", *PAY_STATUTES)


class Config(Section):
    """A bias-audit config."""

    name: FileName = described("Names folders and model card blocks. Default: the config's stem.", "audit")
    title: Text | None = described("Heads the report.")
    guessed: Texts = described("What `init` guessed. The audit cannot pass until this key is deleted.", ())
    model: Model = described(
        "Its `name`, `version`, `owner`, `intended_use`, `limitations` and `in_use_since`.", Model()
    )
    extends: Texts = described("Presets or configs to inherit from.", ())
    task: Literal["binary", "multiclass", "regression"] = described("What the model predicts.", "binary")
    data: Annotated[Data, BeforeValidator(short_for("path"), Text | Data)] = described(
        "Where the rows are.", Data()
    )
    label: ClassColumnKey | None = described("The column of true outcomes. Optional.")
    prediction: ClassColumnKey | None = described("The column of the decisions.")
    score: ScoreKey | None = described("A column of scores.")
    positive_is: Literal["favorable", "adverse"] | None = described("What a positive means for the person.")
    attributes: Annotated[
        dict[Name, Attribute], BeforeValidator(attribute_mapping, Texts | dict[str, Attribute | None])
    ] = described("The protected attributes: a list of columns, or each name with its options.", {})
    intersections: tuple[tuple[Name, ...], ...] = described(
        "Attributes to cross, such as `[[race, sex]]`.", ()
    )
    rules: tuple[Rule, ...] = described("The limits to check.", ())
    gate: Gate = described("When a breach fails.", Gate())
    expect: Expect = described("What the data must meet, or the verdict is incomplete.", Expect())
    waivers: tuple[Waiver, ...] = described("Breaches that are accepted until a date.", ())
    min_group_size: Whole = described("The rows that a group needs.", 30)
    min_denominator: Whole = described("The cases that a figure needs.", 5)
    min_group_share: Annotated[float, Field(ge=0, lt=1)] = described(
        "Groups under this share of the rows are shown, and not judged.", 0.0
    )
    missing_group: Literal["warn", "not_judged"] = described(
        "What a breach among the rows of unknown group does.", "warn"
    )
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = described("Of intervals and tests.", 0.95)
    beta: Annotated[float, Field(gt=0, le=1000)] | Literal["observed"] = described(
        "For `f_beta`: a number, or `observed` for predicted over actual positives.", 1.0
    )
    trend: Literal["day", "week", "month", "quarter", "year"] | None = described(
        "Repeats the audit in each period."
    )
    scan: Scan | None = described("Searches for subgroups that are worse off.")
    history: Name | None = described("A folder that keeps every run.")
    report: Report = described("Its paper, logo and sign-off.", Report())
    words: Words = described("What the report calls things.", Words())
    unknown_names: Literal["note", "missing"] = changed_default(
        "Whether a name such as Unknown is the `missing` group, or is judged with a `note`.",
        "note",
        "missing",
    )
    segments: Annotated[tuple[Texts, ...], BeforeValidator(as_list, Text | list[Texts])] = described(
        "Columns, or lists of columns, within whose values the audit is repeated.", ()
    )
    stages: StagesKey | None = described("The steps of a funnel, in place of a prediction.")
    ranking: Ranking | None = described("Ranked lists, in place of a prediction.")
    outcomes: dict[Name, Annotated[Outcome, BeforeValidator(short_for("column"), Text | Outcome)]] = (
        described("Numbers that people get, such as a price. Each is a metric.", {})
    )
    cap: Caps = described("Caps a regression's `error` or `value`.", Caps())
    champion: OtherModel | None = described(
        "The `prediction`, `score` or `outcomes` of the model that is being replaced."
    )
    explain: Covariates = described("Columns that may account for a gap.", ())
    alternatives: Alternatives | None = described("Other cut-offs and models to try under the same rules.")

    @property
    def has_decision(self) -> bool:
        return bool(self.prediction or self.stages or (self.score and self.score.cutoffs))

    @property
    def statute(self) -> str | None:
        """The law whose preset this config extends, known by the notice that the preset brings."""
        return next((name for name in STATUTES if name in self.report.notices), None)

    @property
    def reports_pay(self) -> bool:
        return self.statute in PAY_STATUTES

    @property
    def groupings(self) -> list[tuple[str, ...]]:
        """Every attribute and intersection, each once."""
        every: list[tuple[str, ...]] = [(name,) for name in self.attributes]
        for parts in self.intersections:
            names = tuple(self.attribute_name(part) or part for part in parts)
            if set(names) not in map(set, every):
                every.append(names)
        return every

    def attribute_name(self, typed: str) -> str | None:
        return next((name for name in self.attributes if fold(name) == fold(typed)), None)

    def column_of(self, name: str) -> str:
        return self.options_of(name).column or name

    def options_of(self, name: str) -> Attribute:
        """A control or scan column that is no attribute has no options."""
        return self.attributes.get(name) or Attribute()

    def dimension(self, typed: str) -> str:
        """A control or scan column as an attribute's name where it is one, so that its bins apply."""
        by_column = (name for name in self.attributes if fold(self.column_of(name)) == fold(typed))
        return self.attribute_name(typed) or next(by_column, typed)

    @property
    def scanned(self) -> list[str]:
        if not self.scan:
            return []
        columns = self.scan.columns or tuple(self.attributes)
        return list(dict.fromkeys(self.dimension(c if isinstance(c, str) else c.column) for c in columns))

    @property
    def segmentations(self) -> list[tuple[str, ...]]:
        named = (tuple(map(self.dimension, columns)) for columns in self.segments)
        return list({frozenset(map(fold, names)): names for names in named}.values())

    def controls(self, rule: Rule) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.dimension, rule.controls)))

    def factors(self, rule: Rule) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.dimension(factor.column) for factor in rule.adjust))

    def held_fixed(self, rule: Rule) -> tuple[str, ...]:
        """What a rule allows for, in either way."""
        return *self.controls(rule), *self.factors(rule)

    def grouping(self, typed: tuple[str, ...]) -> tuple[str, ...] | None:
        """The grouping that an entry of a rule's `by` names. The whole data set is ()."""
        names = {self.attribute_name(part) for part in typed}
        found = next((grouping for grouping in self.groupings if set(grouping) == names), None)
        return () if found is None and tuple(map(fold, typed)) == (OVERALL,) else found

    def groupings_of(self, rule: Rule) -> list[tuple[str, ...]]:
        if rule.by is not None:
            chosen = [grouping for grouping in map(self.grouping, rule.by) if grouping is not None]
        else:
            chosen = [
                grouping
                for grouping in self.groupings
                if not set(self.held_fixed(rule)) & set(grouping)
                and (rule.metric != "representation" or self.population(grouping))
            ]
        return list(dict.fromkeys([*chosen, ()] if "change" in rule.limits else chosen))

    def population(self, grouping: tuple[str, ...]) -> dict[str, float]:
        if len(grouping) != 1:
            return {}
        options = self.options_of(grouping[0])
        return {options.key(group): share for group, share in options.population.items()}

    def reference(self, grouping: tuple[str, ...]) -> tuple[str, ...] | None:
        """The folded name of the named reference, if every attribute of the grouping names one."""
        keys = tuple(o.key(o.reference) for o in map(self.options_of, grouping) if o.reference)
        return keys if len(keys) == len(grouping) else None

    def against(self, rule: Rule, grouping: tuple[str, ...]) -> Against:
        if rule.against:
            return rule.against
        if any(self.options_of(name).overlaps for name in grouping):
            return "rest"
        return "reference" if self.reference(grouping) else "best"

    def within(self, metric: Metric) -> Literal["list", "pair"] | None:
        """What the groups are compared within, by the design of the data."""
        if metric.of_lists == "items":
            return "list"
        return "pair" if self.data.pair and not metric.is_share else None

    def fail_on(self, rule: Rule | None) -> FailOn:
        return (rule and rule.fail_on) or self.gate.fail_on

    def limits(self, rule: Rule) -> dict[Measure, tuple[float | None, float | None]]:
        """The rule's limits, without the side that is better for the group where only harm is a breach."""
        direction, limits = self.direction(self.metric(rule.metric)), {}
        for measure, (low, high) in rule.limits.items():
            if direction and (measure == "change" or rule.side == "worse"):
                low, high = (low, None) if direction > 0 else (None, high)
            if (low, high) != (None, None):
                limits[measure] = low, high
        return limits

    def metric(self, name: str) -> Metric:
        """A metric of the catalog, or an outcome."""
        if name in METRICS:
            metric = capped(METRICS[name], self.cap.error, self.cap.value)
            if self.ranking and metric.of_lists:
                return replace(metric, title=re.sub(r"\bk\b", str(self.ranking.k), metric.title))
            return replace(metric, unit=self.words.unit) if self.words.unit and metric.is_amount else metric
        for own, outcome in self.outcomes.items():
            if fold(own) == fold(name):
                return outcome_metric(own, **outcome.model_dump())
        return stand_in(name)

    def under(self, other: OtherModel) -> "Config":
        """The same audit of another model's output."""
        columns = {fold(name): column for name, column in other.outcomes.items()}
        outcomes = {
            name: outcome.model_copy(update={"column": columns.get(fold(name), outcome.column)})
            for name, outcome in self.outcomes.items()
        }
        own = other if other.prediction or other.score or other.stages else self
        return self.model_copy(
            update={
                "prediction": own.prediction,
                "score": own.score,
                "stages": own.stages,
                "outcomes": outcomes,
            }
        )

    def knows(self, name: str) -> bool:
        return name in METRICS or fold(name) in map(fold, self.outcomes)

    def harm_direction(self, metric: Metric) -> int:
        """As `direction`, but 0 for a rate of mistakes that are all in the person's favour."""
        lenient = {
            "adverse": ("false_negative_rate", "recall"),
            "favorable": ("false_positive_rate", "specificity"),
        }
        if self.task == "binary" and metric.name in lenient.get(self.positive_is or "", ()):
            return 0
        return self.direction(metric)

    def direction(self, metric: Metric) -> int:
        """1 where higher is better, -1 where lower is, and 0 where neither is known to be."""
        if metric.of_lists == "items" and self.positive_is == "adverse":  # as in a queue of suspects
            return -1
        if metric.better != "outcome":
            return {"higher": 1, "lower": -1, "neither": 0}[metric.better]
        flipped = metric.name == "mean_score" and self.score is not None and self.score.reversed
        return {"favorable": 1, "adverse": -1, None: 0}[self.positive_is] * (-1 if flipped else 1)

    def lacks(self, metric: Metric) -> list[str]:
        """What the metric needs and this config does not give."""
        given = {
            "label": self.label,
            "decision": self.has_decision,
            "score": self.score,
            "probability": not (self.score and self.score.reversed),
            "positive_is": self.positive_is,
            "abstention": self.has_decision and not self.stages,
            "pair": self.data.pair,
            "ranking": self.ranking,
            "relevance": self.ranking and self.ranking.relevance,
            "population": any(options.population for options in self.attributes.values()),
        }
        return [need for need in metric.needs if not given[need]]

    def metrics(self, per_class: bool = False) -> list[Metric]:
        """The metrics that exist, for the task as a whole or for one class against the rest."""
        named = {*(rule.metric for rule in self.rules), *(self.report.metrics or ())}
        # The rows without a decision are of no use to any other figure, and are kept only on request.
        names = [name for name in (*METRICS, *self.outcomes) if name != "abstention_rate" or name in named]
        return [
            metric
            for metric in map(self.metric, names)
            if (metric.is_per_class if per_class else self.task in metric.tasks) and not self.lacks(metric)
        ]

    def rule_named(self, typed: str) -> Rule | None:
        names = (fold(typed), ALIASES.get(fold(typed)))
        return next((rule for name in names for rule in self.rules if fold(rule.title) == name), None)
