"""Text for a terminal or a log."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any, TextIO

import typer

from audit.common.text import printable
from audit.config.schema import Config
from audit.result import Result
from audit.result.records import Change
from audit.words import changes as wording
from audit.words import messages, numbers
from audit.words.cautions import Line, line_of
from audit.words.names import sentences
from audit.words.story import Story
from audit.words.summary import Summary, summarise
from audit.words.voice import Voice

_TONES = {"fail": "red", "incomplete": "yellow", "qualified": "yellow", "pass": "green"}
_COLOURS = {
    "Fail": "red",
    "Error": "red",
    "New": "red",
    "Incomplete": "yellow",
    "Warning": "yellow",
    "Pass": "green",
}


def line(label: str, text: str, stream: TextIO, indent: int = 0) -> None:
    start = " " * indent + f"{label}: "
    text = _fitted(start + text, stream.isatty(), indent + 2)[len(start) :]
    typer.echo(typer.style(start, fg=_COLOURS.get(label), bold=True) + text, file=stream)


def _fitted(text: str, wrap: bool, indent: int = 0) -> str:
    """One line or, on a terminal, a paragraph. No name in it can be a command to a CI runner."""
    text = printable(text).replace("##[", "## [").replace("##vso[", "## vso[")
    if wrap:
        width = min(shutil.get_terminal_size().columns, 100)
        text = textwrap.fill(
            text, width, subsequent_indent=" " * indent, break_on_hyphens=False, break_long_words=False
        )
    return re.sub(r"^(\s*)::", r"\1: :", text, flags=re.MULTILINE)


def as_text(result: Result, verbose: bool = False, wrap: bool = False) -> str:
    """What fits one screen. `verbose` adds the rest of page one, each finding of concern, and every note."""
    story = Story(result)
    summary = summarise(story)
    incomplete = [Line("Incomplete", line.text, line.settings) for line in summary.incomplete]
    verdict = _fitted(f"{summary.symbol} {summary.label.upper()}  {summary.title} · {summary.scope}", wrap, 2)
    paragraphs = [
        [typer.style(verdict, fg=_TONES.get(summary.tone), bold=True) if wrap else verdict],
        [_fitted(sentences(summary.headline, summary.detail if verbose else ""), wrap)],
        [_fitted(text, wrap=False) for text in _table(summary)],
        [_labelled(line, wrap) for line in (*incomplete, *summary.cautions)],
        [_labelled(line, wrap) for line in _the_rest(story, summary)] if verbose else [],
        [sentences(summary.tally, _key(summary))] if summary.tally else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _labelled(line: Line, wrap: bool) -> str:
    return "\n".join(
        [
            _fitted(f"{line.label}: {line.text}", wrap, 2),
            *(_fitted(f"    {one}", False) for one in line.settings),
        ]
    )


def _the_rest(story: Story, summary: Summary) -> Iterator[Line]:
    yield from (Line(messages.verdict_label(finding), finding.message) for finding in story.concerns)
    yield from (Line("Context", text) for text in summary.reasons)
    yield from (Line("Next", text) for text in summary.steps)
    notes = (line_of(note) for note in story.result.notes if note.level == "info")
    yield from (line for line in (*summary.footnotes, *notes) if line not in summary.cautions)


def _table(summary: Summary) -> list[str]:
    if not summary.rows:
        return []
    cells = [[f"  {summary.rows_heading}", "Rule", "Group", "Reference", summary.gap_heading, "Limit"]]
    cells += [
        [
            sentences(row.sign.symbol, printable(row.group), row.place),
            row.metric,
            row.own,
            row.other,
            row.gap,
            row.limit,
        ]
        for row in summary.rows
    ]
    widths = [max(len(row[place]) for row in cells) for place in range(6)]
    lines = [
        "  ".join(
            cell.ljust(width) if place < 2 else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    ]
    return [*lines, f"  {summary.more_rows}"] if summary.more_rows else lines


def _key(summary: Summary) -> str:
    signs = dict.fromkeys(row.sign for row in summary.rows)
    return "  ".join(f"{sign.symbol} {sign.meaning}" for sign in signs)


def print_summary(result: Result, verbose: bool) -> None:
    typer.echo(as_text(result, verbose, sys.stdout.isatty()))


def print_changes(changes: Sequence[Change], config: Config) -> None:
    voice = Voice(config)
    typer.echo(wording.changes_summary(changes))
    for change in changes:
        before, after = (numbers.value_and_interval(voice, one) for one in (change.before, change.after))
        own = wording.own_figures(change, voice)
        text = sentences(
            f"{messages.subject(change.finding, voice)}: {before} before, {after} now.",
            own and f"The group's own figure went from {own}.",
            wording.change_remark(change),
        )
        line(wording.CHANGES[change.change], text, sys.stdout, indent=2)


class _Step:
    """What is being done, and for how long. Rich draws it anew at each turn of its spinner."""

    def __init__(self) -> None:
        self.text, self.start = "Starting", monotonic()

    def __call__(self, text: str) -> None:
        self.text = printable(text)

    def __rich__(self) -> Any:
        from rich.spinner import Spinner
        from rich.text import Text

        elapsed = monotonic() - self.start
        spinner = Spinner("dots", Text(f"{self.text} ({elapsed:.0f} s)"))
        spinner.start_time = 0
        return spinner.render(elapsed)


@contextmanager
def progress() -> Iterator[_Step]:
    step = _Step()
    if not sys.stderr.isatty():
        yield step
        return
    from rich.console import Console
    from rich.live import Live

    with Live(
        step, console=Console(stderr=True), transient=True, refresh_per_second=8, redirect_stdout=False
    ):
        yield step
