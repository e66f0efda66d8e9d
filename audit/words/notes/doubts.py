"""The sentences of the notes that put findings in doubt. A function's name is its fact's code."""

from collections.abc import Sequence

from audit.result.names import Names
from audit.result.records import Finding, Subgroup
from audit.words import figures, messages, numbers, reasons
from audit.words.figures import plural
from audit.words.names import (
    capital,
    in_period,
    series,
    where_segment,
)
from audit.words.notes.table import Said, says
from audit.words.voice import Voice


def subject(findings: Sequence[Finding], voice: Voice) -> str:
    """The first finding, as "the recall ratio for women"."""
    first = findings[0]
    what = voice.named(first.metric, first.class_)
    if first.measure != "value":
        what = f"{what} ratio" if first.measure == "ratio" else f"gap in {what}"
    return f"the {what} for {voice.within(first)}"


def more(findings: Sequence[Finding]) -> str:
    return f" The same goes for {plural(len(findings) - 1, 'other check')}." if len(findings) > 1 else ""


@says
def strata_differ(voice: Voice, findings: list[Finding]) -> Said:
    first = findings[0]
    breaching = [one for one in (first.adjusted.strata if first.adjusted else ()) if one.breach]
    places = [
        f"{numbers.compared(voice, first, one.value)} {where_segment(one.stratum)}" for one in breaching
    ]
    return Said(
        f"{capital(subject(findings, voice))} is not the same in each {first.control}: it is "
        f"{series(places, 3)}.{more(findings)}",
        "Judge each alone.",
        "segments",
    )


@says
def unknowns_could_reverse(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"{capital(subject(findings, voice))} passes, but could breach its limit depending on which groups "
        f"the {voice.noun} of unknown group belong to.{more(findings)}"
    )


@says
def recent_breach(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"Lately {subject(findings, voice)} is outside its limit. "
        f"{messages.lately(findings[0], voice)}{more(findings)}"
    )


@says
def gap_widening(voice: Voice, findings: list[Finding]) -> str:
    first, recent = findings[0], findings[0].recent
    assert recent and recent.began
    return (
        f"{capital(subject(findings, voice))} passes, but has moved toward its limit by more than chance "
        f"explains, starting {in_period(recent.began)}. {capital(in_period(recent.latest_period))} it is "
        f"{numbers.compared(voice, first, recent.latest)}.{more(findings)}"
    )


@says
def heavy_tails(voice: Voice, metrics: list[str]) -> Said:
    own = [f"outcomes.{name}.cap" for name in metrics if voice.metric(name).is_outcome]
    own += ["cap.error"] if {"mae", "rmse", "mean_error"} & set(metrics) else []
    own += ["cap.value"] if {"mean_label", "mean_prediction"} & set(metrics) else []
    names = series([voice.named(name) for name in metrics], 3)
    cause = f"A few extreme values weigh on the {names}, so some figures have no interval."
    if not own:
        return Said(cause, "Put the rule on the mean absolute error.", "metric: mae")
    return Said(cause, "Cap the values near their 95th percentile.", ", ".join(own))


@says
def weighted_stands_in(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"For {subject(findings, voice)}, the probabilities are weak, so the estimate tends to understate a "
        f"gap.{more(findings)}"
    )


@says
def not_explained(voice: Voice, findings: list[Finding]) -> Said:
    return Said(
        f"No column can account for {subject(findings, voice)}: each leaves too many with nobody "
        f"alike.{more(findings)}",
        "Use coarser bins, or other columns.",
        "explain",
    )


@says
def explained_without_intervals(voice: Voice, findings: list[Finding]) -> str:
    text = (
        f"The explanation of {subject(findings, voice)} has no intervals, as none is known to hold for these "
        f"data.{more(findings)}"
    )
    if any(map(voice.is_estimated, findings)):
        return f"{text} It divides up the weighted estimate of the gap, which is usually the smaller one."
    return text


@says
def alternatives_unpaired(voice: Voice) -> str:
    return (
        "With clusters or probabilities, an alternative is compared with today's model as if on other rows. "
        "A real gain is then harder to show, so read the figures as well as the conclusion."
    )


@says
def levelled_down(voice: Voice, metric: str, groups: list[Names], then: list[float], now: list[float]) -> str:
    worse, better = (
        f"from {figures.figure(a, voice.metric(metric))} to {figures.figure(b, voice.metric(metric))} for "
        f"{voice.people(group)}"
        for group, a, b in zip(groups, then, now, strict=True)
    )
    return (
        f"The gap in {voice.named(metric)} is narrower than under the current model only because the "
        f"better-off group got worse: it goes {better}, and {worse}."
    )


@says
def levelled_down_since(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"{capital(subject(findings, voice))} is back within its limit only because the better-off group "
        f"has got worse since the earlier run.{more(findings)}"
    )


@says
def subgroup_found(voice: Voice, subgroup: Subgroup) -> str:
    return reasons.subgroup_message(subgroup, voice)
