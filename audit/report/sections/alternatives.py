"""Whether another cut-off or model would help, and at what cost."""

from collections.abc import Iterator, Sequence
from functools import partial

from audit.catalog.metrics import METRICS
from audit.report import drawing
from audit.report.blocks import (
    Block,
    Cell,
    Chart,
    Folded,
    Paragraph,
    Rows,
    Table,
)
from audit.report.charts.panels import Curve, Dot, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.result.index import key
from audit.result.records import (
    PARITY,
    Alternative,
    Finding,
    Headcount,
)
from audit.words import advice, figures, numbers, sureness
from audit.words.names import (
    VERDICTS,
    capital,
    label,
    sentences,
)
from audit.words.story import Story

TITLE = "What would help"
_SHORT = {
    "gap": "gap not shown to narrow",
    "accuracy": "accuracy not shown to hold",
    "selection_rate": "selects too many or too few",
    "other_checks": "breaks another check",
    "incomplete": "audit incomplete",
}


def blocks(story: Story) -> Iterator[Block]:
    search, tried = story.result.search, story.result.alternatives
    if not (search and tried):
        yield from _cut_offs(story)
        return
    gap = next((finding for finding in story.ordered if finding.id == search.finding), None)
    if not (story.lead and story.lead.breach):  # else page one has it
        yield Paragraph(advice.would_help(story) or "No alternative is shown to be better.")
    if gap and (chart := _chart(story, gap, search.today, tried)):
        yield chart
    yield _table(story, gap, search.today, tried)
    if incurable := advice.incurable(story):
        yield Paragraph(incurable)
    if len(search.today.headcounts) > 1 and search.today.headcounts[0].selected is not None:
        yield Folded(
            "What each would change, group by group", [_people(story, search.today, one) for one in tried]
        )


def _name(alternative: Alternative) -> str:
    return alternative.name if alternative.cutoff is None else f"Cut-off {alternative.cutoff:.6g}"


def _chart(story: Story, gap: Finding, today: Alternative, tried: Sequence[Alternative]) -> Chart | None:
    placed = [
        (one, one.accuracy, one.gap.value)
        for one in (today, *tried)
        if one.accuracy is not None and one.gap.value is not None
    ]
    if len(placed) < 3 or gap.measure == "smd":
        return None
    dots = [
        (
            at,
            Dot(value, style="reference" if one is today else "pass" if one.less_discriminatory else "muted"),
        )
        for one, at, value in placed
    ]
    cut = sorted((one.cutoff, at, value) for one, at, value in placed if one.cutoff is not None)
    labels = [
        (at, value, "Today" if one is today else one.name if one.cutoff is None else f"{one.cutoff:.3g}")
        for one, at, value in placed
    ]
    x = Scale.around([at for at, _ in dots], partial(figures.tick, metric=METRICS["accuracy"]))
    y = drawing.measure_scale(story, gap, [dot.value for _, dot in dots])
    band = None if gap.ignore_gap_below else (gap.limits.min, gap.limits.max)
    curves = [Curve(0, [(at, value) for _, at, value in cut])]
    panel = Panel("", "Accuracy", x, y, curves, dots, band, parity=PARITY[gap.measure], labels=labels)
    title = f"The {numbers.MEASURES[gap.measure]} for {story.voice.within(gap)}, against accuracy"
    remark = sentences(
        "Green is within the limit." if band else "",
        "Numbers are cut-offs." if cut else "",
        "A filled dot is shown to be better.",
    )
    return Chart(title, PanelChart(f"{title}. The table below has its figures.", [panel], height=110), remark)


def _counts(story: Story, headcounts: Sequence[Headcount]) -> dict[str, str]:
    """The headings of the head counts that there are, each with its field."""
    verb = "flagged" if story.config.positive_is == "adverse" else "selected"
    if not headcounts or headcounts[0].selected is None:
        return {}
    if headcounts[0].found is None:
        return {capital(verb): "selected"}
    return {f"Rightly {verb}": "found", f"Wrongly {verb}": "wrongly_flagged"}


def _table(story: Story, gap: Finding | None, today: Alternative, tried: Sequence[Alternative]) -> Table:
    counts, rows = _counts(story, today.headcounts), Rows()
    for one in (today, *sorted(tried, key=lambda one: not one.less_discriminatory)):
        row: list[Cell | str] = ["Today" if one is today else _name(one)]
        if gap:
            own = next((finding for finding in one.findings if finding.id == gap.id), None)
            row.append(
                Cell(numbers.plain_gap(story.voice, own)[0], sign=sureness.sign(story, own))
                if own
                else "best off"
            )
        row += [figures.percent(one.accuracy)] if today.accuracy is not None else []
        row += [f"{getattr(one.headcounts[0], field):,}" for field in counts.values()]
        better = (
            "Yes"
            if one.less_discriminatory
            else Cell("No", "; ".join(_SHORT[code] for code in one.falls_short))
        )
        rows.append([*row, VERDICTS[one.verdict], "" if one is today else better])
    columns = ["Option", *(["Ratio" if gap.measure == "ratio" else "Gap"] if gap else [])]
    columns += [
        *(["Accuracy"] if today.accuracy is not None else []),
        *counts,
        "Audit",
        "Shown to be better?",
    ]
    remark = "The best of many tries flatters itself, so confirm it on fresh data."
    return Table("", columns, rows, (0, len(columns) - 2, len(columns) - 1), remark, "inline", on_paper=12)


def _people(story: Story, today: Alternative, one: Alternative) -> Table:
    counts, now = _counts(story, today.headcounts), {key(heads.group): heads for heads in today.headcounts}
    rows: Rows = [
        [
            label(heads.group),
            *(
                f"{getattr(now[key(heads.group)], field):,} → {getattr(heads, field):,}"
                for field in counts.values()
            ),
        ]
        for heads in one.headcounts
        if key(heads.group) in now
    ]
    return Table(_name(one), ["Group", *counts], rows, style="narrow")


def _cut_offs(story: Story) -> Iterator[Block]:
    """Where no alternatives were asked for: the lead's figure at other cut-offs, always beside their cost."""
    facts, lead = story.result.score, story.lead
    if not (facts and facts.costs and lead and lead.breach) or lead.segment or lead.is_adjusted:
        return
    sweeps = (sweep for sweep in facts.sweeps if (sweep.rule, sweep.measure) == (lead.rule, lead.measure))
    own = next((one for sweep in sweeps for one in sweep.series if one.group == lead.group), None)
    if not own:
        return
    meeting = [
        cutoff
        for cutoff, value, breach in zip(facts.cutoffs, own.values, own.breaches, strict=True)
        if value is not None and not breach
    ]
    title = f"No other cut-off shown brings {label(lead.group)} within the limit"
    if meeting:
        nearest = min(meeting, key=lambda cutoff: abs(cutoff - (facts.cutoff or 0)))
        title = f"A cut-off of {nearest:.4g} would bring {label(lead.group)} within the limit, at a cost"
    fields = _counts(story, facts.costs)
    rows: Rows = [
        [
            f"{cutoff:.4g}",
            Cell(numbers.compared(story.voice, lead, value), sign=sureness.OUTSIDE if breach else None),
            *(f"{getattr(cost, field):,}" for field in fields.values()),
        ]
        for cutoff, value, breach, cost in zip(
            facts.cutoffs, own.values, own.breaches, facts.costs, strict=True
        )
    ]
    remark = f"{sureness.OUTSIDE.symbol} Outside the limit. These figures have no intervals."
    yield Table(
        title,
        ["Cut-off", capital(numbers.MEASURES[lead.measure]), *fields],
        rows[:: -(-len(rows) // 10)],
        remark=remark,
        style="narrow",
    )
