"""What the commands print, and the exit code of each verdict."""

import sys
from pathlib import Path

import typer

from audit.report import formats as reports
from audit.report.formats import terminal
from audit.result import Result

EXIT_CODES = {"pass": 0, "none": 0, "fail": 1, "incomplete": 3}


def print_result(result: Result, printed: str, verbose: bool) -> None:
    if printed == "text":
        terminal.print_summary(result, verbose)
        return
    if printed == "github":
        from audit.report.formats.github import annotations

        emit(annotations(result))
    else:
        emit(*reports.render(result, [printed]).values())
    # Standard output goes to another program, so whoever watches the run is told here.
    for reason in result.incomplete:
        terminal.line("Incomplete", reason, sys.stderr)
    for note in result.notes:
        if note.level == "caution" or (note.level == "info" and verbose):
            terminal.line("Note" if note.level == "info" else "Caution", note.message, sys.stderr)


def emit(content: str | bytes) -> None:
    """For other programs, so always UTF-8."""
    typer.echo(content.encode() if isinstance(content, str) else content, nl=False)


def wrote(paths: list[Path]) -> None:
    if paths:
        terminal.line("Wrote", ", ".join(map(str, paths)), sys.stderr)
