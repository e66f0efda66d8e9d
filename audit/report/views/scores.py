"""Scores: ROC, calibration and distribution per group, and each rule's figure against the cut-off."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from audit import figures, wording
from audit.catalog import METRICS
from audit.records import Finding, Group, ScoreFacts, Sweep
from audit.report.charts.panels import MOST_SERIES, Curve, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.report.views import rules
from audit.report.views.blocks import Block, Chart, Paragraph, Part, Section, axis_label, key
from audit.result import Result

_PERCENT = Scale(0, 1, axis_label(METRICS["recall"]))
_SCORE = axis_label(METRICS["mean_score"])


def sections(result: Result, parts: Sequence[Part]) -> Iterator[Section]:
    if not (facts := result.score) or not (score := result.config.score):
        return
    blocks: list[Block] = []
    if facts.cutoff is not None:
        origin = {"median": ", the median of all rows used"}.get(str(score.threshold), "")
        origin += f", which takes in the top {score.top_k:,} and every tie" if score.top_k else ""
        origin += (
            f", which takes in the top {score.top_share * 100:g}% and every tie" if score.top_share else ""
        )
        rule = (
            f"A case is predicted positive when its {score.column} is {score.comparison.replace('_', ' ')} "
            f"{facts.cutoff:.8g}{origin}."
        )
        blocks.append(Paragraph(f"{rule} The one cut-off applies to every group."))
    for part in parts:
        if len(part.attributes) == 1 and part.groups:
            blocks.append(_curves(facts, part))
        # A lone group is its own reference, and has no finding.
        checked = {(finding.rule, finding.measure) for finding in part.findings}
        if sweeps := [
            s for s in facts.sweeps if s.attributes == part.attributes and (s.rule, s.measure) in checked
        ]:
            blocks.append(_sweeps(facts, part, sweeps))
    yield Section("scores", "Scores", blocks)


def _operating_point(group: Group) -> list[tuple[float, float | None]]:
    x, y = (group.metrics.get(name) for name in ("false_positive_rate", "recall"))
    return [(x.value, y.value)] if x and y and x.value is not None else []


def _curves(facts: ScoreFacts, part: Part) -> Chart:
    groups, remark = part.some(MOST_SERIES)
    each = [(series, group, group.curves) for series, group in enumerate(groups) if group.curves]
    middles = [(low + high) / 2 for low, high in pairwise(facts.edges)]
    spread = [
        Curve(series, points := list(zip(middles, c.distribution, strict=False)), points[series::4])
        for series, _, c in each
    ]
    tallest = max((share for _, _, c in each for share in c.distribution), default=1)
    x = Scale.around(
        facts.edges,
        _SCORE,
        bounds=(facts.edges[0], facts.edges[-1]) if facts.edges[0] < facts.edges[-1] else (-1e300, 1e300),
    )
    panels = [
        Panel(
            "Share of the group's rows",
            "Score",
            x,
            Scale(0, tallest * 1.05, _PERCENT.label),
            spread,
            upright=facts.cutoff,
        )
    ]
    caption = ["The dashed upright line is the cut-off."] * (facts.cutoff is not None)
    if roc := [Curve(series, c.roc, _operating_point(group)) for series, group, c in each if c.roc]:
        panels.append(
            Panel("Recall (ROC curve)", "False positive rate", _PERCENT, _PERCENT, roc, diagonal=True)
        )
        caption.append(
            "An ROC curve shows every possible cut-off"
            + (", and its mark the one in use." if facts.cutoff is not None else ".")
        )
    if calibration := [Curve(series, c.calibration, c.calibration) for series, _, c in each if c.calibration]:
        panels.append(
            Panel(
                "Prevalence (calibration)",
                "Mean score, in ten bins",
                Scale(0, 1, _SCORE),
                _PERCENT,
                calibration,
                diagonal=True,
            )
        )
        caption.append("Scores that mean what they say lie on the diagonal of the calibration chart.")
    metric = METRICS["auc" if roc else "mean_score"]
    stated = "; ".join(
        f"{wording.group_name(g.group)} {figures.figure(g.metrics[metric.name].value, metric)}"
        for g in groups
    )
    legend = [f"{wording.group_name(group.group)} ({figures.plural(group.n, 'row')})" for group in groups]
    return Chart(
        f"Scores by {part.name}",
        " ".join(caption),
        PanelChart(f"Scores by {part.name}. {metric.title}: {stated}.", panels, dict(enumerate(legend))),
        remark,
    )


def _sweeps(facts: ScoreFacts, part: Part, sweeps: Sequence[Sweep]) -> Chart:
    swept = {key(series.group) for sweep in sweeps for series in sweep.series}
    # Where all groups fit, each keeps the colour that it has in the curves above.
    groups = part.groups
    if len(groups) > MOST_SERIES:
        groups = [g for g in map(groups.__getitem__, part.worst_first) if key(g.group) in swept][:MOST_SERIES]
    numbers = {key(g.group): number for number, g in enumerate(groups) if key(g.group) in swept}
    panels, stated = [], []
    for sweep in sweeps:
        findings = [f for f in part.findings if (f.rule, f.measure) == (sweep.rule, sweep.measure)]
        worst = max(findings, key=lambda finding: finding.excess)
        panels.append(_sweep_panel(facts, sweep, worst, numbers))
        stated.append(f"{rules.title(worst)} is at worst {wording.value(worst)} at the cut-off in use.")
    caption = (
        "How each rule's figure would move if the cut-off moved for everyone. The allowed range is shaded, "
        "and the dashed upright line is the cut-off in use. These lines have no intervals."
    )
    alt = f"Figures by {part.name} against the cut-off. {' '.join(stated)}"
    legend = {number: wording.group_name(groups[number].group) for number in numbers.values()}
    some = len(numbers) < len(part.groups) - 1
    remark = "The groups that fare worst, of those large enough to judge, are shown." * some
    return Chart(f"Moving the cut-off, by {part.name}", caption, PanelChart(alt, panels, legend), remark)


def _sweep_panel(facts: ScoreFacts, sweep: Sweep, finding: Finding, numbers: Mapping[Any, int]) -> Panel:
    curves, band = [], (finding.limits.min, finding.limits.max)
    for series in sweep.series:
        if (number := numbers.get(key(series.group))) is not None:
            points = list(zip(facts.cutoffs, series.values, strict=True))
            curves.append(Curve(number, points, points if len(points) < 12 else points[number::6]))
    reach = [*band, *(value for curve in curves for _, value in curve.points)]
    x = Scale.around([*facts.cutoffs, facts.cutoff], _SCORE)
    y = Scale.around(reach, axis_label(METRICS[finding.metric], sweep.measure), log=sweep.measure == "ratio")
    return Panel(rules.title(finding), "Cut-off", x, y, curves, band=band, upright=facts.cutoff)
