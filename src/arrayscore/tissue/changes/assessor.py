"""From an open study to its results."""

import hashlib
from collections.abc import Iterable

from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.export.overlay import draw_overlay
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.measure.pictures import OVERLAY
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.regions import regions_by_spot
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.results.targets import heirs_of
from arrayscore.tissue.score.assessment import EMPTY, RULES, Answer, Assessment, assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Why, because
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.folder import picture_stem
from arrayscore.tissue.study.log import Entry
from arrayscore.tissue.study.records import Contents, Spot
from arrayscore.tissue.study.store import Study


def derive(study: Study) -> Results:
    """Return the results. They can follow later decisions while the study stays open."""
    return derive_taught(study)[0]


def derive_taught(study: Study) -> tuple[Results, Lessons]:
    """Return the results, with the lessons that class their cells."""
    with study.transaction():
        contents = study.contents()
        lessons = Lessons(study, contents)
        current = [spot.id for spot in contents.spots.values() if spot.current]
        assessments = assess_spots(study, contents, contents.log, lessons, current)
        return Results(contents, assessments, detector()), lessons


def assess_spots(
    study: Study, contents: Contents, log: list[Entry], lessons: Lessons, spot_ids: Iterable[int]
) -> dict[int, SpotAssessments]:
    """Assess some current spots."""
    regions = regions_by_spot(log, heirs_of(contents.spots))
    assessments = {}
    for spot_id in spot_ids:
        spot = contents.spots[spot_id]
        marker = contents.marker(contents.slides[spot.slide_id].settings.marker, spot.slide_id)
        drawn = regions.get(spot_id, ())
        imported = tuple(region for region in drawn if region.imported)
        machine = measured = _assessed(study, lessons, spot, marker, drawn)
        if imported != drawn:
            machine = _assessed(study, lessons, spot, marker, imported)
        assessments[spot_id] = SpotAssessments(machine=machine, measured=measured)
    return assessments


def _assessed(
    study: Study, lessons: Lessons, spot: Spot, marker: Marker, regions: tuple[Region, ...]
) -> Assessment:
    if not spot.present:
        return Assessment(EMPTY)
    if spot.error:
        return Assessment(Answer("failed", None, (because(Why.FAILED, spot.error),)))
    if not spot.measured:
        return Assessment(Answer("not_scored", None, (because(Why.NOT_ANALYSED),)))
    basis = RULES, spot.run_id, marker, regions, lessons.digest(spot)
    key = hashlib.sha256(repr(basis).encode()).hexdigest()
    overlay = study.folder / (picture_stem(spot.id, spot.run_id) + OVERLAY)
    kept = study.measurements.assessed(spot.id, key)
    if kept and (overlay.exists() or not study.writable):
        return kept
    measurement, findings = study.measurements.get(spot)
    cells = lessons.apply(spot, measurement)
    found = assess(cells, marker, findings, regions, spot.corner)
    if study.writable:
        write_atomically(overlay, draw_overlay(called(cells, marker), marker), durable=False)
        study.measurements.keep_assessment(spot.id, key, found)
    return found
