import subprocess

import pytest

import audit
from tests.helpers import ROOT, expand, lay_out
from tests.support import gate, of_100
from tests.verify.test_recompute import edited, verified

ROWS = expand(of_100(A=60, B=30)).encode()


@pytest.mark.parametrize("then, now", [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_other_line_ends_verify_and_nothing_else_does(tmp_path, then, now):
    result = audit.run(lay_out(tmp_path, ROWS.replace(b"\n", then), gate()))
    (tmp_path / "data.csv").write_bytes(ROWS.replace(b"\n", now))
    done = verified(tmp_path, result)
    assert done.code == 0 and "only in its line ends" in done.err
    assert verified(tmp_path, edited(result, "data.sha256", "0" * 64)).code == 1
    (tmp_path / "data.csv").write_bytes(ROWS.replace(b"\n", now) + now)
    assert verified(tmp_path, result).code == 1


def test_a_folder_and_a_joined_file(tmp_path):
    (tmp_path / "parts").mkdir()
    files = {"parts/a.csv": b"id,p\n1,1\n", "parts/b.csv": b"id,p\n2,0\n", "people.csv": b"id,g\n1,A\n2,B\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    config = lay_out(
        tmp_path, None, gate(data={"path": "parts", "join": {"path": "people.csv", "key": "id"}})
    )
    result = audit.run(config)
    for name in ("parts/b.csv", "people.csv"):
        (tmp_path / name).write_bytes(files[name].replace(b"\n", b"\r\n"))
    assert verified(tmp_path, result, how=("--config", config)).code == 0


def test_a_checkout_with_autocrlf_keeps_every_byte(tmp_path):
    files = {"configs/data/a.csv": ROWS, "scripts/a": b"a\nb\n", "tests/stored/a.csv": b"a\r\nb\r\n"}
    for name, content in (files | {".gitattributes": (ROOT / ".gitattributes").read_bytes()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for args in (["init"], ["add", "."], ["checkout-index", "--all", "--prefix=copy/"]):
        subprocess.run(
            ["git", "-c", "core.autocrlf=true", *args], cwd=tmp_path, check=True, capture_output=True
        )
    assert {name: (tmp_path / "copy" / name).read_bytes() for name in files} == files
