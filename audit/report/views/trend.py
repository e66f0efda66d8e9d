"""The audit over time, and what changed since the earlier run."""

from collections.abc import Iterator, Sequence

from audit import wording
from audit.figures import plural
from audit.records import Finding, Period
from audit.report.charts.dots import Dot
from audit.report.charts.panels import Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.report.views import rules
from audit.report.views.blocks import (
    Block,
    Cell,
    Chart,
    Paragraph,
    Part,
    Rows,
    Section,
    Table,
    confidence,
    cut_line,
    grouped,
    key,
)
from audit.result import Result

_PANELS = 6


def sections(result: Result, parts: Sequence[Part]) -> Iterator[Section]:
    if result.periods:
        yield Section("trend", "Over time", list(_trend(result, result.periods, parts)))
    if result.changes is not None and (earlier := result.compared_with):
        name = "baseline" if earlier.kind == "baseline" else "previous run"
        window = wording.dates(earlier)
        about = f"The {name} was made on {earlier.created:%Y-%m-%d}{window and f' with data{window}'}"
        blocks: list[Block] = [
            Paragraph(
                f"{about}, and its verdict was {earlier.verdict}. {wording.changes_summary(result.changes)}"
            )
        ]
        rows: Rows = [
            [
                wording.CHANGES[c.change],
                Cell(wording.subject(c.finding), wording.change_remark(c)),
                _figure(c.before),
                _figure(c.after),
            ]
            for c in result.changes
        ]
        remark = (
            f"Under each figure is its {confidence(result)} interval. "
            "A figure near its limit can cross it by chance."
        )
        blocks += [Table("", ["Change", "Check", "Before", "Now"], rows, 2, remark=remark)] * bool(rows)
        yield Section("changes", "What changed", blocks)


def _figure(finding: Finding | None) -> Cell:
    if finding is None:
        return Cell("no finding")
    return Cell(
        wording.value(finding), "" if finding.low is None else wording.interval(finding), finding.verdict
    )


def _trend(result: Result, periods: Sequence[Period], parts: Sequence[Part]) -> Iterator[Block]:
    yield Paragraph(
        f"The audit is repeated for each {result.config.trend} that has rows. "
        "Periods do not count toward the verdict. "
        f"Lines are {confidence(result)} intervals, and the allowed range is shaded. "
        "A square is a breach, a hollow circle "
        "was not judged, and a diamond marks a period in which the group was the reference. "
        "A triangle lies beyond the axis."
    )
    dated = [(place, finding) for place, period in enumerate(periods) for finding in period.findings]
    for part in parts:
        own = [entry for entry in dated if set(entry[1].group) == set(part.attributes)]
        for entries in grouped(own, lambda entry: (entry[1].rule, entry[1].measure)):
            yield _chart(periods, part, entries)
    rows, tallies = [], []
    for period in periods:
        judged = [finding for finding in period.findings if finding.breach is not None]
        breaches = [finding for finding in judged if finding.breach]
        counts = (
            period.groups[0].n,
            len(judged),
            len(breaches),
            sum(bool(finding.conclusive) for finding in breaches),
        )
        tallies.append(counts)
        rows.append([period.period, *(f"{count:,}" for count in counts)])
    order = sorted(range(len(periods)), key=lambda at: tallies[at][::-1], reverse=True)
    yield Table(
        "Each period",
        ["Period", "Rows", "Checks judged", "Breaches", "Conclusive breaches"],
        rows,
        worst_first=order,
    )


def _chart(periods: Sequence[Period], part: Part, entries: Sequence[tuple[int, Finding]]) -> Chart:
    first = entries[0][1]
    series = grouped(entries, lambda entry: entry[1].id)
    series.sort(
        key=lambda own: (
            -sum(bool(f.breach) + bool(f.breach and f.conclusive) for _, f in own),
            -sum(f.n for _, f in own),
        )
    )
    last = len(periods) - 1
    margin = max(0.6, last * 0.02 * len(periods[0].period))  # room for the first and the last label
    x = Scale(-margin, last + margin, lambda place: periods[round(place)].period, whole=True)
    shown = [finding for own in series[:_PANELS] for _, finding in own]
    y = rules.scale([finding for finding in shown if finding.breach is not None] or shown)
    ticks = [0, last, last // 2, last // 4, 3 * last // 4]
    panels = []
    for own in series[:_PANELS]:
        lead = own[0][1]
        as_reference = {
            place
            for place, f in entries
            if f.reference and (key(f.reference), f.class_) == (key(lead.group), lead.class_)
        }
        dots = [(place, rules.dot(finding)) for place, finding in own]
        dots += [
            (place, Dot(rules.PARITY[first.measure], style="reference")) for place in sorted(as_reference)
        ]
        name = wording.group_name(lead.group) + (f": class {lead.class_}" if lead.class_ else "")
        panels.append(
            Panel(
                name,
                "",
                x,
                y,
                dots=dots,
                band=(first.limits.min, first.limits.max),
                x_ticks=ticks,
                parity=rules.PARITY[first.measure],
            )
        )
    breached = [periods[place].period for place, finding in series[0] if finding.breach]
    stated = (
        f"breaches it in {plural(len(breached), 'period')}, first in {breached[0]}"
        if breached
        else "never breaches it, nor does any other"
    )
    title = (
        f"{rules.title(first)}, by {part.name}" if part.attributes else f"{rules.title(first)}, for everyone"
    )
    caption = (
        f"Allowed: {wording.allowed(first.limits, first.metric, first.measure)}. {panels[0].title} {stated}."
    )
    remark = cut_line(_PANELS, len(series), "groups") if len(series) > _PANELS else ""
    return Chart(title, caption, PanelChart(f"{title}, over time. {caption}", panels), remark)
