"""One rule applied to one group."""

import math
from typing import Annotated, Literal

from pydantic import Field

from audit.result.records.basics import (
    Cases,
    Figure,
    FindingVerdict,
    GroupName,
    Measure,
    Reason,
    Record,
    one_of,
    only_if_set,
)


class Limits(Record):
    min: float | None
    max: float | None


class AdverseImpact(Record):
    z: float | None
    fisher_p: float | None
    shortfall_to_reference: int = Field(description="In whole people, rounded up.")
    shortfall_to_limit: int
    p_value: float | None = Field(default=None, description="Two-sided, of z.")


class Stratum(Record):
    stratum: GroupName
    cases: Cases
    reference_cases: Cases
    group_value: float | None
    reference_value: float | None
    value: float | None
    breach: bool = Field(description="Beyond the limit on its own, with both sides over the size floors.")


class Adjusted(Record):
    """The two figures that `value` compares. Under a control, each is averaged over the shared strata."""

    group_value: float | None
    reference_value: float | None
    rows_compared: int = Field(description="The group's rows that have someone to be compared with.")
    strata_count: int
    strata: tuple[Stratum, ...] = Field(description="At most 12: those that breach, then the largest.")


class Coefficient(Record):
    """On the model's scale: in the amount's unit, its logarithm, or log odds."""

    column: str
    levels: tuple[str | None, str | None] | None = Field(
        description="A category's value, and the commonest that it is set against. Null for a number."
    )
    value: float
    low: float | None
    high: float | None


class Regression(Record):
    """The fit behind an adjusted finding."""

    model: Annotated[str, one_of("linear log_linear logistic")]
    rows: int = Field(description="Of all the groups.")
    obstacle: str | None = only_if_set("Why the groups cannot be compared.")
    unlike_in: str | None = only_if_set("The column in which the group has nobody alike.")
    r2: float | None = only_if_set("The share of the variation that it explains. McFadden's, for a rate.")
    observed: float | None = only_if_set("The group's figure, in the rows of the fit.")
    expected: float | None = only_if_set("What that would be, were they treated as the reference is.")
    total_gap: float | None = only_if_set("Observed less expected, summed over the group's rows.")
    odds_ratio: Figure | None = only_if_set()
    coefficients: tuple[Coefficient, ...] = ()


class UnknownBounds(Record):
    """What the figure could be, whichever groups the rows of unknown group belong to."""

    lowest: float | None
    highest: float | None = Field(description="Null where it is unbounded.")
    low: float | None
    high: float | None
    holds: bool = Field(description="The breach, or the pass, is the same whoever they are.")


class Leaning(Record):
    """Which way a column runs, told by the value of it that does most to the gap."""

    level: str | None
    share: float = Field(description="Of the group's cases, those with that value.")
    reference_share: float
    figure: float = Field(description="The metric among those of both sides with that value.")
    other_figure: float = Field(description="The metric among the others of both sides.")


class Explanation(Record):
    """Differences from the reference, in the metric's units. gap = remaining + mix. Parts add to mix."""

    gap: Figure
    remaining: Figure
    mix: Figure
    parts: dict[str, Figure]
    not_comparable: float = Field(description="The part of mix that is due to rows with nobody alike.")
    unmatched_share: float = Field(description="Of the group's cases, those with nobody alike.")
    reference_unmatched_share: float
    left_out: dict[str, float | None] = Field(description="What each other column accounts for alone.")
    leanings: dict[str, Leaning] | None = only_if_set("By column of `parts`.")


class Recent(Record):
    """The strongest of the windows that end with the last period."""

    breach: bool
    periods: int
    first_period: str
    value: float | None
    low: float | None
    high: float | None
    began: str | None = Field(description="The period from which the gap is wider, if one can be named.")
    began_range: tuple[str, str] | None
    widening: bool = Field(description="The gap has grown beyond noise.")
    latest: float | None = Field(description="The figure in the last period that has one.")
    latest_period: str
    reference: GroupName | None = only_if_set("Against the best: the rival, where it is not the finding's.")
    by_widening: bool | None = only_if_set("The breach rests on `widening`: it is outside, and not clearly.")
    untested: bool | None = only_if_set("The last period is outside the limit, and its figure has no test.")


class Baseline(Record):
    """The same breach in the baseline, and what keeps that from excusing it."""

    value: float | None
    group_value: float | None
    worsened: Annotated[str, one_of("gap group terms recent")] | None


class Finding(Record):
    id: str
    rule: str
    metric: str
    measure: Measure
    severity: Annotated[str, one_of("fail warn")]
    group: GroupName
    class_: Annotated[str | None, Field(alias="class")] = only_if_set()
    segment: GroupName | None = None
    stage: str | None = None
    control: str | None = only_if_set("The columns compared within, with × between them.")
    adjust: tuple[str, ...] | None = only_if_set("The columns that a regression allows for.")
    within: Literal["list", "pair"] | None = only_if_set("The groups are compared within each of these.")
    against: Annotated[str, one_of("reference best rest champion")] | None
    reference: GroupName | None
    n: int
    cases: Cases
    reference_cases: Cases | None
    group_value: float | None
    group_low: float | None = None
    group_high: float | None = None
    reference_value: float | None
    limits: Limits
    ignore_gap_below: float | None = only_if_set()
    value: float | None
    low: float | None
    high: float | None
    breach: bool | None
    conclusive: bool | None
    evidence: Annotated[str, one_of("beyond_limit real_gap chance")] | None = None
    bound: float | None = Field(
        default=None, description="The end nearest to parity, allowing for all checks."
    )
    bound_reference: GroupName | None = None
    standing: Literal["worse", "better"] | None = None
    rows_needed: int | None
    affected: float = Field(description="About how many cases lie between the figure and its benchmark.")
    shortfall: float | None = only_if_set(
        "Of a rate: the cases that would change at the reference's rate. Negative for the better off."
    )
    adverse_impact: AdverseImpact | None = only_if_set()
    adjusted: Adjusted | None = only_if_set()
    regression: Regression | None = only_if_set()
    homogeneity_p: float | None = only_if_set("Low where the gap differs among the control's strata.")
    weighted: Figure | None = only_if_set("With probabilities: the weighted estimate.")
    unknown_bounds: UnknownBounds | None = only_if_set()
    explanation: Explanation | None = only_if_set()
    recent: Recent | None = only_if_set()
    baseline: Baseline | None = only_if_set()
    not_judged: Reason | None = only_if_set("Why breach is null, whatever the verdict.")
    verdict: FindingVerdict
    reason: Reason | None
    waiver: int | None = Field(default=None, description="The place in config.waivers of the one used.")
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

    @property
    def nearer_limit(self) -> float | None:
        return self.limits.max if self.side > 0 else self.limits.min

    @property
    def is_adjusted(self) -> bool:
        return bool(self.control or self.adjust or self.within)

    @property
    def is_like_for_like(self) -> bool:
        """Adjusted by the rule's own choice, and not by the design of the data."""
        return self.is_adjusted and not self.within

    @property
    def pair(self) -> tuple[float | None, float | None]:
        """The two figures that `value` compares."""
        if not self.is_adjusted:
            return self.group_value, self.reference_value
        return (self.adjusted.group_value, self.adjusted.reference_value) if self.adjusted else (None, None)

    def would_breach(self, limits: Limits, ignore_gap_below: float | None) -> bool:
        """Whether its figure lies outside other limits than its own."""
        own, other = self.pair
        if (
            ignore_gap_below
            and own is not None
            and other is not None
            and abs(own - other) < ignore_gap_below - 1e-12
        ):
            return False
        return self.model_copy(update={"limits": limits}).excess > 1e-12
