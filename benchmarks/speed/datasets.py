"""The benchmark's data and configs. All but COMPAS is synthetic, and each file is made once."""

import hashlib
import sys
from pathlib import Path

import duckdb
import numpy as np
import yaml

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".tools" / "benchmark"
AUDIT = Path(sys.executable).with_name("bias-audit")
MILLION = 1_000_000
BAND = {"min_ratio": 0.8, "max_ratio": 1.25}
DECISIONS = {
    "label": "label",
    "prediction": "prediction",
    "attributes": ["race", "sex", "age"],
    "intersections": [["race", "sex"]],
    "rules": [{"metric": metric, **BAND} for metric in ("recall", "false_positive_rate", "precision")],
}
SCORES = DECISIONS | {"prediction": None, "score": {"column": "score", "threshold": 0.5}}
MANY_GROUPS = DECISIONS | {
    "attributes": ["site"],
    "intersections": [],
    "rules": [*DECISIONS["rules"], {"metric": "f1", **BAND}, {"metric": "mcc", "max_difference": 0.1}],
}


def _uniform(stream):
    return f"(hash(i, {stream}) % 1000000007 / 1000000007)"


def people(rows, suffix, extra=""):
    """Three attributes, a label and a prediction, with a gap in recall for one group."""
    return _made(
        f"people-{rows}{'-' + extra.split()[-1] if extra else ''}.{suffix}",
        f"""
        SELECT i AS id,
            ['African-American', 'Asian', 'Caucasian', 'Hispanic', 'Native American', 'Other']
                [1 + floor(6 * {_uniform(1)})::INT] AS race,
            if({_uniform(2)} < 0.5, 'Female', 'Male') AS sex,
            ['Less than 25', '25 - 45', 'Greater than 45'][1 + floor(3 * {_uniform(3)})::INT] AS age,
            ({_uniform(4)} < 0.4)::INT AS label,
            ({_uniform(5)} < if(label = 1, if(race = 'Other', 0.55, 0.75), 0.2))::INT AS prediction
            {extra and ", " + extra}
        FROM range({rows}) numbers (i)
        """,
    )


def scored(rows):
    return people(rows, "parquet", f"({_uniform(6)} + {_uniform(7)} + 0.6 * label) / 2.6 AS score")


def sites(rows):
    return people(rows, "csv", "'Site ' || hash(i, 8) % 1000 AS site")


def study(rows, sites=20, people_each=10, days=365, groups=20):
    """With what the features need. A person has several rows, and each is its own `id`."""
    return _made(
        f"features-{rows}-{sites}-{people_each}-{days}-{groups}.parquet",
        f"""
        SELECT * EXCLUDE (i), id // {people_each} AS person,
            'Site ' || floor({sites} * {_uniform(8)})::INT AS site,
            'Group ' || floor({groups} * {_uniform(9)})::INT AS region,
            'Job ' || floor(5 * {_uniform(10)})::INT AS job,
            floor(7 * {_uniform(11)})::INT AS level,
            round(40 * {_uniform(12)}, 1) AS tenure,
            DATE '2016-01-01' + floor({days} * {_uniform(13)})::INT AS day
        FROM (SELECT *, id AS i FROM '{scored(rows)}')
        """,
    )


def staff(rows):
    """The plain audit's columns, with pay, three columns to adjust for, lists of 50 and pairs."""
    return _made(
        f"staff-{rows}.csv",
        f"""
        SELECT * EXCLUDE (i, sex), if(i % 2 = 0, 'Female', 'Male') AS sex, 'Job ' || hash(i, 10) % 8 AS job,
            round(40 * {_uniform(12)}, 1) AS tenure, round(60 * {_uniform(13)}, 1) AS debt,
            round(30000 * exp({_uniform(12)} / 3 + {_uniform(14)} / 2), 2) AS pay,
            i // 50 AS list, (i + hash(i // 50)  % 50) % 50 + 1 AS place, i // 2 AS pair
        FROM (SELECT *, id AS i FROM '{people(rows, "parquet")}')
        """,
    )


def wide(rows, columns):
    """A label, a prediction, and columns a0, a1... of three groups each."""
    path = FOLDER / f"wide-{rows}-{columns}.csv"
    if not path.exists():
        values = np.random.default_rng(0).integers(0, [2, 2, *[3] * columns], (rows, columns + 2))
        lines = [",".join(["label", "prediction", *(f"a{place}" for place in range(columns))])]
        lines += [",".join(map(str, row)) for row in values.tolist()]
        path.write_text("\n".join(lines) + "\n")
    return path


def survey(rows, columns):
    """For `init`: the plain audit's columns, and then numbers, flags and categories in turn."""
    kinds = ("round(100 * {}, 2)", "({} < 0.3)::INT", "'Kind ' || floor(6 * {})::INT", "floor(40 * {})::INT")
    more = [
        f"{kinds[at % 4].format(_uniform(20 + at))} AS answer_{at}_of_{columns}" for at in range(columns - 6)
    ]
    return people(rows, "csv", ", ".join(more))


def compas():
    """The example's counts, as 7,214 rows."""
    counts = ROOT / "configs" / "data" / "compas.csv"
    columns = "race, sex, age, priors, decile, reoffended AS label, flagged AS prediction"
    return _made("compas.csv", f"SELECT {columns} FROM '{counts}', range(people)")


def compas_config():
    """The whole example, with its explanation and alternatives."""
    example = yaml.safe_load((ROOT / "configs" / "compas.yaml").read_text())
    return example | {"data": {}, "label": "label"}


def config(keys, data):
    text = yaml.safe_dump(keys | {"data": keys.get("data", {}) | {"path": data.name}}, sort_keys=False)
    path = FOLDER / f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.yaml"
    path.write_text(text)
    return path


def check(keys, path, printed="json"):
    return [AUDIT, "check", config(keys, path), "--print", printed]


def _made(name, query):
    path, draft = FOLDER / name, FOLDER / f"draft-{name}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        duckdb.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{draft}'")
        draft.rename(path)
    return path
