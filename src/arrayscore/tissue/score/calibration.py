"""Fitting a marker's thresholds and intervals to the scores that readers gave."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from arrayscore.errors import InputError, Message
from arrayscore.learning.arrays import Floats
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.calling import called, can_call
from arrayscore.tissue.score.counting import graded
from arrayscore.tissue.score.kinds import ScoreKind
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.messages import Notice, Problem
from arrayscore.tissue.score.reader_fit import FEWEST_SPOTS, ReaderFit, Reading, fit_readers
from arrayscore.tissue.score.scales import Scores

# Errors are weighed in levels. For these scores, so many points count as one level.
POINTS_PER_LEVEL = {
    kinds.PERCENT.name: 15,
    kinds.CPS.name: 15,
    kinds.H_SCORE.name: 40,
    kinds.ALLRED.name: 1.5,
}
# These limits are set by judgement.
FEWEST_PATIENTS = 5
LEAST_SPAN = 2  # levels, between the second lowest and the second highest patient
LEAST_SPAN_FOR_INTERVALS = 5  # points, likewise
NOTICEABLE = 0.1  # levels, from which a spot has gained or lost
LEAST_GAIN = 0.1  # levels a spot, by which the error must fall
LEAST_GAIN_SHARE = 0.05  # and the share of it that must go
BORNE_OUT = 0.5  # levels a spot; with a smaller error, thresholds that cannot be bettered are sound
ROUNDING = 1e-9

# The thresholds that are tried: each of these lowest ones, with the higher two times each gain.
LOWEST = (0.04, 0.06, 0.09, 0.12, 0.16, 0.2, 0.25, 0.32, 0.4, 0.5)
GAINS = (1, 0.85, 1.2, 0.7, 1.4, 0.55, 1.7, 0.4, 2.1)
NEAR_BUILT_IN = 0.15  # the density that stands for the network's own call, to order the trials


@dataclass(frozen=True)
class BlindScore:
    """The percent that a reader gave a spot in one blind sitting."""

    reader: str
    percent: float


@dataclass(frozen=True)
class ScoredSpot:
    """A spot with the scores that a reader typed or imported.

    ``measurement`` is as it was taught, and within its regions. Spots with the same ``patient``
    are left out of the fit together. ``weight`` is how many of the study's spots it stands for.
    ``rivals`` are the scores of blind sittings, which count alike and in place of ``given``.
    """

    patient: str
    measurement: Measurement
    given: Scores
    blind: tuple[BlindScore, ...] = ()
    weight: float = 1.0
    rivals: tuple[Scores, ...] = ()


@dataclass(frozen=True)
class MarkerFit:
    """What a calibration offers, and what to tell the reader.

    Attributes:
        thresholds: The best ones, or None if they are no clear gain.
        held_out: With such thresholds: for each patient, those that the others would have chosen.
        bears_out_present: Whether the present thresholds agree with the readers.
        reader_fit: The errors that remain, if enough spots were scored blind.
    """

    thresholds: Thresholds | None
    notices: tuple[Message, ...]
    held_out: dict[str, Thresholds] = field(default_factory=dict)
    bears_out_present: bool = False
    reader_fit: ReaderFit | None = None


def calibrate_marker(spots: Sequence[ScoredSpot], marker: Marker) -> MarkerFit:
    """Fit a marker's thresholds, and then its intervals to the errors that remain.

    Raises
    ------
    InputError
        If the scores are too few or too much alike for either.
    """
    try:
        fit = fit_thresholds(spots, marker)
    except InputError as error:
        if error.message.code is not Problem.SCORES_TOO_ALIKE:
            raise
        span = _span_in_levels(spots, kinds.PERCENT) * _points_per_level(kinds.PERCENT)
        fit = _with_intervals(MarkerFit(None, (Message(Notice.TOO_ALIKE),)), spots, marker)
        if span < LEAST_SPAN_FOR_INTERVALS or not fit.reader_fit:
            raise
        return fit
    return _with_intervals(fit, spots, marker)


def fit_thresholds(spots: Sequence[ScoredSpot], marker: Marker) -> MarkerFit:
    """Find the thresholds that fit best, if they also do better on patients left out of the fit.

    On those, no score may get worse, and more spots must gain than lose.

    Raises
    ------
    InputError
        If too few patients have scores, or if their scores are too much alike.
    """
    compared = [kind for kind in marker.scores if _can_be_compared(kind)]
    spots = [spot for spot in spots if _is_usable(spot, marker, compared)]
    patients = np.array([spot.patient for spot in spots])
    if len(set(patients)) < FEWEST_PATIENTS:
        raise InputError(Problem.TOO_FEW_SCORES, count=len(set(patients)), needed=FEWEST_PATIENTS)
    if not any(_span_in_levels(spots, kind) >= LEAST_SPAN for kind in compared):
        raise InputError(Problem.SCORES_TOO_ALIKE)

    trials = _trials(marker.thresholds)
    errors = np.empty((len(trials), len(spots), len(compared)))
    for row, thresholds in enumerate(trials):
        tried = replace(marker, thresholds=thresholds)
        errors[row] = [_errors(spot, tried, compared) for spot in spots]
    costs = np.nan_to_num(errors / [_points_per_level(kind) for kind in compared])

    # Each spot is judged by the thresholds that the other patients choose.
    choices = {patient: _best(costs[:, patients != patient]) for patient in set(patients)}
    held_out = [choices[patient] for patient in patients], np.arange(len(spots))
    notices = _error_notices(compared, before=errors[0], after=errors[held_out])
    best = trials[_best(costs)]
    if best == marker.thresholds or not _is_clear_gain(before=costs[0], after=costs[held_out]):
        is_sound = bool(costs[0].sum(axis=1).mean() < BORNE_OUT)
        return MarkerFit(None, (*notices, Message(Notice.NO_GAIN)), bears_out_present=is_sound)
    verdict = Message(
        Notice.BEST_THRESHOLDS,
        positive=best.positive or Message(Notice.BUILT_IN_CALL),
        moderate=best.moderate,
        strong=best.strong,
    )
    by_patient = {str(patient): trials[choice] for patient, choice in choices.items()}
    return MarkerFit(best, (*notices, verdict), held_out=by_patient)


def _best(costs: Floats) -> int:
    """Return the cheapest trial that is in no score worse than the first.

    ``costs`` are trials by spots by scores.
    """
    by_score = costs.sum(axis=1)
    is_no_worse = (by_score <= by_score[0] + ROUNDING).all(axis=1)
    return int(np.where(is_no_worse, by_score.sum(axis=1), np.inf).argmin())


def _is_clear_gain(before: Floats, after: Floats) -> bool:
    """Compare two sets of costs, which are spots by scores."""
    gains = before - after
    if (gains.sum(axis=0) < -ROUNDING).any():
        return False
    by_spot = gains.sum(axis=1)
    if (by_spot > NOTICEABLE).sum() <= (by_spot < -NOTICEABLE).sum():
        return False
    return bool(by_spot.mean() >= max(LEAST_GAIN, LEAST_GAIN_SHARE * before.sum(axis=1).mean()))


def _with_intervals(fit: MarkerFit, spots: Sequence[ScoredSpot], marker: Marker) -> MarkerFit:
    """Only blind scores count: at an open desk, a reader types just where she disagrees."""
    if not marker.takes(kinds.PERCENT.name):
        return fit
    readings = []
    for number, spot in enumerate(spots):
        if not spot.blind or not _counts_cells(spot, marker):
            continue
        held_out = replace(marker, thresholds=fit.held_out.get(spot.patient, marker.thresholds))
        scores, _ = graded(called(spot.measurement, held_out), held_out)
        for score in spot.blind:
            reading = Reading(
                spot=number,
                patient=spot.patient,
                reader=score.reader,
                percent=score.percent,
                machine=scores.middle,
                cells=scores.epithelial_nuclei or 0,
                weight=spot.weight,
            )
            readings.append(reading)
    basis = replace(marker, thresholds=fit.thresholds or marker.thresholds).basis
    reader_fit = fit_readers(readings, basis)
    notices = _interval_notices(reader_fit, readings)
    return replace(fit, reader_fit=reader_fit, notices=(*fit.notices, *notices))


def _interval_notices(fit: ReaderFit | None, readings: Sequence[Reading]) -> list[Message]:
    if fit is None:
        count = len({reading.spot for reading in readings})
        return [Message(Notice.TOO_FEW_BLIND, count=count, needed=FEWEST_SPOTS)]
    intervals = np.array([fit.interval(reading.machine, reading.cells) for reading in readings])
    width = float(np.diff(intervals).mean())
    readers = ", ".join(sorted({reading.reader for reading in readings}))
    notices = [Message(Notice.INTERVALS_FITTED, readers=readers, count=fit.spots, width=width)]
    if fit.own_share is not None:
        notices.append(Message(Notice.OWN_SCATTER, share=fit.own_share))
    return notices


def _can_be_compared(kind: ScoreKind) -> bool:
    """Say whether both a reader and the machine give such a score, as a number."""
    return kind.can_be_given and kind.form != "words" and hasattr(Scores, kind.name)


def _is_usable(spot: ScoredSpot, marker: Marker, compared: Sequence[ScoreKind]) -> bool:
    if all(getattr(spot.given, kind.name) is None for kind in compared):
        return False
    return _counts_cells(spot, marker)


def _counts_cells(spot: ScoredSpot, marker: Marker) -> bool:
    if not can_call(spot.measurement, marker):
        return False
    return bool(called(spot.measurement, marker).nuclei.counted.any())


def _points_per_level(kind: ScoreKind) -> float:
    return POINTS_PER_LEVEL.get(kind.name, 1)


def _span_in_levels(spots: Sequence[ScoredSpot], kind: ScoreKind) -> float:
    """Return how far the given scores still range without the lowest and the highest patient."""
    by_patient = defaultdict(list)
    for spot in spots:
        if (score := getattr(spot.given, kind.name)) is not None:
            by_patient[spot.patient].append(score)
    if len(by_patient) < FEWEST_PATIENTS:
        return 0.0
    lowest = sorted(min(scores) for scores in by_patient.values())
    highest = sorted(max(scores) for scores in by_patient.values())
    return float(highest[-2] - lowest[1]) / _points_per_level(kind)


def _trials(present: Thresholds) -> list[Thresholds]:
    """The present thresholds come first, and those near them next, so that they win ties."""
    nearest_first = sorted(LOWEST, key=lambda cut: abs(cut - (present.positive or NEAR_BUILT_IN)))
    trials = [present]
    for positive in (present.positive, *nearest_first):
        for gain in GAINS:
            moderate = round(present.moderate * gain, 3)
            if (positive or 0) <= moderate:
                trials.append(Thresholds(positive, moderate, round(present.strong * gain, 3)))
    return list(dict.fromkeys(trials))


def _errors(spot: ScoredSpot, marker: Marker, compared: Sequence[ScoreKind]) -> list[float]:
    """Return the machine's absolute error in each score, or NaN where the reader gave none."""
    scores, _ = graded(called(spot.measurement, marker), marker)
    errors = []
    for kind in compared:
        given = [getattr(reading, kind.name) for reading in spot.rivals or (spot.given,)]
        sizes = [abs(getattr(scores, kind.name) - score) for score in given if score is not None]
        errors.append(sum(sizes) / len(sizes) if sizes else np.nan)
    return errors


def _error_notices(compared: Sequence[ScoreKind], before: Floats, after: Floats) -> list[Message]:
    """Say how the errors change. They are spots by scores."""
    notices = []
    for column, kind in enumerate(compared):
        given = np.isfinite(before[:, column])
        if given.any():
            notices.append(
                Message(
                    Notice.MEAN_ERROR,
                    score=kind.label,
                    before=float(before[given, column].mean()),
                    after=float(after[given, column].mean()),
                    count=int(given.sum()),
                )
            )
    return notices
