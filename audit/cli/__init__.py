"""The command line. Each command imports what it needs when it runs, so that the gate starts quickly."""

import os
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated

import typer

from audit.cli import card, check, compare, init, portfolio, render, review, run, schema, sign, verify
from audit.common.errors import AuditError
from audit.common.signals import interrupted
from audit.report.formats import terminal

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


for function in (
    run.run,
    check.check,
    init.init,
    review.review,
    portfolio.portfolio,
    render.render,
    compare.compare,
    card.card,
    sign.sign,
    verify.verify,
    schema.schema,
):
    app.command()(function)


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


def show_warning(message: object, *_where: object, **_to: object) -> None:
    terminal.line("Warning", str(message), sys.stderr)


def exit_code(signals: Sequence[int] = ()) -> int:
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
