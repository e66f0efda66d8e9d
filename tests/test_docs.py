"""The README, the tutorial and the reference pages, run as written. test_recipes.py has the recipes."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml

import audit
from audit.catalog.notes import KINDS
from audit.config.loader import load_config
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


@pytest.mark.parametrize("name", ["README.md", "docs/notebooks.md", "docs/commands.md"])
def test_the_python_runs(clone, name):
    programs = blocks(name, "python")
    assert programs
    exec("".join(programs), {})


def test_the_readme_tells_what_its_config_finds(clone):
    result = audit.run(yaml.safe_load(blocks("README.md", "yaml")[0]))
    gap, told = finding(result, {"sex": "male"}), " ".join(page("README.md").split())
    assert f"right for {result.overall.metrics['accuracy'].value:.0%}" in told
    assert f"{gap.reference_cases.count} of {gap.reference_cases.total} women" in told
    assert f"{gap.cases.count} of {gap.cases.total} men" in told
    assert f"about {gap.rows_needed:,} men" in told and gap.evidence == "chance"


@pytest.mark.slow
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


def test_the_layoff_recipe_fails_where_four_fifths_of_the_spared_would_pass(clone):
    rows = [(55, 20, 80), (30, 2, 98)]
    staff = pd.DataFrame(
        [(age, sex, "Sales", i < out) for age, out, kept in rows for sex in "FM" for i in range(out + kept)],
        columns=["age", "sex", "department", "laid_off"],
    )
    result = audit.run(yaml.safe_load(blocks("docs/hiring.md", "yaml")[1]), staff)
    failures = {(f.rule, f.group["age"], round(f.value)) for f in result.findings if f.verdict == "fail"}
    assert failures == {("adverse_decision", "40+", 10)}


def test_the_examples_of_the_other_tasks(clone):
    scored, scanned = (audit.run(yaml.safe_load(text)) for text in blocks("docs/tasks.md", "yaml"))
    assert scored.findings and scanned.subgroups[0].group == {"area": "rural", "age": "65+"}


@pytest.mark.parametrize("text", blocks("docs/config.md", "yaml"))
def test_each_part_of_a_config_is_valid(text):
    part = yaml.safe_load(text)
    decision = {} if {"stages", "prediction"} & set(part) else {"score": {"column": "s", "threshold": 0.5}}
    whole = {"data": "rows.csv", "label": "y", "positive_is": "favorable", "attributes": ["g"]} | decision
    assert set(part) <= load_config(whole | part).config.model_fields_set


def test_the_generated_tables_are_those_of_the_code():
    renewed = runpy.run_path(str(ROOT / "scripts" / "tables.py"))["renewed"]
    assert not [path.name for path in PAGES if renewed(page(path)) != page(path)], "Run `make docs`."
    assert "`min_ratio`" in renewed("<!-- generated: keys Rule -->\n<!-- end -->")


def test_every_field_and_public_name_is_in_the_manual():
    r = records
    expected = {
        "result": keys(audit.Result, r.Finding, r.Group, r.DataFacts, r.Alternative, r.Search),
        "commands": audit.__all__,
        "gate": KINDS,
    }
    assert not [
        (name, key)
        for name, own in expected.items()
        for key in own
        if not re.search(rf"`{key}[`: (]", page(f"docs/{name}.md"))
    ]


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
