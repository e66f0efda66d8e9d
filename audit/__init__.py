"""Per-group audits of a model's decisions. The names in `__all__` are the whole public API."""

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audit.common.errors import AuditError

if TYPE_CHECKING:
    from audit.result import Result, load
    from audit.result.records import RunComparison

__all__ = ["AuditError", "Result", "compare", "load", "run", "write"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that the command can catch a Ctrl-C before the slow imports begin."""
    if name not in ("Result", "load"):
        raise AttributeError(f"module 'audit' has no attribute {name!r}")
    from audit import result

    return getattr(result, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    data: Any = None,
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    window: str | None = None,
    baseline: "Result | str | PathLike[str] | None" = None,
) -> "Result":
    """Audits, and writes nothing. `data` is a path or a frame that stands in for the config's."""
    # Imported here, so that commands which need no engine start quickly.
    from audit.history.context import run_context
    from audit.pipeline import steps

    settings, frame = steps.configure(config, data)
    return steps.audit(settings, frame, run_context(settings, since, until, window, baseline))


def compare(old: "Result | str | PathLike[str]", new: "Result | str | PathLike[str]") -> "RunComparison":
    """Which breaches are new, resolved or continuing. Each run is a result, or the path of a stored one."""
    from audit.history.context import compare_runs, opened

    return compare_runs(opened(old), opened(new))


def write(
    result: "Result", out: str | PathLike[str], formats: Iterable[str] = ("html", "pdf", "json")
) -> list[Path]:
    """Writes the reports into the folder `out`, and returns their paths."""
    from audit.report import formats as reports
    from audit.report.folder import write_reports

    return write_reports(Path(out), result, reports.render(result, reports.parse(formats)))
