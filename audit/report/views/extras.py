"""The subgroups that the scan found, and the waivers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from audit import words
from audit.report.blocks import Block, Cell, Paragraph, Rows, Section, Table, figure_cell
from audit.report.views.parts import Part
from audit.result import Result
from audit.result.records import Figure
from audit.words import Story, figures


def sections(story: Story, _parts: Sequence[Part]) -> Iterator[Section]:
    result = story.result
    if result.config.scan and (result.subgroups is not None or not result.suppression):
        yield Section("scan", "Subgroups found by searching", list(_scan(story)))
    if result.config.waivers:
        yield Section("waivers", "Waivers", [_waivers(result)])


def _scan(story: Story) -> Iterator[Block]:
    result, scan, voice = story.result, story.config.scan, story.voice
    assert scan
    metric, clauses = voice.metric(scan.metric), voice.clauses(scan.metric, scan.class_)
    meaning = (
        f": the share of {f'{voice.noun} {clauses.among}'.strip()} {voice.who} {clauses.event}"
        if clauses
        else ""
    )
    searched = (
        f"Every combination of up to {scan.depth} of {', '.join(result.config.scanned)} was searched for a "
        "subgroup that is "
        "worse off than everyone else on "
        f"{words.lower(metric.title)}{meaning}."
    )
    if not result.subgroups:
        yield Paragraph(
            f"{searched} The search found nothing beyond noise. It can miss a small subgroup or a small gap."
        )
        return
    yield Paragraph(f"{searched} These are leads to follow up. They do not count toward the verdict.")
    rows: Rows = [
        [
            Cell(
                words.capital(words.where(found.group)),
                (
                    f"concerns the failure for {words.series([words.label(g) for g in found.concerns])}"
                    if found.concerns
                    else ""
                ),
            ),
            f"{found.n:,}",
            f"{found.cases.count:,} of {found.cases.total:,}",
            figure_cell(Figure(value=found.value, low=found.low, high=found.high), metric),
            figures.percent(found.rest_value),
            figures.p_value(found.p_value),
        ]
        for found in result.subgroups
    ]
    remark = (
        "The p-value allows for the whole search. "
        "The interval does not, so a figure here tends to overstate the gap."
    )
    yield Table(
        "",
        ["Subgroup", words.capital(voice.noun), "Cases", metric.title, "Everyone else", "p"],
        rows,
        remark=remark,
    )


def _waivers(result: Result) -> Table:
    used = Counter(finding.waiver for finding in result.findings)
    rows: Rows = []
    for index, waiver in enumerate(result.config.waivers):
        scope = words.where(waiver.group) if waiver.group is not None else "every group"
        scope += f", {words.where_segment(waiver.segment)}" if waiver.segment else ""
        scope += f", at the step {waiver.stage}" if waiver.stage else ""
        scope += "" if waiver.up_to is None else f", up to {waiver.up_to:,.12g}"
        effect = f"covers {figures.plural(used[index], 'finding')}" if used[index] else "covers nothing"
        effect += " that is shown" if result.suppression and not used[index] else ""
        rows.append(
            [Cell(waiver.rule, scope), waiver.reason, waiver.approved_by, Cell(str(waiver.expires), effect)]
        )
    return Table("", ["Rule", "Reason", "Approved by", "Last valid day"], rows, words=4, whole=True)
