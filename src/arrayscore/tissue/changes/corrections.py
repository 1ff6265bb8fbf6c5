"""The entries that a table's corrections of single cells make."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from arrayscore.errors import Code, InputError, Message
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.results.corrections import correctings
from arrayscore.tissue.score.corrections import SAME_CELL_UM, Correction, outcome_of
from arrayscore.tissue.study.log import CORRECTIONS, Correcting, NewEntry


class Problem(Code):
    """Why a table of corrections is refused."""

    ON_NO_NUCLEUS = (
        "{path}: {missed} of its {count} corrections are on no nucleus, so it may be of another "
        "image; give x and y as cells.csv.gz does"
    )


class Notice(Code):
    """What is said of one that is taken."""

    SOME_MISSED = (
        "{name}: {missed} of {count} corrections are over {reach:g} µm from the centre of any "
        "nucleus, and change nothing"
    )
    OTHERS_STAY = "{name}: its earlier corrections on {count} other {count:spot|spots} stay"


def imported_corrections(
    live: LiveStudy, by_spot: Mapping[int, Sequence[Correction]], path: Path, source: str
) -> tuple[list[NewEntry], list[Message]]:
    """Return the entries that replace those of the same ``source`` on each spot, and notices."""
    earlier = correctings(live.results.log, live.results.heirs)
    entries = []
    missed = 0
    for spot_id, corrections in by_spot.items():
        spot = live.results.spots[spot_id].spot
        measurement = live.assessor.found_cells(spot)
        standing: list[Correction] = []
        for other in earlier.get(spot_id, ()):
            if other.source != source:
                standing += other.corrections
        missed_before = outcome_of(measurement, standing, spot.corner).missed
        missed_after = outcome_of(measurement, [*standing, *corrections], spot.corner).missed
        missed += len(missed_after) - len(missed_before)
        correcting = Correcting(tuple(corrections), source)
        if correcting not in earlier.get(spot_id, ()):
            entries.append(NewEntry(CORRECTIONS, correcting, "imported", spot_id))

    count = sum(map(len, by_spot.values()))
    if missed > count / 2:
        raise InputError(Problem.ON_NO_NUCLEUS, path=path, missed=missed, count=count)
    notices = []
    if missed:
        values = {"missed": missed, "count": count, "reach": SAME_CELL_UM}
        notices.append(Message(Notice.SOME_MISSED, name=path.name, **values))
    left_out = [
        spot_id
        for spot_id, of_spot in earlier.items()
        if spot_id not in by_spot and any(other.source == source for other in of_spot)
    ]
    if left_out:
        notices.append(Message(Notice.OTHERS_STAY, name=path.name, count=len(left_out)))
    return entries, notices
