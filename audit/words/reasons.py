"""What goes with the leading gap: a place, like-for-like figures, columns, subgroups or a new model."""

from audit.result.credit import Credit, stands_in
from audit.result.index import key
from audit.result.ranking import is_trouble
from audit.result.records import Finding, Subgroup
from audit.words import figures, numbers
from audit.words.figures import plural
from audit.words.names import (
    capital,
    column_name,
    label,
    readable,
    segment_label,
    sentences,
    series,
    where,
    where_segment,
)
from audit.words.story import Story
from audit.words.voice import Voice


def reasons(story: Story) -> list[str]:
    lead = story.lead
    if not lead or not is_trouble(lead):
        return []
    parts = (
        _one_cause,
        _like_for_like,
        cost,
        _over_all_lists,
        _flips,
        _accounted_for,
        _new_model,
        _mistaken_for,
        _hidden_by_accuracy,
        _subgroup,
    )
    return [text for part in parts if (text := part(story, lead))]


def _one_cause(story: Story, lead: Finding) -> str:
    """Where a gap in one place shows up elsewhere, or how far a gap in the whole is spread."""
    family = [f for f in story.index.in_every_scope(lead) if f.breach is not None]
    if not (lead.segment or lead.stage):
        segments = [finding for finding in family if finding.segment and not finding.stage]
        outside = [segment_label(finding.segment or {}) for finding in segments if finding.breach]
        return (
            f"It is there in {len(outside):,} of {plural(len(story.result.segments or ()), 'segment')}: "
            f"{series(outside, 3)}."
            if outside
            else ""
        )
    whole = next((finding for finding in family if not finding.segment and not finding.stage), None)
    sharing = len(story.sharing(lead))
    overlap = plural(sharing, "other failing check overlaps", "other failing checks overlap")
    return sentences(
        "The overall figures are within the limit, which hides it." if whole and not whole.breach else "",
        f"{overlap} with it, and may have the same cause." if sharing else "",
    )


def controlled(story: Story, lead: Finding) -> Finding | None:
    """The lead's comparison between people who are alike, if the audit makes one."""
    own = (lead.metric, lead.class_, lead.group, lead.segment, lead.stage)
    alike = (f for f in (lead, *story.ordered) if (f.metric, f.class_, f.group, f.segment, f.stage) == own)
    return next((f for f in alike if f.is_like_for_like and f.adjusted and f.breach is not None), None)


def _like_for_like(story: Story, lead: Finding) -> str:
    if not (alike := controlled(story, lead)):
        return ""
    voice = story.voice
    if alike is lead:
        own, other = (numbers.figure(voice, lead, one) for one in (lead.group_value, lead.reference_value))
        expected = (
            f"{capital(voice.others(lead))} with the same {voice.factors(lead)} would be at "
            f"{numbers.pair(voice, lead)[1]}."
        )
        return sentences(
            expected if lead.adjust else "",
            f"Before adjusting, the figures are {own} against {other}.",
            _uneven(story, lead),
        )
    own, other = numbers.pair(voice, alike)
    side = "still outside" if alike.breach else "within"
    return sentences(
        f"{capital(voice.allowing(alike))}, it is {own} against {other}, which is {side} the limit.",
        _uneven(story, alike),
    )


def allowed_for(story: Story, finding: Finding) -> str:
    """What a regression does, for a reader who has not met one."""
    columns = [column_name(name) for name in finding.adjust or ()]
    return (
        f"The adjusted figure is what {story.voice.people(finding.group)} would be expected to get, were "
        f"they treated like {story.voice.others(finding)} with the same {series(columns, len(columns))}. If "
        "one of these is itself biased, allowing for it hides that part of the gap. A factor that is left "
        "out may account for some of the rest."
    )


def cost(story: Story, finding: Finding) -> str:
    """Of closing the adjusted gap in an amount."""
    alike, metric = controlled(story, finding), story.voice.metric(finding.metric)
    if not (alike and alike.adjusted and alike.regression and alike.regression.total_gap):
        return ""
    if not (metric.is_outcome and alike.breach and story.standing(alike) == "worse") or metric.unit == "%":
        return ""
    total, rows = alike.regression.total_gap, alike.adjusted.rows_compared
    return (
        f"Closing the adjusted gap would cost {figures.size(total / rows, metric)} in {metric.title} for "
        "each "
        f"of {story.voice.count(rows)}, or {figures.size(total, metric)} for them all."
    )


def _over_all_lists(story: Story, lead: Finding) -> str:
    if lead.within != "list":
        return ""
    own, other = (numbers.figure(story.voice, lead, one) for one in (lead.group_value, lead.reference_value))
    return (
        f"Over all the lists together it is {own} against {other}, which also depends on who is in which "
        "list."
    )


def _flips(story: Story, lead: Finding) -> str:
    group = story.index.group_of(lead)
    if not (group and group.flips and "decision" in story.voice.metric(lead.metric).needs):
        return ""
    lost, gained = (group.flips.count(way) for way in (group.flips.to_no, group.flips.to_yes))
    return sentences(
        f"In {plural(lost, 'pair')} the swap turned a yes into a no, and in {gained:,} a no into a yes.",
        "Those cancel in the overall rates." if min(lost, gained) > abs(lost - gained) else "",
    )


def _uneven(story: Story, finding: Finding) -> str:
    """Where the strata surely differ, their average tells less than the worst of them."""
    if not (finding.adjusted and story.strata_differ(finding)):
        return ""
    beyond = [one for one in finding.adjusted.strata if one.breach and one.value is not None]
    if not beyond:
        return f"The gap is not the same in each {finding.control}."
    worst = max(beyond, key=lambda one: finding.side * (one.value or 0))
    return f"The gap is widest {where_segment(worst.stratum)}."


def explained(story: Story) -> Finding | None:
    """The finding whose explanation is told: the lead's, or else the strongest that has one."""
    return next(
        (f for f in (story.lead, *story.concerns) if f and f.explanation and f.explanation.parts), None
    )


def _accounted_for(story: Story, lead: Finding) -> str:
    if not (lead.explanation and lead.explanation.parts):
        return ""
    credit = Credit(lead.explanation)
    return sentences(
        credited(story, lead),
        which_way(story.voice, lead, credit.top_column, briefly=True),
        _unmatched(credit),
    )


def credited(story: Story, finding: Finding) -> str:
    """What the columns account for, and what remains."""
    assert finding.explanation
    credit, metric = Credit(finding.explanation), story.voice.metric(finding.metric)
    columns = series([column_name(name) for name in credit.parts], 3)
    gap, part, rest = credit.gap.value or 0, credit.credited.value or 0, credit.remaining
    if credit.credited.low is None:
        return f"Nothing says how much of the gap goes with {columns}, beyond noise."
    if not credit.is_beyond_noise:
        return f"No part of the gap is shown to go with {columns}."
    if (rest.value or 0) <= 0:
        return f"The gap goes with {columns}: none remains between those who are alike."
    columns = series([column_name(name) for name in credit.columns], 3)
    chance = ", which could be chance" if rest.low is not None and rest.low <= 0 else ""
    return (
        f"Of the gap of {figures.size(gap, metric)}, {figures.size(part, metric)} goes with "
        f"{columns}. That leaves {figures.size(rest.value or 0, metric)} between those who are alike{chance}."
    )


def which_way(voice: Voice, finding: Finding, column: str | None, briefly: bool = False) -> str:
    """Who has more of a column's value, and what goes with that."""
    leanings = (finding.explanation and finding.explanation.leanings) or {}
    if column is None or not (leaning := leanings.get(column)):
        return ""
    value = "no value" if leaning.level is None else column_name(readable(leaning.level))
    name, way = voice.named(finding.metric), "higher" if leaning.figure > leaning.other_figure else "lower"
    if briefly:
        return f"In {column_name(column)} they more often have {value}, which goes with a {way} {name}."
    own, other = figures.percent(leaning.share), figures.percent(leaning.reference_share)
    within, without = (numbers.figure(voice, finding, one) for one in (leaning.figure, leaning.other_figure))
    return (
        f"In {column_name(column)}, {own} of {voice.people(finding.group)} have {value}, against {other} of "
        f"{voice.others(finding)}. With that, the {name} is {within}, and otherwise {without}."
    )


def _unmatched(credit: Credit) -> str:
    if not credit.drops_many:
        return ""
    share = max(credit.stored.unmatched_share, credit.stored.reference_unmatched_share)
    return f"Up to {figures.percent(share)} of either group had nobody alike, and could not be compared."


def stand_in(story: Story, finding: Finding) -> str | None:
    """The column that accounts for most of the gap, if it also tells who is in the group."""
    column = (
        Credit(finding.explanation).top_column if finding.explanation and finding.explanation.parts else None
    )
    return column if stands_in(story.result, finding, column) else None


def _new_model(story: Story, lead: Finding) -> str:
    if not story.result.champion:
        return ""
    voice = story.voice
    gainers = [
        label(f.group)
        for f in story.ordered
        if f.metric == lead.metric and f.group and change_of(story, f) > 0
    ]
    gains = (
        f"The {voice.named(lead.metric)} improves for {series(list(dict.fromkeys(gainers)), 3)}."
        if gainers
        else ""
    )
    before = next((group for group in story.result.champion if not key(group.group)), None)
    after = story.result.overall
    for name in ("accuracy", "auc", "mae", "selection_rate", *story.config.outcomes):
        if before and after and name in before.metrics and name in after.metrics:
            was, now = (
                figures.with_unit(group.value_of(name), voice.metric(name)) for group in (before, after)
            )
            return sentences(gains, f"Overall, {voice.named(name)} goes from {was} to {now}.")
    return gains


def change_of(story: Story, finding: Finding) -> int:
    """Under a new model: 1 for a gain and -1 for a loss, where it is a breach or beyond noise. Else 0."""
    if finding.measure != "change" or finding.breach is None:
        return 0
    if finding.breach:
        return -1
    if finding.low is None or finding.high is None or finding.low * finding.high <= 0:
        return 0
    return story.config.direction(story.voice.metric(finding.metric)) * (1 if finding.low > 0 else -1)


def _mistaken_for(story: Story, lead: Finding) -> str:
    """In a multiclass task: what the class is taken for."""
    group = story.index.group_of(lead)
    if not (group and group.confusion and lead.class_ and lead.metric in ("recall", "false_negative_rate")):
        return ""
    classes = list(group.classes or ())
    row = zip(group.confusion[classes.index(lead.class_)], classes, strict=True)
    n, other = max(((n, name) for n, name in row if name != lead.class_), default=(0, ""))
    return f"{n:,} of them were taken for {other}." if n > 1 else ""


def _hidden_by_accuracy(story: Story, lead: Finding) -> str:
    """A high accuracy is what the model's makers will quote."""
    overall, rate = story.result.overall, story.voice.rate_of(lead)
    accuracy = overall and overall.value_of("accuracy")
    if not (lead.group and rate and rate.among and accuracy and accuracy >= 0.9) or lead.measure == "change":
        return ""
    return (
        f"Overall accuracy hides this: the model is right for {figures.percent(accuracy)} of all "
        f"{story.voice.noun}."
    )


def _subgroup(story: Story, lead: Finding) -> str:
    found = next((s for s in story.result.subgroups or () if lead.group in s.concerns), None)
    return f"A search found the gap to be wide {where(found.group)}." if found else ""


def subgroup_message(subgroup: Subgroup, voice: Voice) -> str:
    scan = voice.config.scan
    assert scan
    own, others = figures.percent(subgroup.value), figures.percent(subgroup.rest_value)
    return (
        f"{capital(where(subgroup.group))}, the {voice.named(scan.metric, scan.class_)} is {own}, against "
        f"{others} elsewhere."
    )
