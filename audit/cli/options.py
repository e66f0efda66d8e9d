"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from audit.report import formats as reports

Printed = StrEnum("Printed", "text json markdown junit github")
ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The audit's YAML config.")]
ResultPath = Annotated[Path, typer.Argument(metavar="RESULT", help="An audit.json.")]
Formats = Annotated[
    str, typer.Option(metavar="LIST", help=f"Any of {', '.join(reports.FORMATS)}, with commas between.")
]
Print = Annotated[
    Printed, typer.Option("--print", metavar="|".join(Printed), help="What goes to standard output.")
]
Data = Annotated[
    str | None, typer.Option(metavar="PATH", help="A file, folder or glob in place of the config's.")
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Changes a config key, as in rules.recall.min_ratio=0.9. Repeatable.",
    ),
]
Baseline = Annotated[
    Path | None, typer.Option(metavar="RESULT", help="Breaches in this result only warn, unless worse.")
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="The first day of the window.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="The day after the window's last.")]
Named = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="last-day, last-week, last-month, last-quarter or last-year."),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Also prints the reasons, the next steps and every note.")
]
