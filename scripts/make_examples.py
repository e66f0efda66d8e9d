"""Writes the synthetic data of the examples. Seeded: python scripts/make_examples.py"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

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
    """risk is noisier for rural patients, and runs low for the old ones among them. risk_v2 mends that."""
    area = rng.choice(["city", "suburb", "rural"], n, p=[0.45, 0.35, 0.2])
    age, signal = rng.integers(18, 90, n), rng.normal(-0.8, 1.6, n)
    readmitted = rng.random(n) < expit(signal)
    seen = signal + (area == "rural") * (rng.normal(0, 1.2, n) - 2 * (age >= 65))
    risks = {name: expit(score).round(3) for name, score in (("risk", seen), ("risk_v2", signal))}
    return pd.DataFrame({"area": area, "age": age, "readmitted": readmitted.astype(int), **risks})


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


def funnel(rng, n=40_000):
    """Denver alone interviews few people who cannot work nights, and fewer women can."""
    people = pd.DataFrame(
        {
            "job": rng.choice(["Driver", "Sales", "Warehouse"], n, p=[0.3, 0.25, 0.45]),
            "site": rng.choice(["Atlanta", "Chicago", "Denver", "Newark"], n, p=[0.3, 0.3, 0.18, 0.22]),
            "sex": rng.choice(["Female", "Male"], n, p=[0.45, 0.55]),
            "experience": rng.choice(["under 2 years", "2 years or more"], n),
        }
    )
    nights = rng.random(n) < np.where(people.sex == "Female", 0.35, 0.75)
    chances = [
        np.where(people.experience == "under 2 years", 0.5, 0.7),
        np.where(people.site == "Denver", np.where(nights, 0.72, 0.12), 0.5),
        people.job.map({"Driver": 0.5, "Sales": 0.4, "Warehouse": 0.6}).to_numpy(),
    ]
    passed = (rng.random((3, n)) < chances).cumprod(axis=0).sum(axis=0)
    people["works_nights"] = np.where(nights, "yes", "no")
    people["furthest"] = np.array(["Applied", "Screened", "Interviewed", "Offered"])[passed]
    return people.groupby([*people]).size().reset_index(name="people")


def lending(rng, n=5000):
    """Black applicants are approved less often, and brokers charge Hispanic borrowers more."""
    # Each race is drawn from its row's probabilities, which makes them calibrated, and is not written.
    upto = (rng.dirichlet([0.24, 0.1, 0.12], n).cumsum(axis=1) * 100).round()
    race = (rng.integers(100, size=(n, 1)) >= upto).sum(axis=1)
    channel = rng.choice(["branch", "broker"], n)
    approved = rng.random(n) < np.where(race == 1, 0.48, 0.78)
    apr = rng.normal(7.1, 0.5, n) + (channel == "broker") * (0.15 + 0.5 * (race == 2))
    table = pd.DataFrame(np.diff(upto, prepend=0) / 100, columns=["p_white", "p_black", "p_hispanic"])
    return table.assign(
        channel=channel, approved=approved.astype(int), apr=np.where(approved, apr.round(2), np.nan)
    )


def replacement(rng):
    """The new model raises fewer false alarms for everyone, and misses more cancers on dark skin."""
    rows = []
    for (skin, n), malignant in product({"light": 9000, "medium": 5000, "dark": 3000}.items(), (1, 0)):
        # The chances that both models refer a case, the old one alone, the new one alone, and neither.
        chances = [0.86, 0.02, 0.05, 0.07] if malignant else [0.09, 0.09, 0.02, 0.8]
        chances = [0.75, 0.13, 0.02, 0.1] if malignant and skin == "dark" else chances
        counts = rng.multinomial(rng.binomial(n, 0.15 if malignant else 0.85), chances)
        rows += [(skin, malignant, *both, k) for both, k in zip(product((1, 0), (1, 0)), counts, strict=True)]
    return pd.DataFrame(rows, columns=["skin", "malignant", "v3", "v4", "cases"])


def speech(rng):
    """Scottish speech gets twice the errors. Irish speech gets no more, but has only five speakers."""
    rows, speakers = [], {"American": (60, 10), "Indian": (50, 10), "Scottish": (40, 10), "Irish": (5, 60)}
    for accent, (number, clips) in speakers.items():
        for speaker in range(1, number + 1):
            rate = 0.08 * (2 if accent == "Scottish" else 1) * rng.gamma(6, 1 / 6)
            words = rng.integers(12, 40, clips)
            rows += [(f"{accent[:2].lower()}{speaker}", accent, k, rng.binomial(k, rate)) for k in words]
    return pd.DataFrame(rows, columns=["speaker", "accent", "words", "errors"])


def applicants(rng, n=3000):
    """The screener marks down a career break, which more women have, and which says nothing of merit."""
    races = {"White": 0.492, "Black": 0.17, "Hispanic": 0.2, "Asian": 0.13}
    races |= {"Native American": 0.004, "Pacific Islander": 0.004}
    sex, merit = rng.choice(["Female", "Male"], n), rng.normal(0, 1.6, n)
    career_break = rng.random(n) < np.where(sex == "Female", 0.5, 0.1)
    return pd.DataFrame(
        {
            "sex": sex,
            "race": rng.choice([*races], n, p=[*races.values()]),
            "career_break": np.where(career_break, "yes", "no"),
            "years_worked": rng.integers(0, 25, n),
            "qualified": np.where(rng.random(n) < expit(merit), "yes", "no"),
            "shortlisted": np.where(merit + 0.3 - 2 * career_break >= 0, "yes", "no"),
            "retrained": np.where(merit + rng.normal(0, 0.3, n) >= 0.2, "yes", "no"),
        }
    )


def pay(rng, n=900):
    """Women are in lower grades, and are also paid 6% less than men of their grade and tenure."""
    sex, tenure = rng.choice(["Female", "Male"], n), rng.gamma(2, 3, n).round(1)
    grade, is_woman = rng.binomial(4, np.where(sex == "Female", 0.36, 0.46)), sex == "Female"
    hourly = 14 * np.exp(0.17 * grade + 0.008 * tenure + rng.normal(0, 0.07, n)) * np.where(is_woman, 0.94, 1)
    bonus = (rng.random(n) < 0.3 + 0.12 * grade) * rng.lognormal(6.3 + 0.35 * grade, 0.4)
    columns = {"employee": [f"E{number:04}" for number in range(n)], "sex": sex, "tenure": tenure}
    columns |= {
        "grade": [f"G{one + 1}" for one in grade],
        "hourly": hourly.round(2),
        "bonus": bonus.astype(int),
    }
    return pd.DataFrame(columns)


def mortgages(rng, n=2500):
    """Credit factors account for part of the gap in approvals. The rest was put in."""
    race = rng.choice(["White", "Black"], n, p=[0.75, 0.25])
    score, debt = rng.normal(715 - 20 * (race == "Black"), 50), rng.normal(36, 7, n)
    loan_to_value = rng.uniform(55, 97, n)
    merit = 1.7 + (score - 700) / 45 - (debt - 36) / 9 - (loan_to_value - 76) / 25 - 1.1 * (race == "Black")
    columns = {"application": np.arange(n) + 1001, "race": race, "credit_score": score.astype(int)}
    columns |= {"debt_ratio": debt.round(1), "loan_to_value": loan_to_value.round(1)}
    return pd.DataFrame(columns | {"approved": (rng.random(n) < expit(merit)).astype(int)})


def ranking(rng, jobs=150, size=20):
    """The ranker marks women down. They apply more for some jobs than for others."""
    job = np.repeat(np.arange(jobs) + 1, size)
    sex = np.where(rng.random(len(job)) < rng.uniform(0.15, 0.75, jobs)[job - 1], "Female", "Male")
    score = pd.Series(rng.normal(0, 1, len(job)) - 0.5 * (sex == "Female"))
    position = score.groupby(job).rank(ascending=False).astype(int)
    return pd.DataFrame({"job": job, "candidate": np.arange(len(job)) + 1, "sex": sex, "position": position})


def prompts(rng, n=400):
    """A name changes the answer in many pairs, about as often one way as the other."""
    merit, rows = rng.normal(0, 1, n), []
    for name, noise in (("male name", 0.05), ("female name", 0.8), ("male name, second run", 0.05)):
        rows += zip(
            range(1, n + 1), [name] * n, (merit + rng.normal(0, noise, n) > 0).astype(int), strict=True
        )
    return pd.DataFrame(rows, columns=["prompt", "name", "invited"]).sort_values("prompt", kind="stable")


# A table's place is its seed, so a new one goes last.
TABLES = (loans, monthly, scores, multiclass, regression, hiring, funnel, lending, replacement, speech)
TABLES += (applicants, pay, mortgages, ranking, prompts)

if __name__ == "__main__":
    for seed, table in enumerate(TABLES):
        table(np.random.default_rng(seed)).to_csv(DATA / f"{table.__name__}.csv", index=False)
