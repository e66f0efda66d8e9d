"""What a result depends on beside its rows: the time, the window, earlier runs and the config."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from audit.common.errors import AuditError
from audit.config.schema import Config
from audit.result.records import (
    DataFacts,
    DataFile,
    EarlierRun,
    Failed,
    Finding,
    Note,
    PastRun,
)
from audit.tally.dates import Window


@dataclass(frozen=True)
class RunContext:
    """Everything beside the config and the data that a result depends on."""

    created: datetime
    window: Window
    earlier: EarlierRun | None = None
    earlier_findings: Sequence[Finding] = ()
    notes: Sequence[Note] = ()
    past_runs: Sequence[PastRun] = ()
    baseline_subject: tuple[Config, DataFacts] | None = None  # what the baseline was an audit of
    earlier_notes: Sequence[Note] = ()
    old_gate: bool = False  # see `Plan.old_gate`

    @property
    def failed_before(self) -> list[Failed]:
        """The groups that failed in the earlier run, and those that it missed for having failed before."""
        failed = [
            Failed(group=f.group, segment=f.segment, rows=f.n)
            for f in self.earlier_findings
            if (f.verdict == "fail" and f.breach is not None) or f.reason == "baseline"
        ]
        for note in self.earlier_notes:
            if note.code == "group_vanished" and note.level == "blocks":
                failed += _still_missed(note)
        return list({repr((one.group, one.segment)): one for one in failed if one.group}.values())


def _still_missed(note: Note) -> list[Failed]:
    try:
        return TypeAdapter(list[Failed]).validate_python(note.values.get("groups", []))
    except ValidationError:
        raise AuditError("The earlier run is damaged: a note of it names no groups. Run it again.") from None


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def local_day(config: Config, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(config.data.date.timezone if config.data.date else "UTC")).date()


def config_sha256(config: Config) -> str:
    """Defaults are left out, so that a key added in a later release does not change the hash."""
    return hashlib.sha256(config.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def data_sha256(files: Iterable[DataFile]) -> str | None:
    """That of the one data file, or of several files' hashes in order."""
    hashes = sorted(file.sha256 for file in files if file.role == "data")
    if len(hashes) > 1:
        return hashlib.sha256("".join(f"{one}\n" for one in hashes).encode()).hexdigest()
    return next(iter(hashes), None)
