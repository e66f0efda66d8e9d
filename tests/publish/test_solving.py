"""Seeded random tables, with every feature: a reader solves for the small counts, and cannot get them.

Figures that are no counts, such as intervals and AUCs, are tried another way. The reader's other table is
audited too, and must give the same edition, so no figure in it can tell the two tables apart.
"""

import json
import random
from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import audit
from audit.config.loader import load_config
from audit.history import keeping
from audit.publish.edition import public_edition
from audit.publish.withholding import withhold
from audit.result import to_json
from audit.result.disclosure import small_groups
from tests.publish.reader import OUTCOMES, Reader
from tests.publish.test_suppression import PLAIN, RULE
from tests.support import WAIVER, at

pytestmark = pytest.mark.slow

# Against the best, an edition shows which group that is: docs/publishing.md has it among the limits.
NAMED = {"attributes": {"a": {"reference": "A"}, "b": {"reference": "X"}}, "intersections": [["a", "b"]]}
ONE_HOT = {name: f"is_{name}" for name in "ABCD"}
PAY = {"pay": {"column": "s", "better": "higher", "cap": 0.7}}
MONTHS = ["2026-01-01", "2026-02-01"]
DESIGNS = {
    "margins": ({"a": "ABCD", "b": "XY"}, {"intersections": [["a", "b"]]}),
    "unknown": ({"a": [*"ABC", None], "b": [*"XY", None]}, {"intersections": [["a", "b"]]}),
    "statutory": (
        {"a": [*"ABC", None], "b": "XY"},
        {"intersections": [["a", "b"]], "report": {"impact_tables": True}},
    ),
    "cycle": ({"a": "ABC", "b": "XY", "c": "UV"}, {"intersections": [["a", "b"], ["b", "c"], ["a", "c"]]}),
    "chain": ({"a": "ABC", "b": "XY", "c": "UV"}, {"intersections": [["a", "b"], ["b", "c"]], "label": "y"}),
    "rest": (
        {"a": [*"ABCD", None], "b": "XY"},
        {
            "attributes": {"a": {"population": dict.fromkeys("ABCD", 0.25)}, "b": {}},
            "label": "y",
            "rules": [RULE | {"against": "rest"}, {"metric": "recall", "min_ratio": 0.8}],
        },
    ),
    "segments": (
        {"a": [*"ABC", None], "b": "XY", "job": "uv"},
        {"intersections": [["a", "b"]], "segments": ["job"], "rules": [RULE | {"against": "rest"}]},
    ),
    "stages": ({"a": "ABCD", "job": "uv"}, {"segments": ["job"], "prediction": None, "stages": ["y", "p"]}),
    "periods": (
        {"a": "ABCD", "day": MONTHS},
        {"data": {"count": "n", "date": "day"}, "trend": "month"},
    ),
    "control": ({"a": "ABC", "job": "uv"}, {"rules": [RULE, RULE | {"name": "within", "control": "job"}]}),
}
FEATURES = {
    "explain, alternatives and a scan": (
        {"a": "ABC", "b": "XY", "job": "uv"},
        NAMED
        | {"label": "y", "prediction": None, "score": {"column": "s", "threshold": 0.5}, "scan": {}}
        | {"explain": ["job"], "alternatives": {"cutoffs": [0.25], "models": {"old": {"prediction": "q"}}}},
    ),
    "a champion and clusters": (
        {"a": "ABC", "b": "XY"},
        NAMED
        | {"label": "y", "champion": {"prediction": "q"}, "data": {"count": "n", "cluster": "nobody"}}
        | {"rules": [RULE, {"metric": "recall", "max_worsening": 0.1}]},
    ),
    "outcomes by segment, and a control": (
        {"a": "ABC", "b": "XY", "job": "uv"},
        NAMED
        | {"outcomes": PAY, "segments": ["job"]}
        | {"rules": [RULE, {"metric": "pay", "max_smd": 0.3}, RULE | {"name": "within", "control": "job"}]},
    ),
    "stages by segment": (
        {"a": "ABCD", "job": "uv"},
        {"attributes": {"a": {"reference": "A"}}, "segments": ["job"], "outcomes": PAY}
        | {"prediction": None, "stages": ["y", "p"]},
    ),
    # A reader learns most where each is certain, and where no two overlap.
    "probabilities": (
        {"a": "ABCD", "b": "XY"},
        {"attributes": {"a": {"probabilities": ONE_HOT, "reference": "A"}, "b": {"reference": "X"}}},
    ),
    "members": (
        {"a": "ABCD", "b": "XY"},
        {"attributes": {"a": {"members": ONE_HOT}, "b": {"reference": "X"}}},
    ),
    "a trend, a history and a waiver": (
        {"a": "ABC", "b": "XY", "day": MONTHS},
        NAMED
        | {"data": {"count": "n", "date": "day"}, "trend": "month", "gate": {"recent": True}}
        | {"history": "past", "waivers": [WAIVER | {"rule": "selection_rate", "group": {"a": "B"}}]},
    ),
    "a baseline": ({"a": [*"ABC", None], "b": "XY"}, NAMED),
}
EVERY = DESIGNS | FEATURES


def outcomes_of(keys):
    return list(OUTCOMES) if "label" in keys else ["tp", "fn", *["tn"] * ("stages" in keys)]


def audited(design, counts):
    """The other columns follow from a row's cell, so that any table of counts gives a whole data set."""
    levels, keys = EVERY[design]
    cells = [
        (*cell, *OUTCOMES[outcome]) for cell in product(*levels.values()) for outcome in outcomes_of(keys)
    ]
    frame = pd.DataFrame(cells, columns=[*levels, "y", "p"]).assign(n=counts)
    frame = frame.assign(s=0.125 + frame.y / 4 + frame.p / 2, q=frame.y | frame.p, nobody="")
    frame = frame.assign(**{column: (frame.a == name) * 1 for name, column in ONE_HOT.items()})
    config = PLAIN | {"attributes": [name for name in levels if name in "abc"], "data": {"count": "n"}} | keys
    config = config | ({"history": f"past-{hash(tuple(counts))}"} if "history" in keys else {})
    with at("2026-03-01T00:00:00Z"):
        result = audit.run(config, frame)
        if "history" in keys:
            keeping.keep(load_config(config), result, {})
        if "history" in keys or "baseline" in design:
            result = audit.run(config, frame, baseline=None if "history" in keys else result)
            assert result.compared_with
    return result


def random_table(design, seed):
    """One group at least has a small count, and the reference is large."""
    (levels, keys), dice = EVERY[design], random.Random(f"{design} {seed}")
    while True:
        sizes = {
            name: [dice.choice([0.1, 1, 1]) if place else 1.5 for place in range(len(levels[name]))]
            for name in levels
        }
        cells = np.array([np.prod(cell) for cell in product(*sizes.values())])
        counts = np.array(
            [[int(dice.expovariate(1 / 25) * size) for _ in outcomes_of(keys)] for size in cells]
        )
        by_a = counts.reshape(len(levels["a"]), -1, counts.shape[1]).sum(axis=1)
        if ((by_a > 0) & (by_a < 5)).any() and by_a[0].min() >= 5:
            return counts.ravel()


def figures(edition):
    """All but what the edition says of its withheld findings: their verdicts, and that they were checks."""
    skipped = {"verdict", "headline", "suppression", "incomplete", "history", "config_sha256", "reason"}
    skipped |= {"message", "conclusive", "evidence", "bound", "rows_needed"}
    told = tuple(note for note in edition.notes if "withholds the details" not in note.message)
    return json.loads(
        to_json(edition.model_copy(update={"notes": told})),
        object_hook=lambda record: {key: value for key, value in record.items() if key not in skipped},
        parse_float=lambda text: round(float(text), 7),
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("design", EVERY)
def test_no_small_count_can_be_solved_for(design, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (levels, keys), true = EVERY[design], random_table(design, seed)
    result, outcomes = audited(design, true), outcomes_of(keys)
    withheld = withhold(result, 5)
    with mock.patch("audit.publish.edition.withhold", return_value=withheld):
        edition = public_edition(result, 5)
    reader = Reader(json.loads(to_json(edition)), levels, "label" in keys)
    assert "clusters" in design or not small_groups(edition)

    scopes = [({}, result.groups), *((one.segment, one.groups) for one in result.segments or ())]
    every = (
        reader.rows(group.group, segment, outcome)
        for (segment, groups), outcome in product(scopes, outcomes)
        for group in groups
    )
    secrets = [rows for rows in every if 0 < rows @ true < 5]
    assert secrets and all(reader.most(rows) >= 5 for rows in secrets)
    for cell, outcome in product(reader.cells, outcomes):
        rows = reader.where(cell.__eq__, outcome)
        count = rows @ true
        assert not 0 < count < 5 or reader.most(rows) > count or reader.least(rows) < count

    if design in FEATURES:
        other = audited(design, reader.nearest(true, random.Random(seed).choice(secrets), 5))
        assert other.groups != result.groups or other.segments != result.segments
        with mock.patch("audit.publish.edition.withhold", return_value=withheld):
            assert figures(public_edition(other, 5)) == figures(edition)
