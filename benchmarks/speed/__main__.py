"""python -m benchmarks.speed [NAME ...] runs all the benchmarks, or the named ones."""

import json
import math
import os
import platform
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.speed import datasets as data
from benchmarks.speed.timing import in_turns, once

AUDIT = Path(sys.executable).with_name("bias-audit")
PEERS = data.ROOT / ".tools" / "peers"
MILLION = 1_000_000


def peer(script, path):
    python = PEERS / "bin" / "python"
    if not (PEERS / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "aequitas==1.1.*", "fairlearn"], check=True
        )
        (PEERS / "ready").touch()
    return [python, Path(__file__).with_name("peers") / script, path]


def check(keys, path):
    return [AUDIT, "check", data.config(keys, path), "--print", "json"]


def agree(result, theirs):
    """Stops unless the peer has the same groups and figures."""
    ours = {", ".join(g["group"].values()): g["metrics"] for g in json.loads(result)["groups"] if g["group"]}
    figures = json.loads(theirs.output.strip().splitlines()[-1])
    pairs = [
        (ours[group][metric]["value"], value)
        for group, values in figures.items()
        for metric, value in values.items()
    ]
    if ours.keys() != figures.keys() or not all(
        math.isnan(b) if a is None else math.isclose(a, b, abs_tol=1e-9) for a, b in pairs
    ):
        sys.exit("The peer's figures differ from ours.")
    return f"{len(pairs)} figures agree"


def aequitas():
    path = data.people(10 * MILLION, "csv")
    query = f"SELECT race, sex, age, label, prediction, count(*) FROM '{path}' GROUP BY ALL"
    bare = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1]).fetchall()", query]
    ours, theirs, floor = in_turns(check(data.DECISIONS, path), peer("aequitas_tables.py", path), bare)
    ratio = theirs.seconds / ours.seconds
    yield (
        f"check, 10M-row CSV: {ours}. Aequitas: {theirs}. "
        f"{ratio:.1f} times as fast; {agree(ours.output, theirs)}",
        ratio >= 6 and ours.megabytes <= 500,
    )
    yield f"a bare DuckDB count by group of that file: {floor}", True


def fairlearn():
    path = data.people(MILLION, "csv")
    (ours,), theirs = in_turns(check(data.DECISIONS, path)), once(peer("fairlearn_frames.py", path))
    ratio = theirs.seconds / ours.seconds
    yield (
        f"check, 1M-row CSV: {ours}. Fairlearn: {theirs}. "
        f"{ratio:.0f} times as fast; {agree(ours.output, theirs)}",
        ratio >= 25,
    )


def compas():
    path, out = data.compas(), data.FOLDER / "compas"
    ours, theirs = in_turns(
        [AUDIT, "run", data.config(data.compas_config(), path), "--out", out],
        peer("aequitas_tables.py", path),
    )
    ratio, same = ours.seconds / theirs.seconds, agree((out / "audit.json").read_text(), theirs)
    yield (
        f"run, COMPAS, HTML and PDF: {ours}. Aequitas's tables: {theirs}. {ratio:.2f} times its time; {same}",
        ratio <= 2,
    )


def scaling():
    kinds = {
        "decisions": (data.DECISIONS, partial(data.people, suffix="parquet")),
        "scores": (data.SCORES, data.scored),
    }
    for name, (keys, made) in kinds.items():
        small, large = in_turns(*(check(keys, made(rows * MILLION)) for rows in (10, 100)))
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        yield (
            f"check, Parquet, {name}: 10M rows {small}; 100M rows {large}. "
            f"Time ×{time:.1f}, memory ×{memory:.2f}",
            time <= 10 and memory <= 1.5,
        )


def groups():
    path = data.sites(300_000)
    few = data.MANY_GROUPS | {"attributes": ["sex"]}
    run = [AUDIT, "run", data.config(data.MANY_GROUPS, path), "--out", data.FOLDER / "groups"]
    two, thousand, rendered = in_turns(check(few, path), check(data.MANY_GROUPS, path), run)
    added = thousand.seconds - two.seconds
    yield f"check, five rules: 2 groups {two}; 1,000 groups {thousand}. They add {added:.2f} s", added < 2
    yield f"run, 1,000 groups, HTML and PDF: {rendered}", rendered.seconds < 60


def identifier():
    keys = data.DECISIONS | {"attributes": ["id"], "intersections": []}
    refused = once(check(keys, data.people(10 * MILLION, "csv")), cap=1_000_000_000, codes=(2,))
    yield (
        f"10M distinct values as an attribute, in 1 GB of address space: refused in {refused}",
        refused.seconds < 30 and "limit is 1,000" in refused.errors,
    )


if __name__ == "__main__":
    every = {work.__name__: work for work in (aequitas, fairlearn, compas, scaling, groups, identifier)}
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = False
    for name in sys.argv[1:] or every:
        for line, met in every[name]():
            print(line + ("" if met else "  MISSED"), flush=True)
            missed |= not met
    sys.exit(missed)
