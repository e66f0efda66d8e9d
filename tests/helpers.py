"""Shorthand for the tests. In a table, `a,b *10` stands for ten such rows."""

import re
import subprocess
import sys
from pathlib import Path

import yaml

import audit

ROOT = Path(__file__).parent.parent
CONFIGS = ROOT / "configs"
COMMAND = str(Path(sys.executable).with_name("bias-audit"))


def expand(rows):
    lines = []
    for line in rows.strip().splitlines():
        repeated = re.fullmatch(r"(.*) \*(\d+)", line.strip())
        lines += [repeated[1]] * int(repeated[2]) if repeated else [line.strip()]
    return "\n".join(lines) + "\n"


def selections(**groups):
    """Columns g and p. Each group is given as (selected, all)."""
    return "g,p\n" + "".join(f"{g},1 *{k}\n{g},0 *{n - k}\n" for g, (k, n) in groups.items())


def lay_out(folder, rows, config):
    """Writes data.csv and config.yaml, and returns the config's path. `config` is YAML text or a dict."""
    if rows is not None:
        (folder / "data.csv").write_bytes(rows if isinstance(rows, bytes) else expand(rows).encode())
    text = config if isinstance(config, str) else yaml.safe_dump(config)
    if not re.search(r"^data:", text, re.MULTILINE):
        text += "\ndata: data.csv\n"
    (folder / "config.yaml").write_text(text, encoding="utf-8")
    return folder / "config.yaml"


def run(folder, rows, config, **options):
    return audit.run(lay_out(folder, rows, config), **options)


def cli(folder, *args, **options):
    return subprocess.run(
        [COMMAND, *map(str, args)], cwd=folder, capture_output=True, encoding="utf-8", timeout=120, **options
    )


def group(result, **names):
    (found,) = [entry for entry in result.groups if entry.group == names]
    return found


def finding(result, group, **fields):
    (found,) = [
        f for f in result.findings if f.group == group and all(getattr(f, k) == v for k, v in fields.items())
    ]
    return found


def codes(result):
    return {note.code for note in result.notes}
