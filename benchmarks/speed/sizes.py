"""Whether time and memory grow no faster than the job."""

from functools import partial
from itertools import combinations

from benchmarks.speed import datasets as data
from benchmarks.speed.datasets import AUDIT, MILLION, check
from benchmarks.speed.timing import in_turns, once

BY_REGION = data.DECISIONS | {
    "attributes": ["region"],
    "intersections": [],
    "rules": data.DECISIONS["rules"][:1],
}
DAILY = BY_REGION | {"data": {"date": "day"}, "trend": "day"}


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


def features():
    path = data.study(10 * MILLION)
    kinds = {
        "20 segments": ({"segments": ["site"]}, 2),
        "explain by three columns": ({"explain": ["job", "level", "tenure"]}, 2),
        "a cluster per row": ({"data": {"cluster": "id"}}, 20),
        "clusters of ten rows that span the groups": ({"data": {"cluster": "person"}}, 12),
    }
    plain, *runs = in_turns(
        check(data.DECISIONS, path),
        *(check(data.DECISIONS | keys, path) for keys, _ in kinds.values()),
        rounds=3,
    )
    yield f"check, 10M Parquet rows, plain: {plain}", True
    for (name, (_, most)), run in zip(kinds.items(), runs, strict=True):
        ratio = run.seconds / plain.seconds
        yield f"the same with {name}: {run}. Time ×{ratio:.1f}", ratio <= most and run.megabytes <= 1000


def designs():
    path, by_sex = data.staff(10 * MILLION), {"attributes": {"sex": {"reference": "Male"}}}
    adjusted, pay = (
        {"min_ratio": 0.9, "adjust": ["job", "tenure", "debt"]},
        {"column": "pay", "better": "higher"},
    )
    ranking, exposure = {"query": "list", "rank": "place"}, [{"metric": "exposure", "min_ratio": 0.8}]
    kinds = {
        "a median": (
            {"outcomes": {"pay": pay | {"quantile": 0.5}}, "rules": [{"metric": "pay", "min_ratio": 0.9}]},
            5,
        ),
        "least squares": ({"outcomes": {"pay": pay}, "rules": [{"metric": "pay"} | adjusted]}, 5),
        "a logistic fit": (
            {"prediction": "prediction", "rules": [{"metric": "selection_rate"} | adjusted]},
            12,
        ),
        "lists of 50": ({"ranking": ranking, "rules": exposure}, 12),
        "lists of 50 with relevance": ({"ranking": ranking | {"relevance": "label"}, "rules": exposure}, 12),
        "pairs": (
            {
                "data": {"pair": "pair"},
                "prediction": "prediction",
                "rules": [{"metric": "flip_rate", "max": 0.05}],
            },
            12,
        ),
    }
    plain, *runs = in_turns(
        check(data.DECISIONS, path), *(check(by_sex | keys, path) for keys, _ in kinds.values()), rounds=1
    )
    yield f"check, 10M CSV rows, plain: {plain}", True
    for (name, (_, most)), run in zip(kinds.items(), runs, strict=True):
        ratio = run.seconds / plain.seconds
        yield f"{name}: {run}. Time ×{ratio:.1f}", ratio <= most and run.megabytes <= 1000


def strata():
    keys = data.DECISIONS | {"rules": [rule | {"control": "region"} for rule in data.DECISIONS["rules"]]}
    keys |= {
        "data": {"date": "day"},
        "trend": "week",
        "segments": ["site"],
        "attributes": ["sex"],
        "intersections": [],
    }
    run = once(check(keys, data.study(20_000, sites=75, groups=250), "text"), codes=(0, 1, 3))
    yield f"250 control values, 75 segments and a weekly trend, 20,000 rows: {run}", run.megabytes <= 500
    path, rule = data.study(MILLION, groups=300), data.DECISIONS["rules"][0] | {"control": "job"}
    named, best = in_turns(
        *(
            check(BY_REGION | {"attributes": {"region": options}, "rules": [rule]}, path)
            for options in ({"reference": "Group 0"}, {})
        ),
        rounds=3,
        codes=(0, 1, 3),
    )
    ratio = best.seconds / named.seconds
    yield f"a control, 300 groups: a named reference {named}; the best {best}. Time ×{ratio:.1f}", ratio <= 3


def starter():
    narrow, broad = in_turns(
        *([AUDIT, "init", data.survey(20_000, columns)] for columns in (10, 105)), rounds=3
    )
    ratio = broad.seconds / narrow.seconds
    yield f"init, 20,000 rows: 10 columns {narrow}; 105 columns {broad}. Time ×{ratio:.1f}", ratio <= 3


def tenfold():
    segments, clusters = (
        data.DECISIONS | {"segments": ["site"]},
        data.DECISIONS | {"data": {"cluster": "person"}},
    )
    kinds = {
        "rows with segments, 1M to 10M": (segments, lambda k: data.study(k * MILLION), 1.5),
        "groups, 100 to 1,000": (BY_REGION, lambda k: data.study(MILLION, groups=100 * k), 10),
        "segments, 100 to 1,000": (segments, lambda k: data.study(MILLION, sites=100 * k), 10),
        "clusters, 10,000 to 100,000": (clusters, lambda k: data.study(MILLION, people_each=100 // k), 10),
        "periods, 365 to 3,650": (DAILY, lambda k: data.study(MILLION, days=365 * k), 10),
    }
    for name, (keys, made, most) in kinds.items():
        small, large = in_turns(
            *(check(keys, made(times), "text") for times in (1, 10)), rounds=1, codes=(0, 1, 3)
        )
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        yield (
            f"{name}: {small}; {large}. Time ×{time:.1f}, memory ×{memory:.1f}",
            time <= 10 and memory <= most and large.megabytes <= 500,
        )


def trend():
    (run,) = in_turns(check(DAILY, data.study(MILLION, days=3_650), "text"), rounds=2)
    yield f"check, a daily trend over 10 years, 20 groups: {run}", run.seconds <= 15


def rests():
    rule = {"metric": "auc", "against": "rest", "max_difference": 0.05}
    keys = data.SCORES | {"attributes": ["region"], "intersections": [], "rules": [rule]}
    (run,) = in_turns(check(keys, data.study(300_000, groups=1_000)), rounds=3)
    yield f"check, AUC against the rest, 1,000 groups in 300,000 rows: {run}", run.seconds <= 5


def width():
    names = [f"a{place}" for place in range(16)]
    crossed = data.DECISIONS | {"attributes": names, "intersections": list(map(list, combinations(names, 2)))}
    yield f"16 attributes with all pairs, 2,000 rows: {once(check(crossed, data.wide(2_000, 16)))}", True
