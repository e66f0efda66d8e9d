"""Signing a report, and what `verify` makes of it. The keys are made here, and thrown away."""

import io
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter

import audit
from tests.helpers import CONFIGS
from tests.support import command

pytestmark = pytest.mark.slow

DATA = ("--data", CONFIGS / "data" / "tumor.csv")


def make_keys(folder, name, passphrase=None, days=9):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Team {name}")])
    certificate = x509.CertificateBuilder(subject, subject, key.public_key(), 1, None, None)
    certificate = certificate.not_valid_before(now - timedelta(9)).not_valid_after(now + timedelta(days))
    lock = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    pem = serialization.Encoding.PEM
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock))
    (folder / f"{name}.pem").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    (path,) = audit.write(audit.run(CONFIGS / "tumor.yaml"), tmp_path_factory.mktemp("report"), ["pdf"])
    return path.read_bytes()


@pytest.fixture
def folder(tmp_path, report, monkeypatch):
    monkeypatch.delenv("BIAS_AUDIT_PASSPHRASE", raising=False)
    (tmp_path / "report.pdf").write_bytes(report)
    for name, options in {"a": {}, "b": {}, "locked": {"passphrase": b"right"}, "old": {"days": -1}}.items():
        make_keys(tmp_path, name, **options)
    return tmp_path


def sign(folder, key, certificate=None):
    return command(folder, "sign", "report.pdf", "--key", f"{key}.key", "--cert", f"{certificate or key}.pem")


def verify(folder, *options):
    return command(folder, "verify", "report.pdf", *options)


def test_verify_says_who_signed_and_holds_it_to_the_trusted_certificate(folder, monkeypatch):
    assert verify(folder, "--trust", "a.pem").code == 1
    assert sign(folder, "a").code == 0
    plain, trusted = verify(folder, *DATA), verify(folder, "--trust", "a.pem")
    assert (plain.code, trusted.code, verify(folder, "--trust", "b.pem").code) == (0, 0, 1)
    assert "Team a" in plain.out and "--trust" in plain.out and "not recomputed" in trusted.out
    monkeypatch.setenv("BIAS_AUDIT_PASSPHRASE", "right")
    assert sign(folder, "locked").code == 0
    both = verify(folder, "--trust", "a.pem")
    assert both.code == 0 and "Team a and Team locked" in both.out


@pytest.mark.parametrize("signed_again", [False, True])
def test_a_change_after_signing_is_found(folder, signed_again):
    sign(folder, "a")
    writer, changed = IncrementalPdfFileWriter(io.BytesIO((folder / "report.pdf").read_bytes())), io.BytesIO()
    writer.root["/Lang"] = generic.TextStringObject("fr")
    writer.update_root()
    writer.write(changed)
    (folder / "report.pdf").write_bytes(changed.getvalue())
    assert not signed_again or sign(folder, "b").code == 0
    done = verify(folder, *DATA)
    assert done.code == 1 and 'changed since "Team a" signed' in done.out


@pytest.mark.parametrize(
    ("key", "certificate", "passphrase", "told"),
    [
        ("a", "b", "", "not that of the certificate"),
        ("locked", None, "", "has a passphrase"),
        ("locked", None, "wrong", "is wrong"),
        ("old", None, "", "not valid today"),
        ("absent", "a", "", "Cannot read"),
    ],
)
def test_a_failed_signing_names_its_cause_and_leaves_the_report(
    folder, report, monkeypatch, key, certificate, passphrase, told
):
    monkeypatch.setenv("BIAS_AUDIT_PASSPHRASE", passphrase)
    done = sign(folder, key, certificate)
    assert done.code == 2 and told in done.err and (folder / "report.pdf").read_bytes() == report
