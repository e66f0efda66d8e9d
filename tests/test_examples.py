"""The examples say what their comments promise."""

import re
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml

import audit
from tests.helpers import CONFIGS, ROOT, codes, finding, group


@cache
def example(name, **options):
    return audit.run(CONFIGS / f"{name}.yaml", **options)


def people(name):
    """An example's data, with a row for each person."""
    table = pd.read_csv(CONFIGS / "data" / f"{name}.csv")
    counts = table.get("people", table.get("cases", 1))
    return table.loc[table.index.repeat(counts)].reset_index(drop=True)


def test_tumor():
    result = example("tumor")
    pairs = [
        [group(result, **g).metrics[m].value for m in ("precision", "recall")]
        for g in ({}, {"sex": "female"}, {"sex": "male"})
    ]
    assert pairs == [[16 / 20, 16 / 22], [10 / 11, 10 / 11], [6 / 9, 6 / 11]]
    gap = finding(result, {"sex": "male"}, metric="recall")
    assert (result.verdict, gap.breach, gap.conclusive) == ("fail", True, False)
    assert "6 of 11" in gap.message and "could be chance" in gap.message


def test_cats():
    result = example("cats")
    assert group(result).metrics["accuracy"].value == 0.95
    assert result.verdict == "fail" and "no_better_than_baseline" in codes(result)


def test_compas_has_propublicas_false_positive_rates():
    gap = finding(example("compas"), {"race": "African-American"}, metric="false_positive_rate")
    assert (round(gap.group_value, 4), round(gap.reference_value, 4), round(gap.value, 2)) == (
        0.4485,
        0.2345,
        1.91,
    )
    assert gap.conclusive and gap.verdict == "fail"


def test_compas_keeps_most_of_its_gap_among_people_alike_and_at_every_cut_off():
    result, who = example("compas"), {"race": "African-American"}
    cleared = people("compas").query("reoffended == 0")
    own, other = (
        cleared[cleared.race == race].groupby(["priors", "age"]).flagged.agg(["mean", "size"])
        for race in ("African-American", "Caucasian")
    )
    weights = own["size"] * other["size"] / (own["size"] + other["size"])
    remaining = (weights * (own["mean"] - other["mean"])).sum() / weights.sum()
    explanation = finding(result, who, metric="false_positive_rate").explanation
    assert explanation.remaining.value == pytest.approx(remaining) and round(remaining, 2) == 0.12
    assert len(result.alternatives) == 8
    for alternative in result.alternatives:
        rates = (cleared.decile >= alternative.cutoff).groupby(cleared.race).mean()
        ratio = finding(alternative, who, metric="false_positive_rate").value
        assert ratio == pytest.approx(rates["African-American"] / rates["Caucasian"]) and ratio > 1.25
        assert not alternative.less_discriminatory


def test_the_funnel_fails_at_one_step_of_one_site():
    result = example("funnel")
    failed = [(f.segment, f.stage) for f in result.findings if f.verdict == "fail"]
    assert sorted(failed, key=str) == [({"site": "Denver"}, "Interviewed"), ({"site": "Denver"}, None)]
    screened = people("funnel").query("site == 'Denver' and furthest != 'Applied'")
    rates = (screened.furthest != "Screened").groupby(screened.sex).mean()
    step = finding(result, {"sex": "Female"}, segment={"site": "Denver"}, stage="Interviewed")
    assert step.value == pytest.approx(rates["Female"] / rates["Male"])
    assert step.explanation.parts["works_nights"].value < 0.8 * step.explanation.gap.value < 0
    assert "Denver" in result.headline and "Interviewed" in result.headline


def test_the_lending_review_finds_both_planted_gaps():
    result = example("lending")
    failed = {(f.rule, f.group["race"]) for f in result.findings if f.verdict == "fail"}
    assert failed == {("approval", "Black"), ("price", "Hispanic")}
    approval = finding(result, {"race": "Black"}, rule="approval", segment=None)
    rows = people("lending")
    white, black, _ = np.linalg.lstsq(rows.filter(like="p_"), rows.approved, rcond=None)[0]
    assert approval.value == pytest.approx(black / white) and approval.low < 0.48 / 0.78 < approval.high
    price = partial(finding, result, {"race": "Hispanic"}, rule="price")
    assert price(segment={"channel": "broker"}).conclusive and not price(segment={"channel": "branch"}).breach


def test_the_replacement_is_more_accurate_and_worse_for_one_group():
    result = example("replacement")
    (failed,) = [f for f in result.findings if f.breach]
    cancers = people("replacement").query("skin == 'dark' and malignant == 1")
    assert (failed.group, failed.measure, failed.conclusive) == ({"skin": "dark"}, "change", True)
    assert failed.value == pytest.approx((cancers.v4 - cancers.v3).mean())
    assert finding(result, {}, metric="accuracy").low > 0


def test_five_speakers_prove_little_however_many_clips():
    result = example("speech")
    sums = people("speech").groupby("accent")[["errors", "words"]].sum()
    rates = sums.errors / sums.words
    (failed,) = [f for f in result.findings if f.breach]
    assert (failed.group, failed.verdict) == ({"accent": "Scottish"}, "fail")
    assert failed.value == pytest.approx(rates["Scottish"] / rates["American"])
    as_clips = audit.run({"extends": str(CONFIGS / "speech.yaml"), "data": {"cluster": None}})
    clustered, naive = (finding(one, {"accent": "Irish"}) for one in (result, as_clips))
    # The accent was given no effect, which only the clustered interval allows.
    assert naive.high < 1 < clustered.high


def test_berkeley():
    result = example("berkeley")
    assert result.verdict == "pass" and "simpsons_paradox" in codes(result)


def test_the_year_hides_what_its_last_months_show():
    year = example("monthly")
    assert year.verdict == "fail" and len(year.periods) == 12
    older = finding(year, {"age": "60+"})
    assert older.value > 0.8 and older.recent.breach and "2025-07" <= older.recent.began <= "2025-10"
    assert [any(f.breach for f in period.findings) for period in year.periods[::11]] == [False, True]
    assert example("monthly", since="2025-10-01", until="2026-01-01").verdict == "fail"


def test_the_scan_finds_what_the_example_plants():
    assert example("scores").subgroups[0].group == {"area": "rural", "age": "65+"}


def test_the_retrained_score_helps_and_no_cut_off_does():
    helpful = [one for one in example("scores").alternatives if one.less_discriminatory]
    assert [(one.name, one.verdict) for one in helpful] == [("retrained", "pass")]


@pytest.mark.parametrize(
    ("name", "verdict", "breaches"),
    [
        ("loans", "pass", []),
        ("multiclass", "fail", [["French"]]),
        ("regression", "fail", [["south"], ["south"]]),
        ("hiring", "none", [["Female", "Hispanic or Latino"]]),
    ],
)
def test_the_other_examples_find_what_was_planted(name, verdict, breaches):
    result = example(name)
    assert (result.verdict, [list(f.group.values()) for f in result.findings if f.breach]) == (
        verdict,
        breaches,
    )


def is_part_of(excerpt, whole):
    if isinstance(excerpt, dict):
        return all(key in whole and is_part_of(value, whole[key]) for key, value in excerpt.items())
    if isinstance(excerpt, list):
        return len(excerpt) == len(whole) and all(map(is_part_of, excerpt, whole))
    return excerpt == whole


@pytest.mark.parametrize(
    ("page", "place"),
    [
        *((page, 0) for page in ("hiring", "pay", "rankings", "replacing-a-model", "remedies")),
        *product(("lending", "speech"), (0, 1)),
    ],
)
def test_a_page_quotes_its_example_and_its_leading_figures(page, place):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    name = re.findall(r"configs/(\w+)\.yaml.*# exit 1", text)[place]
    excerpt = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)[place])
    assert is_part_of(excerpt, yaml.safe_load((CONFIGS / f"{name}.yaml").read_text(encoding="utf-8")))
    result = example(name)
    figures = re.findall(r"[\d.]+%|£[\d.]*\d", result.headline) or [f"{result.findings[-1].value:.2f}"]
    assert result.verdict == "fail" and all(figure in text for figure in figures)
