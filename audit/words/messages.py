"""A finding in full: its counts, its figure against the limit, how sure that is, and what follows."""

from audit.result.records import Cases, Finding
from audit.words import figures, sureness
from audit.words.figures import plural
from audit.words.names import capital, in_period, label, period_name, where
from audit.words.voice import Voice, measure_name

_USEFUL_GROWTH = 20  # nobody will gather more than this many times the rows that they have
_WARNINGS = {
    "missing_group": "The missing group can only warn.",
    "severity": "This rule only warns.",
    "not_conclusive": "The gate fails only what is clearly beyond the limit.",
    "chance": "The gate fails only a gap that is shown to be real.",
    "baseline": "The baseline has this breach too, and it is no worse than allowed.",
}


def message(finding: Finding, voice: Voice) -> str:
    parts = (
        *(_counts, _against_limit, how_sure, _tests, _rows_needed),
        *(_probabilities, unknown_bounds, lately, consequence),
    )
    return " ".join(filter(None, (part(finding, voice) for part in parts)))


def _counts(finding: Finding, voice: Voice) -> str:
    metric, clauses, estimated = voice.metric(finding.metric), voice.of(finding), voice.is_estimated(finding)
    start = voice.where(finding)
    start = capital(f"for class {finding.class_}, {start}" if finding.class_ and not clauses else start)
    if finding.group_value is None:
        why = metric.undefined if finding.n else "no rows"
        return f"{start}, {voice.named(finding.metric)} is undefined ({_plain(why, finding, voice)})."

    def shown(number: float | None) -> str:
        return voice.figure(number, finding) + (" weighted" if voice.config.data.weight else "")

    def counted(number: float, cases: Cases) -> str:
        if cases.count is None or not clauses or estimated:
            return shown(number)
        return f"{cases.count:,} of {cases.total:,} ({shown(number)})"

    cases = finding.cases
    if clauses:
        whom = f"{voice.noun} {clauses.among}".strip()
        if estimated or cases.count is None:
            own = f"an estimated {shown(finding.group_value)} of about {cases.total:,} {whom} {clauses.event}"
        else:
            own = f"{cases.count:,} of {cases.total:,} {whom} {clauses.event} ({shown(finding.group_value)})"
    else:
        basis = (
            f"{finding.n:,} of {voice.count(cases.total)}"
            if metric.is_share
            else voice.count(voice.basis(finding))
        )
        own = f"{amount(finding, voice, finding.group_value)} ({'about ' if estimated else ''}{basis})"
    if finding.reference_value is None or finding.reference_cases is None:
        return f"{start}, {own}."
    other = "under the champion" if finding.against == "champion" else f"for {voice.reference(finding)}"
    if finding.reference and not label(finding.reference)[:1].isupper():
        other = where(finding.reference)
    raw = ", before adjusting" if finding.control else ""
    return (
        f"{start}, {own}, against {counted(finding.reference_value, finding.reference_cases)} {other}{raw}."
    )


def amount(finding: Finding, voice: Voice, number: float) -> str:
    """A figure that is no rate, with its direction where it has one."""
    value = voice.config.words.value or "prediction"
    capped = " (capped)" if voice.metric(finding.metric).cap is not None else ""
    if finding.metric == "mean_error" and number:
        size = voice.figure(number, finding).removeprefix("−")
        return f"the {value} is {size} too {'high' if number > 0 else 'low'} on average{capped}"
    if finding.metric == "mae":
        return f"the {value} is off by {voice.figure(number, finding)} on average{capped}"
    return f"{voice.explained(finding.metric)} is {voice.figure(number, finding)}"


def _plain(why: str, finding: Finding, voice: Voice) -> str:
    if clauses := voice.of(finding):
        return f"no {voice.noun} {clauses.among}" if clauses.among and finding.n else why
    return why.replace("actual positives", "positive labels").replace("actual negatives", "negative labels")


def _against_limit(finding: Finding, voice: Voice) -> str:
    if finding.figure is None or voice.withholds(finding):
        return ""
    favour = ", in this group's favour" if finding.breach and finding.standing == "better" else ""
    if finding.measure == "value":
        return f"It should be {voice.limit(finding)}{', so this is a breach' if favour else ''}{favour}."
    shown = "unbounded" if finding.value is None else voice.value_and_interval(finding)
    name, start = measure_name(finding.measure), "The"
    if finding.control:
        own, other = voice.pair(finding)
        both = f"it is {voice.figure(own, finding)} against {voice.figure(other, finding)}, and "
        start = f"Compared within {finding.control}, {both * (own is not None)}the adjusted"
    return f"{start} {name} is {shown}{favour}; it should be {voice.limit(finding)}."


def how_sure(finding: Finding, voice: Voice) -> str:
    if finding.breach is None:
        return f"Not judged: {why_not_judged(finding, voice)}."
    if not finding.breach:
        if finding.ignore_gap_below and finding.excess > 1e-12:
            return (
                f"The gap is under {voice.gap(finding.ignore_gap_below, finding.metric)}, so it is no breach."
            )
        within = "Over the whole period it is" if sureness.is_recent(finding) else "It is"
        if finding.conclusive:
            return f"{within} clearly within the limit."
        if not sureness.has_interval(finding):
            return f"{within} within the limit, but with no interval its certainty can't be told."
        return f"{within} within the limit, though the data does not rule out a breach."
    misleads = sureness.interval_is_beyond(finding)
    if finding.conclusive:
        if finding.bound_reference:
            return (
                f"Against {label(finding.bound_reference)} it is clearly beyond the "
                f"limit{_bound(finding, voice)}."
            )
        return f"It is clearly beyond the limit{'' if misleads else _bound(finding, voice)}."
    if not sureness.has_interval(finding):
        return "The figure has no interval, so its certainty can't be told."
    if finding.evidence == "real_gap":
        rival = f" against {label(finding.bound_reference)}" if finding.bound_reference else ""
        return f"The gap{rival} is real, but it may be within the limit{_bound(finding, voice) * misleads}."
    if sureness.is_significant_alone(finding):
        return (
            "Taken alone it is significant, "
            f"but it is not confirmed{_bound(finding, voice) or ' once all the checks are allowed for'}."
        )
    return "This could be chance."


def _bound(finding: Finding, voice: Voice) -> str:
    return f": {text}" if (text := corrected_bound(finding, voice)) else ""


def corrected_bound(finding: Finding, voice: Voice) -> str:
    if finding.bound is None:
        return ""
    edge = "is at least" if finding.side > 0 else "is at most"
    if not finding.conclusive:
        edge = "may be as low as" if finding.side > 0 else "may be as high as"
    figure = voice.number(finding.bound, finding, unit=True)
    return f"allowing for noise in all the checks, the true {measure_name(finding.measure)} {edge} {figure}"


def significance(finding: Finding) -> str:
    if not (tests := finding.adverse_impact) or tests.z is None:
        return ""
    name, p = ("Fisher's p", tests.fisher_p) if tests.fisher_p is not None else ("p", tests.p_value)
    shown = figures.p_value(p)
    stated = "" if p is None else f", and {name} is {shown.replace('<', 'under')}"
    return f"Z is {figures.decimal(tests.z, 2, (-2, 2))}{stated}."


def _tests(finding: Finding, voice: Voice) -> str:
    return "" if voice.withholds(finding) else significance(finding)


def rows_to_settle(finding: Finding) -> int | None:
    needed = finding.rows_needed
    return needed if needed and finding.n < needed <= _USEFUL_GROWTH * finding.n else None


def _rows_needed(finding: Finding, voice: Voice) -> str:
    if finding.verdict == "pass" or sureness.is_recent(finding) or not (needed := rows_to_settle(finding)):
        return ""
    whose = "in this group" if finding.group else "in all"
    return f"To settle it would take about {voice.count(needed)} {whose}, and there are {finding.n:,}."


def _probabilities(finding: Finding, voice: Voice) -> str:
    if not finding.weighted or finding.weighted.value is None or voice.withholds(finding):
        return ""
    other = voice.number(finding.weighted.value, finding, unit=True)
    return f"It rests on probabilities of membership; a second way to estimate it gives {other}."


def unknown_bounds(finding: Finding, voice: Voice) -> str:
    if not (bounds := finding.unknown_bounds) or bounds.holds or finding.breach is None:
        return ""
    low, high = (voice.number(end, finding) for end in (bounds.lowest, bounds.highest))
    span = f"{low} or more" if bounds.highest is None else f"anything from {low} to {high}"
    span = f": the {measure_name(finding.measure)} could be {span}" if bounds.lowest is not None else ""
    return f"The {voice.noun} of unknown group could reverse this{span}."


def lately(finding: Finding, voice: Voice) -> str:
    recent = finding.recent
    if not (recent and recent.breach and (recent.began or sureness.is_recent(finding))):
        return ""
    name, span = measure_name(finding.measure), voice.last(recent.periods)
    # A public edition may withhold the figure.
    shown = "" if recent.value is None else f"{voice.number(recent.value, finding, unit=True)}, "
    text = f"In {span} the {name} is {shown}{sureness.how_far(recent)}"
    text += f" against {voice.people(recent.reference, again=True)}" if recent.reference else ""
    if recent.periods > 1 and recent.latest is not None:
        text += f", and {in_period(recent.latest_period)} it is {voice.number(recent.latest, finding)}"
    if not recent.began:
        return f"{text}. No start can be named."
    first, last = recent.began_range or (recent.began, recent.began)
    span = f" (between {period_name(first)} and {period_name(last)})" if first != last else ""
    return f"{text}. The gap began {in_period(recent.began)}{span}."


def recent_figure(finding: Finding, voice: Voice) -> str:
    """For a table, where the whole span's figure would seem to contradict the mark beside it."""
    if not (sureness.is_recent(finding) and finding.recent) or finding.recent.value is None:
        return ""
    figure = voice.number(finding.recent.value, finding, unit=True)
    return f"{figure} in {voice.last(finding.recent.periods)}"


def why_not_judged(finding: Finding, voice: Voice) -> str:
    config, reason = voice.config, sureness.why_not_judged(finding)
    if reason == "set_aside":
        return f"the group is under {config.min_group_share * 100:g}% of the rows, and is set aside"
    if reason == "missing_group":
        return "rows with no known group are only shown"
    if reason == "too_small":
        if finding.n < config.min_group_size:
            return f"the group has {plural(finding.n, 'row')}, and the floor is {config.min_group_size:,}"
        if finding.cases.total < config.min_denominator:
            cases = plural(finding.cases.total, "case")
            return f"the figure rests on {cases}, and the floor is {config.min_denominator:,}"
        if finding.against == "best":
            return "no group is large enough to compare it with"
        return "the reference is too small"
    if reason != "undefined":
        return reason.replace("_", " ")
    if finding.group_value is None:
        return "there is no figure"
    if finding.reference_value is None:
        return "there is no figure to compare it with"
    if finding.control:
        return f"within {finding.control} there is nothing to compare"
    if finding.measure != "ratio":
        return f"the {measure_name(finding.measure)} is undefined"
    if min(finding.group_value, finding.reference_value) < 0:
        return "the ratio of a negative figure means nothing"
    return "both figures are zero"


def consequence(finding: Finding, voice: Voice) -> str:
    if finding.waiver is not None:
        waiver = voice.config.waivers[finding.waiver]
        return f"Waived until {waiver.expires} by {waiver.approved_by}: {waiver.reason.strip().rstrip('.')}."
    if finding.verdict == "warn":
        return _WARNINGS.get(finding.reason or "", "")
    if finding.verdict != "fail":
        return ""
    if not finding.breach and not (sureness.is_recent(finding) and voice.config.gate.recent):
        return "The gate accepts only what is clearly within the limit."
    if not (before := finding.baseline) or not before.worsened:
        return ""
    if before.worsened == "gap":
        was = "unbounded" if before.value is None else voice.number(before.value, finding, unit=True)
        return f"It is worse than in the baseline, where the {measure_name(finding.measure)} was {was}."
    if before.worsened == "recent":
        return "The baseline does not have this recent breach."
    if before.worsened == "group":
        was, now = (voice.figure(number, finding) for number in (before.group_value, finding.group_value))
        return f"The group's own figure is worse than in the baseline: {was} then, {now} now."
    return "The baseline has this breach under other terms, so it does not excuse it."
