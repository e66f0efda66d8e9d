import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import audit
from tests.helpers import group
from tests.source.sample import CONFIG, COUNTS, DECISIONS, counts, frame, refused, sizes

FRAMES = {
    "plain": frame,
    "categories": lambda: frame().astype("category"),
    "objects": lambda: frame().astype(object),
    "nullable": lambda: frame().astype({"sex": "string", "label": "boolean", "flagged": "Int8"}),
    "arrow-backed": lambda: pa.table(frame()).to_pandas(types_mapper=pd.ArrowDtype),
    "big-endian": lambda: frame().astype({"label": ">i4"}),
    "sparse": lambda: frame().astype({"label": pd.SparseDtype(int, 0)}),
    "reversed": lambda: frame()[::-1],
    "repeated index": lambda: frame().set_axis([7] * 21),
    "attribute in the index": lambda: frame().set_index(["sex", "label"]),
    "odd unused columns": lambda: frame().assign(a=[[1]] * 21, b=1j, c=pd.Timedelta(1), d=[{}] * 21),
    "empty rows": lambda: frame().reindex(range(25)),
    "polars": lambda: pl.from_pandas(frame()),
    "polars, lazy": lambda: pl.from_pandas(frame()).lazy(),
    "polars, categories": lambda: pl.from_pandas(frame()).cast({"sex": pl.Categorical, "label": pl.Boolean}),
    "polars, enum": lambda: pl.from_pandas(frame()).cast({"sex": pl.Enum(["X", "M", "F"])}),
    "polars, odd unused columns": lambda: pl.from_pandas(frame()).with_columns(
        a=pl.lit(None), b=pl.lit([1]), c=pl.lit(1, pl.Int128), d=pl.Series([object()] * 21)
    ),
    "arrow": lambda: pa.table(frame().astype({"sex": "category"})),
    "arrow, batch": lambda: pa.RecordBatch.from_pandas(frame()),
    "arrow, stream": lambda: pa.table(frame()).to_reader(max_chunksize=4),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame(kind):
    result = audit.run(CONFIG, data=FRAMES[kind]())
    assert counts(result) == COUNTS and result.data.rows == 21 and result.data.sha256 is None


def test_the_frame_is_left_as_it_was():
    def make():
        return frame().astype({"sex": "category", "flagged": "Float64"}).set_index("label")[::-1]

    audit.run(CONFIG, data=(given := make()))
    pd.testing.assert_frame_equal(given, make())


def test_every_null_is_the_missing_group_and_na_is_a_name():
    given = pd.DataFrame({"g": ["NA", "None", None, np.nan, pd.NA, pd.NaT, " "], "p": 1}, dtype=object)
    assert sizes(audit.run(DECISIONS, data=given)) == {"NA": 1, "None": 1, None: 5}


def test_a_late_object_is_not_typed_by_the_early_ones():
    with refused("0.6"):
        audit.run(DECISIONS, data=pd.DataFrame({"g": "A", "p": pd.Series([0] * 5000 + [0.6], dtype=object)}))


@pytest.mark.parametrize("kind", ["float16", "float32", "Float32", "float32[pyarrow]", "category", "polars"])
def test_a_narrow_float_on_the_threshold(kind):
    if kind == "category" and pd.__version__.startswith("1."):
        pytest.skip("pandas 1 itself widens the categories to 64 bits")
    given = pd.DataFrame({"g": "A", "s": np.array([0.7, 0.6, np.nan], "float32")})
    given = (
        pl.DataFrame(given.to_dict("list"), {"g": str, "s": pl.Float32})
        if kind == "polars"
        else given.astype({"s": kind})
    )
    result = audit.run({"score": {"column": "s", "threshold": 0.7}, "attributes": ["g"]}, data=given)
    assert group(result).metrics["selection_rate"].value == 0.5
    assert result.data.excluded == {"missing_score": 1}


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table, lambda f: f.astype(object)])
@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_times_with_a_zone(convert, unit):
    times = [datetime(2026, 2, 1, hour, tzinfo=UTC) for hour in (4, 5)] + [None]
    given = pd.DataFrame(
        {"g": "A", "p": 1, "d": pa.array(times, pa.timestamp(unit, "Asia/Tokyo")).to_pandas()}
    )
    date = {"column": "d", "timezone": "America/New_York"}
    result = audit.run(DECISIONS | {"data": {"date": date}, "trend": "month"}, data=convert(given))
    assert [period.period for period in result.periods] == ["2026-01", "2026-02"]
    assert (result.data.excluded, result.data.partial) == ({}, {"missing_date": 1})


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_faults(convert):
    with refused('2 columns named "sex"'):
        audit.run(CONFIG, data=convert(frame().assign(Sex="F")))
    with refused("no rows"):
        audit.run(CONFIG, data=convert(frame()[:0]))
    with refused('no column "sex"'):
        audit.run(CONFIG, data=convert(frame().drop(columns="sex")))


@pytest.mark.parametrize("given", [[1], np.zeros((2, 2)), pd.Series([1]), pl.Series([1])])
def test_what_is_no_frame(given):
    with refused("must be a path, a dict"):
        audit.run(CONFIG, data=given)


def test_polars_and_pandas_without_pyarrow():
    script = f"""
import sys
sys.modules["pyarrow"] = None
import audit, pandas, polars
for library in (polars, pandas):
    print(audit.run({DECISIONS}, data=library.DataFrame({{"g": ["A", None], "p": [1, 0]}})).data.rows_used)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["2", "2"], done.stderr
