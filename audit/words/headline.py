"""The sentence that leads every output, and the few that follow it."""

from audit.result import pay
from audit.result.ranking import is_clear, is_recent
from audit.result.records import PARITY, Finding, Note
from audit.words import figures, messages, numbers, reasons, sureness
from audit.words.figures import plural
from audit.words.names import (
    capital,
    column_name,
    in_period,
    label,
    period_name,
    sentences,
    series,
    where_segment,
)
from audit.words.story import Story, is_useless
from audit.words.voice import Rate, Voice

MOST_WORDS = 30
_WOULD = {"were": "would have been", "got": "would have got", "had": "would have had"}
_TURNING = ("looks_reversed", "score_is_a_rank", "threshold_scale", "classes_differ")
_COUNTED = {
    "fail": ("fails", "fail"),
    "warn": ("warns", "warn"),
    "waived": ("waived", "waived"),
    "pass": ("passes", "pass"),
    "not_judged": ("not judged", "not judged"),
}


def headline(story: Story) -> str:
    result, lead = story.result, story.lead
    if result.verdict == "incomplete":
        return _incomplete(story)
    if result.verdict == "fail" and not story.failures:
        return f"The audit fails on {plural(story.hidden['fail'], 'finding')} that this edition withholds."
    if lead and story.is_late(lead):
        return _late(story, lead)
    if story.hidden_recent and not story.failures:
        return (
            f"Lately there is a gap beyond the limit in {plural(story.hidden_recent, 'check')} that this "
            "edition withholds."
        )
    if lead and lead.breach:
        return sentences(statement(lead, story), _but_like_for_like(story, lead))
    if lead and story.concerns:
        return f"This audit asks for proof, and has none for {story.voice.within(lead)}."
    if hidden := story.breaching_stratum:
        finding, stratum = hidden
        whom = story.voice.within(finding)
        return (
            f"On average the gap for {whom} is within the limit, but {where_segment(stratum.stratum)} it is "
            "not."
        )
    return _nothing_found(story)


def _but_like_for_like(story: Story, lead: Finding) -> str:
    """A raw gap that people who are alike do not have must not be read alone."""
    alike = reasons.controlled(story, lead)
    if not alike or alike.breach:
        return ""
    return f"{capital(story.voice.allowing(alike))}, it is within the limit."


def _incomplete(story: Story) -> str:
    note = next((note for note in story.result.notes if note.level == "blocks"), None)
    if note is None:
        return "This is not a pass: the data could not answer the question."
    groups = _groups_in(note)
    return (
        f"This is not a pass. {note.title}: {series(groups, 2)}."
        if groups
        else f"This is not a pass. {note.title}."
    )


def _groups_in(note: Note) -> list[str]:
    """The groups whose account a note is of."""
    entries = note.values.get("groups")
    entries = entries if isinstance(entries, list) else []
    # An entry is a group, or an account that has one.
    groups = [note.values.get("group"), *(one.get("group", one) for one in entries if isinstance(one, dict))]
    names = (
        label({key: None if name is None else str(name) for key, name in one.items()})
        for one in groups
        if isinstance(one, dict) and one
    )
    return list(dict.fromkeys(names))


def _nothing_found(story: Story) -> str:
    counts = story.counts
    if story.config.reports_pay and (gap := _pay_gap(story)):
        return gap
    if not counts.total():
        why = "Nothing could be checked" if story.config.rules else "No rule is set"
        return f"{why}, so this audit only describes {story.voice.count(story.result.data.rows_used)}."
    if counts["warn"] or counts["waived"]:
        return "A limit is breached in a check that this edition withholds."
    if counts["not_judged"]:
        return (
            "Every group that could be judged is within the limits, and "
            f"{plural(counts['not_judged'], 'check')} could not be made."
        )
    return "Every group is within the limits."


def _pay_gap(story: Story) -> str:
    men, others = pay.sexes(story.index)
    if len(others) != 1:
        return ""
    mean, median = (pay.gap(men, others[0], metric) for metric in ("pay", "median_pay"))
    if not men or mean is None or median is None:
        return ""
    sizes = [f"{figures.percent(abs(gap))} {'less' if gap >= 0 else 'more'}" for gap in (mean, median)]
    own, theirs = story.voice.people(others[0].group), story.voice.people(men.group, again=True)
    return f"On average, {own} are paid {sizes[0]} than {theirs}. By the median, it is {sizes[1]}."


def _late(story: Story, finding: Finding) -> str:
    period, then = story.as_told(finding)
    recent = finding.recent if is_recent(finding) else None
    start = recent and period_name(
        min(filter(None, (recent.began, story.crossed(finding))), default=recent.first_period)
    )
    whom = story.voice.within(finding)
    if not (period and then.breach):
        return f"Since {start}, there is a gap beyond the limit for {whom}."
    if start and start != period_name(period):
        return statement(then, story, f"since {start}", f" {in_period(period)}")
    return statement(then, story, in_period(period))


def statement(finding: Finding, story: Story, when: str = "", then: str = "") -> str:
    """A finding that has a figure, in one sentence: who, what, how much, and against whom."""
    voice = story.voice
    new = "under the new model" if finding.measure == "change" else ""
    start = "".join(
        f"{part}, " for part in (when, new, voice.place(finding), voice.allowing(finding)) if part
    )
    if finding.measure == "value":
        text = _against_a_limit(finding, story)
    elif None in finding.pair:
        text = f"the gap for {voice.people(finding.group)} is outside the limit"
    elif rate := voice.rate_of(finding):
        text = _of_a_rate(finding, voice, rate)
    else:
        text = _of_an_amount(finding, voice)
    if (
        len(f"{start}{text}{then}".split()) > MOST_WORDS
        and finding.measure != "value"
        and None not in finding.pair
    ):
        text = _briefly(finding, voice)
    # A sentence may start with a name, which keeps its spelling.
    return capital(f"{start}{text}{then}.")


def _both(finding: Finding, voice: Voice) -> tuple[str, str]:
    own, other = numbers.pair(voice, finding)
    return f"an estimated {own}" if voice.is_estimated(finding) else own, other


def _lean(finding: Finding) -> float:
    return (finding.figure or 0) - PARITY[finding.measure]


def _of_a_rate(finding: Finding, voice: Voice, rate: Rate) -> str:
    (own, other), (opening, whom) = _both(finding, voice), voice.subject(finding.group, rate.among)
    is_change = finding.measure == "change"
    if not rate.event.takes_more_often:
        theirs = "today" if is_change else f"of {voice.others(finding)}"
        return f"{opening}{rate.event.of(f'{own} of {whom}')}, against {other} {theirs}"
    if finding.measure == "ratio" and finding.value and finding.value >= 1.2:
        often = f"{figures.decimal(finding.value, 1, (finding.limits.max,))} times as often as"
    elif _lean(finding):
        often = "more often than" if _lean(finding) > 0 else "less often than"
    else:
        often = "as often as"
    others = "today" if is_change else voice.others(finding)
    return f"{opening}{whom} {rate.event.predicate} {often} {others}: {own} against {other}"


def _of_an_amount(finding: Finding, voice: Voice) -> str:
    (own, other), whom = _both(finding, voice), voice.people(finding.group)
    others = "today" if finding.measure == "change" else f"for {voice.others(finding)}"
    both = f"{own} against {other}{_in_units(finding, voice)}"
    if finding.metric in ("mae", "rmse") and _lean(finding):
        value = voice.config.words.value or "prediction"
        return (
            f"the {value} is {'further' if _lean(finding) > 0 else 'less far'} off for {whom} than {others}: "
            f"{both}"
        )
    name = voice.explained(finding.metric, finding.class_)
    if not _lean(finding):
        return f"the {name} is the same for {whom} as {others}: {own}"
    return f"the {name} is {'higher' if _lean(finding) > 0 else 'lower'} for {whom} than {others}: {both}"


def _briefly(finding: Finding, voice: Voice) -> str:
    own, other = _both(finding, voice)
    name = voice.named(finding.metric, finding.class_)
    return f"the {name} is {own} for {label(finding.group)}, against {other} for {voice.reference(finding)}"


def _in_units(finding: Finding, voice: Voice) -> str:
    """For a regression whose unit the config does not name."""
    metric, column = voice.metric(finding.metric), voice.config.label or voice.config.prediction
    return (
        f", in units of {column_name(column.column)}"
        if column and metric.is_amount and not metric.unit
        else ""
    )


def _against_a_limit(finding: Finding, story: Story) -> str:
    voice, whom = story.voice, story.voice.people(finding.group)
    figure = numbers.figure(voice, finding, finding.group_value)
    if rate := voice.rate_of(finding):
        opening, whom = voice.subject(finding.group, rate.among)
        return opening + rate.event.of(f"{figure} of {whom}")
    if finding.metric == "flip_rate" and finding.reference:
        return (
            f"swapping {label(finding.reference)} for {label(finding.group)} changes the decision in "
            f"{figure} "
            f"of {plural(finding.cases.total, 'pair')}"
        )
    if is_useless(finding):
        return f"for {whom}, the model is no better than always giving the same answer"
    if finding.metric == "mean_error" and finding.group_value:
        value, way = voice.config.words.value or "prediction", "high" if finding.group_value > 0 else "low"
        size = numbers.figure(voice, finding, abs(finding.group_value))
        return f"for {whom}, the {value} is {size} too {way} on average{_in_units(finding, voice)}"
    return (
        f"for {whom}, the {voice.explained(finding.metric, finding.class_)} is "
        f"{figure}{_in_units(finding, voice)}"
    )


def detail(story: Story) -> str:
    """What follows the headline: the limit, how sure it is, and its size in people."""
    lead, voice = story.lead, story.voice
    if (
        not lead
        or story.result.verdict == "incomplete"
        or (story.result.verdict == "fail" and not story.failures)
    ):
        return ""
    if story.is_late(lead):
        period, then = story.as_told(lead)
        figures_now = _against_the_limit(then, voice) if period and then.breach else ""
        return sentences(
            figures_now,
            "Chance cannot explain it." if is_recent(lead) else "",
            _two_dates(story, lead),
            _whole_span(story, lead),
            messages.consequence(lead, voice),
        )
    if lead.breach is None:
        return messages.how_sure(lead, voice)
    if not lead.breach:
        closest = "" if story.concerns or story.counts.total() == 1 else "The closest call:"
        if story.breaching_stratum:
            return ""
        return sentences(
            closest,
            statement(lead, story),
            _against_the_limit(lead, voice),
            messages.consequence(lead, voice),
        )
    favour = "The gap is in this group's favour." if story.standing(lead) == "better" else ""
    is_explained = bool(_but_like_for_like(story, lead))
    against = _against_the_limit(lead, voice, "Overall, it" if is_explained else "That")
    return sentences(
        _slip(story),
        _guessing(story, lead) or against,
        favour,
        _how_sure(story, lead),
        "" if favour or is_explained else _in_people(lead, voice),
        messages.consequence(lead, voice)
        if lead.waiver is None and not messages.worsened(lead, voice)
        else "",
    )


def _slip(story: Story) -> str:
    """A slip that may turn the finding round is told before the finding is acted on."""
    slips = (note for note in story.result.notes if note.level == "blocks" and note.code in _TURNING)
    return next((f"Do not rely on this yet: {note.title[0].lower()}{note.title[1:]}." for note in slips), "")


def _against_the_limit(finding: Finding, voice: Voice, subject: str = "That") -> str:
    if finding.measure == "value":
        return f"It should be {numbers.allowed(voice, finding)}."
    gap, limit = numbers.plain_gap(voice, finding)
    kind = finding.measure if finding.measure in ("ratio", "change") else "gap"
    if not finding.breach or gap == limit:
        return f"{subject} is a {kind} of {gap}, and the limit is {limit}."
    way = "under" if kind == "ratio" and finding.side < 0 else "over"
    return f"{subject} is a {kind} of {gap}, {way} the limit of {limit}."


def _guessing(story: Story, finding: Finding) -> str:
    group = story.index.group_of(finding)
    if not (is_useless(finding) and group and "accuracy" in group.metrics):
        return ""
    accuracy, guessing = figures.percent(group.value_of("accuracy")), figures.percent(group.baseline_accuracy)
    return f"It is right {accuracy} of the time, and a fixed answer is right {guessing} of the time."


def _how_sure(story: Story, finding: Finding) -> str:
    voice, level = story.voice, sureness.level(finding)
    if level is sureness.BEYOND and finding.bound_reference:
        return f"Against {label(finding.bound_reference)}, it is clearly beyond the limit."
    if level is not sureness.CHANCE:
        return messages.how_sure(finding, voice)
    rate, metric = voice.rate_of(finding), voice.metric(finding.metric)
    rows = finding.cases.total if metric.is_jackknifed else finding.n
    cases = sentences(voice.count(rows), voice.clause(rate and rate.among))
    if metric.of_lists == "users" or metric.name == "flip_rate":
        cases = plural(finding.cases.total, "list" if metric.of_lists else "pair")
    return sentences(
        f"It rests on {cases}, so it could be chance.",
        "It fails all the same." if finding.verdict == "fail" else "",
    )


def _in_people(finding: Finding, voice: Voice) -> str:
    n, rate = numbers.affected(voice, finding), voice.rate_of(finding)
    if not (n and rate and is_clear(finding)):
        return ""
    without = {"value": "At the limit", "change": "Under the current model"}.get(
        finding.measure, "Without the gap"
    )
    if finding.within == "list":  # the places are fixed, so closing the gap would move fewer
        without = f"At the rate of {voice.others(finding)}"
    verb, _, rest = rate.event.predicate.partition(" ")
    if verb in _WOULD and rate.event.takes_more_often:
        return f"{without}, about {n:,} {'fewer' if finding.side > 0 else 'more'} {_WOULD[verb]} {rest}."
    return f"{without}, about {voice.count(n)} would have gone the other way."


def _two_dates(story: Story, finding: Finding) -> str:
    began, crossed = finding.recent and finding.recent.began, story.crossed(finding)
    if began and crossed and began < crossed:
        return f"The gap began to open {in_period(began)}, and crossed the limit {in_period(crossed)}."
    if crossed:
        return f"It crossed the limit {in_period(crossed)}."
    return f"The gap began to open {in_period(began)}." if began else ""


def _whole_span(story: Story, finding: Finding) -> str:
    if finding.breach is not False:
        return ""
    if finding.verdict == "pass":
        return "The verdict goes by the whole period, which is within the limit."
    return "The whole period is within the limit, which hides it."


def tally(story: Story) -> str:
    """Counts that add up, and can be read one way only."""
    counts = story.counts
    if not counts.total():
        return ""
    parts = ", ".join(
        f"{counts[kind]:,} {forms[counts[kind] != 1]}" for kind, forms in _COUNTED.items() if counts[kind]
    )
    withheld = f" This edition withholds {story.hidden.total():,} of them." if story.hidden.total() else ""
    return f"{plural(counts.total(), 'check')}: {parts}.{withheld}"
