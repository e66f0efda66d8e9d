"""What changed since an earlier run."""

from collections import Counter
from collections.abc import Sequence

from audit.result.records import Change
from audit.words import numbers
from audit.words.voice import Voice

CHANGES = {
    "new": "New",
    "resolved": "Resolved",
    "limit_changed": "Limit changed",
    "levelled_down": "Others got worse",
    "continuing": "Continuing",
    "not_judged": "No longer judged",
}
_COUNTED = {
    "limit_changed": "passing under a changed rule",
    "levelled_down": "closed because others got worse",
}


def own_figures(change: Change, voice: Voice) -> str:
    """The group's own figure in both runs: a gap can close while the group is no better off."""
    finding, before, after = change.finding, change.before, change.after
    now = after.group_value if after else change.group_value
    if finding.measure == "value" or not before or now is None:
        return ""
    own = f"{numbers.figure(voice, finding, before.group_value)} to {numbers.figure(voice, finding, now)}"
    if after and after.against != "champion" and after.reference == before.reference:
        then, since = (numbers.figure(voice, finding, one.reference_value) for one in (before, after))
        return f"{own} ({voice.reference(after)}: {then} to {since})"
    return own


def change_remark(change: Change) -> str:
    """What a reader could not tell from the two figures."""
    if change.change == "levelled_down":
        return "The gap closed only because the other group got worse."
    if change.change == "limit_changed":
        return "It passes only because the rule was changed."
    if change.before and change.after and change.before.limits != change.after.limits:
        return "The limits changed."
    if change.after is None:
        return (
            "It is now the best-off group." if change.change == "resolved" else "Its group or rule is gone."
        )
    return ""


def counted(counts: Counter[str] | dict[str, int]) -> list[str]:
    return [
        f"{counts[kind]:,} {_COUNTED.get(kind, name.lower())}"
        for kind, name in CHANGES.items()
        if counts.get(kind)
    ]


def changes_summary(changes: Sequence[Change]) -> str:
    parts = counted(Counter(change.change for change in changes))
    return f"Breaches: {', '.join(parts)}." if parts else "Neither run has a breach."
