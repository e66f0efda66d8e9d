"""The table of notes: what each code means for the verdict, and where it is told.

`blocks` turns a pass into `incomplete`. A `caution` stands beside the verdict in every output. `info` is for
the appendix. The sentence of each code is in `audit.words`.
"""

from typing import Literal, NamedTuple

Level = Literal["info", "caution", "blocks"]
LEVELS: tuple[Level, ...] = ("info", "caution", "blocks")


class Kind(NamedTuple):
    level: Level  # the highest that it can have. Where no failing rule depends on it, it may be lower
    title: str
    # What its sentence could give away, and so what a public edition must show to keep it.
    tells_of: Literal["nothing", "everyone", "unknowns", "findings", "periods", "any count"] = "any count"
    section: str = "people"  # of the report, for a note that is not on page one
    from_outside: bool = False  # about the copy of the data or an earlier run, so `verify` passes over it
    can_be_accepted: bool = True  # false where the user set the limit, or nothing at all was judged


# In the order in which they are told: a cause comes before what follows from it.
KINDS = {
    # There is nothing to judge.
    "no_rows": Kind("blocks", "No rows", "nothing", can_be_accepted=False),
    "too_few_rows": Kind("blocks", "Too few rows", can_be_accepted=False),
    "too_many_excluded": Kind("blocks", "Too many rows left out", can_be_accepted=False),
    "groups_absent": Kind("blocks", "An expected group is absent", can_be_accepted=False),
    "no_dates": Kind("blocks", "No dates", "nothing", can_be_accepted=False),
    "gap_in_dates": Kind("blocks", "A gap in the dates", "nothing", can_be_accepted=False),
    "feed_stopped": Kind("blocks", "The data stops early", "nothing"),
    "group_vanished": Kind("blocks", "A failing group is gone", from_outside=True),
    # The input is a slip.
    "positive_not_seen": Kind("blocks", "No positives", "everyone"),
    "classes_differ": Kind("blocks", "Perhaps a misspelt class"),
    "threshold_scale": Kind("blocks", "The cut-off's scale"),
    "one_decision": Kind("blocks", "One decision for all", "everyone"),
    "cutoff_ties": Kind("blocks", "Ties at the cut-off"),
    "looks_reversed": Kind("blocks", "Perhaps reversed", "everyone"),
    "unrelated_to_label": Kind("blocks", "Unrelated to the label", "everyone"),
    "similar_groups": Kind("blocks", "Similar names", "nothing"),
    "column_empty": Kind("blocks", "An empty column", "nothing"),
    "filter_dropped_blanks": Kind("blocks", "The filter drops empty cells"),
    "ids_repeat": Kind("blocks", "People count twice"),
    "limit_faces_away": Kind("blocks", "A limit faces away", "nothing"),
    # A group's rows were lost.
    "output_missing": Kind("blocks", "A group lacks the model's output"),
    "champion_missing": Kind("blocks", "A group lacks the champion's output"),
    "weights_missing": Kind("blocks", "A group lacks weights"),
    "dates_missing": Kind("blocks", "A group lacks dates"),
    "membership_unknown": Kind("blocks", "Unknown members"),
    "nobody_to_compare": Kind("blocks", "Nobody to compare with"),
    "groups_unlabelled": Kind("blocks", "Missing labels", can_be_accepted=False),
    "labels_uneven": Kind("blocks", "Missing labels"),
    "outcomes_uneven": Kind("blocks", "Missing outcomes"),
    "decisions_uneven": Kind("blocks", "A group is kept waiting"),
    "nobody_selected": Kind("blocks", "A group with one decision"),
    # A gap is there, and no finding shows it.
    "reference_absent": Kind("blocks", "A segment lacks the reference"),
    "small_groups_differ": Kind("blocks", "Small groups, taken together"),
    "small_segments_differ": Kind("blocks", "Small segments, taken together"),
    "stratum_beyond_limit": Kind("blocks", "An average hides a breach"),
    "missing_group_differs": Kind("blocks", "The missing group could reverse the pass"),
    "probabilities_too_weak": Kind("blocks", "The groups can't be told", "findings"),
    "recent_not_watched": Kind("blocks", "A late gap with no test", "periods"),
    # Too little was judged.
    "no_classes": Kind("blocks", "No classes", "nothing", can_be_accepted=False),
    "none_judged": Kind("blocks", "A rule judged nobody", "findings", can_be_accepted=False),
    "rows_unjudged": Kind("blocks", "Too many rows unjudged", can_be_accepted=False),
    "guessed": Kind("blocks", "The config is a guess", "nothing", can_be_accepted=False),
    # They change how the verdict reads.
    "prediction_equals_label": Kind("caution", "Never wrong", "everyone"),
    "prediction_disagrees": Kind("caution", "Perhaps two models", "everyone"),
    "champion_equals_model": Kind("caution", "The champion is the same model"),
    "champion_unused": Kind("caution", "An unused champion", "nothing"),
    "baseline_differs": Kind("caution", "The earlier run", from_outside=True),
    "no_better_than_baseline": Kind("caution", "No better than guessing", "everyone", "findings"),
    "recent_breach": Kind("caution", "A recent breach", "periods", "trend"),
    "levelled_down": Kind("caution", "Levelled down", "findings"),
    "levelled_down_since": Kind("caution", "Levelled down", from_outside=True),
    "gap_widening": Kind("caution", "A widening gap", "periods"),
    "reference_hides_gap": Kind("caution", "A hidden gap", "findings", "findings"),
    "subgroup_found": Kind("caution", "Found by the scan", section="findings"),
    "simpsons_paradox": Kind("caution", "A reversal", "findings"),
    "strata_differ": Kind("caution", "Not the same everywhere", "findings"),
    "unknowns_could_reverse": Kind("caution", "A pass in doubt", "findings"),
    "weighted_stands_in": Kind("caution", "Weak probabilities", "findings"),
    "unknown_is_a_group": Kind("caution", "Unknown, judged as a group", "nothing"),
    "heavy_tails": Kind("caution", "A few extreme values", "findings"),
    "imbalanced_labels": Kind("caution", "A rare label", "everyone"),
    "rows_excluded": Kind("caution", "Rows left out"),
    "rows_partial": Kind("caution", "Rows left out of some figures"),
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
    "reference_unused": Kind("info", "An unused reference", "nothing", "findings"),
    "small_groups": Kind("info", "Small groups", "findings", "findings"),
    "not_explained": Kind("info", "No explanation", section="findings"),
    "explained_without_intervals": Kind("info", "An explanation of unknown certainty", section="findings"),
    "alternatives_unpaired": Kind("info", "A strict test of alternatives", section="findings"),
    "waiver_unused": Kind("info", "An unused waiver", section="waivers"),
    "missing_attribute": Kind("info", "Unknown groups", "unknowns"),
    "clustered": Kind("info", "Clusters", "nothing"),
    "spellings_merged": Kind("info", "Merged spellings", from_outside=True),
    "lines_skipped": Kind("info", "Lines passed over", from_outside=True),
    "column_repeated": Kind("info", "A repeated column", from_outside=True),
}
ACCEPTABLE = [code for code, kind in KINDS.items() if kind.level == "blocks" and kind.can_be_accepted]


def kind_of(code: str) -> Kind:
    """Also for a code that only a stored result has."""
    return KINDS.get(code) or Kind("caution", "Note")


def lower_of(first: Level, second: Level) -> Level:
    return min(first, second, key=LEVELS.index)
