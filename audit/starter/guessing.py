"""Settles each column's role, in the order in which one guess rests on another."""

from audit.common.errors import AuditError
from audit.common.text import fold, listing, quoted
from audit.starter.amounts import find_amount, find_other_task
from audit.starter.attributes import reserve_attributes, settle_attributes
from audit.starter.binary import find_binary_roles
from audit.starter.draft import Choices, Draft, ask, options
from audit.starter.layout import settle_layout
from audit.starter.names import is_identifier
from audit.starter.profile import Profile
from audit.starter.sample import Sample
from audit.starter.scores import possible_scores, settle_cutoff

ROLES = ("label", "prediction", "score")


def guess(sample: Sample, choices: Choices) -> Draft:
    draft = Draft(sample.columns, choices, total=sample.total)
    if len(set(map(fold, choices.columns))) < len(choices.columns):
        raise AuditError(
            "One column is given two roles. "
            "Give each of --label, --prediction, --score, --count and --attribute its own."
        )
    draft.taken = {draft.column(name).name for name in choices.columns}
    settle_layout(draft)
    for role in ROLES:
        if (name := getattr(choices, role)) and draft.column(name).name != draft.selected:
            setattr(draft, role, _filled(draft.column(name)))
    draft.taken |= {c.name for c in draft.free if is_identifier(c) or c.name == draft.cluster}
    reserve_attributes(draft)
    if not draft.selected:
        _settle_outcome(draft)
    settle_attributes(draft)
    if draft.label and not (draft.prediction or draft.score):
        draft.remarks.append(
            "Found no prediction and no score, so this config audits the labels and no model. "
            "Name one with --prediction or --score."
        )
    if not draft.positive_is and draft.task == "binary" and not draft.outcome:
        draft.remarks.append(
            "Set positive_is (--positive-is): is a positive favorable or adverse for the person?"
        )
    return draft


def _settle_outcome(draft: Draft) -> None:
    if not find_other_task(draft):
        find_binary_roles(draft)
        settle_cutoff(draft)
    has_output = draft.score or (draft.prediction and draft.task != "regression")
    if not (draft.label or has_output or find_amount(draft) or draft.prediction):
        _ask_for_roles(draft)


def _filled(column: Profile) -> Profile:
    if not len(column):
        raise AuditError(f"The column {quoted(column.name)} is empty. Name another, or check the export.")
    return column


def _ask_for_roles(draft: Draft) -> None:
    problem = "No column looks like a label, a prediction or a score."
    cure = (
        f"The columns are {listing((c.name for c in draft.columns), 30)}. "
        "Name the true outcome with --label, a decision with --prediction, and a score with --score."
    )
    two_valued = [c for c in draft.free if len(c) == 2]
    if likely := options("prediction", two_valued) + options("score", possible_scores(draft)):
        ask(f"{problem} {cure}", likely)
    raise AuditError(f"{problem} {cure}")
