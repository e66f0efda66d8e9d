import json
import random
import socket
from unittest import mock

import pypdf
import pytest

import audit
from audit.pipeline.provenance import config_sha256
from audit.result import to_json
from tests.helpers import CONFIGS, expand, lay_out, run
from tests.support import PARITY, WAIVER, at, audited, command, gate, of_100

pytestmark = pytest.mark.slow

DATED = "g,p,d\n" + "".join(f"{g},{p},2026-01-10 *20\n" for g in "AB" for p in "01")
DATED += "A,1,2026-02-10 *40\nB,0,2026-02-10 *40"


def verified(folder, *attachments, how=("--data", "data.csv")):
    """Verifies a blank page with these attached. test_pages.py has printed reports, which take seconds."""
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    for content in attachments:
        if not isinstance(content, bytes):
            content = json.dumps(content).encode() if isinstance(content, dict) else to_json(content)
        writer.add_attachment("audit.json", content)
    writer.write(folder / "report.pdf")
    with mock.patch("audit.verify.pages.page_differences", return_value=[]):
        done = command(folder, "verify", "report.pdf", *how)
    assert "Traceback" not in done.err, done.err
    return done


def edited(stored, path, value):
    stored = json.loads(json.dumps(stored) if isinstance(stored, dict) else to_json(stored))
    *steps, last = (int(step) if step.isdecimal() else step for step in path.split("."))
    parent = stored
    for step in steps:
        parent = parent[step]
    parent[last] = value
    return stored


def rehashed(stored):
    return stored | {"config_sha256": config_sha256(audit.Result.model_validate(stored).config)}


def of_release(result, release):
    return result.model_copy(update={"versions": result.versions | {"bias-audit": release}})


@pytest.fixture
def result(tmp_path):
    return of_release(audited(tmp_path, {"A": 60, "B": 30}), "0.3.0")


@pytest.mark.parametrize("name", ["hiring", "loans", "monthly", "multiclass", "regression", "scores"])
def test_every_kind_of_audit_verifies(tmp_path, name):
    config = CONFIGS / f"{name}.yaml"
    done = verified(tmp_path, audit.run(config), how=("--config", config))
    assert (done.code, done.err) == (0, ""), done.out


def test_a_report_still_verifies_after_its_waiver_expires(tmp_path):
    with at("2021-03-31T12:00:00Z"):
        result = audited(tmp_path, {"A": 60, "B": 30}, waivers=[WAIVER | {"expires": "2021-03-31"}])
    assert (result.verdict, audit.run(tmp_path / "config.yaml").verdict) == ("pass", "fail")
    assert verified(tmp_path, result).code == 0
    assert verified(tmp_path, edited(result, "created", "2021-04-01T12:00:00Z")).code == 1


def test_the_stored_window_is_used(tmp_path):
    with at("2026-02-20T12:00:00Z"):
        result = run(tmp_path, DATED, gate(data={"path": "data.csv", "date": "d"}), window="last-month")
    assert (result.verdict, result.data.rows) == ("pass", 80)
    assert verified(tmp_path, result).code == 0
    assert verified(tmp_path, edited(result, "data.until", "2026-03-01")).code == 1


def test_the_stored_baseline_is_used_and_said_to_be_on_trust(tmp_path):
    before = audited(tmp_path, {"A": 60, "B": 30, "C": 30, "D": 30})
    result = audited(tmp_path, {"A": 60, "B": 30, "C": 60, "D": 60}, before)
    done = verified(tmp_path, result)
    assert (result.verdict, done.code) == ("pass", 0) and "baseline" in done.err
    assert verified(tmp_path, edited(result, "changes.1.after.value", 0.79)).code == 1


def test_a_run_with_a_history_verifies_without_it(tmp_path):
    lay_out(tmp_path, of_100(A=60, B=30), gate(history="past"))
    (tmp_path / "past" / "config" / "damaged").mkdir(parents=True)
    command(tmp_path, "run", "config.yaml", "--formats", "json")
    result = audit.run(tmp_path / "config.yaml")
    (tmp_path / "past").rename(tmp_path / "gone")
    assert result.changes and verified(tmp_path, result).code == 0 and not (tmp_path / "past").exists()


@pytest.mark.parametrize(
    ("path", "value", "told"),
    [
        ("verdict", "pass", 'verdict: "pass" in the report, "fail" now'),
        ("findings.0.value", 0.50001, "where g is B] value: 0.50001 in the report, 0.5 now"),
        ("findings.0.low", None, "low"),
        ("findings", [], "where g is B]: not in the report"),
        ("groups.0.n", 2000, "n: 2000 in the report, 200 now"),
        ("notes", [{"code": "small_groups", "message": "None."}], "only in the report"),
        ("data.files.0.sha256", "0" * 64, "files"),
        ("config.rules.0.min_ratio", 0.4, "hash"),
        ("config.title", "Another model", "hash"),
    ],
)
def test_an_edit_is_found_and_named(tmp_path, result, path, value, told):
    done = verified(tmp_path, edited(result, path, value))
    assert done.code == 1 and told in done.out


def test_an_edited_config_is_found_even_with_a_matching_hash(tmp_path, result):
    assert verified(tmp_path, rehashed(edited(result, "config.rules.0.min_ratio", 0.4))).code == 1


def test_a_true_report_under_other_rules_than_the_verifiers_is_flagged(tmp_path):
    lenient = audited(tmp_path, {"A": 60, "B": 30}, rules=[PARITY | {"min_ratio": 0.4}])
    lay_out(tmp_path, None, gate())
    done = verified(tmp_path, lenient, how=("--config", "config.yaml"))
    assert done.code == 0 and "differs from config.yaml in rules" in done.err


def test_the_verifiers_config_is_compared_in_how_rows_belong_together(tmp_path, result):
    lay_out(tmp_path, None, gate(data={"path": "data.csv", "cluster": "who"}))
    assert "data.cluster" in verified(tmp_path, result, how=("--config", "config.yaml")).err


@pytest.mark.parametrize("path", ["findings.0.message", "headline"])
def test_other_wording_is_told_and_is_no_difference(tmp_path, result, path):
    done = verified(tmp_path, edited(result, path, "All is well."))
    assert done.code == 0 and "Sentences are not compared" in done.err


def test_what_came_from_outside_the_data_is_left_out(tmp_path, result):
    notes = [
        {"code": code, "message": "."} for code in ("baseline_differs", "files_skipped", "sheets_skipped")
    ]
    stored = edited(result, "notes", [*json.loads(to_json(result))["notes"], *notes])
    stored |= {"config_file": {"name": "a.yaml", "sha256": "0"}, "past_runs": []}
    done = verified(tmp_path, stored)
    assert (done.code, done.err) == (0, "")


def test_changed_data(tmp_path, result):
    (tmp_path / "data.csv").write_text(expand(of_100(B=30, A=60)))
    done = verified(tmp_path, result)
    assert done.code == 1 and "(its counts are)" in done.out
    (tmp_path / "data.csv").write_text(expand(of_100(A=60, B=33)))
    done = verified(tmp_path, edited(result, "data.sha256", None))
    assert done.code == 1 and "0.5 in the report, 0.55 now" in done.out


def test_a_frames_report_verifies_on_a_file(tmp_path, result):
    import pandas as pd

    framed = audit.run(gate(), pd.read_csv(tmp_path / "data.csv"))
    assert verified(tmp_path, framed).code == 0


def test_nothing_that_the_pdf_names_is_opened(tmp_path, result, monkeypatch):
    # Each bait would stop the run, or change its figures, if it were opened.
    bait = tmp_path / "bait.csv"
    bait.write_bytes(b"\xff not data, a config, a picture or CSS")
    stored = result
    for key in ("data.path", "extends", "history", "report.logo", "report.stylesheet"):
        stored = edited(stored, f"config.{key}", str(bait))
    assert verified(tmp_path, rehashed(stored)).code == 0
    assert verified(tmp_path, stored, how=()).code == 2

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        monkeypatch.setenv(
            "BAIT_URL", f"postgresql://127.0.0.1:{server.getsockname()[1]}/x?connect_timeout=2"
        )
        for data in ({"url_env": "BAIT_URL", "table": "t"}, {"engine": "spark", "path": str(bait)}):
            assert verified(tmp_path, rehashed(edited(result, "config.data", data))).code == 0
        with pytest.raises(BlockingIOError):
            server.accept()

    done = verified(tmp_path, edited(result, "config.data.join", {"key": "g", "path": str(bait)}))
    assert done.code == 2 and "--config" in done.err
    for where in ("g in (select * from read_csv('{}'))", "g = getenv('{}')", "g = read_text('{}')"):
        assert verified(tmp_path, edited(result, "config.data.where", where.format(bait))).code == 2


def test_a_join_is_read_where_the_verifier_says(tmp_path):
    (tmp_path / "people.csv").write_text("id,g\n1,A\n2,B\n")
    data = {"path": "data.csv", "join": {"key": "id", "path": "people.csv"}}
    result = run(tmp_path, "id,p\n1,1 *40\n2,0 *40", gate(data=data))
    stored = rehashed(edited(result, "config.data.join.path", "elsewhere.csv"))
    assert verified(tmp_path, stored, how=("--config", "config.yaml")).code == 0
    (tmp_path / "people.csv").write_text("id,g\n1,A\n2,B\n3,C\n")
    assert verified(tmp_path, stored, how=("--config", "config.yaml")).code == 1


@pytest.mark.parametrize(
    "attachments",
    [
        [],
        [b""],
        [b"\xff\xfe\x00"],
        [b"[]"],
        [b"null"],
        [b"[" * 100_000],
        [b'{"format_version": "1"}'],
        [b"{}", b"{}"],
    ],
    ids=lambda attachments: repr(attachments)[:30],
)
def test_a_malformed_attachment_is_a_fault(tmp_path, attachments):
    assert verified(tmp_path, *attachments).code == 2


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("format_version", 999),
        ("created", "0001-01-01T00:00:00+14:00"),
        ("created", "2026-01-01T00:00:00"),
        ("findings.0.value", float("nan")),
        ("findings.0.message", "\ud800"),
        ("groups", []),
        ("config.min_group_size", 10**400),
        ("config.data.skip_lines", 2**63),
        ("config.attributes", {}),
        ("config.data.encoding", "hex"),
        ("config.data.date", {"column": "d", "timezone": "../../bait"}),
        ("config.rules.0.by", [["nothing"]]),
        ("data.since", "2026-01-01"),  # with no column of dates
    ],
)
def test_an_impossible_result_is_a_fault(tmp_path, result, path, value):
    assert verified(tmp_path, edited(result, path, value)).code == 2


def test_a_damaged_pdf_is_never_a_crash(tmp_path, result):
    verified(tmp_path, result)
    whole, dice = (tmp_path / "report.pdf").read_bytes(), random.Random(6)
    for size in (0, *dice.sample(range(len(whole) - 100), 10)):
        (tmp_path / "report.pdf").write_bytes(whole[:size])
        assert command(tmp_path, "verify", "report.pdf", "--data", "data.csv").code == 2
    for path in ("absent.pdf", ".", "data.csv"):
        assert command(tmp_path, "verify", path, "--data", "data.csv").code == 2
