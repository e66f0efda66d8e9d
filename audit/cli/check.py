"""The `check` command."""

import typer

from audit.cli.options import Baseline, ConfigPath, Data, Named, Print, Printed, Set, Since, Until, Verbose
from audit.cli.output import EXIT_CODES, print_result
from audit.common.errors import AuditError
from audit.report.formats import terminal
from audit.source.files.fingerprints import head_start


def check(
    config: ConfigPath,
    printed: Print = Printed.text,
    data: Data = None,
    assignments: Set = None,
    baseline: Baseline = None,
    since: Since = None,
    until: Until = None,
    window: Named = None,
    verbose: Verbose = False,
) -> None:
    """The gate alone: print a summary, and leave no file."""
    with terminal.progress() as progress, head_start(config, data, assignments or ()):
        from audit.history import context
        from audit.pipeline import steps

        settings, _ = steps.configure(config, data, assignments or ())
        if not any(rule.severity == "fail" for rule in settings.config.rules):
            raise AuditError(
                f"{config} has no rule of severity fail, so this gate could never fail. "
                "Add a rule, or use `run`."
            )
        result = steps.audit(
            settings, None, context.run_context(settings, since, until, window, baseline), progress
        )
    print_result(result, printed, verbose)
    raise typer.Exit(EXIT_CODES[result.verdict])
