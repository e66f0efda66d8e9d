"""The `card` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from audit.cli.options import ResultPath
from audit.cli.output import wrote
from audit.report.formats import terminal
from audit.result import load


def card(
    result: ResultPath,
    card: Annotated[Path, typer.Argument(metavar="CARD", help="A Markdown model card.")],
    full: Annotated[bool, typer.Option("--full", help="Publishes every count, however small.")] = False,
    pdf: Annotated[bool, typer.Option(help="Whether the report goes beside the card.")] = True,
    metadata: Annotated[
        bool, typer.Option("--metadata", help="Also writes each group's figures into the card's model-index.")
    ] = False,
) -> None:
    """Put the audit into a model card, with its PDF beside it."""
    from audit.publish.card import publishable, update_card

    stored = load(result)
    published = stored if full else publishable(stored)
    wrote(update_card(published, card, pdf, metadata))
    if published is not stored:
        from audit.publish.edition import remarks

        told = "The card has the public edition, since the full result could identify people."
        for remark in (told, *remarks(published)):
            terminal.line("Note", remark, sys.stderr)
