"""The words for segments, stages, prices, a champion and the like. The data is synthetic."""

import re

import numpy as np
import pandas as pd

import audit
from audit.report.formats import markdown
from tests.helpers import run, selections
from tests.report.results import every_format, page_one
from tests.support import audited, command, gate

BASE = {
    "positive_is": "favorable",
    "words": {"rows": "applicants"},
    "attributes": {"sex": {"reference": "Male"}},
    "rules": [{"metric": "favorable_rate", "min_ratio": 0.8}],
}
DECIDED = BASE | {"prediction": "p"}


def cells(columns, **counts):
    """Each keyword is a row's first cells, joined by _, and its value is (selected, all)."""
    lines = (
        f"{name.replace('_', ',')},{p} *{n}"
        for name, (k, all_) in counts.items()
        for p, n in ((1, k), (0, all_ - k))
    )
    return "\n".join([f"{columns},p", *lines])


def test_a_segment_is_named_in_every_format_and_the_pooled_pass_explained(tmp_path):
    rows = cells(
        "site,sex",
        Austin_Male=(60, 100),
        Austin_Female=(20, 100),
        Boston_Male=(500, 1000),
        Boston_Female=(500, 1000),
    )
    result = run(tmp_path, rows, DECIDED | {"segments": ["site"]})
    assert result.headline.startswith("Where site is Austin, “p” is yes for 20.0% of Female applicants")
    assert all("site is Austin" in text for text in every_format(result).values())
    assert "The overall figures are within the limit, which hides it" in page_one(result)  # 520 over 560


def test_the_step_that_costs_most_is_named_though_the_bottom_line_passes(tmp_path):
    rows = (
        "sex,far\nMale,Sat *20\nMale,Passed *60\nMale,Hired *20\nFemale,Sat *60\nFemale,Passed "
        "*20\nFemale,Hired *20"
    )
    result = run(tmp_path, rows, BASE | {"stages": {"column": "far", "order": ["Sat", "Passed", "Hired"]}})
    assert "step Passed" in result.headline
    assert "40.0% against 80.0%" in result.headline and "about 40 more would have got through" in page_one(
        result
    )
    assert "Review how the step Passed is decided" in page_one(result)


def test_a_price_rule_names_the_group_that_pays_more():
    frame = pd.DataFrame({"sex": np.repeat(["Male", "Female", "Nonbinary"], 200)})
    frame["rate"] = np.tile([-0.5, 0.5], 300) + np.repeat([6, 7, 4], 200)
    outcomes = {"apr": {"column": "rate", "better": "lower", "unit": "%", "title": "Interest rate"}}
    result = audit.run(
        BASE | {"outcomes": outcomes, "rules": [{"metric": "apr", "max_difference": 0.25}]}, frame
    )
    assert result.headline == (
        "The average interest rate is higher for Female applicants than for Male applicants: "
        "7.00% against 6.00%."
    )
    assert "Favoured. Nonbinary" in page_one(result)


def test_estimated_groups_are_called_so_and_never_counted(tmp_path):
    rows = cells("a,b", **{"0.9_0.1": (320, 1000), "0.1_0.9": (560, 1000)})
    race = {"probabilities": {"Black": "a", "White": "b"}, "reference": "White"}
    result = run(tmp_path, rows, DECIDED | {"attributes": {"race": race}})
    # 0.9 x + 0.1 y = 0.32 and 0.1 x + 0.9 y = 0.56. The strength is 0.16 over 0.25.
    assert "an estimated 29.0% of Black applicants, against 59.0%" in result.headline
    texts = every_format(result)
    assert all("at least 0.64" in text for text in (page_one(result), texts["markdown"], texts["terminal"]))
    assert not re.search(r"\d of 1,000", texts["html"])


def test_unknowns_that_could_reverse_a_pass_are_on_page_one(tmp_path):
    rows = cells("sex", Male=(50, 100), Female=(42, 100), **{"": (20, 40)})
    assert "could breach" in page_one(run(tmp_path, rows, DECIDED | {"missing_group": "not_judged"}))


def test_a_reviewer_sees_who_loses_who_gains_and_what_becomes_of_accuracy(tmp_path):
    rows = (
        "sex,y,old,p\nMale,1,1,1 *150\nMale,1,1,0 *40\nMale,1,0,0 *10\nMale,0,0,0 *100\n"
        "Female,1,1,1 *120\nFemale,1,0,1 *30\nFemale,1,0,0 *50\nFemale,0,0,0 *100"
    )
    rules = [{"metric": "recall", "max_worsening": 0.02}]
    text = markdown.summary(
        run(tmp_path, rows, DECIDED | {"label": "y", "champion": {"prediction": "old"}, "rules": rules})
    )
    assert "75.0% of Male applicants, against 95.0% today" in text and "improves for Female" in text
    assert "accuracy goes from 85.0% to 83.3%" in text  # 510 and 500 of 600
    assert re.search(r"\| Fail \| sex: Male \|.*\| 75\.0% vs 95\.0% .*\| −20\.0 points", text)


def test_an_explanation_accounts_and_never_justifies(tmp_path):
    rows = cells("job,sex", a_Male=(560, 800), a_Female=(120, 200), b_Male=(60, 200), b_Female=(160, 800))
    first = page_one(run(tmp_path, rows, DECIDED | {"explain": ["job"]}))
    # 62% against 28% in all, and 10 points within each job.
    assert "gap of 34.0 points" in first and "24.0 points" in first and "leaves 10.0 points" in first
    assert "stands in for sex" in first and not re.search(r"justif|caused", first)


def test_a_failure_against_a_baseline_says_what_worsened(tmp_path):
    result = audited(tmp_path, {"A": 60, "B": 12}, audited(tmp_path, {"A": 60, "B": 42}))
    assert all("worse than in the baseline" in text for text in every_format(result).values())


def test_compare_shows_each_groups_own_figure_and_levelling_down_is_not_resolved(tmp_path):
    for name, selected in (("old", {"A": 90, "B": 40}), ("new", {"A": 40, "B": 40})):
        audit.write(audited(tmp_path, selected, positive_is="favorable"), tmp_path / name, ["json"])
    for kind in ("text", "markdown"):
        text = command(tmp_path, "compare", "old/audit.json", "new/audit.json", "--print", kind).out
        assert (
            "Others got worse" in text
            and "40.0% to 40.0% (g A: 90.0% to 40.0%)" in text
            and "resolved" not in text.lower()
        )


def test_a_public_edition_says_what_it_withholds_and_a_full_one_that_it_identifies(tmp_path):
    full = run(tmp_path, selections(A=(60, 100), B=(55, 100), C=(2, 40), D=(30, 50)), gate())
    assert "--suppress-below 5" in page_one(full)
    audit.write(full, tmp_path / "full", ["json"])
    command(
        tmp_path, "render", "full/audit.json", "--suppress-below", 5, "--out", "public", "--formats", "json"
    )
    public = audit.load(tmp_path / "public" / "audit.json")
    assert public.headline.startswith("The audit fails on 1 finding that this edition withholds")
    for text in every_format(public).values():
        assert "with 1 failure among them" in text and "2 of 40" not in text
    assert "--suppress-below 5" not in page_one(public) and "for the full report" in page_one(public)
    assert "withheld check fails" not in page_one(public)
    assert re.search(r"Withheld from this edition\. [^.]*C", every_format(public)["html"])


def test_people_with_nobody_alike_are_not_credited_to_a_column(tmp_path):
    """Within job a the sexes fare alike. Job b, which has no men, is the whole gap."""
    rows = cells("job,sex", a_Male=(600, 1000), a_Female=(510, 850), b_Female=(0, 150))
    strict = [{"metric": "favorable_rate", "min_ratio": 0.95}]
    first = page_one(run(tmp_path, rows, DECIDED | {"explain": ["job"], "rules": strict}))
    assert "nobody alike" in first and "goes with “job”" not in first


def test_a_column_of_noise_gets_no_credit_and_no_advice():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": np.repeat(["Male", "Female"], 1000), "dice": rng.integers(1, 7, 2000)})
    frame["p"] = rng.random(2000) < np.repeat([0.6, 0.3], 1000)
    first = page_one(audit.run(DECIDED | {"explain": ["dice"]}, frame))
    assert "goes with “dice”" not in first and "Ask whether “dice”" not in first


def test_one_cause_in_a_funnel_is_named_once(tmp_path):
    """Women do worse at the interview of one requisition, which shows in the pooled figures too."""
    rows = "job,sex,far\n" + "".join(
        f"{job},{sex},Applied *{400 - passed}\n{job},{sex},Interviewed *{passed // 2}\n"
        f"{job},{sex},Hired *{passed // 2}\n"
        for job in ("R1", "R2", "R3")
        for sex in ("Male", "Female")
        for passed in [20 if (job, sex) == ("R2", "Female") else 300]
    )
    stages = {"column": "far", "order": ["Applied", "Interviewed", "Hired"]}
    result = run(tmp_path, rows, BASE | {"stages": stages, "segments": ["job"]})
    assert sum(finding.verdict == "fail" for finding in result.findings) == 4
    assert "job is R2" in result.headline and "step Interviewed" in result.headline
    assert "Also worse off" not in page_one(result)


def test_money_has_two_decimals_or_none():
    frame = pd.DataFrame({"sex": np.repeat(["Male", "Female"], 100)})
    frame["wage"] = np.tile([-1, 1], 100) + np.repeat([14.5, 11.1], 100)
    outcomes = {"wage": {"column": "wage", "unit": "$"}}
    result = audit.run(BASE | {"outcomes": outcomes, "rules": [{"metric": "wage", "min_ratio": 0.95}]}, frame)
    assert "$11.10 against $14.50" in result.headline and "model" not in page_one(result)
