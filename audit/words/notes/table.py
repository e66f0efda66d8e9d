"""The table of each note's sentences. A function's name is the note's code."""

from collections.abc import Callable
from typing import NamedTuple


class Said(NamedTuple):
    """A note that has a cure. Its config key stands apart, so that the sentences stay plain."""

    cause: str
    cure: str
    setting: str = ""


Wording = Callable[..., str | Said]
SENTENCES: dict[str, Wording] = {}


def says(wording: Wording) -> Wording:
    SENTENCES[wording.__name__] = wording
    return wording
