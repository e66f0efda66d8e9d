"""Any two features work together, or are refused by name, at their line, before data is read."""

import json
import re

import pytest
import yaml

from audit import AuditError
from audit.config.loader import ConfigError, load_config
from audit.config.roles import columns
from tests.helpers import run

BASE = {"label": "y", "prediction": "p", "positive_is": "favorable", "attributes": ["g"]}
BISG = "attributes: {race: {probabilities: {A: pa, B: pb}}}; "
MEMBERS = "attributes: {tag: {members: {A: a, B: b}}}; "
FUNNEL = "prediction: null; stages: [a, b]; "
APR = "outcomes: {apr: {column: rate, better: lower}}; "
WER = "outcomes: {wer: {column: errors, per: words, better: lower}}; "
OLD = "champion: {prediction: old}; "
DATED = "data: {date: day}; trend: month; "
RATIO = "rules: [{metric: favorable_rate, min_ratio: 0.8}]; "
WAIVER = "waivers: [{rule: favorable_rate, reason: r, approved_by: a, expires: 2030-01-01, %s}]"


def load(folder, keys):
    """`keys` are set apart by semicolons, and each gets a line, in place of its namesake in BASE."""
    lines = {key: f"{key}: {json.dumps(value)}" for key, value in BASE.items()}
    for line in filter(None, keys.split("; ")):
        lines[line.partition(":")[0]] = line
    (folder / "c.yaml").write_text("\n".join(lines.values()) + "\n", encoding="utf-8")
    return load_config(folder / "c.yaml").config


def rule(text):
    return f"rules: [{{metric: {text}}}]; "


# The keys, the one whose line is named, and words of the message.
REFUSED = [
    ("segments: [{column: job}]", "segments", "segments must be a list of columns, or of lists"),
    ("segments: [[]]", "segments", "is empty"),
    ("segments: [[job, Job]]", "segments", "twice"),
    ("segments: [G]", "segments", "holds one group"),
    ("segments: [y]", "segments", "both label and segment"),
    ("segments: [[job, p]]", "segments", "both prediction and segment"),
    ("segments:", "segments", "has no value"),
    (BISG.replace("{race", "{g: {}, race") + "segments: [race]", "segments", "can be no segment"),
    (MEMBERS + "segments: [a]", "segments", "both membership and segment"),
    ("prediction: null; stages: [[a, b]]", "stages", "stages must be a list of yes/no columns, or"),
    ("prediction: null; stages: [a]", "stages", "at least 2"),
    ("prediction: null; stages: [a, A]", "stages", "twice"),
    ("prediction: null; stages: {column: f, order: [A, B]}", "stages", "after the pool"),
    ("prediction: null; stages: {column: f}", "stages", "needs an `order`"),
    ("prediction: null; stages: {order: [A, B, C]}", "stages", "needs the `column`"),
    ("prediction: null; stages: {column: f, ordr: [A, B, C]}", "stages", 'Did you mean "order"'),
    ("prediction: null; stages: {columns: [a, b], column: f}", "stages", "either"),
    ("prediction: null; stages: [a, y]", "stages", "both label and stage"),
    ("stages: [a, b]", "stages", "place of prediction"),
    (FUNNEL + "task: multiclass", "stages", "task is multiclass"),
    (FUNNEL + "score: {column: s, top_k: 5}", "score", "no top_k beside stages"),
    (FUNNEL + OLD, "champion", "cannot go with stages"),
    ("outcomes: [rate]", "outcomes", "such as {apr:"),
    ("outcomes: {apr: }", "outcomes", "has no value"),
    ("outcomes: {apr: {colum: rate}}", "outcomes", 'Did you mean "column"'),
    ("outcomes: {column: {column: rate, beter: lower}}", "outcomes", 'Did you mean "better"'),
    ("outcomes: {TPR: rate}", "outcomes", "built-in metric"),
    ("outcomes: {wer: {column: e, per: E}}", "outcomes", "always 1"),
    ("outcomes: {wer: {column: e, per: w, cap: 0}}", "outcomes", "more than 0"),
    ("cap: {error: 5}", "cap", "task: regression"),
    ("task: regression; cap: 5", "cap", "such as {error: 5000}"),
    (APR + rule("aprr, max: 5"), "rules", 'Did you mean "apr"'),
    (APR + "report: {metrics: [aprr]}", "report", 'Did you mean "apr"'),
    ("scan: {metric: recal}", "scan", 'Did you mean "recall"'),
    (APR + "scan: {metric: apr}", "scan", "apr is not one"),
    (APR + rule("apr, max: 5, max_smd: "), "rules", "max_smd has no value"),
    (APR + rule("apr, max_smd: 0.2, control: rate"), "rules", "within its own values"),
    (APR + rule("apr, min_ratio: 0.8, against: rest, side: worse"), "rules", "Use max_ratio"),
    ("outcomes: {apr: rate}; " + rule("apr, max_smd: 0.2"), "rules", "Give it `better`"),
    ("outcomes: {apr: rate}; " + rule("apr, max: 5, side: worse"), "rules", "Give it `better`"),
    (WER + rule("wer, max_ratio: 1.25, control: site"), "rules", "wer has `per`"),
    (WER + rule("wer, max_smd: 0.2"), "rules", "max_smd works on a plain mean"),
    (rule("recall, max_smd: 0.2"), "rules", "max_smd works on a plain mean"),
    ("task: regression; " + rule("rmse, max_ratio: 2, control: job"), "rules", "rmse is not one"),
    (rule("fpr, max_ratio: 1.25, side: worse"), "rules", "favour the person"),
    (rule("share, min: 0.1, side: worse"), "rules", "no better direction"),
    (rule("recall, min_ratio: 0.8, control: g"), "rules", "within its own groups"),
    (rule("recall, min_ratio: 0.8, control: [job, y]"), "rules", "both label and control"),
    (rule("recall, min_ratio: 0.8, control: []"), "rules", "give a column"),
    ("data: {cluster: who}; " + rule("recall, min_ratio: 0.8, control: job"), "rules", "data.cluster"),
    ("data: {cluster: who}; scan: {}", "scan", "data.cluster"),
    ("data: {cluster: g}", "attributes", "both cluster and attribute"),
    ("data: {cluster: }", "data", "has no value"),
    (MEMBERS + rule("recall, min_ratio: 0.8, against: best"), "rules", "against: rest"),
    (
        MEMBERS + rule("recall, min_ratio: 0.8, control: job"),
        "rules",
        "overlap, which cannot go with a control",
    ),
    (MEMBERS + rule("share, max_difference: 0.1"), "rules", "share cannot be compared"),
    (MEMBERS + "scan: {}", "scan", "scan.columns"),
    ("attributes: {g: {}, t: {separator: '|'}}; intersections: [[g, t]]", "intersections", "`separator`"),
    ("attributes: {t: {separator: '|', reference: A}}", "attributes", "Remove the reference"),
    ("attributes: {t: {separator: '|', bins: [1]}}", "attributes", "separator or bins"),
    ("attributes: {t: {members: [a, b]}}", "attributes", "groups to columns"),
    ("attributes: {t: {members: {A: a, B: a}}}", "attributes", "its own column"),
    ("attributes: {r: {probabilities: {A: a}, members: {B: b}}}", "attributes", "not both"),
    ("attributes: {r: {probabilities: {White: a}, reference: Whit}}", "attributes", 'Did you mean "White"'),
    ("attributes: {r: {probabilities: {(other): a}}}", "attributes", "leave over"),
    (
        f"attributes: {{r: {{probabilities: {dict(zip('ABCDEFGHI', 'abcdefghi', strict=True))}}}}}",
        "attributes",
        "limit is 8",
    ),
    (BISG + "data: {weight: w}", "attributes", "data.weight"),
    (BISG + "data: {cluster: w}", "attributes", "data.cluster"),
    (BISG + "scan: {}", "scan", "probabilities"),
    (BISG + rule("recall, min_ratio: 0.8, control: job"), "rules", "cannot go with control"),
    (BISG + OLD + rule("recall, max_worsening: 0"), "rules", "cannot go with max_worsening"),
    (BISG + rule("f1, min: 0.5"), "rules", "f1 is not one"),
    (BISG + WER + rule("wer, max: 0.5"), "rules", "wer is not one"),
    ("champion: old", "champion", "such as {prediction:"),
    ("champion: {}", "champion", "names no column"),
    ("champion: {prediction: P}", "champion", "same column"),
    ("champion: {prediction: y}", "champion", "both label and another model"),
    ("champion: {score: old}", "champion", "nothing to be compared with"),
    ("champion: {score: {column: s, threshold: half}}", "champion", "a number or `median`"),
    ("champion: {prediction: old, score: {column: s, threshold: 1}}", "champion", "beside a prediction"),
    (APR + "champion: {outcomes: {aprr: old}}", "champion", 'Did you mean "apr"'),
    (rule("recall, max_worsening: 0.02"), "rules", "Add `champion"),
    (OLD + rule("recall, max_worsening: 2"), "rules", "never fail"),
    (OLD + rule("prevalence, max_worsening: 0.1"), "rules", "does not depend on the model"),
    (OLD + rule("predicted_to_actual, max_worsening: 0.1"), "rules", "no better direction"),
    (OLD + "score: s; " + rule("auc, max_worsening: 0.1"), "rules", "In `champion`, auc needs a score"),
    (OLD + APR + rule("apr, max_worsening: 0.1"), "rules", "champion.outcomes"),
    ("explain: [[a, b]]", "explain", "explain must be a list of columns"),
    ("explain: {colum: a}", "explain", 'Did you mean "column"'),
    ("explain: [{column: a, bins: [x]}]", "explain", "bins must be a number"),
    ("explain: [{column: a, bins: [3, 1]}]", "explain", "must rise"),
    ("explain: [a, {column: a, bins: [1]}]", "explain", "twice"),
    ("explain: [g]", "explain", "the attribute itself"),
    ("explain: [p]", "explain", "both prediction and explain"),
    (APR + rule("apr, max_smd: 0.2") + "explain: [rate]", "explain", "the outcome itself"),
    (f"explain: {[f'c{i}' for i in range(51)]}", "explain", "limit is 50"),
    ("scan: {columns: [[a]]}", "scan", "scan.columns must be a list of columns"),
    ("scan: {columns: [{column: a, bns: [1]}]}", "scan", 'Did you mean "bins"'),
    ("scan: {columns: [{column: a, bins: [2, 1]}]}", "scan", "must rise"),
    ("alternatives: auto", "alternatives", "{cutoffs: auto}"),
    ("alternatives: {}", "alternatives", "nothing to try"),
    ("alternatives: {cutoffs: auto}", "alternatives", "needs a score"),
    ("score: s; alternatives: {cutoffs: [low, high]}", "alternatives", "`auto`, or a list of numbers"),
    (f"score: s; alternatives: {{cutoffs: {list(range(21))}}}", "alternatives", "limit is 20"),
    ("prediction: null; score: s; alternatives: {cutoffs: auto}", "alternatives", "today's decision"),
    ("alternatives: {models: {v2: flagged}}", "alternatives", "v2 must be a mapping"),
    ("alternatives: {models: {v2: {predicton: q}}}", "alternatives", 'Did you mean "prediction"'),
    ("alternatives: {models: {v2: {score: s}}}", "alternatives", "makes no decision"),
    ("alternatives: {models: {v2: {prediction: p}}}", "alternatives", "same column"),
    (
        "score: s; alternatives: {models: {v2: {prediction: q}}}; " + rule("auc, min: 0.7"),
        "alternatives",
        "auc needs",
    ),
    (rule("bpsn_auc, min: 0.8"), "rules", "needs a score"),
    ("score: s; " + rule("bpsn_auc, min: 0.8, by: [overall]"), "rules", "no other group"),
    ("score: s; " + MEMBERS + rule("bnsp_auc, max_difference: 0.1"), "rules", "already sets a group against"),
    ("gate: {recent: true}", "gate", "trend"),
    ("data: {date: d}; gate: {recent: true}; trend: monthly", "trend", "'month'"),
    ("expect: {accept: [one_decison]}", "expect", 'Did you mean "one_decision"'),
    ("expect: {accept: [none_judged]}", "expect", "cannot be accepted"),
    ("expect: {accept: [small_groups]}", "expect", "never blocks"),
    (RATIO + "gate: {baseline_tolerance: 0.8}", "gate", "at most 0.8 beyond"),
    ("extends: equal_opportunity; gate: {baseline_tolerance: 2}", "gate", "baseline_tolerance"),
    (rule("recall, max_difference: 0.05") + "gate: {baseline_tolerance: 2}", "gate", "at most 0.95"),
    (RATIO + WAIVER % "segment: {job: A}", "waivers", "add `segments`"),
    (RATIO + "segments: [job]; " + WAIVER % "segment: {jobs: A}", "waivers", 'Did you mean "job"'),
    (RATIO + FUNNEL + WAIVER % "stage: c", "waivers", 'Choose from "a", "b"'),
    (RATIO + WAIVER % "measure: change, up_to: 0.1", "waivers", "no limit on the change"),
    (RATIO + WAIVER % "segment: ", "waivers", "has no value"),
    (
        rule("favorable_rate, min_ratio: 0.8, control: job") + "report: {impact_tables: true}",
        "rules",
        "no control",
    ),
    (RATIO + "attributes: {g: {reference: A}}; report: {impact_tables: true}", "rules", "against: best"),
]


@pytest.mark.parametrize(
    ("keys", "key", "words"), REFUSED, ids=[f"{key}: {words}" for _, key, words in REFUSED]
)
def test_a_mistake_gets_one_message_with_its_line_and_cure(tmp_path, keys, key, words):
    with pytest.raises(ConfigError) as error:
        load(tmp_path, keys)
    (problem,) = error.value.problems
    line = int(re.search(r"c\.yaml:(\d+): ", problem)[1])
    assert words in problem
    assert (tmp_path / "c.yaml").read_text().splitlines()[line - 1].startswith(f"{key}:")


ACCEPTED = [
    FUNNEL + DATED + "segments: [job, [job, site]]; explain: [years]; gate: {recent: true}; "
    "alternatives: {models: {v2: {stages: [a, b2]}}}; "
    + rule("favorable_rate, min_ratio: 0.8, control: [job, site], adverse_impact: true")
    + WAIVER % "segment: {site: X, job: }, stage: B",
    BISG + APR + DATED + "segments: [product]; " + rule("apr, max_smd: 0.3, side: worse"),
    WER
    + OLD
    + "data: {cluster: who, weight: w, date: d}; trend: month; segments: [site]; "
    + rule("recall, min_ratio: 0.8, max_worsening: 0.02"),
    APR + "champion: {outcomes: {APR: old_rate}}; " + rule("apr, max_worsening: 0.1, by: [overall]"),
    APR + rule("apr, max_difference: 0.1, control: [band, term]") + "explain: [band, y]; segments: [band]",
    "prediction: null; score: {column: s, threshold: 0.5}; champion: {score: {column: s, threshold: 0.6}}",
    "prediction: {column: p, positive: [High]}; champion: {prediction: {column: p, positive: [High, Mid]}}",
    "attributes: [g, h]; segments: [h]; explain: [h]; scan: {columns: [g, G, {column: age, bins: [40]}]}",
    MEMBERS + rule("recall, min_ratio: 0.8") + "scan: {columns: [a, site]}",
    "attributes: {g: {}, race: {probabilities: {A: a}}}; " + rule("f1, min_ratio: 0.8, by: [g]"),
    "attributes: {segment: , stage: , cluster: , cap: }",
    "score: s; outcomes: {points: s}; "
    + OLD
    + "alternatives: {cutoffs: auto, models: {v1: {prediction: old}}}",
    "score: s; " + MEMBERS + rule("bpsn_auc, min: 0.8"),
    "score: s; " + rule("bnsp_auc, max_difference: 0.1"),
    rule("fnr, max_ratio: 1.25") + "gate: {baseline_tolerance: 2}",
    "task: regression; cap: {error: 9}; gate: {baseline_tolerance: 500}; "
    + rule("mae, max: 9, control: j, max_smd: 1"),
]


@pytest.mark.parametrize("keys", ACCEPTED, ids=range(len(ACCEPTED)))
def test_what_works_together_loads_and_loads_again_as_verify_does(tmp_path, keys):
    config = load(tmp_path, keys)
    assert load_config(config.model_dump(mode="json")).config == config


EVERY_KEY = """\
data: {path: data.csv, cluster: x1}
label: y
prediction: p
attributes:
  g: {}
  tag:
    members:
      A: x8
segments:
  - - g
    - x11
outcomes:
  wer:
    column: x14
    per: x15
champion:
  prediction: x17
  score: x18
  outcomes: {wer: x19}
explain:
  - g
  - {column: x22, bins: [1]}
alternatives:
  models:
    v2: {score: {column: x25, threshold: 1}}
    v3:
      stages:
        - x28
        - x29
"""
OTHER_KEYS = """\
data: data.csv
label: y
stages: {column: x3, order: [A, B, C]}
attributes:
  g: {}
  race: {probabilities: {A: x6}}
scan:
  columns: [{column: x8, bins: [1]}]
rules:
  - {metric: recall, min_ratio: 0.8, by: g, control: [g2, x10]}
"""


@pytest.mark.parametrize("text", [EVERY_KEY, OTHER_KEYS], ids=["first", "second"])
def test_a_missing_column_is_named_at_its_line(tmp_path, text):
    with pytest.raises(AuditError) as error:
        run(tmp_path, "g,g2,y,p\nA,A,1,1", text)
    named = re.findall(r'config\.yaml:(\d+): [^"]*"x(\d+)"', str(error.value))
    assert sorted(named) == sorted((line, line) for line in re.findall(r"\bx(\d+)", text))


def test_an_attribute_of_several_columns_needs_none_of_its_own_name():
    config = load_config(BASE | yaml.safe_load(BISG[:-2])).config
    assert [use.column for use in columns(config)] == ["y", "p", "pa", "pb"]


def test_set_reaches_into_short_forms():
    keys = BASE | {"score": "s", "outcomes": {"apr": "rate"}, "champion": {"score": "old"}}
    config = load_config(keys, ["outcomes.apr.cap=9", "champion.score.threshold=0.5"]).config
    assert (config.outcomes["apr"].column, config.outcomes["apr"].cap) == ("rate", 9)
    assert (config.champion.score.column, config.champion.score.threshold) == ("old", 0.5)
