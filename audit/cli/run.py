"""The `run` command."""

from pathlib import Path
from typing import Annotated

import typer

from audit.cli.options import (
    Baseline,
    ConfigPath,
    Data,
    Formats,
    Named,
    Print,
    Printed,
    Set,
    Since,
    Until,
    Verbose,
)
from audit.cli.output import EXIT_CODES, print_result, wrote
from audit.report import formats as reports
from audit.report.folder import write_reports
from audit.report.formats import terminal
from audit.source.files.fingerprints import head_start


def run(
    config: ConfigPath,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: reports/NAME, after the config.")
    ] = None,
    formats: Formats = "html,pdf,json",
    exit_zero: Annotated[
        bool, typer.Option("--exit-zero", help="Turns exit 1 into 0, and nothing else.")
    ] = False,
    printed: Print = Printed.text,
    data: Data = None,
    assignments: Set = None,
    baseline: Baseline = None,
    since: Since = None,
    until: Until = None,
    window: Named = None,
    verbose: Verbose = False,
) -> None:
    """Audit, write the reports and print a summary."""
    wanted = reports.parse(formats)
    with terminal.progress() as progress, head_start(config, data, assignments or ()):
        from audit.history import context, keeping
        from audit.pipeline import steps

        settings, _ = steps.configure(config, data, assignments or ())
        reports.require_possible(settings.config, wanted)
        result = steps.audit(
            settings, None, context.run_context(settings, since, until, window, baseline), progress
        )
        progress("Writing the reports")
        files = reports.render(result, wanted)
        kept = keeping.keep(settings, result, files)
        written = write_reports(out or Path("reports", settings.config.name), result, files, is_new=True)
    print_result(result, printed, verbose)
    wrote([*written, *filter(None, [kept])])
    raise typer.Exit(0 if exit_zero and result.verdict == "fail" else EXIT_CODES[result.verdict])
