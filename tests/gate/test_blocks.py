"""Notes that block a pass: slips in the input, gaps that no finding shows, and rows that stopped coming."""

import json

import pytest

import audit
from audit.catalog.notes import KINDS
from audit.common.text import means_unknown
from audit.gate.spellings import similar
from audit.publish.edition import public_edition
from audit.report.formats import render
from audit.report.formats.github import annotations
from audit.result import to_json
from audit.words.notes import SENTENCES
from tests.gate.test_accounts import HIRING, PARITY, labelled, usual
from tests.helpers import finding, run, selections
from tests.support import at
from tests.verify.test_recompute import of_release, verified

AGAINST_A = HIRING | {"attributes": {"g": {"reference": "A"}}}
EQUAL = selections(A=(100, 200), B=(100, 200))
CONSTANT = selections(A=(40, 40), B=(40, 40))


def levels(result):
    return {note.code: note.level for note in result.notes}


def blocked(result):
    assert result.verdict == "incomplete"
    return {code for code, level in levels(result).items() if level == "blocks"}


def within(**cells):
    """Columns g, job and p, from job=((group, selected, all), ...)."""
    lines = (f"{g},{job},1 *{k}\n{g},{job},0 *{n - k}\n" for job, own in cells.items() for g, k, n in own)
    return "g,job,p\n" + "".join(lines)


def test_each_sentence_has_its_entry():
    from_files = {code for code, kind in KINDS.items() if kind.from_outside}
    assert set(KINDS) - from_files <= set(SENTENCES) <= set(KINDS)


@pytest.mark.parametrize(
    ("task", "pairs", "metric", "code"),
    [
        ("binary", {"1,1": 900, "1,0": 900, "0,1": 900, "0,0": 900}, "accuracy", "unrelated_to_label"),
        ("multiclass", {f"{y},{p}": 400 for y in "abc" for p in "abc"}, "accuracy", "unrelated_to_label"),
        ("multiclass", {"a,b": 50, "b,c": 50, "c,a": 50, "a,a": 9}, "accuracy", "looks_reversed"),
        ("multiclass", {"a,a": 50, "b,a": 50, "c,a": 50}, "accuracy", "one_decision"),
        ("regression", {f"{y},{p}": 400 for y in "123" for p in "123"}, "mae", "unrelated_to_label"),
        ("regression", {"1,3": 50, "2,2": 50, "3,1": 50, ",2": 9}, "mae", "looks_reversed"),
        ("regression", {"1,2": 50, "2,2": 50, "3,2": 50}, "mae", "one_decision"),
    ],
)
def test_a_broken_output_in_each_task(tmp_path, task, pairs, metric, code):
    rows = "g,y,p\n" + "".join(f"{g},{pair} *{n}\n" for g in "AB" for pair, n in pairs.items())
    config = labelled(metric, task=task, rules=[{"metric": metric, "max_difference": 0.1}])
    assert blocked(run(tmp_path, rows, config)) == {code}
    if task == "regression":
        assert blocked(run(tmp_path, rows, config | {"cap": {"value": 9, "error": 9}})) == {code}


def test_a_reversed_score_blocks_only_a_rule_that_reads_it(tmp_path):
    cells = ("1,1,0.1 *40", "1,0,0.6 *10", "0,1,0.4 *10", "0,0,0.9 *40")
    rows = "g,y,p,s\n" + "".join(f"{g},{cell}\n" for g in "AB" for cell in cells)
    assert levels(run(tmp_path, rows, labelled("recall", score="s")))["looks_reversed"] == "caution"
    assert blocked(run(tmp_path, rows, labelled("auc", score="s"))) == {"looks_reversed"}


@pytest.mark.parametrize(("asked", "verdict"), [(63, "incomplete"), (64, "pass")])
def test_ties_at_the_cutoff(tmp_path, asked, verdict):
    rows = "g,s\n" + "".join(f"{g},2 *50\n{g},1 *200\n" for g in "AB")  # 100 tie, and 1.5 × 63 + 5 is 99.5
    config = HIRING | {"prediction": None, "score": {"column": "s", "top_k": asked}}
    assert run(tmp_path, rows, config).verdict == verdict


@pytest.mark.parametrize(
    "names",
    [
        ["African American", "African-American", "African_American"],
        ["F", "Female", "Woman"],
        ["Black or African American", "Black/African American"],
        ["Métis", "Metis"],
        ["18-25", "18 – 25", "18 to 25"],
        ["W", "White"],
    ],
)
def test_spellings_of_one_group(names):
    assert similar([*names, "Other"]) == [names]


@pytest.mark.parametrize(
    "names",
    [
        ["A+", "A", "A-"],
        ["A", "B", "AB", "O"],
        ["1.5", "15", "-15", "1-5"],
        ["C", "C#", "C++"],
        ["<25", "25", "25+"],
    ],
)
def test_names_that_are_different_groups(names):
    assert not similar(names)


def test_declared_groups_are_no_slip(tmp_path):
    rows = selections(F=(20, 40), Female=(20, 40))
    assert blocked(run(tmp_path, rows, HIRING)) == {"similar_groups"}
    declared = HIRING | {"attributes": {"g": {"values": {"F": [], "Female": []}}}}
    assert run(tmp_path, rows, declared).verdict == "pass"


def test_names_that_mean_unknown():
    assert all(map(means_unknown, ["Missing/Unknown", "Unknown/Invalid", "#N/A", ".", "Decline to state"]))
    assert not any(map(means_unknown, ["None", "Other", "NA", "Other/Unknown race mix", "Asian/Unknown"]))


@pytest.mark.parametrize(
    ("where", "verdict"),
    [
        ("job <> 'gone'", "incomplete"),
        ("job NOT IN ('gone')", "incomplete"),
        ("job <> 'gone' AND job IS NOT NULL", "pass"),
        ("job = 'x'", "pass"),
    ],
)
def test_a_filter_that_drops_empty_cells(tmp_path, where, verdict):
    rows = within(x=(("A", 50, 100), ("B", 50, 100))) + "B,,0 *11"
    assert run(tmp_path, rows, HIRING | {"data": {"path": "data.csv", "where": where}}).verdict == verdict


def test_a_repeated_id_is_never_quoted(tmp_path):
    rows = "id,g,p\n" + "".join(f"secret{g}{at},{g},{at % 2}\n" for g in "AB" for at in [*range(60), 0, 1])
    result = run(tmp_path, rows, HIRING | {"data": {"path": "data.csv", "id": "id"}})
    assert (
        blocked(result) == {"ids_repeat"}
        and "4 of 124" in result.incomplete[0]
        and b"secret" not in to_json(result)
    )
    clustered = HIRING | {"data": {"path": "data.csv", "id": "id", "cluster": "id"}}
    assert run(tmp_path, rows, clustered).verdict == "pass"


@pytest.mark.parametrize(("limits", "verdict"), [({}, "incomplete"), ({"max_ratio": 1.25}, "pass")])
def test_a_limit_that_catches_only_the_better_off(tmp_path, limits, verdict):
    config = AGAINST_A | {"positive_is": "adverse", "rules": [PARITY | limits]}
    assert run(tmp_path, EQUAL, config).verdict == verdict


@pytest.mark.parametrize(("selected", "verdict"), [(3, "fail"), (7, "pass")])
def test_a_small_group_is_judged_on_a_significant_gap(tmp_path, selected, verdict):
    assert run(tmp_path, selections(A=(120, 300), C=(120, 300), B=(selected, 25)), HIRING).verdict == verdict


@pytest.mark.parametrize(("lucky", "best"), [((7, 8), "A"), ((29, 29), "C")])
def test_a_small_group_is_the_best_only_beyond_noise(tmp_path, lucky, best):
    result = run(tmp_path, selections(A=(650, 1000), B=(640, 1000), C=lucky), HIRING | {"min_group_size": 5})
    assert finding(result, {"g": "B"}).reference == {"g": best}


@pytest.mark.parametrize("metric", ["selection_rate", "f1", "auc"])
def test_small_groups_are_tested_together(tmp_path, metric):
    cells = ("1,1,0.9 *160", "1,0,0.4 *40", "0,1,0.6 *40", "0,0,0.1 *160")
    rows = "g,y,p,s\n" + "".join(f"{g},{cell}\n" for g in "AB" for cell in cells)
    rows += "".join(f"n{at},1,0,0.{at % 2 + 1}\nn{at},0,0,0.2\n" for at in range(30))
    result = run(tmp_path, rows, labelled(metric, score="s", attributes={"g": {"reference": "A"}}))
    assert "small_groups_differ" in blocked(result)
    assert next(n.values["rows"] for n in result.notes if n.code == "small_groups_differ") == 60


def test_small_segments_are_tested_together(tmp_path):
    small = {f"job{at}": (("A", 4, 8), ("B", 0, 4)) for at in range(20)}
    rows = within(main=(("A", 500, 1000), ("B", 500, 1000)), **small)
    result = run(tmp_path, rows, HIRING | {"segments": ["job"]})
    assert blocked(result) == {"small_segments_differ"} and "0.0% against 50.0%" in result.incomplete[0]


def test_a_segment_without_its_reference(tmp_path):
    rows = within(x=[(g, 500, 1000) for g in "ABC"], y=(("B", 0, 100), ("C", 75, 100)))
    result = run(tmp_path, rows, AGAINST_A | {"segments": ["job"]})
    assert blocked(result) == {"reference_absent"} and "B against g C where job is y" in result.incomplete[0]


@pytest.mark.parametrize(("selected", "verdict"), [(10, "incomplete"), (35, "pass")])
def test_one_stratum_beyond_the_limit(tmp_path, selected, verdict):
    # B is the best on average, and so has no finding.
    rows = within(clerk=(("A", 1000, 2000), ("B", 1100, 2000)), chief=(("A", 50, 100), ("B", selected, 100)))
    assert run(tmp_path, rows, HIRING | {"rules": [PARITY | {"control": "job"}]}).verdict == verdict


@pytest.mark.parametrize(
    "keys", [{}, {"missing_group": "not_judged"}, {"rules": [PARITY | {"control": "job"}]}]
)
@pytest.mark.parametrize(("unknown", "verdict"), [(60, "incomplete"), (20, "pass")])
def test_a_rejected_missing_group_blocks_where_it_could_reverse_a_pass(tmp_path, keys, unknown, verdict):
    rows = within(x=(("A", 500, 1000), ("B", 100, 200))) + f",x,0 *{unknown}"  # 100 of 260, or of 220
    assert run(tmp_path, rows, HIRING | keys).verdict == verdict


def test_probabilities_that_say_nothing(tmp_path):
    rows = "a,b,p\n" + "".join(f"{a},{1 - a:.2f},{p} *200\n" for a in (0.48, 0.52) for p in "01")
    config = HIRING | {"attributes": {"g": {"probabilities": {"A": "a", "B": "b"}, "reference": "A"}}}
    assert blocked(run(tmp_path, rows, config)) == {"probabilities_too_weak"}


def test_a_failing_group_stays_missed_until_it_is_back_or_accepted(tmp_path):
    config = HIRING | {"history": "past"}

    def kept(rows, **keys):
        result = run(tmp_path, rows, config | keys)
        audit.write(
            result, tmp_path / "past" / "config" / f"run{len(list(tmp_path.glob('past/*/*')))}", ["json"]
        )
        return result

    for day, rows, keys, verdict in (
        (1, EQUAL + "C,1 *20\nC,0 *180", {}, "fail"),
        (2, EQUAL, {}, "incomplete"),
        (3, EQUAL + "C,1 *2", {}, "incomplete"),
        (4, EQUAL, {"expect": {"accept": ["group_vanished"]}}, "pass"),
        (5, EQUAL, {}, "pass"),
    ):
        with at(f"2026-03-0{day}T00:00:00Z"):
            result = kept(rows, **keys)
        assert result.verdict == verdict and verified(tmp_path, result).code == 0, day


@pytest.mark.parametrize(
    ("last", "today", "verdict"), [(24, 9, "incomplete"), (26, 9, "pass"), (10, 1, "pass")]
)
def test_a_feed_that_stops(tmp_path, last, today, verdict):
    rows = "g,p,d\n" + "".join(
        f"{g},{p},2026-01-{day:02} *5\n" for g in "AB" for p in "01" for day in range(1, last + 1)
    )
    with at(f"2026-0{today}-12T00:00:00Z"):
        config = HIRING | {"data": {"path": "data.csv", "date": "d"}}
        result = run(tmp_path, rows, config, since="2026-01-01", until="2026-02-01")
    assert result.verdict == verdict and f"to 2026-01-{last}" in str(result)


def test_an_accepted_note_is_a_caution_in_every_output_and_an_override(tmp_path):
    result = run(tmp_path, CONSTANT, HIRING | {"expect": {"accept": ["one_decision"]}})
    assert (result.verdict, levels(result)["one_decision"]) == ("pass", "caution")
    assert [(o.key, o.after) for o in result.overrides] == [("expect.accept", "[one_decision]")]
    for one in (result, public_edition(result, 5)):
        files = render(one, ["html", "markdown", "junit"]).values()
        for text in (str(one), one._repr_html_(), annotations(one), *(file.decode() for file in files)):
            assert "no group can differ" in text


def test_a_public_edition_tells_a_block_without_its_counts(tmp_path):
    public = public_edition(run(tmp_path, usual(A=1000, B=120) + "B,1, *37", labelled("recall")), 5)
    assert blocked(public) == {"output_missing"} and "97" not in public.incomplete[0]
    assert not any(note.values for note in public.notes)


def test_an_old_pass_verifies_under_the_defaults_of_its_day(tmp_path):
    result = run(tmp_path, CONSTANT, HIRING)
    stored = json.loads(to_json(of_release(result, "0.2.0")))
    stored |= {"verdict": "pass", "incomplete": [], "notes": [{"code": "one_decision", "message": "All."}]}
    done = verified(tmp_path, stored)
    assert (
        done.code == 0 and "one_decision" in done.err and "defaults of its day" in " ".join(done.err.split())
    )
    stored["versions"]["bias-audit"] = "0.3.0"
    assert verified(tmp_path, stored).code == 1
