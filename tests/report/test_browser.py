"""The HTML in Chromium. A page is loaded once and resized, and axe reads only the small ones."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import ROOT
from tests.report.results import RESULTS, page_of

pytestmark = pytest.mark.slow

WIDTHS = (1280, 375)
# The words of charts that are clipped or lie over each other, and whatever is wider than the window.
FAULTS = """async () => {
    await document.fonts.ready;
    const ink = label => {
        const range = document.createRange();
        range.selectNodeContents(label);
        return range.getBoundingClientRect();
    };
    const meet = (a, b) => a.right > b.left && b.right > a.left && Math.abs(a.top - b.top) < 0.6 * a.height;
    const shown = selector => [...document.querySelectorAll(selector)].filter(one => one.checkVisibility());
    const outside = box => box.left < -1 || box.right > innerWidth + 1;
    const charts = shown('.chart > div, .axis > div');
    const labels = charts.flatMap(chart => {
        const own = [...chart.children], boxes = own.map(ink);
        return own.filter((_, i) => outside(boxes[i]) || boxes.slice(0, i).some(box => meet(box, boxes[i])));
    });
    const wide = shown('main tbody :is(th, td), main p, main img').filter(one => outside(ink(one)));
    return {charts: charts.length, faults: [...labels, ...wide].map(one => one.textContent)};
}"""


@pytest.fixture(scope="module")
def page():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "These tests need Chromium. `make test-slow` installs it."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"]).new_page()


def show(page, name, unfolded=True):
    markup = page_of(RESULTS[name]())
    page.set_content(markup.replace("<details>", "<details open>") if unfolded else markup)


def at_each_width(page):
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 700})
        yield width


@pytest.mark.parametrize("name", ["monthly", "waived and changed"])
def test_axe_finds_nothing(page, name):
    show(page, name, unfolded=name == "monthly")
    page.evaluate((ROOT / ".tools" / "axe.min.js").read_text(encoding="utf-8"))
    for _ in at_each_width(page):
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(found => found.violations)")
        assert not [(found["id"], found["nodes"][0]["html"][:200]) for found in violations]


@pytest.mark.parametrize("name", ["long names", "odd names", "monthly", "regression", "scores", "hiring"])
def test_nothing_is_clipped_overlaps_or_scrolls_sideways(page, name):
    show(page, name, unfolded=name != "long names")
    for width in at_each_width(page):
        found = page.evaluate(FAULTS)
        assert found["charts"] and not found["faults"]
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_phone_shows_the_headline_at_once_and_the_table_filters_with_no_script(page):
    page.set_viewport_size({"width": 375, "height": 667})
    show(page, "compas", unfolded=False)
    box = page.locator(".headline").bounding_box()
    assert box["y"] + box["height"] < 667 and not page.locator("script").count()
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    rows = page.locator("main tbody tr:visible")
    every = rows.count()
    page.locator(".narrowing input").first.check()
    assert 0 < rows.count() < every
