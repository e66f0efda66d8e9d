import re

import pytest
import yaml

import audit
from tests.helpers import CONFIGS, run, selections
from tests.report.results import ODD_NAMES, RESULTS, audited, page_of, page_one, text_in, words_of

# The smallest PNG there is: one pixel.
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


@pytest.mark.parametrize("name", RESULTS)
def test_every_kind_of_result_renders_in_words(name):
    result = RESULTS[name]()
    page = page_of(result)
    words = text_in(page.partition("<main>")[2])
    assert not re.search(
        r"\b(nan|inf|None|False|True)\b(?! (positive|negative|discovery|omission))|_rate\b",
        words,
    )
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    assert all(source.startswith("data:") for source in re.findall(r'(?:src=|url\()"([^"]*)"', page))
    assert all(len(alt) > 10 for alt in re.findall(r'<img [^>]*alt="([^"]*)"', page))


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


@pytest.mark.parametrize(("positive_is", "heading"), [("favorable", "worse off"), (None, "differs")])
def test_nobody_is_worse_off_until_the_config_says_what_is_good(positive_is, heading):
    words = words_of(audited(list("ABC"), positive_is=positive_is))
    assert heading in words.lower() and ("No direction" in words) == (positive_is is None)
    assert positive_is or "worse off" not in words.replace("nobody is called worse off", "").lower()


def test_an_overridden_policy_is_on_the_first_screen():
    result = audited(
        list("AB"), extends="predictive_parity", rules=[{"metric": "precision", "min_ratio": 0.5}]
    )
    summary = page_one(result)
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
        "F Y 100 30 30.0% ● 0.60",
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
    assert "Matthews correlation" in page


def test_statutory_tables_are_not_adjusted_count_unknowns_and_come_per_segment(tmp_path):
    config = {
        "extends": "nyc_ll144",
        "data": {
            "path": "data.csv",
            "test_data": {"reason": "A new tool.", "method": "Past résumés, rescored."},
        },
        "prediction": "p",
        "attributes": ["sex", "race"],
        "segments": ["job"],
        "rules": [{"name": "alike", "metric": "favorable_rate", "min_ratio": 0.8, "control": "job"}],
    }
    # Within each job the sexes fare alike. Overall it is 26 in 100 against 74.
    rows = (
        "sex,race,job,p\nM,X,a,1 *72\nM,X,a,0 *18\nF,X,a,1 *8\nF,X,a,0 *2\n"
        "M,X,b,1 *2\nM,X,b,0 *8\nF,X,b,1 *18\nF,X,b,0 *72\nUnknown,X,a,1 *9\n,X,b,0 *4"
    )
    tables = words_of(run(tmp_path, rows, config)).partition("Selection rates and impact ratios")[2]
    whole, first, second = re.split("Where job is [ab] Sex categories", tables)
    assert "F 100 26 26.0% ● 0.35" in whole and "not in this table: 13." in whole
    assert "X 213 109 51.2% n/a" in whole or "X 213 109 51.2% 1.00" in whole
    assert "F 10 8 80.0% 1.00" in first and "not in this table: 9." in first
    assert "F 90 18 20.0% 1.00" in second and "not in this table: 4." in second
    assert "A new tool." in whole and "Past résumés, rescored." in whole


def test_the_auditor_the_signers_and_the_actions_are_printed():
    report = {
        "auditor": "An audit firm",
        "sign_off": [{"role": "Model owner", "date": "2026-03-01"}],
        "actions": [{"what": "Retrain the model", "owner": "Data science", "due": "2999-06-30"}],
    }
    result = audited(list("AB"), report=report)
    assert "Auditor: An audit firm" in page_one(result)
    assert "Retrain the model (Data science, by 2999-06-30)" in page_one(result)
    assert "Auditor An audit firm Model owner 2026-03-01" in words_of(result)


def test_every_chart_of_cut_offs_shows_the_cost():
    config = yaml.safe_load((CONFIGS / "scores.yaml").read_text(encoding="utf-8"))
    words = words_of(audit.run(config | {"data": str(CONFIGS / "data" / "scores.csv"), "alternatives": None}))
    assert "within the limit, at a cost" in words and "Rightly selected Wrongly selected" in words
