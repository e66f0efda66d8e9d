"""How often a 95% interval holds the truth. The audits of a cell are the groups of one grouping."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from audit.catalog import METRICS
from audit.gate.checks import Side
from audit.stats.estimate import Estimate
from audit.stats.sample import Sample
from benchmarks.simulation.promises import Cell, seeded
from benchmarks.simulation.scenarios import Scenario


def coverage(scenario: Scenario, sizes: tuple[int, int], audits: int) -> Iterator[Cell]:
    rng, each = seeded("coverage", scenario.family, scenario.variant, sizes), np.arange(audits)
    better, worse = (
        # Redraws are seeded by name, and those of the two sides must be independent.
        Sample(scenario.config, replace(population.draw(rng, size, audits).grouping(), attributes=(name,)), 2)
        for population, size, name in zip(scenario.populations, sizes, "gh", strict=True)
    )
    for metric in scenario.metrics:
        theirs, own = (Side(sample, METRICS[metric], scenario.control) for sample in (better, worse))
        for measure in scenario.measures(metric):
            if measure != "value":
                estimate = own.comparable.versus(each, theirs.comparable, each, measure)
                counts = covered(estimate, scenario.contrast(metric, measure))
            elif sizes[0] == sizes[1]:
                counts = covered(theirs.figures, scenario.truth(metric)[0])
            else:
                continue
            yield Cell(
                scenario.kind(metric), measure, f"{scenario.variant} {sizes}", *counts, scenario.promised
            )


def covered(estimate: Estimate, truth: float) -> tuple[int, int]:
    """Of the figures that are defined. One with no interval counts as a miss."""
    low, high = estimate.interval(0.95)
    defined = ~np.isnan(estimate.value)
    return int((defined & (low <= truth) & (truth <= high)).sum()), int(defined.sum())
