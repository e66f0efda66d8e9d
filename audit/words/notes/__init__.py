"""Makes a note of each fact: its code and values, with its sentences."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import to_jsonable_python

from audit.catalog.notes import ACCEPTABLE, KINDS, LEVELS
from audit.result.records import Fact, Finding, Note, finite
from audit.words.names import sentences
from audit.words.notes import cautions as cautions  # these four fill the table of sentences
from audit.words.notes import doubts as doubts
from audit.words.notes import incomplete as incomplete
from audit.words.notes import slips as slips
from audit.words.notes.table import SENTENCES
from audit.words.voice import Voice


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
    cure, settings = said.cure, [said.setting] if said.setting else []
    if fact.level == "blocks" and fact.code in ACCEPTABLE:
        cure += " If it is as you mean it, accept this note."
        settings.append(f"expect.accept: [{fact.code}]")
    message = sentences(said.cause, cure, f"Config: {'; '.join(settings)}" if settings else "")
    return Note(
        code=fact.code,
        level=fact.level,
        message=message,
        cause=said.cause,
        cure=cure,
        settings=tuple(settings) or None,
        values=values,
    )


def _stored(value: Any) -> Any:
    """As audit.json holds it."""
    if isinstance(value, Finding):
        return value.id
    if isinstance(value, dict):
        return {key: _stored(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_stored, value))
    return finite(value) if isinstance(value, float) else to_jsonable_python(value)
