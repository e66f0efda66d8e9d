"""Other cut-offs and models, and what each would change."""

from typing import Annotated

from pydantic import Field

from audit.result.records.basics import Figure, GroupName, Measure, Record, Verdict, one_of
from audit.result.records.findings import Finding


class Headcount(Record):
    """What a decision does to a group, in people."""

    group: GroupName
    n: int
    selected: int | None
    found: int | None
    positives: int | None
    wrongly_flagged: int | None


class Alternative(Record):
    name: str
    cutoff: float | None
    verdict: Verdict
    selection_rate: float | None
    accuracy: float | None
    accuracy_change: Figure | None
    gap: Figure = Field(description="The leading finding's figure under this alternative.")
    less_discriminatory: bool
    falls_short: tuple[Annotated[str, one_of("gap accuracy selection_rate other_checks incomplete")], ...]
    headcounts: tuple[Headcount, ...]
    findings: tuple[Finding, ...]


class Search(Record):
    """What the alternatives are measured against."""

    finding: str | None = Field(description="The id of the leading gap. Null if there is none.")
    today: Alternative
    best: str | None = Field(description="The less discriminatory one whose gain is surest.")
    incurable: tuple[str, ...] = Field(description="The ids of failures that no cut-off can change.")


class Series(Record):
    group: GroupName
    values: tuple[float | None, ...]
    breaches: tuple[bool, ...] = Field(description="Whether each would be a breach.")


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
    costs: tuple[Headcount, ...] = Field(default=(), description="Everyone, at each of the cutoffs.")
