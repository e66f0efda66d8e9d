"""What was audited, and what changes the reading of its verdict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audit.catalog.notes import kind_of
from audit.result.disclosure import SMALL, small_groups
from audit.result.index import grouped
from audit.result.records import DataFacts, Note
from audit.words import changes, figures, messages
from audit.words.figures import plural
from audit.words.names import capital, column_name, dates, label, lower, sentences, series
from audit.words.story import Story, is_useless

IN_FULL = 4  # the cautions that page one has room for
NOT_THE_SUMMARY = (
    "The law asks for every category's figures, so this edition is not the summary that must be published."
)


class Line(NamedTuple):
    label: str
    text: str
    settings: tuple[str, ...] = ()  # config keys or commands. Each is shown as code, on a line of its own


def line_of(note: Note) -> Line:
    if note.cause is None:
        return Line(note.title, note.message)
    return Line(note.title, sentences(note.cause, note.cure), note.settings or ())


def scope(story: Story) -> str:
    """The rows, the dates, and any filter."""
    data, options = story.result.data, story.config.data
    text = _size(story)
    if data.rows not in (None, data.rows_used):
        text = f"{data.rows_used:,} of {data.rows:,} {story.voice.noun}{_clusters(story)}"
    text += f" in {data.name}{dates(data)}{_dates_found(data)}"
    text += f", weighted by {column_name(options.weight)}." if options.weight else "."
    where = f"Only where {options.where}." if options.where else ""
    return sentences(text, where, "This is test data." if options.test_data else "")


def _size(story: Story) -> str:
    return story.voice.count(story.result.data.rows_used) + _clusters(story)


def _clusters(story: Story) -> str:
    """How many people stand behind the rows, such as "from 5 speakers"."""
    count, column = story.result.data.clusters, story.config.data.cluster
    if not (count and column):
        return ""
    word = re.fullmatch(r"([a-z]{2,}[b-df-gj-rt-wae])([_ ]?id)?", column.lower())
    if word and not word[1].endswith("id"):
        return f" from {plural(count, word[1])}"
    return f" from {plural(count, 'value')} of {column_name(column)}"


def _dates_found(data: DataFacts) -> str:
    """The dates that the rows have, where they do not fill their window."""
    first, last = data.first_date, data.last_date
    starts_late = first and data.since and first > data.since
    ends_early = last and data.until and (data.until - last).days > 1
    return f" (the rows are dated {first} to {last})" if starts_late or ends_early else ""


def auditor(story: Story) -> str:
    report = story.config.report
    standing = {True: "independent", False: "not independent", None: "independence not stated"}
    return f"{report.auditor} ({standing[report.independent]})" if report.auditor else ""


def edition(story: Story) -> str:
    """What a public edition hides, and why."""
    if not (suppression := story.result.suppression):
        return ""
    groups, findings = len(story.result.hidden or ()), story.hidden.total()
    if not (groups or findings):
        return (
            f"No group has a count from 1 to {suppression.below - 1:,}. The verdict is that of the full "
            "audit."
        )
    parts = [plural(n, noun) for n, noun in ((groups, "group"), (findings, "finding")) if n]
    grave = [plural(story.hidden["fail"], "failure")] if story.hidden["fail"] else []
    grave += [plural(story.hidden_recent, "recent breach", "recent breaches")] if story.hidden_recent else []
    among = f", with {series(grave)} among them" if grave else ""
    return sentences(
        f"So that nobody can be identified, it withholds {series(parts)}{among}.",
        NOT_THE_SUMMARY if story.config.statute else "",
        "The verdict is that of the full audit.",
    )


def reasons_incomplete(story: Story) -> list[Line]:
    lines = [line_of(note) for note in story.result.notes if note.level == "blocks"]
    # A result from before 0.3.0 has its reasons in no note.
    return lines or [Line("Incomplete", reason) for reason in story.result.incomplete]


def beside_the_verdict(story: Story) -> list[Note]:
    """The cautions, less one that the headline has told."""
    lead, told = story.lead, set()
    if lead and story.result.verdict != "incomplete":
        if is_useless(lead) and not lead.group:
            told.add("no_better_than_baseline")
        if story.recent == [lead]:
            told.add("recent_breach")
        if story.breaching_stratum and lead is story.breaching_stratum[0]:
            told.add("strata_differ")
    return [note for note in story.result.notes if note.level == "caution" and note.code not in told]


def cautions(story: Story) -> list[Line]:
    """Whatever changes the reading of the verdict, the gravest first."""
    return [line for line in _cautions(story) if line.text]


def _cautions(story: Story) -> Iterator[Line]:
    result, report = story.result, story.config.report
    yield Line("Public edition", edition(story))
    yield from waivers(story)
    yield Line("Against the baseline", _worsened(story))
    for override in result.overrides:
        if override.key.partition(".")[0] in ("title", "words"):  # they change no verdict
            continue
        change = f"{override.key}: was {override.before}, is {override.after}"
        yield Line(
            "Overridden policy", f"A setting of {override.source} is changed by {override.by}.", (change,)
        )
    if not report.auditor or report.independent is False:
        yield from (Line(notice.title, notice.without_auditor or "") for notice in report.notices.values())
    yield from map(line_of, beside_the_verdict(story))
    yield Line("Favoured", _favoured(story))
    yield Line("Estimated groups", _estimated(story))
    yield Line("Unknown groups", _unknowns(story))
    if story.slipping and story.slipping is not story.lead:
        yield Line(
            "A late gap",
            f"The last {story.config.trend} is outside a limit for {story.voice.within(story.slipping)}.",
        )
    if result.changes is not None:
        yield Line("Since the earlier run", changes.changes_summary(result.changes))
    yield from (
        line_of(note) for note in result.notes if note.level == "info" and kind_of(note.code).passes_over
    )


def waivers(story: Story) -> Iterator[Line]:
    waived = (finding for finding in story.concerns if finding.waiver is not None)
    for own in grouped(waived, lambda finding: finding.waiver):
        waiver = story.config.waivers[own[0].waiver or 0]
        whom = series(list(dict.fromkeys(label(finding.group) for finding in own)), 3)
        reason = waiver.reason.strip().rstrip(".")
        cap = "" if waiver.up_to is None else f", up to {waiver.up_to:,.12g},"
        yield Line(
            "Waived",
            f"{waiver.approved_by} accepts the gap for {whom}{cap} until {waiver.expires}: {reason}.",
        )


def _worsened(story: Story) -> str:
    """Why the baseline does not excuse a failure."""
    for finding in story.failures:
        if why := messages.worsened(finding, story.voice):
            return f"{capital(story.voice.within(finding))}: {lower(why)}"
    return ""


def _favoured(story: Story) -> str:
    """Groups that breach a limit only in their own favour. They are in no list of the worse off."""
    harmed = [finding.group for finding in story.worse_off]
    favoured = (f for f in story.concerns if f.breach and f is not story.lead and f.group not in harmed)
    names = [label(f.group) for f in favoured if story.standing(f) == "better" and len(f.group) == 1]
    return f"{series(list(dict.fromkeys(names)), 3)}." if names else ""


def _estimated(story: Story) -> str:
    names = [name for name, options in story.config.attributes.items() if options.probabilities]
    if not names:
        return ""
    weakest = min((one.strength for one in story.result.memberships or ()), default=None)
    strength = (
        ""
        if weakest is None
        else f" Their strength is at least {figures.decimal(weakest, 2, (1,))}, where 1 is certainty."
    )
    return f"{capital(series(names))} is estimated from probabilities, which tends to hide a gap.{strength}"


def _unknowns(story: Story) -> str:
    lead = story.lead
    if lead and lead.breach and lead.unknown_bounds and not lead.unknown_bounds.holds:
        return (
            f"The {story.voice.noun} whose {' or '.join(lead.group)} is unknown could reverse this finding."
        )
    return ""


def footnotes(story: Story) -> list[Line]:
    """What a reader of the report should also know. It does not bear on the verdict."""
    lines = [Line("Known limitations", story.config.model.limitations or ""), _no_direction(story)]
    if not story.result.suppression and small_groups(story.result):
        command = f"bias-audit render audit.json --suppress-below {SMALL} --out public"
        lines.append(
            Line(
                "Not for publication", "Some counts could identify people. For a public edition:", (command,)
            )
        )
    if not story.config.words.rows:
        lines.append(
            Line(
                "Wording",
                "Say what the rows and the outcomes are called, and this report will read better.",
                ("words: {rows: ...}",),
            )
        )
    return [line for line in lines if line.text]


def _no_direction(story: Story) -> Line:
    config = story.config
    if (
        config.task != "binary"
        or config.positive_is
        or not config.has_decision
        or not any(f.group for f in story.worse_off)
    ):
        return Line("", "")
    text = "The config does not say which decision is the good one, so nobody is called worse off."
    return Line("No direction", text, ("positive_is: favorable or adverse",))
