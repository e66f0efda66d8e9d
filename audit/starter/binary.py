"""Finds the label and the prediction of a yes-or-no task."""

from collections.abc import Sequence
from typing import NoReturn

from audit.common.text import listing, quoted
from audit.starter import names
from audit.starter.agreement import (
    compare_with_label,
    refuse_label_from_score,
    remark_on_values,
)
from audit.starter.answers import Answers
from audit.starter.attributes import kind_of
from audit.starter.candidates import (
    answers_of,
    candidates_in,
    is_decision_word,
    is_same,
    refuse_unused_values,
    role_of,
    with_role,
)
from audit.starter.draft import Draft, ask, describe, flag, options
from audit.starter.funnel import furthest_stage, last_stage
from audit.starter.profile import Numbers, Profile, correlation, link
from audit.starter.scores import find_score, possible_scores, rank_of


def find_binary_roles(draft: Draft) -> None:
    prediction = draft.prediction
    if prediction and not draft.score and prediction.is_numeric and not answers_of(draft, prediction):
        draft.remarks.append(f"{prediction.name} holds scores, not decisions, so it is the score.")
        draft.score, draft.prediction = prediction, None
    for role in ("label", "prediction"):
        if column := getattr(draft, role):
            draft.answers[role] = answers_of(draft, column) or _ask_for_positive(role, column)
    if draft.is_open("prediction") and draft.choices.threshold is None:
        _take(draft, "prediction", _find_prediction(draft))
    if draft.is_open("label"):
        _take(draft, "label", _find_label(draft))
    refuse_unused_values(draft)
    if draft.label and draft.prediction:
        compare_with_label(draft)
    refuse_label_from_score(draft)
    find_score(draft)
    if not (draft.label or draft.prediction or draft.score) and draft.is_open("prediction"):
        _take(draft, "prediction", _only_answer(draft))
    remark_on_values(draft)


def _only_answer(draft: Draft) -> Answers | None:
    """A yes or no beside the attributes and nothing else, or under a name such as loan_status."""
    unnamed = with_role(candidates_in(draft), "unnamed")
    others = [c for c in draft.free if len(c) > 1 and not c.named(names.GROUP | names.SEGMENT)]
    found = [a for a in unnamed if {*others} <= {a.column} or a.column.words <= names.STATUS]
    return found[0] if len(found) == 1 else None


def _take(draft: Draft, role: str, answers: Answers | None) -> None:
    if answers:
        setattr(draft, role, answers.column)
        draft.answers[role] = answers


def _one(fitting: Sequence[Answers], role: str) -> Answers:
    """Copies and opposites of one column count as one."""
    first = max(fitting, key=lambda answers: answers.column.filled)
    if not all(other is first or is_same(first, other) for other in fitting):
        _ask(f"Several columns could be the {role}.", role, fitting)
    return first


def _ask(problem: str, role: str, fitting: Sequence[Answers]) -> NoReturn:
    ask(problem, [*options(role, (answers.column for answers in fitting)), (f"--no-{role}", "")])


def _ask_for_positive(role: str, column: Profile) -> NoReturn:
    problem = f"The {role} may be {quoted(column.name)}, which is more than a yes or a no"
    if len(column) > 50:
        ask(f"{problem} ({describe(column)}).", [(f"--{role} COLUMN", "another"), (f"--no-{role}", "")])
    ask(
        f"{problem}: it holds {listing(column.spelled.values())}.",
        [
            (
                f"{flag(role, column.name)} --positive VALUE",
                "once for each such value. With --negative VALUE, values in neither are left out",
            ),
            *([(flag(role, column.name), "each value is a class")] if role == "prediction" else []),
            (f"--no-{role}", ""),
        ],
    )


def _find_prediction(draft: Draft) -> Answers | None:
    candidates = candidates_in(draft)
    scores = [draft.score] if draft.score else possible_scores(draft)

    def cuts(answers: Answers, among: Sequence[Profile]) -> bool:
        return any(link(answers.values, score.numbers).is_cut for score in among)

    if draft.score:  # the score was named, so only a decision that follows from it is its decision
        from_score = [
            a for a in with_role(candidates, "model", "decision", "flag", "unnamed") if cuts(a, scores)
        ]
        return _one(from_score, "prediction") if from_score else None
    if models := with_role(candidates, "model"):
        plain = [a for a in models if names.is_plain(a.column, names.MODEL | names.TRUTH | names.SCORE)]
        # Beside `y_pred`, `pred_v2` is another model and `model_approved_vendor` is not.
        rivals = [a for a in models if any(correlation(a.values, p.values) > 0.3 for p in plain)]
        return _one([a for a in models if a in plain or a in rivals] or models, "prediction")

    decisions = with_role(candidates, "decision")
    if funnel := last_stage(draft, with_role(candidates, "decision", "unnamed")) or furthest_stage(draft):
        return funnel
    flags = [
        a
        for a in with_role(candidates, "flag")
        if names.is_plain(a.column, names.FLAG) or "flagged" in a.column.words
    ]
    plain_scores = [score for score in scores if rank_of(score) > 1]
    if from_score := [
        a for a in with_role(candidates, "decision", "flag", "unnamed") if cuts(a, plain_scores)
    ]:
        return _one([a for a in from_score if a in decisions] or from_score, "prediction")
    if decisions and flags:
        _ask("Several columns could be the prediction.", "prediction", decisions + flags)
    if decisions or flags:
        return _one(decisions or flags, "prediction")
    _refuse_unreadable_decision(draft, scores)
    return None


def _refuse_unreadable_decision(draft: Draft, scores: Sequence[Profile]) -> None:
    """A column that is named as the decision, and holds one value or more than two."""
    words = names.DECISION | names.FLAG | names.MODEL - names.STACK
    plain_scores = [score for score in scores if rank_of(score) > 1]
    for column in draft.free:
        if len(column) == 1 and column.is_yes_or_no and names.is_plain(column, words | names.SCORE):
            ask(
                f"{quoted(column.name)} is {describe(column)} for everyone, so no group could differ on it.",
                [
                    ("--no-prediction", "audits the labels"),
                    (flag("prediction", column.name), "audits it anyway"),
                ],
            )
        is_graded = column.named(names.SCORE) and not column.is_numeric and not plain_scores
        is_total = column.is_whole and len(column) > len(column.codes) / 2
        is_worded = len(column) <= 12 and sum(map(is_decision_word, column.texts)) >= 2
        if (
            2 < len(column) <= 12
            and not is_total
            and (is_worded or is_graded or (names.is_plain(column, words) and column not in scores))
        ):
            _ask_for_positive("prediction", column)


def _find_label(draft: Draft) -> Answers | None:
    candidates = candidates_in(draft)
    prediction = draft.answers.get("prediction")
    truths = with_role(candidates, "truth")
    if plain := [a for a in truths if names.is_plain(a.column, names.TRUTH)]:
        return _one(plain, "label")
    for column in draft.free:
        if prediction and names.is_plain(column, names.TRUTH - {"y"}) and not answers_of(draft, column):
            _ask_for_positive("label", column)

    scores = [draft.score] if draft.score else [s for s in possible_scores(draft) if rank_of(s) > 1]
    outputs: list[Numbers] = [prediction.values] if prediction else [score.numbers for score in scores]
    about = [names.subject(c) for c in ([prediction.column] if prediction else scores)]
    is_decision = bool(prediction and (draft.stages or role_of(prediction) in ("decision", "unnamed", None)))

    def tracks(answers: Answers) -> bool:
        return any(link(answers.values, output).is_clear for output in outputs)

    def is_twin(answers: Answers) -> bool:
        """`churn` beside `predicted_churn`, or a column with the same two words as the prediction."""
        worded = prediction and not (prediction.is_yes_or_no or prediction.column.is_numeric)
        same_words = prediction and worded and {*answers.column.spelled} == {*prediction.column.spelled}
        return bool(same_words or (names.subject(answers.column) and names.subject(answers.column) in about))

    # Only here can a protected trait be the label: `gender` beside `predicted_gender`.
    traits = [c for c in draft.columns if kind_of(c) and c.name not in draft.choices.columns]
    predicted = [a for c in traits if names.subject(c) in about and (a := answers_of(draft, c))]
    if twins := [a for a in candidates if role_of(a) != "model" and is_twin(a)] or predicted:
        return _one(twins, "label")
    named = truths + with_role(candidates, "event")
    if outputs and not is_decision:  # a model may be trained on past decisions
        named = named or with_role(candidates, "decision")
    unnamed = [] if is_decision else [a for a in with_role(candidates, "unnamed", "flag") if tracks(a)]
    if tracking := [a for a in named if tracks(a)]:
        return _one(tracking, "label")
    draft.label_is_doubtful = True
    if outputs:  # `race_observed` and `true_copy` only sound like labels
        named = [a for a in named if a not in truths or a.column.words & {"label", "truth"}]
    if named and unnamed:
        problem = f"{quoted(named[0].column.name)} is named as a label is, but the model does not predict it."
        _ask(problem, "label", named + unnamed)
    if unnamed and not prediction and not any(score.is_probability for score in scores):
        ask(
            "A yes-or-no column goes with the score. It may be the true outcome, the decision, or neither.",
            [
                *(o for role in ("label", "prediction") for o in options(role, (a.column for a in unnamed))),
                ("--no-label", "audits the score alone"),
            ],
        )
    if len(unnamed) == 1 and not named and len(draft.free) > 5:  # among many inputs, it may be one more
        _ask("No column is named as a label is, and one goes with the model's output.", "label", unnamed)
    if named or unnamed:
        return _one(named or unnamed, "label")
    return None
