"""The `review` command."""

import sys
from typing import Annotated

import typer

from audit.cli.options import ConfigPath, Data, Named, Set, Since, Until
from audit.cli.output import emit
from audit.report.formats import terminal


def review(
    config: ConfigPath,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="The most rows to list.")] = 20,
    data: Data = None,
    assignments: Set = None,
    since: Since = None,
    until: Until = None,
    window: Named = None,
) -> None:
    """Print the rows whose files to read first, as CSV."""
    from audit.analysis.review import Case
    from audit.history.context import run_context
    from audit.pipeline import reviewing, steps
    from audit.report.formats.spreadsheet import table

    settings, _ = steps.configure(config, data, assignments or ())
    cases = reviewing.cases_to_review(
        settings, run_context(settings, since, until, window, None).window, limit
    )
    emit(table(Case._fields, cases))
    if not cases:
        terminal.line(
            "Note", "No group that could be compared is worse off, so nobody is listed.", sys.stderr
        )
