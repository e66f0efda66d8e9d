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


def missed(study, chosen, audits):
    promise, run = STUDIES[study]
    with np.errstate(all="ignore"):
        cells = [cell for job in run(chosen, audits) for cell in job if cell.audits]
    assert cells
    return list(promise.missed(cells))


@pytest.mark.parametrize(
    ("study", "audits"),
    [("coverage", 20), ("breaches", 4), ("passes", 20), ("power", 200), ("scan", 60)],
)
def test_the_promises_hold(study, audits):
    assert missed(study, QUICK, audits) == []


def test_narrow_intervals_are_noticed(monkeypatch):
    monkeypatch.setattr(rates, "critical", lambda _confidence: 1.5)
    assert missed("coverage", RATES, 100)


def test_a_gate_that_trusts_every_breach_is_noticed(monkeypatch):
    monkeypatch.setattr(evidence, "holm", lambda *_: 0)
    assert missed("breaches", RATES, 10)


def test_a_cell_misses_only_beyond_simulation_error():
    promise = STUDIES["breaches"][0]
    fine = Cell("rate", "best", "another", 0, 20_000)
    assert not list(promise.missed([fine, Cell("rate", "best", "5.5%", 110, 2000)]))
    assert list(promise.missed([fine, Cell("rate", "best", "7%", 140, 2000)]))
