"""Gaps that opened late: for whom, since when, and where each stands now."""

from collections.abc import Iterator, Sequence

from audit import words
from audit.report.blocks import Bar, Bars, Block, Cell, Paragraph, cut_line, grouped
from audit.report.charts.bars import Mark
from audit.report.features.common import check_of, lines_key, measure_track, scoped_label, sentences, the_rule
from audit.report.views.parts import Part
from audit.result.records import Finding, Recent
from audit.words import Story, figures, sureness
from audit.words.names import in_period

_CHARTS, _ROWS = 3, 8


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    # A breach that has been there all along is no late gap.
    late = [(f, f.recent) for f in story.ordered if f.recent and (sureness.is_recent(f) or f.recent.began)]
    late.sort(key=lambda entry: not entry[1].breach)
    checks = grouped(late, lambda entry: check_of(entry[0]))
    yield from (_chart(story, own) for own in checks[:_CHARTS])
    if left := sum(map(len, checks[_CHARTS:])):
        yield Paragraph(f"Other rules have {figures.plural(left, 'more late gap')}. audit.json has them all.")


def _window(story: Story, recent: Recent) -> str:
    unit = story.config.trend or "period"
    return f"last {unit}" if recent.periods == 1 else f"last {figures.plural(recent.periods, unit)}"


def _in_favour(story: Story, finding: Finding, recent: Recent) -> bool:
    """Whether the late figure lies on the side that is better for the group."""
    parity = words.PARITY.get(finding.measure)
    if parity is None or recent.value is None:
        return False
    return story.config.direction(story.voice.metric(finding.metric)) * (recent.value - parity) > 0


def _row(story: Story, finding: Finding, recent: Recent) -> Bar:
    voice, about = story.voice, scoped_label(story.voice, finding)
    about += f", lately against {words.label(recent.reference)}" if recent.reference else ""
    tone, symbol, state = ("harm", "●", "beyond the limit") if recent.breach else ("gap", "!", "widening")
    if _in_favour(story, finding, recent):
        tone, symbol, state = "favour", "△", f"{state}, in their favour"
    first, last = map(words.period_name, recent.began_range or ("", ""))
    began = Cell(
        words.period_name(recent.began) if recent.began else "No clear start",
        state + (f"; the start may be from {first} to {last}" if first != last else ""),
        tone,
        symbol=symbol,
    )
    absent = "withheld" if story.result.suppression else figures.UNDEFINED
    lately, now = (absent if v is None else voice.number(v, finding) for v in (recent.value, recent.latest))
    cells = [
        Cell(voice.value(finding)),
        Cell(lately, _window(story, recent)),
        Cell(now, words.period_name(recent.latest_period)),
        began,
    ]
    mark = Mark(recent.value, recent.low, recent.high, tone, None, before=finding.figure, remark=absent)
    return Bar(Cell(words.label(finding.group), about), mark, cells)


def _title(story: Story, finding: Finding, recent: Recent) -> str:
    voice = story.voice
    what = (
        f"the gap in {voice.named(finding.metric)}"
        if finding.measure != "value"
        else voice.named(finding.metric)
    )
    when = f"is beyond the limit in the {_window(story, recent)}"
    if recent.began:
        verb = "began" if sureness.is_recent(finding) else "widened"
        when = f"{verb if finding.measure != 'value' else 'shifted'} {in_period(recent.began)}"
    now = ""
    if recent.latest is not None:
        figure = voice.number(recent.latest, finding, unit=True)
        then = words.capital(in_period(recent.latest_period))
        now = f". {then} the {words.measure_name(finding.measure)} is {figure}"
    favour = ", in their favour" if _in_favour(story, finding, recent) else ""
    return f"For {voice.within(finding)}, {what} {when}{favour}{now}"


def _chart(story: Story, entries: Sequence[tuple[Finding, Recent]]) -> Bars:
    voice, (first, recent) = story.voice, entries[0]
    rows = [_row(story, *entry) for entry in entries[:_ROWS]]
    ends = [end for row in rows if (m := row.mark) for end in (m.value, m.low, m.high, m.before)]
    caption = sentences(
        the_rule(voice, first),
        "Hollow dots: the whole period. Filled dots: the latest stretch in which the evidence is strongest.",
        "Shaded: within the limit.",
        lines_key(story),
    )
    remark = sentences(
        len(entries) > _ROWS and cut_line(_ROWS, len(entries), "groups"),
        "The alarm allows for every check and every stretch tried. The line does not, so it can "
        "overstate the gap.",
    )
    columns = ["Group", "Whole period", "Lately", "Now", "Since"]
    return Bars(
        _title(story, first, recent),
        caption,
        columns,
        rows,
        measure_track(voice, first, ends),
        remark,
        words=1,
    )
