"""What a public edition holds, where it may be written, and that it verifies."""

import re

import pytest

import audit
from audit.publish.edition import public_edition
from audit.report.formats import render
from audit.report.formats.github import annotations
from audit.result import to_json
from audit.result.disclosure import small_groups
from tests.helpers import CONFIGS, run, selections
from tests.support import WAIVER, at, command, gate, tree
from tests.test_stored import FIRST, STORED
from tests.verify.test_recompute import edited, verified

pytestmark = pytest.mark.slow

STORED_EDITION = STORED / "format-1-0.2.0" / "public.json"
TEXT_FORMATS = ["json", "html", "markdown", "junit", "csv"]
ROWS = selections(A=(60, 100), B=(55, 100), C=(2, 40), D=(30, 50))
# An edition counts its hidden findings by verdict, so only the groups that stay may be near a limit.
LENIENT = {"metric": "favorable_rate", "min_ratio": 0.01, "adverse_impact": True}
RULES = [LENIENT, {"metric": "selection_rate", "min_ratio": 0.95, "by": ["race", "sex"]}]
BASE = {
    "data": {"path": "data.csv", "count": "n", "date": "d"},
    "prediction": "p",
    "positive_is": "favorable",
    "attributes": ["race", "sex"],
    "intersections": [["race", "sex"]],
    "rules": RULES,
    "min_group_size": 1,
    "min_denominator": 1,
}
FEATURES = {
    "plain": {},
    "statutory": {"extends": "nyc_ll144", "rules": [LENIENT]},
    "rest": {"rules": [rule | {"against": "rest"} for rule in RULES]},
    "control": {"rules": [*RULES, {"metric": "recall", "min_ratio": 0.01, "control": "job"}], "label": "y"},
    "score": {"label": "y", "prediction": None, "score": {"column": "s", "threshold": 0.5}},
    "trend and scan": {"label": "y", "trend": "month", "scan": {}},
    "segments": {"segments": ["job"]},
    "stages": {"prediction": None, "stages": ["q", "p"]},
    "champion": {
        "champion": {"prediction": "q"},
        "rules": [*RULES, LENIENT | {"name": "c", "max_worsening": 0.9}],
    },
    "explain and alternatives": {
        "label": "y",
        "prediction": None,
        "score": {"column": "s", "threshold": 0.5},
        "explain": ["job"],
        "alternatives": {"cutoffs": [0.25, 0.7], "models": {"old": {"prediction": "q"}}},
    },
    "outcomes": {
        "outcomes": {"pay": {"column": "s", "better": "higher", "cap": 0.7}},
        "rules": [*RULES, {"metric": "pay", "max_smd": 9}],
    },
    "clusters": {"data": {"path": "data.csv", "count": "n", "cluster": "nobody"}},
    "regression": {
        "task": "regression",
        "label": "amount",
        "prediction": "s",
        "rules": [{"metric": "mae", "max": 9}],
    },
}


def twin(moved, tiny):
    """Moving people round the rectangle of A and C by F and M changes no sum but those four groups'."""
    sizes = {"AF": 0, "AM": 6, "BF": 11, "BM": 13, "CF": 7, "CM": 8}
    lines = ["race,sex,job,d,y,p,s,q,n,nobody,amount"]
    for name, size in sizes.items():
        for job, day in (("x", "2026-01-05"), ("z", "2026-02-05")):
            for y, p, s in ((1, 1, 0.75), (0, 1, 0.625), (1, 0, 0.375), (0, 0, 0.125)):
                n = size * (1 if p else 2) + (5 if name == "AF" and not p and not tiny else 0)
                n += 5 * (name == "BM" and p)
                if (job, y, p) == ("x", 1, 1):
                    n += 2 * (name == "AF") + moved * {"AF": 1, "AM": -1, "CF": -1, "CM": 1}.get(name, 0)
                lines.append(f"{name[0]},{name[1]},{job},{day},{y},{p},{s},{y | p},{n},,{y + p}")
    return "\n".join(lines)


@pytest.mark.parametrize("feature", FEATURES)
def test_other_hidden_counts_give_the_same_text_in_every_format(tmp_path, feature):
    """So nothing that is published can tell the two tables apart."""
    config = BASE | FEATURES[feature]
    with at("2026-03-01T00:00:00Z"):
        first, second = (run(tmp_path, twin(moved, feature == "regression"), config) for moved in (0, 1))
    assert first.groups != second.groups
    editions = [public_edition(result, 5) for result in (first, second)]
    assert editions[0].findings and (feature == "clusters" or not small_groups(editions[0]))
    # The last digits of a sum of floats depend on the order of its terms.
    files = [
        {
            name: re.sub(rb"(\.\d{9})\d+", rb"\1", text).splitlines()
            for name, text in render(e, TEXT_FORMATS).items()
        }
        for e in editions
    ]
    for name in files[0]:
        assert files[0][name] == files[1][name], name


@pytest.mark.parametrize("feature", FEATURES)
def test_the_full_report_and_its_edition_verify(tmp_path, feature):
    result = run(tmp_path, twin(0, feature == "regression"), BASE | FEATURES[feature])
    for stored in (result, public_edition(result, 5)):
        done = verified(tmp_path, stored)
        assert (done.code, done.err) == (0, ""), done.out


@pytest.mark.parametrize("name", ["berkeley", "lending", "monthly", "replacement", "speech"])
def test_with_no_small_count_the_findings_are_those_of_the_full_report(name):
    """A field that the edition forgot could change what a sentence says."""
    result = audit.run(CONFIGS / f"{name}.yaml")
    edition = public_edition(result, 5)
    assert (edition.headline, edition.findings) == (result.headline, result.findings)


@pytest.mark.parametrize("name", ["B", "C"])
def test_a_late_gap_is_told_though_its_figures_are_withheld(tmp_path, name):
    """B's one rejection in January takes the periods with it. D's takes C."""
    selected = {"A": [120] * 8, "B": [199, *[120] * 7], "C": [120] * 8}
    selected[name][-1] = 40
    rows = "g,d,p\nD,2026-01-01,0\n" + "".join(
        f"{g},2026-0{month}-01,1 *{k}\n{g},2026-0{month}-01,0 *{200 - k - (g == 'C')}\n"
        for g, months in selected.items()
        for month, k in enumerate(months, 1)
    )
    result = run(
        tmp_path, rows, gate(data={"path": "data.csv", "date": "d"}, trend="month", gate={"recent": False})
    )
    edition = public_edition(result, 5)
    assert (edition.verdict, edition.periods, edition.hidden) == ("pass", None, ({"g": "C"}, {"g": "D"}))
    assert edition.suppression.recent_breaches == (1 if name == "C" else None)
    assert "beyond" in edition.headline and not re.search(rb"0\.3333|20\.[01]%", to_json(edition))
    assert "::warning" in annotations(edition)


def test_the_verdict_stays_and_the_hidden_findings_are_counted(tmp_path):
    edition = public_edition(run(tmp_path, ROWS, gate()), 5)
    assert (edition.verdict, edition.hidden) == ("fail", ({"g": "C"}, {"g": "D"}))
    assert [f.verdict for f in edition.findings] == ["pass"]
    assert edition.suppression.hidden_findings == {"fail": 1, "pass": 1}


def test_an_edition_is_compared_only_if_it_has_every_finding(tmp_path):
    """Else a run whose one breach is withheld would be said to have none."""
    result = run(tmp_path, ROWS, gate())
    edition = public_edition(result, 5)
    for compare in (
        lambda: audit.compare(result, edition),
        lambda: run(tmp_path, ROWS, gate(), baseline=edition),
    ):
        with pytest.raises(audit.AuditError, match="withholds 2 findings"):
            compare()
    result = run(
        tmp_path, "g,p,n\nA,1,60\nA,0,40\nB,1,20\nB,0,50", gate(data={"path": "data.csv", "count": "n"})
    )
    compared = audit.compare(result, public_edition(result, 5))
    assert ([change.change for change in compared.changes], compared.notes) == (["continuing"], ())


def test_a_hash_that_counts_could_be_guessed_from_goes(tmp_path):
    rows = public_edition(run(tmp_path, ROWS, gate()), 2).data
    assert rows.sha256 and rows.files and rows.tally_sha256 is None
    table = run(
        tmp_path, "g,p,n\nA,1,60\nA,0,40\nB,1,2\nB,0,50", gate(data={"path": "data.csv", "count": "n"})
    )
    assert table.data.sha256.encode() not in to_json(public_edition(table, 5))


def test_a_waiver_of_a_hidden_group_goes_and_the_edition_still_verifies(tmp_path):
    waiver = WAIVER | {"group": {"g": "C"}, "reason": "Only 2 of 40.", "up_to": 0.083}
    edition = public_edition(run(tmp_path, ROWS, gate(waivers=[waiver])), 5)
    assert edition.verdict == "pass" and not any(text in to_json(edition) for text in (b"2 of 40", b"0.083"))
    done = verified(tmp_path, edition, how=("--config", "config.yaml"))
    assert done.code == 0 and "a waiver" in done.err and "differs from" not in done.err


def test_an_edition_that_rests_on_a_baseline_verifies(tmp_path):
    rows = selections(A=(60, 100), B=(30, 100), C=(2, 40), D=(30, 50))
    edition = public_edition(run(tmp_path, rows, gate(), baseline=run(tmp_path, rows, gate())), 5)
    done = verified(tmp_path, edition)
    assert (edition.verdict, edition.changes, done.code) == ("pass", None, 0) and "baseline" in done.err


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("verdict", "pass"),
        ("suppression.hidden_findings", {"pass": 2}),
        ("suppression.hidden_findings", {"waived": 1, "pass": 1}),
        ("suppression.below", 2),
        ("hidden", [{"g": "C"}]),
        ("findings", []),
        ("findings.0.value", 0.95),
    ],
)
def test_an_edited_edition_does_not_verify(tmp_path, path, value):
    edition = public_edition(run(tmp_path, ROWS, gate()), 5)
    assert verified(tmp_path, edition).code == 0
    assert verified(tmp_path, edited(edition, path, value)).code == 1


@pytest.mark.parametrize(
    "path",
    sorted(set(STORED.glob("*/*.json")) - set(STORED.glob("*/public.json"))),
    ids=lambda path: path.stem,
)
def test_a_stored_result_has_an_edition(path):
    result = audit.load(path)
    if result.data.clusters and not result.data.largest_cluster:
        with pytest.raises(audit.AuditError, match="how large its clusters are"):
            public_edition(result, 30)
        return
    edition = public_edition(result, 30)
    assert not small_groups(edition, 30) and render(edition, TEXT_FORMATS)


def test_an_edition_of_an_edition_is_refused():
    with pytest.raises(audit.AuditError, match="public edition already, for counts below 5"):
        public_edition(audit.load(STORED_EDITION), 30)


def test_the_edition_of_an_earlier_releases_result_verifies(tmp_path):
    edition = public_edition(audit.load(FIRST / "binary.json"), 2)
    assert verified(tmp_path, edition, how=("--data", FIRST / "binary.csv")).code == 0


@pytest.mark.parametrize(
    ("rows", "keys", "below", "told"),
    [
        (ROWS, {}, 1, "hide nothing"),
        ("g,p\nA,1\nA,0\nB,0", {}, 5, "every group hidden"),
        (
            "g,s\nA,9 *3\nA,1 *40\nB,2 *40",
            {"prediction": None, "score": {"column": "s", "top_k": 3}},
            5,
            "selected",
        ),
        (
            "g,p,w\nA,1,2 *40\nA,0,2 *40\nB,1,3\nB,0,3 *40",
            {"data": {"path": "data.csv", "weight": "w"}},
            5,
            "weight",
        ),
    ],
    ids=["threshold", "few rows", "top_k", "weights"],
)
def test_what_cannot_be_proved_is_refused_by_name(tmp_path, rows, keys, below, told):
    with pytest.raises(audit.AuditError, match=told):
        public_edition(run(tmp_path, rows, gate(**keys)), below)


def publish(folder, out, *formats):
    where = ("--out", out) if out else ()
    return command(folder, "render", "full/audit.json", "--suppress-below", 5, *where, "--formats", *formats)


@pytest.fixture
def folder(tmp_path):
    audit.write(run(tmp_path, ROWS, gate()), tmp_path / "full", formats=["json", "markdown"])
    return tmp_path


def test_the_full_edition_is_never_written_over(folder):
    result = audit.load(folder / "full")
    (folder / "alias").symlink_to("full")
    (folder / "linked").mkdir()
    (folder / "linked" / "summary.md").symlink_to(folder / "full" / "summary.md")
    audit.write(result, folder / "copy", formats=["json"])
    audit.write(result, folder / "pages", formats=["junit"])
    before = tree(folder)
    for out in (None, "full", "alias", "new/../full", "linked", "copy", "pages"):
        done = publish(folder, out, "markdown")
        assert done.code == 2 and "--out" in done.err, out
    assert tree(folder) == before

    assert publish(folder, "public", "json").code == 0
    assert command(folder, "render", "public", "--out", "full", "--formats", "markdown").code == 2
    assert command(folder, "render", "public", "--formats", "markdown").code == 0
    assert command(folder, "render", "public", "--suppress-below", 9, "--out", "again").code == 2


def test_a_folder_never_holds_two_editions(folder):
    assert publish(folder, "public", "markdown").code == publish(folder, "public", "markdown,json").code == 0
    (folder / "public" / "summary.md").write_text("Of another edition")
    assert publish(folder, "public", "json").code == 0
    assert "another edition" not in (folder / "public" / "summary.md").read_text("utf-8")
