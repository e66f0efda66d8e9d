"""Designs of a pay or a lending review: gaps adjusted by regression, quantiles and bands."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit

from audit.gate.study import Study
from audit.plan import Scope
from audit.stats.quantiles import Edges, band_shares
from benchmarks.simulation.amounts import PAY, SIZES, pay, values
from benchmarks.simulation.populations import Array
from benchmarks.simulation.promises import COVERAGE, Cell, Job, added
from benchmarks.simulation.rows import Columns, Design, compared, drawn, people, simulate, studied

ADJUST = {"adjust": ["years", "job"]}
_CLUSTERED = {"data": {"cluster": "site"}}


def _staff(sizes: Sequence[int], sites: int, rng: np.random.Generator, audits: int) -> tuple[Columns, Array]:
    """The other groups have fewer years and other jobs. Each site treats them in its own way, by ±1."""
    audit, g = people(sizes, audits)
    years, job = rng.normal(-0.5 * (g > 0)), rng.binomial(2, np.where(g, 0.4, 0.6))
    site = audit * max(sites, 1) + (rng.random(len(g)) ** 1.5 * sites).astype(int)
    leaning = rng.choice([-1, 1], site.max() + 1)[site] * (g > 0) * bool(sites)
    columns = {"audit": audit, "g": g, "years": years, "job": np.array(list("xyz"))[job], "site": site}
    return columns | {"merit": 0.8 * years + 0.4 * job}, leaning


def _paid(
    noise: str, sizes: Sequence[int], sites: int, on_logs: bool, rng: np.random.Generator, audits: int
) -> Columns:
    columns, leaning = _staff(sizes, sites, rng, audits)
    is_other, errors = columns["g"] > 0, rng.choice(values(noise), len(leaning)) - values(noise).mean()
    x = 0.2 * columns["merit"] + 0.05 * leaning + 0.1 * errors * np.where(is_other, 1.5, 1) - 0.1 * is_other
    return columns | {"x": np.exp(x) if on_logs else x}


def _amounts() -> Iterator[Design]:
    plain = [(noise, sizes, 0) for noise, sizes in product(("normal errors", "t3 errors", "gamma 4"), SIZES)]
    for noise, sizes, sites in [*plain, *(("normal errors", (300, 300), sites) for sites in (10, 30, 150))]:
        kind, config = "adjusted amount" + ", clustered" * bool(sites), pay() | (_CLUSTERED if sites else {})
        for measure, figures in (("ratio", (1, np.exp(-0.1))), ("difference", (0.1, 0))):
            claims = compared(PAY | ADJUST, *figures, len(sizes), measure)
            draw = partial(_paid, noise, sizes, sites, measure == "ratio")
            yield Design(kind, f"{noise} {sizes} {sites}", config, draw, claims)


def _decided(
    level: float, sizes: Sequence[int], sites: int, rng: np.random.Generator, audits: int
) -> Columns:
    columns, leaning = _staff(sizes, sites, rng, audits)
    expected = level + columns["merit"]
    chance = expit(expected + 0.4 * leaning - 0.5 * (columns["g"] > 0))
    return columns | {"p": rng.random(len(chance)) < chance, "chance": chance, "expected": expit(expected)}


def _decisions() -> Iterator[Design]:
    plain = product((-2.0, 0.0, 1.5), ((150, 150), (1000, 1000), (1000, 50), (80, 1000)), [0])
    for level, sizes, sites in [*plain, *((0.0, (600, 600), sites) for sites in (10, 30, 150))]:
        many = _decided(level, (0, 1000), sites, np.random.default_rng(0), 4000)
        rule = {"metric": "favorable_rate"} | ADJUST
        claims = compared(rule, many["expected"].mean(), many["chance"].mean(), 2, "ratio difference")
        config = {"prediction": "p", "positive_is": "favorable"} | (_CLUSTERED if sites else {})
        kind, draw = "adjusted rate" + ", clustered" * bool(sites), partial(_decided, level, sizes, sites)
        yield Design(kind, f"{level} {sizes} {sites}", config, draw, claims)


def _wages(step: float, sizes: Sequence[int], rng: np.random.Generator, audits: int) -> Columns:
    audit, g = people(sizes, audits)
    x = 20 * rng.choice(values("log-normal 0.5"), len(g)) * np.where(g, 0.85, 1)
    return {"audit": audit, "g": g, "x": np.ceil(x / step) * step}


def _quantiles() -> Iterator[Design]:
    for step, share, sizes in product((1e-4, 3.1), (0.5, 0.9), SIZES):
        every = (np.ceil(20 * scale * values("log-normal 0.5") / step) * step for scale in (1, 0.85))
        first, others = (float(np.quantile(x, share)) for x in every)
        kind, draw = "quantile" + " of a stepped scale" * (step > 1), partial(_wages, step, sizes)
        yield Design(
            kind, f"{share} {sizes}", pay(quantile=share), draw, compared(PAY, first, others, len(sizes))
        )


def _bands(sizes: Sequence[int], audits: int) -> Iterator[Cell]:
    def mixed(rng: np.random.Generator, count: int) -> Columns:
        """Who is in which group is drawn too."""
        columns = _wages(1e-4, [sum(sizes)], rng, count)
        g = (rng.random(len(columns["x"])) < sizes[1] / sum(sizes)).astype(int)
        return columns | {"g": g, "x": columns["x"] * np.where(g, 0.85, 1)}

    many = mixed(np.random.default_rng(0), 4_000_000 // sum(sizes))
    truths = [part.mean() for part in np.array_split(many["g"][np.argsort(many["x"])], 4)]

    def use(study: Study) -> Iterator[Cell]:
        metric, scope = study.plan.audited.metrics[-1], Scope(by_period=True)
        grouping, edges = (
            study.tally.grouping(scope, ("g",)),
            Edges.of(study.tally.grouping(scope, ()), metric),
        )
        among = np.array([key == ("b",) for key in grouping.keys])
        for band, (truth, shares) in enumerate(
            zip(truths, band_shares(grouping, edges, metric), strict=True)
        ):
            low, high = shares.interval(0.95)
            covered = (among & (low <= truth) & (truth <= high)).sum()
            yield Cell(COVERAGE, "share of a band", "coverage", f"{sizes} {band}", covered, among.sum())

    every = drawn(mixed, audits, 2000, "bands", sizes)
    yield from added(cell for columns in every for cell in studied(pay(bands=4), columns, use))


def jobs(audits: int) -> Iterator[Job]:
    yield from (simulate(design, audits) for some in (_amounts, _decisions, _quantiles) for design in some())
    yield from (_bands(sizes, audits) for sizes in SIZES if len(sizes) == 2)
