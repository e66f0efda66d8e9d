"""All findings in one table, strongest first."""

from collections.abc import Iterator, Sequence

from audit import words
from audit.report import blocks
from audit.report.blocks import Cell, Paragraph, Section, Table
from audit.report.views.parts import Part, link
from audit.result.records import Finding
from audit.words import Story, Voice, messages, sureness

_SHORT, _ON_PAPER = 20, 60  # rows of the PDF: a table that is never cut, and the longest
_OUTCOMES = {"fail": "fails", "warn": "warns", "waived": "waived"}


def sections(story: Story, parts: list[Part]) -> Iterator[Section]:
    if not (ordered := story.ordered):
        return
    # Where every breach fails and nothing else does, the level tells the verdict too.
    voice, mixed = story.voice, any((f.verdict == "fail") != bool(f.breach) for f in ordered)
    rows = [
        [
            name_cell(finding, voice, link(finding, parts, story.result)),
            Cell(*voice.happens(finding)),
            own_cell(finding, voice),
            other_cell(finding, voice),
            _comparison(finding, voice),
            status(finding, voice, _OUTCOMES.get(finding.verdict, "") if mixed else ""),
        ]
        for finding in ordered
    ]
    filters = {
        "Show": [_kind(finding, story) for finding in ordered],
        "Groups": [words.grouping_name(finding.group) for finding in ordered],
        "Rule": [voice.rule_title(finding.rule, finding.metric) for finding in ordered],
    }
    columns = ["Group", "What is measured", "They", "Compared with", "Comparison", "How sure"]
    style = "findings"
    if all(finding.measure == "value" for finding in ordered):
        columns, rows, style = columns[:4] + columns[5:], [row[:4] + row[5:] for row in rows], "worse"
    style += widths(ordered)
    # A long list of passes says nothing that its count does not.
    of_concern = max(
        at + 1 if f in story.recent or f.verdict in _OUTCOMES else 0
        for at, f in enumerate(ordered[:_ON_PAPER])
    )
    on_paper = len(ordered) if len(ordered) <= _SHORT else max(of_concern, _SHORT // 2)
    rest = "are" if len(story.concerns) > on_paper else "pass or could not be judged, and are"
    cut = f"The other {len(ordered) - on_paper:,} checks {rest} in the HTML report and in audit.json."
    table = Table(
        "", columns, rows, (0, 1, len(columns) - 1), style, filters=filters, on_paper=on_paper, paper_cut=cut
    )
    order = " The strongest come first, and harm before favour." if len(story.concerns) > 1 else ""
    yield Section("findings", "All findings", [Paragraph(words.tally(story) + order), table])


def widths(findings: Sequence[Finding]) -> str:
    """A step or a segment under each name needs a wider first column."""
    return " scoped" if any(finding.segment or finding.stage for finding in findings) else ""


def status(finding: Finding, voice: Voice, small: str = "") -> Cell:
    return blocks.status(finding, "; ".join(filter(None, (messages.recent_figure(finding, voice), small))))


def _kind(finding: Finding, story: Story) -> str:
    if not sureness.is_trouble(finding):
        return "Not judged" if finding.breach is None else "Within the limit"
    if sureness.is_recent(finding) or finding.standing == "worse":
        return "Worse off"
    return "Better off" if finding.standing == "better" else "Other breaches"


def name_cell(finding: Finding, voice: Voice, anchor: str) -> Cell:
    about = [words.grouping_name(finding.group) if finding.group else "", voice.scope(finding)]
    return Cell(words.label(finding.group), ", ".join(filter(None, about)), link=anchor)


def own_cell(finding: Finding, voice: Voice) -> Cell:
    own, _ = voice.pair(finding)
    if finding.control and own is None:
        return Cell(voice.figure(finding.group_value, finding), "not adjusted")
    return Cell(
        voice.figure(own, finding),
        "adjusted" if finding.control else ("estimated" if voice.is_estimated(finding) else ""),
    )


def other_cell(finding: Finding, voice: Voice) -> Cell:
    if finding.measure == "value":
        return Cell(voice.limit(finding), "the limit")
    own, other = voice.pair(finding)
    other = finding.reference_value if own is None else other
    return Cell(voice.figure(other, finding), "" if other is None else voice.reference(finding))


def _comparison(finding: Finding, voice: Voice) -> Cell:
    if finding.measure == "value" or finding.figure is None:
        return Cell("")
    if voice.withholds(finding):
        return Cell(voice.value(finding))
    text = voice.number(finding.figure, finding, unit=True).replace("standard deviations", "s.d.")
    text += " times" if finding.measure == "ratio" else ""
    within = f"within {finding.control}; " if finding.control else ""
    limit = voice.limit(finding).replace("standard deviations", "s.d.")
    return Cell(text, f"{within}limit {limit.removeprefix('within ').removeprefix('no worse than ')}")
