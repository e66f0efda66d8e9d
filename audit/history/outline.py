"""The part of a stored result that a list of runs needs. It is much quicker to read."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, ValidationError

from audit.common.errors import AuditError
from audit.result import FORMAT_VERSION, Result, load, to_json
from audit.result.records import DataFacts, Finding, Record, Suppression, Verdict


class _Model(Record):
    name: str | None = None


class _Names(Record):
    name: str
    title: str | None = None
    model: _Model = _Model()


class Outline(Record):
    format_version: int = Field(le=FORMAT_VERSION)
    verdict: Verdict
    created: datetime
    config: _Names
    config_sha256: str
    data: DataFacts
    findings: tuple[Finding, ...]
    suppression: Suppression | None = None

    @property
    def made(self) -> datetime:
        return self.created.replace(tzinfo=self.created.tzinfo or UTC)


def read_outline(file: Path) -> Outline:
    """Raises AuditError, as `load` does."""
    try:
        return Outline.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        # The full reader says what is wrong, or reads what the quick one cannot, such as a byte order mark.
        return outline_of(load(file), file)


def outline_of(result: Result, file: Path) -> Outline:
    try:
        return Outline.model_validate_json(to_json(result))
    except ValueError:
        raise AuditError(
            f"{file} is damaged (it holds a value that JSON cannot). Run the audit again."
        ) from None
