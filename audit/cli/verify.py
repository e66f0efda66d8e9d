"""The `verify` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from audit.report.formats import terminal
from audit.result import load


def verify(
    pdf: Annotated[
        Path, typer.Argument(metavar="PDF", help="A report with its audit.json attached, or an audit.json.")
    ],
    data: Annotated[Path | None, typer.Option(metavar="PATH", help="The data to recompute it on.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="CONFIG", help="A config that says where the data is.")
    ] = None,
) -> None:
    """Recompute a report's audit. Exit 0 if data and figures agree, and 1 if not."""
    from audit.result.attached import attached_result
    from audit.verify import pages, recompute

    with terminal.progress() as progress:
        is_pdf = pdf.suffix.lower() != ".json"
        stored = attached_result(pdf) if is_pdf else load(pdf)
        differences = recompute.verify(stored, data, config, progress)
        if is_pdf:
            progress("Reading the pages")
            differences += pages.page_differences(pdf, stored, not recompute.is_earlier(stored))
    if not differences:
        told = f"the report (verdict {stored.verdict}) follows from this data."
        terminal.line("Verified", told + recompute.reservation(stored), sys.stdout)
        return
    terminal.line("Not verified", f"the report differs in {len(differences):,} place(s).", sys.stdout)
    for difference in differences[:30]:
        terminal.line("Differs", difference, sys.stdout, indent=2)
    raise typer.Exit(1)
