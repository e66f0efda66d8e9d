"""From the whole gap to what remains between people who are alike, and the groups' proxies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from audit import words
from audit.report.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Folded,
    Paragraph,
    Rows,
    Table,
    axis_label,
    confidence,
    cut_line,
    grouped,
    tone,
)
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.features.common import measured, scoped_label, sentences
from audit.report.views.parts import Part
from audit.result.records import Explanation, Figure, Finding, Proxy
from audit.words import Story, figures, reasons

_FOLDED, _ROWS = 5, 6


@dataclass(frozen=True)
class _Gap:
    """An explanation, with its figures turned so that the whole gap is positive, as page one gives them."""

    story: Story
    finding: Finding
    parts: Explanation

    def turned(self, figure: Figure) -> Figure:
        if (self.parts.gap.value or 0) >= 0:
            return figure
        value, low, high = (None if end is None else -end for end in (figure.value, figure.high, figure.low))
        return Figure(value=value, low=low, high=high)

    def text(self, number: float | None, unit: bool = True) -> str:
        metric = self.story.voice.metric(self.finding.metric)
        text = figures.figure(number, metric, "difference").removeprefix("+")
        return text + figures.unit(metric, "difference") if unit and number is not None else text

    def size(self, number: float | None) -> str:
        return self.text(self.turned(Figure(value=number)).value)

    def cell(self, figure: Figure) -> Cell:
        own = self.turned(figure)
        ends = "" if own.low is None else f"{self.text(own.low, False)} to {self.text(own.high, False)}"
        return Cell(self.text(own.value), ends)


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    if not story.config.explain or story.result.suppression:
        return
    first = reasons.explained(story)
    gaps = [
        _Gap(story, f, f.explanation)
        for f in (first, *(f for f in story.ordered if f is not first))
        if f and f.explanation and f.explanation.parts
    ]
    if gaps:
        yield _waterfall(gaps[0])
        yield from _left_out(gaps[0])
    else:
        yield Paragraph(
            "No breach could be divided up. That takes a rate or an average compared between groups, and a "
            "column in which the groups have enough people alike."
            if any(finding.breach for finding in story.ordered)
            else "No check is outside its limit, so there is no gap to account for."
        )
    if story.result.proxies:
        yield _proxies(story, story.result.proxies)
    if others := gaps[1:]:
        harms = [gap for gap in others if gap.story.is_new_harm(gap.finding)]
        yield from [_summary(harms)] if harms else []
        if len(harms) < len(others):
            yield Folded(
                f"Every breach that is divided up: {len(gaps):,}", replace(_summary(gaps), caption="")
            )
        for gap in harms[:_FOLDED]:
            chart = _waterfall(gap)
            about = (
                f"{words.capital(story.voice.named(gap.finding.metric))}, {story.voice.within(gap.finding)}"
            )
            yield Folded(about, chart)


def _waterfall(gap: _Gap) -> Bars:
    story, finding, parts, voice = gap.story, gap.finding, gap.parts, gap.story.voice
    whole, rest = gap.turned(parts.gap), gap.turned(parts.remaining)
    rows = [
        Bar("The whole gap", Mark(whole.value, whole.low, whole.high, "reference"), [gap.cell(parts.gap), ""])
    ]
    level = whole.value or 0
    for name, figure in sorted(parts.parts.items(), key=lambda item: -(gap.turned(item[1]).value or 0)):
        own = gap.turned(figure)
        end, low, high = (None if size is None else level - size for size in (own.value, own.high, own.low))
        rows.append(
            Bar(
                Cell(name, "accounts for"),
                Mark(end, low, high, start=level, remark="n/a"),
                [gap.cell(figure), _about(gap, name, own)],
            )
        )
        level -= own.value or 0
    unsure = _spans_zero(rest)
    is_reversed = (rest.value or 0) < 0
    remains = "Could be chance" if unsure else "Runs the other way" * is_reversed
    shade = "faint" if unsure else "plain" if is_reversed else tone(finding)
    rows.append(
        Bar(
            "What remains", Mark(rest.value, rest.low, rest.high, shade), [gap.cell(parts.remaining), remains]
        )
    )

    alike = f"between {voice.noun} {voice.who} are alike in {words.series(list(parts.parts), 6)}"
    outcome = f"what remains {alike} is {gap.text(rest.value)}"
    if is_reversed:
        outcome = f"none remains {alike}"
    elif (rest.value or 0) > (whole.value or 0):
        outcome = f"none is accounted for: it is {gap.text(rest.value)} {alike}"
    if unsure and not is_reversed:
        outcome += ", which could be chance"
    theirs, other = voice.pair(finding)
    caption = sentences(
        f"The gap in {measured(voice, finding)} between "
        f"{sentences(voice.people(finding.group), 'and', voice.others(finding), voice.scope(finding))}"
        f"{f', compared within {finding.control}' if finding.control else ''}"
        + (
            ", by the second (weighted) estimate."
            if voice.is_estimated(finding)
            else f": {voice.figure(theirs, finding)} against {voice.figure(other, finding)}."
        ),
        "Each middle bar takes away the part that one column accounts for.",
        f"Lines, and the figures in small type, are {confidence(story.result)} intervals."
        if whole.low is not None
        else "These figures have no intervals, so any of them may be noise.",
    )
    remark = sentences(
        "A column that accounts for a gap goes with it. That does not show why the gap arose, "
        "or that it is acceptable.",
        reasons.strong_proxy(story, finding, top := reasons.top_column(parts))
        and f"Take care: {top} accounts for most, and itself stands in for {' and '.join(finding.group)}.",
        _unmatched(gap),
        "Rounded figures may not add up.",
    )
    metric = voice.metric(finding.metric)
    ends = [end for row in rows if (m := row.mark) for end in (m.start, m.value, m.low, m.high)]
    track = Track(Scale.around(ends, axis_label(metric, "difference")), line=0)
    title = f"Of the gap of {gap.text(whole.value)}, {outcome}"
    if not any(note if isinstance(note := row.cells[1], str) else note.text for row in rows):
        rows = [replace(row, cells=row.cells[:1]) for row in rows]
        return Bars(title, caption, ["Part", "Size"], rows, track, remark)
    return Bars(title, caption, ["Part", "Size", "Note"], rows, track, remark, words=1)


def _spans_zero(figure: Figure) -> bool:
    return figure.low is not None and figure.high is not None and figure.low <= 0 <= figure.high


def _about(gap: _Gap, column: str, part: Figure) -> Cell:
    note = "Could be chance" if _spans_zero(part) else "Hides some of the gap" * ((part.value or 0) < 0)
    if reasons.strong_proxy(gap.story, gap.finding, column):
        return Cell(f"Stands in for {' and '.join(gap.finding.group)}", note.lower(), "gap", symbol="!")
    return Cell(note)


def _unmatched(gap: _Gap) -> str:
    parts, voice, finding = gap.parts, gap.story.voice, gap.finding
    if max(parts.unmatched_share, parts.reference_unmatched_share) < 5e-4:
        return ""
    own, other = map(figures.percent, (parts.unmatched_share, parts.reference_unmatched_share))
    return (
        f"{own} of the group's cases have nobody alike on the other side, as do {other} of those of "
        f"{voice.others(finding)}. They are not in what remains, and leaving them out makes up "
        f"{gap.size(parts.not_comparable)} of what is accounted for."
    )


def _left_out(gap: _Gap) -> Iterator[Block]:
    if not (left := sorted(gap.parts.left_out.items(), key=lambda item: -abs(item[1] or 0))):
        return
    rows: Rows = [[name, gap.size(size)] for name, size in left]
    yield Table(
        f"{figures.plural(len(left), 'column')} had to be left out",
        ["Column", "Accounts for, alone"],
        rows,
        remark="The columns that account for most go in first. There is room for six, and none goes in "
        "that would leave too many with nobody alike. These figures overlap with the parts above, so do not "
        "add them.",
        on_paper=_ROWS + 2,
        paper_cut=f"The largest {_ROWS + 2} are shown. The HTML report has them all.",
    )


def _proxies(story: Story, proxies: Sequence[Proxy]) -> Bars:
    pairs = [own[0] for own in grouped(proxies, lambda proxy: (proxy.column, *proxy.group))]
    strong = [proxy for proxy in pairs if proxy.strength >= reasons.STRONG_PROXY]
    shown = pairs[: min(max(len(strong), _ROWS), 2 * _ROWS)]
    rows = [
        Bar(
            proxy.column,
            Mark(proxy.strength, tone="gap" if proxy in strong else "neutral"),
            [
                Cell(
                    figures.decimal(proxy.strength, 2, (reasons.STRONG_PROXY,)),
                    tone="gap" * (proxy in strong),
                    symbol="!",
                ),
                Cell(
                    words.grouping_name(proxy.group),
                    f"most for {words.label(proxy.group)}" * (proxy.strength >= 0.005),
                ),
            ],
        )
        for proxy in shown
    ]
    *others, last = dict.fromkeys(name for pair in pairs for name in pair.group)
    title = f"No column tried is a strong stand-in for {sentences(', '.join(others), others and 'or', last)}"
    if strong:
        title = f"The column {strong[0].column} stands in for {words.grouping_name(strong[0].group)}"
        title += f", the strongest of {len(strong):,} such ties" if len(strong) > 1 else ""
    caption = (
        "How well a column tells who is in a group, from 0 (not at all) to 1 (perfectly). "
        f"From {reasons.STRONG_PROXY:g}, the upright line, it is marked as a stand-in, or proxy: "
        "a decision that leans on it can treat the groups differently without naming them."
    )
    remark = cut_line(len(shown), len(pairs), "pairs", "strongest first") if len(shown) < len(pairs) else ""
    track = Track(Scale(0, 1, lambda value: f"{value:g}"), line=reasons.STRONG_PROXY)
    return Bars(title, caption, ["Column", "Strength", "Tells of"], rows, track, remark, words=1)


def _summary(gaps: Sequence[_Gap]) -> Table:
    voice = gaps[0].story.voice
    rows: Rows = [
        [
            Cell(words.label(gap.finding.group), scoped_label(voice, gap.finding)),
            Cell(*voice.happens(gap.finding)),
            gap.cell(gap.parts.gap),
            gap.cell(gap.parts.mix),
            gap.cell(gap.parts.remaining),
            (reasons.top_column(gap.parts) or "") * ((gap.turned(gap.parts.mix).value or 0) > 0),
        ]
        for gap in gaps
    ]
    columns = ["Group", "What is measured", "Whole gap", "Accounted for", "Remains", "Most by"]
    widens = any((gap.turned(gap.parts.mix).value or 0) < 0 for gap in gaps)
    remark = "Where the part accounted for is negative, the gap is wider between those who are alike."
    title = "The other gaps, divided up in the same way"
    return Table(title, columns, rows, (0, 1, 5), "divided", remark=remark * widens, on_paper=_ROWS)
