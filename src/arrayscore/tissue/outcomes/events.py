"""The clinical sheet's column of events, in whichever words the lab wrote them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from arrayscore.errors import InputError, Message
from arrayscore.files.records import Record
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.outcomes.columns import MAX_QUOTED, UNKNOWN_WORDS
from arrayscore.tissue.outcomes.messages import Notice, Problem

_YES = ("1", "yes", "y", "true")
_NO = ("0", "no", "n", "false")
_EVENT = (
    r"dead|died|deceased|death|event|recurrence|recurred|relapsed?|progress(ed|ion)|metastasis|dod"
)
_NO_EVENT = (
    rf"alive|living|censored|ned|(no|not|without)_({_EVENT})|"
    r"(disease|event|recurrence|relapse)_?free"
)
# Headings under which 1 or yes may mean that there was no event.
_REVERSED_HEADING = re.compile(
    r"cens|alive|living|^surviv(ed|or)$|free$|^(no|not|non|without)_"
    rf"|(^|_)(1_(no|none|not)|0_({_EVENT}|yes))(_|$)"
)
_NUMBER_BEFORE_WORD = r"^[01]\s*[:=]\s*(?=\D)"  # as in "1:DECEASED"
_EMPTY_DECIMALS = r"(?<=\d)[.,]0+$"  # as in "1.0"


def read_events(
    records: Sequence[Record], column: str, event_values: Sequence[str]
) -> tuple[list[float], Message]:
    """Return 1 for each event, 0 for none and NaN where unknown, and a note of how they were read.

    If there are ``event_values``, they mean an event and all other values mean none.
    """
    heading = records[0].headings[column]
    words = [_word(record[column]) for record in records]
    event_words = {_word(text) for text in event_values}
    if event_words - set(words):
        values = listing(sorted(set(words)))
        raise InputError(Problem.NO_SUCH_EVENT_VALUE, heading=heading, values=values)

    is_event: dict[str, bool] = {}
    for record, word in zip(records, words, strict=True):
        if not word or word in UNKNOWN_WORDS:
            continue
        meaning = word in event_words if event_words else _usual_meaning(word, column)
        if meaning is None:
            text = record[column][:MAX_QUOTED]
            raise record.error(Problem.UNCLEAR_EVENT, heading=heading, text=text)
        is_event[word] = meaning
    if not any(is_event.values()):
        raise InputError(Problem.NO_EVENTS, path=records[0].path, heading=heading)

    counts = Counter(words)
    events = [f"{word} ({counts[word]})" for word in is_event if is_event[word]]
    censored = [f"{word} ({counts[word]})" for word in is_event if not is_event[word]]
    note = Message(
        Notice.EVENTS_READ,
        heading=heading,
        events=listing(events),
        censored=listing(censored) or "none",
    )
    return [float(is_event.get(word, np.nan)) for word in words], note


def _word(text: str) -> str:
    """Reduce a cell to one spelling. A minus stays, since -1 is not 1."""
    bare = re.sub(f"{_NUMBER_BEFORE_WORD}|{_EMPTY_DECIMALS}", "", text)
    sign = "-" if bare.startswith("-") else ""
    return sign + plain(bare)


def _usual_meaning(word: str, column: str) -> bool | None:
    """Say whether a word means an event, or return None if that cannot be told."""
    if re.fullmatch(_NO_EVENT, word):
        return False
    if re.fullmatch(_EVENT, word):
        return True
    if word in (*_YES, *_NO) and not _REVERSED_HEADING.search(column):
        return word in _YES
    return None
