"""The parts of a result, as they are stored in audit.json. Fields may be added here, never taken away."""

import math
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from audit.config.schema import Against, Measure, Severity
from audit.config.types import MetricName

GroupName = dict[str, str | None]  # attribute to group. None is the missing group, and {} is everyone
Verdict = Literal["pass", "fail", "incomplete", "none"]
FindingVerdict = Literal["pass", "fail", "warn", "waived", "not_judged"]
Reason = Literal[
    "undefined", "too_small", "set_aside", "missing_group", "severity", "not_conclusive", "baseline", "waiver"
]


def only_if_set() -> Any:
    """A field that only some audits have, and that the others leave out."""
    return Field(None, exclude_if=lambda value: value is None)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True, defer_build=True
    )


class Figure(Record):
    value: float | None
    low: float | None = None
    high: float | None = None


class Cases(Record):
    """Head counts behind a figure: a rate's numerator, and its denominator."""

    count: int | None
    total: int


class ConfusionCounts(Record):
    tp: int
    fp: int
    fn: int
    tn: int


class ClassFigures(Record):
    counts: ConfusionCounts | None
    metrics: dict[MetricName, Figure]


class Curves(Record):
    roc: tuple[tuple[float, float], ...] = Field(description="False positive rate and recall.")
    calibration: tuple[tuple[float, float], ...] = Field(description="Mean score and prevalence, per bin.")
    distribution: tuple[float, ...] = Field(description="The share of rows between each two score.edges.")


class Group(Record):
    group: GroupName
    n: int
    labelled: int
    counts: ConfusionCounts | None
    metrics: dict[MetricName, Figure]
    baseline_accuracy: float | None = Field(None, description="Of always guessing the commonest label.")
    classes: dict[str, ClassFigures] | None = only_if_set()
    confusion: tuple[tuple[int, ...], ...] | None = only_if_set()
    curves: Curves | None = only_if_set()


class Limits(Record):
    min: float | None
    max: float | None


class AdverseImpact(Record):
    z: float | None
    fisher_p: float | None
    shortfall_to_reference: int = Field(description="In whole people, rounded up.")
    shortfall_to_limit: int


class Finding(Record):
    id: str
    rule: str
    metric: MetricName
    measure: Measure
    severity: Severity
    group: GroupName
    class_: Annotated[str | None, Field(alias="class")] = only_if_set()
    control: str | None = only_if_set()
    against: Against | None
    reference: GroupName | None
    n: int
    cases: Cases
    reference_cases: Cases | None
    group_value: float | None
    reference_value: float | None
    limits: Limits
    ignore_gap_below: float | None = only_if_set()
    value: float | None
    low: float | None
    high: float | None
    breach: bool | None
    conclusive: bool | None
    rows_needed: int | None
    affected: float = Field(description="About how many cases lie between the figure and its benchmark.")
    adverse_impact: AdverseImpact | None = only_if_set()
    verdict: FindingVerdict
    reason: Reason | None
    waiver: int | None = Field(None, description="The place in config.waivers of the one that applies.")
    message: str

    @property
    def figure(self) -> float | None:
        """The value, with a ratio of something over zero as infinite."""
        return math.inf if self.value is None and self.breach is not None else self.value

    @property
    def excess(self) -> float:
        """How far the figure is beyond its nearer limit. Negative within the limits."""
        figure, low, high = self.figure, self.limits.min, self.limits.max
        if figure is None:
            return -math.inf
        return max(-math.inf if low is None else low - figure, -math.inf if high is None else figure - high)

    @property
    def side(self) -> int:
        """1 where the nearer limit is the upper one, and -1 where it is the lower."""
        low, high = self.limits.min, self.limits.max
        if low is None or high is None:
            return 1 if low is None else -1
        return 1 if (self.figure or 0) > (low + high) / 2 else -1


class Note(Record):
    code: str
    message: str


class Period(Record):
    period: str
    groups: tuple[Group, ...]
    findings: tuple[Finding, ...]


class Subgroup(Record):
    group: GroupName
    n: int
    cases: Cases
    value: float
    low: float | None
    high: float | None
    rest_value: float
    p_value: float


class Change(Record):
    id: str
    change: Literal["new", "resolved", "continuing", "not_judged"]
    before: Finding | None
    after: Finding | None

    @property
    def finding(self) -> Finding:
        finding = self.after or self.before
        assert finding
        return finding


class EarlierRun(Record):
    """The run that `changes` are against."""

    kind: Literal["baseline", "history"]
    created: datetime
    verdict: Verdict
    since: date | None
    until: date | None


class Series(Record):
    group: GroupName
    values: tuple[float | None, ...]


class Sweep(Record):
    """A rule's figure at each of score.cutoffs, for the groups that fare worst."""

    rule: str
    measure: Measure
    attributes: tuple[str, ...]
    series: tuple[Series, ...]


class ScoreFacts(Record):
    cutoff: float | None
    edges: tuple[float, ...]
    cutoffs: tuple[float, ...]
    sweeps: tuple[Sweep, ...]


class DataFile(Record):
    name: str
    role: Literal["data", "join"]
    sha256: str


class DataFacts(Record):
    name: str
    rows: int
    rows_used: int
    excluded: dict[str, int]
    since: date | None
    until: date | None
    first_date: date | None
    last_date: date | None
    sha256: str | None
    tally_sha256: str
    files: tuple[DataFile, ...]


class Assets(Record):
    """What `report.logo` and `report.stylesheet` held, so that rendering opens no file."""

    logo: Annotated[str, Field(pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]*$")] | None = (
        None
    )
    stylesheet: str | None = None
