"""Finds the model's score: a number that rises with the label and agrees with the prediction."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import listing, quoted
from audit.source.where import comparison
from audit.starter import names
from audit.starter.answers import Answers, read_answers
from audit.starter.draft import Draft, ask, describe, flag
from audit.starter.profile import Link, Profile, correlation, link, paired

_OF_A_MODEL = names.PROBABILITY | (names.MODEL - {"model", "estimate", "estimated", "valuation"})


def rank_of(column: Profile) -> int:
    """3 for a name such as y_prob, 2 for risk_score, 1 for credit_score, which may be an input."""
    if column.named(_OF_A_MODEL | {"model"}) and (
        column.is_probability or names.is_plain(column, _OF_A_MODEL | names.SCORE | {"model"})
    ):
        return 3
    if names.is_plain(column, names.SCORE) or (column.named(names.SCORE) and column.is_probability):
        return 2
    return int(column.named(names.SCORE | _OF_A_MODEL - {"p"}))


def possible_scores(draft: Draft) -> list[Profile]:
    if not draft.is_open("score"):
        return []
    return [c for c in draft.free if c.is_numeric and len(c) > 1 and not read_answers(c) and rank_of(c)]


def find_score(draft: Draft) -> None:
    label, prediction = draft.answers.get("label"), draft.answers.get("prediction")
    if draft.score:
        _check_named(draft, draft.score, prediction or label)
    elif draft.stages:  # it would be the score of one step, and not of the whole
        return
    elif prediction:
        draft.score = _behind(draft, prediction, label)
    elif candidates := possible_scores(draft):
        draft.score = _predicting(draft, candidates, label) if label else _alone(draft, candidates)


def _check_named(draft: Draft, score: Profile, answers: Answers | None) -> None:
    if not score.is_numeric:
        raise AuditError(
            f"The score {quoted(score.name)} holds {listing(score.spelled[key] for key in score.texts)}, "
            "which are not numbers. Is it the --prediction?"
        )
    if not answers:
        return
    found = link(answers.values, score.numbers)
    if found.falls and not draft.prediction and _can_flip(draft, answers):
        draft.answers["label"] = answers.flipped()
    elif found.falls:
        draft.score_is_reversed = True
        draft.remarks.append(
            f"{score.name} falls as {answers.column.name} rises, so the config takes low scores for positive."
        )
    elif not found.rises:
        draft.remarks.append(f"{score.name} does not rise with {answers.column.name}. Check both columns.")


def _can_flip(draft: Draft, label: Answers) -> bool:
    """Which of two words is positive was only a guess, and the score settles it."""
    return not (label.is_yes_or_no or label.is_chosen or draft.choices.positive_is)


def _is_confidence(column: Profile) -> bool:
    """The probability of whichever class was chosen, which is never under a half."""
    return column.is_probability and 0.5 <= column.span[0] < 0.6 and column.span[1] > 0.9


def _behind(draft: Draft, prediction: Answers, label: Answers | None) -> Profile | None:
    """With a prediction the audit needs no score, so one in doubt is left out."""
    candidates = possible_scores(draft)
    unnamed = [c for c in draft.free if c.is_probability and c not in candidates and draft.is_open("score")]
    links = {c: link(prediction.values, c.numbers) for c in candidates + unnamed}
    cut = [c for c, found in links.items() if found.is_cut and found.auc > 0.5]
    close = [c for c in candidates if rank_of(c) > 1 and links[c].auc >= 0.9 and not _is_confidence(c)]
    if fitting := cut or close:
        return _one(_highest(fitting), links)
    for column in candidates:
        if label and draft.is_guessed("prediction") and rank_of(column) == 3 and not _is_confidence(column):
            predicts = link(label.values, column.numbers)
            if predicts.is_clear and predicts.rises:
                name = prediction.column.name
                ask(
                    f"{quoted(column.name)} predicts the label and disagrees with {quoted(name)}, so the two "
                    "are not of one model.",
                    [
                        (flag("prediction", name), "audits those decisions"),
                        (flag("score", column.name), "audits that score"),
                    ],
                )
    for column in [c for c in candidates if rank_of(c) > 1][:3]:
        if _is_confidence(column):
            fault = "is never under 0.5, so it seems to be the confidence in the chosen class"
        else:
            fault = f"{'runs against' if links[column].falls else 'disagrees with'} {prediction.column.name}"
        draft.remarks.append(f"{column.name} {fault}, and is not used as the score. Force it with --score.")
    return None


def _highest(columns: Sequence[Profile]) -> list[Profile]:
    best = max(map(rank_of, columns))
    return [column for column in columns if rank_of(column) == best]


def _one(fitting: Sequence[Profile], links: dict[Profile, Link]) -> Profile:
    """A probability, its logit and its percentage are one score."""
    first = max(fitting, key=lambda column: (column.is_probability, len(column)))
    if not all(other is first or _ranks_alike(first, other) for other in fitting):
        _ask("Several columns could be the score.", fitting, links)
    return first


def _ranks_alike(one: Profile, other: Profile) -> bool:
    a, b = paired(one.numbers, other.numbers)
    return bool((np.diff(b[np.lexsort((b, a))]) >= 0).all())


def _ask(problem: str, columns: Sequence[Profile], links: dict[Profile, Link]) -> NoReturn:
    about = {c: describe(c) + (f", AUC {links[c].auc:.2f}" if c in links else "") for c in columns}
    ask(problem, [*((flag("score", c.name), about[c]) for c in columns), ("--no-score", "")])


def _predicting(draft: Draft, candidates: list[Profile], label: Answers) -> Profile | None:
    links = {c: link(label.values, c.numbers) for c in candidates}
    named = _highest(candidates)
    name = label.column.name
    if len(named) == 1 and rank_of(named[0]) > 1 and _is_confidence(named[0]):
        ask(
            f"{quoted(named[0].name)} is never under 0.5, so it may be a model's confidence in its own "
            f"answer, and {quoted(name)} may be that answer.",
            [
                (f"{flag('prediction', name)} --no-score", "it is the model's answer"),
                (flag("score", named[0].name), "it is the probability of a positive"),
                ("--no-score", "audits the labels alone"),
            ],
        )
    if all(links[c].falls for c in named) and _can_flip(draft, label):
        draft.answers["label"] = label.flipped()
        return _predicting(draft, candidates, draft.answers["label"])
    # A few rows cannot show that a score rises, only that it seems to.
    rising = [c for c in named if links[c].rises or (links[c].smaller_side < 30 and links[c].auc > 0.6)]
    if not rising:
        verb = "falls" if any(links[c].falls for c in named) else "does not rise"
        _ask(
            f"{quoted(named[0].name)} {verb} with {quoted(name)}, unlike a model's score.", candidates, links
        )
    best = max(links[c].auc for c in rising)
    rivals = [c for c in candidates if c not in named and links[c].auc > best + 0.02]
    if rivals:
        _ask("Several columns could be the score.", rising + rivals, links)
    inputs = [c for c in draft.free if c.is_numeric and len(c) > 2 and c not in candidates]
    if rank_of(rising[0]) == 1 and inputs:
        _ask(f"{quoted(rising[0].name)} may be the model's score, or one of its inputs.", candidates, links)
    return _one(rising, links)


def _alone(draft: Draft, candidates: list[Profile]) -> Profile | None:
    named = _highest(candidates)
    if rank_of(named[0]) == 1 and len(draft.free) > 1:  # it may be one input among others
        return None
    if len(named) == 2 and correlation(named[0].numbers, named[1].numbers) < -0.999:
        named = [c for c in named if c.words & {"1", "yes", "true", "pos", "positive"}] or named
    if len(named) > 1:
        _ask(
            "With no label or decision to check them against, several columns could be the score.", named, {}
        )
    return named[0]


def settle_cutoff(draft: Draft) -> None:
    score, threshold = draft.score, draft.choices.threshold
    if threshold is not None and (not score or draft.prediction):
        raise AuditError("--threshold needs a score and no prediction. Name the score with --score.")
    if not score:
        return
    _check_codes(draft, score)
    if threshold is not None:
        draft.cutoff = f"threshold: {threshold:.15g}"
    elif not draft.prediction:
        draft.cutoff = _cutoff(draft, score)


def _check_codes(draft: Draft, score: Profile) -> None:
    """A score has no `missing`, so rows without one can only be left out."""
    if score.texts:
        others = " AND ".join(comparison(score.name, "<>", score.spelled[key]) for key in score.texts)
        ask(
            f"The score {quoted(score.name)} holds {listing(map(score.spelled.__getitem__, score.texts))}. "
            "Empty those cells, and the audit will count them as missing.",
            [(draft.narrowed(others), "leaves those rows out"), ("--no-score", "")],
        )
    below = [key for key, number in score.number_of.items() if number < 0]
    if len(below) == 1 and below[0] in ("-1", "-9", "-99", "-999") and len(score) > 5:
        leave_out = draft.narrowed(comparison(score.name, ">=", "0"))
        draft.remarks.append(f"If {below[0]} in {score.name} means no score, add {leave_out}.")


def _cutoff(draft: Draft, score: Profile) -> str:
    """One that splits the rows: where nearly everyone has one outcome, any model passes."""
    numbers = np.sort(score.numbers[~np.isnan(score.numbers)])
    label = draft.answers.get("label")
    prevalence = float(np.nanmean(label.values)) if label else 0.5
    side = -1 if draft.score_is_reversed else 1
    if score.is_probability and min(0.05, prevalence / 5) <= (side * (numbers - 0.5) >= 0).mean() <= 0.95:
        return "threshold: 0.5"
    if score.is_probability and 0 < prevalence < 0.3:
        return f"top_share: {prevalence:.2g}"
    if not draft.score_is_reversed and (numbers > np.median(numbers)).mean() >= 0.05:
        return "threshold: median"
    values = np.unique(numbers)
    splits = values[:-1] if draft.score_is_reversed else values[1:]
    if not len(splits):
        raise AuditError(
            f"The score {quoted(score.name)} is the same for everyone. Name another with --score."
        )
    return f"threshold: {splits[np.abs(splits - np.median(numbers)).argmin()]:.15g}"
