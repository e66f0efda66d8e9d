"""A pay audit from its preset to the page that is filed, and the files to read. The data is synthetic."""

import csv
import io
import re

import pypdf
import pytest

import audit
from tests.helpers import CONFIGS, finding, lay_out, run
from tests.support import command

MEN = {"attributes": {"sex": {"reference": "M"}}, "outcomes": {"pay": "pay"}}
# Women get 5% less in a, 4% less in b, and 5% more in c.
JOBS = "job,sex,pay\n" + "".join(
    f"{job},M,90 *20\n{job},M,110 *20\n{job},F,{mean - 10} *20\n{job},F,{mean + 10} *20\n"
    for job, mean in (("a", 95), ("b", 96), ("c", 105))
)


def filed(result, folder):
    audit.write(result, folder, ["statutory"])
    reader = pypdf.PdfReader(folder / "statutory.pdf")
    assert not reader.attachments and (folder / "statutory.html").exists()
    return [" ".join(page.extract_text().split()) for page in reader.pages]


def test_five_percent_either_way_is_marked_under_the_directive(tmp_path):
    result = run(tmp_path, JOBS, MEN | {"extends": "eu_pay_transparency", "segments": ["job"]})
    breaches = [finding(result, {"sex": "F"}, segment={"job": job}).breach for job in "abc"]
    (page,) = filed(result, tmp_path)
    assert breaches == [True, False, True] and page.count("5% or more") == 2
    assert "job a 5.0%" in page and "job b 4.0%" in page and "job c −5.0%" in page


def test_the_uk_report_has_no_verdict_and_leads_with_its_gap(tmp_path):
    result = run(
        tmp_path,
        JOBS,
        MEN | {"extends": "uk_gender_pay_gap", "data": {"path": "data.csv", "where": "job = 'a'"}},
    )
    assert result.verdict == "none" and "paid 5.0% less" in result.headline


def test_local_law_144s_page_has_its_tables_and_no_to_do_list(tmp_path):
    pages = filed(audit.run(CONFIGS / "hiring.yaml"), tmp_path)
    text = " ".join(pages)
    assert len(pages) <= 2 and "Impact ratio" in text and "too few applicants" in text
    assert not [word for word in ("What to do", "config", "●", "Worse off") if word in text]


def test_what_the_page_lacks_is_told_to_its_maker_only(tmp_path):
    config = {"extends": "nyc_ll144", "prediction": "p", "attributes": ["sex", "race"]}
    result = run(tmp_path, "sex,race,p\nF,X,1\nF,X,0\nM,X,1", config)
    with pytest.warns(UserWarning, match=r"data\.description and model\.in_use_since"):
        assert "Not stated." in filed(result, tmp_path)[0]


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"attributes": ["sex"]}, "needs the men as a reference"),
        ({"attributes": {"sex": {"reference": "F"}}}, "Name the men"),
        ({"outcomes": {"pay": {"column": "pay", "cap": 100}}}, "Remove cap"),
        ({"outcomes": {}}, "needs an outcome `pay`"),
        ({"extends": ["uk_gender_pay_gap", "eu_pay_transparency"]}, "its own config"),
    ],
)
def test_a_config_that_would_file_a_wrong_figure_is_refused(tmp_path, keys, told):
    with pytest.raises(audit.AuditError, match=told):
        run(tmp_path, JOBS, MEN | {"extends": "uk_gender_pay_gap"} | keys)


def test_the_statutory_format_without_a_law_is_refused_before_the_data_is_read(tmp_path):
    lay_out(tmp_path, None, MEN)
    done = command(tmp_path, "run", "config.yaml", "--formats", "statutory")
    assert done.code == 2 and "uk_gender_pay_gap" in done.err


def staff(better):
    """Pay is 100 and 10 for each year. Each woman's is 5 worse, and that of =F7 is 45 worse."""
    way = 1 if better == "higher" else -1
    rows = [
        f"={sex}{n},{sex},{n % 5},{100 + 10 * (n % 5) - way * (sex == 'F') * (5 + 40 * (n == 7))}"
        for sex in "FM"
        for n in range(40)
    ]
    config = MEN | {
        "data": {"path": "data.csv", "id": "id"},
        "outcomes": {"pay": {"column": "pay", "better": better, "unit": "$"}},
        "rules": [{"metric": "pay", "max_difference": 2, "adjust": ["years"]}],
    }
    return "\n".join(["id,sex,years,pay", *rows]), config


@pytest.mark.parametrize(("better", "actual"), [("higher", 75), ("lower", 165)])
def test_review_lists_who_falls_furthest_short_and_no_report_names_them(tmp_path, better, actual):
    lay_out(tmp_path, *staff(better))
    done = command(tmp_path, "review", "config.yaml", "--limit", "3")
    first, *others = csv.DictReader(io.StringIO(done.out.removeprefix("\ufeff")))
    assert first == {"id": "'=F7", "rule": "pay", "group": "F", "actual": f"{actual}.0", "expected": "120.0"}
    assert (done.code, [one["group"] for one in others]) == (0, ["F", "F"])
    command(tmp_path, "run", "config.yaml", "--out", "out", "--formats", "json,csv,html")
    assert not [path for path in (tmp_path / "out").iterdir() if re.search(r"=F7\b", path.read_text("utf-8"))]


def test_the_report_says_what_closing_the_gap_would_cost(tmp_path):
    audit.write(run(tmp_path, *staff("higher")), tmp_path, ["html"])
    assert "$6.00 in pay for each of 40 cases, or $240.00" in (tmp_path / "report.html").read_text(
        "utf-8"
    )  # 40 × 5 + 40


def test_review_of_decisions_lists_the_declined_who_were_likeliest_to_be_approved(tmp_path):
    done = command(tmp_path, "review", CONFIGS / "mortgages.yaml")
    listed = list(csv.DictReader(io.StringIO(done.out.removeprefix("\ufeff"))))
    expected = [float(one["expected"]) for one in listed]
    assert {(one["group"], one["actual"]) for one in listed} == {("Black", "0.0")}
    assert len(listed) == 20 and expected == sorted(expected, reverse=True) and expected[0] > 0.9


@pytest.mark.parametrize(("lacking", "told"), [("data", "data.id"), ("rules", "adjust")])
def test_review_says_what_it_needs(tmp_path, lacking, told):
    rows, config = staff("higher")
    lay_out(tmp_path, rows, {key: value for key, value in config.items() if key != lacking})
    done = command(tmp_path, "review", "config.yaml")
    assert done.code == 2 and told in done.err


def test_empty_rows_are_not_people_without_a_bonus(tmp_path):
    (tmp_path / "staff.csv").write_text("sex,bonus\nF,10\nF,\nM,5\nM,5\n,\n,\n")
    config = {"attributes": ["sex"], "outcomes": {"got": {"column": "bonus", "receipt": "share"}}}
    result = audit.run(config, tmp_path / "staff.csv")
    assert (result.data.rows, result.overall.metrics["got"].value) == (4, 75)
