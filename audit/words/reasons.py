"""What goes with the leading gap: steps, segments, like-for-like figures, columns and subgroups."""

from audit.result.records import Explanation, Finding, Subgroup
from audit.words import figures, sureness
from audit.words.figures import plural
from audit.words.names import capital, label, series, where, where_segment
from audit.words.story import Story, across_segments, affected
from audit.words.voice import Voice, measure_name

STRONG_PROXY = 0.1  # of the variation in who belongs to the group
_UNMATCHED = 0.1  # the share of a group with nobody alike from which page one says so


def reasons(story: Story) -> list[str]:
    lead = story.lead
    if not lead or not sureness.is_trouble(lead):
        return []
    parts = (_step, _segments, _like_for_like, _accounted_for, _hidden_by_the_average, _subgroup)
    texts = [part(story, lead) for part in parts]
    return list(filter(None, [*texts, _segments(story, story.second) if story.second else ""]))


def costliest_step(story: Story, lead: Finding) -> Finding | None:
    steps = [
        f
        for f in story.ordered
        if f.stage
        and (f.rule, f.measure, f.group, f.segment) == (lead.rule, lead.measure, lead.group, lead.segment)
    ]
    lost = [f for f in steps if f.standing != "better" and (f.shortfall or f.affected) >= 0.5]
    return max(lost, key=lambda f: f.shortfall or f.affected, default=None)


def _step(story: Story, lead: Finding) -> str:
    if not (step := costliest_step(story, lead)):
        return ""
    voice, (own, other) = story.voice, story.voice.pair(step)
    whom = voice.people(step.group) + (f" {where_segment(step.segment)}" if step.segment else "")
    n = affected(step, voice) or round(step.shortfall or step.affected)
    names = story.config.stages.names if story.config.stages else ()
    before = dict(zip(names[1:], names, strict=False)).get(step.stage or "")
    text = f"The step that costs most is {f'from {before} to ' if before else ''}{step.stage}: "
    text += f"it costs about {n:,} {whom}"
    if own is not None and other is not None:
        text += (
            f", as {voice.figure(own, step)} get through against {voice.figure(other, step)}"
            f"{', adjusted' if step.control else ''}"
        )
    whole = (f for f in story.ordered if not f.stage and f.breach is False)
    if (
        any((f.rule, f.group, f.segment) == (step.rule, step.group, step.segment) for f in whole)
        and step.breach
    ):
        return f"{text}. From start to end they are within the limit, which does not excuse the step."
    return f"{text}."


def _segments(story: Story, lead: Finding) -> str:
    voice, same = story.voice, [f for f in story.ordered if across_segments(f) == across_segments(lead)]
    columns = set(lead.segment or next((f.segment for f in same if f.segment), None) or ())
    judged = [f for f in same if f.segment and set(f.segment) == columns and f.breach is not None]
    if len(judged) < 2:
        return ""
    breached = [label(f.segment or {}) for f in judged if f.breach and f.side == lead.side]
    by = f"segments by {' and '.join(judged[0].segment or ())}"
    by += " that could be judged" * any(f.breach is None and set(f.segment or ()) == columns for f in same)
    text = "The limit is breached"
    if story.second:
        text = f"For {voice.people(lead.group)}, the limit on {voice.named(lead.metric)} is breached"
    if len(breached) == len(judged):
        text += f" in {'both' if len(judged) == 2 else f'all {len(judged):,}'} {by}"
    elif breached:
        text += f" in {len(breached):,} of the {len(judged):,} {by}: {series(breached, 3)}"
    else:
        text += f" in none of the {len(judged):,} {by}"
    if whole := next((f for f in same if not f.segment and f.breach is False), None):
        figure = story.voice.number(whole.figure, whole, unit=True)
        return f"{text}. Pooled, the {measure_name(whole.measure)} is {figure} and passes, which hides it."
    return f"{text}."


def controlled(story: Story, lead: Finding) -> Finding | None:
    """The lead's comparison within a control's strata, if the audit makes one."""
    own = (lead.metric, lead.class_, lead.group, lead.segment, lead.stage)
    alike = (f for f in (lead, *story.ordered) if (f.metric, f.class_, f.group, f.segment, f.stage) == own)
    return next((f for f in alike if f.control and f.breach is not None), None)


def _like_for_like(story: Story, lead: Finding) -> str:
    if not (within := controlled(story, lead)):
        return ""
    voice, (own, other) = story.voice, story.voice.pair(within)
    if within is lead:
        raw = " against ".join(voice.figure(n, lead) for n in (lead.group_value, lead.reference_value))
        return f"Before adjusting for {lead.control}, the figures are {raw}.{_uneven(story, lead)}"
    both = f"{voice.figure(own, within)} against {voice.figure(other, within)}, " if own is not None else ""
    figure = f"an adjusted {measure_name(within.measure)} of {voice.number(within.figure, within, unit=True)}"
    verdict = "still outside the limit" if within.breach else "within the limit"
    return f"Compared within each {within.control}, it is {both}{figure}: {verdict}.{_uneven(story, within)}"


def _uneven(story: Story, finding: Finding) -> str:
    """Where the strata surely differ, their average tells less than the worst of them."""
    if not (finding.adjusted and story.strata_differ(finding)):
        return ""
    text = f" The gap is not the same in each {finding.control}"
    if not (beyond := [one for one in finding.adjusted.strata if one.breach and one.value is not None]):
        return f"{text}."
    worst = max(beyond, key=lambda one: finding.side * (one.value or 0))
    figure = story.voice.number(worst.value, finding, unit=True)
    return f"{text}: {where_segment(worst.stratum)}, the {measure_name(finding.measure)} is {figure}."


def explained(story: Story) -> Finding | None:
    return next(
        (f for f in (story.lead, *story.concerns) if f and f.explanation and f.explanation.parts), None
    )


def top_column(explanation: Explanation) -> str | None:
    """The column that accounts for most of the gap."""
    sign = 1 if (explanation.gap.value or 0) > 0 else -1
    size, column = max((sign * (part.value or 0), name) for name, part in explanation.parts.items())
    return column if size > 0 else None


def strong_proxy(story: Story, finding: Finding, column: str | None) -> float | None:
    own = (
        p
        for p in story.result.proxies or ()
        if p.column == column and p.group.items() <= finding.group.items()
    )
    strength = max((proxy.strength for proxy in own), default=0)
    return strength if strength >= STRONG_PROXY else None


def _accounted_for(story: Story, lead: Finding) -> str:
    if not (finding := explained(story)) or not (parts := finding.explanation):
        return ""
    voice, gap, mix, rest = story.voice, parts.gap.value, parts.mix.value, parts.remaining
    if gap is None or mix is None or rest.value is None:
        return ""
    metric = voice.metric(finding.metric)

    def size(number: float) -> str:
        return figures.figure(abs(number), metric, "difference").lstrip("+") + figures.unit(
            metric, "difference"
        )

    columns = sorted(parts.parts, key=lambda name: -abs(parts.parts[name].value or 0))
    between = f"{voice.people(finding.group)} and {voice.others(finding)} {voice.scope(finding)}".strip()
    about = "" if finding is lead else f" in {voice.named(finding.metric)}"
    share = "nothing" if mix * gap <= 0 else "all" if abs(mix) >= abs(gap) else size(mix)
    alike = {1: "that", 2: "both"}.get(len(columns), "all of these")
    first = (
        f"Of the gap of {size(gap)}{about} between {between}, {share} can be accounted for by differences in "
        f"{series(columns)}; between {voice.noun} {voice.who} are alike in {alike}, a gap of "
        f"{size(rest.value)} {'remains' if rest.value * gap >= 0 else 'runs the other way'}"
    )
    if rest.low is not None and rest.high is not None and rest.low <= 0 <= rest.high:
        first += ", which could be chance"
    if parts.unmatched_share >= _UNMATCHED:
        first += f" ({figures.percent(parts.unmatched_share)} of the group had nobody alike to compare)"
    if strong_proxy(story, finding, top := top_column(parts)):
        return (
            f"{first}. Take care: {top} accounts for most, and itself stands in for "
            f"{' and '.join(finding.group)}, so the gap is not explained away."
        )
    return f"{first}. That shows what goes with the gap, not why it arose or whether it is acceptable."


def _hidden_by_the_average(story: Story, lead: Finding) -> str:
    """A high accuracy is what the model's makers will quote."""
    overall, group, voice = story.result.overall, story.group(lead), story.voice
    if not (overall and group and lead.group and (clauses := voice.of(lead)) and clauses.among):
        return ""
    whole, own = (g.value_of("accuracy") for g in (overall, group))
    if whole is None or own is None or min(whole, own) < 0.9 or lead.segment or lead.measure == "change":
        return ""
    return (
        f"Accuracy hides this. The model is right for {figures.percent(whole)} of all {voice.noun}, "
        f"and for {figures.percent(own)} of {voice.people(lead.group, again=True)}, since the gap lies "
        f"among the {lead.cases.total:,} of their {group.n:,} {clauses.among}."
    )


def _subgroup(story: Story, lead: Finding) -> str:
    found = (s for s in story.result.subgroups or () if lead.group in s.concerns)
    return subgroup_message(subgroup, story.voice) if (subgroup := next(found, None)) else ""


def subgroup_message(subgroup: Subgroup, voice: Voice) -> str:
    scan = voice.config.scan
    assert scan
    cases, figure = subgroup.cases, figures.percent(subgroup.value)
    if (clauses := voice.clauses(scan.metric, scan.class_)) and cases.count is not None:
        whom = f"{voice.noun} {clauses.among}".strip()
        own = f"{cases.count:,} of {cases.total:,} {whom} {clauses.event} ({figure})"
    else:
        own = f"{voice.named(scan.metric)} is {figure} ({plural(cases.total, 'case')})"
    text = (
        f"{capital(where(subgroup.group))}, {own}, "
        f"against {figures.percent(subgroup.rest_value)} of the rest."
    )
    if subgroup.concerns:
        whom = series([voice.people(group) for group in subgroup.concerns], 2)
        text += f" They are part of a group for which a check fails: {whom}."
    return text
