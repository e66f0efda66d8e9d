"""Columns as people have them: with signs, nested, one-hot, as birth dates, as counts and with totals."""

import json
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import audit
from tests.features import engines
from tests.helpers import codes, group, run

HIRING = {"extends": "four_fifths", "prediction": "p", "positive_is": "favorable", "attributes": ["g"]}
AMOUNT = {"attributes": ["g"], "outcomes": {"x": "x"}}
COUNTED = HIRING | {"data": {"path": "data.csv", "count": "n"}}
SIDE_BY_SIDE = COUNTED | {"prediction": {"count": "p"}}
BORN = HIRING | {"attributes": {"age": {"column": "g", "age_on": date(2026, 6, 30), "bins": [40]}}}
ONE_HOT = HIRING | {"attributes": {"g": {"one_hot": {"A": "a", "B": "b"}}}}
UNDECIDED = {"column": "status", "values": ["Active"]}
FUNNEL = HIRING | {
    "prediction": None,
    "stages": {"column": "p", "order": ["pool", "seen", "hired"], "undecided": UNDECIDED},
}


def amounts(*cells, separator=","):
    return f"g{separator}x\n" + "".join(f'A{separator}"{cell}"\n' for cell in cells)


def sizes(result):
    return {next(iter(one.group.values())): one.n for one in result.groups if one.group}


@pytest.mark.parametrize(
    ("rows", "mean", "unit"),
    [
        (amounts("$92,368 ", "$900", "", "0"), 93268 / 3, "$"),
        (amounts("-$5.50", "($4.50)", "$-10", "$1,000.00"), 245, "$"),
        (amounts("1.234,50 €", "765,50 €", separator=";"), 1000, "€"),
        (amounts("92.368 €", "900 €", separator=";"), 46634, "€"),
        (amounts("$92,368", "$1,000", separator=";"), 46684, "$"),
        (amounts("USD 1,200", "USD 800"), 1000, "USD"),
        (amounts("12.5%", "7.5 %", "0", "20%"), 10, "%"),
        (amounts("TRUE", "false", "yes", "1", ""), 0.75, None),
    ],
)
def test_numbers_as_a_spreadsheet_shows_them(tmp_path, rows, mean, unit):
    result = run(tmp_path, rows, AMOUNT)
    assert (result.overall.value_of("x"), result.config.outcomes["x"].unit) == (pytest.approx(mean), unit)


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        (("$5", "€5"), "one currency"),
        (("12.5%", "0.125"), "fraction"),
        (("92.368 €", "12.000 €"), "thousands"),
        (("52000", "no"), "not a number"),
    ],
)
def test_a_column_in_two_forms_is_refused(tmp_path, cells, told):
    with pytest.raises(audit.AuditError, match=told):
        run(tmp_path, amounts(*cells), AMOUNT)


@pytest.mark.parametrize(("first", "late"), [("$5", "€5"), ("5%", "0.05"), ("true", "7")])
def test_another_form_beyond_the_first_rows_is_refused_too(tmp_path, first, late):
    with pytest.raises(audit.AuditError, match=late):
        run(tmp_path, f"g,x\nA,{first} *50001\nA,{late}\nA,{first} *30", AMOUNT)


NESTED = [{"doc": {"meta": {"g": g}}, "out": {"p": p}} for g, p in (("A", 1), ("A", 0), ("B", 1), (None, 1))]
OF_FIELDS = HIRING | {"prediction": "out.p", "attributes": {"g": {"column": "doc.meta.g"}}}


@pytest.mark.parametrize("form", ["a.jsonl", "a.parquet", pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_field_of_a_record(tmp_path, form):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, NESTED)))
    pl.DataFrame(NESTED).write_parquet(tmp_path / "a.parquet")
    data = tmp_path / form if isinstance(form, str) else form(NESTED)
    assert sizes(audit.run(OF_FIELDS, data)) == {"A": 2, "B": 1, None: 1}
    with pytest.raises(audit.AuditError, match=r'no column "doc\.meta\.gg"'):
        audit.run(OF_FIELDS | {"attributes": ["doc.meta.gg"]}, data)


def test_a_column_of_that_very_name_wins():
    frame = pl.DataFrame(NESTED).with_columns(pl.lit("C").alias("doc.meta.g"))
    assert sizes(audit.run(OF_FIELDS, frame)) == {"C": 4}


def test_json_and_money_on_postgres(database):
    database.execute("CREATE TABLE t (doc jsonb, x money)")
    database.execute("""INSERT INTO t VALUES ('{"a": {"g": "A"}}', 1234.5), ('{"a": {"g": "A"}}', 765.5)""")
    config = AMOUNT | {
        "data": {"url_env": "AUDIT_DB", "table": "t"},
        "attributes": {"g": {"column": "doc.a.g"}},
    }
    assert group(audit.run(config), g="A").value_of("x") == 1000


def test_one_hot_columns(tmp_path):
    rows = "a,b,p\n1,0,1 *3\nno,yes,1 *4\n0,0,0 *5\n0,,0\n,1,0"
    assert sizes(run(tmp_path, rows, ONE_HOT)) == {"A": 3, "B": 5, "(other)": 5, None: 1}
    for row, told in (("1,1,0", "at once"), ("0.7,0,0", "a yes or a no")):
        with pytest.raises(audit.AuditError, match=told):
            run(tmp_path, f"{rows}\n{row}", ONE_HOT)


@pytest.mark.parametrize(
    ("forty", "younger"),
    [
        ("1986-06-30", "1986-07-01"),
        ("30/06/1986", "01/07/1986"),
        ("1986", "1987.0"),
        ("30 Jun 1986", "1 Jul 1986"),
    ],
)
def test_age_turns_on_the_birthday(tmp_path, forty, younger):
    assert sizes(run(tmp_path, f"g,p\n{forty},1 *2\n{younger},0 *3\n,1", BORN)) == {
        "40+": 2,
        "<40": 3,
        None: 1,
    }


@pytest.mark.parametrize("born", ["2030-01-01", "1900-01-01", "01/02/1986", "soon"])
def test_an_unclear_or_impossible_birthday_is_refused(tmp_path, born):
    with pytest.raises(audit.AuditError, match="1986-06-30"):
        run(tmp_path, f"g,p\n{born},1", BORN)


def test_the_selected_beside_the_applicants(tmp_path):
    result = run(tmp_path, "g,n,p\nF,900,270\nF,100,30\nM,500,300\nM,0,0\nM,10,", SIDE_BY_SIDE)
    assert [(one.n, one.selected) for one in result.groups[1:]] == [(1000, 300), (500, 300)]
    assert result.data.excluded == {"missing_prediction": 10}
    for line in ("F,10,11", "F,0,1", "F,10,2.5", "F,10,<5"):
        with pytest.raises(audit.AuditError, match='"p"'):
            run(tmp_path, f"g,n,p\nM,500,300\n{line}", SIDE_BY_SIDE)


def funnel(waiting):
    decided = "".join(f"{g},pool,out *100\n{g},seen,out *50\n{g},hired,Active *50\n" for g in "AB")
    return "g,p,status\n" + decided + "".join(f"{g},pool,active *{n}\n" for g, n in waiting.items())


def test_an_open_application_is_no_rejection_and_no_loss(tmp_path):
    result = run(tmp_path, funnel({"A": 150, "B": 100}), FUNNEL)
    assert (result.verdict, result.data.excluded) == ("pass", {"missing_decision": 250})
    assert [group(result, g=g).value_of("selection_rate") for g in "AB"] == [0.25, 0.25]


def test_a_group_that_is_kept_waiting_blocks_a_pass(tmp_path):
    result = run(tmp_path, funnel({"B": 200}), FUNNEL)
    assert result.verdict == "incomplete" and "decisions_uneven" in codes(result)


CELLS = "F,x,1,245\nF,x,0,256\nM,x,1,311\nM,x,0,190\nF,y,1,13\nF,y,0,29\nM,y,1,17\nM,y,0,31\n"


@pytest.mark.parametrize(
    ("totals", "where"),
    [
        (
            "Zusammen,x,1,556\nZusammen,x,0,446\nZusammen,y,1,30\nZusammen,y,0,60\n",
            "g IS DISTINCT FROM 'Zusammen'",
        ),
        (
            "F,Any,1,258\nF,Any,0,285\nM,Any,1,328\nM,Any,0,221\n",
            "job IS DISTINCT FROM 'Any'",
        ),  # an unused column
        (",,1,586\n,,0,506\n", "g IS NOT NULL AND job IS NOT NULL"),
    ],
)
def test_lines_of_totals_are_found_by_their_sums(tmp_path, totals, where):
    rows = "g,job,p,n\n" + CELLS[:40] + totals + CELLS[40:]
    with pytest.raises(audit.AuditError, match=f"data.where: {where}\\."):
        run(tmp_path, rows, COUNTED)
    assert run(tmp_path, rows, COUNTED | {"data": COUNTED["data"] | {"where": where}}).data.rows == 1092


def test_round_numbers_that_happen_to_add_up_are_only_a_caution(tmp_path):
    result = run(tmp_path, "g,p,n\nA,1,400\nA,0,400\nB,1,200\nB,0,200\nC,1,200\nC,0,200", COUNTED)
    assert result.verdict == "pass" and "perhaps_totals" in codes(result)


def every_shape():
    rows = pd.DataFrame({"n": [50, 60, 70, 80], "p": [10, 20, 30, 45], "a": [1, 0, 0, 1], "b": [0, 1, 0, 0]})
    rows = rows.assign(born=["1986-06-30", "1990-01-01", None, "1960"], x=["$1,200", "($5)", "$7.50", None])
    attributes = ONE_HOT["attributes"] | {"age": BORN["attributes"]["age"] | {"column": "born"}}
    return SIDE_BY_SIDE | {"data": {"count": "n"}, "attributes": attributes, "outcomes": {"x": "x"}}, rows


def test_postgres_agrees(database):
    engines.assert_same(engines.on_postgres(database, *every_shape()), audit.run(*every_shape()))


@pytest.mark.spark
def test_spark_agrees(spark, tmp_path):
    engines.assert_same(engines.on_spark(tmp_path, *every_shape()), audit.run(*every_shape()))
    pl.DataFrame(NESTED).write_parquet(tmp_path / "a.parquet")
    assert sizes(audit.run(OF_FIELDS, spark.read.parquet(str(tmp_path / "a.parquet")))) == {
        "A": 2,
        "B": 1,
        None: 1,
    }


@pytest.mark.spark
def test_a_spark_table_that_skips_files_is_refused(spark, tmp_path):
    pl.DataFrame({"g": ["A"], "p": [1]}).write_parquet(tmp_path / "a.parquet")
    spark.sql(f"CREATE TABLE lossy USING parquet OPTIONS (path '{tmp_path}', ignoreCorruptFiles 'true')")
    with pytest.raises(audit.AuditError, match="ignoreCorruptFiles"):
        audit.run(HIRING | {"data": {"engine": "spark", "table": "lossy"}})
    spark.conf.set("spark.sql.files.ignoreCorruptFiles", "true")
    try:
        with pytest.raises(audit.AuditError, match="ignoreCorruptFiles"):
            audit.run(HIRING, spark.read.parquet(str(tmp_path)))
    finally:
        spark.conf.unset("spark.sql.files.ignoreCorruptFiles")
