"""Text for a terminal or a log."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any, TextIO

import typer

from audit import words
from audit.common.text import printable
from audit.config.schema import Config
from audit.result import Result
from audit.result.records import Change

_COLOURS = {
    "Fail": "red",
    "Incomplete": "yellow",
    "Warning": "yellow",
    "Caution": "yellow",
    "Pass": "green",
    "Error": "red",
    "New": "red",
    "Recent breach": "red",
}


def line(label: str, text: str, stream: TextIO, indent: int = 0) -> None:
    """Each line starts with a label of ours, so that a name in the data is never a command to a CI runner."""
    text = printable(text).replace("##[", "## [").replace("##vso[", "## vso[")
    start = " " * indent + f"{label}: "
    if stream.isatty():
        width = min(shutil.get_terminal_size().columns, 110)
        wrapped = textwrap.fill(
            start + text,
            width,
            subsequent_indent=" " * (indent + 2),
            break_on_hyphens=False,
            break_long_words=False,
        )
        text = wrapped[len(start) :]
    typer.echo(typer.style(start, fg=_COLOURS.get(label.capitalize()), bold=True) + text, file=stream)


def as_text(result: Result) -> str:
    return "\n  ".join(printable(f"{label}: {text}") for label, text in words.summary(result))


def print_summary(result: Result) -> None:
    first, *rest = words.summary(result)
    line(*first, sys.stdout)
    for label, text in rest:
        line(label, text, sys.stdout, indent=2)


def print_changes(changes: Sequence[Change], config: Config) -> None:
    voice = words.Voice(config)
    typer.echo(words.changes_summary(changes))
    for change in changes:
        before, after = map(voice.value_and_interval, (change.before, change.after))
        own = words.own_figures(change, voice)
        parts = (
            f"{voice.subject(change.finding)}: {before} before, {after} now.",
            own and f"The group's own figure went from {own}.",
            words.change_remark(change),
        )
        line(words.change_name(change.change), " ".join(filter(None, parts)), sys.stdout, indent=2)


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
