"""The sentences of the notes that put findings in doubt. A function's name is its fact's code."""

from collections.abc import Sequence

from audit.result.records import Finding, Subgroup
from audit.words import figures, reasons, sureness
from audit.words.figures import plural
from audit.words.names import (
    Group,
    capital,
    in_period,
    series,
    where_segment,
)
from audit.words.notes import says
from audit.words.voice import Voice, measure_name


def subject(findings: Sequence[Finding], voice: Voice) -> str:
    """The first finding, as "the recall ratio for women"."""
    first = findings[0]
    what = voice.named(first.metric) + (f" {measure_name(first.measure)}" if first.measure != "value" else "")
    what += f" of class {first.class_}" if first.class_ else ""
    return f"the {what} for {voice.people(first.group)} {voice.scope(first)}".rstrip()


def more(findings: Sequence[Finding]) -> str:
    return f" The same goes for {plural(len(findings) - 1, 'other check')}." if len(findings) > 1 else ""


@says
def strata_differ(voice: Voice, findings: list[Finding]) -> str:
    first = findings[0]
    breaching = [one for one in (first.adjusted.strata if first.adjusted else ()) if one.breach]
    places = [f"{voice.number(one.value, first)} {where_segment(one.stratum)}" for one in breaching]
    return (
        f"{capital(subject(findings, voice))} is {voice.number(first.figure, first)} on average within "
        f"{first.control}, but it differs from one to the next, and breaches the limit at "
        f"{series(places, 3)}.{more(findings)} To judge each alone, put {first.control} in `segments`."
    )


@says
def unknowns_could_reverse(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"{capital(subject(findings, voice))} passes, but could breach its limit depending on which groups "
        f"the {voice.noun} of unknown group belong to.{more(findings)}"
    )


@says
def recent_breach(voice: Voice, findings: list[Finding]) -> str:
    first, recent = findings[0], findings[0].recent
    assert recent
    span = voice.last(recent.periods)
    began = f" The gap began {in_period(recent.began)}." if recent.began else ""
    gate = (
        " It does not fail, as gate.recent is off."
        if not voice.config.gate.recent and not first.breach
        else ""
    )
    return (
        f"In {span}, {subject(findings, voice)} is {voice.number(recent.value, first, unit=True)}, "
        f"{sureness.how_far(recent)}.{began}{more(findings)}{gate}"
    )


@says
def gap_widening(voice: Voice, findings: list[Finding]) -> str:
    first, recent = findings[0], findings[0].recent
    assert recent and recent.began
    return (
        f"{capital(subject(findings, voice))} passes, but has moved toward its limit by more than chance "
        f"explains, starting {in_period(recent.began)}. {capital(in_period(recent.latest_period))} it is "
        f"{voice.number(recent.latest, first, unit=True)}.{more(findings)}"
    )


@says
def heavy_tails(voice: Voice, metrics: list[str]) -> str:
    own = [f"outcomes.{name}.cap" for name in metrics if voice.metric(name).is_outcome]
    own += ["cap.error"] if {"mae", "rmse", "mean_error"} & set(metrics) else []
    own += ["cap.value"] if {"mean_label", "mean_prediction"} & set(metrics) else []
    cure = (
        f" To get intervals, set {series(own)} near the 95th percentile, or add rows."
        if own
        else " Put the rule on mae, or add rows."
    )
    return (
        f"A few extreme values weigh on the {series([voice.named(name) for name in metrics], 6)}. Groups "
        f"too small for that get no interval, and no finding on them can be settled.{cure}"
    )


@says
def weighted_stands_in(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"For {subject(findings, voice)}, the probabilities are too weak for the linear estimate, so the "
        "weighted one stands in. It tends to understate a gap, and a pass on it is never counted as "
        f"sure.{more(findings)}"
    )


@says
def not_explained(voice: Voice, findings: list[Finding]) -> str:
    return (
        f"No column of `explain` can account for {subject(findings, voice)}: each leaves too many with "
        f"nobody alike to compare.{more(findings)} Use coarser bins, or other columns."
    )


@says
def explained_without_intervals(voice: Voice, findings: list[Finding]) -> str:
    weighted = any(map(voice.is_estimated, findings))
    return (
        f"The explanation of {subject(findings, voice)} has no intervals, as none is known to hold for "
        f"these data, so its parts may be partly chance.{more(findings)}"
    ) + " It divides up the weighted estimate of the gap, which is usually the smaller one." * weighted


@says
def alternatives_unpaired(voice: Voice) -> str:
    return (
        "With clusters or probabilities, an alternative is compared with today's model as if on other rows. "
        "A real gain is then harder to show, so read the figures as well as the conclusion."
    )


@says
def levelled_down(voice: Voice, metric: str, groups: list[Group], then: list[float], now: list[float]) -> str:
    worse, better = (
        f"from {figures.figure(a, voice.metric(metric))} to {figures.figure(b, voice.metric(metric))} for "
        f"{voice.people(group)}"
        for group, a, b in zip(groups, then, now, strict=True)
    )
    return (
        f"The gap in {voice.named(metric)} is narrower than under the champion only because the better-off "
        f"group got worse: it goes {better}, and {worse}."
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
