"""Counts that no field holds, and that a reader can work out. The reader here shares nothing with the proof.

Each design lists the kinds of row that the data has. A published number is a sum over some kinds, and the
reader asks a solver how large and how small each kind of row can be.
"""

import json
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, milp

import audit
from audit.publish.edition import public_edition
from audit.result import to_json
from tests.helpers import run

pytestmark = pytest.mark.slow

RULE = {"metric": "selection_rate", "min_ratio": 0.8}
BY_G = {"attributes": ["g"], "data": {"count": "n"}}
PRICE = {"outcomes": {"x": {"column": "x", "better": "lower"}}}
GROUPS = "ABCDE"


def kinds(*rows, groups=GROUPS):
    return [{"g": group} | row for group, row in product(groups, rows)]


DESIGNS = {
    "two groups that overlap": (
        kinds({"p": 0}, {"p": 1}, groups=["A", "B", "A;B"]),
        {"prediction": "p", "attributes": {"g": {"separator": ";"}}},
    ),
    "three groups that overlap": (
        kinds({"p": 0}, {"p": 1}, groups=["A", "B", "C", "A;B", "B;C"]),
        {"prediction": "p", "attributes": {"g": {"separator": ";"}}},
    ),
    "rows without an outcome": (kinds({"x": None}, {"x": 5.5}), PRICE),
    "a price for the approved alone": (
        kinds({"p": 0, "x": None}, {"p": 1, "x": None}, {"p": 1, "x": 5.5}),
        PRICE | {"prediction": "p"},
    ),
    "an outcome of zeros and ones": (kinds({"x": 0}, {"x": 1}), PRICE),
    "an outcome of two other values": (kinds({"x": 250}, {"x": 400}), PRICE),
    "rows that await a stage": (
        kinds({"s1": 0, "s2": 0}, {"s1": 1, "s2": None}, {"s1": 1, "s2": 0}, {"s1": 1, "s2": 1}),
        {"stages": ["s1", "s2"], "positive_is": "favorable", "rules": [RULE]},
    ),
}


def published_sums(public, every):
    """Each number of the edition, with the kinds of row that it adds up."""

    def among(group, holds=lambda row: True):
        return [holds(row) and set(group.values()) <= set(row["g"].split(";")) for row in every]

    for group in public["groups"]:
        name = group["group"]
        if "s1" in every[0]:
            yield among(name, lambda row: row["s2"] == 1), group["selected"]
        elif "selected" in group:
            yield among(name, lambda row: row["p"] == 1), group["selected"]
        yield among(name), group["n"]
        if measured := group.get("measured", {}).get("x"):
            yield among(name, lambda row: row["x"] is not None), measured
            total = group["metrics"]["x"]["value"] * measured
            yield [inside * (row["x"] or 0) for inside, row in zip(among(name), every, strict=True)], total
    for stage in public.get("stages", ()):
        column = stage["stage"]
        for group in stage["groups"]:
            yield among(group["group"], lambda row, column=column: row[column] == 1), group["selected"]
            yield (
                among(
                    group["group"], lambda row, c=column: c == "s1" or (row["s1"] and row["s2"] is not None)
                ),
                group["n"],
            )
    yield among({}), public["data"]["rows_used"]


def is_pinned(public, every, place):
    rows, totals = (np.array(part, float) for part in zip(*published_sums(public, every), strict=True))
    known = LinearConstraint(rows, totals - 1e-6, totals + 1e-6)
    wanted = np.eye(len(every))[place]
    least, most = (milp(way * wanted, constraints=known, integrality=1) for way in (1, -1))
    assert least.success, "the true table has every published sum"
    return round(least.fun) == round(-most.fun)


@pytest.mark.parametrize("design", DESIGNS)
def test_no_small_count_can_be_pinned(design):
    (every, keys), dice, pinned_in_full = DESIGNS[design], random.Random(design), 0
    for _ in range(8):
        counts = [dice.choice([1, 2, 0] + [dice.randint(8, 60)] * 12) for _ in every]
        frame = pd.DataFrame(every).assign(n=counts)
        result = audit.run(BY_G | keys, frame)
        full, public = (json.loads(to_json(one)) for one in (result, public_edition(result, 5)))
        small = [place for place, count in enumerate(counts) if 0 < count < 5]
        assert not [every[place] for place in small if is_pinned(public, every, place)], counts
        pinned_in_full += sum(is_pinned(full, every, place) for place in small)
    assert pinned_in_full or design.startswith("three"), "the reader can read a full result"


def shown(edition):
    return [group.group["g"] for group in edition.groups if group.group]


def test_one_persons_many_rows_are_one_person(tmp_path):
    rows = "g,who,p\n" + "".join(f"{g},{g}{i},{i % 2} *3\n" for g in "ACD" for i in range(60))
    rows += "B,one,1 *6\nB,two,0 *6\n"
    config = {"data": {"path": "data.csv", "cluster": "who"}, "prediction": "p", "attributes": ["g"]}
    result = run(tmp_path, rows, config)
    edition = public_edition(result, 5)
    assert result.data.largest_cluster == 6 and edition.data.largest_cluster is None
    assert "B" not in shown(edition) and len(shown(edition)) == 2


def test_a_group_that_all_got_one_decision_is_hidden(tmp_path):
    rows = "g,p\nA,1 *50\nA,0 *50\nB,0 *40\nC,1 *20\nC,0 *20\nD,1 *30\nD,0 *30"
    assert shown(public_edition(run(tmp_path, rows, {"prediction": "p", "attributes": ["g"]}), 5)) == [
        "A",
        "D",
    ]


def test_a_score_of_two_values_is_a_count(tmp_path):
    rows = "g,p,s\nA,1,1 *50\nA,0,0 *50\nB,1,0 *20\nB,0,0 *19\nB,0,1"
    result = run(tmp_path, rows, {"prediction": "p", "score": "s", "attributes": ["g"]})
    assert result.data.two_valued == {"score": (0, 1)} and "mean_score" in result.groups[2].metrics
    assert all("mean_score" not in group.metrics for group in public_edition(result, 5).groups)


def test_a_few_rows_left_out_and_the_hash_of_the_data_are_withheld(tmp_path):
    config = {"prediction": "p", "attributes": ["g"]}
    rows = "g,p\n" + "".join(f"{g},1 *30\n{g},0 *30\n" for g in "ABC")
    plain, few_out, small = (
        public_edition(run(tmp_path, rows + more, config), 5).data for more in ("", "A,", "D,1")
    )
    assert (plain.rows, bool(plain.sha256)) == (180, True)
    assert (few_out.rows, few_out.excluded, small.sha256, small.files) == (None, {}, None, ())


def test_an_edition_that_withholds_a_category_is_not_the_laws_summary(tmp_path):
    rows = "sex,race,p\n" + "".join(f"{s},{r},1 *30\n{s},{r},0 *30\n" for s in "MF" for r in "ABC") + "M,D,1"
    result = run(tmp_path, rows, {"extends": "nyc_ll144", "prediction": "p", "attributes": ["sex", "race"]})
    assert "not the summary that must be published" in str(public_edition(result, 5))
