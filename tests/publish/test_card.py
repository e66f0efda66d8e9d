import subprocess
import warnings

import pytest
from huggingface_hub import ModelCard

import audit
from audit.publish import card
from tests.helpers import run
from tests.support import audited, command, gate, tree

START, END = b"<!-- bias-audit:config:start -->", b"<!-- bias-audit:config:end -->"
FRONT = "---\nlanguage: 'no'  # Norwegian\nversion: 1.10\ntags: [tabular]\n---\n# Modèle\n".encode()


@pytest.fixture(autouse=True)
def quick_pdf(monkeypatch):
    """A real one takes seconds. test_docs.py has that."""
    monkeypatch.setattr(card, "render", lambda result, *_: {"report.pdf": result.verdict.encode()})


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return audited(tmp_path_factory.mktemp("audit"), {"A": 60, "B": 30})


def updated(folder, result, content):
    (folder / "README.md").write_bytes(content)
    with warnings.catch_warnings(action="ignore"):  # about Git LFS
        card.update_card(result, folder / "README.md")
    return (folder / "README.md").read_bytes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FRONT + b"\ttrailing  \n\n\n", b"\n\n## Later\nno final line end"),
        (b"\xef\xbb\xbf" + FRONT.replace(b"\n", b"\r\n"), b"\r\nmixed\nends\r"),
        (b"", b""),
        (b"<!-- bias-audit:config2:start -->\ntheirs\n<!-- bias-audit:config2:end -->\n", b"\n"),
        (b"```md\n" + START + b"\nexample\n" + END + b"\n```\n", b"\nKeep `" + END + b"` there.\n"),
    ],
)
def test_only_its_own_block_changes(tmp_path, result, before, after):
    content = updated(tmp_path, result, before + START + b"\nstale\n" + END + after)
    assert content.startswith(before + START) and content.endswith(END + after)
    block = content[len(before) : len(content) - len(after)]
    assert b"stale" not in block and b"30.0% vs 60.0%" in block and b"(bias-audit-config.pdf)" in block
    assert block.count(b"\r\n") == (block.count(b"\n") if b"\r\n" in before else 0)


@pytest.mark.parametrize(
    "content", [b"", FRONT, b"no line end", b"crlf\r\n", b"From `" + START + b"` mine to `" + END + b"`.\n"]
)
def test_the_block_is_appended_and_a_second_run_changes_nothing(tmp_path, result, content):
    once = updated(tmp_path, result, content)
    assert once.startswith(content) and once.rstrip().endswith(END) and START in once.splitlines()
    assert card.update_card(result, tmp_path / "README.md") == []
    assert tree(tmp_path) == {"README.md": once, "bias-audit-config.pdf": b"fail"}


@pytest.mark.parametrize(
    "lines",
    [
        [START],
        [END],
        [END, START],
        [START, START, END],
        [START, END, START, END],
        [START, b"<!-- bias-audit:config:ned -->"],
        [b"<!--bias-audit:config:start-->", END],
        [b"<!-- bias-audit: config:start -->", b"<!-- bias-audit: config:end -->"],
        [b"<!-- bias-audit:config:start", END],
        [START, b"<!-- bias-audit:other:start -->", b"<!-- bias-audit:other:end -->", END],
        [START, b"```", END],
        [b"```python", b"never closed"],
        [b"caf\xe9"],
    ],
)
def test_a_broken_card_is_left_untouched(tmp_path, result, lines):
    audit.write(result, tmp_path, ["json"])
    (tmp_path / "README.md").write_bytes(FRONT + b"\n".join(lines) + b"\n")
    before = tree(tmp_path)
    done = command(tmp_path, "card", "audit.json", "README.md")
    assert done.code == 2 and "README.md" in done.err and tree(tmp_path) == before


@pytest.mark.parametrize("target", ["audit.json", "."])
def test_what_is_no_card_is_refused(tmp_path, result, target):
    audit.write(result, tmp_path, ["json"])
    before = tree(tmp_path)
    assert command(tmp_path, "card", "audit.json", target).code == 2 and tree(tmp_path) == before


def test_an_edit_made_while_the_pdf_is_printed_is_kept(tmp_path, result, monkeypatch):
    def slow(*_):
        (tmp_path / "README.md").write_bytes(b"saved meanwhile\n")
        return {"report.pdf": b""}

    monkeypatch.setattr(card, "render", slow)
    assert updated(tmp_path, result, FRONT).startswith(b"saved meanwhile\n")


def test_a_name_in_the_data_cannot_end_the_block(tmp_path):
    result = audited(tmp_path, {"A": 60, END.decode(): 30, "```": 30}, title=END.decode())
    once = updated(tmp_path, result, FRONT)
    assert once.count(END) == 1 and updated(tmp_path, result, once) == once


def test_a_name_with_spaces_links_to_its_pdf(tmp_path):
    result = audited(tmp_path, {"A": 60, "B": 30}, name="loans (eu)")
    assert b"(bias-audit-loans%20%28eu%29.pdf)" in updated(tmp_path, result, FRONT)
    assert (tmp_path / "bias-audit-loans (eu).pdf").exists()


def test_the_hugging_face_reader_loads_it(tmp_path, result):
    updated(tmp_path, result, FRONT)
    loaded = ModelCard.load(tmp_path / "README.md")
    assert (loaded.data.language, loaded.data.tags) == ("no", ["tabular"])
    assert "| Fail |" in loaded.text


@pytest.mark.parametrize(
    "content, remote, attributes, warned",
    [
        (FRONT, "https://example.org/model", "*.bin filter=lfs", True),
        (b"# Model", "git@hf.co:org/model", "", True),
        (FRONT, "git@hf.co:org/model", "bias-audit-*.pdf filter=lfs diff=lfs merge=lfs -text", False),
        (b"# Model", "https://example.org/model", "", False),
    ],
)
def test_a_pdf_for_hugging_face_must_be_in_lfs(tmp_path, result, content, remote, attributes, warned):
    for args in (["init"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *args], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / ".gitattributes").write_text(attributes)
    (tmp_path / "README.md").write_bytes(content)
    audit.write(result, tmp_path, ["json"])
    done = command(tmp_path, "card", "audit.json", "README.md")
    assert (done.code, "git lfs track" in done.err) == (0, warned)


def test_a_card_gets_the_public_edition_unless_told_full(tmp_path):
    audit.write(audited(tmp_path, {"A": 60, "B": 50, "C": 2, "D": 40}), tmp_path, ["json"])
    done = command(tmp_path, "card", "audit.json", "README.md")
    text = (tmp_path / "README.md").read_text("utf-8")
    assert done.code == 0 and "public edition" in done.err and "public edition" in text and "2.0%" not in text
    assert command(tmp_path, "card", "audit.json", "README.md", "--full").code == 0
    assert "2.0%" in (tmp_path / "README.md").read_text("utf-8")


def test_a_card_with_no_small_count_is_the_full_one(tmp_path, result):
    assert card.publishable(result) is result


def test_a_card_stops_where_no_public_edition_can_be_made(tmp_path):
    audit.write(run(tmp_path, "g,p\nA,1\nB,0", gate()), tmp_path, ["json"])
    done = command(tmp_path, "card", "audit.json", "README.md")
    assert done.code == 2 and "--full" in done.err and not (tmp_path / "README.md").exists()
