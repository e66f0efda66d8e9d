"""What laws, PDF/A and other systems ask of the product."""

import io
import subprocess

import numpy as np
import pandas as pd
import pypdf
import pytest
from PIL import Image

import audit
from audit.report.formats import render
from tests.helpers import ROOT, run, selections
from tests.support import at, gate, of_100


def test_local_law_144_sets_aside_only_what_it_may(tmp_path):
    rows = "sex,race,p\nF,A,1 *30\nF,A,0 *30\nM,B,1 *30\nM,B,0 *30"
    config = {"extends": "nyc_ll144", "prediction": "p", "attributes": ["sex", "race"]}
    assert run(tmp_path, rows, config | {"min_group_share": 0.02}).verdict == "none"
    with pytest.raises(audit.AuditError, match="under 2%"):
        run(tmp_path, rows, config | {"min_group_share": 0.021})


def test_the_four_fifths_notice_names_both_grounds(tmp_path):
    config = {"extends": "four_fifths", "prediction": "p", "positive_is": "favorable", "attributes": ["g"]}
    notice = run(tmp_path, selections(A=(30, 60), B=(30, 60)), config).config.report.notices["four_fifths"]
    assert "special recruiting" in notice.text and "only" not in notice.text


def test_ids_that_differ_in_case_are_different_people(tmp_path):
    ids = [("A", "x1"), ("A", "X1"), ("B", " x1"), ("B", "7"), ("B", "7.0")]
    rows = "g,who,p\n" + "".join(f"{g},{who},{p} *9\n" for g, who in ids for p in "01")
    assert run(tmp_path, rows, gate(data={"path": "data.csv", "cluster": "who"})).data.clusters == 3


def test_a_print_shops_logo_is_printed_in_rgb(tmp_path):
    Image.new("CMYK", (60, 30), (0, 255, 255, 0)).save(tmp_path / "logo.jpg")
    result = run(tmp_path, of_100(A=60, B=30), gate(report={"logo": "logo.jpg"}))
    (logo,) = pypdf.PdfReader(io.BytesIO(render(result, ["pdf"])["report.pdf"])).pages[0].images
    assert logo.image.mode == "RGB" and logo.image.getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=3)


def test_a_checkout_needs_no_symbolic_link():
    listed = subprocess.run(["git", "ls-files", "--stage"], cwd=ROOT, capture_output=True, text=True).stdout
    assert listed and not [line for line in listed.splitlines() if line.startswith("120000")]


def test_two_runs_on_the_same_data_agree_to_the_last_digit(tmp_path):
    dice, rows = np.random.default_rng(3), 500_000
    frame = pd.DataFrame({"g": dice.choice(["A", "B"], rows), "x": dice.lognormal(size=rows)})
    frame.to_parquet(tmp_path / "data.parquet", row_group_size=20_000)
    config = {"data": str(tmp_path / "data.parquet"), "attributes": ["g"], "outcomes": {"pay": "x"}}
    with at("2026-01-01T00:00:00Z"):
        assert len({audit.run(config).model_dump_json() for _ in range(4)}) == 1
