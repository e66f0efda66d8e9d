"""What else the file allows, as settings that the config holds in comments."""

from collections.abc import Iterator

from audit.starter import names
from audit.starter.answers import Answers
from audit.starter.attributes import kind_of
from audit.starter.draft import Draft, Setting
from audit.starter.profile import Profile, words_of
from audit.starter.spelling import items, mapping, text

_UNCROSSED = {"probabilities", "separator"}  # such an attribute is in no intersection


def data_hints(draft: Draft) -> Iterator[Setting]:
    if draft.cluster:
        yield Setting(
            "This id repeats. If its rows belong together, intervals are too narrow without:",
            [f"cluster: {text(draft.cluster)}"],
        )
    if date := _date(draft):
        yield Setting("For --since, --until, --window and a trend:", [f"date: {text(date.name)}"])
    for column in draft.free:
        is_weight = column.named(names.WEIGHT) and column.words <= names.WEIGHT | {
            "sample",
            "sampling",
            "survey",
        }
        if is_weight and column.words != {"weight"} and column.is_numeric and column.span[0] >= 0:
            yield Setting("If this column holds sampling weights:", [f"weight: {text(column.name)}"])
            break


def scope_hints(draft: Draft) -> Iterator[Setting]:
    plain = [name for name, options in draft.attributes.items() if not options.keys() & _UNCROSSED]
    kinds = {column.name: kind_of(column) for column in draft.columns}
    plain.sort(key=lambda name: kinds.get(name, "race") not in ("sex", "race", "ethnicity"))
    if len(plain) > 1:
        yield Setting("To also compare combinations of groups:", [f"intersections: [{items(plain[:2])}]"])
    segments = [
        c.name for c in draft.free if 2 <= len(c) <= 50 and c.named(names.SEGMENT) and not c.is_yes_or_no
    ]
    if segments:
        yield Setting(
            "A gap in one part can vanish in the whole. To repeat the audit within each value:",
            [f"segments: {items(segments[:3])}"],
        )
    if (date := _date(draft)) and len({key[:7] for key in date.spelled}) > 2:
        yield Setting(
            "A gap that opened lately can vanish in the whole. With the date above:", ["trend: month"]
        )


def _date(draft: Draft) -> Profile | None:
    dates = (c for c in draft.columns if c.is_date and len(c) > 1 and not c.named(names.BIRTH))
    return max(dates, key=lambda column: column.filled, default=None)


def champion_hints(draft: Draft) -> Iterator[Setting]:
    if not draft.prediction or draft.stages or draft.task != "binary":
        return
    for column in draft.free:
        if column.named(names.CHAMPION) and column.spelled.keys() == draft.prediction.spelled.keys():
            yield Setting(
                "If this is the model that is being replaced, to see who gains and who loses:",
                [f"champion: {mapping(prediction=text(column.name))}"],
            )
            return


_WHO = {"applicant", "candidate", "patient", "customer", "employee"}


def words(draft: Draft) -> list[str]:
    """The lines of `words` that the columns' names tell."""
    named = (word for column in draft.columns for word in sorted(column.words & _WHO))
    who = next(named, None) if draft.cluster is None else None
    sides = {role: _sides(draft.answers.get(role)) for role in ("label", "prediction")}
    lines = [
        f"  rows: {who}s" if who else "  rows: people" if sides["prediction"] and not draft.cluster else ""
    ]
    if draft.task == "regression" and draft.prediction:
        lines.append(f"  value: {text(' '.join(words_of(draft.prediction.name)) or 'prediction')}")
    lines += [f"  {role}: {own}" for role, own in sides.items() if own]
    return ["words:  # how the report speaks", *filter(None, lines)] if any(lines) else []


def _sides(answers: Answers | None) -> str:
    word = (
        "".join(answers.column.words)
        if answers and answers.is_usual and len(answers.column.words) == 1
        else ""
    )
    is_verb = word.endswith("ed") and word in names.DECISION | names.FLAG and word != "predicted"
    return mapping(positive=f"were {word}", negative=f"were not {word}") if is_verb else ""
