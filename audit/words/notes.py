"""The sentence for each fact that the audit notes. A function's name is the fact's code."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from audit.catalog.notes import ACCEPTABLE, KINDS, LEVELS
from audit.common.text import listing, quoted
from audit.result.records import DataFacts, Fact, Finding, Note, finite
from audit.words.figures import percent, plural
from audit.words.names import (
    AGAINST,
    MISSING,
    Group,
    capital,
    dates,
    exclusions,
    group_name,
    grouping_name,
    label,
    series,
    some,
    where,
)
from audit.words.voice import Voice


class Said(NamedTuple):
    """The sentences of a note that can block a pass."""

    cause: str
    cure: str


Wording = Callable[..., str | Said]
SENTENCES: dict[str, Wording] = {}


def says(wording: Wording) -> Wording:
    SENTENCES[wording.__name__] = wording
    return wording


def notes(facts: Iterable[Fact], voice: Voice) -> list[Note]:
    return [_note(fact, voice) for fact in facts]


def in_order(every: Iterable[Note]) -> tuple[Note, ...]:
    """Each once, the gravest first."""
    places = {code: place for place, code in enumerate(KINDS)}
    unique = {(note.code, note.message): note for note in every}.values()
    return tuple(sorted(unique, key=lambda note: (-LEVELS.index(note.level), places[note.code])))


def _note(fact: Fact, voice: Voice) -> Note:
    said, values = SENTENCES[fact.code](voice, **fact.values), _stored(fact.values)
    if isinstance(said, str):
        return Note(code=fact.code, level=fact.level, message=said, values=values)
    cure = said.cure
    if fact.level == "blocks" and fact.code in ACCEPTABLE:
        cure += f" If it is as you mean it, add {fact.code} to expect.accept."
    return Note(code=fact.code, level=fact.level, message=f"{said.cause} {cure}", cure=cure, values=values)


def _stored(value: Any) -> Any:
    """As audit.json holds it."""
    if isinstance(value, Finding):
        return value.id
    if isinstance(value, dict):
        return {key: _stored(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_stored, value))
    return finite(value) if isinstance(value, float) else to_jsonable_python(value)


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
    return (
        f"{unlabelled:,} of {plural(rows, 'row')} had no label. They count toward the metrics that need "
        "none. The other metrics describe the labelled rows only, which may differ from the rest."
    )


@says
def missing_attribute(voice: Voice, attribute: str, missing: int, rows: int, spellings: Sequence[str]) -> str:
    included = f" That includes {listing(spellings, 5)}." if spellings else ""
    return (
        f"{attribute} is missing for {plural(missing, 'row')} ({percent(missing / rows)}), shown as "
        f"{MISSING}.{included}"
    )


@says
def many_blanks(voice: Voice, role: str, column: str, empty: int, rows: int) -> str:
    effect = {
        "segments": "are audited as one segment, which may hide a gap",
        "control": "are compared as if they were alike in it",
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
    return (
        f"The intervals allow for rows that share a {voice.config.data.cluster}: there are {clusters:,} "
        "such clusters."
    ) + (
        " Only rates and means have such an interval, so a finding on any other metric "
        f"({series(names, 12)}) can never be settled."
    ) * bool(names)


@says
def spellings_merged(voice: Voice, attribute: str, merged: dict[str, list[str]]) -> str:
    merges = [f"{listing(texts, 4)} as {quoted(group)}" for group, texts in merged.items()]
    return f"Spellings of {attribute} were counted together: {some(merges, 5)}."


@says
def imbalanced_labels(voice: Voice, share: float, rarest: str | bool, baseline: float) -> str:
    whom = voice.labelled(bool(rarest), rarest if isinstance(rarest, str) else None).event
    return (
        f"Only {percent(share)} of the labelled {voice.noun} {whom}. Always guessing the commonest label is "
        f"right {percent(baseline)} of the time, so judge the model by how it does on the rare ones."
    )


@says
def no_better_than_baseline(voice: Voice, accuracy: float, baseline: float) -> str:
    return (
        f"The model's accuracy, {percent(accuracy)}, is no better than the baseline of always guessing the "
        f"commonest label, {percent(baseline)}."
    )


@says
def base_rates_differ(voice: Voice, class_: str | None, ends: list[tuple[float, Group]]) -> str:
    high, low = (
        f"{percent(rate)} of {voice.people(group, again=at > 0)}" for at, (rate, group) in enumerate(ends)
    )
    return (
        f"{high} {voice.labelled(True, class_).event}, against {low}. "
        "A model that errs then cannot have both "
        "equal error rates and equally reliable predictions, so decide which mistake matters most."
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
def champion_unused(voice: Voice) -> str:
    return "No rule compares the model with the champion, so getting worse cannot fail. Add max_worsening."


@says
def champion_equals_model(voice: Voice) -> str:
    return "The champion predicts the same as the model in every row. Check that its column is not a copy."


@says
def small_groups(voice: Voice, groups: list[tuple[Group, int]]) -> str:
    names, config = [f"{voice.people(group)} ({n:,})" for group, n in groups], voice.config
    return (
        f"{plural(len(names), 'group')} under the size floors ({plural(config.min_group_size, 'row')}, and "
        f"{plural(config.min_denominator, 'case')} behind a figure) can be judged only on a gap that is "
        f"significant: {some(names, 5)}."
    )


@says
def reference_hides_gap(
    voice: Voice, rule: str, metric: str, against: str, groups: tuple[Group, Group]
) -> str:
    return (
        f"The rule {quoted(voice.rule_title(rule, metric))} passes {grouping_name(groups[0])} against "
        f"{'its named reference' if against == 'reference' else 'the rest'}, but {label(groups[0])} would "
        f"breach it against {label(groups[1])}. Consider comparing with the best-off group."
    )


@says
def simpsons_paradox(voice: Voice, finding: Finding, lower_overall: bool) -> str:
    first, second = ("lower", "higher") if lower_overall else ("higher", "lower")
    return (
        f"{capital(voice.metric(finding.metric).title)} is {first} {where(finding.group)} overall, but "
        f"{second} within {finding.control} (Simpson's paradox). The groups are spread differently over "
        f"{finding.control}, which may itself deserve a look."
    )


@says
def reference_unused(voice: Voice, attribute: str, reference: str, against: list[str]) -> str:
    return (
        f"The reference {quoted(reference)} of {attribute} is not used: every rule compares with "
        f"{' or '.join(AGAINST[way] for way in against)}. To use it, add a rule with `against: reference`."
    )


@says
def unknown_is_a_group(voice: Voice, groups: list[tuple[str, str]]) -> str:
    names = series([f"{quoted(name)} of {attribute}" for attribute, name in groups])
    judged = (
        "is judged as a group, though its name says"
        if len(groups) == 1
        else "are judged as groups, though their names say"
    )
    return (
        f"{names} {judged} "
        "that the group is not known. To count such rows as missing, set `unknown_names: missing`."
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
