"""The cause and the cure of each slip in the input. A function's name is its note's code."""

from collections.abc import Sequence

from audit.common.text import listing, quoted
from audit.result.names import grouping_name
from audit.words.figures import plural
from audit.words.names import (
    capital,
    some,
)
from audit.words.notes.table import Said, says
from audit.words.voice import Voice


def _output(column: str, of_champion: bool) -> str:
    return f"The current model's column {quoted(column)}" if of_champion else f"The column {quoted(column)}"


@says
def positive_not_seen(voice: Voice, column: str) -> Said:
    return Said(
        f"No row of {quoted(column)} has the value that is named as positive.",
        "Check its spelling or, if it is right, name the other value as negative.",
    )


@says
def classes_differ(voice: Voice, label: Sequence[str], prediction: Sequence[str]) -> Said:
    return Said(
        f"Only the label has {listing(label, 5)}, and only the prediction has {listing(prediction, 5)}, "
        "which looks like a misspelling.",
        "Write each class the same way in both, or list one that means no answer.",
        "prediction.missing",
    )


@says
def threshold_scale(
    voice: Voice, column: str, of_champion: bool, cutoff: float, ends: Sequence[float]
) -> Said:
    return Said(
        f"{_output(column, of_champion)} runs from {ends[0]:g} to {ends[1]:g}, and the threshold is "
        f"{cutoff:g}.",
        f"If the scores are out of 100, it should be {100 * cutoff:g}. If any score above 0 is meant, say "
        "so.",
        "score: {threshold: 0, positive_when: above}",
    )


@says
def one_decision(
    voice: Voice,
    column: str,
    of_champion: bool,
    given: bool | str | None = None,
    constant: float | None = None,
    labelled_only: bool = False,
    cutoff: float | None = None,
    ends: Sequence[float] = (),
) -> Said:
    cure = "Check the export, and that the config names the right column."
    if given is None:
        return Said(
            f"{_output(column, of_champion)} is {constant:g} in every row, so no group can differ.", cure
        )
    event = voice.predicted(True, given) if isinstance(given, str) else voice.predicted(given)
    whom = f"all the {voice.noun} that have a label" if labelled_only else f"all the {voice.noun}"
    start = f"Under the current model, {event.of(whom)}" if of_champion else capital(event.of(whom))
    if labelled_only:
        return Said(
            f"{start}, so no error on the others can be seen.",
            "Get labels for some of the others, or put the rule on precision or the selection rate.",
        )
    if cutoff is not None:
        cure = (
            f"The scores run from {ends[0]:g} to {ends[1]:g}, and the cut-off is {cutoff:g}. "
            "Check its scale, or give a threshold where many scores tie."
        )
    return Said(f"{start}, so no group can differ from another.", cure)


@says
def cutoff_ties(voice: Voice, column: str, of_champion: bool, asked: int, selected: int) -> Said:
    return Said(
        f"{_output(column, of_champion)} has so many ties at the cut-off that {selected:,} are selected, "
        f"where {asked:,} were asked for.",
        "Audit the decisions that were made, or break the ties in the score.",
        "prediction",
    )


@says
def looks_reversed(voice: Voice, column: str, of_champion: bool, auc: float | None) -> Said:
    sign = "it is worse than chance" if auc is None else f"its AUC is {auc:.2f}, where a coin toss gives 0.50"
    cure = "Check which value of each is positive."
    if voice.config.task != "binary":
        cure = "Check that it is the right column, and on the label's scale."
    elif auc is not None:
        cure = "Check which label is positive, that the score is that label's, and which way it runs."
    return Said(
        f"{_output(column, of_champion)} runs against the label: {sign}.",
        cure,
        "" if auc is None else "score.positive_when",
    )


@says
def unrelated_to_label(voice: Voice, column: str, of_champion: bool) -> Said:
    return Said(
        f"{_output(column, of_champion)} has nothing to do with the label, as if it were drawn by lot.",
        "Check that the rows were in the same order when the columns were put together.",
    )


@says
def similar_groups(voice: Voice, attribute: str, similar: list[list[str]]) -> Said:
    return Said(
        f"Some groups of {attribute} look like one group in several spellings: "
        f"{some([listing(names, 4) for names in similar], 5)}.",
        "Say which belong together.",
        f"attributes.{attribute}.values",
    )


@says
def column_empty(voice: Voice, role: str, column: str) -> Said:
    return Said(
        f"The column {quoted(column)} is empty, so it had no effect.",
        "Check the export or the join that made it, or remove it from the config.",
        role,
    )


@says
def filter_dropped_blanks(voice: Voice, columns: list[str], dropped: int, kept: int) -> Said:
    return Said(
        f"The filter drops {dropped:,} of {plural(dropped + kept, 'row')} only because "
        f"{' or '.join(map(quoted, columns))} is empty there.",
        "Say in the filter whether to keep them or to drop them.",
        f"data.where: … OR {columns[0]} IS NULL, or … AND {columns[0]} IS NOT NULL",
    )


@says
def ids_repeat(voice: Voice, column: str, repeats: int, rows: int) -> Said:
    return Said(
        f"In {repeats:,} of {plural(rows, 'row')}, {quoted(column)} repeats an earlier row's, so some people "
        "count more than once.",
        "Remove the copies or, if one person has several rows, name the column that tells so.",
        "data.cluster",
    )


@says
def limit_faces_away(voice: Voice, rule: str, metric: str, attributes: Sequence[str], side: int) -> Said:
    given, needed = ("an upper", "min_ratio: 0.8") if side > 0 else ("a lower", "max_ratio: 1.25")
    return Said(
        f"The rule {quoted(voice.rule_title(rule, metric))} on {grouping_name(attributes)} has only {given} "
        "limit, so it cannot catch a group that is worse off.",
        "Give it a limit on the other side.",
        needed,
    )


@says
def guessed(voice: Voice, keys: Sequence[str]) -> Said:
    return Said(
        "Nobody has confirmed the guesses in the config.",
        "Check the keys that this line lists, and then delete it.",
        f"guessed: [{', '.join(keys)}]",
    )


@says
def score_is_a_rank(voice: Voice, column: str, is_unsaid: bool) -> Said:
    if is_unsaid:
        return Said(
            f"{quoted(column)} looks like a position, where 1 is best, and the highest are taken as "
            "positive.",
            "Audit it as a ranking, or say which end is positive.",
            "ranking, or score.positive_when",
        )
    return Said(
        f"{quoted(column)} looks like a position. Figures over all the lists together can hide a gap "
        "within each.",
        "Audit it as a ranking.",
        "ranking",
    )
