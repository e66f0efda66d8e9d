"""The README, the tutorial and the reference pages, run as written. test_recipes.py has the recipes."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import audit
from audit.catalog.metrics import ALIASES, METRICS
from audit.catalog.notes import KINDS
from audit.cli import app
from audit.config import sections
from audit.config.loader import load_config
from audit.config.schema import Config
from audit.result import records
from tests.helpers import CONFIGS, ROOT, finding
from tests.test_recipes import ENV, do

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", CONFIGS / "data" / "README.md", *ROOT.glob("docs/*.md")]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def keys(*models):
    return [info.alias or name for model in models for name, info in model.model_fields.items()]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(CONFIGS, tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readme_gets_a_newcomer_a_report(clone):
    done = subprocess.run(
        ["bash", "-c", blocks("README.md", "sh")[0]], capture_output=True, text=True, env=ENV
    )
    assert done.returncode == 1 and (clone / "reports" / "audit" / "report.pdf").exists(), done.stderr


def test_the_readme_tells_what_its_config_finds(clone):
    result = audit.run(yaml.safe_load(blocks("README.md", "yaml")[0]))
    gap, told = finding(result, {"sex": "male"}), " ".join(page("README.md").split())
    assert f"right for {result.overall.metrics['accuracy'].value:.0%}" in told
    assert f"{gap.reference_cases.count} of {gap.reference_cases.total} women" in told
    assert f"{gap.cases.count} of {gap.cases.total} men" in told
    assert f"about {gap.rows_needed:,} men" in told and gap.evidence == "chance"


def test_the_tutorial(clone):
    """Each line of a `text` block is part of what the commands before it printed."""
    folder, printed, quoted = clone, "", 0
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page("docs/tutorial.md"), re.M | re.DOTALL):
        lines = text.splitlines()
        if language == "yaml":
            with (folder / lines[0].split()[-1]).open("a", encoding="utf-8") as file:
                file.write(text)
        elif language == "text":
            assert not [line for line in lines if line not in " ".join(printed.split())], printed
            quoted += len(lines)
        else:
            printed = ""
            for line in lines:
                if line.startswith("cd "):
                    folder /= line[3:]
                else:
                    printed += do(line, folder)
    assert quoted > 10 and (folder / "reports" / "why" / "report.pdf").exists()
    public = audit.load(folder / "public" / "audit.json")
    assert {"Native American", "Pacific Islander"} <= {group["race"] for group in public.hidden}


def test_the_examples_of_the_reference_pages(clone):
    exec(blocks("docs/commands.md", "python")[0], {})
    scored, scanned = (audit.run(yaml.safe_load(text)) for text in blocks("docs/tasks.md", "yaml"))
    assert scored.findings and scanned.subgroups[0].group == {"area": "rural", "age": "65+"}


@pytest.mark.parametrize("text", blocks("docs/config.md", "yaml"))
def test_each_part_of_a_config_is_valid(text):
    part = yaml.safe_load(text)
    decision = {} if {"stages", "prediction"} & set(part) else {"score": {"column": "s", "threshold": 0.5}}
    whole = {"data": "rows.csv", "label": "y", "positive_is": "favorable", "attributes": ["g"]} | decision
    assert set(part) <= load_config(whole | part).config.model_fields_set


@pytest.mark.parametrize(
    ("name", "example"),
    [
        ("hiring", "funnel"),
        ("lending", "lending"),
        ("replacing-a-model", "replacement"),
        ("speech", "speech"),
        ("remedies", "compas"),
    ],
)
def test_a_guide_quotes_its_example(name, example):
    def within(part, whole):
        if isinstance(part, dict):
            return all(within(value, whole[key]) for key, value in part.items())
        if isinstance(part, list):
            return all(within(*pair) for pair in zip(part, whole, strict=True))
        return part == whole

    quoted = yaml.safe_load(blocks(f"docs/{name}.md", "yaml")[0])
    assert within(quoted, yaml.safe_load(page(f"configs/{example}.yaml")))


def test_every_key_metric_field_note_and_flag_is_in_the_manual():
    from typer.main import get_command

    s, r = sections, records
    commands = get_command(app).commands
    expected = {
        "config": keys(
            *(Config, s.Rule, s.Attribute, s.Outcome, s.Alternatives, s.Stages, s.Gate, s.Expect, s.Model)
        ),
        "ci": keys(s.Waiver),
        "report": keys(s.Report),
        "tasks": [*keys(s.Scan), *(f"cap.{key}" for key in keys(s.Caps))],
        "metrics": ALIASES,
        "result": [
            *keys(audit.Result, r.Finding, r.Group, r.DataFacts, r.Alternative, r.Search, r.Change),
            *keys(r.Explanation, r.UnknownBounds, r.Subgroup, r.AdverseImpact, r.Baseline),
        ],
        "gate": KINDS,
        "commands": [
            *commands,
            *audit.__all__,
            *(o for name in ("run", "render") for p in commands[name].params for o in p.opts if o[0] == "-"),
        ],
    }
    assert not [
        (name, key)
        for name, own in expected.items()
        for key in own
        if not re.search(rf"`{key}[`: (]", page(f"docs/{name}.md"))
    ]


def test_the_kinds_of_metric():
    rows = [re.findall(r"`(\w+)`", line.split(" | ")[0]) for line in page("docs/metrics.md").splitlines()]
    listed = [name for row in rows for name in row if name in METRICS]
    rates = listed[listed.index("prevalence") : listed.index("error_rate") + 1]
    assert set(rates) == {name for name, metric in METRICS.items() if metric.is_rate}
    means = re.findall(r"`(\w+)`,", re.search(r"\| A plain mean .*", page("docs/metrics.md"))[0])
    assert set(means) == {name for name, metric in METRICS.items() if metric.is_mean}


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", page(path)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    link = r'(?:\]\(|(?:src|href)=")(?!https?:)([^)"#]*)#?([^)"]*)'
    links = [
        (path, path.parent / (to or path.name), at)
        for path in PAGES
        for to, at in re.findall(link, page(path))
    ]
    broken = [
        (path.name, to.name, at)
        for path, to, at in links
        if not to.exists() or (at and at not in anchors(to))
    ]
    assert len(links) > 100 and not broken


def test_the_readme_leads_to_every_page_and_example():
    linked = {Path(to) for to in re.findall(r"\]\(([^)#]+)", page("README.md"))}
    assert {path.relative_to(ROOT) for path in (*ROOT.glob("docs/*.md"), *CONFIGS.glob("*.yaml"))} <= linked
