"""The config, compiled: which decisions are judged, on which slices of the rows, by which tests.

After this step a function takes the part of the plan that it needs, and never the config.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from audit.catalog.metrics import Metric
from audit.config.sections import (
    Alternatives,
    Attribute,
    Caps,
    ClassColumn,
    Date,
    Expect,
    FailOn,
    Gate,
    Measure,
    Outcome,
    Ranking,
    Score,
    Severity,
    Stages,
    Waiver,
)

AUDITED, CHAMPION = "audited", "champion"
BEST_CASES = 30
Columns = tuple[str, ...]  # names of dimensions


@dataclass(frozen=True)
class Model:
    """What one model wrote on the rows: the audited one, the champion or an alternative."""

    key: str  # starts the names of its SQL columns
    name: str
    prediction: ClassColumn | None
    score: Score | None
    stages: Stages | None
    outcomes: dict[str, Outcome]
    metrics: tuple[Metric, ...]
    class_metrics: tuple[Metric, ...]
    cutoff: float | None = None  # known once the scores have been surveyed
    other_cutoffs: tuple[float, ...] = ()

    @property
    def cutoffs(self) -> list[float]:
        """From the one that most rows meet to the one that fewest do."""
        every = {cutoff for cutoff in (self.cutoff, *self.other_cutoffs) if cutoff is not None}
        return sorted(every, reverse=bool(self.score and self.score.reversed))

    @property
    def decides(self) -> bool:
        return bool(self.prediction or self.stages or (self.score and self.score.cutoffs))


class Decision(NamedTuple):
    """One way to give each row a prediction: a model, one of its stages, or another cut-off of its score.

    It covers the rows that have what it `needs` from the model, and from the decision `beside` it.
    """

    model: str = AUDITED
    stage: str | None = None
    cutoff: float | None = None
    needs: tuple[str, ...] = ("decision",)  # as in `Metric.outputs`
    beside: "Decision | None" = None

    @property
    def is_alternative(self) -> bool:
        return self.cutoff is not None or self.model not in (AUDITED, CHAMPION)


class Pool(NamedTuple):
    """What is too small to judge alone, and is taken together. Each is given by its codes in the tally."""

    segments: frozenset[tuple[int, ...]] = frozenset()  # these are one slice, and the others none
    groups: frozenset[tuple[int, ...]] = frozenset()  # each with its slice first. They are one group in each


class Scope(NamedTuple):
    """A decision, and how the rows are sliced for it. Each slice is audited as the whole would be."""

    decision: Decision = Decision()
    segmentation: Columns = ()
    by_period: bool = False
    pool: Pool = Pool()


WHOLE = Scope()
EVERYONE = Decision(needs=())


@dataclass(frozen=True)
class Dimension:
    """A column that the rows are grouped by."""

    title: str
    column: str
    options: Attribute
    is_stratum: bool = False  # rows are only compared within it, so it may have many levels
    bin_above: int | None = None  # with more distinct numbers than this, it gets its quintiles
    is_unknown: Callable[[str], bool] | None = None  # tells the names whose rows have no group
    may_be_number: bool = False  # a regression takes it as one, if that is what it holds


class Floors(NamedTuple):
    """What a group needs to be judged."""

    rows: int
    cases: int
    share: float
    judges_missing: bool
    best: int = BEST_CASES  # the cases behind the figure of the group that others are held to
    yield_to_evidence: bool = True


@dataclass(frozen=True)
class Design:
    """The columns that say how much a row counts, and which rows belong together."""

    count: str | None
    weight: str | None
    cluster: str | None
    id: str | None = None
    pair: str | None = None


@dataclass(frozen=True)
class Test:
    """One kind of limit of one rule, on one grouping."""

    rule: str
    severity: Severity
    metric: Metric
    measure: Measure
    limits: dict[int, float]  # by side: -1 for the lower and 1 for the upper
    attributes: Columns
    against: str | None
    reference: tuple[str, ...] | None  # the folded name of a named one
    direction: int  # 1 where higher is better, -1 where lower is, and 0 where that is not known
    harm_direction: int
    control: Columns = ()
    adjust: Columns = ()  # names among the plan's dimensions or its numbers
    within: str | None = None  # each "list" or each "pair"
    class_: str | None = None
    ignore_gap_below: float | None = None
    adverse_impact: bool = False
    fail_on: FailOn = "breach"
    breaches_at_limit: bool = False

    @property
    def is_adjusted(self) -> bool:
        """Whether it compares something other than the groups' own figures."""
        return bool(self.control or self.adjust or self.within)

    @property
    def is_on_logs(self) -> bool:
        return bool(self.adjust) and self.measure == "ratio" and not self.metric.is_rate

    @property
    def gates(self) -> bool:
        return self.severity == "fail"

    def covering(self, decision: Decision) -> Decision:
        """The decision, on the rows that this test can use."""
        beside = Decision(CHAMPION) if self.against == CHAMPION else None
        return decision._replace(needs=self.metric.outputs, beside=beside)


class Scan(NamedTuple):
    metric: Metric
    direction: int
    class_: str | None
    depth: int
    groupings: list[Columns]


class Policy(NamedTuple):
    """What turns a finding into a verdict."""

    gate: Gate
    expect: Expect
    waivers: tuple[Waiver, ...]  # with rules, attributes and groups named as the findings name them
    can_fail: bool
    guessed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    task: str
    positive_is: str | None
    label: ClassColumn | None
    models: dict[str, Model]
    dimensions: dict[str, Dimension]
    groupings: list[Columns]
    tests: list[Test]
    design: Design
    floors: Floors
    policy: Policy
    confidence: float
    beta: float | str
    caps: Caps
    date: Date | None
    trend: str | None
    segmentations: list[Columns] = field(default_factory=list)
    covariates: Columns = ()
    numbers: dict[str, Dimension] = field(default_factory=dict)  # what `adjust` takes as numbers
    ranking: Ranking | None = None
    scan: Scan | None = None
    alternatives: Alternatives | None = None
    # Only `verify` sets this, to recompute a report from before 0.3.0. No config can.
    old_gate: bool = False

    @property
    def audited(self) -> Model:
        return self.models[AUDITED]

    @property
    def attributes(self) -> list[str]:
        return [grouping[0] for grouping in self.groupings if len(grouping) == 1]

    @cached_property
    def alternative_decisions(self) -> list[Decision]:
        models = [Decision(key) for key in self.models if key not in (AUDITED, CHAMPION)]
        return [*(Decision(cutoff=cutoff) for cutoff in self.audited.other_cutoffs), *models]

    def scopes(self, decision: Decision = WHOLE.decision, by_period: bool = False) -> list[Scope]:
        """Start to end and each stage, on the whole and in each segmentation."""
        stages = self.models[decision.model].stages if decision.cutoff is None else None
        return [
            Scope(decision._replace(stage=stage), segmentation, by_period)
            for segmentation in [(), *self.segmentations]
            for stage in (None, *(stages.names if stages else ()))
        ]

    def stage_name(self, decision: Decision) -> str | None:
        """Another model's stage goes by the name of today's at its place, so that their findings match."""
        own, audited = self.models[decision.model].stages, self.audited.stages
        if decision.stage and own and audited and len(own.names) == len(audited.names):
            return audited.names[own.names.index(decision.stage)]
        return decision.stage

    def groupings_in(self, scope: Scope) -> list[Columns]:
        """Within a segment of an attribute, that attribute has no groups to compare."""
        return [(), *(g for g in self.groupings if not set(g) & set(scope.segmentation))]

    def tests_in(self, scope: Scope) -> list[Test]:
        return [
            test
            for test in self.tests
            if not set(test.attributes) & set(scope.segmentation)
            and (scope.decision.stage is None or "decision" in test.metric.needs)
        ]

    def metrics_in(self, scope: Scope) -> list[Metric]:
        every = self.models[scope.decision.model].metrics
        return [m for m in every if scope.decision.stage is None or not (m.is_outcome or "score" in m.needs)]

    def options(self, attributes: Columns) -> Attribute:
        """Of a single attribute. An intersection has none of its own."""
        return self.dimensions[attributes[0]].options if len(attributes) == 1 else Attribute()

    def reference(self, attributes: Columns) -> tuple[str, ...] | None:
        """The folded name of the named reference, if every attribute names one."""
        options = [self.dimensions[name].options for name in attributes]
        keys = tuple(one.key(one.reference) for one in options if one.reference)
        return keys if len(keys) == len(attributes) else None

    def with_model(self, model: Model) -> "Plan":
        return replace(self, models=self.models | {model.key: model})

    def with_bins(self, name: str, bins: tuple[float, ...]) -> "Plan":
        dimension = self.dimensions[name]
        binned = replace(dimension, options=dimension.options.model_copy(update={"bins": bins}))
        return replace(self, dimensions=self.dimensions | {name: binned})

    def with_number(self, name: str) -> "Plan":
        """The rows are no longer grouped by that dimension."""
        others = {own: dimension for own, dimension in self.dimensions.items() if own != name}
        return replace(self, dimensions=others, numbers=self.numbers | {name: self.dimensions[name]})

    def title_of(self, name: str) -> str:
        return (self.numbers.get(name) or self.dimensions[name]).title
