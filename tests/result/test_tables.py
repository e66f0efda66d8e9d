import io
import math
import random
import re
from datetime import date

import pandas as pd
import pytest

import audit
from audit.report.formats.spreadsheet import tables
from audit.result.records import Segment, Stage
from audit.result.tables import period_name
from tests.helpers import CONFIGS, run
from tests.support import PARITY, audited, gate

RELEASED = (
    "id rule metric measure severity attribute group class against reference min max n group_value "
    "reference_value value low high breach conclusive rows_needed verdict reason message audit_verdict"
)
ODD = [
    *("a/b", "a_b", "a b", "a.b", "a:b", "a--b", "..", ".", "/", "<25", "25+", "25", "overall", "--missing"),
    *("女性", "مسلم", "हिन्दी", "😀", "😁", "é" * 200 + "1", "é" * 200 + "2", "x" * 300, "x" * 301, None),
]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return audited(
        tmp_path_factory.mktemp("r"),
        {"A": 60, "B": 30},
        rules=[PARITY | {"adverse_impact": True}],
        positive_is="favorable",
    )


def with_parts(result, names=("Sales",)):
    stages = (Stage(stage="offered", groups=result.groups),)
    segments = tuple(Segment(segment={"job": name}, groups=result.groups, stages=stages) for name in names)
    scoped = (
        result.findings[0].model_copy(update={"segment": s.segment, "stage": stage})
        for s in segments
        for stage in (None, "offered")
    )
    parts = {"segments": segments, "stages": stages, "champion": result.groups}
    return result.model_copy(update=parts | {"findings": (*result.findings, *scoped)})


def test_new_columns_come_after_the_released_ones(result):
    frame = result.findings_frame()
    assert list(frame.columns[:25]) == RELEASED.split()
    assert tables(result)["findings.csv"].decode("utf-8-sig").splitlines()[0] == ",".join(frame.columns)
    (row,) = frame.to_dict("records")
    assert row["z"] == pytest.approx(-0.3 / math.sqrt(0.45 * 0.55 * 2 / 100))
    assert (row["name"], row["shortfall_to_reference"], row["shortfall_to_limit"]) == ("config", 30, 18)


def test_parts_are_told_from_the_whole(result):
    parted = with_parts(result)
    frame = parted.metrics_frame().fillna({"segment": "", "stage": ""})
    assert set(zip(frame.scope, frame.segment, frame.stage, strict=True)) == {
        ("whole", "", ""),
        ("stage", "", "offered"),
        ("segment", "job: Sales", ""),
        ("segment_stage", "job: Sales", "offered"),
        ("champion", "", ""),
    }
    assert (frame.scope == "whole").sum() == len(result.metrics_frame())
    assert list(parted.findings_frame().segment.fillna("")) == ["", "job: Sales", "job: Sales"]
    assert list(parted.findings_frame().scope) == ["whole", "segment", "segment_stage"]


def test_periods_have_a_file_of_their_own(result):
    monthly = audit.run(CONFIGS / "monthly.yaml")
    lines = {name: content.decode().splitlines()[1:] for name, content in tables(monthly).items()}
    assert len(lines["findings.csv"]) == len(monthly.findings)
    assert len(lines["periods.csv"]) == 12 * len(monthly.findings) and ",2025-12," in lines["periods.csv"][-1]
    assert "periods.csv" not in tables(result)


def sheet(result, name):
    return pd.read_csv(io.BytesIO(tables(result)[name]))


def test_a_control_an_explanation_and_the_unknown_are_in_the_tables(tmp_path):
    """Both groups have 80% selected in job x and 20% in job z, so the whole gap is their mix of jobs."""
    cells = {"A,x": (120, 30), "A,z": (10, 40), "B,x": (40, 10), "B,z": (30, 120), ",x": (10, 10)}
    rows = "g,job,p\n" + "".join(f"{cell},1 *{k}\n{cell},0 *{m}\n" for cell, (k, m) in cells.items())
    rules = [PARITY, PARITY | {"name": "within", "control": "job"}]
    result = run(tmp_path, rows, gate(rules=rules, explain=["job"]))
    plain, within = sheet(result, "findings.csv").query("group == 'B'").to_dict("records")
    expected = {
        **{"cases": 70, "cases_total": 200, "reference_cases": 130, "reference_cases_total": 200},
        **{"unknown_lowest": 70 / 140, "unknown_highest": 80 / 130, "gap_remaining": 0, "gap_mix": -0.3},
    }
    assert {name: plain[name] for name in expected} == pytest.approx(expected) and plain["unknown_holds"]
    assert [
        within[name] for name in ("adjusted_group_value", "adjusted_reference_value", "homogeneity_p")
    ] == (pytest.approx([0.5, 0.5, 1]))
    parts = sheet(result, "explanations.csv").query("group == 'B'").set_index("part")
    assert parts.value.to_dict() == pytest.approx({"gap": -0.3, "remaining": 0, "mix": -0.3, "column": -0.3})
    assert (parts.column["column"], set(parts.id)) == ("job", {plain["id"]})
    assert set(sheet(result, "proxies.csv").column) == {"job"}


def test_alternatives_have_a_row_for_each_finding(tmp_path):
    rows = "g,p,q\nA,1,1 *50\nA,1,0 *10\nA,0,0 *40\nB,1,1 *30\nB,0,1 *15\nB,0,0 *55"
    result = run(tmp_path, rows, gate(alternatives={"models": {"retrained": {"prediction": "q"}}}))
    (row,) = sheet(result, "alternatives.csv").to_dict("records")
    assert (row["alternative"], row["group"], row["audit_verdict"]) == ("retrained", "B", "pass")
    assert (row["selection_rate"], row["value"]) == pytest.approx((95 / 200, 45 / 50))
    assert list(sheet(result, "findings.csv").value) == [0.5]


@pytest.mark.parametrize(
    ("since", "until", "name"),
    [
        ("2024-02-01", "2024-03-01", "2024-02"),
        ("2025-10-01", "2026-01-01", "2025-Q4"),
        ("2025-01-01", "2026-01-01", "2025"),
        ("2024-12-30", "2025-01-06", "2025-W01"),
        ("2025-03-04", "2025-03-05", "2025-03-04"),
        ("2025-02-01", "2025-05-01", "2025-02-01/2025-04-30"),
        ("2025-02-01", None, "2025-02-01/.."),
        (None, None, None),
    ],
)
def test_a_window_is_named_as_a_trend_would(result, since, until, name):
    ends = {"since": since and date.fromisoformat(since), "until": until and date.fromisoformat(until)}
    assert period_name(result.data.model_copy(update=ends)) == name


def renamed(result, names):
    groups = tuple(result.groups[1].model_copy(update={"group": {"g": name}}) for name in names)
    return result.model_copy(update={"groups": (result.groups[0], *groups)})


def test_flat_keys_read_plainly(result):
    flat = with_parts(result).flat_metrics()
    assert {type(value) for value in flat.values()} == {float}
    expected = {
        "audit/passed": 0,
        "audit/findings_fail": 3,
        "rows/g.B": 100,
        "metrics/selection_rate/overall": 0.45,
        "metrics.champion/selection_rate/g.B": 0.3,
        "metrics.stage.offered.segment.job.Sales/selection_rate/g.A": 0.6,
        "findings/parity.ratio/g.B": 0.5,
        "breaches.segment.job.Sales/parity.ratio/g.B": 1,
    }
    assert {key: flat[key] for key in expected} == pytest.approx(expected)


def test_flat_keys_cover_classes():
    result = audit.run(CONFIGS / "multiclass.yaml")
    keys = [key for key in result.flat_metrics() if key.startswith("metrics/")]
    assert len(keys) == result.metrics_frame().value.count() and "metrics/recall.urgent/overall" in keys


def test_a_flat_key_is_unique_and_does_not_depend_on_the_other_groups(result):
    rng = random.Random(0)
    names = list({*ODD, *("".join(rng.choices("ab ._-/<+女", k=rng.randint(1, 5))) for _ in range(2000))})
    every = renamed(result, names).flat_metrics()
    assert sum(key.startswith("rows/") for key in every) == len(names) + 1
    assert all(renamed(result, [name]).flat_metrics().keys() <= every.keys() for name in ODD)


def test_mlflow_stores_every_key(result, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow import MlflowClient
    from mlflow.entities import Metric

    flat = with_parts(renamed(result, ODD), ["../" + "職" * 100, "Sales"]).flat_metrics()
    client = MlflowClient(tmp_path.as_uri() + "/store")
    logged = client.create_run(client.create_experiment("audit")).info.run_id
    client.log_batch(logged, [Metric(key, value, 0, 0) for key, value in flat.items()])
    assert client.get_run(logged).data.metrics == flat


def test_a_notebook_shows_the_headline_and_the_groups_of_concern(tmp_path):
    rows = "g,p\n" + "".join(f"g{n},1 *40\n" for n in range(40)) + "z<i>,1 *10\nz<i>,0 *30"
    result = run(
        tmp_path,
        rows,
        {"prediction": "p", "attributes": ["g"], "rules": [{"metric": "selection_rate", "min": 0.5}]},
    )
    shown = result._repr_html_()
    table = [re.findall(r">([^<]+)</t[hd]>", row) for row in shown.split("<tr>")[2:]]
    assert "more groups" in shown and len(table) < 35
    assert "z&lt;i&gt;" in shown.partition("<table>")[2] and "z<i>" not in shown
