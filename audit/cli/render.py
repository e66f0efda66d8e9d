"""The `render` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from audit.cli.options import Formats, ResultPath
from audit.cli.output import wrote
from audit.report import formats as reports
from audit.report.folder import write_reports
from audit.report.formats import terminal
from audit.result import load


def render(
    result: ResultPath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: beside the result.")] = None,
    formats: Formats = "html,pdf",
    suppress_below: Annotated[
        int | None,
        typer.Option(metavar="K", help="Writes the public edition, which has no count from 1 to K - 1."),
    ] = None,
) -> None:
    """Write the reports again from an audit.json, without the data."""
    wanted, stored = reports.parse(formats), load(result)
    folder = out or (result if result.is_dir() else result.parent)
    if suppress_below is None and not stored.suppression:
        wrote(write_reports(folder, stored, reports.render(stored, wanted)))
        return

    from audit.publish.edition import public_edition, remarks
    from audit.publish.folder import require_other_folder, write_public

    if suppress_below is not None:
        require_other_folder(result, out)
        with terminal.progress() as progress:
            progress("Choosing the groups to withhold")
            stored = public_edition(stored, suppress_below)
    wrote(write_public(folder, stored, wanted))
    if suppress_below is not None:
        for remark in remarks(stored):
            terminal.line("Note", remark, sys.stderr)
