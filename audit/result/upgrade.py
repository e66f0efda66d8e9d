"""Brings what an earlier release stored up to today's records, once, as it is loaded.

Nothing that was stored is changed. A field that is missing is worked out from those that are there.
"""

from collections.abc import Iterator
from typing import Any

from audit.catalog.notes import kind_of, lower_of
from audit.config.schema import Config
from audit.result.model import Result
from audit.result.records import PARITY, Finding

Stored = dict[str, Any]


def upgraded(stored: Stored) -> Result:
    """Raises ValidationError for a key that this release does not know."""
    for note in stored["notes"]:  # before 0.3.0, no note blocked
        note.setdefault("level", lower_of(kind_of(note["code"]).level, "caution"))
    if "headline" not in stored:
        _from_the_first_release(stored)
    _mark_breaches(stored)
    return Result.model_validate(stored, extra="forbid")


def _from_the_first_release(stored: Stored) -> None:
    config = Config.model_validate(stored["config"])
    for finding in _findings(stored):
        finding.setdefault("standing", _standing(Finding.model_validate(finding), config))
        if finding["breach"] is None:
            finding.setdefault("not_judged", _why_not_judged(finding))


def _findings(stored: Stored) -> Iterator[Stored]:
    yield from stored["findings"]
    for period in stored.get("periods") or ():
        yield from period["findings"]


def _standing(finding: Finding, config: Config) -> str | None:
    if finding.figure is None:
        return None
    if finding.measure == "value":
        lean = finding.side * finding.excess
    else:
        lean = finding.figure - PARITY[finding.measure]
    lean *= config.harm_direction(config.metric(finding.metric))
    if not lean:
        return None
    return "better" if lean > 0 else "worse"


def _why_not_judged(finding: Stored) -> str:
    if finding["reason"] in ("too_small", "undefined", "set_aside", "missing_group"):
        return str(finding["reason"])
    return "undefined" if finding["value"] is None else "too_small"


def _mark_breaches(stored: Stored) -> None:
    """Before 0.3.0, earlier runs and other cut-offs were held to the limits alone."""
    findings = stored["findings"]
    for run in stored.get("past_runs") or ():
        figures = ((finding, run["figures"].get(finding["id"], {}).get("value")) for finding in findings)
        run.setdefault(
            "breaches", [finding["id"] for finding, value in figures if _is_outside(value, finding)]
        )
    for sweep in (stored.get("score") or {}).get("sweeps", ()):
        own = [f for f in findings if (f["rule"], f["measure"]) == (sweep["rule"], sweep["measure"])]
        for series in sweep["series"]:
            series.setdefault(
                "breaches", [bool(own) and _is_outside(value, own[0]) for value in series["values"]]
            )


def _is_outside(value: float | None, finding: Stored) -> bool:
    low, high = finding["limits"]["min"], finding["limits"]["max"]
    if value is None:
        return False
    return (low is not None and value < low) or (high is not None and value > high)
