"""Per-group audits of a model's decisions. The names in `__all__` are the whole public API."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audit.common.errors import AuditError

if TYPE_CHECKING:
    from audit.result import Result, load
    from audit.result.records import RunComparison

__all__ = ["AuditError", "Result", "compare", "evaluate", "load", "run", "scorer", "write"]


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
    """Audits, and writes nothing. `data` is a path, a frame or a dict of columns in place of the config's."""
    # Imported here, so that commands which need no engine start quickly.
    from audit.history.context import run_context
    from audit.pipeline import steps

    settings, frame = steps.configure(config, data)
    return steps.audit(settings, frame, run_context(settings, since, until, window, baseline))


def evaluate(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    sensitive_features: Any,
    y_score: Any = None,
    sample_weight: Any = None,
    columns: Any = None,
    **keys: Any,
) -> "Result":
    """Audits arrays, whose rows match by position. `columns` has any others that the config names, such as
    those of `adjust`. Each other keyword is a key of the config."""
    from audit.pipeline.arguments import config_and_columns

    arrays = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score, "sample_weight": sample_weight}
    return run(*config_and_columns(arrays, sensitive_features, columns, keys))


def scorer(metric: str, *, by: str | int, **keys: Any) -> Callable[..., float]:
    """For scikit-learn's `scoring`: the lowest group's figure over the highest's, so that 1 is best.
    `by` is a column of X. Each other keyword is a key of the config."""
    from audit.pipeline.scoring import Scorer

    return Scorer(metric, by, keys)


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
