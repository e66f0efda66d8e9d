"""What must hold for any table. The expected counts are made here, in plain Python."""

import csv
import gzip
import io
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import audit
from audit.tally.digest import _rounded

NAMES = ["a", "b", "y", "p"]
CONFIG = {"label": "y", "prediction": "p", "attributes": ["a", "b"], "intersections": [["a", "b"]]}
CELLS = {(1, 1): "tp", (0, 1): "fp", (1, 0): "fn", (0, 0): "tn"}
GROUPS = st.sampled_from(["F", "NA", "01", "Māori", 'a "b"', "x,y;z|w", "two\nlines", "#1", None])
OUTCOMES = st.sampled_from([0, 1, 0, 1, None])
ROW = st.tuples(GROUPS, GROUPS, OUTCOMES, OUTCOMES)
TABLES = st.lists(ROW, max_size=25).map(lambda rows: [("F", "F", 1, 1), *rows])
SEEDED = {"derandomize": True, "deadline": None, "database": None}


def frame(rows):
    return pd.DataFrame(rows, columns=NAMES)


def as_csv(rows, random):
    no, yes = random.choice([("0", "1"), ("FALSE", "TRUE"), ("n", " Y"), ("0.0", "1.0")])
    words = {0: no, 1: yes, None: random.choice(["", "NA", "null"])}
    lines = [
        [a or "", b or "", words[y], words[p]] if (a, b, y, p) != (None,) * 4 else [""] * 4
        for a, b, y, p in rows
    ]
    order, spare = random.sample(range(4), 4), [""] * random.randrange(2)
    lines = [[line[at] for at in order] + spare for line in [[f" {n.upper()}" for n in NAMES], *lines]]
    for _ in range(random.randrange(3)):
        lines.insert(random.randrange(len(lines) + 1), random.choice([[], ["  "], [""] * 4, lines[0]]))
    text = io.StringIO(newline="")
    csv.writer(
        text,
        delimiter=random.choice(",;\t|"),
        lineterminator=random.choice(["\n", "\r\n", "\r"]),
        # With a lone \r for a line end, the writer would leave a \n unquoted.
        quoting=csv.QUOTE_ALL if "two" in str(rows) else random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([["A title"], []] * random.randrange(2) + lines)
    return text.getvalue()


def saved(rows, folder, random):
    """Audits the rows, split at random among files of random forms."""
    encoding, cut = random.choice(["utf-8", "utf-8-sig", "utf-16"]), random.randint(1, len(rows))
    for index, part in enumerate(filter(None, [rows[:cut], rows[cut:]])):
        kind = random.choice(["csv", "csv", "csv", "csv.gz", "jsonl", "parquet", "xlsx"])
        path = folder / f"{index}.{kind}"
        if kind == "parquet":
            frame(part).to_parquet(path)
        elif kind == "xlsx":
            frame(part).to_excel(path, index=False, startrow=random.randrange(3))
        else:
            text = (
                frame(part).to_json(orient="records", lines=True) if kind == "jsonl" else as_csv(part, random)
            )
            path.write_bytes((gzip.compress if kind == "csv.gz" else bytes)(text.encode(encoding)))
    return audit.run(CONFIG | {"data": {"path": str(folder), "encoding": encoding}})


def expected(rows):
    tally = Counter()
    for a, b, y, p in rows:
        both = {"a": a, "b": b} if a and b else {"a": None, "b": None}
        for names in ({}, {"a": a}, {"b": b}, both) if p is not None else ():
            tally.update((*names.items(), cell) for cell in ("n", CELLS.get((y, p))) if cell)
    return tally


def found(result):
    entries = result.model_dump()["groups"]
    return +Counter(
        {(*e["group"].items(), k): n for e in entries for k, n in (e["counts"] | {"n": e["n"]}).items()}
    )


@settings(max_examples=25, **SEEDED)
@given(TABLES, st.randoms(use_true_random=True))
def test_any_saved_form_in_any_order_gives_the_same_tally(rows, random):
    with TemporaryDirectory() as folder:
        result = saved(random.sample(rows, len(rows)), Path(folder), random)
    assert found(result) == expected(rows)
    assert result.data.rows == sum(row != (None,) * 4 for row in rows)
    assert result.data.tally_sha256 == audit.run(CONFIG, data=frame(rows)).data.tally_sha256


@settings(max_examples=5, **SEEDED)
@given(TABLES)
def test_the_groups_add_up_to_the_whole(rows):
    result = audit.run(CONFIG, data=pl.DataFrame(rows, NAMES, orient="row"))
    for attributes in (["a"], ["b"], ["a", "b"]):
        assert (
            sum(entry.n for entry in result.groups if list(entry.group) == attributes)
            == result.data.rows_used
        )
    assert result.data.rows == result.data.rows_used + sum(result.data.excluded.values())


@settings(max_examples=5, **SEEDED)
@given(TABLES, st.randoms(use_true_random=True))
def test_a_count_equals_the_expanded_and_shuffled_rows(rows, random):
    short = frame(rows).assign(
        n=[2, *(random.randrange(4) for _ in rows[1:])],
        s=[random.randrange(10) / 10 for _ in rows],
        w=[random.randrange(1, 30) / 10 for _ in rows],
    )
    long = short.loc[short.index.repeat(short["n"])].sample(frac=1, random_state=0)
    config = CONFIG | {"prediction": None, "score": {"column": "s", "threshold": "median"}}
    one = audit.run(config | {"data": {"weight": "w", "count": "n"}}, data=short)
    other = audit.run(config | {"data": {"weight": "w"}}, data=long)
    assert one.data.tally_sha256 == other.data.tally_sha256 and one.data.rows == len(long)
    pd.testing.assert_frame_equal(one.metrics_frame(), other.metrics_frame(), atol=1e-6)


def test_the_last_digit_of_a_round_sum_does_not_reach_the_hash():
    sums = np.arange(2.0**24, 2.0**24 + 1000)
    assert _rounded(sums * (1 - 4e-16)) == _rounded(sums * (1 + 4e-16))
    assert _rounded(sums) != _rounded(sums * 1.000001)
