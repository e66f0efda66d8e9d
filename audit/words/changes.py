"""The audit over time: its periods, and what changed since an earlier run."""

from collections import Counter
from collections.abc import Sequence

from audit.result.records import Change
from audit.words import sureness
from audit.words.figures import plural
from audit.words.names import in_period, lower, period_name
from audit.words.story import Story, by_importance
from audit.words.voice import Voice, measure_name

_CHANGES = {
    "new": "New",
    "resolved": "Resolved",
    "limit_changed": "Limit changed",
    "levelled_down": "Levelled down",
    "continuing": "Continuing",
    "not_judged": "No longer judged",
}


def change_name(kind: str) -> str:
    return _CHANGES.get(kind) or kind.replace("_", " ").capitalize()


def own_figures(change: Change, voice: Voice) -> str:
    """The group's own figure in both runs: a gap can close while the group is no better off."""
    finding, now = change.finding, change.after.group_value if change.after else change.group_value
    if finding.measure == "value" or not change.before or now is None:
        return ""
    before, after = change.before, change.after
    own = f"{voice.figure(before.group_value, finding)} to {voice.figure(now, finding)}"
    if after and after.against != "champion" and after.reference == before.reference:
        then, since = (voice.figure(one.reference_value, finding) for one in (before, after))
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


def changes_summary(changes: Sequence[Change]) -> str:
    count = Counter[str](change.change for change in changes)
    parts = [f"{count[kind]:,} {change_name(kind).lower()}" for kind in {**_CHANGES, **count} if count[kind]]
    return f"Breaches: {', '.join(parts)}." if parts else "Neither run has a breach."


def trend_summary(story: Story) -> str:
    """A pass over the whole span can hide a gap that is opening."""
    periods, voice = story.result.periods or (), story.voice
    if not (breached := [period for period in periods if any(f.breach for f in period.findings)]):
        return ""
    names = ("the latest: " if len(breached) > 4 else "") + ", ".join(
        period_name(p.period) for p in breached[-4:]
    )
    first = periods.index(breached[0])
    if len(breached) > 2 and list(periods[first : first + len(breached)]) == breached:
        names = f"{period_name(breached[0].period)} to {period_name(breached[-1].period)}"
    last = by_importance(f for f in breached[-1].findings if f.breach)[0]
    whom = voice.within(last)
    what = voice.named(last.metric) + (f" {measure_name(last.measure)}" if last.measure != "value" else "")
    unit = story.config.trend or "period"
    counted = f"and the latest {unit}s" if story.config.gate.recent else f"and not any one {unit}"
    return (
        f"A limit is breached in {len(breached):,} of {plural(len(periods), unit)} "
        f"({names}). For {whom} {in_period(breached[-1].period)}, the "
        f"{what} is {voice.number(last.figure, last, unit=True)} ({lower(sureness.level(last).label)}). "
        f"The verdict weighs the whole span, {counted}."
    )
