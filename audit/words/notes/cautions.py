"""The sentences of the notes on the data and the config."""

from collections.abc import Sequence
from typing import Any

from audit.common.text import listing, quoted
from audit.result.names import Names, group_name
from audit.result.records import DataFacts, Finding
from audit.words.figures import percent, plural
from audit.words.names import (
    AGAINST,
    capital,
    dates,
    exclusions,
    label,
    series,
    some,
    where,
)
from audit.words.notes.table import Said, says
from audit.words.voice import Voice


@says
def files_skipped(voice: Voice, names: list[str]) -> str:
    return f"These files in the folder are not data files, and were not read: {listing(names)}."


@says
def rows_excluded(voice: Voice, excluded: dict[str, int], rows: int, worst: dict[str, Any] | None) -> str:
    text = f"{sum(excluded.values()):,} of {plural(rows, 'row')} could not be used: {exclusions(excluded)}."
    if not worst:
        return text
    return f"{text} The largest loss is {where(worst['group'])}: {worst['lost']:,} of {worst['cases']:,}."


@says
def rows_partial(voice: Voice, partial: dict[str, int], rows: int) -> str:
    return (
        f"Of {plural(rows, 'row')}, some are left out of the figures that need what they lack: "
        f"{exclusions(partial)}."
    )


@says
def unlabelled_rows(voice: Voice, unlabelled: int, rows: int) -> str:
    return f"{unlabelled:,} of {plural(rows, 'row')} have no true outcome, and may differ from the rest."


@says
def missing_attribute(voice: Voice, attribute: str, missing: int, rows: int, spellings: Sequence[str]) -> str:
    included = f" That includes {listing(spellings, 5)}." if spellings else ""
    return f"{attribute} is unknown for {plural(missing, 'row')} ({percent(missing / rows)}).{included}"


@says
def many_blanks(voice: Voice, role: str, column: str, empty: int, rows: int) -> str:
    effect = {
        "segments": "are audited as one segment, which may hide a gap",
        "control": "are compared as if they were alike in it",
        "adjust": "are taken to be alike in it",
        "cluster": "count as unrelated, so the intervals may be too narrow",
    }
    return f"{quoted(column)} is empty in {empty:,} of {plural(rows, 'row')}. They {effect[role]}."


@says
def group_empty(voice: Voice, attribute: str, columns: dict[str, str]) -> str:
    return (
        f"Of the groups by {attribute}, nobody is in {series(list(columns))}, so nothing was judged there. "
        f"Check {listing(list(columns.values()))}."
    )


@says
def stages_skipped(voice: Voice, rows: int) -> str:
    return (
        f"In {plural(rows, 'row')} a later stage is marked as passed and an earlier one is not. "
        "They count as having passed the earlier ones too."
    )


@says
def clustered(voice: Voice, clusters: int, without_intervals: list[str]) -> str:
    ruled = {voice.metric(rule.metric).name for rule in voice.config.rules}
    names = [voice.named(n) for n in without_intervals if n in ruled or not voice.metric(n).is_share]
    text = (
        f"The intervals allow for rows that share a {voice.config.data.cluster}: there are {clusters:,} such "
        "clusters."
    )
    if not names:
        return text
    return (
        f"{text} Only rates and means have such an interval, so a finding on {series(names, 12)} can never "
        "be settled."
    )


@says
def spellings_merged(voice: Voice, attribute: str, merged: dict[str, list[str]]) -> str:
    merges = [f"{listing(texts, 4)} as {quoted(group)}" for group, texts in merged.items()]
    return f"Spellings of {attribute} were counted together: {some(merges, 5)}."


@says
def imbalanced_labels(voice: Voice, share: float, rarest: str | bool, baseline: float) -> str:
    event = voice.labelled(bool(rarest), rarest if isinstance(rarest, str) else None)
    rare = capital(event.of(f"only {percent(share)} of the {voice.noun}"))
    return f"{rare}, so a fixed guess is right {percent(baseline)} of the time."


@says
def no_better_than_baseline(voice: Voice, accuracy: float, baseline: float) -> str:
    return f"The model is right {percent(accuracy)} of the time, and a fixed guess {percent(baseline)}."


@says
def base_rates_differ(voice: Voice, class_: str | None, ends: list[tuple[float, Names]]) -> str:
    (high, first), (low, second) = ends
    rate = capital(voice.labelled(True, class_).of(f"{percent(high)} of {voice.people(first)}"))
    return (
        f"{rate}, against {percent(low)} of {voice.people(second, again=True)}. A model that errs then "
        "cannot have both equal error rates and equally reliable predictions, so decide which mistake "
        "matters most."
    )


@says
def prediction_disagrees(voice: Voice, prediction: str, score: str, share: float) -> str:
    return (
        f"No cut-off of the score {quoted(score)} gives the prediction {quoted(prediction)}: at least "
        f"{percent(share)} of the rows differ. If they come from two models, AUC and the other figures of "
        "the score are not about the one that made the predictions. Name that model's score, or none."
    )


@says
def prediction_equals_label(voice: Voice, rows: int) -> str:
    return (
        f"The prediction equals the label in all {rows:,} labelled rows, so no group can have more errors "
        "than another. Check that one column is not a copy of the other."
    )


@says
def champion_unused(voice: Voice) -> Said:
    return Said(
        "No rule compares the new model with the current one, so getting worse cannot fail.",
        "Add such a limit to a rule.",
        "max_worsening",
    )


@says
def champion_equals_model(voice: Voice) -> str:
    return "The current model and the new one agree in every row. Check that one column is not a copy."


@says
def small_groups(voice: Voice, groups: list[tuple[Names, int]]) -> str:
    names, config = [f"{voice.people(group)} ({n:,})" for group, n in groups], voice.config
    return (
        f"{plural(len(names), 'group')} under the size floors ({plural(config.min_group_size, 'row')}, and "
        f"{plural(config.min_denominator, 'case')} behind a figure) can be judged only on a gap that is "
        f"significant: {some(names, 5)}."
    )


@says
def reference_hides_gap(
    voice: Voice, rule: str, metric: str, against: str, groups: tuple[Names, Names]
) -> Said:
    first, second = map(label, groups)
    return Said(
        f"{first} passes on {voice.named(metric)}, but would not against {second}.",
        "Consider comparing with the best-off group.",
        "against: best",
    )


@says
def simpsons_paradox(voice: Voice, finding: Finding, lower_overall: bool) -> str:
    first, second = ("lower", "higher") if lower_overall else ("higher", "lower")
    return (
        f"{capital(voice.metric(finding.metric).title)} is {first} {where(finding.group)} overall, but "
        f"{second} {voice.allowing(finding)}."
    )


@says
def reference_unused(voice: Voice, attribute: str, reference: str, against: list[str]) -> Said:
    ways = " or ".join(AGAINST[way] for way in against)
    return Said(
        f"The reference {quoted(reference)} of {attribute} is not used: every rule compares with {ways}.",
        "To use it, say so in a rule.",
        "against: reference",
    )


@says
def unknown_is_a_group(voice: Voice, groups: list[tuple[str, str]]) -> Said:
    names = series([f"{quoted(name)} of {attribute}" for attribute, name in groups])
    return Said(
        f"A name that means unknown is judged as a group: {names}.",
        "Count such rows as missing.",
        "unknown_names: missing",
    )


@says
def baseline_differs(
    voice: Voice,
    names: tuple[str, str] | None,
    models: tuple[Sequence[str | None], Sequence[str | None]] | None,
    data: tuple[DataFacts, DataFacts] | None,
) -> str:
    parts = [f"the name was {quoted(names[0])} and is {quoted(names[1])}"] if names else []
    if models:
        old, new = (" ".join(filter(None, model)) or "unnamed" for model in models)
        parts.append(f"the model was {old} and is {new}")
    if data:
        old, new = (f"{plural(one.rows or one.rows_used, 'row')} of {one.name}{dates(one)}" for one in data)
        parts.append(
            f"the data was {old} and is {new}" if old != new else f"the contents of {data[1].name} differ"
        )
    return f"The two runs differ: {'; '.join(parts)}. Check that the earlier one is the run that you meant."


def _waiver(voice: Voice, place: int) -> str:
    waiver = voice.config.waivers[place]
    return f"The waiver of {quoted(waiver.rule)}" + (
        f" for {group_name(waiver.group)}" if waiver.group else ""
    )


@says
def waiver_expired(voice: Voice, place: int) -> str:
    return (
        f"{_waiver(voice, place)} expired after {voice.config.waivers[place].expires}. Renew it or remove it."
    )


@says
def waiver_unused(voice: Voice, place: int) -> str:
    return f"{_waiver(voice, place)} covers no failing finding. Check its group and up_to, or remove it."


@says
def rows_not_compared(voice: Voice, metric: str, lost: int, cases: int, lacking: str, on_logs: bool) -> str:
    if lacking == "pair":
        return f"{lost:,} of {plural(cases, 'row')} lack the other half of their pair, and were not compared."
    why = "an empty number, or an amount of zero or less" if on_logs else "an empty number"
    return f"The adjusted {voice.named(metric)} leaves out {lost:,} of {voice.count(cases)}, for {why}."


@says
def lists_unscored(voice: Voice, unscored: int, lists: int) -> str:
    return f"{unscored:,} of {plural(lists, 'list')} have no relevant item, so their order was not judged."
