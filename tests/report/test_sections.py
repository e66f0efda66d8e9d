"""Each section, with a figure that is worked out by hand. The data is synthetic."""

import re

import pytest

from audit.report import sections
from tests.helpers import run, selections
from tests.report.results import RESULTS, page_of, text_in
from tests.support import PARITY, WAIVER, audited, gate

GOOD = {"positive_is": "favorable"}
CASES = {}


def shown(result, anchor):
    found = re.search(rf'<section id="{anchor}">(.*?)</section>', page_of(result), re.DOTALL)
    return text_in(found[1]) if found else ""


def cells(columns, **counts):
    """Each keyword is a row's first cells, joined by _, and its value is (selected, all)."""
    lines = (
        f"{name.replace('_', ',')},1 *{k}\n{name.replace('_', ',')},0 *{n - k}"
        for name, (k, n) in counts.items()
    )
    return "\n".join([f"{columns},p", *lines])


def section(anchor, *expected):
    def register(make):
        CASES[anchor] = make, expected

    return register


LABELLED = "g,y,p\nA,1,1 *80\nA,1,0 *20\nA,0,1 *10\nA,0,0 *90\nB,1,1 *20\nB,1,0 *30\nB,0,1 *15\nB,0,0 *135"
JOBS = cells("job,g", x_A=(560, 800), x_B=(120, 200), y_A=(60, 200), y_B=(160, 800))


@section("scorecard", "g A 200 50.0% 80.0%", "g B 200 25.0% ● 40.0%", "Worse off, clearly")
def _(folder):
    return run(folder, LABELLED, gate(label="y", rules=[{"metric": "recall", "min_ratio": 0.8}], **GOOD))


@section("statutory", "F 100 30 30.0% ● 0.50", "M 100 60 60.0% 1.00")
def _(folder):
    config = {"extends": "nyc_ll144", "prediction": "p", "attributes": ["sex", "race"]}
    return run(folder, cells("sex,race", M_X=(60, 100), F_X=(30, 100)), config)


@section(
    "segments", "1 of 2 segments", "All together 47.3% 50.9%", "Austin ● 20.0% 60.0%"
)  # 520 and 560 of 1,100
def _(folder):
    rows = cells("site,g", Austin_A=(60, 100), Austin_B=(20, 100), Boston_A=(500, 1000), Boston_B=(500, 1000))
    return run(folder, rows, gate(segments=["site"], **GOOD))


@section("steps", "arises at Passed", "Passed ● 40.0% 80.0% 40", "Hired 50.0% 25.0%")
def _(folder):
    rows = "g,far\nA,Sat *20\nA,Passed *60\nA,Hired *20\nB,Sat *60\nB,Passed *20\nB,Hired *20"
    return run(
        folder,
        rows,
        gate(prediction=None, stages={"column": "far", "order": ["Sat", "Passed", "Hired"]}, **GOOD),
    )


@section("over_time", "1 of 2 months", "February 2026 ● 20.0% 50.0% g A 0.40")
def _(folder):
    rows = cells(
        "d,g",
        **{
            "2026-01-10_A": (500, 1000),
            "2026-01-10_B": (500, 1000),
            "2026-02-10_A": (100, 200),
            "2026-02-10_B": (40, 200),
        },
    )
    return run(folder, rows, gate(data={"path": "data.csv", "date": "d"}, trend="month", **GOOD))


# Both jobs weigh 800 × 200 / 1,000, so the adjusted rates are plain averages.
@section(
    "like_for_like",
    "As they are 28.0% 62.0%",
    "Compared within job 40.0% 50.0%",
    "60.0% 120 of 200 70.0% 560 of 800",
)
def _(folder):
    return run(folder, JOBS, gate(rules=[PARITY | {"control": "job"}], **GOOD))


# In job y, 220 of 1,000 are selected, and in job x 680.
@section(
    "explanation",
    "whole gap 34.0 points job 24.0 points What remains 10.0 points",
    "80.0% of cases where g is B have “y”, against 20.0%",
    "is 22.0%, and otherwise 68.0%",
)
def _(folder):
    return run(folder, JOBS, gate(explain=["job"], **GOOD))


@section("new_model", "Who loses. Cases where g is B", "g B 30.0% was 60.0%", "Everyone 45.0% was 60.0%")
def _(folder):
    rows = "g,old,p\nA,1,1 *60\nA,0,0 *40\nB,1,1 *30\nB,1,0 *30\nB,0,0 *40"
    return run(
        folder,
        rows,
        gate(
            champion={"prediction": "old"},
            rules=[{"metric": "selection_rate", "max_worsening": 0.02}],
            **GOOD,
        ),
    )


@section("alternatives", "Today ● 0.50 900 Fail", "Cut-off 0.3 1.00 1,400 Pass No selects too many")
def _(folder):
    rows = "g,s\nA,0.9 *600\nA,0.4 *100\nA,0.1 *300\nB,0.9 *300\nB,0.4 *400\nB,0.1 *300"
    return run(
        folder,
        rows,
        gate(
            prediction=None, score={"column": "s", "threshold": 0.5}, alternatives={"cutoffs": [0.3]}, **GOOD
        ),
    )


@section("subgroups", "Where g is B 60.0% 20.0% 30 of 50")
def _(folder):
    return run(folder, LABELLED, gate(label="y", scan={"metric": "false_negative_rate"}))


# B can get all 20 rejected (42 of 120) while A gets all 20 selected (70 of 120), or the reverse (62 and 50).
@section("unknowns", "0.84 0.60 to 1.24 Within")
def _(folder):
    return run(
        folder, selections(A=(50, 100), B=(42, 100)) + ",1 *20\n,0 *20", gate(missing_group="not_judged")
    )


@section("earlier_runs", "Now Fail ● 0.67", "Run 2 Pass 0.83", "Run 1 Pass 0.92")  # 40, 50 and 55 against 60
def _(folder):
    return RESULTS["with a history"]()


@section("waivers", "Retraining Risk 2999-01-01 covers 1 check", "2020-01-01 expired")
def _(folder):
    return audited(folder, {"A": 60, "B": 30}, waivers=[WAIVER, WAIVER | {"expires": "2020-01-01"}])


@section("data", "Of 207 rows, 200 were used. Left out: 7 with no prediction.")
def _(folder):
    return run(folder, selections(A=(60, 100), B=(30, 100)) + "A, *7", gate())


@section("checks", "30.0% 12 of 40 60.0% 48 of 80 ● 0.50", "−3.10 0.0034 12 8")  # as in docs/presets.md
def _(folder):
    return run(
        folder, selections(A=(48, 80), B=(12, 40)), gate(rules=[PARITY | {"adverse_impact": True}], **GOOD)
    )


@section("metrics", "g A 50.0% 40.4–59.6%")  # Wilson's interval for 50 of 100
def _(folder):
    return audited(folder, {"A": 50, "B": 30})


@section("counts", "Everyone 100 50 25 225 g A 80 20 10 90 g B 20 30 15 135")
def _(folder):
    return run(folder, LABELLED, gate(label="y"))


@section("scores", "is at least 0.5", "g A 0.900 75.0%")
def _(folder):
    rows = "g,y,s\n" + "".join(f"{g},1,0.9 *30\n{g},0,0.9 *10\n{g},1,0.1 *10\n{g},0,0.1 *30\n" for g in "AB")
    return run(folder, rows, gate(label="y", prediction=None, score={"column": "s", "threshold": 0.5}))


# The strength is 0.16 over 0.25. The linear rates are 29% and 59%, and the weighted ones 34.4% and 53.6%.
@section("estimates", "Black 0.64", "0.49", "0.64")
def _(folder):
    race = {"probabilities": {"Black": "a", "White": "b"}, "reference": "White"}
    return run(
        folder,
        cells("a,b", **{"0.9_0.1": (320, 1000), "0.1_0.9": (560, 1000)}),
        gate(attributes={"race": race}),
    )


# Of 8 people, 3 women are the lowest paid and one is the highest. Means are 20 and 25, and medians 11 and 25.
PAID = "sex,pay,bonus\nF,10,0\nF,11,0\nF,11,0\nF,48,300\nM,22,100\nM,24,\nM,26,200\nM,28,1200"
UK = {"extends": "uk_gender_pay_gap", "attributes": {"sex": {"reference": "M"}}}


@section(
    "pay_gaps",
    *("Mean pay 25.0 20.0 20.0%", "Median pay 25.0 11.0 56.0%", "Mean bonus 500 300 40.0%"),
    *("Median bonus 200 300 −50.0%", "Share with bonus 75.0% 25.0%", "Lower middle 50.0% 50.0%"),
)
def _(folder):
    return run(folder, PAID, UK | {"outcomes": {"pay": "pay", "bonus": "bonus"}})


@section("bands", "Highest quarter 50.0% Upper middle 0.0% Lower middle 50.0% Lowest quarter 100.0%")
def _(folder):
    return run(folder, PAID, UK | {"outcomes": {"pay": "pay"}})


@section("regressions", "years 2.00", "80 rows")
def _(folder):
    rows = [
        f"{g},{years},{10 + 2 * years - (g == 'B') + noise} *5"
        for g in "AB"
        for years in range(4)
        for noise in (-1, 1)
    ]
    rules = [{"metric": "pay", "max_difference": 0.5, "adjust": ["years"]}]
    return run(
        folder, "\n".join(["g,years,pay", *rows]), gate(prediction=None, outcomes={"pay": "pay"}, rules=rules)
    )


@section("flips", "B, from yes to no 30.0% 12 of 40", "B, from no to yes 10.0% 4 of 40")
def _(folder):
    rows = [f"{n},A,{int(n < 20)}\n{n},B,{int(12 <= n < 24)}" for n in range(40)]
    return run(folder, "\n".join(["n,g,p", *rows]), gate(data={"path": "data.csv", "pair": "n"}))


@section("method", "ratio at least 0.80", "one-sided at 5%")
def _(folder):
    return audited(folder, {"A": 60, "B": 30}, confidence=0.9)


@section("provenance", "bias-audit verify audit.json --data data.csv", "Of config.yaml")
def _(folder):
    return audited(folder, {"A": 60, "B": 30})


@pytest.mark.parametrize("anchor", CASES)
def test_a_section_has_its_figures(tmp_path, anchor):
    make, expected = CASES[anchor]
    text = shown(make(tmp_path), anchor).replace("sex ", "")
    assert [one for one in expected if one not in text] == [], text


def test_every_section_has_a_case():
    modules = (*sections.OVERVIEW, *sections.FOUND, *sections.APPENDIX)
    assert {module.__name__.rpartition(".")[2] for module in modules} == set(CASES)
