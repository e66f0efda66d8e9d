"""The sections of a config. Descriptions show in an editor, through `bias-audit schema config`."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from audit.common.text import fold
from audit.config.types import (
    Day,
    Encoding,
    MetricName,
    Name,
    NameOrNames,
    Positive,
    Share,
    Text,
    Texts,
    Timezone,
    Variable,
    Whole,
    as_list,
)

Measure = Literal["value", "ratio", "difference", "smd", "change"]
Against = Literal["reference", "best", "rest"]
Severity = Literal["fail", "warn"]
FailOn = Literal["breach", "real_gap", "conclusive_breach", "not_proven"]
OVERALL = "overall"
OTHER_GROUP = "(other)"  # what the probabilities or one-hot columns of the named groups leave over
BETWEEN_GROUPS = ("ratio", "difference", "smd")


def described(description: str, default: Any = None, **options: Any) -> Any:
    return Field(default, description=description, **options)


def changed_default(description: str, first: Any, now: Any) -> Any:
    """A stored config that lacks the key reads as `first`, and its hash depends on that. The loader writes
    `now` into every new config."""
    return described(description, first, json_schema_extra={"default": now})


def short_for(name: str) -> Callable[[Any], Any]:
    return lambda value: value if isinstance(value, dict | BaseModel) else {name: value}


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
    format: Name | None = described("A strptime format, such as %d/%m/%Y.")
    timezone: Timezone = described("The zone whose days make the periods and the window.", "UTC")


class Join(Section):
    key: Name = described("The column that both sources share.", ...)
    path: Name | None = None
    table: Name | None = None
    sheet: Name | None = None
    encoding: Encoding | None = described("Default: that of the data.")


class TestData(Section):
    reason: Name = described("Why historical data was not used.", ...)
    method: Name = described("How the data was made or obtained.", ...)


class Data(Section):
    path: Name | None = described("A file, a folder or a glob.")
    sheet: Name | None = described("Of a workbook.")
    encoding: Encoding = described("Of a text file.", "utf-8")
    header_names: Texts | None = described("Column names, for a file with no header.")
    skip_lines: Whole = described("Lines to pass over at the top of a file.", 0)
    url_env: Variable | None = described("The environment variable that holds a PostgreSQL URL.")
    table: Name | None = described("Of a database.")
    engine: Literal["spark"] | None = described("`spark`, for data that lies there.")
    where: Name | None = described("One SQL condition on the columns.")
    count: Name | None = described("A column of repeats, for a table that is already aggregated.")
    weight: Name | None = described("A column of sampling weights.")
    date: Annotated[Date, BeforeValidator(short_for("column"), Text | Date)] | None = described(
        "A column, or its `column`, `format` and `timezone` (default UTC)."
    )
    join: Join | None = described("A second source of attributes: its `key`, and its `path` or `table`.")
    description: Text | None = described("For the report.")
    cluster: Name | None = described("A column whose rows belong together, such as a person or a prompt.")
    test_data: TestData | None = described(
        "For rows that are not the model's history: the `reason`, and the `method`."
    )
    id: Name | None = described(
        "A column that tells people apart. Repeats block a pass. Only `review` shows it."
    )
    pair: Name | None = described("A column whose rows are the same but for the attribute, such as a prompt.")


class ClassColumn(Section):
    column: Name
    positive: Texts = ()
    negative: Texts = ()
    missing: Texts = ()
    count: Name | None = described(
        "For a prediction: a column that says how many of data.count were selected."
    )

    @model_validator(mode="before")
    @classmethod
    def _count_is_the_column(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("count"):
            return {**given, "column": given["count"]}
        return given


class Score(Section):
    column: Name = described("The column of scores.", ...)
    threshold: float | Literal["median"] | None = described(
        "Scores at or above this number are positive, or those above the `median`."
    )
    top_k: Annotated[int, Field(ge=1)] | None = described(
        "So many of the highest are positive, with every tie."
    )
    top_share: Annotated[float, Field(gt=0, lt=1)] | None = described(
        "This share of the highest is positive, with every tie."
    )
    positive_when: Literal["at_least", "above", "at_most", "below"] | None = described(
        "Which side of the cut-off is positive."
    )

    @property
    def cutoffs(self) -> list[str]:
        return [name for name in ("threshold", "top_k", "top_share") if getattr(self, name) is not None]

    @property
    def comparison(self) -> Literal["at_least", "above", "at_most", "below"]:
        return self.positive_when or ("above" if self.threshold == "median" else "at_least")

    @property
    def reversed(self) -> bool:
        return self.comparison in ("at_most", "below")


ClassColumnKey = Annotated[ClassColumn, BeforeValidator(short_for("column"), Text | ClassColumn)]
ScoreKey = Annotated[Score, BeforeValidator(short_for("column"), Text | Score)]


class Undecided(Section):
    column: Name
    values: Texts = described("Those that mean no decision yet at the next stage, such as Active.", ...)


class Stages(Section):
    columns: Texts = described("A yes/no column for each stage, in order.", ())
    column: Name | None = described("A column that holds the furthest stage reached.")
    order: Texts = described("That column's values in order. The first is the pool.", ())
    missing: Texts = described("Spellings that mean no decision, as an empty cell does.", ())
    undecided: Undecided | None = described(
        "The `column` and `values` of those who are still in process, and so not rejected."
    )

    @property
    def names(self) -> tuple[str, ...]:
        return self.columns or self.order[1:]


StagesKey = Annotated[Stages, BeforeValidator(short_for("columns"), Texts | Stages)]


class Ranking(Section):
    """A row is one item in one list."""

    query: Name = described("The column that tells one list from another.", ...)
    rank: Name | None = described("The item's position: the lowest comes first.")
    score: Name | None = described("In place of rank: the highest comes first.")
    relevance: Name | None = described("How good the item is, from 0 up. An empty cell is 0.")
    k: Annotated[int, Field(ge=1, le=10_000)] = described("How many items count as the top.", 10)


class OtherModel(Section):
    """Another model's output on the same rows."""

    prediction: ClassColumnKey | None = None
    score: ScoreKey | None = None
    stages: StagesKey | None = None
    outcomes: dict[Name, Name] = described("For each numeric outcome, this model's column.", {})


class Alternatives(Section):
    cutoffs: Literal["auto"] | Annotated[tuple[float, ...], BeforeValidator(as_list)] = described(
        "Up to 20 other cut-offs of the score, or `auto`.", ()
    )
    models: dict[Name, OtherModel] = described(
        "Other models by name, each with a `prediction`, a `score` or `stages`.", {}
    )
    max_accuracy_loss: Annotated[float, Field(ge=0, lt=1)] = described(
        "The accuracy that one may cost. In a regression, a share of the error.", 0.01
    )


class Outcome(Section):
    """A number that people get, such as a price. Its mean is a metric."""

    column: Name = described("The metric is its mean. An empty cell is left out of this metric only.", ...)
    per: Name | None = described("Divides by the sum of this column, as in errors per word.")
    better: Literal["higher", "lower"] | None = described("Which way is better for the person.")
    title: Text | None = described("For the report.")
    unit: Text | None = described("For the report, such as $.")
    cap: float | None = described("Larger values count as this one.")
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = described(
        "In place of the mean. 0.5 is the median."
    )
    bands: Annotated[int, Field(ge=2, le=10)] | None = described(
        "Adds each group's share of so many equal bands, such as 4."
    )
    receipt: Literal["amount", "share"] | None = described(
        "For what only some get: the `amount` among those who get any, or the `share` who do."
    )


class Caps(Section):
    error: Positive | None = described("Larger errors, either way, count as this one.")
    value: float | None = described("Larger labels and predictions count as this one in their means.")


Bins = Annotated[tuple[float, ...], BeforeValidator(as_list)]


class Covariate(Section):
    column: Name
    bins: Bins | None = described("Rising edges. [] keeps each value.")


Covariates = Annotated[
    tuple[Annotated[Covariate, BeforeValidator(short_for("column"), Text | Covariate)], ...],
    BeforeValidator(as_list),
]


class Attribute(Section):
    column: Name | None = described("Default: the attribute's name.")
    reference: Name | None = described("The group that the others are compared with.")
    bins: Bins = described("Rising edges. `[25, 45]` gives `<25`, `25-<45` and `45+`.", ())
    values: dict[Name, Texts] = described(
        "Each group with its spellings. Any other spelling is then an error.", {}
    )
    missing: Texts = described("Spellings that mean unknown.", ())
    population: dict[Name, Annotated[float, Field(gt=0, le=1)]] = described(
        "Each group's expected share, for `representation`.", {}
    )
    probabilities: dict[Name, Name] = described(
        "Each group with the column of its probability. What is left over is `(other)`.", {}
    )
    members: dict[Name, Name] = described("Groups that may overlap, each with its yes/no column.", {})
    separator: Name | None = described("What stands between several groups in one cell. They may overlap.")
    one_hot: dict[Name, Name] = described("Groups that exclude each other, each with its 0/1 column.", {})
    age_on: Day | None = described(
        "The column is a date or a year of birth, and this the day to take the age on."
    )

    @property
    def columns(self) -> dict[str, str]:
        """Each group with its own column, where the attribute has those in place of `column`."""
        return self.probabilities or self.members or self.one_hot

    @property
    def overlaps(self) -> bool:
        return bool(self.members or self.separator)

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


def attribute_mapping(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: {} if options is None else options for name, options in value.items()}
    names = as_list(value)
    if not all(isinstance(name, str | int) for name in names):
        raise ValueError("give a list of columns, or a mapping such as {sex: {reference: Male}, race: {}}.")
    return {name: {} for name in names}


class Rule(Section):
    metric: MetricName = described("A metric, or the name of an outcome.", ...)
    name: Name | None = described("Default: the metric.")
    min: float | None = described("The lowest that a group's own figure may be.")
    max: float | None = described("The highest that a group's own figure may be.")
    min_ratio: Annotated[float, Field(ge=0)] | None = described("The lowest that group ÷ reference may be.")
    max_ratio: Positive | None = described("The highest that group ÷ reference may be.")
    max_difference: Annotated[float, Field(ge=0)] | None = described(
        "The largest gap to the reference, either way."
    )
    ignore_gap_below: Positive | None = described("A smaller difference is no breach of a ratio limit.")
    by: Annotated[tuple[Texts, ...], BeforeValidator(as_list, Text | list[Texts])] | None = described(
        "Attributes, intersections or `overall`. Default: every attribute and intersection."
    )
    against: Against | None = described(
        "Default: the named `reference`, else the `best` group. `rest` is everyone else."
    )
    severity: Severity = described("What a breach does.", "fail")
    at_limit: Literal["pass", "breach"] = described("What a figure exactly on a limit is.", "pass")
    control: NameOrNames | None = described("One or more columns to compare within, such as the job.")
    adjust: Covariates = described("Columns that a regression allows for, such as grade and tenure.", ())
    class_: Name | None = described("Multiclass only. Default: each class.", alias="class")
    rationale: Text | None = described("Why this metric, for the report.")
    adverse_impact: bool = described("Adds Z, Fisher's exact p and the shortfall to each ratio.", False)
    side: Literal["worse", "both"] = described(
        "With `worse`, a gap in the group's favour is no breach. Default: `both`.", "both"
    )
    max_smd: Annotated[float, Field(ge=0)] | None = described(
        "The largest gap between means, in standard deviations."
    )
    max_worsening: Annotated[float, Field(ge=0)] | None = described(
        "How much worse a figure may be than under the champion."
    )
    fail_on: FailOn | None = described("In place of `gate.fail_on`.")
    mirrors: Name | None = described(
        "For presets: applies only where a positive is adverse, on the groups of the rule that it names."
    )

    @property
    def controls(self) -> tuple[str, ...]:
        return (self.control,) if isinstance(self.control, str) else self.control or ()

    @property
    def compares_groups(self) -> bool:
        return any(measure in BETWEEN_GROUPS for measure in self.limits)

    @property
    def title(self) -> str:
        return self.name or self.metric

    @property
    def limits(self) -> dict[Measure, tuple[float | None, float | None]]:
        """Each measure's lower and upper limit as written. `Config.limits` drops a side that is free."""

        def either_way(size: float | None) -> tuple[float | None, float | None]:
            return None if size is None else 0 - size, size

        every: dict[Measure, tuple[float | None, float | None]] = {
            "value": (self.min, self.max),
            "ratio": (self.min_ratio, self.max_ratio),
            "difference": either_way(self.max_difference),
            "smd": either_way(self.max_smd),
            "change": either_way(self.max_worsening),
        }
        return {measure: ends for measure, ends in every.items() if ends != (None, None)}


class Gate(Section):
    fail_on: FailOn = described("The evidence that a failure needs.", "breach")
    baseline_tolerance: Annotated[float, Field(ge=0)] = described(
        "How far a breach may worsen against the baseline. Default: 0.", 0.0
    )
    recent: bool = changed_default("With a trend, a breach in its latest periods fails.", False, True)


class Expect(Section):
    min_rows: Whole | None = described("The fewest rows.")
    max_excluded_share: Share = described("The share of all rows that a rule may be unable to use.", 0.05)
    max_unjudged_share: Share = described(
        "The share of a group, or of all rows, that may go without comparison.", 0.25
    )
    max_unlabelled_share: Share | None = described("The share of any one group that may lack a label.")
    groups: dict[Name, Texts] = described("For each attribute, the groups that must appear.", {})
    max_gap_days: Annotated[int, Field(ge=1)] | None = described(
        "The most days between dates, or to the window's ends."
    )
    accept: Texts = described(
        "Codes of blocking notes that you have looked into. Each is then a caution.", ()
    )


class Waiver(Section):
    rule: Name = described("The rule's name.", ...)
    group: dict[Name, Text | None] | None = described("Such as `{sex: male}`. Default: every group.")
    measure: Measure | None = described("Default: every kind of limit in the rule.")
    reason: Name = described("Required.", ...)
    approved_by: Name = described("Required.", ...)
    expires: Day = described("The last valid day, by the day of the run. Required.", ...)
    up_to: float | None = described("The worst figure covered, in the limit's units. Default: any.")
    segment: dict[Name, Text | None] | None = described(
        "Default: the whole and every segment. `{}` is the whole alone."
    )
    stage: Name | None = described("Default: every stage, and start to end.")


def _name_or_covariate(value: Any) -> Any:
    return Covariate.model_validate(value) if isinstance(value, dict) else value


NameOrCovariate = Annotated[Text | Covariate, BeforeValidator(_name_or_covariate)]


class Scan(Section):
    columns: Annotated[tuple[NameOrCovariate, ...], BeforeValidator(as_list)] | None = described(
        "Default: the attributes."
    )
    metric: MetricName = described("A rate.", "error_rate")
    class_: Name | None = described("Multiclass only.", alias="class")
    depth: Annotated[int, Field(ge=1)] = described("The most columns in one combination.", 2)


class Notice(Section):
    """Wording from a law or a policy, printed in the report."""

    title: Text
    text: Text
    citation: Text | None = None
    without_auditor: Text | None = described("Printed unless report.auditor is set.")


class Sides(Section):
    positive: Text | None = None
    negative: Text | None = None


class Words(Section):
    """What the report calls things."""

    rows: Text | None = described("A plural, such as defendants.")
    label: Sides = described("What those with a `positive` and a `negative` label did.", Sides())
    prediction: Sides = described(
        "What happened to those with a `positive` and a `negative` prediction.", Sides()
    )
    value: Text | None = described("What a regression's prediction is, such as valuation.")
    unit: Text | None = described("The unit of a regression's label and prediction, such as $ or days.")


class SignOff(Section):
    role: Name
    name: Text | None = None
    date: Day | None = None


class Action(Section):
    what: Name
    owner: Text | None = None
    due: Day | None = None


class Report(Section):
    metrics: Annotated[tuple[MetricName, ...], BeforeValidator(as_list)] | None = described(
        "Metrics to show beside those of the rules."
    )
    paper: Literal["a4", "letter"] = described("Of the PDF.", "a4")
    logo: Name | None = described("A PNG, JPEG or SVG file of up to 2 MB.")
    stylesheet: Name | None = described("A CSS file, applied after the report's own.")
    auditor: Text | None = described("Who audited.")
    independent: bool | None = described("Whether the auditor is independent of the model's owner.")
    exclusion_reason: Text | None = described("Why min_group_share sets groups aside.")
    attach_result: bool = described("Whether the PDF carries audit.json, which `verify` needs.", True)
    impact_tables: bool = described("Adds tables of selection rates and impact ratios.", False)
    notices: dict[Name, Notice] = described(
        "Wording from a law or a policy, by name, each with `title`, `text` and `citation`.", {}
    )
    sign_off: tuple[SignOff, ...] = described(
        "Each with a `role`. Its `name` and `date` may be left for a pen.", ()
    )
    actions: tuple[Action, ...] = described("For page one, each with `what`, `owner` and `due`.", ())
