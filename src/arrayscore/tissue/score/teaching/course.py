"""Whose marks teach each marker, as judged on that marker's own patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.examples import Examples, joined
from arrayscore.tissue.score.teaching.questions import Floats
from arrayscore.tissue.score.teaching.trials import ACROSS_PATIENTS, trial_of


@dataclass(frozen=True)
class MarkedSpot:
    """One spot's examples. Spots with the same ``patient`` are held out together."""

    marker: Marker
    patient: str
    examples: Examples


@dataclass(frozen=True)
class Course:
    """A marker's lesson. The accuracies are those of its `Trial`."""

    weights: Floats | None  # None if held-out patients showed no gain
    markers: tuple[str, ...]  # the labels of those whose marks it learned from
    untaught: float | None
    held_out: float | None


def plan(marked: Sequence[MarkedSpot]) -> dict[str | None, Course]:
    """Return a course for each marker that has marks, by the marker's key."""
    markers = {spot.marker.key: spot.marker for spot in marked}
    return {marker_key: _course(marked, marker) for marker_key, marker in markers.items()}


def _course(marked: Sequence[MarkedSpot], marker: Marker) -> Course:
    """Try the marker's own marks, those of stains of the same part of the cell, and all."""
    of_marker = [spot for spot in marked if spot.marker.key == marker.key]
    alike = [spot for spot in marked if spot.marker.stain == marker.stain]
    # Each choice holds the one before, so those of one size are the same.
    choices = list({len(spots): spots for spots in (of_marker, alike, marked)}.values())
    numbers = {spot.patient: number for number, spot in enumerate(marked)}
    tested = _by_patient(of_marker, numbers)
    trials = [
        trial_of(_by_patient(teachers, numbers), tested, ACROSS_PATIENTS) for teachers in choices
    ]
    best = int(np.argmax([trial.gain for trial in trials]))
    return Course(
        weights=trials[best].weights if trials[best].gain else None,
        markers=tuple(dict.fromkeys(spot.marker.label for spot in choices[best])),
        untaught=trials[best].untaught,
        held_out=trials[best].held_out,
    )


def _by_patient(spots: Sequence[MarkedSpot], numbers: Mapping[str, int]) -> Examples:
    """Join the spots' examples, with one group for each patient."""
    parts = []
    for spot in spots:
        groups = np.full_like(spot.examples.groups, numbers[spot.patient])
        parts.append(replace(spot.examples, groups=groups))
    return joined(parts)
