"""Which of a map's texts are patients' ids. Those of one map share a shape."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from statistics import median
from unicodedata import category, normalize

from arrayscore.files.rows import is_missing, plain

MOST_CORES = 6  # an id with more, and with three times the usual number, is a filler
MOST_INITIALS = 3
_NOTHING = {"x", "xx", "xxx", "", "empty", "blank", "none", "gap", "no_core", "space", "missing"}


def tidy(text: str) -> str:
    """Compose accents, and drop what cannot be seen."""
    visible = "".join(char for char in normalize("NFC", text) if category(char) != "Cf")
    return " ".join(visible.split())


def is_nothing(text: str) -> bool:
    """Say whether a text marks a place that has no core."""
    return is_missing(text) or plain(text) in _NOTHING


def has_digit(text: str) -> bool:
    """Say whether a text holds a digit, as most ids do."""
    return bool(re.search(r"\d", text))


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Map each text to the commonest of those that differ from it only in spaces beside letters."""
    commonest: dict[str, str] = {}
    spellings = {}
    for text, _ in Counter(texts).most_common():
        squeezed = re.sub(r"(?<=\D) | (?=\D)", "", text)
        spellings[text] = commonest.setdefault(squeezed, text)
    return spellings


def not_ids(core_counts: Counter[str]) -> set[str]:
    """Return the texts that are shaped unlike the rest, or have far more cores."""
    misshapen = _misshapen(core_counts)
    usual_counts = [count for text, count in core_counts.items() if text not in misshapen]
    most = max(MOST_CORES, 3 * median(usual_counts or [0]))
    fillers = {text for text, count in core_counts.items() if count > most}
    if "0" in core_counts:  # labs write it in empty places
        fillers.add("0")
    return misshapen | fillers


def _misshapen(texts: Collection[str]) -> set[str]:
    numbered = [text for text in texts if has_digit(text)]
    if len(numbered) < max(2, 0.2 * len(texts)):  # the ids are names
        return set()
    shapes = {text: _shape(text, initials=0) for text in numbered}
    if max(Counter(shapes.values()).values()) < 0.7 * len(numbered):  # initials, or series
        shapes = {text: _shape(text, initials=MOST_INITIALS) for text in numbered}

    usual_shapes = set()
    for shape, count in Counter(shapes.values()).items():
        has_word = re.search(r"[^\W\d]{4}", shape)
        if count >= 0.2 * len(numbered) or (count > 2 and not has_word):
            usual_shapes.add(shape)
    misshapen = set(texts) - set(numbered)
    if usual_shapes:
        misshapen |= {text for text in numbered if shapes[text] not in usual_shapes}
    return misshapen


def _shape(text: str, *, initials: int) -> str:
    """Reduce "S19-0042b" to "s9-9". Words of up to ``initials`` letters all become "a"."""
    bare = re.sub(r"(?<=\d)[-_ ]?[^\W\d]$|(?<=\d)[.,]0$", "", text.casefold())
    bare = re.sub(r"[^\W\d]+", lambda word: "a" if len(word[0]) <= initials else word[0], bare)
    return re.sub(r"\d+", "9", bare)
