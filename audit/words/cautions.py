"""What was audited, and what changes the reading."""

from collections import Counter
from collections.abc import Collection, Iterator

from audit.catalog.notes import kind_of
from audit.result.disclosure import SMALL, small_groups
from audit.result.records import DataFacts, Note
from audit.words import changes, figures, messages, sureness
from audit.words.figures import plural
from audit.words.names import dates, series
from audit.words.story import Story, is_useless

PUBLISH = f"bias-audit render audit.json --suppress-below {SMALL} --out public"
NOT_THE_SUMMARY = (
    "The law asks for every category's figures, so this edition is not the summary that must be published."
)
_UNJUDGED = {
    "too_small": "too few cases",
    "undefined": "no defined figure",
    "set_aside": "a group that is set aside",
    "missing_group": "no known group",
}


def scope(story: Story) -> str:
    """The rows, the dates, and any filter."""
    data, options, noun = story.result.data, story.config.data, story.voice.noun
    used = story.voice.count(data.rows_used)
    if data.rows not in (None, data.rows_used):
        used = f"{data.rows_used:,} of {data.rows:,} {noun}"
    text = f"{used} in {data.name}{dates(data)}{_dates_found(data)}"
    text += f", in {plural(data.clusters, 'cluster')} by {options.cluster}" if data.clusters else ""
    text += f", weighted by {options.weight}" if options.weight else ""
    window = "" if data.since or data.until else " No filter."
    text += f". Only rows where {options.where}." if options.where else f".{window}"
    return text + (" This is test data, not the model's history." if options.test_data else "")


def _dates_found(data: DataFacts) -> str:
    """The dates that the rows have, where they do not fill their window."""
    first, last = data.first_date, data.last_date
    starts_late = first and data.since and first > data.since
    ends_early = last and data.until and (data.until - last).days > 1
    return f" (the rows are dated {first} to {last})" if starts_late or ends_early else ""


def context(story: Story) -> str:
    """For a format with room for only a line after the headline."""
    parts = (f"Audited: {scope(story)}", edition(story), probabilities(story))
    return " ".join(filter(None, parts))


def edition(story: Story) -> str:
    """What a public edition hides, and why."""
    if not (suppression := story.result.suppression):
        return ""
    groups, hidden = len(story.result.hidden or ()), story.hidden
    small = f"a count from 1 to {suppression.below - 1:,}"
    sentences = [f"No group has {small}."]
    if groups or hidden.total():
        parts = [plural(n, noun) for n, noun in ((groups, "group"), (hidden.total(), "finding")) if n]
        kinds = [(hidden["fail"], "failure"), (story.hidden_recent, "recent breach")]
        grave = [
            f"{n:,} {noun}{'' if n == 1 else 'es' if noun[-1] == 'h' else 's'}" for n, noun in kinds if n
        ]
        among = f", with {series(grave)} among them" if grave else ""
        sentences = [f"So that nobody can be identified, it withholds {series(parts)}{among}."]
    if groups:
        sentences.append(
            f"Groups with {small} are withheld, "
            "and so are others from which such a count could be worked out."
        )
    if story.config.statute and (groups or hidden.total()):
        sentences.append(NOT_THE_SUMMARY)
    if suppression.omitted:
        sentences.append(f"Left out: {series(suppression.omitted, 8)}.")
    return " ".join([*sentences, "The verdict is that of the full audit."])


def identifies(story: Story) -> str:
    """For a full report in which a count is small enough to be a person's outcome."""
    if story.result.suppression or not (small := small_groups(story.result)):
        return ""
    return (
        f"In {plural(len(small), 'group')}, the counts could identify people. For a public "
        f"edition, run: {PUBLISH}"
    )


def probabilities(story: Story) -> str:
    if not (names := [name for name, options in story.config.attributes.items() if options.probabilities]):
        return ""
    text = (
        f"Nobody's {series(names)} is known, so each figure by it is an estimate from probabilities. "
        "It assumes that they are right on average, and that their sources, such as name and address, do not "
        "themselves affect the outcome."
    )
    lead, every = story.lead, story.result.memberships or ()
    own = [m for m in every if lead and lead.group.get(m.attribute) == m.group]
    if one := next(iter(own), None) or min(every, key=lambda m: m.strength, default=None):
        word = "strong" if one.strength >= 0.7 else "moderate" if one.strength >= 0.35 else "weak"
        text += (
            f" For telling who is {one.group}, they are a {word} proxy: "
            f"{figures.decimal(one.strength, 2, (1,))}, where 1 is certainty."
        )
    if lead and lead.weighted and lead.weighted.value is not None:
        text += (
            f" A second method gives {story.voice.number(lead.weighted.value, lead, unit=True)} "
            f"in place of {story.voice.number(lead.value, lead)}."
        )
    return text + " Poor probabilities tend to hide a gap, so a pass is the weaker claim."


def unknowns(story: Story) -> str:
    if not (lead := story.lead) or not (bounds := lead.unknown_bounds) or lead.breach is None:
        return ""
    if bounds.holds:
        return (
            f"The leading finding holds whichever groups the {story.voice.noun} of unknown group belong to."
        )
    if any(note.code == "unknowns_could_reverse" for note in story.result.notes) and not lead.breach:
        return ""
    return messages.unknown_bounds(lead, story.voice).replace("this:", "the leading finding:")


def unjudged(story: Story) -> str:
    if not (findings := [finding for finding in story.ordered if finding.verdict == "not_judged"]):
        return ""
    sentences = []
    for code, n in Counter(map(sureness.why_not_judged, findings)).most_common():
        own = sorted(
            (f for f in findings if sureness.why_not_judged(f) == code), key=lambda f: (len(f.group), -f.n)
        )
        first, *rest = dict.fromkeys(map(story.voice.within, own))
        more = f" and {plural(len(rest), 'more group')}" if rest else ""
        why = _UNJUDGED.get(code, code.replace("_", " "))
        sentences.append(f"{plural(n, 'check')} with {why}: {first}{more}.")
    return " ".join(sentences)


def beside_the_verdict(story: Story) -> list[Note]:
    """The cautions, less one that the headline has told."""
    lead, is_incomplete = story.lead, story.result.verdict == "incomplete"
    told = set()
    if lead and is_useless(lead) and not lead.group and not is_incomplete:
        told.add("no_better_than_baseline")
    if story.recent == [lead] and not is_incomplete:
        told.add("recent_breach")
    return [note for note in story.result.notes if note.level == "caution" and note.code not in told]


def notes_for(story: Story, section: str, present: Collection[str]) -> list[str]:
    """The notes that page one leaves to a section. Those of a section that is not there go with the data."""
    told = beside_the_verdict(story)
    left = (note for note in story.result.notes if note.level != "blocks" and note not in told)
    homes = ((note, kind_of(note.code).section) for note in left)
    return [note.message for note, home in homes if (home if home in present else "people") == section]


def cautions(story: Story) -> Iterator[tuple[str, str]]:
    """Each with a lead, the gravest first. Some may be empty."""
    result, config = story.result, story.config
    yield "Public edition", edition(story)
    for notice in config.report.notices.values():
        yield notice.title, "" if config.report.auditor else notice.without_auditor or ""
    for o in result.overrides:
        yield "Overridden policy", f"{o.key} was {o.before} ({o.source}), and is {o.after} ({o.by})."
    yield "Estimated groups", probabilities(story)
    yield "Unknown groups", unknowns(story)
    yield "Over time", changes.trend_summary(story)
    if result.changes is not None:
        yield "Since the earlier run", changes.changes_summary(result.changes)
    yield "Known limitations", config.model.limitations or ""
    yield "Not judged", unjudged(story)
    yield from ((note.title, note.message) for note in beside_the_verdict(story))
    yield "Not for publication", identifies(story)
