"""The `sign` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from audit.report.formats import terminal


def sign(
    pdf: Annotated[Path, typer.Argument(metavar="PDF", help="A report. It is signed in place.")],
    key: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The private key. Its passphrase is in BIAS_AUDIT_PASSPHRASE."),
    ],
    cert: Annotated[Path, typer.Option(metavar="FILE", help="The signer's certificate, and then its chain.")],
) -> None:
    """Sign a report's PDF."""
    from audit.publish import signing

    terminal.line("Signed", f"{pdf}, as {signing.sign(pdf, key, cert)}.", sys.stderr)
