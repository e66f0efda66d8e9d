"""What each figure could be, whichever groups the rows of unknown group belong to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit.report.blocks import Bar, Bars, Block, Cell, Folded, Paragraph, cut_line, grouped, marked
from audit.report.charts.bars import Mark
from audit.report.features.common import (
    check_of,
    mark_tone,
    measure_track,
    measured,
    scoped_label,
    sentences,
    the_rule,
)
from audit.report.views.parts import Part
from audit.result.records import Finding, UnknownBounds
from audit.words import Story, figures, label

_PRINTED, _FOLDED, _ROWS = 2, 8, 8
_Bounded = tuple[Finding, UnknownBounds]


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    bounded = [
        (f, f.unknown_bounds)
        for f in story.ordered
        if f.unknown_bounds and f.breach is not None and not story.voice.withholds(f)
    ]
    if not bounded:
        return
    # A pass that may be false matters most.
    bounded.sort(key=lambda entry: (entry[1].holds, bool(entry[0].breach) != entry[1].holds))
    n, checks = sum(not bounds.holds for _, bounds in bounded), figures.plural(len(bounded), "check")
    yield Paragraph(
        f"Some {story.voice.noun} have no recorded group. They were put, in turn, where they would make each "
        f"figure lowest and highest. Of the {checks} tested in this way"
        f"{' and shown here' * bool(story.result.suppression)}, "
        + (f"{n:,} could then come out differently." if n else "none could come out differently.")
    )
    for place, own in enumerate(grouped(bounded, lambda entry: check_of(entry[0]))[: _PRINTED + _FOLDED]):
        chart = _chart(story, own)
        printed = place < _PRINTED and not own[0][1].holds
        yield chart if printed else Folded(chart.title, replace(chart, title=""))


def _row(story: Story, finding: Finding, bounds: UnknownBounds) -> Bar:
    voice, outcome = story.voice, "breach" if finding.breach else "pass"
    low, high = (voice.number(end, finding) for end in (bounds.lowest, bounds.highest))
    span = f"{low} or more" if bounds.highest is None else f"{low} to {high}"
    holds = Cell(f"The {outcome} holds", tone="muted")
    if not bounds.holds:
        holds = Cell(f"The {outcome} could reverse", tone="weak" if finding.breach else "gap", symbol="!")
    return Bar(
        Cell(label(finding.group), scoped_label(voice, finding)),
        Mark(finding.figure, bounds.lowest, bounds.highest, mark_tone(finding), None, remark="n/a"),
        [marked(voice.value(finding), finding), figures.UNDEFINED if bounds.lowest is None else span, holds],
    )


def _chart(story: Story, entries: Sequence[_Bounded]) -> Bars:
    voice, (first, bounds) = story.voice, entries[0]
    rows = [_row(story, *entry) for entry in entries[:_ROWS]]
    title = f"In {measured(voice, first)}, each result shown holds whoever they are"
    if not bounds.holds:
        more = sum(not own.holds for _, own in entries) - 1
        title = (
            f"In {measured(voice, first)}, they could reverse the {'breach' if first.breach else 'pass'} for "
            f"{voice.within(first)}" + f", and {figures.plural(more, 'more result')}" * bool(more)
        )
    caption = sentences(
        the_rule(voice, first),
        "Dots: the figure where the group is known. Lines: how far the others could move it. These are "
        "extremes, not likely values, and do not allow for noise. Shaded: within the limit.",
    )
    ends = [end for row in rows if (m := row.mark) for end in (m.value, m.low, m.high)]
    remark = cut_line(_ROWS, len(entries), "checks", "those in doubt first") if len(entries) > _ROWS else ""
    columns = ["Group", "As known", "Could be", "Whoever they are"]
    return Bars(title, caption, columns, rows, measure_track(voice, first, ends), remark, words=1)
