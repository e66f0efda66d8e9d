"""What to do next. Each step follows from this result, and none is legal advice."""

from collections.abc import Iterator

from audit.common.text import quoted
from audit.result.credit import Credit
from audit.result.ranking import is_clear, is_recent
from audit.result.records import Alternative, Finding
from audit.words import figures, messages, numbers, reasons
from audit.words.names import capital, column_name, period_name, series, where_segment
from audit.words.story import Story, is_useless

_MOST = 3


def next_steps(story: Story) -> list[str]:
    """The first is for the headline's own finding. Agreed actions follow."""
    return [*[step for step in _steps(story) if step][:_MOST], *_actions(story)]


def _steps(story: Story) -> Iterator[str]:
    lead = story.lead
    if story.hidden["fail"] or story.hidden_recent:
        yield "Ask the audit's owner for the full report, which has the findings that are withheld here."
    if lead and story.is_late(lead):
        yield _when_it_opened(story, lead)
    elif lead and lead.breach:
        yield _where_to_look(story, lead)
        yield would_help(story)
        yield _column_to_question(story, lead)
        yield "" if is_clear(lead) else _more_rows(story, lead)
    elif lead and story.concerns:
        yield _more_rows(story, lead) or f"Audit more {story.voice.people(lead.group)}, to prove a pass."
    if story.breaching_stratum:
        yield f"Look at what happens {where_segment(story.breaching_stratum[1].stratum)}."
    if story.recent and story.recent[0] is not lead:
        yield _when_it_opened(story, story.recent[0])


def _when_it_opened(story: Story, finding: Finding) -> str:
    recent = finding.recent if is_recent(finding) else None
    # A gap that opens slowly has begun before the data can show it.
    when = f"in or before {period_name(recent.began or recent.first_period)}" if recent else "lately"
    return (
        f"Find what changed {when} for {story.voice.within(finding)}: how they are decided, or who applies."
    )


def _where_to_look(story: Story, lead: Finding) -> str:
    voice, metric = story.voice, story.voice.metric(lead.metric)
    there = f" {where_segment(lead.segment)}" if lead.segment else ""
    whom = voice.people(lead.group) + there
    alike = reasons.controlled(story, lead)
    if story.standing(lead) == "better":
        return f"Decide whether a gap in favour of {whom} should count."
    if is_useless(lead):
        return "Do not rely on this model. Retrain it to find the rarer cases."
    if lead.measure == "change":
        return f"Keep the current model until the new one's loss for {whom} is mended."
    if alike and not alike.breach:
        return f"Ask why {whom} are spread differently over {voice.factors(alike)}."
    if story.config.data.pair and lead.against == "reference":
        return "Read the pairs that differ. “bias-audit review” lists them."
    if metric.of_lists == "items":
        return f"Find which of the ranker's inputs move {whom}, and whether each is needed."
    if metric.of_lists:
        return f"Review the lists that {whom} get, and the ranker's training data for them."
    if lead.adjust:
        return f"Read the files of {whom} who fall furthest short. “bias-audit review” lists them."
    if lead.stage:
        return (
            f"Review how the step {lead.stage} is decided{there}, and whether another way would serve as "
            "well."
        )
    if metric.is_outcome:
        return f"Review what sets the {voice.named(lead.metric)} of {whom}, starting with the worst cases."
    if "label" in metric.needs:
        return f"Review the model's mistakes on {whom}, and its training data for them."
    if metric.is_share:
        return f"Find out why the data has this share of {whom}."
    return f"Review the decisions on {whom}, and whether each criterion behind them is needed."


def _column_to_question(story: Story, lead: Finding) -> str:
    if column := reasons.stand_in(story, lead):
        return (
            f"Ask whether {column_name(column)} should count, as it stands in for {' and '.join(lead.group)}."
        )
    if lead.explanation and lead.explanation.parts and (column := Credit(lead.explanation).top_column):
        return f"Ask whether {column_name(column)} should count as much as it does."
    return ""


def _more_rows(story: Story, finding: Finding) -> str:
    if not (needed := messages.rows_to_settle(finding)):
        return ""
    return (
        f"If more data exists, about {needed:,} {story.voice.within(finding)} would settle it. There are "
        f"{finding.n:,} here."
    )


def alternative_name(alternative: Alternative) -> str:
    if alternative.cutoff is None:
        return f"the model {quoted(alternative.name)}"
    return f"a cut-off of {alternative.cutoff:.6g}"


def would_help(story: Story) -> str:
    """In one sentence: whether another cut-off or model would help, and at what cost."""
    search, tried = story.result.search, story.result.alternatives
    gap = next((finding for finding in story.ordered if search and finding.id == search.finding), None)
    if not (search and tried and gap):
        return ""
    if best := next((one for one in tried if one.name == search.best), None):
        before, after = (numbers.compared(story.voice, gap, one.gap.value) for one in (search.today, best))
        name = "ratio" if gap.measure == "ratio" else "gap"
        whose = (
            "" if story.lead and gap.group == story.lead.group else f" for {story.voice.people(gap.group)}"
        )
        cost = _cost(best, search.today)
        return (
            f"Try {alternative_name(best)}: the {name}{whose} goes from {before} to "
            f"{after}{cost and f', and {cost}'}."
        )
    if not gap.breach:
        return ""
    if not (meeting := [one for one in tried if meets(one, gap)]):
        return "No alternative that was tried meets the limit."
    nearest = max(meeting, key=lambda one: one.accuracy or 0)
    cost = _cost(nearest, search.today)
    return (
        f"{capital(alternative_name(nearest))} would meet the limit, but is not shown to be "
        f"better{cost and f': {cost}'}."
    )


def meets(alternative: Alternative, gap: Finding) -> bool:
    if own := next((f for f in alternative.findings if f.id == gap.id), None):
        return own.breach is False
    # A group that became the best-off one has no finding of its own.
    return any(
        f.rule == gap.rule and f.against == "best" and f.reference == gap.group for f in alternative.findings
    )


def _cost(alternative: Alternative, today: Alternative) -> str:
    if alternative.accuracy is not None and today.accuracy is not None:
        return (
            f"accuracy goes from {figures.percent(today.accuracy)} to {figures.percent(alternative.accuracy)}"
        )
    if alternative.selection_rate is None:
        return ""
    before, after = figures.percent(today.selection_rate), figures.percent(alternative.selection_rate)
    return f"the share selected goes from {before} to {after}"


def incurable(story: Story) -> str:
    """The failures that no cut-off can change."""
    ids = story.result.search.incurable if story.result.search else ()
    names = list(dict.fromkeys(story.voice.explained(f.metric) for f in story.failures if f.id in ids))
    return f"No cut-off can cure the failure of {series(names)}." if names else ""


def _actions(story: Story) -> Iterator[str]:
    for action in story.config.report.actions:
        due = ""
        if action.due:
            due = (
                f"overdue since {action.due}"
                if action.due < story.result.created.date()
                else f"by {action.due}"
            )
        terms = ", ".join(filter(None, (action.owner, due)))
        what = action.what.strip().rstrip(".")
        yield f"Agreed: {what} ({terms})." if terms else f"Agreed: {what}."
