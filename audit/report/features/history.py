"""Each gap across the earlier runs in the history."""

from collections.abc import Iterator, Sequence

from audit import words
from audit.report.blocks import (
    SYMBOLS,
    Block,
    Cell,
    Chart,
    Rows,
    Table,
    confidence,
    cut_line,
    marked,
    tone,
)
from audit.report.charts.panels import Dot, Panel, PanelChart
from audit.report.charts.scale import Scale
from audit.report.features.common import limits, measure_scale, sentences
from audit.report.views.parts import Part
from audit.result.records import Finding, PastRun
from audit.words import Story
from audit.words.sureness import is_trouble

_PANELS, _QUIET_PANELS, _ON_PAPER = 6, 3, 12


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    if not (runs := story.result.past_runs):
        return
    seen = {name for run in runs for name, figure in run.figures.items() if figure.value is not None}
    ordered = (story.lead, *(finding for finding in story.ordered if finding is not story.lead))
    findings = [f for f in ordered if f and f.id in seen and not story.voice.withholds(f)]
    troubled = [f for f in findings if is_trouble(f) or any(_was_outside(run, f) for run in runs)]
    shown = troubled[:_PANELS] or findings[:_QUIET_PANELS]
    if shown:
        remark = cut_line(len(shown), len(findings), "checks")
        yield _chart(story, runs, shown, remark if len(shown) < len(findings) else "")
    yield _table(story, runs, shown)


def _was_outside(run: PastRun, finding: Finding) -> bool:
    return finding.id in run.breaches


def _names(runs: Sequence[PastRun]) -> list[str]:
    """By the start of its window, or else by the day on which it was made."""
    days = [str(run.since or run.created.date()) for run in runs]
    if len(set(days)) < len(days):
        days = [f"Run {place + 1}" for place in range(len(runs))]
    return [*days, "Now"]


def _heading(story: Story, finding: Finding) -> str:
    whom = sentences(words.label(finding.group), story.voice.scope(finding))
    return f"{whom}: {words.lower(story.voice.check(finding))}"


def _panel(story: Story, runs: Sequence[PastRun], finding: Finding) -> Panel:
    names, last = _names(runs), len(runs)
    dots = [
        (float(place), Dot(own.value, own.low, own.high, "weak" if _was_outside(run, finding) else "pass"))
        for place, run in enumerate(runs)
        if (own := run.figures.get(finding.id))
    ]
    dots.append(
        (
            last,
            Dot(
                finding.figure,
                finding.low,
                finding.high,
                tone(finding) if finding.breach is not False else "pass",
            ),
        )
    )
    x = Scale(-max(0.4, last * 0.2), last + max(0.4, last * 0.08), lambda at: names[round(at)], whole=True)
    y = measure_scale(
        story.voice, finding, [end for _, dot in dots for end in (dot.value, dot.low, dot.high)]
    )
    ticks, parity = [last, 0, last // 2], words.PARITY.get(finding.measure)
    return Panel(
        _heading(story, finding), "", x, y, dots=dots, band=limits(finding), x_ticks=ticks, parity=parity
    )


def _chart(story: Story, runs: Sequence[PastRun], findings: Sequence[Finding], remark: str) -> Chart:
    voice, first = story.voice, findings[0]
    known = [own.value for run in runs if (own := run.figures.get(first.id)) and own.value is not None]
    outside = sum(_was_outside(run, first) for run in runs)
    earlier = (
        f"{outside:,} of the {len(known):,} earlier runs"
        if outside
        else f"none of the {len(known):,} earlier runs"
    )
    if len(known) == 1:
        earlier = "the earlier run" if outside else "no earlier run"
    what = words.lower(voice.measure_title(first.metric, first.measure))
    title = (
        f"For {voice.within(first)}, the {what} has gone from {voice.number(known[0], first)} to "
        f"{voice.number(first.figure, first, unit=True)}. It was outside today's limit in {earlier}"
    )
    caption = (
        "One mark for each run, oldest first. Shaded: within today's limit. A square or a triangle lies "
        f"outside it. Lines are {confidence(story.result)} intervals. Runs on overlapping data move together."
    )
    panels = [_panel(story, runs, finding) for finding in findings]
    return Chart(
        title, caption, PanelChart(f"{title}. The table below has its figures.", panels, height=84), remark
    )


def _table(story: Story, runs: Sequence[PastRun], findings: Sequence[Finding]) -> Table:
    voice, result = story.voice, story.result

    def verdict(name: str) -> str:
        return f"{SYMBOLS.get(name, '')}\u00a0{words.VERDICTS.get(name, name)}"

    def cell(run: PastRun, finding: Finding) -> Cell:
        if not (own := run.figures.get(finding.id)) or own.value is None:
            return Cell("no figure", tone="muted")
        return Cell(voice.number(own.value, finding), tone="plain" * _was_outside(run, finding), symbol="!")

    rows: Rows = [
        [
            Cell(name, f"{run.created:%Y-%m-%d %H:%M}" if name.startswith("Run") else ""),
            verdict(run.verdict),
            *(cell(run, finding) for finding in findings),
        ]
        for name, run in zip(_names(runs), runs, strict=False)
    ]
    rows.append(
        [Cell("Now", tone="plain"), verdict(result.verdict), *(marked(voice.value(f), f) for f in findings)]
    )
    return Table(
        "" if findings else "No check of this run has a figure in an earlier one",
        ["Run", "Verdict", *(_heading(story, finding) for finding in findings)],
        rows[::-1],
        2,
        "metrics" if len(findings) > 1 else "narrow",
        remark=sentences(
            runs[0].since and "A run is named by the start of its window.",
            any(_was_outside(r, f) for r in runs for f in findings)
            and "A ! marks a figure outside today's limit.",
        ),
        on_paper=_ON_PAPER,
        paper_cut=f"The latest {_ON_PAPER} of {len(rows):,} runs are shown. The HTML report has them all.",
    )
