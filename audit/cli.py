"""The command line. Each command imports what it needs when it runs, so that the gate starts quickly."""

import gc
import json
import os
import sys
import traceback
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from audit.errors import AuditError
from audit.report import formats as reports
from audit.report import terminal
from audit.result import Result, load
from audit.storage import write_files

EXIT_CODES = {"pass": 0, "none": 0, "fail": 1, "incomplete": 3}
FAULT, BUG, INTERRUPTED = 2, 4, 130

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
Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="In place of the guess.")]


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
    from audit import pipeline
    from audit.uses import history, occasion

    wanted = reports.parse(formats)
    with terminal.progress() as progress:
        settings, _ = pipeline.configure(config, data, assignments or ())
        result = pipeline.audit(
            settings, None, occasion.plan(settings, since, until, window, baseline), progress
        )
        progress("Writing the reports")
        files = reports.render(result, wanted)
        kept = history.keep(settings, result, files)
        written = write_files(out or Path("reports", settings.config.name), files)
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
    from audit import pipeline
    from audit.uses import occasion

    with terminal.progress() as progress:
        settings, _ = pipeline.configure(config, data, assignments or ())
        if not any(rule.severity == "fail" for rule in settings.config.rules):
            raise AuditError(
                f"{config} has no rule of severity fail, so this gate could never fail. "
                "Add a rule, or use `run`."
            )
        result = pipeline.audit(
            settings, None, occasion.plan(settings, since, until, window, baseline), progress
        )
    _print(result, printed)
    raise typer.Exit(EXIT_CODES[result.verdict])


@app.command()
def init(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A data file, folder or glob.")],
    label: Column = None,
    prediction: Column = None,
    score: Column = None,
    attribute: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="In place of the guesses. Repeatable.")
    ] = None,
    positive_is: Annotated[
        str | None, typer.Option(metavar="favorable|adverse", help="What a positive means for the person.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="data.KEY=VALUE", help="How to read the file, such as data.encoding=cp1252."
        ),
    ] = None,
) -> None:
    """Print a commented config for a data file."""
    from audit.uses.guessing import Choices
    from audit.uses.starter import starter_config

    text, guesses = starter_config(
        data, Choices(label, prediction, score, attribute or [], positive_is), assignments or []
    )
    _emit(text)
    for guess in guesses:
        terminal.line("Note", guess, sys.stderr)


@app.command()
def render(
    result: ResultPath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: beside the result.")] = None,
    formats: Formats = "html,pdf",
) -> None:
    """Write the reports again from an audit.json, without the data."""
    wanted = reports.parse(formats)
    _wrote(
        write_files(
            out or (result if result.is_dir() else result.parent), reports.render(load(result), wanted)
        )
    )


@app.command()
def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier audit.json.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later one.")],
    printed: Annotated[
        Compared, typer.Option("--print", help="What goes to standard output.")
    ] = Compared.text,
) -> None:
    """Say which breaches are new, resolved or continuing."""
    from audit.gate.changes import find_changes
    from audit.report import markdown

    before, after = load(old), load(new)
    changes = find_changes(before.findings, after.findings)
    verdicts = f"The verdict was {before.verdict}, and is now {after.verdict}."
    if printed == "json":
        entries = [change.model_dump(mode="json") for change in changes]
        _emit(
            json.dumps({"before": before.verdict, "after": after.verdict, "changes": entries}, indent=1)
            + "\n"
        )
    elif printed == "markdown":
        _emit(f"{verdicts}\n\n{markdown.changes(changes)}\n")
    else:
        typer.echo(verdicts)
        terminal.print_changes(changes)


@app.command()
def card(
    result: ResultPath, card: Annotated[Path, typer.Argument(metavar="CARD", help="A Markdown model card.")]
) -> None:
    """Put the audit into a model card, with its PDF beside it."""
    from audit.uses.card import update_card

    _wrote(update_card(load(result), card))


@app.command()
def verify(
    pdf: Annotated[Path, typer.Argument(metavar="PDF", help="A report with its audit.json attached.")],
    data: Annotated[Path | None, typer.Option(metavar="PATH", help="The data to recompute it on.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="CONFIG", help="A config that says where the data is.")
    ] = None,
) -> None:
    """Recompute a report's audit. Exit 0 if data and figures agree, and 1 if not."""
    from audit.uses import verify as verification

    with terminal.progress() as progress:
        stored = verification.attached_result(pdf)
        differences = verification.verify(stored, data, config, progress)
    if not differences:
        terminal.line(
            "Verified", f"the attached result (verdict {stored.verdict}) follows from this data.", sys.stdout
        )
        return
    terminal.line(
        "Not verified", f"the attached result differs in {len(differences):,} place(s).", sys.stdout
    )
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
        terminal.line("Note", note.message, sys.stderr)
    for reason in result.incomplete if printed != "text" else ():
        terminal.line("Incomplete", reason, sys.stderr)


def _emit(content: str | bytes) -> None:
    """For other programs, so always UTF-8."""
    typer.echo(content.encode() if isinstance(content, str) else content, nl=False)


def _wrote(paths: list[Path]) -> None:
    if paths:
        terminal.line("Wrote", ", ".join(map(str, paths)), sys.stderr)


def _exit_code() -> int:
    # Not Typer's own loop, which gives exit 1 for Ctrl-C and a closed pipe. Here 1 means only a failed audit.
    command = typer.main.get_command(app)
    if "_BIAS_AUDIT_COMPLETE" in os.environ:
        command()
    try:
        with command.make_context("bias-audit", sys.argv[1:]) as context:
            command.invoke(context)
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
    except KeyboardInterrupt:
        terminal.line("Stopped", "interrupted.", sys.stderr)
        return INTERRUPTED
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


def main() -> None:
    # A run makes many objects and few cycles. Collecting as often as by default takes a tenth of its time.
    gc.set_threshold(200_000, 20, 20)
    # The arrays are small, and a pool of threads for them would only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_where, **_to: terminal.line("Warning", str(message), sys.stderr)
    code = _exit_code()
    gc.freeze()  # or Python would search all that is left for cycles on its way out
    sys.exit(code)
