"""The keys of a config. Descriptions show in an editor, through `bias-audit schema config`."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from audit.catalog import ALIASES, METRICS, Metric, is_per_class
from audit.config.types import (
    Day,
    Encoding,
    FileName,
    MetricName,
    Name,
    Positive,
    Share,
    Text,
    Texts,
    Timezone,
    Variable,
    Whole,
    as_list,
)
from audit.text import fold

Measure = Literal["value", "ratio", "difference"]
Against = Literal["reference", "best", "rest"]
Severity = Literal["fail", "warn"]
OVERALL = "overall"


def _key(description: str, default: Any = None, **options: Any) -> Any:
    return Field(default, description=description, **options)


def _short_for(key: str) -> Callable[[Any], Any]:
    return lambda value: value if isinstance(value, dict | BaseModel) else {key: value}


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True, defer_build=True
    )


class Model(Section):
    name: Text | None = None
    version: Text | None = None
    owner: Text | None = None
    intended_use: Text | None = None
    limitations: Text | None = None
    in_use_since: Text | None = None


class Date(Section):
    column: Name
    format: Name | None = _key("A strptime format, such as %d/%m/%Y.")
    timezone: Timezone = _key("The zone whose days make the periods and the window.", "UTC")


class Join(Section):
    key: Name = _key("The column that both sources share.", ...)
    path: Name | None = None
    table: Name | None = None
    sheet: Name | None = None
    encoding: Encoding | None = _key("Default: that of the data.")


class Data(Section):
    path: Name | None = _key("A file, a folder or a glob, relative to this config.")
    sheet: Name | None = None
    encoding: Encoding = "utf-8"
    header_names: Texts | None = _key("Column names, for a file with no header.")
    skip_lines: Whole = 0
    url_env: Variable | None = _key("The environment variable that holds a PostgreSQL URL.")
    table: Name | None = None
    engine: Literal["spark"] | None = None
    where: Name | None = _key("One SQL condition on the columns.")
    count: Name | None = _key("A column of repeats, for a table that is already aggregated.")
    weight: Name | None = _key("A column of sampling weights.")
    date: Annotated[Date, BeforeValidator(_short_for("column"), Text | Date)] | None = None
    join: Join | None = _key("A second source that holds attributes.")
    description: Text | None = None


class Outcome(Section):
    column: Name
    positive: Texts = ()
    negative: Texts = ()
    missing: Texts = ()


class Score(Section):
    column: Name
    threshold: float | Literal["median"] | None = None
    top_k: Annotated[int, Field(ge=1)] | None = None
    top_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    positive_when: Literal["at_least", "above", "at_most", "below"] | None = None

    @property
    def cutoffs(self) -> list[str]:
        return [key for key in ("threshold", "top_k", "top_share") if getattr(self, key) is not None]

    @property
    def comparison(self) -> Literal["at_least", "above", "at_most", "below"]:
        return self.positive_when or ("above" if self.threshold == "median" else "at_least")

    @property
    def reversed(self) -> bool:
        return self.comparison in ("at_most", "below")


class Attribute(Section):
    column: Name | None = _key("Default: the attribute's name.")
    reference: Name | None = _key("The group that the others are compared with.")
    bins: Annotated[tuple[float, ...], BeforeValidator(as_list)] = _key("Rising edges, such as [25, 45].", ())
    values: dict[Name, Texts] = _key("Each group with its spellings.", {})
    missing: Texts = _key("Spellings that mean unknown.", ())
    population: dict[Name, Annotated[float, Field(gt=0, le=1)]] = _key("Each group's expected share.", {})

    @property
    def bin_names(self) -> list[str]:
        edges = [fold(repr(edge)) for edge in self.bins]
        return [f"<{edges[0]}", *(f"{a}-<{b}" for a, b in pairwise(edges)), f"{edges[-1]}+"] if edges else []

    def key(self, spelling: str) -> str:
        """The folded name of the group that a spelling in the config stands for."""
        folded = fold(spelling)
        return next(
            (fold(group) for group, texts in self.values.items() if folded in map(fold, texts)), folded
        )


def _attributes(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: {} if options is None else options for name, options in value.items()}
    names = as_list(value)
    if not all(isinstance(name, str | int) for name in names):
        raise ValueError("give a list of columns, or a mapping such as {sex: {reference: Male}, race: {}}.")
    return {name: {} for name in names}


class Rule(Section):
    metric: MetricName
    name: Name | None = _key("Default: the metric.")
    min: float | None = None
    max: float | None = None
    min_ratio: Annotated[float, Field(ge=0)] | None = None
    max_ratio: Positive | None = None
    max_difference: Annotated[float, Field(ge=0)] | None = None
    ignore_gap_below: Positive | None = _key("A smaller difference is no breach of a ratio limit.")
    by: Annotated[tuple[Texts, ...], BeforeValidator(as_list, Text | list[Texts])] | None = _key(
        "Attributes, intersections or overall. Default: every attribute and intersection."
    )
    against: Against | None = None
    severity: Severity = "fail"
    control: Name | None = _key("A column to compare within, such as the job.")
    class_: Name | None = _key("Multiclass only. Default: each class.", alias="class")
    rationale: Text | None = None
    adverse_impact: bool = _key("Adds Z, Fisher's exact p and the shortfall to each ratio.", False)

    @property
    def title(self) -> str:
        return self.name or self.metric

    @property
    def limits(self) -> dict[Measure, tuple[float | None, float | None]]:
        """The lower and upper limit of each measure that the rule limits."""
        gap = self.max_difference
        every: dict[Measure, tuple[float | None, float | None]] = {
            "value": (self.min, self.max),
            "ratio": (self.min_ratio, self.max_ratio),
            "difference": (None if gap is None else -gap, gap),
        }
        return {measure: ends for measure, ends in every.items() if ends != (None, None)}


class Gate(Section):
    fail_on: Literal["breach", "conclusive_breach", "not_proven"] = "breach"
    baseline_tolerance: Annotated[float, Field(ge=0)] = 0.0


class Expect(Section):
    min_rows: Whole | None = None
    max_excluded_share: Share = 0.05
    max_unjudged_share: Share = 0.25
    groups: dict[Name, Texts] = _key("For each attribute, the groups that must appear.", {})
    max_gap_days: Annotated[int, Field(ge=1)] | None = None


class Waiver(Section):
    rule: Name
    group: dict[Name, Text | None] | None = _key("Default: every group.")
    measure: Measure | None = _key("Default: every kind of limit in the rule.")
    reason: Name
    approved_by: Name
    expires: Day = _key("The last valid day.", ...)
    up_to: float | None = _key("The worst figure covered.")


class Scan(Section):
    columns: Texts | None = _key("Default: the attributes.")
    metric: MetricName = "error_rate"
    class_: Name | None = Field(None, alias="class")
    depth: Annotated[int, Field(ge=1)] = 2


class Notice(Section):
    """Wording from a law or a policy, printed in the report."""

    title: Text
    text: Text
    citation: Text | None = None
    without_auditor: Text | None = _key("Printed unless report.auditor is set.")


class Report(Section):
    metrics: Annotated[tuple[MetricName, ...], BeforeValidator(as_list)] | None = None
    paper: Literal["a4", "letter"] = "a4"
    logo: Name | None = _key("A PNG, JPEG or SVG file.")
    stylesheet: Name | None = _key("A CSS file, applied after the report's own.")
    auditor: Text | None = None
    exclusion_reason: Text | None = _key("Why min_group_share sets groups aside.")
    attach_result: bool = True
    impact_tables: bool = _key("Adds tables of selection rates and impact ratios.", False)
    notices: dict[Name, Notice] = {}


OutcomeKey = Annotated[Outcome, BeforeValidator(_short_for("column"), Text | Outcome)]


class Config(Section):
    """A bias-audit config."""

    name: FileName = _key("Names folders and model card blocks. Default: the config's stem.", "audit")
    title: Text | None = None
    model: Model = Model()
    extends: Texts = _key("Presets or configs to inherit from.", ())
    task: Literal["binary", "multiclass", "regression"] = "binary"
    data: Annotated[Data, BeforeValidator(_short_for("path"), Text | Data)] = Data()
    label: OutcomeKey | None = _key("The column of true outcomes.")
    prediction: OutcomeKey | None = _key("The column of the model's decisions.")
    score: Annotated[Score, BeforeValidator(_short_for("column"), Text | Score)] | None = None
    positive_is: Literal["favorable", "adverse"] | None = _key("What a positive means for the person.")
    attributes: Annotated[
        dict[Name, Attribute], BeforeValidator(_attributes, Texts | dict[str, Attribute | None])
    ] = _key("The protected attributes.", {})
    intersections: tuple[tuple[Name, ...], ...] = ()
    rules: tuple[Rule, ...] = ()
    gate: Gate = Gate()
    expect: Expect = _key("What the data must meet, or the verdict is incomplete.", Expect())
    waivers: tuple[Waiver, ...] = ()
    min_group_size: Whole = 30
    min_denominator: Whole = 5
    min_group_share: Annotated[float, Field(ge=0, lt=1)] = _key("Smaller groups are set aside.", 0.0)
    missing_group: Literal["warn", "not_judged"] = "warn"
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    beta: Annotated[float, Field(gt=0, le=1000)] | Literal["observed"] = 1.0
    trend: Literal["day", "week", "month", "quarter", "year"] | None = None
    scan: Scan | None = _key("Searches for subgroups that are worse off.")
    history: Name | None = _key("A folder that keeps every run.")
    report: Report = Report()

    @property
    def has_decision(self) -> bool:
        return bool(self.prediction or (self.score and self.score.cutoffs))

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
        return list(dict.fromkeys(map(self.dimension, self.scan.columns or self.attributes)))

    def grouping(self, typed: tuple[str, ...]) -> tuple[str, ...] | None:
        """The grouping that an entry of a rule's `by` names. The whole data set is ()."""
        names = {self.attribute_name(part) for part in typed}
        found = next((grouping for grouping in self.groupings if set(grouping) == names), None)
        return () if found is None and tuple(map(fold, typed)) == (OVERALL,) else found

    def groupings_of(self, rule: Rule) -> list[tuple[str, ...]]:
        if rule.by is not None:
            return list(dict.fromkeys(g for g in map(self.grouping, rule.by) if g is not None))
        control = rule.control and self.dimension(rule.control)
        return [
            grouping
            for grouping in self.groupings
            if control not in grouping and (rule.metric != "representation" or self.population(grouping))
        ]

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
        return rule.against or ("reference" if self.reference(grouping) else "best")

    def direction(self, metric: Metric) -> int:
        """1 where higher is better, -1 where lower is, and 0 where neither is known to be."""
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
            "population": any(options.population for options in self.attributes.values()),
        }
        return [need for need in metric.needs.split() if not given[need]]

    def metrics(self, per_class: bool = False) -> list[Metric]:
        """The metrics that exist, for the task as a whole or for one class against the rest."""
        return [
            metric
            for metric in METRICS.values()
            if (is_per_class(metric) if per_class else self.task in metric.tasks.split())
            and not self.lacks(metric)
        ]

    def rule_named(self, typed: str) -> Rule | None:
        names = (fold(typed), ALIASES.get(fold(typed)))
        return next((rule for name in names for rule in self.rules if fold(rule.title) == name), None)
