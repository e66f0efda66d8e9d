"""The audit over time, and what changed since the earlier run."""

from collections.abc import Iterator, Sequence

from audit import words
from audit.report import blocks
from audit.report.blocks import (
    Block,
    Cell,
    Chart,
    Paragraph,
    Rows,
    Section,
    Table,
    axis_label,
    confidence,
    cut_line,
    grouped,
    key,
)
from audit.report.charts.panels import Curve, Dot, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.report.views import comparison
from audit.report.views.parts import Part
from audit.result.records import Finding, Period
from audit.words import Story, Voice
from audit.words.figures import plural
from audit.words.story import same_check

Entries = list[tuple[int, Finding]]  # each with its period's place
_PANELS, _CHARTS = 6, 6
_MARKS = {
    "breach": "A square is a breach.",
    "muted": "A hollow circle was not judged.",
    "reference": "A diamond marks a period in which the group was the reference.",
    "outside": "A triangle at the edge lies beyond the axis.",
}


def sections(story: Story, _parts: Sequence[Part]) -> Iterator[Section]:
    result = story.result
    if result.periods:
        yield Section("trend", "Over time", list(_trend(story, result.periods)))
    if result.changes is not None and (earlier := result.compared_with):
        name, window = "baseline" if earlier.kind == "baseline" else "previous run", words.dates(earlier)
        about = f"The {name} was made on {earlier.created:%Y-%m-%d}{window and f' with data{window}'}"
        summary = words.changes_summary(result.changes)
        content: list[Block] = [Paragraph(f"{about}, and its verdict was {earlier.verdict}. {summary}")]
        rows: Rows = [
            [
                words.change_name(c.change),
                Cell(story.voice.subject(c.finding), words.change_remark(c)),
                _figure(c.before, story.voice),
                _figure(c.after, story.voice),
                words.own_figures(c, story.voice),
            ]
            for c in result.changes
        ]
        remark = (
            f"Under each figure is its {confidence(result)} interval. "
            "A figure near its limit can cross it through noise."
        )
        columns = ["Change", "Check", "Before", "Now", "The group's own figure"]
        yield Section(
            "changes",
            "What changed",
            content + ([Table("", columns, rows, 2, remark=remark)] if rows else []),
        )


def _figure(finding: Finding | None, voice: Voice) -> Cell:
    return (
        blocks.marked(voice.value(finding), finding, voice.interval(finding))
        if finding
        else Cell("no finding")
    )


def _trend(story: Story, periods: Sequence[Period]) -> Iterator[Block]:
    unit = story.config.trend or "period"
    none = "No period breaches a limit" + (
        " in the checks that are shown." if story.result.suppression else "."
    )
    yield Paragraph(
        f"The audit is repeated for each {unit} that has rows. {words.trend_summary(story) or none}"
    )
    dated = [(place, finding) for place, period in enumerate(periods) for finding in period.findings]
    checks = sorted(grouped(dated, lambda entry: same_check(entry[1])), key=lambda entries: -_weight(entries))
    shown = [entries for entries in checks if _weight(entries)][:_CHARTS] or checks[:1]
    for entries in shown:
        series = sorted(
            grouped(entries, lambda entry: entry[1].id),
            key=lambda own: (-_weight(own), -sum(f.n for _, f in own)),
        )
        yield _chart(story, periods, entries, series)
        yield _table(story, periods, entries, series[:_PANELS])
    if left := checks[len(shown) :]:
        breached = sum(1 for entries in left if _weight(entries))
        found = (
            f"{breached:,} of them {'has' if breached == 1 else 'have'} a breach in some {unit}"
            if breached
            else f"no {unit} breaches"
        )
        yield Paragraph(
            f"{plural(len(left), 'more comparison')} {'is' if len(left) == 1 else 'are'} in audit.json: "
            f"{found}."
        )


def _weight(entries: Entries) -> int:
    return sum(1 + 2 * bool(finding.conclusive) for _, finding in entries if finding.breach)


def _axis(periods: Sequence[Period]) -> tuple[Scale, list[float]]:
    last = len(periods) - 1
    margin = max(0.6, last * 0.02 * len(periods[0].period))  # room for the first and the last label
    scale = Scale(-margin, last + margin, lambda place: periods[round(place)].period, whole=True)
    return scale, [0, last, last // 2, last // 4, 3 * last // 4]


def _scale(voice: Voice, findings: Sequence[Finding]) -> Scale:
    """Wide enough for every figure and limit. A tiny group's vast interval does not squeeze the others."""
    first, metric = findings[0], voice.metric(findings[0].metric)
    limits = [first.limits.min, first.limits.max]
    reach = [*limits, words.PARITY.get(first.measure), *(finding.value for finding in findings)]
    reach += [
        end for finding in findings if finding.breach is not None for end in (finding.low, finding.high)
    ]
    if first.measure == "ratio":
        ends = [min(max(end, 0.02), 50) for end in reach if end]
        return Scale.around([*ends, *limits], axis_label(metric, "ratio"), log=True)
    bounds = metric.bounds if first.measure == "value" else (-float("inf"), float("inf"))
    return Scale.around(reach, axis_label(metric, first.measure), bounds=bounds)


def _as_reference(entries: Entries, finding: Finding) -> set[int]:
    return {place for place, f in entries if f.reference and key(f.reference) == key(finding.group)}


def _chart(story: Story, periods: Sequence[Period], entries: Entries, series: Sequence[Entries]) -> Chart:
    voice, first = story.voice, series[0][0][1]
    shown = [finding for own in series[:_PANELS] for _, finding in own]
    (x, ticks), y = _axis(periods), _scale(voice, [f for f in shown if f.breach is not None] or shown)
    parity, band = words.PARITY.get(first.measure), (first.limits.min, first.limits.max)
    panels = []
    for own in series[:_PANELS]:
        dots = [
            (place, Dot(f.figure, f.low, f.high, blocks.tone(f)))
            for place, f in own
            if not voice.withholds(f)
        ]
        dots += [
            (place, Dot(parity, style="reference")) for place in sorted(_as_reference(entries, own[0][1]))
        ]
        panels.append(
            Panel(words.label(own[0][1].group), "", x, y, dots=dots, band=band, x_ticks=ticks, parity=parity)
        )
    every = [dot for panel in panels for _, dot in panel.dots if dot.value is not None]
    used = {dot.style for dot in every} | {"breach" for f in shown if f.breach}
    used |= {"outside" for dot in every if not y.low <= (dot.value or 0) <= y.high}
    marks = " ".join(text for kind, text in _MARKS.items() if kind in used)
    breached = [periods[place].period for place, finding in series[0] if finding.breach]
    stated = "is within the limit in every period judged"
    if story.result.suppression:
        stated = "is within the limit for the groups and periods shown"
    if breached:
        when = words.period_name(breached[-1])
        span = (
            f"{len(breached):,} of {plural(len(periods), story.config.trend or 'period')}, last in {when}"
            if len(breached) > 1
            else when
        )
        stated = f"is outside the limit for {panels[0].title} in {span}"
    title = f"{comparison.measured(voice, first)} {stated}"
    caption = (
        f"{voice.check(first)}: it should be {voice.limit(first)} (shaded). "
        f"Lines are {confidence(story.result)} intervals. {marks}"
    )
    remark = cut_line(_PANELS, len(series), "groups") if len(series) > _PANELS else ""
    return Chart(title, caption, PanelChart(f"{title}. The table below has its figures.", panels), remark)


def _table(story: Story, periods: Sequence[Period], entries: Entries, series: Sequence[Entries]) -> Table:
    voice, compares = story.voice, series[0][0][1].measure != "value"
    columns = [(dict(own), _as_reference(entries, own[0][1])) for own in series]

    def cell(finding: Finding | None, is_reference: bool) -> Cell:
        if not finding:
            return Cell("reference" if is_reference else "no rows", tone="muted")
        both = " against ".join(voice.figure(number, finding) for number in voice.pair(finding) if compares)
        return blocks.marked(voice.value(finding), finding, both)

    rows: Rows = [
        [words.period_name(period.period), *(cell(own.get(place), place in lead) for own, lead in columns)]
        for place, period in enumerate(periods)
    ]
    breaches = {place for place, finding in entries if finding.breach}
    order = sorted(range(len(periods)), key=lambda place: (place not in breaches, -place))
    names = [words.label(own[0][1].group) for own in series]
    return Table("", ["Period", *names], rows, worst_first=order, on_paper=24)


def lead_chart(story: Story, lead: Finding) -> Chart | None:
    """For page one: the group's own figure in each period, beside that of its reference."""
    periods, voice = story.result.periods or (), story.voice
    own = [
        (place, f)
        for place, period in enumerate(periods)
        for f in period.findings
        if f.id == lead.id and f.group_value is not None
    ]
    if len(own) < 2 or lead.control:
        return None
    last, ends = own[-1][1], (own[0], own[-1])
    lines = [
        [(float(place), f.group_value) for place, f in own],
        [(float(place), f.reference_value) for place, f in own],
    ]
    curves = [
        Curve(series, points, points if len(own) <= 30 else ())
        for series, points in zip((1, 0), lines, strict=True)
        if any(y is not None for _, y in points)
    ]
    band = (lead.limits.min, lead.limits.max) if lead.measure == "value" else None
    metric = voice.metric(lead.metric)
    y = Scale.around(
        [*(y for points in lines for _, y in points), *(band or ())], axis_label(metric), bounds=metric.bounds
    )
    x, ticks = _axis(periods)
    began = next(
        (place for place, period in enumerate(periods) if lead.recent and period.period == lead.recent.began),
        None,
    )
    went = " to ".join(
        f"{voice.figure(f.group_value, f)} in {words.period_name(periods[place].period)}" for place, f in ends
    )
    title = f"{comparison.measured(voice, lead)} went from {went} for {voice.people(lead.group, again=True)}"
    other = (
        "The best-off group in each period"
        if lead.against == "best"
        else words.capital(voice.reference(last))
    )
    legend = dict(zip((1, 0), (words.label(lead.group), other)[: len(curves)], strict=False))
    panel = Panel("", "", x, y, curves, band=band, upright=began, x_ticks=ticks)
    remark = (
        "The dashed upright line marks where the gap began. " if began is not None else ""
    ) + "The section Over time has each period's figures."
    return Chart(title, "", PanelChart(title, [panel], legend, height=72), remark)
