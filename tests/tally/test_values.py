"""Groups, labels and numbers, as the tally reads them."""

import pandas as pd
import pytest

import audit
from tests.helpers import codes, group, run
from tests.source.sample import DECISIONS, counts, read, refused, save, sizes

LABELLED = DECISIONS | {"label": "y"}


def grouped(values, /, **options):
    config = {"prediction": "p", "attributes": {"g": options}}
    return audit.run(config, data=pd.DataFrame({"g": values, "p": 1}))


def mean(folder, values, separator):
    rows = f"g{separator}x\n" + "".join(f'A{separator}"{value}"\n' for value in values)
    result = read(save(folder, rows), {"task": "regression", "prediction": "x", "attributes": ["g"]})
    return group(result).metrics["mean_prediction"].value


def test_spellings():
    result = grouped(
        ["Male", "Male", " MALE\xa0", "Ｍale", "1", "1.0", "01", "NA", "None", "", "é", "e\u0301", "é"]
    )
    assert sizes(result) == {"Male": 4, "1": 2, "01": 1, "NA": 1, "None": 1, "é": 3, None: 1}
    assert "spellings_merged" in codes(result)


def test_values_and_missing():
    options = {"values": {"Female": ["F", "w"], "Male": "M"}, "missing": "?"}
    assert sizes(grouped(["f", "W", "female", "M", "?", ""], **options)) == {"Female": 3, "Male": 1, None: 2}
    with refused('"X", which its `values` do not list'):
        grouped(["F", "X"], **options)


def test_bins():
    values = ["24.999", "25", "44", "45.0", "-1", "-1.0", "unknown", "NA", ""]
    found = sizes(grouped(values, bins=[25, 45], missing=[-1, "Unknown"]))
    assert found == {"<25": 1, "25-<45": 2, "45+": 1, None: 5}
    with refused('"90\\+", which is not a number'):
        grouped(["30", "90+"], bins=[25])
    with refused("no thousands separators"):
        grouped(["30", "1,585"], bins=[25])


def test_every_row_is_accounted_for(tmp_path):
    result = run(tmp_path, "g,y,p,note\nA,yes,T,\nA,N,1,\nA,,0,\nA,1,N/A,\n,0,no,\n,,,late\n,,,", LABELLED)
    assert (result.data.rows, result.data.excluded) == (6, {"missing_prediction": 2})
    assert sizes(result) == {"A": 3, None: 1} and counts(result) == {"A": (1, 1, 0, 0), None: (0, 0, 0, 1)}


def test_a_missing_word_may_be_named_as_a_value(tmp_path):
    config = DECISIONS | {"label": {"column": "y", "positive": "hit", "negative": ["NA", "miss"]}}
    assert counts(run(tmp_path, "g,y,p\nA,hit,HIT\nA,NA,hit\nA,miss,NA", config)) == {"A": (1, 1, 0, 1)}


@pytest.mark.parametrize(
    "predictions, cure", [("-1 0 1", "multiclass"), ("0.2 0.9", "threshold"), ("hired rejected", "positive")]
)
def test_predictions_that_are_no_yes_or_no(predictions, cure):
    with refused(cure):
        audit.run(DECISIONS, data=pd.DataFrame({"g": "A", "p": predictions.split()}))


@pytest.mark.parametrize("word", ["n/a", "NULL", "NaN", ""])
def test_a_missing_score_in_a_file(tmp_path, word):
    config = {"label": "y", "score": {"column": "s", "threshold": "median"}, "attributes": ["g"]}
    result = run(tmp_path, f"g,y,s\nA,1,0.9\nA,0,0.1\nA,1,{word}", config)
    assert counts(result) == {"A": (1, 0, 0, 1)} and result.data.excluded == {"missing_score": 1}


@pytest.mark.parametrize(
    "key, value",
    [
        ("count", ""),
        ("count", "1.5"),
        ("count", "-1"),
        ("count", "2.000"),
        ("weight", "-1"),
        ("weight", "inf"),
    ],
)
def test_a_bad_count_or_weight_is_named(tmp_path, key, value):
    with refused(f'holds "{value}", which is not a {key}'):
        read(save(tmp_path, f"g,p,n\nA,1,3\nA,1,{value}\n"), DECISIONS, **{key: "n"})


@pytest.mark.parametrize(
    "values, separator, expected",
    [
        (["0,5", "1,250"], ";", 0.875),
        (["1,250"], ";", 1.25),
        (["0.5", "1.250"], ";", 0.875),
        (["1.250"], ",", 1.25),
        (["1,000.5", "1,250"], ",", 1125.25),
        (["1,000,000", "2,000"], "\t", 501_000),
        (["1.000,5", "1.250"], ";", 1125.25),
        (["1\xa0000,500", "1,500"], ";", 501),
        (["1 000", "1,500"], ";", 500.75),
        (["1'000.5", "-0.5"], ";", 500),
    ],
)
def test_decimal_and_thousands_signs(tmp_path, values, separator, expected):
    assert mean(tmp_path, values, separator) == expected


@pytest.mark.parametrize(
    "values, separator",
    [
        (["1,250"], ","),
        (["0,5"], ","),
        (["1.250"], ";"),
        (["1,250"], "\t"),
        (["0.5", "1,250"], ";"),
        (["1,000.5", "1.000,5"], ";"),
        (["1,000.5", "12,34.5"], ","),
    ],
)
def test_a_doubtful_sign_is_refused(tmp_path, values, separator):
    with refused("thousands separator"):
        mean(tmp_path, values, separator)


def test_the_limit_on_groups_in_one_attribute():
    with refused("1,001 groups.*limit is 1,000"):
        grouped(range(1001))
    with refused("1,002 groups.*limit is 1,000"):  # beyond the first look
        grouped([-1] * 50_000 + list(range(1001)))


def test_the_limit_on_groups_in_all():
    given = pd.DataFrame([(a, b, 1) for a in range(150) for b in range(150)], columns=["a", "b", "p"])
    with refused("22,800 groups in all.*20,000"):
        audit.run({"prediction": "p", "attributes": ["a", "b"], "intersections": [["a", "b"]]}, data=given)


def test_the_limit_on_classes():
    given = pd.DataFrame({"g": "A", "y": range(101), "p": 0})
    with refused("101 classes.*limit is 100"):
        audit.run(LABELLED | {"task": "multiclass"}, data=given)
