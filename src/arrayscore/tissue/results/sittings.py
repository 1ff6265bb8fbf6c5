"""The sittings in which readers have classed or scored spots."""

from collections import defaultdict
from dataclasses import dataclass

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.verdicts import JUDGED
from arrayscore.tissue.study.log import UPGRADE


@dataclass(frozen=True, kw_only=True)
class ScoringSitting:
    """How many ``spots`` a reader decided in a sitting, and how many of them ``blind``."""

    reader: str
    name: str
    spots: int
    blind: int


def sittings_with_scores(results: Results) -> list[ScoringSitting]:
    """Return them by reader and name. Only decisions that are in the tables count."""
    decided = defaultdict(set)
    decided_blind = defaultdict(set)
    for spot_id, entries in results.attached.items():
        for entry in entries:
            sitting = entry.action.sitting
            if entry.field not in JUDGED or sitting.name == UPGRADE:
                continue
            decided[sitting.reader, sitting.name].add(spot_id)
            if sitting.blind:
                decided_blind[sitting.reader, sitting.name].add(spot_id)
    sittings = []
    for (reader, name), spot_ids in sorted(decided.items()):
        blind = len(decided_blind[reader, name])
        sittings.append(ScoringSitting(reader=reader, name=name, spots=len(spot_ids), blind=blind))
    return sittings
