"""The `compare` command."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from audit.cli.output import emit
from audit.report.formats import terminal
from audit.result import load

Compared = StrEnum("Compared", "text json markdown")


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier audit.json.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later one.")],
    printed: Annotated[
        Compared, typer.Option("--print", metavar="|".join(Compared), help="What goes to standard output.")
    ] = Compared.text,
) -> None:
    """Say which breaches are new, resolved or continuing."""
    from audit.history.context import compare_runs
    from audit.report.formats import markdown

    before, after = load(old), load(new)
    compared = compare_runs(before, after)
    verdicts = f"The verdict was {compared.before}, and is now {compared.after}."
    if printed == "json":
        emit(json.dumps(compared.model_dump(mode="json"), indent=1) + "\n")
    elif printed == "markdown":
        notes = [markdown.text(note.message) for note in compared.notes]
        emit("\n\n".join([verdicts, *notes, markdown.changes(compared.changes, after.config)]) + "\n")
    else:
        typer.echo(verdicts)
        for note in compared.notes:
            terminal.line("Note", note.message, sys.stdout)
        terminal.print_changes(compared.changes, after.config)
