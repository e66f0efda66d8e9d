"""The benchmark's data and configs. All but COMPAS is synthetic, and each file is made once."""

from pathlib import Path

import duckdb
import yaml

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".tools" / "benchmark"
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


def compas():
    """The example's counts, as 7,214 rows."""
    counts = ROOT / "configs" / "data" / "compas.csv"
    columns = "race, sex, age, reoffended AS label, flagged AS prediction"
    return _made("compas.csv", f"SELECT {columns} FROM '{counts}', range(people)")


def compas_config():
    example = yaml.safe_load((ROOT / "configs" / "compas.yaml").read_text())
    return example | {"label": "label", "prediction": "prediction"}


def config(keys, data):
    path = FOLDER / f"{data.name}-{next(iter(keys['attributes']))}.yaml"
    path.write_text(yaml.safe_dump(keys | {"data": data.name}, sort_keys=False))
    return path


def _made(name, query):
    path, draft = FOLDER / name, FOLDER / f"draft-{name}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        duckdb.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{draft}'")
        draft.rename(path)
    return path
