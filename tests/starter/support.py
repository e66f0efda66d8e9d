"""Synthetic people, and `init` run on a table of them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import audit
from audit.config.loader import load_config
from audit.starter.draft import Choices
from audit.starter.starter import starter_config

N = 600
RNG = np.random.default_rng(0)
SEX = RNG.choice(["F", "M"], N)
RACE = RNG.choice(["Asian", "Black", "White"], N)
AGE = RNG.integers(18, 70, N)
MERIT = RNG.normal(size=N)
TRUTH = (MERIT + RNG.normal(size=N) > 0).astype(int)
PROBABILITY = (1 / (1 + np.exp(-2 * MERIT + 1.5 * (SEX == "F")))).round(4)  # marks women down
DECISION = (PROBABILITY >= 0.5).astype(int)
RIVAL = (1 / (1 + np.exp(-MERIT - RNG.normal(size=N) / 2))).round(4)
INPUT = (650 + 40 * MERIT + 30 * RNG.normal(size=N)).astype(int)
NOISE = RNG.random(N).round(4)
COIN = RNG.integers(0, 2, N)


def worded(values, yes, no):
    return np.where(values == 1, yes, no)


def written(table, assignments=(), **flags):
    """The config's text and the remarks. `table` is columns by name, a frame, or a file's text."""
    if isinstance(table, str):
        Path("data.csv").write_text(table, encoding="utf-8")
    else:
        pd.DataFrame(table).to_csv("data.csv", index=False)
    text, remarks = starter_config("data.csv", Choices(**flags), assignments)
    Path("audit.yaml").write_text(text, encoding="utf-8")
    return text, " ".join(remarks)


def start(table, assignments=(), **flags):
    """The config, which is valid as it is and with its suggestions uncommented."""
    text, _ = written(table, assignments, **flags)
    load_config(uncommented(text))
    return load_config(Path("audit.yaml")).config


def uncommented(text):
    keys = yaml.safe_load(re.sub(r"(?m)^( *)# (?= *[\w-]+:( |$))", r"\1", text))
    if "stages" in keys:
        keys.pop("prediction", None)
    return keys


def roles(config):
    return tuple(role and role.column for role in (config.label, config.prediction, config.score))


def verdict():
    """Once the guesses are confirmed."""
    return audit.run(yaml.safe_load(Path("audit.yaml").read_text(encoding="utf-8")) | {"guessed": []}).verdict


def question(table, **flags):
    with pytest.raises(audit.AuditError) as stop:
        written(table, **flags)
    return str(stop.value)
