"""A small run of the simulation, and that it notices a method that is wrong."""

import numpy as np
import pytest

from audit.gate import evidence
from audit.stats import rates
from benchmarks.simulation.promises import Cell
from benchmarks.simulation.scenarios import scenarios
from benchmarks.simulation.study import STUDIES

# One scenario of each kind.
QUICK = list({(s.family, s.metrics): s for s in scenarios() if s.promised}.values())
RATES = [s for s in QUICK if s.family == "rate"]


def missed(study, chosen, scale):
    promise, run = STUDIES[study]
    with np.errstate(all="ignore"):
        cells = [cell for cell in run(chosen, scale) if cell.audits]
    assert cells
    return list(promise.missed(cells))


@pytest.mark.parametrize(
    ("study", "scale"),
    [("coverage", 0.02), ("breaches", 0.015), ("passes", 0.02), ("power", 0.1), ("scan", 0.03)],
)
def test_the_promises_hold(study, scale):
    assert missed(study, QUICK, scale) == []


def test_narrow_intervals_are_noticed(monkeypatch):
    monkeypatch.setattr(rates, "critical", lambda _confidence: 1.5)
    assert missed("coverage", RATES, 0.05)


def test_a_gate_that_trusts_every_breach_is_noticed(monkeypatch):
    monkeypatch.setattr(evidence, "holm", lambda *_: 0)
    assert missed("breaches", RATES, 0.005)


def test_a_cell_misses_only_beyond_simulation_error():
    promise = STUDIES["breaches"][0]
    fine = Cell("rate", "best", "another", 0, 20_000)
    assert not list(promise.missed([fine, Cell("rate", "best", "5.5%", 110, 2000)]))
    assert list(promise.missed([fine, Cell("rate", "best", "7%", 140, 2000)]))
