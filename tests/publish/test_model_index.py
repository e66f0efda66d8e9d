"""A card's front matter, read back by Hugging Face's own parser. The data is synthetic."""

import pytest
from huggingface_hub import ModelCard

import audit
from tests.helpers import run, selections
from tests.support import audited, command, gate

THEIRS = """model-index:
  - name: mine  # as on the Hub
    results:
      - task: {type: other}
        dataset: {type: old, name: 'old'}
        metrics: [{type: loss, value: 1.5}]
"""
CARDS = {
    "none": "# Model\n",
    "no index": "---\nlanguage: no  # Norwegian\n---\n# Model\n",
    "an index": f"---\nlanguage: no  # Norwegian\n{THEIRS}tags:\n-   a\n---\n# Model\n",
    "Windows": f"\ufeff---\n{THEIRS}---\n# Model\n".replace("\n", "\r\n"),
}


def carded(folder, result, *options):
    audit.write(result, folder / "out", ["json"])
    done = command(folder, "card", "out/audit.json", "README.md", "--metadata", "--no-pdf", *options)
    return done, (folder / "README.md").read_bytes().decode()


def figures(text):
    results = ModelCard(text.lstrip("\ufeff")).data.eval_results
    return {(one.metric_type, one.metric_config): one.metric_value for one in results}


@pytest.mark.parametrize("kind", CARDS)
def test_each_groups_figures_are_added_and_every_other_line_stays(tmp_path, kind):
    (tmp_path / "README.md").write_bytes(CARDS[kind].encode())
    carded(tmp_path, audited(tmp_path, {"A": 60, "no": 50}))
    result = audited(tmp_path, {"A": 60, "no": 30})
    _, text = carded(tmp_path, result)
    found = figures(text)
    assert (found["selection_rate", "g=no"], found["selection_rate", "overall"]) == (0.3, 0.45)
    assert len(found) == 3 + ("loss" in CARDS[kind]) and carded(tmp_path, result)[1] == text
    assert set(CARDS[kind].splitlines(keepends=True)) <= set(text.splitlines(keepends=True))
    assert ".pdf" not in text and not list(tmp_path.glob("*.pdf"))


def test_a_group_that_the_public_edition_withholds_is_not_in_it(tmp_path):
    rows = selections(A=(60, 100), B=(50, 100), C=(40, 90), D=(1, 2))
    assert ("selection_rate", "g=D") not in figures(carded(tmp_path, run(tmp_path, rows, gate()))[1])


@pytest.mark.parametrize(
    "matter", ["---\na: [\n---\n", "---\nmodel-index: 3\n---\n", "---\n- a\n---\n", "---\na: 1\n"]
)
def test_broken_front_matter_is_left_as_it_is(tmp_path, matter):
    (tmp_path / "README.md").write_text(matter)
    done, text = carded(tmp_path, audited(tmp_path, {"A": 60, "B": 30}))
    assert (done.code, text) == (2, matter) and "front matter" in done.err


def test_an_earlier_runs_pdf_does_not_stay_beside_the_card(tmp_path):
    carded(tmp_path, audited(tmp_path, {"A": 60, "B": 60}), "--pdf")
    assert list(tmp_path.glob("*.pdf"))
    carded(tmp_path, audited(tmp_path, {"A": 60, "B": 30}))
    assert not list(tmp_path.glob("*.pdf"))
