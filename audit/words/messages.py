"""A finding in full, for the expert and for CI: its counts, its figure against the limit, and how
sure it is."""

from audit.config.sections import Waiver
from audit.result.ranking import is_recent
from audit.result.records import Cases, Finding
from audit.words import figures, numbers, sureness
from audit.words.figures import plural
from audit.words.names import (
    VERDICTS,
    capital,
    column_name,
    in_period,
    label,
    lower,
    period_name,
    sentences,
    where,
    where_segment,
)
from audit.words.numbers import MEASURES
from audit.words.voice import Voice

_USEFUL_GROWTH = 20  # nobody will gather more than this many times the rows that they have
_WARNINGS = {
    "missing_group": "The missing group can only warn.",
    "severity": "This rule only warns.",
    "not_conclusive": "The gate fails only what is clearly beyond the limit.",
    "chance": "The gate fails only a gap that is shown to be real.",
    "baseline": "The baseline has this breach too, and it is no worse than allowed.",
}
_HOW_SURE = {
    sureness.BEYOND: "It is clearly beyond the limit.",
    sureness.REAL: "The gap is real, though its true size may be within the limit.",
    sureness.UNCONFIRMED: "The gap is significant by the usual test, but not by this audit's stricter one.",
    sureness.CHANCE: "This could be chance.",
    sureness.UNKNOWN: "The figure has no interval, so nothing says how sure it is.",
    sureness.WITHIN: "It is clearly within the limit.",
    sureness.UNPROVEN: "It is within the limit, though the data does not rule out a breach.",
}


def worded(finding: Finding, voice: Voice) -> Finding:
    return finding.model_copy(update={"message": message(finding, voice)})


def message(finding: Finding, voice: Voice) -> str:
    parts = (
        _figures,
        _against_limit,
        how_sure,
        corrected_bound,
        significance,
        _second_estimate,
        _unknowns,
        lately,
        consequence,
    )
    return sentences(*(part(finding, voice) for part in parts))


def subject(finding: Finding, voice: Voice) -> str:
    """What a finding is about, in a few words. It names a JUnit case, so it must not drift."""
    whom = where(finding.group)
    if finding.group and None not in finding.group.values():
        whom = "where " + " and ".join(f"{name} is {value}" for name, value in finding.group.items())
    place = voice.place(finding)
    if voice.config.stages and not finding.stage and not voice.metric(finding.metric).is_outcome:
        place = f"from start to end {place}".strip()
    return f"{check(finding, voice)} {whom}, {place}" if place else f"{check(finding, voice)} {whom}"


def check(finding: Finding, voice: Voice) -> str:
    """The rule and its kind of limit, such as "Recall ratio"."""
    title = voice.metric(finding.metric).title
    if finding.measure != "value":
        title = f"{title} {MEASURES[finding.measure]}"
    if finding.rule != finding.metric:
        title = f"{finding.rule} ({lower(title)})"
    return f"{title} of class {finding.class_}" if finding.class_ else title


def verdict_label(finding: Finding) -> str:
    """A breach in a group's favour must not look like harm."""
    is_favoured = finding.breach and finding.standing == "better"
    return f"{VERDICTS[finding.verdict]} (better off)" if is_favoured else VERDICTS[finding.verdict]


def _figures(finding: Finding, voice: Voice) -> str:
    start = capital(", ".join(filter(None, (voice.place(finding), where(finding.group)))))
    name = voice.named(finding.metric, finding.class_)
    if finding.group_value is None:
        why = voice.metric(finding.metric).undefined if finding.n else "no rows"
        return f"{start}, the {name} is undefined ({why})."

    def with_count(number: float | None, cases: Cases | None) -> str:
        return f"{numbers.figure(voice, finding, number)} ({numbers.counted(voice, finding, cases)})"

    name = f"estimated {name}" if voice.is_estimated(finding) else name
    name = f"weighted {name}" if voice.config.data.weight else name
    text = f"{start}, the {name} is {with_count(finding.group_value, finding.cases)}"
    if finding.reference_value is None or finding.reference_cases is None:
        return f"{text}."
    return (
        f"{text}, against {with_count(finding.reference_value, finding.reference_cases)} for "
        f"{voice.reference(finding)}."
    )


def _against_limit(finding: Finding, voice: Voice) -> str:
    if finding.figure is None or numbers.is_excluded(voice, finding):
        return ""
    allowed = numbers.allowed(voice, finding)
    if finding.measure == "value":
        return f"It should be {allowed}."
    name, shown = MEASURES[finding.measure], numbers.value_and_interval(voice, finding)
    if not finding.is_adjusted:
        return f"The {name} is {shown}, and should be {allowed}."
    own, other = numbers.pair(voice, finding)
    both = f"{capital(voice.allowing(finding))}, it is {own} against {other}." if finding.adjusted else ""
    return sentences(
        both, f"The {'' if finding.within else 'adjusted '}{name} is {shown}, and should be {allowed}."
    )


def how_sure(finding: Finding, voice: Voice) -> str:
    if finding.breach is None:
        return f"Not judged: {why_not_judged(finding, voice)}."
    if not finding.breach and finding.ignore_gap_below and finding.excess > 1e-12:
        return (
            f"The gap is under {numbers.gap(voice, finding.ignore_gap_below, finding.metric)}, so it is no "
            "breach."
        )
    return _HOW_SURE.get(sureness.level(finding), "")


def corrected_bound(finding: Finding, voice: Voice) -> str:
    """The interval alone would seem to contradict the level, which allows for all the checks."""
    if finding.bound is None or sureness.level(finding) not in (
        sureness.BEYOND,
        sureness.REAL,
        sureness.UNCONFIRMED,
    ):
        return ""
    edge = "at least" if finding.side > 0 else "at most"
    rival = f" against {label(finding.bound_reference)}" if finding.bound_reference else ""
    bound = numbers.compared(voice, finding, finding.bound)
    return f"Allowing for all the checks, the true {MEASURES[finding.measure]}{rival} is {edge} {bound}."


def significance(finding: Finding, voice: Voice) -> str:
    tests = finding.adverse_impact
    if not tests or tests.z is None or numbers.is_excluded(voice, finding):
        return ""
    z = f"Z is {figures.decimal(tests.z, 2, (-2, 2))}"
    if tests.fisher_p is not None:
        return f"{z}, and Fisher's p is {figures.p_value(tests.fisher_p)}."
    return f"{z}." if tests.p_value is None else f"{z}, and p is {figures.p_value(tests.p_value)}."


def rows_to_settle(finding: Finding) -> int | None:
    needed = finding.rows_needed
    return needed if needed and finding.n < needed <= _USEFUL_GROWTH * finding.n else None


def _second_estimate(finding: Finding, voice: Voice) -> str:
    if not finding.weighted or finding.weighted.value is None or numbers.is_excluded(voice, finding):
        return ""
    other = numbers.compared(voice, finding, finding.weighted.value)
    return f"It rests on probabilities of membership, and a second way to estimate it gives {other}."


def _unknowns(finding: Finding, voice: Voice) -> str:
    if finding.breach is None or not finding.unknown_bounds or finding.unknown_bounds.holds:
        return ""
    return f"The {voice.noun} of unknown group could reverse this."


def lately(finding: Finding, voice: Voice) -> str:
    recent = finding.recent
    if not (recent and recent.breach and (recent.began or is_recent(finding))):
        return ""
    span = voice.last(recent.periods)
    if recent.value is None:  # a public edition may withhold it
        text = f"In {span} it is beyond the limit."
    else:
        rival = label(recent.reference) if recent.reference else voice.reference(finding)
        against = f" against {rival}" if finding.against else ""
        figure = numbers.compared(voice, finding, recent.value)
        text = (
            f"Over {span}, the {MEASURES[finding.measure]}{against} is {figure}, which is outside the limit."
        )
    if not recent.began:
        return text
    first, last = recent.began_range or (recent.began, recent.began)
    between = f" (between {period_name(first)} and {period_name(last)})" if first != last else ""
    return f"{text} The gap began {in_period(recent.began)}{between}."


def why_not_judged(finding: Finding, voice: Voice) -> str:
    config = voice.config
    if finding.not_judged == "set_aside":
        return f"the group is under {config.min_group_share * 100:g}% of the rows, and is set aside"
    if finding.not_judged == "missing_group":
        return "rows with no known group are only shown"
    if finding.regression and finding.regression.obstacle:
        return obstacle(finding.regression.obstacle, finding.regression.unlike_in)
    if finding.not_judged == "too_small":
        return _too_small(finding, voice)
    if finding.group_value is None:
        return "there is no figure"
    if finding.reference_value is None:
        return "there is no figure to compare it with"
    if finding.is_adjusted:
        return f"{voice.allowing(finding)}, there is nobody to compare"
    if finding.measure != "ratio":
        return f"the {MEASURES[finding.measure]} is undefined"
    if min(finding.group_value, finding.reference_value) < 0:
        return "the ratio of a negative figure means nothing"
    return "both figures are zero"


def obstacle(cause: str, column: str | None) -> str:
    """Why a regression cannot compare two groups."""
    if cause in ("few_rows", "no_convergence"):
        return {
            "few_rows": "there are too few cases for all that is allowed for",
            "no_convergence": "what is allowed for decides some cases outright, so the fit does not settle",
        }[cause]
    if cause == "nobody_alike":
        return f"too many have nobody alike in {column_name(column or '')}"
    if cause == "extrapolation":
        return "they are too unlike in what is allowed for"
    return f"{column_name(column) if column else 'what is allowed for'} stands in for the group"


def _too_small(finding: Finding, voice: Voice) -> str:
    config = voice.config
    if finding.n < config.min_group_size:
        return f"the group has {plural(finding.n, 'row')}, and the floor is {config.min_group_size:,}"
    if finding.cases.total < config.min_denominator:
        return (
            f"the figure rests on {plural(finding.cases.total, 'case')}, and the floor is "
            f"{config.min_denominator:,}"
        )
    return (
        "no group is large enough to compare it with"
        if finding.against == "best"
        else "the reference is too small"
    )


def consequence(finding: Finding, voice: Voice) -> str:
    """Why the verdict is not simply what the figure shows."""
    if finding.waiver is not None:
        waiver = voice.config.waivers[finding.waiver]
        return f"Waived until {waiver.expires} by {waiver.approved_by}: {waiver.reason.strip().rstrip('.')}."
    if finding.verdict == "warn":
        return _WARNINGS.get(finding.reason or "", "")
    if finding.verdict != "fail":
        return ""
    if not finding.breach and not (is_recent(finding) and voice.config.gate.recent):
        return "The gate accepts only what is clearly within the limit."
    return worsened(finding, voice)


def worsened(finding: Finding, voice: Voice) -> str:
    before = finding.baseline
    if not (before and before.worsened):
        return ""
    if before.worsened == "gap":
        was = "unbounded" if before.value is None else numbers.compared(voice, finding, before.value)
        return f"It is worse than in the baseline, where it was {was}."
    if before.worsened == "recent":
        return "The baseline does not have this recent breach."
    if before.worsened == "group":
        was, now = (numbers.figure(voice, finding, one) for one in (before.group_value, finding.group_value))
        return f"The group's own figure is worse than in the baseline: {was} then, {now} now."
    return "The baseline has this breach under other terms, so it does not excuse it."


def waiver_scope(waiver: Waiver) -> str:
    parts = [
        "every group" if waiver.group is None else where(waiver.group),
        where_segment(waiver.segment) if waiver.segment else "",
        f"at the step {waiver.stage}" if waiver.stage else "",
        "" if waiver.up_to is None else f"up to {waiver.up_to:,.12g}",
    ]
    return ", ".join(filter(None, parts))
