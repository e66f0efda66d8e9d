"""The `verify` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from audit.common.errors import AuditError
from audit.report.formats import terminal
from audit.result import load


def verify(
    pdf: Annotated[
        Path, typer.Argument(metavar="PDF", help="A report with its audit.json attached, or an audit.json.")
    ],
    data: Annotated[Path | None, typer.Option(metavar="PATH", help="The data to recompute it on.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="CONFIG", help="A config that says where the data is.")
    ] = None,
    trust: Annotated[
        Path | None, typer.Option(metavar="CERT", help="The certificate that it must be signed with.")
    ] = None,
) -> None:
    """Recompute a report's audit. Exit 0 if data and figures agree, and 1 if not."""
    from audit.result.attached import attached_result
    from audit.verify import pages, recompute
    from audit.verify.signatures import Signatures, signatures_of

    is_pdf, is_recomputed = pdf.suffix.lower() != ".json", bool(data or config or not trust)
    if trust and not is_pdf:
        raise AuditError("Only a PDF is signed. Verify the report, or leave out --trust.")
    with terminal.progress() as progress:
        stored = attached_result(pdf) if is_pdf else load(pdf)
        signers, differences = signatures_of(pdf, trust) if is_pdf else Signatures([], [])
        differences += recompute.verify(stored, data, config, progress) if is_recomputed else []
        if is_pdf:
            progress("Reading the pages")
            differences += pages.page_differences(pdf, stored, not recompute.is_earlier(stored))
    if signers:
        doubt = "" if trust else " Anyone can make a certificate with any name: pass the real one to --trust."
        terminal.line("Signed", f"by {' and '.join(signers)}.{doubt}", sys.stdout)
    if not differences:
        told = "follows from this data." + recompute.reservation(stored)
        told = told if is_recomputed else "is as it was signed. Its figures were not recomputed."
        terminal.line("Verified", f"the report (verdict {stored.verdict}) {told}", sys.stdout)
        return
    terminal.line("Not verified", f"the report differs in {len(differences):,} place(s).", sys.stdout)
    for difference in differences[:30]:
        terminal.line("Differs", difference, sys.stdout, indent=2)
    raise typer.Exit(1)
