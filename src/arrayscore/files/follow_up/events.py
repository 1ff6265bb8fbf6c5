"""The column of events."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from arrayscore.errors import InputError, Message, Option
from arrayscore.files.follow_up.messages import Notice, Problem
from arrayscore.files.follow_up.unknowns import BLANK, Column, count_of_rows, counted, spelling
from arrayscore.files.rows import listing, plain

# What is listed here is taken, and all else is asked. So a word that is missing costs a question.
_EVENT = (
    "dead|died|deceased|death|event|recurrence|recurred|relapse|relapsed|progressed|progression|"
    "metastasis|dod"
)
_NO_EVENT = (
    rf"alive|living|censored|ned|(no|not|without)_({_EVENT})|"
    r"(disease|event|recurrence|relapse|progression)_?free"
)
_ENDPOINTS = "os|dss|dfs|dfi|rfs|pfs|pfi|efs|dmfs|bcss|bcr"  # 1 is the event, but "yes" is unclear
_BESIDE_A_NAME = "e|y|n|any|local|distant|biochemical|overall|cancer|disease|of|from|indicator"
_YES_OR_NO = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
_ONE_OR_ZERO = {"1": True, "0": False}


def read_events(
    column: Column,
    has_time: Sequence[bool],
    event_values: Sequence[str],
    censored_values: Sequence[str],
) -> tuple[list[float], Message]:
    """Return 1 for each event, 0 for none and NaN where unknown, and a note of how they were read.

    With ``event_values`` alone, every other value that is written means none.
    """
    words = [None if text is None else spelling(text) or BLANK for text in column.cells]
    counts = Counter(word for word in words if word)
    told = _told_meanings(column, counts, event_values, censored_values)
    others = [word for word in counts if word not in told and word != BLANK]

    if event_values and set(map(spelling, censored_values)) - {BLANK}:
        if others:
            raise column.error_at(words.index(others[0]), Problem.NO_MEANING)
        meanings = told
    elif event_values:
        column.require_no_doubtful_code(explained=told)
        meanings = told | dict.fromkeys(others, False)
    else:
        column.require_no_doubtful_code(explained=told)
        meanings = told | plain_meanings(column.heading, others)
        for word in others:
            if word not in meanings:
                raise column.error_at(words.index(word), Problem.UNCLEAR_EVENT)

    events = {word: counts[word] for word in meanings if meanings[word]}
    censored = {word: counts[word] for word in meanings if not meanings[word]}
    path = column.records[0].path
    if not events:
        raise InputError(Problem.NO_EVENTS, path=path, heading=column.heading)
    blanks = sum(word == BLANK and timed for word, timed in zip(words, has_time, strict=True))
    if BLANK not in meanings and blanks > sum(censored.values()) / 4:
        rows = count_of_rows(counts[BLANK])
        raise InputError(
            Problem.BLANK_EVENTS, path=path, heading=column.heading, column=column.name, rows=rows
        )

    note = Message(
        Notice.EVENTS_READ,
        heading=column.heading,
        events=counted(events),
        censored=counted(censored) or "none",
    )
    return [float(meanings.get(word or "", "nan")) for word in words], note


def plain_meanings(heading: str, spellings: Collection[str]) -> dict[str, bool]:
    """Say whether each value means an event, leaving out those of which that is not plain."""
    answers = {}
    if _names_only(heading, f"{_EVENT}|status"):
        answers = _YES_OR_NO | _ONE_OR_ZERO
    elif _names_only(heading, f"{_EVENT}|status|{_ENDPOINTS}"):
        answers = _ONE_OR_ZERO
    meanings = {word: answers[word] for word in spellings if word in answers}

    named_events = []
    for word in spellings:
        bare = plain(re.sub(r"^[01] ?[:=] ?(?=\D)", "", word))  # cBioPortal writes "1:DECEASED"
        if re.fullmatch(_NO_EVENT, bare):
            meanings[word] = False
        elif re.fullmatch(f"({_EVENT})(_({_EVENT}))?", bare):
            named_events.append(word)
    if len(named_events) == 1:  # of "relapsed" and "dead", the endpoint may take either or both
        meanings[named_events[0]] = True
    return meanings


def _names_only(heading: str, names: str) -> bool:
    """Say whether a heading has one of these names, and no word that could turn its sense."""
    words = plain(re.sub(r"(?i)yes ?/ ?no|0 ?/ ?1|1 ?/ ?0", "", heading)).split("_")
    telling = [word for word in words if not re.fullmatch(_BESIDE_A_NAME, word)]
    return bool(telling) and all(re.fullmatch(names, word) for word in telling)


def _told_meanings(
    column: Column,
    present: Collection[str],
    event_values: Sequence[str],
    censored_values: Sequence[str],
) -> dict[str, bool]:
    meanings: dict[str, bool] = {}
    for option, texts, is_event in (
        (Option("event-value"), event_values, True),
        (Option("censored-value"), censored_values, False),
    ):
        for text in texts:
            word = spelling(text)
            # "1:DECEASED" may be called by its number or by its word.
            meant = [word] if word in present else [w for w in present if word in w.split(":")]
            if not meant:
                values = listing(sorted(present))
                raise InputError(
                    Problem.NO_SUCH_VALUE, option=option, heading=column.heading, values=values
                )
            for value in meant:
                if meanings.setdefault(value, is_event) != is_event:
                    raise InputError(Problem.TWO_MEANINGS, text=text)
    return meanings
