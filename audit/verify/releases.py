"""What each release added and mended, and so what `verify` cannot compare in an earlier one's report.

The release that a report names is not trusted. So no entry here lets a count, a hash, a group's own
figure or a verdict go uncompared, and whatever does go uncompared is told.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from audit.result import Result
from audit.result.records import Finding
from audit.verify.differences import Absent, Difference

# A report has these whenever its config asks for them, whichever release it is from.
_NEVER_MISSING = {
    *("low", "high", "baseline_accuracy", "classes", "confusion", "curves", "class_", "control", "waiver"),
    *("ignore_gap_below", "adverse_impact", "score", "periods", "subgroups", "changes", "compared_with"),
    *("segment", "segments", "stage", "stages", "champion", "alternatives", "search", "explanation"),
    *("proxies", "memberships", "weighted", "clusters", "capped", "measured", "hidden", "suppression"),
}
_OF_THE_REFERENCE = {"reference", "reference_cases", "reference_value", "value", "low", "high", "affected"}


class Mend(NamedTuple):
    what: str
    covers: Callable[[Difference, Result], bool]  # given the fresh result


def _added(difference: Difference, _fresh: Result) -> bool:
    if difference.fields[-2:] in (("metrics", "bpsn_auc"), ("metrics", "bnsp_auc")):
        return difference.then is Absent
    return difference.is_default and difference.field not in _NEVER_MISSING


def _notes(difference: Difference, _fresh: Result) -> bool:
    return difference.fields[0] in ("notes", "incomplete")


def _heavy_tails(difference: Difference, fresh: Result) -> bool:
    if difference.field not in ("low", "high") or difference.now is not None:
        return False
    name = difference.findings[1].metric if difference.findings else difference.fields[-2]
    return bool(fresh.config.metric(name).variables)


def _certainty(difference: Difference, fresh: Result) -> bool:
    """The checks of an audit are corrected together, so a mend of one can move the others."""
    config = fresh.config
    mended = any(rule.control or config.metric(rule.metric).variables for rule in config.rules)
    return mended and difference.field in ("conclusive", "rows_needed")


def _control(difference: Difference, _fresh: Result) -> bool:
    if difference.findings:
        then, now = difference.findings
        moved = bool(now.control) and now.against == "best" and then.reference != now.reference
        return moved and not _OF_THE_REFERENCE.isdisjoint(difference.fields)
    # The best-off group has no finding of its own, and it may be another one now.
    only = difference.then if difference.now is Absent else difference.now
    return (
        Absent in (difference.then, difference.now)
        and isinstance(only, Finding)
        and bool(only.control)
        and only.against == "best"
        and only.verdict in ("pass", "not_judged")
    )


def _levelled_down(difference: Difference, _fresh: Result) -> bool:
    return difference.field == "change" and (difference.then, difference.now) == ("resolved", "levelled_down")


MENDS = {
    "0.2.0": (
        Mend("the fields that it added", _added),
        Mend("notes and the reasons for `incomplete`, which it extended", _notes),
        Mend("intervals that it withholds where tails are heavy", _heavy_tails),
        Mend("which findings are conclusive and the rows they need, which it mended", _certainty),
        Mend("figures against the best-off group under a control, whose choice it mended", _control),
        Mend("gaps that closed by levelling down, which it no longer calls resolved", _levelled_down),
    ),
    "0.3.0": (Mend("notes and the reasons for `incomplete`, which it extended", _notes),),
}


def has_old_gate(stored: Result) -> bool:
    """Whether the report is from before 0.3.0, which changed whose rows are used and who is judged."""
    return () < number(stored.versions.get("bias-audit", "")) < (0, 3, 0)


def mends_since(release: str) -> list[tuple[str, Mend]]:
    """Each later release, with each of its mends. A name that is no release has none."""
    if not (then := number(release)):
        return []
    return [(later, mend) for later, mends in MENDS.items() if then < number(later) for mend in mends]


def number(release: str) -> tuple[int, ...]:
    found = re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", release)
    return tuple(map(int, found.groups())) if found else ()
