"""Recognises a funnel, whose steps are each judged under `stages`."""

from collections.abc import Sequence

import numpy as np

from audit.starter import names
from audit.starter.answers import Answers, meaningful
from audit.starter.draft import Draft, Setting
from audit.starter.profile import words_of
from audit.starter.spelling import items, mapping, text

_ABOUT = "A funnel. To judge each step as well as the whole, put this in place of the prediction:"


def last_stage(draft: Draft, candidates: Sequence[Answers]) -> Answers | None:
    """Of yes-or-no columns in which each yes implies the one before, the last that everyone has."""

    def passed(answers: Answers) -> int:
        return int((answers.values == 1).sum())

    def is_named(answers: Answers) -> bool:
        name = " ".join(words_of(answers.column.name))
        return answers.column.named(names.DECISION) or names.stage_of(name) is not None or "stage" in name

    def follows(later: Answers, earlier: Answers) -> bool:
        skipped = ((later.values == 1) & (earlier.values != 1)).sum()
        return passed(later) < passed(earlier) and skipped <= 0.03 * passed(later)

    steps = [a for a in candidates if a.is_usual and a.merit >= 0 and 0 < passed(a) < len(a.values)]
    chains: list[list[Answers]] = []
    for step in sorted(steps, key=passed, reverse=True):
        before = [chain for chain in chains if follows(step, chain[-1])]
        chains.append([*max(before, key=len, default=[]), step])
    chains = [
        c for c in chains if len(c) > 1 and sum(map(is_named, c)) >= max(len(c) - 1, 2 if len(c) < 3 else 1)
    ]
    chain = max(chains, key=len, default=[])
    if (
        len(chain) > 1
        and "accept" in chain[-1].column.name.lower()
        and "offer" in chain[-2].column.name.lower()
    ):
        draft.taken.add(chain.pop().column.name)  # the candidate's decision, and not the employer's
    # Those who dropped out earlier may have an empty cell, and would be left out of a later step's audit.
    whole = [a for a in chain if np.isnan(a.values).mean() <= 0.05]
    if not whole:
        return None
    if len(chain) > 1:
        draft.stages = Setting(_ABOUT, [f"stages: {items(a.column.name for a in chain)}"])
    if whole[-1] is not chain[-1]:
        # Judged at its first step alone, a funnel could pass with a gap at every later one.
        draft.stages_decide = True
        draft.use(*(answers.column for answers in chain))
    draft.taken |= {a.column.name for a in chain}
    return whole[-1]


def furthest_stage(draft: Draft) -> Answers | None:
    """A column whose values are steps, such as Applied, Interviewed and Hired."""
    for column in draft.free:
        if not 3 <= len(column) <= 12:
            continue
        keys = meaningful(column)
        places = {key: place for key in keys if (place := names.stage_of(key)) is not None}
        if len(set(places.values())) == len(keys) >= 3 and all(names.merit(key) >= 0 for key in keys):
            order = sorted(places, key=places.__getitem__)
            unknown = [spelling for key, spelling in column.spelled.items() if key not in keys]
            stages = mapping(
                column=text(column.name),
                order=items(column.spelled[key] for key in order),
                missing=items(unknown) if unknown else None,
            )
            draft.stages = Setting(_ABOUT, [f"stages: {stages}"])
            return Answers(column, (order[-1],), tuple(order[:-1]))
    return None
