"""What a new model changes against its champion."""

from collections.abc import Sequence

from audit.result.records import Finding, Group
from audit.words import figures, sureness
from audit.words.names import capital, label, series
from audit.words.story import Story, affected

_MEASURES, _GROUPS = 2, 3  # that a sentence has room for
_DOUBTS = {sureness.CHANCE: "which could be chance", sureness.UNKNOWN: "of unknown certainty"}
Groups = dict[frozenset[tuple[str, str | None]], Group]


def champion(story: Story) -> list[tuple[str, str]]:
    """Who loses, who gains, and what becomes of the gaps and of accuracy."""
    if not story.result.champion:
        return []
    old = {frozenset(group.group.items()): group for group in story.result.champion}
    lines = [
        ("Who loses", _who(story, -1)),
        ("Who gains", _who(story, 1)),
        ("The gaps", _gaps(story, old)),
        ("Overall", _overall(story, old)),
    ]
    return [(lead, text) for lead, text in lines if text]


def _who(story: Story, sign: int) -> str:
    """Measure by measure, so that a group's gain in one is not read as making up for its loss in another."""
    changes = [f for f in story.ordered if f.measure == "change" and f.group]
    by_measure: dict[object, list[Finding]] = {}
    for f in changes:
        is_sure = f.low is not None and f.high is not None and f.low * f.high > 0
        better = (f.value or 0) * story.config.direction(story.voice.metric(f.metric))
        if sign * better > 0 and (f.breach or is_sure):
            by_measure.setdefault((f.metric, f.class_), []).append(f)
    if not by_measure:
        whom = "No group that this edition shows" if story.hidden.total() else "No group"
        return f"{whom} is shown to {'gain' if sign > 0 else 'lose'}." if changes else ""
    texts = [_moved(story, own) for own in list(by_measure.values())[:_MEASURES]]
    left = len(by_measure) - len(texts)
    return " ".join(texts) + f" The table has {figures.plural(left, 'more measure')}." * (left > 0)


def _moved(story: Story, findings: Sequence[Finding]) -> str:
    voice = story.voice
    first, *rest = sorted(
        findings, key=lambda f: (not f.breach, len(f.group), bool(f.segment), -abs(f.value or 0))
    )

    def one(f: Finding) -> str:
        is_alike = f is not first and (f.group.keys(), f.segment) == (first.group.keys(), first.segment)
        was, now = (voice.figure(number, f) for number in (f.reference_value, f.group_value))
        n = affected(f, voice)
        parts = (f"{was} to {now}", f"about {voice.count(n)}" if n else "", _DOUBTS.get(sureness.level(f)))
        return f"{label(f.group) if is_alike else voice.within(f)} ({', '.join(filter(None, parts))})"

    what = voice.explained(first.metric) + (f" of class {first.class_}" if first.class_ else "")
    if clauses := voice.of(first):
        what = f"{voice.share(clauses)} ({voice.named(first.metric)})"
    verb = "rises" if (first.value or 0) > 0 else "falls"
    return f"{capital(what)} {verb} for {series([one(f) for f in (first, *rest)], _GROUPS)}."


def _gaps(story: Story, old: Groups) -> str:
    """For each ruled metric, the two groups of an attribute that now lie furthest apart, before and after."""
    config, texts = story.config, []
    for name in dict.fromkeys(f.metric for f in story.ordered if not f.class_):
        metric, widest = story.voice.metric(name), []
        for attribute in config.attributes:
            pairs = [
                (now, was, label(group.group))
                for group in story.result.groups
                if list(group.group) == [attribute] and group.group[attribute]
                if group.n >= config.min_group_size and name in group.metrics
                if (before := old.get(frozenset(group.group.items()))) and name in before.metrics
                if (now := group.metrics[name].value) is not None
                and (was := before.metrics[name].value) is not None
            ]
            if len(pairs) > 1:
                low, *_, high = sorted(pairs)
                widest.append((high[0] - low[0], high[1] - low[1], high[2], low[2]))
        if widest:
            after, earlier, first, second = max(widest)
            then, since = (
                figures.figure(abs(gap), metric, "difference").lstrip("+") for gap in (earlier, after)
            )
            verb = "widens from" if after > abs(earlier) else "narrows from"
            verb = "changes sides, from" if earlier < 0 < after else verb
            moves = f"stays at {since}" if then == since and earlier >= 0 else f"{verb} {then} to {since}"
            texts.append(
                f"in {story.voice.named(name)}, the gap between {first} and {second} {moves}"
                f"{figures.unit(metric, 'difference')}"
            )
    return f"{capital('; '.join(texts[:3]))}." if texts else ""


def _overall(story: Story, old: Groups) -> str:
    before, after = old.get(frozenset()), story.result.overall
    for name in ("accuracy", "auc", "mae", "selection_rate", *story.config.outcomes):
        if before and after and name in before.metrics and name in after.metrics:
            metric = story.voice.metric(name)
            was, now = (
                figures.figure(g.metrics[name].value, metric) + figures.unit(metric, "value")
                for g in (before, after)
            )
            return f"{capital(story.voice.named(name))} goes from {was} to {now}."
    return ""
