"""Checks a yes-or-no label against the prediction and the score."""

from audit.common.text import listing, quoted
from audit.starter.answers import Answers
from audit.starter.candidates import is_same, role_of
from audit.starter.draft import Draft, ask, flag
from audit.starter.profile import Link, link, paired
from audit.starter.scores import possible_scores


def compare_with_label(draft: Draft) -> None:
    """The prediction must point the way that the label does, and be no copy of it."""
    label, prediction = draft.answers["label"], draft.answers["prediction"]
    both = f"{quoted(label.column.name)} and {quoted(prediction.column.name)}"
    is_guess = draft.is_guessed("label") or draft.is_guessed("prediction")
    same_words = not label.is_yes_or_no and {*prediction.column.spelled} & {*label.column.spelled} >= {
        *prediction.positive,
        *prediction.negative,
    }
    if same_words and not prediction.is_chosen:
        prediction = draft.answers["prediction"] = Answers(prediction.column, label.positive, label.negative)
    elif same_words and not label.is_chosen:
        label = draft.answers["label"] = Answers(label.column, prediction.positive, prediction.negative, True)
    found = link(label.values, prediction.values)

    if is_guess and is_same(label, prediction) and found.smaller_side >= 5:
        ask(
            f"{both} never differ, so one is a copy of the other, and every error rate would be 0.",
            [
                (f"{flag('prediction', prediction.column.name)} --no-label", "compares the decisions"),
                (
                    f"{flag('label', label.column.name)} {flag('prediction', prediction.column.name)}",
                    "they are right",
                ),
            ],
        )
    if draft.is_guessed("label") and _seen_on_one_side(label, prediction):
        draft.remarks.append(
            f"{label.column.name} is known, or varies, only on one side of {prediction.column.name}. Error "
            "rates would mean nothing, so it is not the label here."
        )
        draft.label = None
        del draft.answers["label"]
    elif not same_words and not label.is_chosen and _is_opposite(label, prediction, found):
        draft.answers["label"] = label.flipped()
    elif found.falls and found.is_clear and (role_of(label), role_of(prediction)) == ("truth", "model"):
        draft.label_is_doubtful = True
        draft.remarks.append(
            f"{both} run against each other: the model is worse than chance, or a positive means opposite "
            f"things in them. If so, add {flag('positive', f'{label.column.name}={label.negative[0]}')}."
        )
    elif found.falls and found.is_clear and is_guess and not label.is_chosen:
        name, spelled = label.column.name, label.column.spelled
        ask(
            f"{both} run against each other, so a positive may mean opposite things in them.",
            [
                (flag("positive", f"{name}={spelled[label.negative[0]]}"), "they do"),
                (flag("positive", f"{name}={spelled[label.positive[0]]}"), "the model is worse than chance"),
                ("--no-label", "compares the decisions"),
            ],
        )
    elif not found.rises:
        draft.label_is_doubtful = True
        draft.remarks.append(f"{both} agree no more than by chance. Check that they are the right columns.")


def _seen_on_one_side(label: Answers, prediction: Answers) -> bool:
    """Only a loan that was granted can default."""
    truth, decided = paired(label.values, prediction.values)
    sides = [truth[decided == side] for side in (0, 1) if (prediction.values == side).sum() >= 30]
    if len(sides) < 2:
        return False
    is_decision = role_of(prediction) == "decision" and role_of(label) != "truth"
    return any(not len(side) or (is_decision and not side.any()) for side in sides)


def _is_opposite(label: Answers, prediction: Answers, found: Link) -> bool:
    if label.merit * prediction.merit < 0:  # defaulted and approved
        return not found.rises
    return found.falls and not (label.is_yes_or_no and prediction.is_yes_or_no)


def refuse_label_from_score(draft: Draft) -> None:
    if not draft.label:
        return
    name = draft.label.name
    for score in [draft.score] if draft.score else possible_scores(draft):
        if link(draft.answers["label"].values, score.numbers).is_cut:
            problem = (
                f"{quoted(name)} follows from a cut-off on {quoted(score.name)}, as a decision does. "
                "As the label, it would be the model marking its own work."
            )
            if not draft.is_guessed("label"):
                draft.remarks.append(problem)
                return
            ask(
                problem,
                [(flag("prediction", name), "it is the decision"), (flag("label", name), "it is the truth")],
            )


def remark_on_values(draft: Draft) -> None:
    for answers in draft.answers.values():
        column = answers.column
        if answers.missing:
            draft.remarks.append(
                f"Rows where {column.name} is {listing(column.spelled[key] for key in answers.missing)} are "
                "neither positive nor negative. If they are outside the audit, leave them out with --where."
            )
    told = draft.choices.positive_is
    decision = draft.answers.get("prediction") or draft.answers.get("label")
    if not told or not decision:
        return
    name, spelled = decision.column.name, decision.column.spelled
    if decision.merit == (1 if told == "adverse" else -1):
        draft.remarks.append(f"A positive in {name} does not sound {told}. Check --positive-is.")
    elif decision.column.is_whole and not (decision.is_yes_or_no or decision.is_chosen):
        ask(
            f"Which code in {quoted(name)} is the {told} one?",
            [(flag("positive", spelled[key]), "") for key in decision.positive + decision.negative],
        )
