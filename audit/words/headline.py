"""The sentence that leads every output, and the few that follow it."""

import re

from audit.result.records import Finding
from audit.words import figures, messages, reasons, sureness
from audit.words.figures import plural
from audit.words.names import capital, in_period, label, period_name, where_segment
from audit.words.story import Story, affected, is_useless
from audit.words.voice import Voice, measure_name

_COUNTED = {
    "fail": ("fails", "fail"),
    "warn": ("warns", "warn"),
    "waived": ("is waived", "are waived"),
    "pass": ("passes", "pass"),
    "not_judged": ("could not be judged", "could not be judged"),
}
_DOUBTS = {
    sureness.REAL: "; the gap is real, but perhaps within the limit",
    sureness.UNCONFIRMED: "; that is significant alone, but not confirmed",
    sureness.CHANCE: "; this could be chance",
    sureness.UNKNOWN: "; its certainty can't be told",
}
_WOULD = {"were": "would have been", "got": "would have got", "had": "would have had"}


def headline(story: Story) -> str:
    result, lead = story.result, story.lead
    if result.verdict == "incomplete":
        causes = (note.cause for note in result.notes if note.level == "blocks")
        reason = next(causes, "".join(result.incomplete[:1]))
        reason = reason[:1].lower() + reason[1:]  # each starts with a word of ours
        return (
            "This is not a pass, as the data could not answer the question: "
            f"{reason.rstrip('.')}{_also_late(story)}."
        )
    if result.verdict == "fail":
        if not lead or lead.verdict != "fail":
            hidden = plural(story.hidden["fail"], "finding")
            return (
                f"The audit fails on {hidden} that this edition withholds, so that nobody can be identified."
            )
        return f"{capital(_failure(story, lead))}{_also_late(story, lead)}."
    return f"{_no_failure(story)}."


def _failure(story: Story, lead: Finding) -> str:
    if sureness.is_recent(lead):
        return _late(story, lead)
    if lead.breach is None:
        whom = story.voice.within(lead)
        return (
            f"this audit asks for proof, and {whom} could not be judged: "
            f"{messages.why_not_judged(lead, story.voice)}"
        )
    if not lead.breach:
        return f"this audit asks for proof, and a breach is not ruled out: {sentence(lead, story)}"
    if lead.standing == "better":
        return f"a limit is breached in a group's favour: {sentence(lead, story)}{_doubt(lead, story)}"
    return sentence(lead, story) + _doubt(lead, story)


def _no_failure(story: Story) -> str:
    counts, lead = story.counts, story.lead
    if not counts.total():
        why = "Nothing could be checked" if story.config.rules else "No rule is set"
        return f"{why}, so this audit only describes {story.voice.count(story.result.data.rows_used)}"
    start = "No check fails" if story.result.verdict == "pass" else "This audit has no pass-or-fail rule"
    flagged = " and ".join(_counted(counts[kind], kind) for kind in ("warn", "waived") if counts[kind])
    if flagged and story.result.verdict != "pass":
        flagged = re.sub(r"^([\d,]+)", lambda n: f"{n[0]} check{'s' if n[0] != '1' else ''}", flagged)
    unjudged = (
        f"; {plural(counts['not_judged'], 'check')} could not be judged" if counts["not_judged"] else ""
    )
    if lead and story.is_late(lead):
        return f"{start} over the whole period, but {flagged and f'{flagged}, and '}{_late(story, lead)}"
    if story.hidden_recent:
        withheld = f"{plural(story.hidden_recent, 'check')} that this edition withholds"
        return f"{start} over the whole period, but lately there is a gap beyond the limit in {withheld}"
    if flagged and lead and lead.breach:
        favour = ", in a group's favour" if lead.standing == "better" else ""
        return f"{start}, but {flagged}{favour}: {sentence(lead, story)}{_doubt(lead, story)}"
    if flagged or not lead:
        return f"{start}{flagged and f', but {flagged}'}{unjudged}"
    passes = counts["pass"]
    all_pass = {1: "The one check passes", 2: "Both checks pass"}.get(passes, f"All {passes:,} checks pass")
    if unjudged:
        all_pass = f"{start}, though {counts['not_judged']:,} could not be judged"
    elif story.result.verdict != "pass":
        all_pass = f"{start}, and none is breached"
    closest = ": " if counts.total() == 1 else "; the closest call is that "
    if hidden := story.breaching_stratum:
        finding, stratum = hidden
        figure = story.voice.number(stratum.value, finding, unit=True)
        return (
            f"{start}, but the average over {finding.control} hides a gap: {where_segment(stratum.stratum)}, "
            f"the {measure_name(finding.measure)} for {story.voice.within(finding)} is {figure}, "
            "and should be "
            f"{story.voice.limit(finding)}"
        )
    text = sentence(lead, story)
    if closest != ": " and re.match(r"(where|among|at|from|compared|under|for) ", text):
        closest = "; the closest call is that, "
    return f"{all_pass}{closest}{text}"


def _late(story: Story, finding: Finding) -> str:
    recent, unit = finding.recent, story.config.trend or "period"
    if recent and recent.breach and recent.began:
        start = f"a gap beyond the limit began {in_period(recent.began)}"
    elif recent and recent.breach:
        start = f"there is a gap beyond the limit since {period_name(recent.first_period)}"
    else:
        start = f"the last {unit} is outside the limit"
    if latest := story.latest(finding):
        return f"{start}: {in_period(latest[0])}, {sentence(latest[1], story, colon=False)}"
    return f"{start} for {story.voice.within(finding)}"


def _also_late(story: Story, lead: Finding | None = None) -> str:
    if lead and sureness.is_recent(lead):
        return ""
    if lead and lead.recent and lead.recent.breach and lead.recent.began and not story.recent:
        return f"; the gap widened {in_period(lead.recent.began)}"
    if not story.recent or not (recent := story.recent[0].recent):
        return ""
    whom = story.voice.within(story.recent[0])
    return (
        f"; and since {period_name(recent.began or recent.first_period)} there is a gap beyond the "
        f"limit for {whom}"
    )


def _doubt(finding: Finding, story: Story) -> str:
    """What a reader who stops at the headline must still be told."""
    doubt, within = _DOUBTS.get(sureness.level(finding), ""), reasons.controlled(story, finding)
    if within and not within.breach:
        return f"{doubt}; compared within {within.control}, they are within the limit"
    return doubt


def sentence(finding: Finding, story: Story, colon: bool = True) -> str:
    """A finding that has a figure, in one plain clause: who, what, how much, and against whom."""
    voice = story.voice
    within = finding.control and f"compared within {finding.control}"
    new = "under the new model" if finding.measure == "change" else ""
    start = "".join(f"{part}, " for part in (new, voice.scope(finding), within) if part)
    own, other = voice.pair(finding)
    if finding.measure == "value":
        return start + _against_a_limit(finding, story)
    if own is None or other is None:
        both = f"the {'adjusted ' if within else ''}{measure_name(finding.measure)} is {voice.value(finding)}"
    else:
        both = f"{voice.figure(own, finding)} against {voice.figure(other, finding)}"
        both = (
            ("an estimated " if voice.is_estimated(finding) else "") + both + (", adjusted" if within else "")
        )
    both = f": {both}" if colon else f" ({both})"
    gap = (finding.figure or 0) - sureness.PARITY.get(finding.measure, 0)
    others, clauses = voice.others(finding), voice.of(finding)
    if not clauses:
        return start + _of_an_amount(finding, voice, gap, both)
    opening, whom = voice.subject_of(finding.group, clauses.among)
    start += opening
    if clauses.is_negative and own is not None and other is not None:
        theirs = "under the champion" if new else f"of {others}"
        estimated, adjusted = (
            ("an estimated " if voice.is_estimated(finding) else ""),
            (", adjusted" if within else ""),
        )
        share = f"{estimated}{voice.figure(own, finding)} of {whom} {clauses.event}"
        return f"{start}{share}, against {voice.figure(other, finding)} {theirs}{adjusted}"
    often = "more often than" if gap > 0 else "less often than" if gap < 0 else "as often as"
    if finding.measure == "ratio" and finding.value and finding.value >= 1.2:
        often = f"{figures.decimal(finding.value, 1, (finding.limits.max,))} times as often as"
    return f"{start}{whom} {clauses.event} {often} {'under ' if new else ''}{others}{both}"


def _of_an_amount(finding: Finding, voice: Voice, gap: float, both: str) -> str:
    value, whom = voice.config.words.value or "prediction", voice.people(finding.group)
    others = f"{'under' if finding.measure == 'change' else 'for'} {voice.others(finding)}"
    if finding.metric in ("mae", "rmse") and gap:
        kind = " on average" if finding.metric == "mae" else ", with large errors counting more"
        return (
            f"the {value} is {'further' if gap > 0 else 'less far'} off for {whom} than {others}{both}{kind}"
        )
    if finding.metric == "mean_error" and gap:
        return (
            f"the {value}'s average error leans {'higher' if gap > 0 else 'lower'} for {whom} than "
            f"{others}{both}"
        )
    about = f" of class {finding.class_}" if finding.class_ else ""
    compared = f"{'higher' if gap > 0 else 'lower'} for {whom} than" if gap else f"the same for {whom} as"
    return f"the {voice.explained(finding.metric)}{about} is {compared} {others}{both}"


def _against_a_limit(finding: Finding, story: Story) -> str:
    voice, number = story.voice, finding.group_value or 0
    limit = f"where the limit is {voice.limit(finding)}"
    if clauses := voice.of(finding):
        opening, whom = voice.subject_of(finding.group, clauses.among)
        whom = whom if finding.group else f"all {whom}"
        return f"{opening}{voice.figure(number, finding)} of {whom} {clauses.event}, {limit}"
    whom = f"for {voice.people(finding.group)}, " if finding.group else ""
    if is_useless(finding):
        return (
            f"{whom}the model is no better than always guessing the commoner "
            f"label{_never_found(finding, story)}"
        )
    whom += f"in class {finding.class_}, " if finding.class_ else ""
    return f"{whom}{messages.amount(finding, voice, number)}, {limit}"


def _never_found(finding: Finding, story: Story) -> str:
    if not (group := story.group(finding)) or not (counts := group.counts):
        return ""
    voice, positive = story.voice, counts.tp + counts.fn < counts.tn + counts.fp
    found, rare = (counts.tp, counts.tp + counts.fn) if positive else (counts.tn, counts.tn + counts.fp)
    whom = f"{rare:,} {voice.noun} {voice.labelled(positive).among}"
    return f": {f'{found:,}' if found else 'none'} of the {whom} {voice.predicted(positive)}" if rare else ""


def detail(story: Story) -> str:
    """What follows the headline: the limit, the size in people, and how sure it is."""
    if not (lead := story.lead) or lead.breach is None or story.result.verdict == "incomplete":
        return ""
    if story.result.verdict == "fail" and lead.verdict != "fail":
        return ""
    voice, sentences = story.voice, []
    late = story.is_late(lead)
    if is_useless(lead) and (group := story.group(lead)) and "accuracy" in group.metrics:
        accuracy = figures.percent(group.metrics["accuracy"].value)
        guessing = figures.percent(group.baseline_accuracy)
        sentences.append(
            f"It is right {accuracy} of the time, and a fixed answer is right {guessing} of the time."
        )
        sentences.append(f"The gain should be {voice.limit(lead)}.")
    if lead.measure != "value":
        shown = "unbounded" if lead.value is None else voice.number(lead.value, lead, unit=True)
        name = f"{'adjusted ' if lead.control else ''}{measure_name(lead.measure)}"
        within = reasons.controlled(story, lead)
        start = (
            "Over the whole period the" if late else "Overall, the" if within and not lead.control else "The"
        )
        name += " of the two" if lead.measure == "ratio" and not (late or story.breaching_stratum) else ""
        allowed = "which meets the limit of" if late and not lead.breach else "and should be"
        sentences.append(f"{start} {name} is {shown}, {allowed} {voice.limit(lead)}.")
    if not late:
        tests = messages.significance(lead)
        sentences += [_how_sure(lead, story), tests and f"Tested for any gap at all, {tests}"]
        sentences += [in_people(lead, voice), _mistaken_for(lead, story)]
    elif not sureness.is_recent(lead) and (latest := story.latest(lead)):
        figure = voice.number(latest[1].figure, lead, unit=True)
        sentences += [f"{capital(in_period(latest[0]))} it is {figure}.", messages.how_sure(latest[1], voice)]
    sentences += [messages.lately(lead, voice), messages.consequence(lead, voice)]
    if story.fails_in_doubt:
        sentences.append("The rule goes by the figure as measured, so it fails all the same.")
    if lead.measure == "change":
        sentences.append("The champion is the model that the new one would replace.")
    if second := story.second:
        sentences.append(f"Also clearly beyond its limit: {sentence(second, story, colon=False)}.")
    return " ".join(filter(None, sentences))


def _how_sure(lead: Finding, story: Story) -> str:
    """The headline has named a doubt already, so this gives its size."""
    voice, level = story.voice, sureness.level(lead)
    if level is sureness.CHANCE and (interval := voice.interval(lead)):
        clauses = voice.of(lead)
        cases = f"{voice.count(voice.basis(lead))} {clauses.among if clauses else ''}".strip()
        return f"It rests on {cases} in this group, so it could be anything from {interval}."
    if level in _DOUBTS:
        bound = messages.corrected_bound(lead, voice)
        rival = f" against {label(lead.bound_reference)}" if lead.bound_reference else ""
        return bound and f"{capital(bound)}{rival}."
    if is_useless(lead) and level is sureness.BEYOND:
        return "It clearly falls short."
    return messages.how_sure(lead, voice)


def in_people(finding: Finding, voice: Voice) -> str:
    if not (n := affected(finding, voice)) or not (clauses := voice.of(finding)):
        return ""
    at = (
        "At the limit"
        if finding.measure == "value"
        else f"At the rate for {voice.others(finding, again=False)}"
    )
    at = "Under the champion" if finding.measure == "change" else at
    verb, _, rest = clauses.event.partition(" ")
    if verb in _WOULD and not re.match(r"(not?|never)\b", rest):
        whom = voice.people(finding.group)
        return f"{at}, about {n:,} {'fewer' if finding.side > 0 else 'more'} {whom} {_WOULD[verb]} {rest}."
    return f"{at}, there would be about {n:,} {'fewer' if finding.side > 0 else 'more'} such {voice.noun}."


def _mistaken_for(finding: Finding, story: Story) -> str:
    """In a multiclass task: what the class is taken for."""
    group = story.group(finding) if finding.metric in ("recall", "false_negative_rate") else None
    if not (finding.breach and group and group.confusion and finding.class_ in (group.classes or ())):
        return ""
    classes = list(group.classes or ())
    own = classes.index(str(finding.class_))
    n, other = max(
        ((n, name) for n, name in zip(group.confusion[own], classes, strict=False) if name != finding.class_),
        default=(0, ""),
    )
    return (
        f"{n:,} {finding.class_} {story.voice.noun} in {label(finding.group)} were taken for {other}."
        if n > 1
        else ""
    )


def _counted(n: int, verdict: str) -> str:
    return f"{n:,} {_COUNTED[verdict][n != 1]}"


def tally(story: Story) -> str:
    """Counts that add up, and can be read one way only."""
    counts = story.counts
    if not counts.total():
        return ""
    parts = ", ".join(_counted(counts[kind], kind) for kind in _COUNTED if counts[kind])
    if counts.total() == counts["pass"] > 1:
        parts = "both pass" if counts["pass"] == 2 else "all pass"
    text = f"{plural(counts.total(), 'check')}: {parts}."
    failures = story.failures
    if len(failures) > 1 and not story.hidden["fail"]:
        sure = sum(sureness.level(f) in (sureness.BEYOND, sureness.RECENT) for f in failures)
        which = f"Of the failures, {f'{sure:,}' if sure else 'none'} {'are' if sure > 1 else 'is'}"
        text += f" {'Each failure is' if sure == len(failures) else which} clearly beyond the limit."
    if hidden := story.hidden.total():
        text += f" This edition withholds {hidden:,} of them."
    return text
