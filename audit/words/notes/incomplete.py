"""The cause and the cure of lost rows and unjudged gaps. A function's name is its note's code."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from audit.common.text import listing, quoted
from audit.result.names import Names, grouping_name
from audit.result.records import Finding
from audit.words.figures import figure, percent, plural
from audit.words.messages import obstacle
from audit.words.names import (
    capital,
    column_name,
    full_label,
    in_period,
    label,
    series,
    some,
    where_segment,
)
from audit.words.notes.doubts import subject
from audit.words.notes.table import Said, says
from audit.words.voice import Voice

Place = Mapping[str, Any]  # a group, with any segment and stage, and its counts
_NOBODY_JUDGED = {
    "one_group": Said(
        "there are fewer than two groups to compare", "Check the attribute's column and any filter."
    ),
    "too_small": Said(
        "the groups are too small",
        "Merge groups, cover a longer time, or accept smaller groups.",
        "min_group_size, min_denominator",
    ),
    "not_comparable": Said("they are too unlike in what is allowed for", "Allow for less.", "adjust"),
    "undefined": Said(
        "its figure is undefined for them, or they are set aside",
        "Check that the data has the cases that the metric needs.",
    ),
}


def _scope(segment: Names | None, stage: str | None) -> str:
    return (f" {where_segment(segment)}" if segment else "") + (f" at the step {stage}" if stage else "")


def _place(place: Place) -> str:
    return full_label(place["group"]) + _scope(place.get("segment"), place.get("stage"))


def _losses(groups: Sequence[Place]) -> str:
    return some([f"{_place(one)} ({one['lost']:,} of {one['cases']:,})" for one in groups], 4)


def _figures(voice: Voice, metric: str, figures: Sequence[float | None]) -> str:
    return " against ".join(figure(one, voice.metric(metric)) for one in figures)


def _others(others: int) -> str:
    return f" ({others:,} more like it)" if others else ""


# The rows that should have come.


@says
def no_rows(voice: Voice) -> Said:
    return Said(
        "No rows are left after the filter and the window.", "Check both, and the feed.", "data.where"
    )


@says
def no_classes(voice: Voice) -> Said:
    return Said("No rule could be applied, as no row has a class.", "Check the label and the prediction.")


@says
def too_few_rows(voice: Voice, used: int, least: int) -> Said:
    return Said(
        f"Only {plural(used, 'row')} could be used, and at least {least:,} are expected.",
        "Check the feed.",
        "expect.min_rows",
    )


@says
def too_many_excluded(voice: Voice, excluded: int, rows: int, most: float) -> Said:
    return Said(
        f"{excluded:,} of {plural(rows, 'row')} ({percent(excluded / rows)}) could not be used, and "
        f"{percent(most)} is the most allowed.",
        "Fill in the missing values, or allow more.",
        "expect.max_excluded_share",
    )


@says
def groups_absent(voice: Voice, attribute: str, groups: list[str]) -> Said:
    return Said(
        f"No rows have {attribute} {listing(groups)}, though some are expected.",
        "Check the feed and the spelling.",
        "expect.groups",
    )


@says
def no_dates(voice: Voice) -> Said:
    return Said(
        "No row has a date, so gaps in the dates cannot be ruled out.",
        "Check the column of dates.",
        "data.date",
    )


@says
def gap_in_dates(voice: Voice, earlier: date, later: date, most: int) -> Said:
    return Said(
        f"The data has a gap of {(later - earlier).days:,} days, from {earlier} to {later}, and {most:,} are "
        "allowed.",
        "Check the feed.",
        "expect.max_gap_days",
    )


@says
def feed_stopped(voice: Voice, last: date, due: date) -> Said:
    return Said(
        f"The data stops on {last}, and its window runs through {due}.",
        "Check the feed, or say how long a gap is usual.",
        "expect.max_gap_days",
    )


@says
def group_vanished(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"A group that failed before now has few rows or none: {some(list(map(_place, groups)), 4)}.",
        "Check the feed, the filter and the group's spelling.",
    )


# A group's account.


@says
def output_missing(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The model's output is missing in too many cases for {_losses(groups)}.",
        "Fill it in. If a timeout or a refusal means no, write it as a no.",
    )


@says
def champion_missing(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The current model's output is missing in too many cases for {_losses(groups)}.",
        "Run the current model on those rows too.",
    )


@says
def weights_missing(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The weight is empty or 0 in too many cases for {_losses(groups)}.",
        "Check the weights, and the join that brings them.",
        "data.weight",
    )


@says
def dates_missing(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The date is missing in too many cases for {_losses(groups)}.",
        "Fill it in, or check its column.",
        "data.date",
    )


@says
def membership_unknown(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The column that says who is a member is empty for too many who may be, in {_losses(groups)}.",
        "Fill it in with yes or no.",
    )


@says
def nobody_to_compare(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"Within {grouping_name(groups[0]['control'])}, too many have nobody to be compared with, in "
        f"{_losses(groups)}.",
        "Compare within fewer or coarser columns, or allow for them by regression.",
        "adjust",
    )


@says
def lists_unmixed(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"Too many are in lists with nobody to be compared with, in {_losses(groups)}.",
        "Check the column of the lists. If the attribute tells of those who ask, use ndcg.",
        "ranking.query",
    )


@says
def pairs_broken(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"Too many rows lack the other half of their pair, in {_losses(groups)}.",
        "Run every variant of every pair. If a refusal means no, write it as a no.",
        "data.pair",
    )


@says
def relevance_uneven(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"A list has nothing relevant far more often for {_losses(groups)} than for everyone else "
        f"({percent(groups[0]['elsewhere'])}), and such lists are not judged.",
        "Check their relevance, and whether anything good was found for them at all.",
    )


@says
def factors_missing(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"A number that is allowed for is empty, or a ratio's amount is zero, in too many cases for "
        f"{_losses(groups)}.",
        "Fill it in, give the column bins so that an empty cell is a category, or limit the difference.",
        "adjust",
    )


@says
def not_comparable(voice: Voice, cause: str, column: str | None, **gap: Any) -> Said:
    other = label(gap["reference"]) if gap["reference"] else "everyone else"
    cures = {
        "few_rows": "Allow for fewer columns or categories, or audit more rows.",
        "no_convergence": "Leave out a column that gives the decision away, or give it bins.",
    }
    return Said(
        f"{capital(full_label(gap['group']))} cannot be compared with {other}"
        f"{_scope(gap['segment'], gap['stage'])}: {obstacle(cause, column)}{_others(gap['others'])}.",
        cures.get(cause, f"Leave out {column_name(column) if column else 'what stands in for the group'}."),
        "adjust",
    )


@says
def groups_unlabelled(voice: Voice, groups: list[Place], most: float) -> Said:
    return Said(
        f"Too many rows have no label for {_losses(groups)}, and {percent(most)} is the most allowed.",
        "Wait for the labels, or check the join that brings them.",
        "expect.max_unlabelled_share",
    )


@says
def labels_uneven(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The label is missing far more often for {_losses(groups)} than for everyone else "
        f"({percent(groups[0]['elsewhere'])}).",
        "Wait for the labels, check the join that brings them, or say how many may be missing.",
        "expect.max_unlabelled_share",
    )


@says
def outcomes_uneven(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The outcome {quoted(groups[0]['metric'])} is missing far more often for {_losses(groups)} than for "
        f"everyone else ({percent(groups[0]['elsewhere'])}).",
        "Fill it in or, if only the selected get one, name the column of that decision.",
        "prediction",
    )


@says
def decisions_uneven(voice: Voice, groups: list[Place]) -> Said:
    return Said(
        f"The decision is still open far more often for {_losses(groups)} than for everyone else "
        f"({percent(groups[0]['elsewhere'])}).",
        "Wait for the decisions or, if these are rejections in all but name, count them as that.",
    )


@says
def nobody_selected(voice: Voice, groups: list[Place]) -> Said:
    first = groups[0]
    event = voice.predicted(first["positive"], first["class_"], first["stage"])
    got = event.of(f"{first['got']:,} of {first['cases']:,}")
    return Said(
        f"There is no {voice.named(first['metric'])} for {_place(first)}{_others(len(groups) - 1)}: {got}, "
        f"where everyone else's rate would give about {first['expected']:,}.",
        "Add a rule on the selection rate, which judges that.",
        "metric: selection_rate",
    )


# Gaps that no finding shows.


def _gap(voice: Voice, gap: Place) -> str:
    whom = full_label(gap["group"]) + (f" against {label(gap['reference'])}" if gap["reference"] else "")
    return (
        f"the {voice.named(gap['metric'])} is clearly beyond the limit for {whom}"
        f"{_scope(gap['segment'], gap['stage'])}: {_figures(voice, gap['metric'], gap['figures'])}"
        f"{_others(gap['others'])}"
    )


@says
def reference_absent(voice: Voice, **gap: Any) -> Said:
    return Said(
        f"The named reference has too few rows to compare with, and {_gap(voice, gap)}.",
        "Compare with the best-off group.",
        "against: best",
    )


@says
def stratum_beyond_limit(voice: Voice, **gap: Any) -> Said:
    return Said(f"An average hides a breach, as {_gap(voice, gap)}.", "Judge each part alone.", "segments")


@says
def zeros_hide_gap(voice: Voice, zeros: list[float], **gap: Any) -> Said:
    return Said(
        f"An adjusted ratio leaves out amounts of zero, which {percent(zeros[0])} of {_place(gap)} have, "
        f"against {percent(zeros[1])}. With them, the {voice.named(gap['metric'])} would be outside the "
        f"limit{_others(gap['others'])}.",
        "Limit the difference, which counts them.",
        "max_difference",
    )


@says
def missing_group_differs(voice: Voice, at_risk: Names, **gap: Any) -> Said:
    return Said(
        f"{capital(_gap(voice, gap))}, and those {voice.noun} could reverse the pass of {label(at_risk)}.",
        f"Find out their {' and '.join(at_risk)}, or why it is missing.",
    )


@says
def small_groups_differ(voice: Voice, groups: list[Names], rows: int, metric: str, **gap: Any) -> Said:
    return Said(
        f"Taken together, {len(groups):,} small groups of {grouping_name(groups[0])} "
        f"({series(list(map(label, groups)), 3)}){_scope(gap['segment'], gap['stage'])} breach the "
        f"limit on {voice.named(metric)}: {_figures(voice, metric, gap['figures'])}, over "
        f"{plural(rows, 'row')}.",
        "Merge them, so that they are judged.",
        f"attributes.{next(iter(groups[0]))}.values",
    )


@says
def small_segments_differ(voice: Voice, group: Names, segments: int, by: Sequence[str], **gap: Any) -> Said:
    metric = gap["metric"]
    return Said(
        f"Over the {segments:,} segments by {grouping_name(by)} that are too small to judge, "
        f"{full_label(group)} breaches the limit on {voice.named(metric)}{_scope(None, gap['stage'])}: "
        f"{_figures(voice, metric, gap['figures'])}.",
        "Merge those segments, or compare within them.",
        "control",
    )


@says
def probabilities_too_weak(voice: Voice, findings: list[Finding]) -> Said:
    return Said(
        f"The probabilities are too weak to tell the groups apart, so {subject(findings, voice)} "
        f"could hide a gap{_others(len(findings) - 1)}.",
        "Use stronger probabilities, more rows, or the groups themselves.",
    )


@says
def recent_not_watched(voice: Voice, findings: list[Finding]) -> Said:
    recent = findings[0].recent
    assert recent
    return Said(
        f"{capital(subject(findings, voice))} is outside its limit {in_period(recent.latest_period)}, and "
        f"has no test that could tell that from chance{_others(len(findings) - 1)}.",
        "Audit that period on its own.",
        "--since",
    )


# The rule as a whole.


def _rule(
    voice: Voice,
    rule: str,
    metric: str,
    attributes: Sequence[str],
    segmentation: Sequence[str],
    stage: str | None,
) -> str:
    within = f" within {grouping_name(segmentation)}" if segmentation else ""
    title = quoted(voice.rule_title(rule, metric))
    return f"The rule {title} on {grouping_name(attributes)}{within}{_scope(None, stage)}"


@says
def none_judged(voice: Voice, cause: str, groups: list[Names], **rule: Any) -> Said:
    why, cure, setting = _NOBODY_JUDGED[cause]
    names = f" ({series(list(map(label, groups)))})" if any(groups) else ""
    return Said(f"{_rule(voice, **rule)} could judge no group{names}: {why}.", cure, setting)


@says
def rows_unjudged(voice: Voice, share: float, most: float, groups: list[Names], **rule: Any) -> Said:
    names = f", most of them in {series(list(map(label, groups)), 3)}" if any(groups) else ""
    return Said(
        f"{_rule(voice, **rule)} left {percent(share)} of the rows unjudged{names}.",
        f"At most {percent(most)} may be. Fill in the attribute, merge small groups, or use coarser segments "
        "or controls.",
        "expect.max_unjudged_share",
    )
