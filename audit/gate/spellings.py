"""Names that stand apart in the data, and look like one group."""

import re
import unicodedata
from collections.abc import Sequence

from audit.common.text import fold

_SYNONYMS = {
    "female": ("f", "females", "woman", "women"),
    "male": ("m", "males", "man", "men"),
    "yes": ("y", "true"),
    "no": ("n", "false"),
}
_MEANING = {word: meaning for meaning, words in _SYNONYMS.items() for word in words}
_SHORTEST_IN_FULL = 4  # letters. "AB" is not what "A" stands for


def similar(names: Sequence[str]) -> list[list[str]]:
    """The sets of names that are perhaps one, such as "African-American" and "African American"."""
    skeletons = {name: _skeleton(name) for name in names}
    words = {one for one in skeletons.values() if one.isalpha() and len(one) >= _SHORTEST_IN_FULL}
    alike: dict[str, list[str]] = {}
    for name, skeleton in skeletons.items():
        in_full = [word for word in words if word[0] == skeleton]
        meaning = in_full[0] if len(in_full) == 1 else skeleton
        alike.setdefault(_MEANING.get(meaning, meaning), []).append(name)
    return [spellings for spellings in alike.values() if len(spellings) > 1]


def _skeleton(name: str) -> str:
    """The name without accents, spaces, joining words and punctuation. What marks a number or a grade stays:
    the sign and point of -1.5, and the end of "A-" or "C#"."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", fold(name)) if not unicodedata.combining(c))
    letters = re.sub(r"(?<=\w)\s+(and|or)\s+(?=\w)", " ", letters)
    letters = re.sub(r"(?<=\d)(\s*[-–—]\s*|\s+to\s+)(?=\d)", "~", letters)
    telling = {
        found.start() for found in re.finditer(r"^-(?=\d)|(?<=\d)[^\w\s](?=\d)|[-*#](?=[-*#]*$)", letters)
    }
    kept = (c for at, c in enumerate(letters) if at in telling or unicodedata.category(c)[0] not in "PZC")
    return "".join(kept) or letters
