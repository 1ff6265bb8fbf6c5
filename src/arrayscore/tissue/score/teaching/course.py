"""Whose marks teach each marker, and how well that does on spots that were held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.examples import Examples, joined
from arrayscore.tissue.score.teaching.lesson import fit
from arrayscore.tissue.score.teaching.questions import Floats, tumour_odds

FOLDS = 4
WORSE = 0.03  # a loss of accuracy that is worth a warning


@dataclass(frozen=True)
class MarkedSpot:
    """One spot's examples. Spots with the same ``patient`` are held out together."""

    marker: Marker
    patient: str
    examples: Examples


@dataclass(frozen=True)
class Course:
    """A marker's lesson. Accuracies are of tumour against the rest, on its held-out marks."""

    weights: Floats
    markers: tuple[str, ...]  # the labels of those whose marks it learned from
    spots: int = 0  # of this marker that have marks
    untaught: float | None = None
    held_out: float | None = None

    @property
    def harms(self) -> bool:
        """Whether teaching makes held-out marks worse."""
        return (self.held_out or 0) < (self.untaught or 0) - WORSE


def plan(marked: Sequence[MarkedSpot], markers: Sequence[Marker]) -> dict[str | None, Course]:
    """Return a course for each marker that the marks can teach, by the marker's key."""
    courses = {}
    for marker in markers:
        if course := _course(marked, marker):
            courses[marker.key] = course
    return courses


def _course(marked: Sequence[MarkedSpot], marker: Marker) -> Course | None:
    """Stains of the same part of the cell look alike, and share marks until tests say otherwise."""
    of_marker = [spot for spot in marked if spot.marker.key == marker.key]
    alike = [spot for spot in marked if spot.marker.stain == marker.stain]
    if not alike:
        return None
    teachers = alike
    untaught = None
    held_out = None
    if of_marker and _patient_count(marked) > 1:
        teachers, tested = _best_teachers([alike, of_marker, list(marked)], of_marker)
        if _patient_count(teachers) > 1:
            untaught = _accuracy(_examples(of_marker))
            held_out = _accuracy(tested)
    return Course(
        weights=fit(_examples(teachers)),
        markers=tuple(dict.fromkeys(spot.marker.label for spot in teachers)),
        spots=len(of_marker),
        untaught=untaught,
        held_out=held_out,
    )


def _best_teachers(
    choices: Sequence[list[MarkedSpot]], tested: Sequence[MarkedSpot]
) -> tuple[list[MarkedSpot], Examples]:
    """Return the choice of spots that teaches the tested ones best, and how those then stand."""
    # Of any two choices one holds the other, so those of one size are the same.
    distinct = list({len(spots): spots for spots in choices}.values())
    trials = [_held_out(teachers, tested) for teachers in distinct]
    best = int(np.argmin([_log_loss(trial) for trial in trials]))
    return distinct[best], trials[best]


def _held_out(teachers: Sequence[MarkedSpot], tested: Sequence[MarkedSpot]) -> Examples:
    """Return the tested spots' examples, each after a lesson that saw nothing of its patient."""
    patients = list(dict.fromkeys(spot.patient for spot in tested))
    folds = []
    for fold in range(min(FOLDS, len(patients))):
        left_out = set(patients[fold::FOLDS])
        examples = _examples([spot for spot in tested if spot.patient in left_out])
        rest = [spot for spot in teachers if spot.patient not in left_out]
        if rest:
            examples = examples.after(fit(_examples(rest)))
        folds.append(examples)
    return joined(folds)


def _patient_count(spots: Sequence[MarkedSpot]) -> int:
    return len({spot.patient for spot in spots})


def _examples(spots: Sequence[MarkedSpot]) -> Examples:
    return joined([spot.examples for spot in spots])


def _log_loss(examples: Examples) -> float:
    return _balanced_mean(np.logaddexp(0, -_margins(examples)), examples)


def _accuracy(examples: Examples) -> float:
    return _balanced_mean((_margins(examples) > 0).astype(float), examples)


def _margins(examples: Examples) -> Floats:
    """Return the log-odds of the right answer to whether each is tumour."""
    odds = tumour_odds(examples.odds)
    return np.where(examples.cell_types == CellType.TUMOUR, odds, -odds)


def _balanced_mean(values: Floats, examples: Examples) -> float:
    """Average over the marked cells, with tumour and the rest weighing alike."""
    tumour = examples.cell_types == CellType.TUMOUR
    means = []
    for side in (tumour, ~tumour):
        marked = side & ~examples.is_anchor
        if marked.any():
            means.append(np.average(values[marked], weights=examples.clicks[marked]))
    return float(np.mean(means))
