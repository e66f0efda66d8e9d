"""Signs a report in place, with pyHanko. The signature is added to the file's end, so it stays PDF/A."""

import io
import os
import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from audit.common.errors import AuditError
from audit.common.storage import replace_files, writing_in
from audit.report.folder import own_files
from audit.report.formats import PDF_SIGN

if TYPE_CHECKING:
    from asn1crypto.keys import PrivateKeyInfo
    from asn1crypto.x509 import Certificate

PASSPHRASE = "BIAS_AUDIT_PASSPHRASE"


def require_pyhanko() -> None:
    warnings.filterwarnings("ignore", module="pyhanko")  # about algorithms that it imports and may not use
    try:
        import pyhanko  # noqa: F401
    except ImportError:
        raise AuditError("Signatures need pyHanko. Install bias-audit with the extra `sign`.") from None


def certificates(path: Path) -> list["Certificate"]:
    """The signer's own comes first."""
    from pyhanko.keys import load_certs_from_pemder_data

    content = _read(path)
    try:
        found = list(load_certs_from_pemder_data(content))
        if found and found[0].subject.native:
            return found
    except (ValueError, TypeError):
        pass
    raise AuditError(f"{path} holds no certificate. Give one as PEM or DER.")


def sign(pdf: Path, key: Path, certificate: Path) -> str:
    """Gives the signer's name."""
    require_pyhanko()
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import fields, signers
    from pyhanko_certvalidator.registry import SimpleCertificateStore

    content, real = _read(pdf), Path(os.path.realpath(pdf))
    if real.suffix != ".pdf" or not own_files(real.parent, {real.name: PDF_SIGN}, ()):
        raise AuditError(f"{pdf} is not a PDF that bias-audit wrote. Give the path of a report.")
    chain = certificates(certificate)
    private = _private_key(key, chain[0], certificate)
    if not chain[0].not_valid_before <= datetime.now(UTC) <= chain[0].not_valid_after:
        raise AuditError(f"The certificate in {certificate} is not valid today. Get a current one.")
    writer = IncrementalPdfFileWriter(io.BytesIO(content))
    field = f"Signature{len(writer.prev.embedded_signatures) + 1}"
    signed = signers.sign_pdf(
        writer,
        signers.PdfSignatureMetadata(field, subfilter=fields.SigSeedSubFilter.PADES),
        signers.SimpleSigner(chain[0], private, SimpleCertificateStore.from_certs(chain)),
    )
    with writing_in(real.parent):
        replace_files(real.parent, {real.name: signed.getvalue()})
    return name_of(chain[0])


def name_of(certificate: "Certificate") -> str:
    return str(certificate.subject.native.get("common_name") or certificate.subject.human_friendly)


def _private_key(path: Path, certificate: "Certificate", where: Path) -> "PrivateKeyInfo":
    from cryptography.hazmat.primitives.serialization import load_der_private_key, load_der_public_key
    from pyhanko.keys import load_private_key_from_pemder_data

    content, passphrase = _read(path), os.environ.get(PASSPHRASE, "").encode() or None
    try:
        key = load_private_key_from_pemder_data(content, passphrase)
    except TypeError:
        cause = (
            f"has no passphrase. Unset {PASSPHRASE}" if passphrase else f"has a passphrase. Set {PASSPHRASE}"
        )
        raise AuditError(f"The key in {path} {cause}.") from None
    except ValueError:
        cause = f"the passphrase in {PASSPHRASE} is wrong, or " * bool(passphrase)
        raise AuditError(f"Cannot open the key: {cause}{path} holds no private key as PEM or DER.") from None
    if load_der_private_key(key.dump(), None).public_key() != load_der_public_key(
        certificate.public_key.dump()
    ):
        raise AuditError(
            f"The key in {path} is not that of the certificate in {where}. Give the two that match."
        )
    return key


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise AuditError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
