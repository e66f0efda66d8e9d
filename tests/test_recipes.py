"""Runs the pages' commands as written. A block that starts with `# name` is that file, and a command
exits 0 unless it ends in `# exit N`."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

import audit
from tests.action_runner import bash, run_action
from tests.helpers import CONFIGS, ROOT
from tests.support import command

pytestmark = pytest.mark.slow

ENV = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "GITHUB_RUN_ID": "1",
}
ENV = {name: value for name, value in ENV.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}


@pytest.fixture
def repo(tmp_path):
    shutil.copytree(CONFIGS, tmp_path / "repo" / "configs")
    return tmp_path / "repo"


def blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def do(line, folder):
    expected = int(found[1]) if (found := re.search(r"# exit (\d)$", line)) else 0
    if line.startswith("bias-audit ") and not re.search(r"[>|&$]", line):
        done = command(folder, *shlex.split(line, comments=True)[1:])
        assert done.code == expected, (line, done.out, done.err)
        return done.out
    done = bash(line, folder, ENV)
    assert done.returncode == expected, (line, done.stdout, done.stderr)
    return done.stdout


def follow(page, folder):
    printed = []
    for language, text in blocks(page):
        if language == "sh":
            printed += [do(line, folder) for line in text.splitlines()]
        elif named := re.match(r"# (\S+)\n", text):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(text, encoding="utf-8")
    assert printed
    return "".join(printed)


def steps(workflow):
    return yaml.safe_load(workflow.read_text())["jobs"]["audit"]["steps"]


def test_ci(repo, tmp_path):
    follow("ci.md", repo)
    job = yaml.safe_load((repo / ".gitlab-ci.yml").read_text())["bias-audit"]
    for line in job["script"]:
        do(line, repo)
    assert (repo / job["artifacts"]["reports"]["junit"]).exists()

    inputs = steps(repo / ".github/workflows/bias-audit.yml")[-1]["with"]
    done = run_action(repo, tmp_path / "runner", inputs | {"formats": ""})  # no PDF, for speed
    assert done.code == 0 and "The baseline has this breach" in done.summary and "Overridden" in done.summary


def test_scheduled(repo, tmp_path):
    do("git init -q --bare ../origin && git init -q && git remote add origin ../origin", repo)
    do("git config user.name test && git config user.email test@example.com", repo)
    assert "1 new" in follow("scheduled.md", repo)
    public = audit.load(repo / "public")
    assert public.verdict == "fail" and any(finding.recent.breach for finding in public.findings)
    assert (repo / "board" / "portfolio.html").exists()

    # The example has no rows for last month, so cron has something to mail.
    (crontab,) = (text for language, text in blocks("scheduled.md") if language == "crontab")
    line = crontab.splitlines()[-1].split(maxsplit=5)[-1]
    (repo / ".venv").symlink_to(Path(sys.executable).parent.parent)
    line = line.replace("/srv/audits", ".").replace(" >last.log", " --formats json >last.log")
    assert do(line, repo).startswith("bias-audit: exit 3\n")

    # Three fresh runners. The last starts before the second has pushed.
    _, checkout, action, keep = steps(repo / ".github/workflows/monthly-audit.yml")
    branch, path = checkout["with"]["ref"], checkout["with"]["path"]

    def runner(name, since, until):
        fresh = shutil.copytree(repo, tmp_path / name, ignore=shutil.ignore_patterns(".*", "history"))
        do(f"git clone -q --depth 1 --branch {branch} file://{tmp_path}/origin {path}", fresh)
        command(
            fresh, "run", action["with"]["config"], f"--since={since}", f"--until={until}", "--formats=json"
        )
        return fresh / keep["working-directory"]

    do(keep["run"], runner("first", "2025-06-01", "2025-07-01"))
    for folder in [runner("second", "2025-11-01", "2025-12-01"), runner("third", "2025-12-01", "2026-01-01")]:
        do(keep["run"], folder)
    do(f"git clone -q --branch {branch} origin kept", tmp_path)
    kept = [audit.load(run) for run in sorted((tmp_path / "kept" / "approvals").iterdir())]
    assert [result.verdict for result in kept] == ["pass", "fail", "fail"]
    assert str(kept[1].compared_with.since) == "2025-06-01"


def test_model_cards(repo):
    assert follow("model-cards.md", repo).count("Verified") == 2
    assert (repo / "attached" / "report.html").exists()
    # With a real PDF too, a second run changes nothing.
    command(repo, "card", "reports/tumor/audit.json", "model/README.md")  # in place of the signed PDF
    again = command(repo, "card", "reports/tumor/audit.json", "model/README.md")
    assert again.code == 0 and "Wrote" not in again.err


def test_publishing(repo):
    assert "Verified" in follow("publishing.md", repo)


@pytest.mark.parametrize(
    "name",
    ["hiring", "pay", "lending", "rankings", "speech", "remedies", "replacing-a-model", "init", "result"],
)
def test_a_guides_commands_end_as_it_says(repo, name):
    assert follow(f"{name}.md", repo)
