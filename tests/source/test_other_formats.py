"""Arrow, database and statistics files give what the same rows give as a frame, and stay as they were."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

import audit
from tests.helpers import group
from tests.support import command, tree

CONFIG = {"prediction": "hired", "attributes": ["sex"]}
PEOPLE = pd.DataFrame({"sex": ["Féminin"] * 10 + ["M"] * 20, "hired": [1] * 3 + [0] * 7 + [1] * 12 + [0] * 8})
CODED, LABELS = PEOPLE.assign(sex=[1] * 10 + [2] * 20), {"sex": {1: "Féminin", 2: "M"}}


def to_stream(path):
    with pa.ipc.new_stream(str(path), pa.Schema.from_pandas(PEOPLE)) as writer:
        writer.write_table(pa.Table.from_pandas(PEOPLE))


def to_sqlite(path, **tables):
    with closing(sqlite3.connect(path)) as database:
        for name, rows in (tables or {"our applicants": PEOPLE}).items():
            rows.to_sql(name, database, index=False)


def to_duckdb(path, **tables):
    with duckdb.connect(path) as database:
        for name, rows in (tables or {"applicants": PEOPLE}).items():
            database.from_df(rows).create(name)


WRITERS = {
    "a.feather": PEOPLE.astype({"sex": "category"}).to_feather,
    "a.arrow": to_stream,
    "a #1.sqlite": to_sqlite,
    "a's.duckdb": to_duckdb,
    "duck.db": to_duckdb,
    "a.dta": lambda path: CODED.to_stata(path, write_index=False, value_labels=LABELS, version=118),
    "a.sav": lambda path: pyreadstat.write_sav(CODED, str(path), variable_value_labels=LABELS),
    "a.xpt": lambda path: pyreadstat.write_xport(PEOPLE, str(path)),
    "bytes.parquet": lambda path: parquet.write_table(
        pa.table(PEOPLE.assign(sex=PEOPLE["sex"].str.encode("utf-8"))), path
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format(tmp_path, name):
    WRITERS[name](tmp_path / name)
    before = tree(tmp_path)
    women = group(audit.run(CONFIG, tmp_path / name), sex="Féminin")
    assert (women.selected, women.n) == (3, 10)
    assert "prediction: hired" in command(tmp_path, "init", name).out and tree(tmp_path) == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_named(tmp_path, name):
    WRITERS[name](tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:150])
    with pytest.raises(audit.AuditError, match=name):
        audit.run(CONFIG, tmp_path / name)


@pytest.mark.parametrize("write", [to_sqlite, to_duckdb])
def test_a_database_with_two_tables(tmp_path, write):
    rows = PEOPLE.reset_index(names="id")
    write(tmp_path / "hr.db", decisions=rows[["id", "hired"]], people=rows[["id", "sex"]])
    with pytest.raises(audit.AuditError, match=r'"decisions", "people". Name one in data\.table'):
        audit.run(CONFIG, tmp_path / "hr.db")
    data = {"path": str(tmp_path / "hr.db"), "table": "Decisions", "join": {"table": "people", "key": "id"}}
    assert group(audit.run(CONFIG | {"data": data}), sex="M").selected == 12


def test_a_folder_is_not_read_twice_over(tmp_path):
    PEOPLE.to_csv(tmp_path / "a.csv", index=False)
    WRITERS["a.dta"](tmp_path / "a.dta")
    assert audit.run(CONFIG, tmp_path).data.rows == 30
