"""A chart of the report as a matplotlib figure, for a notebook or a slide."""

import io
import textwrap
from dataclasses import replace
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from audit.catalog.metrics import ALIASES
from audit.common.errors import AuditError
from audit.common.text import fold, printable, quoted, suggestion
from audit.report import drawing, fonts
from audit.report.blocks import Bar, Bars, Cell
from audit.report.charts.bars import Mark, Track
from audit.report.charts.canvas import BAND, INK, MUTED, RULE
from audit.report.sections.page_one import groups_chart
from audit.result import Result
from audit.result.index import figure_of, key
from audit.result.ranges import allowed_range
from audit.result.records import Figure as Estimate
from audit.result.records import Group
from audit.result.tables import wide_rows
from audit.words import figures, sureness
from audit.words.names import capital, full_label, label
from audit.words.story import Story
from audit.words.voice import main_metrics

_TONES = {"harm": "#c8372d", "doubt": "#d49a2a", "favour": "#6f9bcd", "plain": "#8d77a8"}
_TONES |= {"reference": "#66768a", "neutral": "#a9b3bf", "faint": RULE}
_MOST_GROUPS = 60


class _Shown(Figure):
    """A notebook shows it without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def plot(result: Result, metric: str | None, ax: Axes | None) -> Figure:
    chart = _chart(Story(result), metric)
    if ax is None:
        figure = _Shown(
            figsize=(7.5, 1.3 + 0.32 * len(chart.rows)), dpi=110, layout="constrained", facecolor="white"
        )
        FigureCanvasAgg(figure)
        ax = figure.add_subplot()
    _draw(chart, ax)
    return ax.figure.figure


def _chart(story: Story, typed: str | None) -> Bars:
    groups, lead = [group for group in story.result.groups if group.group], story.lead
    if typed is None and lead and lead.pair[0] is not None:
        return groups_chart(story, lead)
    present = list(dict.fromkeys(name for row in wide_rows(story.result).values() for name in row))
    usual = [metric.name for metric in main_metrics(story.config, present)]
    typed = typed or next(iter([*usual, *present]), "")
    name, _, class_ = typed.removesuffix("]").partition("[")
    name = ALIASES.get(fold(name), name)
    if (f"{name}[{class_}]" if class_ else name) not in present:
        raise AuditError(f"This result has no metric {quoted(typed)}. {suggestion(typed, present)}")
    metric, names = story.voice.metric(name), full_label if len(story.config.groupings) > 1 else label
    rows = [_bar(story, group, name, class_ or None, names(group.group)) for group in groups[:_MOST_GROUPS]]
    left = len(groups) - len(rows)
    remark = (
        drawing.KEY if any(row.mark.band for row in rows) else "A line shows where the true figure may lie."
    )
    title = capital(story.voice.explained(name, class_ or None))
    track = drawing.track_for(metric, (row.mark for row in rows))
    return Bars(title, [], rows, track, remark + f" {left:,} more groups are not shown." * bool(left))


def _bar(story: Story, group: Group, name: str, class_: str | None, title: str) -> Bar:
    """The group's own figure, with what a rule on that figure found."""
    metric, figure = story.voice.metric(name), figure_of(group, name, class_) or Estimate(value=None)
    start, text = (
        0 if metric.is_percentage or metric.is_amount else None,
        figures.with_unit(figure.value, metric),
    )
    plain = [f for f in story.ordered if (f.metric, f.class_) == (name, class_) and f.breach is not None]
    plain = [f for f in plain if not (f.segment or f.stage or f.is_adjusted)]
    mark = Mark(figure.value, figure.low, figure.high, start=start)
    if own := next((f for f in plain if key(f.group) == key(group.group)), None):
        mark = replace(mark, tone=drawing.tone(story, own), band=allowed_range(own))
        return Bar(title, mark, [Cell(text, sign=sureness.sign(story, own))])
    if compared := next((f for f in plain if f.reference == group.group), None):
        return Bar(
            f"{title} (reference)", replace(mark, tone="reference", band=allowed_range(compared)), [text]
        )
    return Bar(title, mark, [text])


@cache
def _families() -> list[str]:
    font_manager.fontManager.addfont(fonts.path())
    return [font_manager.FontProperties(fname=fonts.path()).get_name(), "DejaVu Sans"]


def _draw(chart: Bars, ax: Axes) -> None:
    scale, places = chart.track.scale, range(len(chart.rows))
    # Users' text is never read as mathematics.
    style: dict[str, Any] = {
        "family": _families(),
        "parse_math": False,
        "usetex": False,
        "color": INK,
        "size": 10,
    }
    for place, row in zip(places, chart.rows, strict=True):
        _draw_mark(ax, place, row.mark, chart.track)
        cell = row.cells[0] if isinstance(row.cells[0], Cell) else Cell(row.cells[0])
        text = f"{cell.sign.symbol} {cell.text}" if cell.sign else cell.text
        ax.text(1.02, place, text, style, transform=ax.get_yaxis_transform(), va="center")
    names = (row.name if isinstance(row.name, str) else row.name.text for row in chart.rows)
    ax.set_yticks(places, [textwrap.shorten(printable(name), 60, placeholder="…") for name in names], **style)
    ticks = scale.ticks(300)
    ax.set_xticks(ticks, [scale.label(tick) for tick in ticks], minor=False, **style | {"color": MUTED})
    ax.set(xlim=(scale.low, scale.high), ylim=(len(chart.rows) - 0.5, -0.5), facecolor="white")
    ax.set_title(textwrap.fill(printable(chart.title), 70), style | {"size": 12}, loc="left")
    signs = {cell.sign for row in chart.rows for cell in row.cells if isinstance(cell, Cell)}
    legend = " ".join(f"{sign.symbol} {capital(sign.meaning)}." for sign in sureness.SIGNS if sign in signs)
    remark = textwrap.fill(printable(f"{chart.remark} {legend}"), 90)
    ax.set_xlabel(remark, style | {"color": MUTED, "size": 8.5}, loc="left", ma="left")
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(RULE)


def _draw_mark(ax: Axes, place: int, mark: Mark, track: Track) -> None:
    def ends(low: float | None, high: float | None) -> tuple[float, float]:
        return track.scale.low if low is None else low, track.scale.high if high is None else high

    if band := mark.band or track.band:
        ax.fill_betweenx([place - 0.5, place + 0.5], *ends(*band), color=BAND, linewidth=0)
    if mark.value is None:
        return
    if mark.start is None:
        ax.plot(mark.value, place, "o", color=_TONES[mark.tone], zorder=4)
    else:
        ax.barh(place, mark.value - mark.start, 0.56, mark.start, color=_TONES[mark.tone], zorder=2)
    if mark.low is not None:
        ax.plot(
            ends(mark.low, mark.high), [place, place], "|-", color=INK, linewidth=0.9, markersize=5, zorder=3
        )
    if mark.tick is not None:
        ax.plot(mark.tick, place, "|", color=INK, markersize=14, markeredgewidth=2, zorder=3)
    if mark.before is not None:
        ax.plot(mark.before, place, "o", color=MUTED, markerfacecolor="white", zorder=3)
