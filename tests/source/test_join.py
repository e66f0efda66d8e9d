import pandas as pd

import audit
from tests.source.sample import DECISIONS, read, refused, save, sizes


def joined(folder, rows, people, **data):
    join = {"key": "id", "path": str(save(folder, people, "people.csv"))}
    return read(save(folder, rows), DECISIONS, join=join, **data)


def test_each_row_counts_once_with_or_without_a_match(tmp_path):
    rows = "id,p\n1,1\n1.0,0\n01,1\n ab ,1\n,1\n7,0\n,\n"
    result = joined(tmp_path, rows, "Staff\nG;ID\nA;1\nB;01\nC;AB\nD;\nE;\nF;9\n")
    assert sizes(result) == {"A": 2, "B": 1, "C": 1, None: 2}
    assert [file.role for file in result.data.files] == ["data", "join"]


def test_where_sees_both_sources(tmp_path):
    result = joined(
        tmp_path, "id,p\n1,1\n2,1\n2,0\n", "id,g,age\n1,A,9\n2,B,30\n", where="age > 18 and p = 1"
    )
    assert sizes(result) == {"B": 1}


def test_a_key_that_pandas_made_a_float(tmp_path):
    join = {"key": "id", "path": str(save(tmp_path, "id,g\n10000000000000000,A\n2,B\n"))}
    given = pd.DataFrame({"id": [1e16, 2, None], "p": 1})
    assert sizes(audit.run(DECISIONS | {"data": {"join": join}}, data=given)) == {"A": 1, "B": 1, None: 1}


def test_faults(tmp_path):
    with refused('people.csv has 2 rows whose "id" is "x"'):
        joined(tmp_path, "id,p\n1,1\n", "id,g\nx,A\nX ,A\n")
    with refused('both data.csv and people.csv have a column "g"'):
        joined(tmp_path, "id,p,g\n1,1,A\n", "id,g\n1,B\n")
    with refused('people.csv has no column "id"'):
        joined(tmp_path, "id,p\n1,1\n", "key,g\n1,B\n")
    with refused("people.csv, line 3"):
        joined(tmp_path, "id,p\n1,1\n", "id,g\n1,B\n2,B,C\n")
