"""What to do next. Each step follows from this result, and none is legal advice."""

from collections.abc import Iterator

from audit.catalog.metrics import RatioOfSums
from audit.result.records import Finding
from audit.words import messages, reasons, remedies, sureness
from audit.words.names import in_period, period_name, series, where, where_segment
from audit.words.story import Story, is_useless

_MOST = 4


def next_steps(story: Story) -> list[str]:
    return [step for step in _steps(story) if step][:_MOST]


def _steps(story: Story) -> Iterator[str]:
    config, lead = story.config, story.lead
    if story.result.incomplete:
        yield "Supply what the data lacks, and run the audit again. Until then, part of the question is open."
    if story.hidden["fail"] or story.hidden_recent:
        yield "Ask the audit's owner for the full report, which has the findings that are withheld here."
        if not (lead and lead.verdict == "fail"):
            return
    yield _late(story)
    if story.fails_by_chance:
        yield (
            "Every failure here could be chance. To have such gaps warn, and fail only those that are shown "
            "to be real, set gate.fail_on: real_gap."
        )
    if lead and lead.breach:
        yield from _for_a_breach(story, lead)
    elif lead and lead.verdict == "fail" and not sureness.is_recent(lead):
        yield (
            _more_rows(story, lead)
            or f"Gather more data on {story.voice.people(lead.group)}, to prove a pass."
        )
    if story.breaching_stratum:
        finding, stratum = story.breaching_stratum
        yield (
            f"Look at what happens {where_segment(stratum.stratum)}. To judge each {finding.control} alone, "
            "put it under segments."
        )
    if used := [config.waivers[f.waiver] for f in story.concerns if f.waiver is not None]:
        waiver = min(used, key=lambda waiver: waiver.expires)
        yield f"Close the waived gap by {waiver.expires}, when the waiver from {waiver.approved_by} ends."
    doubtful = (
        f for f in story.ordered if f.verdict == "pass" and f.unknown_bounds and not f.unknown_bounds.holds
    )
    if open_ := next(doubtful, None):
        yield (
            f"Find out the {' and '.join(open_.group)} of the {story.voice.noun} that lack it: "
            "they could reverse a pass."
        )
    small = [
        f
        for f in story.ordered
        if f.verdict == "not_judged" and f.reason == "too_small" and len(f.group) == 1
    ]
    if small and not (lead and lead.verdict == "fail"):
        whom = dict.fromkeys(map(story.voice.within, small))
        yield f"Gather more data on {series(list(whom), 2)}, which the audit could not judge."
    if lead and lead.verdict == "pass" and not lead.conclusive and not sureness.is_recent(lead):
        yield _more_rows(story, lead)


def _late(story: Story) -> str:
    finding = next(iter(story.recent), None) or (None if story.concerns else story.slipping)
    if not finding:
        return ""
    whom, recent = story.voice.people(finding.group), finding.recent
    if not (recent and recent.breach):
        return (
            f"Audit the last few {story.config.trend}s on their own, with --since: "
            f"the gap for {whom} may be opening."
        )
    when = in_period(recent.began) if recent.began else f"by {period_name(recent.first_period)}"
    gate = " It does not fail the audit, as gate.recent is off." if not story.config.gate.recent else ""
    return f"Find what changed {when} for {whom}: the model, its inputs, or who comes to it.{gate}"


def _for_a_breach(story: Story, lead: Finding) -> Iterator[str]:
    voice = story.voice
    whom = voice.people(lead.group)
    if lead.standing == "better":
        yield (
            f"Decide whether a gap in favour of {whom} should count. If only harm should, "
            "give the rule side: worse."
        )
        return
    if is_useless(lead):
        yield "Do not rely on this model: a fixed answer does as well. Retrain it to find the rarer label."
        return
    if lead.measure == "change":
        yield (
            f"Keep the champion until the new model's loss{f' for {whom}' if lead.group else ''} is mended, "
            "or accepted in a waiver."
        )
    if step := reasons.costliest_step(story, lead):
        yield (
            f"Review how the step {step.stage} is "
            f"decided{f' {where_segment(step.segment)}' if step.segment else ''}, "
            "and whether another way to decide it would serve as well."
        )
    elif lead.segment:
        yield f"Start {where_segment(lead.segment)}: find what is done differently there."
    if (second := story.second) and second.segment and second.segment != lead.segment:
        yield (
            f"For the gap in {voice.named(second.metric)}, start {where_segment(second.segment)}: "
            "find what is done differently there."
        )
    if voice.is_estimated(lead):
        yield (
            f"Check the finding on a sample whose {' and '.join(lead.group)} is known, "
            "since it rests on probabilities."
        )
    yield remedies.alternatives(story) or remedies.incurable(story)
    if (
        (found := reasons.explained(story))
        and found.explanation
        and (top := reasons.top_column(found.explanation))
    ):
        proxy = (
            f", and stands in for {' and '.join(found.group)}"
            if reasons.strong_proxy(story, found, top)
            else ""
        )
        yield (
            f"Ask whether the decision needs {top}: it accounts for more of the gap than any other column "
            f"tried{proxy}. Test a {'process' if story.config.stages else 'model'} that leans on it less."
        )
    if lead_in := next((s for s in story.result.subgroups or () if lead.group in s.concerns), None):
        yield (
            f"Look first at the {voice.noun} {where(lead_in.group)}, where the scan found the gap to be wide."
        )
    within = reasons.controlled(story, lead)
    if within and within is not lead and not within.breach:
        yield (
            f"Ask why {whom} are spread differently over {within.control}, "
            "since that accounts for the gap overall."
        )
        return
    yield _more_rows(story, lead) if not lead.conclusive else ""
    if lead.metric in ("mean_error", "mae", "rmse"):
        yield f"Review the largest errors for {whom}, and whether the training data holds enough like them."
    elif voice.metric(lead.metric).is_outcome and lead.measure != "change" and not story.second:
        what = voice.named(lead.metric).removeprefix("average ")
        yield f"Among {voice.within(lead)}, review those with the worst {what} for what they have in common."
    yield _unasked(story, lead)
    if lead.verdict == "fail" and lead.measure != "change":
        yield "If the gap is accepted for now, record a waiver with who approved it and when it ends."


def _unasked(story: Story, lead: Finding) -> str:
    """What `explain` and `alternatives` would show, where the config lacks them and they would apply."""
    config, voice, wanted = story.config, story.voice, []
    metric = voice.metric(lead.metric)
    if lead.measure == "change" or sureness.level(lead) is sureness.CHANCE:
        return ""
    is_average = metric.is_rate or metric.is_mean or isinstance(metric.estimator, RatioOfSums)
    if not config.explain and lead.measure != "value" and is_average:
        alike = f"{voice.noun} {voice.who} are otherwise alike"
        wanted.append(f"how much of the gap remains between {alike} (the setting explain)")
    applies = config.task == "binary" and config.has_decision and not (metric.is_outcome or metric.is_share)
    if applies and not (config.alternatives or config.champion):
        what = "another process" if config.stages else "another model"
        what = "another cut-off" if config.score and not remedies.ignores_the_cutoff(story, lead) else what
        wanted.append(f"whether {what} narrows the gap, and at what cost (the setting alternatives)")
    return f"Have the next audit show {', and '.join(wanted)}." if wanted else ""


def _more_rows(story: Story, finding: Finding) -> str:
    if not (needed := messages.rows_to_settle(finding)):
        return ""
    cluster = story.config.data.cluster
    fresh = f", and more rows of the same {cluster} add little" if cluster else ""
    return (
        f"To settle which side of the limit it lies on, gather data on about {needed:,} "
        f"{story.voice.within(finding)}. There are {finding.n:,} now{fresh}."
    )
