"""Who signed a report, and whether it has changed since. Nothing is fetched."""

import io
import logging
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pypdf

from audit.common.text import quoted
from audit.publish.signing import certificates, name_of, require_pyhanko

if TYPE_CHECKING:
    from pyhanko.sign.validation import EmbeddedPdfSignature


class Signatures(NamedTuple):
    signers: list[str]  # of those that hold
    differences: list[str]


def signatures_of(pdf: Path, trust: Path | None) -> Signatures:
    content = pdf.read_bytes()
    if not _has_fields(content):
        return Signatures(
            [], [f"It is not signed, and {trust} is trusted to have signed it."] if trust else []
        )
    require_pyhanko()
    from pyhanko.pdf_utils.reader import PdfFileReader

    trusted = certificates(trust)[0].dump() if trust else None
    for name in ("pyhanko", "pyhanko_certvalidator"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        every = PdfFileReader(io.BytesIO(content)).embedded_regular_signatures
        checked = [(one.signer_cert, _holds(one, one is every[-1])) for one in every]
    except Exception:  # a damaged signature can fail anywhere in pyHanko
        return Signatures([], ["Its signature cannot be read, so it may have changed since it was signed."])
    differences = [
        f"It has changed since {quoted(name_of(cert))} signed it." for cert, holds in checked if not holds
    ]
    if not checked:
        differences.append("It has a form, or a signature that was taken out.")
    if trust and trusted not in [certificate.dump() for certificate, _ in checked]:
        differences.append(f"It is not signed with the certificate in {trust}.")
    return Signatures([name_of(certificate) for certificate, holds in checked if holds], differences)


def _has_fields(content: bytes) -> bool:
    """A report has no form. A later revision may hide a signature, so its bytes are looked at too."""
    try:
        return b"/ByteRange" in content or "/AcroForm" in pypdf.PdfReader(io.BytesIO(content)).root_object
    except Exception:  # as above
        return True


def _holds(signature: "EmbeddedPdfSignature", is_last: bool) -> bool:
    """After it may come only other signatures."""
    from pyhanko.sign.diff_analysis import ModificationLevel
    from pyhanko.sign.validation import SignatureCoverageLevel, validate_pdf_signature
    from pyhanko_certvalidator import ValidationContext

    context = ValidationContext(trust_roots=[signature.signer_cert], allow_fetching=False)
    status = validate_pdf_signature(signature, context, skip_diff=is_last)
    if is_last:
        is_unchanged = status.coverage == SignatureCoverageLevel.ENTIRE_FILE
    else:
        level = status.modification_level
        is_unchanged = level is not None and level <= ModificationLevel.FORM_FILLING
    return status.intact and status.valid and is_unchanged
