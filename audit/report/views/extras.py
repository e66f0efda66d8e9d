"""The subgroups that the scan found, and the waivers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from audit import figures, wording
from audit.catalog import METRICS
from audit.records import Figure
from audit.report.views.blocks import Block, Cell, Paragraph, Part, Rows, Section, Table, figure_cell
from audit.result import Result


def sections(result: Result, _parts: Sequence[Part]) -> Iterator[Section]:
    if result.config.scan:
        yield Section("scan", "Subgroups found by searching", list(_scan(result)))
    if result.config.waivers:
        yield Section("waivers", "Waivers", [_waivers(result)])


def _scan(result: Result) -> Iterator[Block]:
    scan = result.config.scan
    assert scan
    metric = METRICS[scan.metric]
    searched = (
        f"Every combination of up to {scan.depth} of {', '.join(result.config.scanned)} was searched for a "
        "subgroup that is "
        "worse off than everyone else on "
        f"{metric.title.lower()}{f' for class {scan.class_}' if scan.class_ else ''}."
    )
    if not result.subgroups:
        yield Paragraph(
            f"{searched} The search found nothing beyond chance. It can miss a small subgroup or a small gap."
        )
        return
    yield Paragraph(f"{searched} These are leads to follow up. They do not count toward the verdict.")
    rows: Rows = [
        [
            wording.where(found.group).removeprefix("where "),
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
    yield Table("", ["Subgroup", "Rows", "Cases", metric.title, "Everyone else", "p"], rows, remark=remark)


def _waivers(result: Result) -> Table:
    used = Counter(finding.waiver for finding in result.findings)
    rows: Rows = []
    for index, waiver in enumerate(result.config.waivers):
        scope = wording.where(waiver.group) if waiver.group is not None else "every group"
        scope += "" if waiver.up_to is None else f", up to {waiver.up_to:g}"
        effect = f"covers {figures.plural(used[index], 'finding')}" if used[index] else "covers nothing"
        rows.append(
            [Cell(waiver.rule, scope), waiver.reason, waiver.approved_by, Cell(str(waiver.expires), effect)]
        )
    return Table("", ["Rule", "Reason", "Approved by", "Last valid day"], rows, words=4, whole=True)
