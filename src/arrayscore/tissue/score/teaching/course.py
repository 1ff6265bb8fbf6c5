"""Whose marks teach each marker, and how well that does on spots that were held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.lesson import Examples, Floats, fit, joined
from arrayscore.tissue.score.teaching.marks import TUMOUR

FOLDS = 4
WORSE = 0.03  # a loss of accuracy that is worth a warning


@dataclass(frozen=True)
class MarkedSpot:
    """One spot's examples. Spots with the same ``owner`` are held out together."""

    marker: Marker
    owner: str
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


def plan(marked: Sequence[MarkedSpot], markers: Sequence[Marker]) -> Mapping[str | None, Course]:
    """Return a course for each marker that the marks can teach."""
    courses = {marker.key: _course(marked, marker) for marker in markers}
    return {key: course for key, course in courses.items() if course}


def _course(marked: Sequence[MarkedSpot], marker: Marker) -> Course | None:
    """Stains of the same part of the cell look alike, and share marks until tests say otherwise."""
    own = [spot for spot in marked if spot.marker.key == marker.key]
    alike = [spot for spot in marked if spot.marker.stain == marker.stain]
    if not alike:
        return None
    choices = list({len(spots): spots for spots in (alike, own, list(marked))}.values())
    best, untaught, held_out = alike, None, None
    if own and len({spot.owner for spot in marked}) > 1:
        trials = [_held_out(spots, own) for spots in choices]
        index = int(np.argmin([_measure(trial)[0] for trial in trials]))
        best = choices[index]
        if len({spot.owner for spot in best}) > 1:
            untaught = _measure(joined([spot.examples for spot in own]))[1]
            held_out = _measure(trials[index])[1]
    labels = tuple(dict.fromkeys(spot.marker.label for spot in best))
    return Course(_fit(best), labels, len(own), untaught, held_out)


def _fit(spots: Sequence[MarkedSpot]) -> Floats:
    return fit(joined([spot.examples for spot in spots]))


def _held_out(teachers: Sequence[MarkedSpot], tested: Sequence[MarkedSpot]) -> Examples:
    """Return the tested spots' examples, each after a lesson that saw nothing of its owner."""
    owners, parts = list(dict.fromkeys(spot.owner for spot in tested)), []
    for fold in range(min(FOLDS, len(owners))):
        left_out = set(owners[fold::FOLDS])
        examples = joined([spot.examples for spot in tested if spot.owner in left_out])
        rest = [spot for spot in teachers if spot.owner not in left_out]
        parts.append(examples.after(_fit(rest)) if rest else examples)
    return joined(parts)


def _measure(examples: Examples) -> tuple[float, float]:
    """Return the log loss and the accuracy on marks, with tumour and the rest weighing alike."""
    tumour, odds = examples.cells == TUMOUR, np.minimum(examples.odds[:, 0], -examples.odds[:, 1])
    margins = np.where(tumour, odds, -odds)
    values = np.column_stack([np.logaddexp(0, -margins), margins > 0])
    sides = [own for side in (tumour, ~tumour) if (own := side & ~examples.anchor).any()]
    means = [np.average(values[own], 0, examples.weights[own]) for own in sides]
    loss, accuracy = np.mean(means, axis=0)
    return float(loss), float(accuracy)
