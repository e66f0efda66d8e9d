"""The same tables from other tools, timed in turns with ours."""

import json
import math
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

from benchmarks.speed import datasets as data
from benchmarks.speed.datasets import AUDIT, MILLION, check
from benchmarks.speed.timing import in_turns, once

_EXTRAS = ("score", "explain", "alternatives")
PEERS = data.ROOT / ".tools" / "peers"


def peer(script, path):
    python = PEERS / "bin" / "python"
    if not (PEERS / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "aequitas==1.1.*", "fairlearn"], check=True
        )
        (PEERS / "ready").touch()
    return [python, Path(__file__).with_name("peers") / script, path]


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
        ratio >= 4 and ours.megabytes <= 500,
    )
    ratio = ours.seconds / floor.seconds
    yield f"a bare DuckDB count by group of that file: {floor}. We take {ratio:.2f} times that", ratio <= 1.4


def start():
    keys = {key: value for key, value in data.compas_config().items() if key not in _EXTRAS}
    bare = [sys.executable, "-c", "import duckdb, numpy"]
    ours, floor = in_turns(check(keys | {"prediction": "prediction"}, data.compas(), "text"), bare, rounds=9)
    ratio = ours.seconds / floor.seconds
    yield f"check, COMPAS: {ours}. Importing DuckDB and NumPy: {floor}. Time ×{ratio:.1f}", ratio <= 2.5


def arrays():
    """Within one process, as in a notebook, and so without the imports."""
    import pandas as pd
    from fairlearn import metrics

    import audit

    rows = pd.read_csv(data.compas())
    three = {
        name: getattr(metrics, name)
        for name in ("selection_rate", "true_positive_rate", "false_positive_rate")
    }
    given = {"y_true": rows.label, "y_pred": rows.prediction, "sensitive_features": rows.race}
    ours, theirs = (
        min(timeit.repeat(lambda call=call: call(**given).by_group, number=1, repeat=9))
        for call in (audit.evaluate, partial(metrics.MetricFrame, metrics=three))
    )
    yield (
        f"evaluate, COMPAS: {ours:.2f} s. MetricFrame with three metrics and no intervals: {theirs:.2f} s",
        ours < theirs,
    )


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
    path, whole = data.compas(), data.compas_config()
    plain = {key: value for key, value in whole.items() if key not in _EXTRAS}
    kinds = {
        "its decisions": plain | {"prediction": "prediction"},
        "with scores, explanations and alternatives": whole,
    }
    out = data.FOLDER / "compas"
    *runs, theirs = in_turns(
        *([AUDIT, "run", data.config(keys, path), "--out", out] for keys in kinds.values()),
        peer("aequitas_tables.py", path),
    )
    yield f"Aequitas's tables of COMPAS: {theirs}; {agree((out / 'audit.json').read_text(), theirs)}", True
    for name, ours, most in zip(kinds, runs, (1.5, 2), strict=True):
        ratio = ours.seconds / theirs.seconds
        yield f"run, COMPAS, {name}, HTML and PDF: {ours}. {ratio:.2f} times its time", ratio <= most
