import hashlib
import io
import json
import re
import subprocess
import sys

import pypdf
import pytest

import audit
from audit.report.formats import render
from tests.helpers import CONFIGS, cli, run, selections
from tests.report.results import LONG_NAMES, RESULTS, audited
from tests.support import PARITY

pytestmark = pytest.mark.slow


def pdf_of(result):
    return pypdf.PdfReader(io.BytesIO(render(result, ["pdf"])["report.pdf"]))


def text_of(page):
    return " ".join(page.extract_text().split())


def test_page_one_answers_and_the_file_is_fit_for_an_archive():
    pdf = pdf_of(RESULTS["compas"]())
    first, root = text_of(pdf.pages[0]), pdf.trailer["/Root"]
    for expected in (
        "Fail",
        "805 of 1,795",
        "Also worse off",
        "Bear in mind",
        f"1 / {len(pdf.pages)}",
    ):
        assert expected in first
    assert text_of(pdf.pages[1]).startswith("Scorecard")  # the summary is one page
    assert len(pdf.pages) <= 12 and pdf.outline and "/StructTreeRoot" in root
    assert b'conformance="A"' in root["/Metadata"].get_data() and b'part="3"' in root["/Metadata"].get_data()
    assert json.loads(pdf.attachments["audit.json"][0])["verdict"] == "fail"
    assert not any(page.images for page in pdf.pages)  # the charts are vectors
    digest = hashlib.sha256((CONFIGS / "data" / "compas.csv").read_bytes()).hexdigest()
    assert digest in text_of(pdf.pages[-1])


def test_render_gives_the_bytes_of_the_run_in_another_process(tmp_path):
    audit.write(RESULTS["monthly"](), tmp_path)
    (tmp_path / "matplotlibrc").write_text("lines.scale_dashes: False\npath.sketch: (1, 100, 2)\nsvg.id: own")
    assert cli(tmp_path, "render", "audit.json", "--out", "again").returncode == 0
    for name in ("report.html", "report.pdf"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_long_lists_are_cut_worst_first_and_say_so():
    result = audited(LONG_NAMES[:33], 10_000, rules=[{"metric": "recall", "min_ratio": 0.8}])
    text = " ".join(map(text_of, pdf_of(result).pages))
    worst = min(result.findings, key=lambda finding: finding.value)
    assert "The HTML report has" in text and f"{worst.cases.count} of {worst.cases.total}" in text


def test_a_character_that_no_font_has_gives_a_visible_note():
    with pytest.warns(UserWarning, match="No installed font has 2 characters"):
        pdf = pdf_of(audited(["A", "B\ue000", "C\U00016b00"]))  # private use, and Pahawh Hmong
    text = " ".join(map(text_of, pdf.pages))
    assert "Missing characters" in text_of(pdf.pages[0]) and "B[U+E000]" in text and "C[U+16B00]" in text


def test_paper_and_attachment_are_as_configured_and_nothing_is_fetched(tmp_path):
    secret = tmp_path / "private.css"
    secret.write_text("h1::after { content: 'leaked' }")
    (tmp_path / "own.css").write_text(
        f"@import '{secret.as_uri()}'; h2 {{ background: url('{secret.as_uri()}') }}"
    )
    (tmp_path / "logo.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="{secret.as_uri()}" '
        'width="9" height="9"/></svg>'
    )
    report = {
        "paper": "letter",
        "attach_result": False,
        "stylesheet": tmp_path / "own.css",
        "logo": tmp_path / "logo.svg",
    }
    result, opened = audited(list("AB"), report=report), []
    sys.addaudithook(
        lambda event, args: (
            opened.append(args[0]) if event == "open" and "private.css" in str(args[0]) else None
        )
    )
    pdf = pdf_of(result)
    assert not opened and not pdf.attachments and pdf.pages[0].mediabox.width == 612


def test_a_right_to_left_name_stays_on_its_side_of_its_figure(tmp_path):
    config = {"prediction": "p", "attributes": {"g": {"reference": "עברית"}}, "rules": [PARITY]}
    result = run(tmp_path, selections(**{"עברית": (60, 100), "עולים": (20, 100)}), config)
    (tmp_path / "report.pdf").write_bytes(render(result, ["pdf"])["report.pdf"])
    boxes = subprocess.check_output(
        ["pdftotext", "-bbox", "-l", "1", "report.pdf", "-"], cwd=tmp_path, text=True
    )
    found = re.findall(r'xMin="([\d.]+)" yMin="([\d.]+)"[^>]*>([^<]*)<', boxes)
    placed = [(float(x), float(y), text.strip("\u200e")) for x, y, text in found]
    _, line, _ = next(word for word in placed if word[2] == "where")
    sentence = [text for _, _, text in sorted(word for word in placed if abs(word[1] - line) < 4)]
    # "where g is NAME, against 60.0%": unmarked, what follows would stand to the left of the name.
    name = next(at for at, text in enumerate(sentence) if re.search("[א-ת]", text))
    assert sentence.index("where") < name < sentence.index("against")
