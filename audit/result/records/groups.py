"""The groups' figures: in the whole, and by segment, stage and period."""

from pydantic import Field

from audit.result.records.basics import Cases, Figure, GroupName, Record, only_if_set
from audit.result.records.findings import Finding


class ConfusionCounts(Record):
    tp: int
    fp: int
    fn: int
    tn: int


class ClassFigures(Record):
    counts: ConfusionCounts | None
    metrics: dict[str, Figure]


class Curves(Record):
    roc: tuple[tuple[float, float], ...] = Field(description="False positive rate and recall.")
    calibration: tuple[tuple[float, float], ...] = Field(description="Mean score and prevalence, per bin.")
    distribution: tuple[float, ...] = Field(description="The share of rows between each two score.edges.")


class Flips(Record):
    """The shares of a variant's whole pairs in which its decision is not the reference's."""

    pairs: int
    to_no: Figure = Field(description="The reference got a positive, and the variant did not.")
    to_yes: Figure

    def count(self, way: Figure) -> int:
        return round((way.value or 0) * self.pairs)


class Group(Record):
    group: GroupName
    n: int
    labelled: int
    counts: ConfusionCounts | None
    metrics: dict[str, Figure]
    baseline_accuracy: float | None = Field(default=None, description="Of guessing the commonest label.")
    classes: dict[str, ClassFigures] | None = only_if_set()
    confusion: tuple[tuple[int, ...], ...] | None = only_if_set()
    curves: Curves | None = only_if_set()
    selected: int | None = only_if_set("The rows with a positive prediction, labelled or not.")
    decided: int | None = only_if_set("The rows with a prediction, where the audit uses some that have none.")
    capped: dict[str, float] | None = only_if_set("By capped metric, the share of rows beyond the cap.")
    measured: dict[str, int] | None = only_if_set("By numeric outcome, the rows that have it.")
    bands: dict[str, tuple[Figure, ...]] | None = only_if_set(
        "By outcome with `bands`, the group's share of each band, the lowest first."
    )
    flips: Flips | None = only_if_set("Under data.pair, against the reference.")
    reversed: tuple[int, ...] | None = only_if_set(
        "Under the champion: the rows that the new model decides otherwise, among the champion's tn, fp, fn "
        "and tp, and its unlabelled negatives and positives."
    )

    @property
    def with_decision(self) -> int:
        return self.n if self.decided is None else self.decided

    def value_of(self, metric: str) -> float | None:
        return self.metrics[metric].value if metric in self.metrics else None


class Stage(Record):
    stage: str
    groups: tuple[Group, ...] = Field(description="Of the rows that passed the stage before.")


class Segment(Record):
    segment: GroupName
    groups: tuple[Group, ...]
    stages: tuple[Stage, ...] | None = only_if_set()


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
    concerns: tuple[GroupName, ...] = Field(default=(), description="The failing groups that it lies in.")


class Proxy(Record):
    column: str
    group: GroupName
    strength: float = Field(description="From 0 to 1: how well the column tells who is in the group.")


class Membership(Record):
    """An attribute that is given as probabilities."""

    attribute: str
    group: str
    strength: float = Field(description="Var(p) / (mean p × (1 − mean p)): 1 where membership is certain.")
