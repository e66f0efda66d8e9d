"""What becomes of a gap between people who are alike in something."""

from collections.abc import Iterator

from audit.report import drawing
from audit.report.blocks import Bar, Bars, Block, Cell, Folded, Paragraph
from audit.report.charts.bars import Mark
from audit.result.ranking import is_trouble
from audit.result.records import Finding
from audit.words import messages, numbers, reasons, sureness
from audit.words.names import (
    capital,
    label,
    segment_label,
    sentences,
)
from audit.words.story import Story

TITLE = "Like for like"
_PRINTED, _FOLDED = 2, 10


def blocks(story: Story) -> Iterator[Block]:
    findings = [f for f in story.ordered if f.is_like_for_like and f.adjusted and f.breach is not None]
    findings.sort(key=lambda finding: not (is_trouble(finding) or story.strata_differ(finding)))
    for place, finding in enumerate(findings[: _PRINTED + _FOLDED]):
        charts: list[Block] = [] if is_on_page_one(story, finding) else [raw_beside_adjusted(story, finding)]
        charts += [strata(story, finding)] if finding.adjusted and finding.adjusted.strata else []
        charts += (
            [Paragraph(text)] if (text := reasons.cost(story, finding)) and finding is not story.lead else []
        )
        if place == 0 or (place < _PRINTED and is_trouble(finding)):
            yield from charts
        else:
            yield Folded(messages.subject(finding, story.voice), charts)
    if findings and findings[0].adjust:
        yield Paragraph(reasons.allowed_for(story, findings[0]), "What was allowed for")
    elif findings:
        yield Paragraph(
            f"Adjusting also removes any unfairness that works through {findings[0].control}.", style="remark"
        )


def is_on_page_one(story: Story, finding: Finding) -> bool:
    """With no other group to show, page one has room for the raw figures."""
    is_charted = finding is story.lead and story.result.verdict != "incomplete" and not story.is_late(finding)
    return is_charted and bool(finding.adjust) and len(story.index.siblings(finding)) == 1


def raw_beside_adjusted(story: Story, finding: Finding) -> Bars:
    voice = story.voice
    raw = Mark(finding.group_value, start=None, tick=finding.reference_value)
    rows = [
        Bar(
            "As they are",
            raw,
            [numbers.figure(voice, finding, one) for one in (finding.group_value, finding.reference_value)],
        ),
        Bar(
            capital(voice.allowing(finding)),
            drawing.mark_of(story, finding, with_reference=True),
            [drawing.own_cell(story, finding), numbers.pair(voice, finding)[1]],
        ),
    ]
    title = (
        f"For {voice.within(finding)}, the adjusted {voice.named(finding.metric, finding.class_)} is "
        f"{'outside' if finding.breach else 'within'} the limit"
    )
    track = drawing.track_for(voice.metric(finding.metric), (row.mark for row in rows))
    columns = ["Figures", label(finding.group), capital(voice.reference(finding))]
    return Bars(title, columns, rows, track, f"An upright mark is {voice.reference(finding)}.")


def strata(story: Story, finding: Finding, most: int = 12) -> Bars:
    """The figures that an adjusted one is made of."""
    assert finding.adjusted
    voice, shown = story.voice, sorted(finding.adjusted.strata[:most], key=lambda one: label(one.stratum))
    rows = []
    for one in (shown[place] for place in drawing.natural_order([one.stratum for one in shown])):
        sign = sureness.OUTSIDE if one.breach else None
        own = Cell(
            numbers.figure(voice, finding, one.group_value), numbers.counted(voice, finding, one.cases), sign
        )
        other = Cell(
            numbers.figure(voice, finding, one.reference_value),
            numbers.counted(voice, finding, one.reference_cases),
        )
        mark = Mark(
            one.group_value, tone="plain" if one.breach else "neutral", start=None, tick=one.reference_value
        )
        rows.append(Bar(segment_label(one.stratum), mark, [own, other]))
    remark = sentences(
        f"{sureness.OUTSIDE.symbol} Outside the limit on its own."
        if any(one.breach for one in shown)
        else "",
        f"{len(shown):,} of {finding.adjusted.strata_count:,} are shown."
        if len(shown) < finding.adjusted.strata_count
        else "",
    )
    columns = [capital(finding.control or ""), label(finding.group), capital(voice.reference(finding))]
    track = drawing.track_for(voice.metric(finding.metric), (row.mark for row in rows))
    return Bars(
        f"{drawing.measured(story, finding)}, in each {finding.control}", columns, rows, track, remark
    )
