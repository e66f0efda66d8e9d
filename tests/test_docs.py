"""The README and the reference pages, run as written. tests/uses/test_docs.py has the recipes."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import audit
from audit.catalog import ALIASES
from audit.config.loader import load_config
from audit.config.schema import Attribute, Config, Report, Rule
from tests.helpers import COMMAND, CONFIGS, ROOT


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(CONFIGS, tmp_path / "configs")
    (tmp_path / ".venv").symlink_to(Path(COMMAND).parents[1])
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readme_gets_a_newcomer_a_report(clone):
    done = subprocess.run(["bash", "-c", blocks("README.md", "sh")[1]], capture_output=True, text=True)
    assert done.returncode == 1 and (clone / "reports" / "audit" / "report.pdf").exists(), done.stderr


def test_the_readme_shows_what_its_config_gives(clone):
    shown = blocks("README.md", "text")[0]
    assert str(audit.run(yaml.safe_load(blocks("README.md", "yaml")[0]))).split() == shown.split()


def test_the_examples_of_the_reference_pages(clone):
    exec(blocks("docs/commands.md", "python")[0], {})
    scored, scanned = (audit.run(yaml.safe_load(text)) for text in blocks("docs/tasks.md", "yaml"))
    assert scored.findings and scanned.subgroups
    assert len(load_config(yaml.safe_load(blocks("docs/config.md", "yaml")[0])).config.attributes) == 3


def test_every_key_metric_and_field_is_in_the_manual():
    def keys(*models):
        return [info.alias or name for model in models for name, info in model.model_fields.items()]

    expected = {
        "config": keys(Config, Rule, Attribute),
        "report": keys(Report),
        "metrics": ALIASES,
        "result": keys(audit.Result),
    }
    assert not [
        (name, key)
        for name, own in expected.items()
        for key in own
        if f"`{key}`" not in page(f"docs/{name}.md")
    ]


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(path, to) for path in pages for to in re.findall(r"\]\((?!https?:|#)([^)#]+)", page(path))]
    assert len(links) > 30 and not [(path.name, to) for path, to in links if not (path.parent / to).exists()]
