"""The table of notes: what each code means for the verdict, and where it is told.

`blocks` turns a pass into `incomplete`. A `caution` stands beside the verdict in every output. `info` is for
the appendix. The sentence of each code is in `audit.words.notes`.
"""

from typing import Literal, NamedTuple

Level = Literal["info", "caution", "blocks"]
LEVELS: tuple[Level, ...] = ("info", "caution", "blocks")


class Kind(NamedTuple):
    level: Level  # the highest that it can have. Where no failing rule depends on it, it may be lower
    title: str
    # What its sentence could give away, and so what a public edition must show to keep it.
    tells_of: Literal["nothing", "everyone", "unknowns", "findings", "periods", "any count"] = "any count"
    from_outside: bool = False  # about the copy of the data or an earlier run, so `verify` passes over it
    passes_over: bool = False  # it tells of input that was not read as it stands, so every output says so
    can_be_accepted: bool = True  # false where the user set the limit, or nothing at all was judged


# In the order in which they are told: a cause comes before what follows from it.
KINDS = {
    # There is nothing to judge.
    "no_rows": Kind("blocks", "There are no rows", "nothing", can_be_accepted=False),
    "too_few_rows": Kind("blocks", "There are too few rows", can_be_accepted=False),
    "too_many_excluded": Kind("blocks", "Too many rows are left out", can_be_accepted=False),
    "groups_absent": Kind("blocks", "An expected group is absent", can_be_accepted=False),
    "no_dates": Kind("blocks", "There are no dates", "nothing", can_be_accepted=False),
    "gap_in_dates": Kind("blocks", "The dates have a gap", "nothing", can_be_accepted=False),
    "feed_stopped": Kind("blocks", "The data stops early", "nothing"),
    "group_vanished": Kind("blocks", "A failing group is gone", from_outside=True),
    # The input is a slip.
    "positive_not_seen": Kind("blocks", "One outcome never occurs", "everyone"),
    "classes_differ": Kind("blocks", "A class seems misspelt"),
    "threshold_scale": Kind("blocks", "The cut-off seems to be on another scale"),
    "one_decision": Kind("blocks", "Everyone got the same decision", "everyone"),
    "cutoff_ties": Kind("blocks", "Many scores tie at the cut-off"),
    "score_is_a_rank": Kind("blocks", "The score seems to be a rank", "nothing"),
    "looks_reversed": Kind("blocks", "The model's output seems reversed", "everyone"),
    "unrelated_to_label": Kind("blocks", "The model's output seems unrelated to the outcome", "everyone"),
    "similar_groups": Kind("blocks", "One group seems to have several spellings", "nothing"),
    "column_empty": Kind("blocks", "A column is empty", "nothing"),
    "filter_dropped_blanks": Kind("blocks", "The filter drops empty cells"),
    "ids_repeat": Kind("blocks", "People count twice"),
    "limit_faces_away": Kind("blocks", "A limit faces the wrong way", "nothing"),
    # A group's rows were lost.
    "output_missing": Kind("blocks", "A group lacks the model's output"),
    "champion_missing": Kind("blocks", "A group lacks the current model's output"),
    "weights_missing": Kind("blocks", "A group lacks weights"),
    "dates_missing": Kind("blocks", "A group lacks dates"),
    "membership_unknown": Kind("blocks", "A group's members are not known"),
    "nobody_to_compare": Kind("blocks", "Too many have nobody to be compared with"),
    "lists_unmixed": Kind("blocks", "The groups are seldom in one list"),
    "pairs_broken": Kind("blocks", "Too many pairs are broken"),
    "factors_missing": Kind("blocks", "A group lacks what is allowed for"),
    "not_comparable": Kind("blocks", "The groups cannot be compared"),
    "groups_unlabelled": Kind("blocks", "A group lacks too many true outcomes", can_be_accepted=False),
    "labels_uneven": Kind("blocks", "A group lacks true outcomes"),
    "relevance_uneven": Kind("blocks", "A group's lists lack anything relevant"),
    "outcomes_uneven": Kind("blocks", "A group lacks its amounts"),
    "decisions_uneven": Kind("blocks", "A group is kept waiting"),
    "nobody_selected": Kind("blocks", "A whole group got one decision"),
    # A gap is there, and no finding shows it.
    "reference_absent": Kind("blocks", "A segment lacks the reference"),
    "small_groups_differ": Kind("blocks", "Small groups breach the limit together"),
    "small_segments_differ": Kind("blocks", "Small segments breach the limit together"),
    "stratum_beyond_limit": Kind("blocks", "An average hides a breach"),
    "zeros_hide_gap": Kind("blocks", "Amounts of zero would reverse the pass"),
    "missing_group_differs": Kind("blocks", "The missing group could reverse the pass"),
    "probabilities_too_weak": Kind("blocks", "The groups cannot be told apart", "findings"),
    "recent_not_watched": Kind("blocks", "A late gap could not be tested", "periods"),
    # Too little was judged.
    "no_classes": Kind("blocks", "There are no classes", "nothing", can_be_accepted=False),
    "none_judged": Kind("blocks", "A rule judged nobody", "findings", can_be_accepted=False),
    "rows_unjudged": Kind("blocks", "Too many rows were not judged", can_be_accepted=False),
    "guessed": Kind("blocks", "The config is a guess", "nothing", can_be_accepted=False),
    # They change how the verdict reads.
    "prediction_equals_label": Kind("caution", "The model is never wrong", "everyone"),
    "prediction_disagrees": Kind("caution", "Perhaps two models", "everyone"),
    "champion_equals_model": Kind("caution", "The two models are the same"),
    "champion_unused": Kind("caution", "The current model is not used", "nothing"),
    "baseline_differs": Kind("caution", "Perhaps the wrong earlier run", from_outside=True),
    "no_better_than_baseline": Kind("caution", "No better than guessing", "everyone"),
    "recent_breach": Kind("caution", "A recent breach", "periods"),
    "levelled_down": Kind("caution", "Others got worse", "findings"),
    "levelled_down_since": Kind("caution", "Others got worse", from_outside=True),
    "gap_widening": Kind("caution", "A widening gap", "periods"),
    "reference_hides_gap": Kind("caution", "A hidden gap", "findings"),
    "subgroup_found": Kind("caution", "Found by the scan"),
    "simpsons_paradox": Kind("caution", "A control reverses the gap", "findings"),
    "strata_differ": Kind("caution", "Not the same everywhere", "findings"),
    "unknowns_could_reverse": Kind("caution", "A pass in doubt", "findings"),
    "weighted_stands_in": Kind("caution", "Weak probabilities", "findings"),
    "unknown_is_a_group": Kind("caution", "Unknown, judged as a group", "nothing"),
    "heavy_tails": Kind("caution", "A few extreme values", "findings"),
    "imbalanced_labels": Kind("caution", "A rare outcome", "everyone"),
    "rows_excluded": Kind("caution", "Rows left out"),
    "rows_partial": Kind("caution", "Rows left out of some figures"),
    "rows_not_compared": Kind("caution", "Rows left out of a comparison"),
    "lists_unscored": Kind("caution", "Lists with nothing relevant"),
    "many_blanks": Kind("caution", "Empty cells"),
    "group_empty": Kind("caution", "An empty group"),
    "unlabelled_rows": Kind("caution", "Rows with no label", "everyone"),
    "stages_skipped": Kind("caution", "Skipped steps"),
    "files_skipped": Kind("caution", "Files not read", from_outside=True),
    "sheet_hidden": Kind("caution", "A hidden sheet", from_outside=True),
    "sheets_skipped": Kind("caution", "Other sheets", from_outside=True),
    "error_cells": Kind("caution", "Cells with errors", from_outside=True),
    "decimal_comma": Kind("caution", "A comma read as a decimal sign", from_outside=True),
    "perhaps_totals": Kind("caution", "Perhaps lines of totals", from_outside=True),
    "waiver_expired": Kind("caution", "An expired waiver"),
    "history_damaged": Kind("caution", "Damaged history", from_outside=True),
    # For the record.
    "base_rates_differ": Kind("info", "The groups differ to begin with", "findings"),
    "reference_unused": Kind("info", "An unused reference", "nothing"),
    "small_groups": Kind("info", "Small groups", "findings"),
    "not_explained": Kind("info", "No explanation"),
    "explained_without_intervals": Kind("info", "An explanation of unknown certainty"),
    "alternatives_unpaired": Kind("info", "A strict test of alternatives"),
    "waiver_unused": Kind("info", "An unused waiver"),
    "missing_attribute": Kind("info", "Unknown groups", "unknowns"),
    "clustered": Kind("info", "Clusters", "nothing"),
    "spellings_merged": Kind("info", "Merged spellings", from_outside=True, passes_over=True),
    "lines_skipped": Kind("info", "Lines passed over", from_outside=True, passes_over=True),
    "column_repeated": Kind("info", "A repeated column", from_outside=True, passes_over=True),
}
ACCEPTABLE = [code for code, kind in KINDS.items() if kind.level == "blocks" and kind.can_be_accepted]


def kind_of(code: str) -> Kind:
    """Also for a code that only a stored result has."""
    return KINDS.get(code) or Kind("caution", "Note")


def lower_of(first: Level, second: Level) -> Level:
    return min(first, second, key=LEVELS.index)
