"""Since when a gap has been there."""

from collections.abc import Iterator
from functools import partial

from audit.report import drawing
from audit.report.blocks import Block, Cell, Chart, Folded, Paragraph, Rows, Table
from audit.report.charts.panels import Curve, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.result.index import check_of, grouped, key
from audit.result.names import Names
from audit.result.records import Finding
from audit.words import figures, messages, numbers
from audit.words.figures import plural
from audit.words.names import label, period_name
from audit.words.story import Story

TITLE = "Over time"
_PRINTED, _FOLDED = 2, 10


def blocks(story: Story) -> Iterator[Block]:
    periods = story.result.periods
    if not periods:
        return
    dated = [finding for finding in story.ordered if story.index.over_time(finding)]
    breached = [
        finding for finding in dated if any(own.breach for own in story.index.over_time(finding).values())
    ]
    breached.sort(key=lambda finding: finding is not story.lead)
    if not breached:
        yield Paragraph(f"No {story.config.trend} is outside a limit in any check that is shown.")
    checks = [own[0] for own in grouped(breached or dated[:1], check_of)]
    for finding in checks[:_PRINTED]:
        is_on_page_one = finding is story.lead and story.is_late(finding)
        if not is_on_page_one and (drawn := chart(story, finding)):
            yield drawn
        yield _table(story, finding)
    for finding in checks[_PRINTED:][:_FOLDED]:
        yield Folded(messages.subject(finding, story.voice), [_table(story, finding)])


def _figures(story: Story, finding: Finding, names: Names) -> list[tuple[float, float | None]]:
    """A group's own figure in each period, also in those in which it was the best off."""
    points: list[tuple[float, float | None]] = []
    for place, period in enumerate(story.result.periods or ()):
        value = None
        for other in (f for f in period.findings if check_of(f) == check_of(finding)):
            if key(other.group) == key(names):
                value = other.pair[0]
            elif value is None and other.reference and key(other.reference) == key(names):
                value = other.pair[1]
        points.append((place, value))
    return points


def chart(story: Story, finding: Finding, height: float = 90) -> Chart | None:
    periods, metric = story.result.periods or (), story.voice.metric(finding.metric)
    others = [names for f in story.index.siblings(finding) for names in (f.reference, f.group) if names]
    groups = list({key(names): names for names in (finding.group, *others)}.values())[:4]
    lines = [_figures(story, finding, names) for names in groups]
    if sum(value is not None for _, value in lines[0]) < 2:
        return None
    series_ = [1, 0, *range(2, len(groups))][: len(groups)]  # the group that is told of gets the warm colour
    curves = [
        Curve(number, line, line if len(line) <= 30 else ())
        for number, line in zip(series_, lines, strict=True)
    ]
    band = (finding.limits.min, finding.limits.max) if finding.measure == "value" else None
    values = [value for line in lines for _, value in line]
    y = Scale.around([*values, *(band or ())], partial(figures.tick, metric=metric), bounds=metric.bounds)
    last, margin = len(periods) - 1, max(0.6, len(periods) * 0.02 * len(periods[0].period))
    x = Scale(-margin, last + margin, lambda place: periods[round(place)].period, whole=True)
    began = next(
        (place for place, one in enumerate(periods) if finding.recent and one.period == finding.recent.began),
        None,
    )
    panel = Panel(
        "", "", x, y, curves, band=band, upright=began, x_ticks=[0, last, last // 2, last // 4, 3 * last // 4]
    )
    title = ", ".join(
        filter(
            None, (drawing.measured(story, finding), story.voice.place(finding), f"by {story.config.trend}")
        )
    )
    legend = dict(zip(series_, map(label, groups), strict=True))
    return Chart(
        title,
        PanelChart(title, [panel], legend, height),
        "" if began is None else "The dashed upright line marks the sharpest change.",
    )


def _table(story: Story, finding: Finding) -> Table:
    voice, own = story.voice, story.index.over_time(finding)
    rows: Rows = []
    for period in reversed(story.result.periods or ()):
        if not (then := own.get(period.period)):
            rows.append([period_name(period.period), Cell("", "best off, or absent"), "", ""])
            continue
        other = Cell(numbers.pair(voice, then)[1], voice.reference(then)) if then.against else ""
        gap = numbers.plain_gap(voice, then)[0] if then.against and then.breach is not None else ""
        rows.append([period_name(period.period), drawing.own_cell(story, then), other, gap])
    outside = sum(bool(then.breach) for then in own.values())
    title = (
        f"For {voice.within(finding)}, the {voice.named(finding.metric, finding.class_)} is outside the "
        f"limit in {outside:,} of {plural(len(rows), story.config.trend or 'period')}"
    )
    columns = ["Period", "This group", "Compared with", "Ratio" if finding.measure == "ratio" else "Gap"]
    return Table(title, columns, rows, style="narrow inline", on_paper=12)
