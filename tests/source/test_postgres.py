import json
import signal
import socket
import subprocess
import sys
import time
import traceback
from datetime import UTC, datetime
from itertools import product
from zoneinfo import ZoneInfo, available_timezones

import pytest

import audit
from audit.pipeline import steps
from audit.source import opening
from audit.source.dialect import POSTGRES
from tests.helpers import COMMAND, cli, lay_out
from tests.source.conditions import KEPT, ROWS
from tests.source.sample import CLEAN, CONFIG, COUNTS, DECISIONS, counts, refused, sizes


def on(table, config=CONFIG, **data):
    return config | {"data": {"url_env": "AUDIT_DB", "table": table, **data}}


def load(database, table, columns, rows):
    database.execute(f"CREATE TABLE {table} ({columns})")
    with database.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
        copy.write(rows)


@pytest.fixture
def decisions(database):
    load(database, "decisions", "sex char(4), label boolean, flagged numeric(3, 2)", CLEAN)
    return database


def test_tables_views_and_schemas(decisions):
    decisions.execute("""
        CREATE SCHEMA "Q1.hr"; CREATE VIEW "Q1.hr"."Jan's %s view" AS SELECT * FROM decisions;
        CREATE MATERIALIZED VIEW kept AS SELECT *, '{}'::json AS extra, 1 AS gone FROM decisions
    """)
    for table in ("decisions", "PUBLIC.Decisions", "kept", "Q1.hr.Jan's %s view", '"Q1.hr"."Jan\'s %s view"'):
        result = audit.run(on(table))
        assert counts(result) == COUNTS and result.data.sha256 is None


def test_enums_domains_and_collations(database):
    database.execute("""
        CREATE TYPE sex AS ENUM ('F', 'M'); CREATE DOMAIN flag AS int;
        CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)
    """)
    load(database, "t", "sex sex, label flag, flagged real", CLEAN)
    assert counts(audit.run(on("t", where="sex in ('f', 'm')"))) == COUNTS
    load(database, "u", "g text COLLATE loose, p int", "g,p\né,1\ne,1\n,\n")
    assert sizes(audit.run(on("u", DECISIONS))) == {"e": 1, "é": 1}


def test_where(database):
    load(database, "t", 'g text, p int, age text, "home state" varchar, ok text, "at" text', ROWS)
    assert {c: "".join(sizes(audit.run(on("t", DECISIONS, where=c)))) for c in KEPT} == KEPT


def test_a_bad_number_is_named_and_a_tiny_one_is_used(database):
    load(database, "t", "g text, y int, s text", "g,y,s\nA,0,1e-200\nA,1,0.9\nB,1,high\n")
    config = {"label": "y", "score": {"column": "s", "threshold": 0.5}, "attributes": ["g"]}
    with refused('"high", which is not a number'):
        audit.run(on("t", config))
    assert counts(audit.run(on("t", config, where="g = 'A'"))) == {"A": (1, 0, 0, 1)}


def test_nothing_can_be_written(decisions):
    decisions.execute("""
        CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM decisions; SELECT 1';
        CREATE VIEW v AS SELECT 'A' AS g, wipe() AS p
    """)
    with refused("read-only"):
        audit.run(on("v", DECISIONS))
    assert decisions.execute("SELECT COUNT(*) FROM decisions").fetchone() == (21,)


def test_every_pass_sees_one_snapshot(decisions):
    def passes(source):
        before = source.engine.rows("SELECT COUNT(*) FROM decisions")
        decisions.execute("DELETE FROM decisions")
        return before + source.engine.rows("SELECT COUNT(*) FROM decisions")

    assert opening.read(*steps.configure(on("decisions")), passes) == [(21,), (21,)]


def test_the_url_is_in_no_output(decisions, postgres_url, tmp_path, monkeypatch):
    monkeypatch.setenv("AUDIT_DB", postgres_url.replace("postgresql", "postgresql+psycopg"))
    done = cli(tmp_path, "run", lay_out(tmp_path, None, on("decisions")), "--formats", "json", "--out", ".")
    stored = (tmp_path / "audit.json").read_text()
    assert done.returncode == 0 and json.loads(stored)["data"]["rows"] == 21
    assert not any(part in done.stdout + done.stderr + stored for part in ("s3cret", "127.0.0.1"))


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("s3cret-word", "s3cret-wrong", "password was refused"),
        ("/postgres", "/s3cret", "no such database"),
        ("s3cret-word", "s3cret%zz", "not valid"),
        ("/postgres", "/postgres?s3cret=1", "not valid"),
    ],
)
def test_a_bad_url(postgres_url, monkeypatch, old, new, cause):
    monkeypatch.setenv("AUDIT_DB", new.join(postgres_url.rsplit(old, 1)))
    with refused(cause) as fault:
        audit.run(on("decisions"))
    assert "s3cret" not in "".join(traceback.format_exception(fault.value))
    assert fault.value.__context__ is None


def test_a_server_that_is_down(closed_port, tmp_path, monkeypatch):
    monkeypatch.setenv("AUDIT_DB", f"postgresql://me:s3cret@127.0.0.1:{closed_port}/db")
    done = cli(tmp_path, "run", lay_out(tmp_path, None, on("decisions")), "--formats", "json")
    assert done.returncode == 2 and "refused" in done.stderr and "s3cret" not in done.stderr


def test_a_server_that_never_answers(monkeypatch):
    monkeypatch.setitem(opening.postgres._DEFAULTS, "connect_timeout", "2")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("AUDIT_DB", f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/db")
        with refused("did not answer in time"):
            audit.run(on("decisions"))


def test_what_is_missing_is_named(decisions, monkeypatch):
    with refused('no table or view "decision".*Did you mean "decisions"'):
        audit.run(on("decision"))
    with refused('no column "g"'):
        audit.run(on("decisions", DECISIONS))
    monkeypatch.delenv("AUDIT_DB")
    with refused("AUDIT_DB is not set"):
        audit.run(on("decisions"))


@pytest.mark.parametrize(
    "module, data, extra",
    [
        ("psycopg", {"url_env": "AUDIT_DB", "table": "t"}, "postgres"),
        ("pyspark.sql", {"engine": "spark", "table": "t"}, "spark"),
    ],
)
def test_a_missing_extra_says_what_to_install(monkeypatch, module, data, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delenv("AUDIT_DB", raising=False)
    with refused(rf'pip install "\.\[{extra}\]"'):
        audit.run(CONFIG | {"data": data})


def test_ctrl_c_stops_the_query_on_the_server(database, tmp_path):
    def wait_for(sleepers):
        for _ in range(1200):
            asleep = database.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
            if asleep.rowcount == sleepers:
                return
            time.sleep(0.05)
        pytest.fail(f"The server never had {sleepers} sleeping queries.")

    database.execute("CREATE VIEW slow AS SELECT 'A' AS g, 1 AS p FROM pg_sleep(600)")
    config = lay_out(tmp_path, None, on("slow", DECISIONS))
    process = subprocess.Popen(
        [COMMAND, "run", config, "--formats", "json"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for(1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
        wait_for(0)
    finally:
        process.kill()
    assert not (tmp_path / "reports").exists()


@pytest.fixture
def reader(database, postgres_url, monkeypatch):
    """AUDIT_DB logs in as a user who has been granted nothing yet."""
    database.execute(
        "CREATE ROLE reader LOGIN PASSWORD 's3cret-word'; GRANT USAGE ON SCHEMA public TO reader"
    )
    monkeypatch.setenv("AUDIT_DB", postgres_url.replace("auditor", "reader"))
    yield
    database.execute("DROP OWNED BY reader; DROP ROLE reader")


def test_a_grant_on_the_audited_columns_is_enough(decisions, reader):
    decisions.execute("ALTER TABLE decisions ADD salary int; INSERT INTO decisions (salary) VALUES (1)")
    with refused("may read no column"):
        audit.run(on("decisions"))
    decisions.execute("GRANT SELECT (sex, label) ON decisions TO reader")
    with refused(r'(?s)no column "flagged".*may not read 2 column.*Grant SELECT'):
        audit.run(on("decisions"))
    decisions.execute("GRANT SELECT (flagged) ON decisions TO reader")
    result = audit.run(on("decisions"))
    decisions.execute("GRANT SELECT ON decisions TO reader")
    assert counts(result) == COUNTS and result.data == audit.run(on("decisions")).data


@pytest.mark.parametrize(
    "change, cause", [("CONNECTION LIMIT 0", "too many connections"), ("NOLOGIN", "may not log in")]
)
def test_a_user_who_is_turned_away_is_told_why(database, reader, change, cause):
    database.execute(f"ALTER ROLE reader {change}")
    with refused(cause):
        audit.run(on("decisions"))


def test_a_zone_whose_name_is_also_an_abbreviation_keeps_its_summer_time(database):
    names = {name.upper() for (name,) in database.execute("SELECT abbrev FROM pg_timezone_abbrevs")}
    zones = [zone for zone in available_timezones() if zone.upper() in names]
    assert {"CET", "EET", "EST"} <= set(zones)
    database.execute("SET timezone_abbreviations = 'Australia'; SET DateStyle = 'ISO'")  # EST is Sydney's
    for zone, month in product([*zones, "Europe/Paris", "Etc/GMT+5"], (1, 7)):
        moment = datetime(2025, month, 1, 22, 30, tzinfo=UTC)
        sql = POSTGRES.local_time(POSTGRES.instant(f"'{moment}'"), zone)
        expected = str(moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None))
        assert database.execute(f"SELECT {sql}").fetchone() == (expected,), zone
