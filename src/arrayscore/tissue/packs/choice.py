"""Which spots go into a pack, and in what order."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.changes.effects import full_name
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.samples import blind_sample
from arrayscore.tissue.packs.messages import Notice, Problem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult, has_tissue
from arrayscore.tissue.score.markers import marker_key

REFERRED = "referred"
SAMPLE = "sample"
ALL = "all"


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The spots that are wanted. `write_pack` describes the fields."""

    spots: str | None = None
    names: Sequence[str] = ()
    marker: str | None = None
    slide: str | None = None
    sample: int | None = None


def choose_spots(
    live: LiveStudy, choice: Choice, *, blind: bool
) -> tuple[list[int], list[Message]]:
    """Return the ids of a pack's spots in its order, and notices. A blind pack's are shuffled."""
    if choice.spots not in (None, REFERRED, SAMPLE, ALL):
        raise InputError(Problem.UNKNOWN_CHOICE, spots=choice.spots)
    if choice.spots and choice.names:
        raise InputError(Problem.CHOICE_AND_NAMES)
    live.sync()
    live.catch_up()
    candidates = _narrowed(live.results, choice)
    readable = [result for result in candidates if _is_readable(result)]
    if not readable:
        raise InputError(Problem.NO_SPOTS)

    notices = []
    if choice.names:
        chosen = [_named(readable, name) for name in choice.names]
    else:
        usual = SAMPLE if blind else REFERRED
        chosen = _of_kind(live, readable, choice.spots or usual, choice.sample)
        if waiting := sum(result.awaits_analysis for result in candidates):
            notices.append(Message(Notice.AWAIT_ANALYSIS, count=waiting))

    by_tissue = {result.spot.original_id: result.spot.id for result in chosen}
    spot_ids = list(by_tissue.values())
    if blind:
        random.SystemRandom().shuffle(spot_ids)
    return spot_ids, notices


def _is_readable(result: SpotResult) -> bool:
    if result.awaits_analysis:
        return False
    return result.spot.measured and has_tissue(result.machine.answer)


def _narrowed(results: Results, choice: Choice) -> list[SpotResult]:
    spots = list(results.spots.values())
    if choice.slide:
        spots = [result for result in spots if plain(result.slide) == plain(choice.slide)]
        if not spots:
            known = listing(dict.fromkeys(results.slide_names.values()))
            raise InputError(Problem.UNKNOWN_SLIDE, slide=choice.slide, known=known)
    if choice.marker:
        wanted = marker_key(choice.marker)
        labels = {marker.key: marker.label or "no name" for marker in results.markers.values()}
        if wanted not in labels:
            known = listing(labels.values())
            raise InputError(Problem.UNKNOWN_MARKER, marker=choice.marker, known=known)
        spots = [result for result in spots if result.marker.key == wanted]
    return spots


def _of_kind(
    live: LiveStudy, readable: list[SpotResult], kind: str, sample_size: int | None
) -> list[SpotResult]:
    if kind == ALL:
        return readable
    if kind == SAMPLE:
        sample = blind_sample(live, sample_size)
        chosen = [result for result in readable if result.spot.id in sample]
    else:
        chosen = [result for result in readable if result.refer]
    if not chosen:
        raise InputError(Problem.NO_SPOTS if kind == SAMPLE else Problem.NONE_REFERRED)
    return chosen


def _named(readable: list[SpotResult], name: str) -> SpotResult:
    """Find a spot by its name, which may follow its slide's."""
    wanted = name.strip().casefold()
    matches = [
        result
        for result in readable
        if wanted in (result.spot.name.casefold(), full_name(result).casefold())
    ]
    if not matches:
        raise InputError(Problem.UNKNOWN_SPOT, name=name, example=full_name(readable[0]))
    if len(matches) > 1:
        names = listing([full_name(result) for result in matches])
        raise InputError(Problem.WHICH_SPOT, name=name, names=names)
    return matches[0]
