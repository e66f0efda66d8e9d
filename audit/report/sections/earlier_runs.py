"""What changed since the earlier run, and each gap across the history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit.report import drawing
from audit.report.blocks import (
    Block,
    Cell,
    Chart,
    Paragraph,
    Rows,
    Table,
)
from audit.report.charts.panels import Dot, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.result.ranking import is_trouble
from audit.result.records import (
    PARITY,
    Finding,
    PastRun,
)
from audit.words import changes, messages, numbers, sureness
from audit.words.figures import plural
from audit.words.names import (
    VERDICTS,
    dates,
    label,
    lower,
    sentences,
)
from audit.words.story import Story

TITLE = "Earlier runs"
_PANELS = 3


def blocks(story: Story) -> Iterator[Block]:
    result, voice = story.result, story.voice
    if result.changes is not None and (earlier := result.compared_with):
        name = "baseline" if earlier.kind == "baseline" else "previous run"
        data = f" with data{dates(earlier)}" if dates(earlier) else ""
        yield Paragraph(
            f"The {name} was made on {earlier.created:%Y-%m-%d}{data}. Its verdict was {earlier.verdict}."
        )
        rows: Rows = [
            [
                changes.CHANGES[one.change],
                Cell(messages.subject(one.finding, voice), changes.change_remark(one)),
                drawing.value_cell(story, one.before),
                drawing.value_cell(story, one.after),
                changes.own_figures(one, voice),
            ]
            for one in result.changes
        ]
        if rows:
            yield Table(
                "",
                ["Change", "Check", "Before", "Now", "The group's own figure"],
                rows,
                (0, 1, 4),
                on_paper=12,
            )
    runs = result.past_runs or ()
    seen = {name for run in runs for name, figure in run.figures.items() if figure.value is not None}
    findings = [f for f in story.ordered if f.id in seen and not numbers.is_excluded(voice, f)]
    findings.sort(key=lambda f: not (is_trouble(f) or any(f.id in run.breaches for run in runs)))
    if findings:
        yield _chart(story, runs, findings[:_PANELS])
    if runs:
        yield _table(story, runs, findings[:_PANELS])


def _names(runs: Sequence[PastRun]) -> list[str]:
    """By the start of its window, or else by the day on which it was made."""
    days = [str(run.since or run.created.date()) for run in runs]
    if len(set(days)) < len(days):
        days = [f"Run {place + 1}" for place in range(len(runs))]
    return [*days, "Now"]


def _heading(story: Story, finding: Finding) -> str:
    return (
        f"{sentences(label(finding.group), story.voice.place(finding))}: "
        f"{lower(messages.check(finding, story.voice))}"
    )


def _chart(story: Story, runs: Sequence[PastRun], findings: Sequence[Finding]) -> Chart:
    names, last, panels = _names(runs), len(runs), []
    x = Scale(-max(0.4, last * 0.2), last + max(0.4, last * 0.08), lambda at: names[round(at)], whole=True)
    for finding in findings:
        dots = [
            (
                float(place),
                Dot(own.value, own.low, own.high, "harm" if finding.id in run.breaches else "pass"),
            )
            for place, run in enumerate(runs)
            if (own := run.figures.get(finding.id))
        ]
        dots.append(
            (last, Dot(finding.figure, finding.low, finding.high, "harm" if finding.breach else "pass"))
        )
        y = drawing.measure_scale(
            story, finding, [end for _, dot in dots for end in (dot.value, dot.low, dot.high)]
        )
        band = None if finding.ignore_gap_below else (finding.limits.min, finding.limits.max)
        panels.append(
            Panel(
                _heading(story, finding),
                "",
                x,
                y,
                dots=dots,
                band=band,
                x_ticks=[last, 0, last // 2],
                parity=PARITY.get(finding.measure),
            )
        )
    outside = sum(findings[0].id in run.breaches for run in runs)
    title = (
        f"For {story.voice.within(findings[0])}, {outside:,} of {plural(len(runs), 'earlier run')} would "
        "breach today's limit"
    )
    return Chart(
        title,
        PanelChart(f"{title}. The table below has its figures.", panels, height=84),
        "A square is a breach.",
    )


def _table(story: Story, runs: Sequence[PastRun], findings: Sequence[Finding]) -> Table:
    def cell(run: PastRun, finding: Finding) -> Cell:
        own = run.figures.get(finding.id)
        text = numbers.compared(story.voice, finding, own.value if own else None, unit=False)
        return Cell(text, sign=sureness.OUTSIDE if finding.id in run.breaches else None)

    rows: Rows = [
        [name, VERDICTS[run.verdict], *(cell(run, f) for f in findings)]
        for name, run in zip(_names(runs), runs, strict=False)
    ]
    rows.append(
        [
            "Now",
            VERDICTS[story.result.verdict],
            *(replace(drawing.value_cell(story, f), small="") for f in findings),
        ]
    )
    return Table(
        "", ["Run", "Verdict", *(_heading(story, f) for f in findings)], rows[::-1], (0, 1), on_paper=12
    )
