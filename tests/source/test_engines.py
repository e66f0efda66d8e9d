"""One table on DuckDB, PostgreSQL and Spark. pandas and scikit-learn give the expected figures."""

from decimal import Decimal
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, recall_score, roc_auc_score

import audit
from tests.helpers import group

pytestmark = pytest.mark.slow

SEX, RACE, SCORE = "Sex (self-reported)", 'ra"ce`s', "risk.score %"
TYPES = {
    "id": "bigint",
    SEX: "text",
    "select": "boolean",
    "Âge": "smallint",
    SCORE: "double precision",
    "narrow": "real",
    "w": "numeric(4, 2)",
    "n": "integer",
    "pay": "bigint",
    "offer": "double precision",
    "when": "timestamptz",
    "written": "text",
    "epoch": "bigint",
    "day": "date",
}
JOIN_TYPES = {"ID": "double precision", RACE: "text"}
ZONE = "America/New_York"
WHERE = """"âge" >= 21 and "when" < '2026-04-01'"""
CASES = {
    "everything": {
        "data": {"weight": "w", "where": WHERE, "date": {"column": "when", "timezone": ZONE}, "join": {}},
        "label": "select",
        "score": {"column": "narrow", "threshold": 0.7},
        "attributes": {SEX: {}, RACE: {}, "age": {"column": "Âge", "bins": [30, 50]}},
        "intersections": [[SEX, "age"]],
        "trend": "month",
        "rules": [{"metric": "recall", "min_ratio": 0.8}, {"metric": "auc", "min": 0.6}],
    },
    "many scores": {
        "label": "select",
        "score": {"column": SCORE, "threshold": "median"},
        "attributes": [SEX],
        "rules": [{"metric": "auc", "max_difference": 0.01}, {"metric": "brier", "max": 0.2}],
    },
    "regression": {
        "task": "regression",
        "data": {"count": "n", "date": {"column": "written", "timezone": ZONE}},
        "label": "pay",
        "prediction": "offer",
        "attributes": [SEX],
        "trend": "quarter",
        "rules": [{"metric": "mae", "max_ratio": 1.1}, {"metric": "r2", "min": 0.5}],
    },
    "epoch": {
        "data": {
            "date": {"column": "epoch", "format": "%s", "timezone": ZONE},
            "where": "day > '2026-01-31'",
        },
        "prediction": "select",
        "attributes": [SEX],
        "trend": "week",
        "rules": [{"metric": "selection_rate", "min": 0.5}],
    },
}


@cache
def tables(case):
    size, random = 110_000 if case == "many scores" else 1500, np.random.default_rng(7)
    score, pay = random.random(size), random.integers(50, 400, size)
    when = pd.Timestamp("2026-01-01", tz="UTC") + pd.to_timedelta(random.integers(0, 100 * 24, size), "h")
    rows = pd.DataFrame(
        {
            "id": 10**7 + random.integers(0, 320, size),
            SEX: random.choice(["F", "F", "f ", "M", "M", "NA", ""], size),
            "select": pd.array(random.random(size) < score, "boolean"),
            "Âge": pd.array(random.integers(18, 70, size), "Int16"),
            SCORE: score,
            "narrow": score.round(1).astype("float32"),
            "w": [Decimal(int(cents)) / 100 for cents in random.integers(0, 300, size)],
            "n": random.integers(0, 4, size),
            "pay": pay,
            "offer": pay + random.normal(0, 30, size),
            "when": when,
            "written": when.tz_convert("Asia/Kolkata").astype(str),
            "epoch": (when - pd.Timestamp(0, tz="UTC")) // pd.Timedelta(milliseconds=1),
            "day": when.date,
        }
    )
    for name in (SEX, "select", "Âge", SCORE, "narrow", "w", "offer", "when", "written"):
        rows[name] = rows[name].mask(random.random(size) < 0.01)
    people = {"ID": 1e7 + np.arange(300), RACE: random.choice(["Māori", "O'Neil\\", "${x}"], 300)}
    return rows, pd.DataFrame(people)


def run(case, source, second):
    data = CASES[case].get("data", {})
    return audit.run(
        CASES[case] | {"data": data | source | ({"join": {"key": "id", **second}} if "join" in data else {})}
    )


def from_files(case, folder, kind="parquet", **source):
    paths = [str(folder / f"{name}.{kind}") for name in ("rows", "people")]
    for table, path in zip(tables(case), paths, strict=True):
        options = {"coerce_timestamps": "us"} if kind == "parquet" else {}  # Spark 3 has no nanoseconds
        getattr(table, f"to_{kind}")(path, index=False, **options)
    return run(case, {"path": paths[0], **source}, {"path": paths[1]})


@cache
def local(case):
    with TemporaryDirectory() as folder:
        return from_files(case, Path(folder))


def assert_same(result, expected):
    assert result.data.tally_sha256 == expected.data.tally_sha256
    assert expected.findings and result.notes == expected.notes
    for table in ("metrics_frame", "findings_frame"):
        pd.testing.assert_frame_equal(getattr(result, table)(), getattr(expected, table)(), rtol=1e-8)


def figures(result, *metrics):
    return [group(result, **{SEX: "M"}).metrics[name].value for name in metrics]


def test_everything_at_once():
    result, (rows, people) = local("everything"), tables("everything")
    rows = rows[(rows["Âge"] >= 21).fillna(False) & (rows["when"] < pd.Timestamp("2026-04-01", tz=ZONE))]
    used = rows.dropna(subset=["narrow", "w"])
    assert (result.data.rows, result.data.rows_used) == (len(rows), len(used))
    assert group(result, **{RACE: None}).n == (~used["id"].isin(people["ID"])).sum()
    months = used["when"].dt.tz_convert(ZONE).dt.strftime("%Y-%m").value_counts().to_dict()
    assert {period.period: period.groups[0].n for period in result.periods} == months
    men = used[used[SEX] == "M"].dropna(subset="select")
    label, weights = men["select"].astype(bool), {"sample_weight": men["w"].astype(float)}
    expected = (
        recall_score(label, men["narrow"] > 0.65, **weights),
        roc_auc_score(label, men["narrow"], **weights),
    )
    assert figures(result, "recall", "auc") == pytest.approx(expected)


def test_many_scores():
    result, rows = local("many scores"), tables("many scores")[0].dropna(subset=SCORE)
    men = rows[rows[SEX] == "M"].dropna(subset="select")
    label = men["select"].astype(bool)
    assert figures(result, "recall") == pytest.approx(
        [recall_score(label, men[SCORE] > rows[SCORE].median())]
    )
    assert figures(result, "auc") == pytest.approx([roc_auc_score(label, men[SCORE])], abs=1e-4)


def test_a_regression():
    rows = tables("regression")[0].dropna(subset="offer")
    men = rows[rows[SEX] == "M"]
    expected = [f(men["pay"], men["offer"], sample_weight=men["n"]) for f in (mean_absolute_error, r2_score)]
    assert figures(local("regression"), "mae", "r2") == pytest.approx(expected)


@pytest.mark.parametrize("case", ["everything", "regression", "epoch"])
def test_csv(tmp_path, case):
    assert_same(from_files(case, tmp_path, "csv"), local(case))


@pytest.mark.parametrize("case", CASES)
def test_postgres(database, case):
    for name, table, types in zip(("rows", "people"), tables(case), (TYPES, JOIN_TYPES), strict=True):
        columns = ", ".join(
            '"{}" {}'.format(column.replace('"', '""'), type_) for column, type_ in types.items()
        )
        database.execute(f'CREATE TABLE "{name}" ({columns})')
        with database.cursor().copy(f'COPY "{name}" FROM STDIN (FORMAT csv, HEADER)') as copy:
            copy.write(table.to_csv(index=False))
    result = run(case, {"url_env": "AUDIT_DB", "table": "rows"}, {"table": "people"})
    assert_same(result, local(case))


@pytest.mark.spark
@pytest.mark.parametrize("case, kind", [*((case, "parquet") for case in CASES), ("epoch", "csv")])
def test_spark(spark, tmp_path, case, kind):
    assert_same(from_files(case, tmp_path, kind, engine="spark"), local(case))
