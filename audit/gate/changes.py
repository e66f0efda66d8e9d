"""What changed between the findings of two runs."""

from collections.abc import Iterator, Sequence
from typing import Literal

from audit.gate.findings import finding_id
from audit.records import Change, Finding

_ORDER = ("new", "not_judged", "continuing", "resolved")


def find_changes(earlier: Sequence[Finding], later: Sequence[Finding]) -> list[Change]:
    """One entry for each finding that is a breach in either run."""
    return sorted(_changes(earlier, later), key=lambda change: _ORDER.index(change.change))


def _changes(earlier: Sequence[Finding], later: Sequence[Finding]) -> Iterator[Change]:
    before, after = ({finding.id: finding for finding in run} for run in (earlier, later))
    # A group that has become the best has no finding of its own, and its breach is over. Being better off
    # than the rows with no known group says nothing.
    now_best = {
        finding_id(f.rule, f.measure, f.class_, f.reference)
        for f in later
        if f.against == "best" and f.reference and f.breach is not None and None not in f.group.values()
    }
    for id_ in after | before:
        old, new = before.get(id_), after.get(id_)
        change: Literal["new", "resolved", "continuing", "not_judged"]
        if new and new.breach:
            change = "continuing" if old and old.breach else "new"
        elif old and old.breach:
            change = "resolved" if (new and new.breach is False) or id_ in now_best else "not_judged"
        else:
            continue
        yield Change(id=id_, change=change, before=old, after=new)
