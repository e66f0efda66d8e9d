"""The `portfolio` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from audit.common.errors import AuditError
from audit.common.text import quoted, suggestion

FORMATS = ("html", "pdf", "csv")
Printed = StrEnum("Printed", "text json")


def portfolio(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Results, or folders that hold them at any depth.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Default: reports.", show_default=False)] = Path(
        "reports"
    ),
    formats: Annotated[
        str, typer.Option(metavar="LIST", help="Any of html, pdf, csv, with commas between.")
    ] = "html,pdf,csv",
    max_age: Annotated[
        int | None, typer.Option(metavar="DAYS", min=0, help="An audit whose latest run is older is stale.")
    ] = None,
    waiver_notice: Annotated[
        int, typer.Option(metavar="DAYS", min=0, help="How long before its end a waiver is shown.")
    ] = 60,
    printed: Annotated[
        Printed, typer.Option("--print", metavar="|".join(Printed), help="What goes to standard output.")
    ] = Printed.text,
) -> None:
    """Put many audits on one page, worst first. Exit 0 whatever their verdicts."""
    from audit.common.storage import write_files
    from audit.history.portfolio import FINDING_COLUMNS, Terms, gather
    from audit.pipeline.provenance import now
    from audit.report import portfolio as page
    from audit.report.folder import own_files
    from audit.report.formats import spreadsheet, terminal
    from audit.result.stored import inert_json

    wanted = [name.strip().lower() for name in formats.split(",")]
    for name in wanted:
        if name not in FORMATS:
            raise AuditError(f"A portfolio has no format {quoted(name)}. {suggestion(name, FORMATS)}")
    with terminal.progress() as progress:
        progress("Reading the results")
        found, findings = gather(paths, Terms(now(), max_age, waiver_notice))
        progress("Writing the portfolio")
        files = page.render(found, wanted, out)
        if "csv" in wanted:
            files["portfolio-findings.csv"] = spreadsheet.table(FINDING_COLUMNS, findings)
        written = write_files(out, files, lambda: own_files(out, page.signs(out), files))
    if printed == "json":
        typer.echo(inert_json(found.model_dump_json(indent=1)))
    else:
        for label, text in page.summary(found):
            terminal.line(label, text, sys.stdout, indent=2 * (label != "Portfolio"))
    for file in found.unreadable:
        terminal.line("Unreadable", file.reason, sys.stderr)
    terminal.line(
        "Wrote", ", ".join(str(path) for path in written if path.name.startswith("portfolio")), sys.stderr
    )
