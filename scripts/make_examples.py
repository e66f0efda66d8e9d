"""Writes the synthetic data of the examples. Seeded: python scripts/make_examples.py"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent.parent / "configs" / "data"


def confusion(rng, n, prevalence, recall, false_positive_rate):
    positives = rng.binomial(n, prevalence)
    tp, fp = rng.binomial(positives, recall), rng.binomial(n - positives, false_positive_rate)
    return [(1, 1, tp), (1, 0, positives - tp), (0, 1, fp), (0, 0, n - positives - fp)]


def loans(rng):
    """The same model for everyone."""
    sizes = {"18-29": 1500, "30-59": 3200, "60+": 1300}
    rows = [
        (sex, age, *cell)
        for sex, age in product(("female", "male"), sizes)
        for cell in confusion(rng, sizes[age], 0.7, 0.88, 0.2)
    ]
    return pd.DataFrame(rows, columns=["sex", "age", "repaid", "approved", "people"])


def monthly(rng):
    """From July on, ever fewer of the older applicants who would repay are approved."""
    rows = [
        (f"2025-{month:02}-{day:02}", age, *cell)
        for month, day in product(range(1, 13), (1, 8, 15, 22, 28))
        for age, n in (("under 40", 220), ("40-59", 180), ("60+", 90))
        for cell in confusion(rng, n, 0.7, 0.88 - 0.06 * max(month - 6, 0) * (age == "60+"), 0.2)
    ]
    return pd.DataFrame(rows, columns=["decided", "age", "repaid", "approved", "people"])


def scores(rng, n=2400):
    """The score is noisier for rural patients, and runs low for the old ones among them."""
    area = rng.choice(["city", "suburb", "rural"], n, p=[0.45, 0.35, 0.2])
    age, signal = rng.integers(18, 90, n), rng.normal(-0.8, 1.6, n)
    readmitted = rng.random(n) < 1 / (1 + np.exp(-signal))
    seen = signal + (area == "rural") * (rng.normal(0, 1.2, n) - 2 * (age >= 65))
    risk = (1 / (1 + np.exp(-seen))).round(3)
    return pd.DataFrame({"area": area, "age": age, "readmitted": readmitted.astype(int), "risk": risk})


def multiclass(rng):
    """Urgent requests in French are often taken for routine ones."""
    classes, rows = {"urgent": 0.15, "routine": 0.6, "spam": 0.25}, []
    for (language, n), (actual, share) in product(
        {"English": 4000, "French": 900, "Spanish": 1400}.items(), classes.items()
    ):
        chances = [0.9 if name == actual else 0.05 for name in classes]
        chances = [0.58, 0.37, 0.05] if (language, actual) == ("French", "urgent") else chances
        counts = rng.multinomial(int(n * share), chances)
        rows += [(language, actual, name, count) for name, count in zip(classes, counts, strict=True)]
    return pd.DataFrame(rows, columns=["language", "actual", "predicted", "requests"])


def regression(rng, n=900):
    """Homes in the south are valued too low, and less exactly."""
    district = rng.choice(["north", "centre", "south"], n, p=[0.4, 0.35, 0.25])
    price, south = rng.normal(320_000, 60_000, n), district == "south"
    valuation = price + rng.normal(-14_000 * south, 20_000 + 6_000 * south)
    return pd.DataFrame(
        {"district": district, "price": price.round(-2), "valuation": valuation.round(-2)}
    ).convert_dtypes()


def hiring(rng):
    sizes = {
        "Asian": 420,
        "Black": 380,
        "Hispanic": 460,
        "Native": 14,
        "Pacific": 11,
        "Two or more": 90,
        "White": 900,
        "": 70,
    }
    rows = []
    for sex, (race, n) in product("FM", sizes.items()):
        selected = rng.binomial(n, 0.33 if (sex, race) == ("F", "Hispanic") else 0.45)
        rows += [(sex, race, "yes", selected), (sex, race, "no", n - selected)]
    return pd.DataFrame(
        [*rows, ("", "", "yes", 21), ("", "", "no", 34)],
        columns=["gender", "ethnicity", "advanced", "people"],
    )


if __name__ == "__main__":
    for seed, table in enumerate((loans, monthly, scores, multiclass, regression, hiring)):
        table(np.random.default_rng(seed)).to_csv(DATA / f"{table.__name__}.csv", index=False)
