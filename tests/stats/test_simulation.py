"""A small run of the simulation, and that it notices a method that is wrong."""

import numpy as np
import pytest

from audit.gate import evidence
from audit.stats import rates
from benchmarks.simulation.breaches import false_breaches
from benchmarks.simulation.coverage import coverage
from benchmarks.simulation.promises import BREACH, Cell, missed
from benchmarks.simulation.scenarios import scenarios
from benchmarks.simulation.shares import share_breaches, share_coverage
from benchmarks.simulation.study import STUDIES

pytestmark = pytest.mark.slow

# One scenario of each kind.
QUICK = list({(s.family, s.metrics): s for s in scenarios() if s.promised}.values())


def misses(jobs):
    with np.errstate(all="ignore"):
        cells = [cell for job in jobs for cell in job if cell.audits]
    assert cells
    return [str(cell) for cell in missed(cells)]


def test_intervals_cover():
    assert misses([share_coverage(3, 200, 60), *(coverage(s, (200, 200), 60) for s in QUICK)]) == []


def test_false_breaches_are_rare():
    jobs = [false_breaches(s, 3, (200, 50), 20, "ratio") for s in QUICK]
    assert misses([share_breaches(3, 200, 40), *jobs]) == []


@pytest.mark.parametrize(
    ("study", "audits"), [("passes", 100), ("power", 400), ("scan", 40), ("whole-audits", 25)]
)
def test_the_other_promises_hold(study, audits):
    assert misses(STUDIES[study]("", audits)) == []


@pytest.mark.parametrize(
    "study", ["amounts", "groupings", "champions", "scopes", "explanations", "alarms", "equity", "matches"]
)
def test_the_promises_hold_for_the_features(study):
    jobs = list(STUDIES[study]("", 40))
    assert misses(jobs[:: max(len(jobs) // 4, 1)]) == []


def test_narrow_intervals_are_noticed(monkeypatch):
    monkeypatch.setattr(rates, "critical", lambda _confidence: 1.5)
    assert misses([coverage(QUICK[0], (2000, 2000), 500)])


def test_a_gate_that_trusts_every_breach_is_noticed(monkeypatch):
    monkeypatch.setattr(evidence, "holm", lambda _z, _family, sizes, _confidence: 0 * sizes)
    assert misses([false_breaches(QUICK[0], 2, (200, 200), 50, "ratio")])


def test_a_cell_misses_only_beyond_simulation_error():
    fine = Cell(BREACH, "rate", "best", "another", 0, 20_000)
    assert not list(missed([fine, Cell(BREACH, "rate", "best", "5.5%", 110, 2000)]))
    assert list(missed([fine, Cell(BREACH, "rate", "best", "7%", 140, 2000)]))
