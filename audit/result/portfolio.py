"""Many audits side by side: all that the portfolio's page needs, and what `--print json` gives."""

from datetime import date, datetime
from typing import Annotated

from pydantic import Field

from audit.result.records import Finding, Record, Verdict, one_of


class Run(Record):
    created: datetime
    period: str | None
    verdict: Verdict
    status: Annotated[str, one_of("latest earlier repeated")]
    value: float | None = Field(description="This run's figure of the latest run's leading finding.")


class Gap(Record):
    """The leading finding in words, for the chart of its runs."""

    subject: str
    value: str
    allowed: str


class Changed(Record):
    since: str = Field(description="The run that the latest is compared with.")
    verdict_before: Verdict
    breaches: dict[str, int] = Field(description="By change, such as new or resolved.")


class EndingWaiver(Record):
    rule: str
    approved_by: str
    expires: date
    days_left: int = Field(description="Negative once it has expired.")
    findings: int = Field(description="Those of the latest run that it covers.")


class Attention(Record):
    """A reason to look at an audit."""

    code: str
    message: str


class Audit(Record):
    """One model, as its latest run found it."""

    name: str
    verdict: Verdict
    tone: str = Field(description="The verdict, or qualified for a pass that is no plain one.")
    label: str = Field(description="The verdict in words, such as: Pass, with a waiver.")
    headline: str
    title: str
    owner: str | None
    version: str | None
    period: str | None
    created: datetime
    age_days: int
    stale: bool
    public: bool
    attention: tuple[Attention, ...]
    checks: dict[str, int] = Field(description="By verdict.")
    runs: int
    failed_in_a_row: int
    history: tuple[Run, ...] = Field(description="Every run, oldest first.")
    changed: Changed | None
    waivers: tuple[EndingWaiver, ...]
    finding: Finding | None = Field(description="The one that the headline tells of.")
    gap: Gap | None
    result: str
    report: str | None


class Unreadable(Record):
    path: str
    reason: str


class Portfolio(Record):
    created: datetime
    max_age: int | None
    audits: tuple[Audit, ...] = Field(description="Worst first.")
    unreadable: tuple[Unreadable, ...]
