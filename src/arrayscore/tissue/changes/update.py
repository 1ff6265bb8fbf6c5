"""What a command did to a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.export import wording
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True)
class Update:
    """The study's counts of spots afterwards, how many spots were changed, and notes."""

    counts: Counter[str]
    changed: int
    notes: list[str]
    findings: Sequence[str] = ()


def written(study: Study, changed: int = 0, notes: Sequence[str] = ()) -> Update:
    """Write the tables and the report, and say what they hold."""
    live = LiveStudy(study)
    write_outputs(live)
    results = live.results
    stranded = [wording.stranded(results.stranded)] if results.stranded else []
    return Update(results.tally(), changed, [*notes, *stranded])
