"""How each rule's figure would move with the one cut-off that all groups share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audit.config.schema import Config
from audit.gate.findings import Outcome
from audit.records import ScoreFacts, Series, Sweep, finite
from audit.stats import curves
from audit.tally.cells import Array
from audit.tally.sums import Tally

_MOST_SERIES = 6


def score_facts(config: Config, tally: Tally, edges: Array, outcomes: Sequence[Outcome]) -> ScoreFacts:
    assert config.score
    inclusive = config.score.comparison in ("at_least", "at_most")
    cutoffs = [] if tally.cutoff is None else curves.trial_cutoffs(tally, inclusive).tolist()
    # The histograms know nothing of a control's strata.
    movable = [
        o for o in outcomes if cutoffs and "decision" in o.check.metric.needs and not o.check.own.control
    ]
    moved = {
        attributes: [curves.at_cutoff(tally.groupings[attributes], cutoff, inclusive) for cutoff in cutoffs]
        for attributes in {outcome.check.grouping.attributes for outcome in movable}
    }
    sweeps = []
    for check in (outcome.check for outcome in movable):
        trials = [
            replace(check, sample=replace(check.sample, grouping=g)) for g in moved[check.grouping.attributes]
        ]
        values = np.array([np.where(trial.meets_floors, trial.value, np.nan) for trial in trials]).T
        excess = np.max([side * (check.value - limit) for side, limit in check.limits.items()], axis=0)
        shown = check.eligible & (check.has_finding | (check.against == "best"))
        worst = sorted(np.flatnonzero(shown).tolist(), key=lambda index: -np.nan_to_num(excess[index]))[
            :_MOST_SERIES
        ]
        series = [
            Series(group=check.grouping.group(i), values=tuple(map(finite, values[i]))) for i in sorted(worst)
        ]
        if series:
            sweeps.append(
                Sweep(
                    rule=check.rule.title,
                    measure=check.measure,
                    attributes=check.grouping.attributes,
                    series=tuple(series),
                )
            )
    return ScoreFacts(cutoff=tally.cutoff, edges=edges.tolist(), cutoffs=tuple(cutoffs), sweeps=tuple(sweeps))
