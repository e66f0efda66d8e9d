"""The command line. Each command imports what it needs when it runs, so that the gate starts quickly."""

import json
import os
import sys
import traceback
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from audit.__main__ import interrupted
from audit.__main__ import main as main  # where scripts of earlier installs look for it
from audit.archive.portfolio_command import portfolio
from audit.archive.storage import write_reports
from audit.common.errors import AuditError
from audit.report import formats as reports
from audit.report import terminal
from audit.result import Result, load
from audit.source.files.fingerprints import head_start
from audit.starter.command import init

EXIT_CODES = {"pass": 0, "none": 0, "fail": 1, "incomplete": 3}
FAULT, BUG = 2, 4

app = typer.Typer(
    help=(
        "Audits a model's decisions group by group. Exit codes: "
        "0 pass, 1 fail, 2 bad config or data, 3 incomplete, 4 bug."
    ),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Printed = StrEnum("Printed", "text json markdown junit github")
Compared = StrEnum("Compared", "text json markdown")
Schema = StrEnum("Schema", "config result")

ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The audit's YAML config.")]
ResultPath = Annotated[Path, typer.Argument(metavar="RESULT", help="An audit.json.")]
Formats = Annotated[str, typer.Option(help=f"Any of {', '.join(reports.FORMATS)}, with commas between.")]
Print = Annotated[Printed, typer.Option("--print", help="What goes to standard output.")]
Data = Annotated[
    str | None, typer.Option(metavar="PATH", help="A file, folder or glob in place of the config's.")
]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Changes a config key. Repeatable.")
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


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"bias-audit {version('bias-audit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def run(
    config: ConfigPath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: reports/<name>.")] = None,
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
) -> None:
    """Audit, write the reports and print a summary."""
    wanted = reports.parse(formats)
    with terminal.progress() as progress, head_start(config, data, assignments or ()):
        from audit.archive import context, history
        from audit.pipeline import steps

        settings, _ = steps.configure(config, data, assignments or ())
        result = steps.audit(
            settings, None, context.run_context(settings, since, until, window, baseline), progress
        )
        progress("Writing the reports")
        files = reports.render(result, wanted)
        kept = history.keep(settings, result, files)
        written = write_reports(out or Path("reports", settings.config.name), result, files, is_new=True)
    _print(result, printed)
    _wrote([*written, *filter(None, [kept])])
    raise typer.Exit(0 if exit_zero and result.verdict == "fail" else EXIT_CODES[result.verdict])


@app.command()
def check(
    config: ConfigPath,
    printed: Print = Printed.text,
    data: Data = None,
    assignments: Set = None,
    baseline: Baseline = None,
    since: Since = None,
    until: Until = None,
    window: Named = None,
) -> None:
    """The gate alone: print a summary, and leave no file."""
    with terminal.progress() as progress, head_start(config, data, assignments or ()):
        from audit.archive import context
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
    _print(result, printed)
    raise typer.Exit(EXIT_CODES[result.verdict])


app.command()(init)
app.command()(portfolio)


@app.command()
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
        _wrote(write_reports(folder, stored, reports.render(stored, wanted)))
        return

    from audit.archive import public, public_folder

    if suppress_below is not None:
        public_folder.require_other_folder(result, out)
        with terminal.progress() as progress:
            progress("Choosing the groups to withhold")
            stored = public.public_edition(stored, suppress_below)
    _wrote(public_folder.write_public(folder, stored, wanted))
    if suppress_below is not None:
        for remark in public.remarks(stored):
            terminal.line("Note", remark, sys.stderr)


@app.command()
def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier audit.json.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later one.")],
    printed: Annotated[
        Compared, typer.Option("--print", help="What goes to standard output.")
    ] = Compared.text,
) -> None:
    """Say which breaches are new, resolved or continuing."""
    from audit.archive.context import compare_runs
    from audit.report import markdown

    before, after = load(old), load(new)
    compared = compare_runs(before, after)
    verdicts = f"The verdict was {compared.before}, and is now {compared.after}."
    if printed == "json":
        _emit(json.dumps(compared.model_dump(mode="json"), indent=1) + "\n")
    elif printed == "markdown":
        notes = [markdown.text(note.message) for note in compared.notes]
        _emit("\n\n".join([verdicts, *notes, markdown.changes(compared.changes, after.config)]) + "\n")
    else:
        typer.echo(verdicts)
        for note in compared.notes:
            terminal.line("Note", note.message, sys.stdout)
        terminal.print_changes(compared.changes, after.config)


@app.command()
def card(
    result: ResultPath,
    card: Annotated[Path, typer.Argument(metavar="CARD", help="A Markdown model card.")],
    full: Annotated[bool, typer.Option("--full", help="Publishes every count, however small.")] = False,
) -> None:
    """Put the audit into a model card, with its PDF beside it."""
    from audit.archive.card import publishable, update_card

    stored = load(result)
    published = stored if full else publishable(stored)
    _wrote(update_card(published, card))
    if published is not stored:
        from audit.archive.public import remarks

        told = "The card has the public edition, since the full result could identify people."
        for remark in (told, *remarks(published)):
            terminal.line("Note", remark, sys.stderr)


@app.command()
def verify(
    pdf: Annotated[Path, typer.Argument(metavar="PDF", help="A report with its audit.json attached.")],
    data: Annotated[Path | None, typer.Option(metavar="PATH", help="The data to recompute it on.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="CONFIG", help="A config that says where the data is.")
    ] = None,
) -> None:
    """Recompute a report's audit. Exit 0 if data and figures agree, and 1 if not."""
    from audit.archive import verify as verification

    with terminal.progress() as progress:
        stored = verification.attached_result(pdf)
        differences = verification.verify(stored, data, config, progress)
        differences += verification.verify_pages(pdf, stored, progress)
    if not differences:
        told = f"the report (verdict {stored.verdict}) follows from this data."
        terminal.line("Verified", told + verification.reservation(stored), sys.stdout)
        return
    terminal.line("Not verified", f"the report differs in {len(differences):,} place(s).", sys.stdout)
    for difference in differences[:30]:
        terminal.line("Differs", difference, sys.stdout, indent=2)
    raise typer.Exit(1)


@app.command()
def schema(kind: Schema) -> None:
    """Print the JSON Schema of a config or of audit.json."""
    from audit.config.schema import Config

    _emit(json.dumps((Config if kind == "config" else Result).model_json_schema(), indent=1) + "\n")


def _print(result: Result, printed: str) -> None:
    if printed == "text":
        terminal.print_summary(result)
    elif printed == "github":
        from audit.report.github import annotations

        _emit(annotations(result))
    else:
        _emit(*reports.render(result, [printed]).values())
    for note in result.notes:
        if note.level == "info" or (note.level == "caution" and printed != "text"):
            terminal.line("Note" if note.level == "info" else "Caution", note.message, sys.stderr)
    for reason in result.incomplete if printed != "text" else ():
        terminal.line("Incomplete", reason, sys.stderr)


def _emit(content: str | bytes) -> None:
    """For other programs, so always UTF-8."""
    typer.echo(content.encode() if isinstance(content, str) else content, nl=False)


def _wrote(paths: list[Path]) -> None:
    if paths:
        terminal.line("Wrote", ", ".join(map(str, paths)), sys.stderr)


def _show_warning(message: object, *_where: object, **_to: object) -> None:
    terminal.line("Warning", str(message), sys.stderr)


def _exit_code(signals: Sequence[int] = ()) -> int:
    """A closed pipe is left to `main`. `signals` are those received so far."""
    # Not Typer's own loop, which gives exit 1 for Ctrl-C and a closed pipe. Here 1 means only a failed audit.
    command = typer.main.get_command(app)
    if "_BIAS_AUDIT_COMPLETE" in os.environ:
        command()
    try:
        try:
            with command.make_context("bias-audit", sys.argv[1:]) as arguments:
                command.invoke(arguments)
        finally:
            if signals:  # a library may have swallowed the interrupt, or made another error of it
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        return interrupted()
    except BrokenPipeError:
        raise
    except typer.Exit as done:
        return done.exit_code
    except AuditError as error:
        for text in str(error).splitlines():
            terminal.line("Error", text, sys.stderr)
        return FAULT
    except (OSError, MemoryError) as error:
        terminal.line(
            "Error",
            f"{error or 'Out of memory'}. Check the disk, the memory and where the output goes.",
            sys.stderr,
        )
        return FAULT
    except BaseException as error:
        if hasattr(error, "show") and hasattr(error, "exit_code"):  # a mistake in the arguments
            error.show()
            return FAULT
        traceback.print_exc()
        terminal.line(
            "Error",
            "this is a bug in bias-audit, and no verdict. Please report it with the text above.",
            sys.stderr,
        )
        return BUG
    return 0
