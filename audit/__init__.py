"""Per-group audits of a model's decisions. The names in `__all__` are the whole public API."""

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

from audit.errors import AuditError
from audit.result import Result, load

__all__ = ["AuditError", "Result", "load", "run", "write"]


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    data: Any = None,
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    window: str | None = None,
    baseline: Result | str | PathLike[str] | None = None,
) -> Result:
    """Audits, and writes nothing. `data` is a path or a frame that stands in for the config's."""
    # Imported here, so that commands which need no engine start quickly.
    from audit import pipeline
    from audit.uses.occasion import plan

    settings, frame = pipeline.configure(config, data)
    return pipeline.audit(settings, frame, plan(settings, since, until, window, baseline))


def write(
    result: Result, out: str | PathLike[str], formats: Iterable[str] = ("html", "pdf", "json")
) -> list[Path]:
    """Writes the reports into the folder `out`, and returns their paths."""
    from audit.report import formats as reports
    from audit.storage import write_files

    return write_files(Path(out), reports.render(result, reports.parse(formats)))
