import html
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import audit
from audit.report.formats import render
from tests.helpers import ROOT, run, selections
from tests.report.results import ODD_NAMES, RESULTS, audited

# The smallest PNG there is: one pixel.
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
CLIPPED_OR_OVERLAPPING = """async () => {
    await document.fonts.ready;
    const ink = label => {
        const range = document.createRange();
        range.selectNodeContents(label);
        return range.getBoundingClientRect();
    };
    const meet = (a, b) => a.right > b.left && b.right > a.left && Math.abs(a.top - b.top) < 12;
    return [...document.querySelectorAll('.chart')].flatMap(chart => {
        const frame = chart.getBoundingClientRect();
        const labels = [...chart.querySelectorAll(':scope > div > div')], boxes = labels.map(ink);
        const clipped = box => box.left < frame.left - 1 || box.right > frame.right + 1;
        const faulty = (_, i) => clipped(boxes[i]) || boxes.slice(0, i).some(box => meet(box, boxes[i]));
        return labels.filter(faulty).map(label => label.textContent);
    });
}"""


def page_of(result):
    return render(result, ["html"])["report.html"].decode()


def words_of(result):
    body = page_of(result).partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "These tests need Chromium. `make test` installs it."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.mark.parametrize("name", RESULTS)
def test_every_kind_of_result_renders_in_words(name):
    result = RESULTS[name]()
    page, words = page_of(result), words_of(result)
    assert not re.search(
        r"\b(nan|inf|None|False|True)\b(?! (positive|negative|discovery))|_rate\b",
        words,
    )
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    assert all(source.startswith("data:") for source in re.findall(r'(?:src=|url\()"([^"]*)"', page))
    assert all(len(alt) > 10 for alt in re.findall(r'<img [^>]*alt="([^"]*)"', page))


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", ["compas", "scores", "odd names", "waived and changed", "incomplete"])
def test_axe_finds_nothing_and_nothing_sticks_out(browser, name, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_content(page_of(RESULTS[name]()))
    page.evaluate("document.querySelector('details').open = true")
    page.evaluate((ROOT / ".tools" / "axe.min.js").read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    assert not [(found["id"], found["nodes"][0]["html"][:200]) for found in violations]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


@pytest.mark.parametrize("name", ["long names", "compas", "monthly", "regression", "scores"])
def test_no_words_of_a_chart_overlap_or_are_clipped(browser, name):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_content(page_of(RESULTS[name]()))
    faults = page.evaluate(CLIPPED_OR_OVERLAPPING)
    assert page.locator(".chart > div > div").count() > 50 and not faults
    page.close()


def test_names_stay_text():
    result = RESULTS["odd names"]()
    assert all(name in words_of(result) for name in [*ODD_NAMES, "<b>Title</b>"])
    assert "<script" not in page_of(result)


def test_a_figure_near_its_limit_shows_its_side(tmp_path):
    config = {
        "prediction": "p",
        "attributes": {"g": {"reference": "A"}},
        "rules": [{"metric": "selection_rate", "min_ratio": 0.8}],
    }
    assert "0.7996" in words_of(run(tmp_path, selections(A=(2500, 2500), B=(1999, 2500)), config))


@pytest.mark.parametrize(
    ("positive_is", "words"),
    [("adverse", "wrongly flagged"), ("favorable", "wrongly selected"), (None, "wrongly marked as positive")],
)
def test_errors_are_worded_by_what_a_positive_means(positive_is, words):
    assert words in words_of(audited(list("AB"), positive_is=positive_is))


def test_an_overridden_policy_is_on_the_first_screen():
    result = audited(
        list("AB"), extends="predictive_parity", rules=[{"metric": "precision", "min_ratio": 0.5}]
    )
    summary = words_of(result).partition("Rules by attribute")[2].partition("Who is in the data")[0]
    assert "Overridden policy" in summary and "min_ratio: 0.8" in summary and "min_ratio: 0.5" in summary


def test_local_law_144_tables_hold_what_must_be_published(tmp_path):
    config = {
        "extends": "nyc_ll144",
        "prediction": "p",
        "attributes": {"sex": {}, "race": {"values": {"X": [], "Y": [], "Rare": [], "Absent": []}}},
        "min_group_share": 0.02,
        "report": {"exclusion_reason": "Too few."},
    }
    rows = "sex,race,p\nM,X,1 *50\nM,X,0 *50\nF,Y,1 *30\nF,Y,0 *70\nF,Rare,1\n,X,1 *7"
    words = words_of(run(tmp_path, rows, config))
    for expected in (
        "M X 100 50 50.0% 1.00",
        "F Y 100 30 30.0% ! 0.60",
        "F Rare 1 1 100.0% Excluded",
        "M Absent 0 0 n/a n/a",
    ):
        assert expected in words
    assert "not in this table: 7" in words and "Too few." in words and "preparation for a bias audit" in words
    config["report"]["auditor"] = "An independent firm"
    assert "preparation" not in words_of(run(tmp_path, rows, config))


def test_a_stored_result_carries_its_logo_and_stylesheet(tmp_path):
    (tmp_path / "logo.png").write_bytes(PIXEL)
    (tmp_path / "own.css").write_text("h1 { color: teal } </style><script>")
    result = audited(
        list("AB"),
        report={"logo": tmp_path / "logo.png", "stylesheet": tmp_path / "own.css", "metrics": ["mcc"]},
    )
    (stored,) = audit.write(result, tmp_path / "out", ["json"])
    (tmp_path / "logo.png").unlink()
    (tmp_path / "own.css").unlink()
    page = page_of(audit.load(stored))
    assert "data:image/png;base64,iVBOR" in page and "color: teal" in page and "</style><script>" not in page
    assert "Matthews correlation" in page and "F1 score" not in page
