import csv
import io
import json
import os
import random
import re
import shutil
from datetime import date, datetime
from urllib.parse import unquote

import pypdf
import pytest

import audit
from audit.history.portfolio import Terms, gather
from audit.result import to_json
from audit.result.records import Recent, Suppression
from tests.helpers import ROOT, run
from tests.support import WAIVER, at, audited, command, gate, tree

NOW = "2026-03-10T12:00:00+00:00"
STORED = ROOT / "tests/stored/format-1"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """B is selected at 0.5 or 0.9 of A's rate, against a limit of 0.8."""
    folder = tmp_path_factory.mktemp("results")
    with at("2026-01-01T00:00:00+00:00"):
        return {
            "fail": audited(folder, {"A": 60, "B": 30}),
            "pass": audited(folder, {"A": 60, "B": 54}),
            "incomplete": audited(folder, {"A": 60, "B": 54}, expect={"min_rows": 201}),
            "none": audited(folder, {"A": 60, "B": 54}, rules=[]),
            "waived": audited(folder, {"A": 60, "B": 30}, waivers=[WAIVER | {"expires": "2026-03-31"}]),
        }


@pytest.fixture
def store(tmp_path, results):
    def store(kind, path, name="m", made="2026-03-01", span="..", dates="..", title=None, **fields):
        result = results[kind]
        ends = (date.fromisoformat(end) if end else None for end in f"{span}..{dates}".split(".."))
        days = dict(zip(("since", "until", "first_date", "last_date"), ends, strict=True))
        fields |= {
            "created": datetime.fromisoformat(f"{made}T00:00:00+00:00"),
            "config": result.config.model_copy(update={"name": name, "title": title}),
            "data": result.data.model_copy(
                update=days | {"tally_sha256": None} if "suppression" in fields else days
            ),
        }
        file = tmp_path / path / "audit.json"
        file.parent.mkdir(parents=True)
        file.write_bytes(to_json(result.model_copy(update=fields)))
        return file

    return store


def found(*paths, now=NOW, **terms):
    return gather(paths, Terms(datetime.fromisoformat(now), **terms))[0]


def attention(entry):
    return [note.code for note in entry.attention]


def rows(file):
    return list(csv.DictReader(io.StringIO(file.read_text(encoding="utf-8-sig"), newline="")))


def test_the_worst_come_first(tmp_path, store):
    for name, kind in zip("abcde", ["pass", "none", "waived", "incomplete", "fail"], strict=True):
        store(kind, f"deep/.hidden/{name}", name)
    audits = found(tmp_path).audits
    assert [a.name for a in audits] == list("edcba")
    assert list(map(attention, audits)) == [["fail"], ["incomplete"], ["waived", "waiver_ending"], [], []]


JAN, FEB, YEAR = "2026-01-01..2026-02-01", "2026-02-01..2026-03-01", "2025-03-01..2026-03-01"


@pytest.mark.parametrize(
    ("first", "second", "latest"),
    [
        ({"span": FEB}, {"span": JAN}, "fail"),  # January was filled in afterwards
        ({"span": JAN}, {"span": FEB}, "pass"),
        ({"span": FEB}, {"span": FEB}, "pass"),  # a repeat replaces it
        ({"span": FEB}, {"span": YEAR}, "fail"),  # a year that passes does not hide its last month
        ({"span": YEAR}, {"span": FEB}, "fail"),
        ({"span": "2026-01-01..2027-01-01", "made": "2026-01-20"}, {"span": FEB}, "pass"),
        ({}, {}, "pass"),
        ({"dates": "2026-02-01..2026-02-28"}, {"dates": "2026-01-01..2026-01-31"}, "fail"),
        ({"dates": "2026-02-01..2026-02-28"}, {"dates": "2026-02-01..2026-02-27"}, "pass"),
    ],
)
def test_which_run_is_the_latest(tmp_path, store, first, second, latest):
    store("fail", "z", **{"made": "2026-03-01"} | first)
    store("pass", "a", made="2026-03-02", **second)
    (entry,) = found(tmp_path).audits
    assert (entry.verdict, entry.runs) == (latest, 2)


def test_what_changed_follows_the_windows_and_not_the_order_of_the_runs(tmp_path, store):
    store("fail", "feb", made="2026-03-01", span=FEB)
    store("fail", "jan", made="2026-03-02", span=JAN)
    store("pass", "jan again", made="2026-03-03", span=JAN)
    store("fail", "quarter", made="2026-03-04", span="2025-10-01..2026-01-01")
    (entry,) = found(tmp_path).audits
    assert [(run.period, run.status, round(run.value, 9)) for run in entry.history] == [
        ("2025-Q4", "earlier", 0.5),
        ("2026-01", "repeated", 0.5),
        ("2026-01", "earlier", 0.9),
        ("2026-02", "latest", 0.5),
    ]
    assert entry.changed.model_dump() == {
        "since": "2026-01",
        "verdict_before": "pass",
        "breaches": {"new": 1},
    }
    assert (entry.failed_in_a_row, attention(entry)) == (1, ["new_fail"])


def test_a_group_that_was_the_best_off_stood_at_parity(tmp_path):
    for day, selected in enumerate([{"A": 30, "B": 60}, {"A": 60, "B": 30}], 1):
        with at(f"2026-03-0{day}T00:00:00+00:00"):
            audit.write(
                audited(tmp_path, selected, attributes=["g"], positive_is="favorable"),
                tmp_path / str(day),
                formats=["json"],
            )
    assert [run.value for run in found(tmp_path).audits[0].history] == [1, 0.5]


def test_a_run_counts_once_and_links_to_its_lasting_report(tmp_path):
    audited(tmp_path, {"A": 60, "B": 30}, history="past #1")
    with at("2026-03-01T00:00:00+00:00"):
        command(tmp_path, "run", "config.yaml", "--formats", "json,html")
    (kept,) = (tmp_path / "past #1/config").iterdir()
    shutil.copytree(kept, tmp_path / "past #1/.unfinished" / kept.name)
    (tmp_path / "past #1/.unfinished" / kept.name / "audit.json").write_text("{")
    (tmp_path / "reports/loop").symlink_to(tmp_path)
    (tmp_path / "other.json").write_text('{"verdict": "guilty"}')

    done = command(
        tmp_path, "portfolio", ".", "reports", "--out", "a/b", "--formats", "html", "--print", "json"
    )
    printed = json.loads(done.out)
    assert (done.code, [a["runs"] for a in printed["audits"]], printed["unreadable"]) == (0, [1], [])
    (link,) = re.findall(r'href="([^#][^"]*)"', (tmp_path / "a/b/portfolio.html").read_text("utf-8"))
    assert "#" not in link and "/" not in link  # so that the folder can be sent as it is
    assert (tmp_path / "a/b" / unquote(link)).read_bytes() == (kept / "report.html").read_bytes()

    assert found(tmp_path / "reports/config").audits[0].report
    command(tmp_path, "run", "config.yaml", "--formats", "json")  # the report there is now of another run
    assert found(tmp_path / "reports/config").audits[0].report is None


def test_a_public_edition_is_its_full_run_and_opens_alone(tmp_path, store):
    hidden = Suppression(below=5, hidden_findings={"fail": 1}, omitted=())
    public = store("fail", "a", suppression=hidden, findings=(), groups=(), hidden=({"g": "B"},))
    store("fail", "b")
    (both,), (alone,) = found(tmp_path).audits, found(public).audits
    assert (both.runs, both.public, both.finding.group) == (1, False, {"g": "B"})
    assert (alone.verdict, alone.public, alone.checks, alone.finding) == ("fail", True, {"fail": 1}, None)


@pytest.mark.parametrize(
    ("now", "terms", "expected"),
    [
        ("2026-03-01", {"waiver_notice": 29}, []),
        ("2026-03-01", {"waiver_notice": 30}, ["waiver_ending"]),
        ("2026-03-31", {"max_age": 30}, ["waiver_ending"]),
        ("2026-04-01", {"max_age": 30}, ["waiver_expired", "stale"]),
    ],
)
def test_waivers_and_age(store, now, terms, expected):
    (entry,) = found(store("waived", "m"), now=f"{now}T00:00:00+00:00", **terms).audits
    assert (attention(entry), entry.stale) == (["waived", *expected], "stale" in expected)


def test_a_late_gap_needs_attention_though_the_audit_passes(store, results):
    late = dict.fromkeys(Recent.model_fields) | {"first_period": "2026-01", "latest_period": "2026-02"}
    recent = Recent(**late | {"breach": True, "periods": 2, "widening": True})
    findings = (results["pass"].findings[0].model_copy(update={"recent": recent}),)
    assert attention(found(store("pass", "m", findings=findings)).audits[0]) == ["recent_breach"]


def test_a_pass_does_not_quietly_cover_another_model_or_a_lost_run(tmp_path, store):
    store("fail", "one/a", title="Loans")
    store("pass", "one/b", title="Cards", made="2026-03-02")
    (entry,) = found(tmp_path / "one").audits
    assert attention(entry) == ["shared_name"] and "verdict fail" in entry.attention[0].message

    store("pass", "two/m/20260201T000000.000000Z-00000000", title="Old title", made="2026-02-01")
    store("pass", "two/m/20260301T000000.000000Z-00000000", title="New title")
    (tmp_path / "two/m/20260101T000000.000000Z-00000000").mkdir()
    assert attention(found(tmp_path / "two").audits[0]) == []
    (tmp_path / "two/m/20260305T000000.000000Z-00000000").mkdir()
    assert attention(found(tmp_path / "two").audits[0]) == ["unreadable"]


def test_released_results_open(tmp_path):
    before = tree(STORED)
    done = command(
        tmp_path, "portfolio", STORED, STORED / "binary.pdf", "--formats", "html,csv", "--print", "json"
    )
    printed = json.loads(done.out)
    assert not printed["unreadable"] and all(entry["headline"] for entry in printed["audits"])
    runs = {entry["name"]: entry["runs"] for entry in printed["audits"]}
    assert runs == {"binary": 1, "scores": 1, "multiclass": 1, "regression": 1, "monthly": 2}
    stored = [json.loads(text) for name, text in before.items() if name.endswith(".json")]
    findings = rows(tmp_path / "reports/portfolio-findings.csv")
    assert len(findings) == sum(len(result["findings"]) for result in stored)
    monthly = {(row["period"], row["run"]) for row in findings if row["name"] == "monthly"}
    assert monthly == {("2025-Q2", "earlier"), ("2025-Q3", "latest")}
    assert [row["name"] for row in rows(tmp_path / "reports/portfolio.csv")] == list(runs)
    assert tree(STORED) == before


def test_no_damage_is_fatal(tmp_path, store):
    whole, rng = (STORED / "binary.json").read_bytes(), random.Random(0)
    store("pass", "good")
    broken = [
        b"",
        b"[]",
        b"\xff\xfe",
        whole[:900],
        b'{"format_version": 2}',
        whole.replace(b'"rules"', b'"r"'),
    ]
    for place, content in enumerate(broken):
        (tmp_path / f"broken{place}").mkdir()
        (tmp_path / f"broken{place}/audit.json").write_bytes(content)
    (tmp_path / "report.pdf").write_text("no PDF")
    os.mkfifo(tmp_path / "good/pipe.json")
    portfolio = found(tmp_path)
    assert [entry.name for entry in portfolio.audits] == ["m"] and len(portfolio.unreadable) == len(
        broken
    ) + 1

    odd = [None, -1, 99, 1e308, "", "x", "0001-01-01", "9999-12-31", "\ud800", [], {}, True]
    (tmp_path / "changed").mkdir()
    for place in range(150):
        result = json.loads(whole)
        result["config"]["name"] = f"changed{place}"
        part = rng.choice([result, result["data"], *result["findings"], *result["config"]["waivers"]])
        part[rng.choice(sorted(part))] = rng.choice(odd)
        (tmp_path / f"changed/{place}.json").write_text(json.dumps(result))
    done = command(tmp_path, "portfolio", "changed", "--formats", "html,csv", "--print", "json")
    assert done.code == 0, done.err
    printed = json.loads(done.out)
    assert len(printed["audits"]) > 20 and len(printed["audits"]) + len(printed["unreadable"]) == 150


def test_mistakes_in_the_command_are_told(tmp_path):
    for arguments, cause in [
        (["typo"], "no file or folder typo"),
        (["."], "no result"),
        ([".", "--formats", "xml"], "xml"),
    ]:
        done = command(tmp_path, "portfolio", *arguments)
        assert done.code == 2 and cause in done.err
    assert not tree(tmp_path)


def test_names_stay_text_in_every_format(tmp_path, store):
    title = "=1+1 <script>{{ 7*7 }}</script> ##[error]\x1b[31m"
    store("fail", "m", title=title)
    done = command(tmp_path, "portfolio", "m", "--print", "json")
    assert json.loads(done.out)["audits"][0]["title"] == title and "##[" not in done.out
    page = (tmp_path / "reports/portfolio.html").read_text("utf-8")
    assert "&lt;script&gt;{{ 7*7 }}" in page and not re.search("<script|<b>x|\x1b", page)
    (row,) = rows(tmp_path / "reports/portfolio.csv")
    assert (row["title"][:5], row["group"], row["value"]) == ("'=1+1", "B", "0.5")
    printed = " ".join(pypdf.PdfReader(tmp_path / "reports/portfolio.pdf").pages[0].extract_text().split())
    assert "1 of 1 model fails" in printed and "<script>{{ 7*7 }}" in printed


def test_a_clear_late_gap_comes_before_a_chance_one_and_a_waiver_is_no_plain_pass(tmp_path):
    hired = {(m, g): 200 if g == "B" and m > 10 else 500 for m in range(1, 13) for g in "AB"}
    rows = "d,g,p\n" + "".join(
        f"2025-{m:02}-10,{g},1 *{k}\n2025-{m:02}-10,{g},0 *{1000 - k}\n" for (m, g), k in hired.items()
    )
    results = [
        audited(tmp_path, {"A": 60, "B": 60}, name="a-clean"),
        audited(tmp_path, {"A": 60, "B": 20}, name="b-waived", waivers=[WAIVER]),
        audited(tmp_path, {"A": 30, "B": 22}, name="c-chance"),
        run(tmp_path, rows, gate(name="d-late", data={"path": "data.csv", "date": "d"}, trend="month")),
    ]
    for result in results:
        audit.write(result, tmp_path / "all" / result.config.name, ["json"])
    audits = json.loads(command(tmp_path, "portfolio", "all", "--formats", "csv", "--print", "json").out)[
        "audits"
    ]
    assert [one["name"] for one in audits] == ["d-late", "c-chance", "b-waived", "a-clean"]
    assert [note["code"] for note in audits[2]["attention"]] == ["waived"]
