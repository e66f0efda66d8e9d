"""What the commands print, and the exit code of each verdict."""

import sys
from pathlib import Path

import typer

from audit.report import formats as reports
from audit.report import terminal
from audit.result import Result

EXIT_CODES = {"pass": 0, "none": 0, "fail": 1, "incomplete": 3}


def print_result(result: Result, printed: str) -> None:
    if printed == "text":
        terminal.print_summary(result)
    elif printed == "github":
        from audit.report.github import annotations

        emit(annotations(result))
    else:
        emit(*reports.render(result, [printed]).values())
    for note in result.notes:
        if note.level == "info" or (note.level == "caution" and printed != "text"):
            terminal.line("Note" if note.level == "info" else "Caution", note.message, sys.stderr)
    for reason in result.incomplete if printed != "text" else ():
        terminal.line("Incomplete", reason, sys.stderr)


def emit(content: str | bytes) -> None:
    """For other programs, so always UTF-8."""
    typer.echo(content.encode() if isinstance(content, str) else content, nl=False)


def wrote(paths: list[Path]) -> None:
    if paths:
        terminal.line("Wrote", ", ".join(map(str, paths)), sys.stderr)
