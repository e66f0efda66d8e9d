"""The parts of the report after page one. A section is a module with a TITLE, and a function `blocks` that
yields nothing where the audit has no use for it."""

from types import ModuleType

from audit.report.blocks import Section
from audit.report.sections import (
    alternatives,
    bands,
    checks,
    counts,
    data,
    earlier_runs,
    estimates,
    explanation,
    flips,
    like_for_like,
    method,
    metrics,
    new_model,
    over_time,
    pay_gaps,
    provenance,
    regressions,
    scorecard,
    scores,
    segments,
    statutory,
    steps,
    subgroups,
    unknowns,
    waivers,
)
from audit.words.story import Story

OVERVIEW = (statutory, pay_gaps, scorecard)
FOUND = (
    segments,
    steps,
    over_time,
    like_for_like,
    bands,
    flips,
    explanation,
    new_model,
    alternatives,
    subgroups,
    unknowns,
    earlier_runs,
    waivers,
)
APPENDIX = (data, checks, metrics, counts, scores, estimates, regressions, method, provenance)


def sections(story: Story, modules: tuple[ModuleType, ...]) -> list[Section]:
    every = (
        Section(module.__name__.rpartition(".")[2], module.TITLE, list(module.blocks(story)))
        for module in modules
    )
    return [section for section in every if section.blocks]
