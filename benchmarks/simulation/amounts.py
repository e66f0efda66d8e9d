"""Designs with numeric outcomes: controls, standardised differences, heavy tails, caps, ratios of sums."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product

import numpy as np
from scipy import stats

from benchmarks.simulation.populations import Array
from benchmarks.simulation.promises import BREACH, COVERAGE, PASS
from benchmarks.simulation.rows import Claim, Columns, Design, Settings, compared, people

PAY = {"metric": "pay"}
SIZES = ((50, 50), (200, 200, 200, 200), (1000, 50), (50, 1000))
SURVEY = [0.3, 0.3, 0.3, 1, 1, 1, 1, 2, 2, 5]  # weights, each as likely
_UNCAPPED = (COVERAGE, BREACH, PASS)  # what R² is not promised under heavy tails
_SHAPES = {
    "normal": stats.norm(10, 2),
    "gamma 4": stats.gamma(4),
    "log-normal 0.5": stats.lognorm(0.5),
    "exponential": stats.expon(),
    "log-normal 1": stats.lognorm(1),
    "log-normal 1.5": stats.lognorm(1.5),
    "log-normal 2": stats.lognorm(2),
    "Pareto 2": stats.pareto(2),
    "normal errors": stats.norm(),
    "t3 errors": stats.t(3),
}


@cache
def values(shape: str) -> Array:
    """A population of evenly spaced quantiles. Rows are drawn from it, so its figures are the exact truth."""
    return _SHAPES[shape].ppf((np.arange(100_000) + 0.5) / 100_000)


def pay(**options: object) -> Settings:
    return {"outcomes": {"pay": {"column": "x", "better": "higher"} | options}}


def _scaled(shape: str, sizes: Sequence[int], scale: float, rng: np.random.Generator, audits: int) -> Columns:
    audit, g = people(sizes, audits)
    return {"audit": audit, "g": g, "x": rng.choice(values(shape), len(g)) * np.where(g, scale, 1)}


def _within(
    shape: str,
    sizes: Sequence[int],
    strata: int,
    gap: tuple[float, float],
    rng: np.random.Generator,
    audits: int,
) -> Columns:
    """The groups lean toward opposite strata, so the crude gap is wrong. No strata means matched pairs."""
    audit, g = people(sizes, audits)
    lean = rng.random(len(g)) ** 1.5
    place = np.where(g, lean, 1 - lean) if strata else (np.arange(len(g)) % sizes[0] + 0.5) / sizes[0]
    job = np.minimum(place * (strata or sizes[0]), (strata or sizes[0]) - 1).astype(int)
    x = rng.choice(values(shape), len(g)) * (1 + job / (strata or sizes[0]))
    scale, shift = gap
    return {
        "audit": audit,
        "g": g,
        "job": job,
        "x": np.where(g, scale * x + shift, x),
        "w": rng.choice(SURVEY, len(g)),
    }


def _controls() -> Iterator[Design]:
    rule = PAY | {"control": "job"}
    plain = [(shape, sizes, 4, False) for shape, sizes in product(("normal", "gamma 4"), SIZES)]
    more = [
        ("normal", (50, 50), 20, False),
        ("gamma 4", (200, 200), 100, False),
        ("gamma 4", (50, 50), 0, False),
    ]
    for shape, sizes, strata, weighted in [*plain, *more, ("gamma 4", (200, 200), 4, True)]:
        config, setting = pay() | ({"data": {"weight": "w"}} if weighted else {}), f"{shape} {sizes} {strata}"
        for measure, gap, worse in (("ratio", (0.8, 0), 0.8), ("difference", (1, -1), 0)):
            draw, claims = (
                partial(_within, shape, sizes, strata, gap),
                compared(rule, 1, worse, len(sizes), measure),
            )
            yield Design("mean within a control", setting + " weighted" * weighted, config, draw, claims)
        if strata == 4 and not weighted:
            deviation = draw(np.random.default_rng(0), 1_000_000 // sum(sizes))["x"].std()
            claims = compared(rule, 1 / deviation, 0, len(sizes), "smd")
            yield Design("smd within a control", setting, config, draw, claims)
    for sizes in SIZES:
        draw = partial(_within, "log-normal 1.5", sizes, 4, (0.8, 0))
        claims = compared(rule, 1, 0.8, len(sizes), "ratio")
        yield Design("mean within a control, log-normal 1.5", f"{sizes}", pay(), draw, claims)
    draw = partial(_within, "gamma 4", [100] * 5, 4, (1, 0))
    yield Design("mean within a control", "equal", pay(), draw, compared(rule, 1, 1, 5, "ratio"))


def _standardised() -> Iterator[Design]:
    for shape, sizes, scale in product(("normal", "gamma 4"), SIZES, (0.95, 0.7)):
        x, share = values(shape), sizes[0] / sum(sizes)
        mean, square = (np.mean(x**k) * (share + (1 - share) * scale**k) for k in (1, 2))
        level = x.mean() / np.sqrt(square - mean**2)
        claims = compared(PAY, level, scale * level, len(sizes), "smd")
        yield Design("smd", f"{shape} {sizes} {scale}", pay(), partial(_scaled, shape, sizes, scale), claims)


def _tails() -> Iterator[Design]:
    for shape, sizes in product([name for name in _SHAPES if "errors" not in name], SIZES):
        x, draw = values(shape), partial(_scaled, shape, sizes, 0.8)
        heavy = shape in ("log-normal 1", "log-normal 1.5")
        claims = compared(PAY, x.mean(), 0.8 * x.mean(), len(sizes))
        yield Design(f"mean, {shape}", f"{sizes}", pay(), draw, claims)
        if heavy:
            cap = float(np.quantile(x, 0.95))
            claims = compared(PAY, np.minimum(x, cap).mean(), np.minimum(0.8 * x, cap).mean(), len(sizes))
            yield Design(f"capped mean, {shape}", f"{sizes}", pay(cap=cap), draw, claims)
    draw = partial(_scaled, "gamma 4", [100] * 7, 1)
    yield Design("mean, gamma 4", "equal", pay(), draw, compared(PAY, 1, 1, 7, "ratio difference"))


def _errors(shape: str, labels: str, sizes: Sequence[int], rng: np.random.Generator, audits: int) -> Columns:
    columns = _scaled(shape, sizes, 1.25, rng, audits)
    y = rng.choice(values(labels), len(columns["x"]))
    return columns | {"y": y, "p": y + columns["x"]}


def _regressions() -> Iterator[Design]:
    config = {"task": "regression", "label": "y", "prediction": "p"}
    for (shape, labels), sizes in product(
        (("normal errors", "normal"), ("t3 errors", "log-normal 1")), SIZES
    ):
        draw, heavy = partial(_errors, shape, labels, sizes), shape == "t3 errors"
        for cap in (np.inf, float(np.quantile(values(shape), 0.975)))[: 1 + heavy]:
            errors = [np.minimum(np.abs(scale * values(shape)), cap) for scale in (1, 1.25)]
            figures = {"mae": [e.mean() for e in errors], "rmse": [np.sqrt(np.mean(e**2)) for e in errors]}
            figures |= (
                {"r2": [1 - np.mean(e**2) / values(labels).var() for e in errors]} if cap == np.inf else {}
            )
            for name, (first, others) in figures.items():
                measures = "value difference" if name == "r2" else "value ratio"
                claims = compared({"metric": name}, first, others, len(sizes), measures)
                if cap < np.inf:
                    yield Design(
                        f"capped {name}, {shape}", f"{sizes}", config | {"cap": {"error": cap}}, draw, claims
                    )
                else:
                    unpromised = _UNCAPPED * (heavy and name == "r2")
                    yield Design(f"{name}, {shape}", f"{sizes}", config, draw, claims, unpromised)


def _words(rate: float, sizes: Sequence[int], clips: int, rng: np.random.Generator, audits: int) -> Columns:
    """Each speaker has an error rate of their own, and some clips of very different lengths."""
    audit, g = people(sizes, audits)
    mean = rate * np.where(g, 1.25, 1)
    speaker = np.repeat(np.arange(len(g)), 1 + rng.poisson(clips - 1, len(g)))
    words = np.ceil(rng.lognormal(2.7, 0.6, len(speaker))).astype(int)
    errors = rng.binomial(words, rng.beta(15 * mean, 15 * (1 - mean))[speaker])
    return {"audit": audit[speaker], "g": g[speaker], "site": speaker, "x": errors, "words": words}


def _ratios_of_sums() -> Iterator[Design]:
    config = {"outcomes": {"wer": {"column": "x", "per": "words", "better": "lower"}}}
    for rate, (sizes, clips) in product(
        (0.05, 0.2), [*((s, 1) for s in SIZES[:3]), ((20, 20), 8), ((50, 50), 8)]
    ):
        claims: list[Claim] = compared({"metric": "wer"}, rate, 1.25 * rate, len(sizes))
        kind, data = (
            ("ratio of sums, clustered", {"data": {"cluster": "site"}})
            if clips > 1
            else ("ratio of sums", {})
        )
        yield Design(kind, f"{rate} {sizes}", config | data, partial(_words, rate, sizes, clips), claims)


def designs() -> Iterator[Design]:
    for some in (_controls, _standardised, _tails, _regressions, _ratios_of_sums):
        yield from some()
