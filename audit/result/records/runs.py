"""What a run was of, and how it stands to earlier ones."""

from datetime import date, datetime
from typing import Annotated

from pydantic import Field, JsonValue

from audit.catalog.notes import Level, kind_of
from audit.result.records.basics import Figure, GroupName, Record, Verdict, one_of, only_if_set
from audit.result.records.findings import Finding


class Note(Record):
    code: str
    level: Level = Field(
        description="blocks: it is a reason for `incomplete`. caution: it bears on the verdict."
    )
    message: str
    cause: str | None = only_if_set("Where it has a cure: the part of the message that says what is wrong.")
    cure: str | None = only_if_set("What to do.")
    settings: tuple[str, ...] | None = only_if_set("The config keys that the cure needs.")
    values: dict[str, JsonValue] = Field(default={}, description="The facts behind it. A finding is its id.")

    @property
    def title(self) -> str:
        return kind_of(self.code).title


class Failed(Record):
    """A group that failed in an earlier run, and so must not vanish from this one."""

    group: GroupName
    segment: GroupName | None
    rows: int


class Change(Record):
    id: str
    change: Annotated[str, one_of("new resolved limit_changed levelled_down continuing not_judged")]
    before: Finding | None
    after: Finding | None
    group_value: float | None = Field(default=None, description="The group's own figure in the later run.")

    @property
    def finding(self) -> Finding:
        finding = self.after or self.before
        assert finding
        return finding


class RunComparison(Record):
    """What `compare` tells of two runs."""

    before: Verdict
    after: Verdict
    changes: tuple[Change, ...]
    notes: tuple[Note, ...] = Field(description="Where the runs differ in name, model or data.")


class EarlierRun(Record):
    """The run that `changes` are against."""

    kind: Annotated[str, one_of("baseline history")]
    created: datetime
    verdict: Verdict
    since: date | None
    until: date | None


class PastRun(Record):
    """A run in the history, for the chart of each gap across runs."""

    created: datetime
    verdict: Verdict
    since: date | None
    until: date | None
    figures: dict[str, Figure] = Field(description="By finding id.")
    breaches: tuple[str, ...] = Field(description="The ids of those that today's rules take for breaches.")


class DataFile(Record):
    name: str
    role: Annotated[str, one_of("data join")]
    sha256: str
    sheet: str | None = only_if_set()


class ConfigFile(Record):
    name: str
    sha256: str = Field(description="Of the file's own bytes.")


class DataFacts(Record):
    name: str
    rows: int | None = Field(description="Null in a public edition where only a few rows were left out.")
    rows_used: int
    excluded: dict[str, int]
    since: date | None
    until: date | None
    first_date: date | None
    last_date: date | None
    sha256: str | None
    tally_sha256: str | None = Field(description="Null in a public edition.")
    files: tuple[DataFile, ...]
    clusters: int | None = only_if_set()
    largest_cluster: int | None = only_if_set("In rows.")
    two_valued: dict[str, tuple[float, float]] | None = only_if_set(
        "The numbers that take two values only, such as `score` or `outcome pay`, each with the two."
    )
    partial: dict[str, int] | None = only_if_set("Used rows that some figures leave out, by reason.")


class Suppression(Record):
    """What makes a result the public edition."""

    below: int
    hidden_findings: dict[str, int] = Field(description="By verdict.")
    omitted: tuple[str, ...] = Field(description="The parts of the full result that were left out whole.")
    unknown_rows: dict[str, int] | None = only_if_set("By grouping, the size of a hidden missing group.")
    recent_breaches: int | None = only_if_set("Among the hidden findings.")


class Assets(Record):
    """What `report.logo` and `report.stylesheet` held, so that rendering opens no file."""

    logo: Annotated[str, Field(pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]*$")] | None = (
        None
    )
    stylesheet: str | None = None
