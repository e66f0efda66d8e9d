"""A score's distribution, ROC curve and calibration in each group."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from audit.catalog.metrics import METRICS
from audit.report.blocks import (
    Block,
    Chart,
    Folded,
    Paragraph,
    Rows,
    Table,
)
from audit.report.charts.panels import MOST_SERIES, Curve, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.result.records import (
    Group,
    ScoreFacts,
)
from audit.words import figures
from audit.words.names import (
    column_name,
    label,
)
from audit.words.story import Story

TITLE = "Scores"
_PERCENT = Scale(0, 1, partial(figures.tick, metric=METRICS["recall"]))
_SCORE = partial(figures.tick, metric=METRICS["mean_score"])


def blocks(story: Story) -> Iterator[Block]:
    facts, score = story.result.score, story.config.score
    if not (facts and score):
        return
    if facts.cutoff is not None:
        side = score.comparison.replace("_", " ")
        yield Paragraph(
            f"The prediction is positive where {column_name(score.column)} is {side} {facts.cutoff:.8g}, for "
            "every group."
        )
    for attribute in story.config.attributes if facts.edges else ():
        groups = sorted(story.index.groups_by([attribute]), key=lambda group: -group.n)[:MOST_SERIES]
        if any(group.curves for group in groups):
            yield _chart(facts, attribute, groups)
            yield Folded(f"The points of these curves, by {attribute}", list(_tables(facts, groups)))


def _operating_point(group: Group) -> list[tuple[float, float | None]]:
    false_positives = group.value_of("false_positive_rate")
    return [] if false_positives is None else [(false_positives, group.value_of("recall"))]


def _chart(facts: ScoreFacts, attribute: str, groups: Sequence[Group]) -> Chart:
    each = [(number, group, group.curves) for number, group in enumerate(groups) if group.curves]
    middles = [(low + high) / 2 for low, high in pairwise(facts.edges)]
    spread = []
    for number, _, curves in each:
        points = list(zip(middles, curves.distribution, strict=False))
        spread.append(Curve(number, points, points[number::4]))
    tallest = max((share for _, _, curves in each for share in curves.distribution), default=1)
    y = Scale(0, tallest * 1.05 or 1, _PERCENT.label)
    panels = [
        Panel(
            "Share of the group", "Score", Scale.around(facts.edges, _SCORE), y, spread, upright=facts.cutoff
        )
    ]
    if roc := [
        Curve(number, curves.roc, _operating_point(group)) for number, group, curves in each if curves.roc
    ]:
        panels.append(
            Panel("Recall (ROC curve)", "False positive rate", _PERCENT, _PERCENT, roc, diagonal=True)
        )
    if calibration := [Curve(number, c.calibration, c.calibration) for number, _, c in each if c.calibration]:
        panels.append(
            Panel(
                "Prevalence (calibration)",
                "Mean score",
                Scale(0, 1, _SCORE),
                _PERCENT,
                calibration,
                diagonal=True,
            )
        )
    legend = {number: label(group.group) for number, group, _ in each}
    return Chart(f"By {attribute}", PanelChart(f"The curves of the score, by {attribute}", panels, legend))


def _tables(facts: ScoreFacts, groups: Sequence[Group]) -> Iterator[Table]:
    each = [(label(group.group), group.curves) for group in groups if group.curves]
    rows: Rows = [
        [
            f"{_SCORE(low)} to {_SCORE(high)}",
            *(figures.percent(c.distribution[at] if at < len(c.distribution) else None) for _, c in each),
        ]
        for at, (low, high) in enumerate(pairwise(facts.edges))
    ]
    yield Table("Share of the group", ["Score", *(name for name, _ in each)], rows)
    if points := [
        [name, figures.amount(x), figures.percent(y)] for name, c in each for x, y in c.calibration
    ]:
        yield Table("Calibration", ["Group", "Mean score", "Prevalence"], points, style="narrow")
