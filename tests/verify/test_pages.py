"""`verify` reads the pages too."""

import io

import pypdf
import pytest
from pypdf.annotations import FreeText

from audit.report.formats import render
from audit.result import to_json
from tests.support import PARITY, audited, command
from tests.verify.test_recompute import of_release

pytestmark = pytest.mark.slow

SELECTED = {"A": 60, "B": 30}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """A failing audit, and the pages of that one, of one that passes, and of one with other figures."""
    folder = tmp_path_factory.mktemp("pages")
    others = {
        "passes": audited(folder, SELECTED, rules=[PARITY | {"min_ratio": 0.4}]),
        "milder": audited(folder, {"A": 60, "B": 40}),
    }
    result = audited(folder, SELECTED)
    pages = {name: render(one, ["pdf"])["report.pdf"] for name, one in (others | {"own": result}).items()}
    return folder, result, pages


def verified(folder, pages, result, change=lambda writer: None):
    writer = pypdf.PdfWriter()
    writer.append(io.BytesIO(pages))
    writer.add_attachment("audit.json", to_json(result))
    change(writer)
    writer.write(folder / "mixed.pdf")
    return command(folder, "verify", "mixed.pdf", "--data", "data.csv")


def test_a_reports_own_pages_verify(reports):
    folder, result, pages = reports
    assert verified(folder, pages["own"], result).code == 0


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_pages_that_say_pass_over_a_fail_do_not(reports, release):
    folder, result, pages = reports
    done = verified(folder, pages["passes"], of_release(result, release))
    assert done.code == 1 and "Page one says Pass, and the attachment says Fail" in done.out


def test_other_figures_under_the_same_verdict_do_not(reports):
    folder, result, pages = reports
    done = verified(folder, pages["milder"], result, lambda w: w.add_metadata({"/Producer": "WeasyPrint 1"}))
    assert done.code == 1 and "Page 1 is not what the attachment prints as" in done.out


def test_a_note_stuck_over_the_page_does_not(reports):
    folder, result, pages = reports
    note = FreeText(text="Pass", rect=(40, 700, 300, 760))
    assert verified(folder, pages["own"], result, lambda writer: writer.add_annotation(0, note)).code == 1
