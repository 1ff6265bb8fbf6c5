"""``tissue calibrate``: fitting a marker's thresholds to the scores that readers typed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.learning.arrays import Floats
from arrayscore.tissue.changes.assessor import derive_taught
from arrayscore.tissue.changes.update import Update, written
from arrayscore.tissue.inputs.marker_choice import choose_marker, set_thresholds
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import scores_from
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score.calling import called, can_call
from arrayscore.tissue.score.her2 import her2_levels
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.regions import within_regions
from arrayscore.tissue.score.scales import Scores, clinical_scores
from arrayscore.tissue.study.store import open_study

FEWEST, MOST_CELLS = 5, 3000
LOWEST = (0.04, 0.06, 0.09, 0.12, 0.16, 0.2, 0.25, 0.32, 0.4, 0.5)
GAINS = (1, 0.85, 1.2, 0.7, 1.4, 0.55, 1.7, 0.4, 2.1)  # of the two higher cuts
# Each score's name in messages, and the error in it that counts as much as one level.
_SCORES = {
    "her2_score": ("HER2 score", 1),
    "percent_positive": ("percent positive", 15),
    "h_score": ("H-score", 40),
    "allred": ("Allred score", 1.5),
    "quickscore_proportion": ("Quickscore proportion", 1),
    "quickscore_strength": ("strength", 1),
}


def calibrate(folder: Path, marker: str | None = None, slide: str | None = None) -> Update:
    """Set the thresholds that fit best, if they also do better on patients left out of the fit."""
    with open_study(folder) as study:
        key, slides = choose_marker(study, marker, slide)
        results, lessons = derive_taught(study)
        now, cases = results.contents.marker(key, slides[0] or 0), []
        for own in results.spots.values():
            wanted = (
                own.spot.slide_id in slides
                if slide
                else own.marker == now and own.marker.thresholds == now.thresholds
            )
            if wanted and own.spot.measured and (given := _typed(own)):
                cells = lessons.apply(own.spot, study.measurements.get(own.spot)[0])
                cells = within_regions(cells, own.verdict.regions, own.spot.corner)
                if can_call(cells, now) and called(cells, now).nuclei.epithelial.any():
                    cases.append((own.place.core.patient or own.spot.identity, cells, given))
        owners = np.array([owner for owner, _, _ in cases])
        if len(set(owners)) < FEWEST:
            raise InputError(
                f"{folder}: has typed or imported scores for {len(set(owners))} patient(s) of this "
                f"marker, and {FEWEST} are needed; score more spots, from negative to strong, "
                "or give --slide for a slide that has its own thresholds"
            )
        choices = _choices(now.thresholds)
        errors = np.array(
            [[_errors(c, g, replace(now, thresholds=t)) for _, c, g in cases] for t in choices]
        )
        lines, best = _verdict(errors, owners, choices)
        with study.transaction():
            for own_slide in slides if best else ():
                set_thresholds(study, key, own_slide, best)
        return replace(written(study), findings=lines)


def _typed(own: SpotResult) -> Scores | None:
    """What was accepted is the machine's own answer, so it cannot calibrate the machine."""
    verdict = settle([entry for entry in own.entries if entry.how != "accepted"], own.marker.status)
    if hides_scores(verdict) or not verdict.scores:
        return None
    return scores_from(verdict.scores, own.marker.status, Scores())


def _choices(now: Thresholds) -> list[Thresholds]:
    """The present thresholds come first, and those near them next, so that they win ties."""
    lowest = [now.positive, *sorted(LOWEST, key=lambda cut: abs(cut - (now.positive or 0.15)))]
    return [
        Thresholds(low, round(now.moderate * gain, 3), round(now.strong * gain, 3))
        for low, gain in product(lowest, GAINS)
        if (low or 0) <= now.moderate * gain
    ]


def _errors(spot: Measurement, given: Scores, marker: Marker) -> list[float]:
    cells, cuts = called(spot, marker).nuclei, marker.thresholds
    cells = cells[cells.epithelial][:: len(cells) // MOST_CELLS + 1]
    dab = cells.dab[cells.positive].to_numpy()
    found = clinical_scores(dab, max(len(cells), 1), None, (cuts.moderate, cuts.strong))
    found = replace(found, her2_score=her2_levels(cells, cuts)[0] if marker.is_her2 else None)
    pairs = ((getattr(found, name), getattr(given, name)) for name in _SCORES)
    return [np.nan if None in pair else abs(pair[0] - pair[1]) for pair in pairs]


def _verdict(
    errors: Floats, owners: np.ndarray, choices: Sequence[Thresholds]
) -> tuple[list[str], Thresholds | None]:
    """Judge ``errors``, of choices by spots by scores, leaving one patient out at a time."""
    costs = np.nansum(errors / [unit for _, unit in _SCORES.values()], axis=2)
    picks = [int(costs[:, owners != owner].sum(axis=1).argmin()) for owner in owners]
    spots = np.arange(len(owners))
    lines = [
        f"Mean error of the {name}: {np.nanmean(before):.2f} before, and {np.nanmean(after):.2f} "
        f"after, on {np.isfinite(before).sum()} spots that were each left out of the fit."
        for (name, _), before, after in zip(
            _SCORES.values(), errors[0].T, errors[picks, spots].T, strict=True
        )
        if np.isfinite(before).any()
    ]
    if costs[picks, spots].sum() >= 0.95 * costs[0].sum():
        return [*lines, "That is no clear gain, so the thresholds stay as they were."], None
    best = choices[int(costs.sum(axis=1).argmin())]
    cuts = f"{best.positive or 'the built-in call'}, {best.moderate} and {best.strong}"
    return [
        *lines,
        f"The thresholds are now {cuts}. To undo it, run 'tissue report --threshold default' "
        "with the same --marker or --slide.",
    ], best
