"""Scores: ROC, calibration and distribution per group, and each rule's figure against the cut-off."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from audit import words
from audit.catalog.metrics import METRICS, Metric
from audit.report.blocks import (
    Block,
    Chart,
    Folded,
    Paragraph,
    Rows,
    Section,
    Table,
    axis_label,
    figure_cell,
    key,
)
from audit.report.charts.panels import MOST_SERIES, Curve, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.report.views.parts import Part
from audit.result.records import Finding, Group, ScoreFacts, Sweep
from audit.words import Story, Voice, figures

_PERCENT = Scale(0, 1, axis_label(METRICS["recall"]))
_SCORE = axis_label(METRICS["mean_score"])


def sections(story: Story, parts: Sequence[Part]) -> Iterator[Section]:
    result, voice = story.result, story.voice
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
            f"{words.capital(voice.noun)} {voice.predicted(True)} when their {score.column} was "
            f"{score.comparison.replace('_', ' ')} "
            f"{facts.cutoff:.8g}{origin}."
        )
        blocks.append(Paragraph(f"{rule} The one cut-off applies to every group."))
    for part in parts:
        if len(part.attributes) == 1 and facts.edges and any(group.curves for group in part.groups):
            blocks += [_curves(facts, part), *_curve_tables(facts, part)]
    # The alternatives weigh each cut-off properly. Without its cost, a closing gap would look like a cure.
    if facts.costs and not any(one.cutoff is not None for one in result.alternatives or ()):
        for part in parts:
            failing = {(f.rule, f.measure) for f in words.concerns(part.findings) if f.breach}
            own = (s for s in facts.sweeps if s.attributes == part.attributes and s.series)
            if sweeps := [sweep for sweep in own if (sweep.rule, sweep.measure) in failing]:
                blocks += _sweeps(story, facts, part, sweeps)
    if blocks:
        yield Section("scores", "Scores", blocks)


def _curve_tables(facts: ScoreFacts, part: Part) -> Iterator[Block]:
    groups, _ = part.some(MOST_SERIES)
    names = [
        name for name in ("mean_score", "auc", "calibration_error", "prevalence") if name in groups[0].metrics
    ]
    rows: Rows = [
        [words.label(g.group), *(figure_cell(g.metrics.get(n), METRICS[n]) for n in names)] for g in groups
    ]
    yield Table("", ["Group", *(METRICS[name].title for name in names)], rows)
    each = [(words.label(group.group), group.curves) for group in groups if group.curves]
    rows = [
        [
            f"{_SCORE(low)} to {_SCORE(high)}",
            *(figures.percent(c.distribution[at] if at < len(c.distribution) else None) for _, c in each),
        ]
        for at, (low, high) in enumerate(pairwise(facts.edges))
    ]
    yield Folded("The share of rows at each score", Table("", ["Score", *(name for name, _ in each)], rows))
    rows = [[name, figures.amount(x), figures.percent(y)] for name, c in each for x, y in c.calibration]
    yield from (
        [Folded("The points of calibration", Table("", ["Group", "Mean score", "Prevalence"], rows))]
        if rows
        else []
    )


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
    caption = ["The dashed upright line is the cut-off."] if facts.cutoff is not None else []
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
    title = _title(part, groups, metric)
    if roc:
        caption.append("AUC is how well the score ranks: 1 is perfect, and 0.5 is a coin toss.")
    legend = [f"{words.label(group.group)} ({figures.plural(group.n, 'row')})" for group in groups]
    return Chart(title, " ".join(caption), PanelChart(f"{title}.", panels, dict(enumerate(legend))), remark)


def _title(part: Part, groups: Sequence[Group], metric: Metric) -> str:
    """It names only groups whose intervals lie apart: the highest figure is often a small group's luck."""
    own = [(g, g.metrics[metric.name]) for g in groups if metric.name in g.metrics]
    lows = [(f.low, at) for at, (_, f) in enumerate(own) if f.low is not None]
    highs = [(f.high, at) for at, (_, f) in enumerate(own) if f.high is not None]
    if len(lows) < 2 or len(highs) < 2:
        return f"Scores by {part.name}"
    ranks, (surely_high, top), (surely_low, bottom) = metric.name == "auc", max(lows), min(highs)
    if surely_high <= surely_low:
        what = "how well the score ranks" if ranks else "the mean score"
        return f"By {part.name}, no two groups drawn stand clearly apart in {what}"
    high, low = (
        f"{words.label(own[at][0].group)} ({'AUC ' * ranks}{figures.figure(own[at][1].value, metric)})"
        for at in (top, bottom)
    )
    what = "score ranks better" if ranks else "mean score is higher"
    return f"By {part.name}, the {what} for {high} than for {low}"


def _sweeps(story: Story, facts: ScoreFacts, part: Part, sweeps: Sequence[Sweep]) -> Iterator[Block]:
    """Each rule's figure at other cut-offs, and beside it what those cut-offs would cost."""
    voice = story.voice
    swept = {key(series.group) for sweep in sweeps for series in sweep.series}
    groups = [g for g in map(part.groups.__getitem__, part.worst_first) if key(g.group) in swept][
        : MOST_SERIES - 2
    ]
    numbers = {key(group.group): number for number, group in enumerate(groups)}
    leads = [
        words.by_importance(f for f in part.findings if (f.rule, f.measure) == (sweep.rule, sweep.measure))[0]
        for sweep in sweeps
    ]
    panels = [
        _sweep_panel(voice, facts, sweep, lead, numbers) for sweep, lead in zip(sweeps, leads, strict=True)
    ]
    verb = words.VERBS[story.config.positive_is][0]
    costs = {words.capital(verb): [cost.selected for cost in facts.costs]}
    whole = story.result.overall
    today = [whole.selected] if whole and whole.selected is not None else []
    if facts.costs[0].found is not None:
        costs = {
            f"Rightly {verb}": [c.found for c in facts.costs],
            f"Wrongly {verb}": [c.wrongly_flagged for c in facts.costs],
        }
        today = [whole.counts.tp, whole.counts.fp] if whole and whole.counts else []
    legend = {number: words.label(group.group) for number, group in enumerate(groups)}
    curves = [
        Curve(len(legend) + at, list(zip(facts.cutoffs, counts, strict=False)))
        for at, counts in enumerate(costs.values())
    ]
    legend |= {curve.series: f"{name}, in all" for curve, name in zip(curves, costs, strict=True)}
    y = Scale.around([0, *(n for counts in costs.values() for n in counts)], axis_label(METRICS["mae"]))
    panels.append(
        Panel(f"What it costs, in {voice.noun}", "Cut-off", panels[0].x, y, curves, upright=facts.cutoff)
    )

    lead = leads[0]
    own = next((s for s in sweeps[0].series if s.group == lead.group), sweeps[0].series[0])
    values, whom, breaches = own.values, own.group, own.breaches
    meets = [at for at, value in enumerate(values) if value is not None and not breaches[at]]
    title = f"No other cut-off shown brings {words.label(whom)} within the limit"
    if meets:
        at = min(meets, key=lambda at: abs(facts.cutoffs[at] - (facts.cutoff or 0)))
        cost = ", and ".join(
            f"{counts[at] or 0:,} {name.lower()} instead of {now:,}"
            for (name, counts), now in zip(costs.items(), today, strict=False)
        )
        title = (
            f"A cut-off of {facts.cutoffs[at]:.4g} would bring {words.label(whom)} within the limit, "
            f"at a cost{cost and f': {cost}'}"
        )
    caption = (
        "How each figure would move if the cut-off moved for everyone. Shaded: within the limit. The dashed "
        "upright line is the cut-off in use. These lines have no intervals: to weigh cut-offs, "
        "set alternatives."
    )
    yield Chart(title, caption, PanelChart(f"{title}.", panels, legend))
    rows: Rows = [
        [
            f"{cutoff:.4g}",
            voice.number(values[at], lead),
            *(f"{counts[at] or 0:,}" for counts in costs.values()),
        ]
        for at, cutoff in enumerate(facts.cutoffs[: len(facts.costs)])
    ]
    yield Table(
        "", ["Cut-off", f"{voice.check(lead)}, {words.label(whom)}", *costs], rows[:: -(-len(rows) // 12)]
    )


def _sweep_panel(
    voice: Voice, facts: ScoreFacts, sweep: Sweep, finding: Finding, numbers: Mapping[Any, int]
) -> Panel:
    curves, band = [], (finding.limits.min, finding.limits.max)
    for series in sweep.series:
        if (number := numbers.get(key(series.group))) is not None:
            points = list(zip(facts.cutoffs, series.values, strict=True))
            curves.append(Curve(number, points, points if len(points) < 12 else points[number::6]))
    reach = [*band, *(value for curve in curves for _, value in curve.points)]
    x = Scale.around([*facts.cutoffs, facts.cutoff], _SCORE)
    y = Scale.around(
        reach, axis_label(voice.metric(finding.metric), sweep.measure), log=sweep.measure == "ratio"
    )
    return Panel(voice.check(finding), "Cut-off", x, y, curves, band=band, upright=facts.cutoff)
