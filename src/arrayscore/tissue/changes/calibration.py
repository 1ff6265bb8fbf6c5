"""``tissue calibrate``: fitting a marker's thresholds to the scores that readers typed."""

from dataclasses import replace
from pathlib import Path

from arrayscore.tissue.changes.assessor import derive_taught
from arrayscore.tissue.changes.update import Update, written
from arrayscore.tissue.inputs.marker_choice import choose_marker, set_thresholds
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import scores_from
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score.calibration import ScoredSpot, fit_thresholds
from arrayscore.tissue.score.regions import within_regions
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.store import open_study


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
                cases.append(ScoredSpot(own.place.core.patient or own.spot.identity, cells, given))
        fit = fit_thresholds(cases, now)
        with study.transaction():
            for own_slide in slides if fit.thresholds else ():
                set_thresholds(study, key, own_slide, fit.thresholds)
        return replace(written(study), findings=list(fit.notices))


def _typed(own: SpotResult) -> Scores | None:
    """What was accepted is the machine's own answer, so it cannot calibrate the machine."""
    verdict = settle([entry for entry in own.entries if entry.how != "accepted"], own.marker.status)
    if hides_scores(verdict) or not verdict.scores:
        return None
    return scores_from(verdict.scores, own.marker.status, Scores())
