"""Runs the shell steps of action.yml as GitHub's runner would, with stand-ins for what needs the network."""

import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import yaml

from tests.helpers import COMMAND, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
RECORD = 'printf "%s\\n" "$@" >"$RUNNER_TEMP/{}"\n'


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def run_action(workspace, scratch, inputs, program=f'exec "{COMMAND}" "$@"', pip="exit 0"):
    checkout, temp, tools = scratch / "the action", scratch / "temp", scratch / "tools"
    temp.mkdir(parents=True)
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    script(checkout / "scripts" / "system-packages", RECORD.format("system-packages"))
    script(tools / "pip", RECORD.format("pip") + pip)
    script(tools / "bias-audit", RECORD.format("arguments") + program)
    script(tools / "python", f'exec "{sys.executable}" "$@"')
    script(scratch / "python", f'[ "$2 $3" = "-m venv" ] && mkdir "$4" && cp -R "{tools}" "$4/bin"')

    assert inputs.keys() <= ACTION["inputs"].keys()
    context = {f"inputs.{k}": inputs.get(k, spec.get("default", "")) for k, spec in ACTION["inputs"].items()}
    context["steps.python.outputs.python-path"] = str(scratch / "python")
    done = SimpleNamespace(code=0, log="", artifact=None, checkout=checkout)

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), text)

    summary, output = temp / "summary", temp / "output"
    summary.touch()
    for step in ACTION["runs"]["steps"]:
        conditions = [
            re.fullmatch(r"(\S+) != '(\w*)'", part) for part in step.get("if", "").split(" && ") if part
        ]
        if done.code or not all(context.get(condition[1], "") != condition[2] for condition in conditions):
            continue
        if "upload-artifact" in step.get("uses", ""):
            done.artifact = sorted(os.listdir(filled(step["with"]["path"])))  # noqa: PTH208
        if "run" not in step:
            continue
        output.write_text("")
        env = os.environ | {name: filled(value) for name, value in step.get("env", {}).items()}
        env |= {"GITHUB_ACTION_PATH": checkout, "RUNNER_TEMP": temp}
        env |= {"GITHUB_STEP_SUMMARY": summary, "GITHUB_OUTPUT": output}
        ran = bash(step["run"], workspace, env)
        done.code, done.log = ran.returncode, done.log + ran.stdout + ran.stderr
        for line in output.read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
    done.summary = summary.read_text(encoding="utf-8")
    done.outputs = {name: filled(spec["value"]) for name, spec in ACTION["outputs"].items()}
    done.recorded = lambda name: (temp / name).read_text().splitlines() if (temp / name).exists() else None
    return done


def bash(text, folder, env):
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", text]
    return subprocess.run(shell, cwd=folder, env=env, capture_output=True, encoding="utf-8", timeout=120)
