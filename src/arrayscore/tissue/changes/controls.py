"""Reading the controls whose score a slide's map gives."""

import hashlib
from collections import defaultdict
from dataclasses import replace

from arrayscore.tissue.changes.assessor import AssessmentCache
from arrayscore.tissue.score import membranes
from arrayscore.tissue.score.assessment import RULES, Assessment, assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.controls import Control, known_level, read_controls
from arrayscore.tissue.score.markers import MARKERS, Marker
from arrayscore.tissue.score.reasons import FAULTS, Why, has_any
from arrayscore.tissue.study.records import Contents, Spot
from arrayscore.tissue.study.store import Study


def with_controls(study: Study, contents: Contents, cache: AssessmentCache) -> Contents:
    """Return a study's contents with what each slide's controls say of its stain."""
    markers = _markers_to_check(contents)
    by_slide = defaultdict(list)
    for spot in contents.spots.values():
        is_control = spot.current and spot.core.role == "control"
        if not is_control or spot.slide_id not in markers or not spot.measured:
            continue
        marker = markers[spot.slide_id]
        others = [key for key in MARKERS if key and key != marker.key]
        level = known_level(spot.core.core, [marker.key or "", *marker.other_names], others)
        if level is None:
            continue
        if level_gains := _assess(study, spot, marker, cache).level_gains:
            by_slide[spot.slide_id].append(Control(level, level_gains))
    readings = {
        slide_id: read_controls(controls, is_calibrated=markers[slide_id].is_calibrated)
        for slide_id, controls in by_slide.items()
    }
    return replace(contents, controls=readings)


def _markers_to_check(contents: Contents) -> dict[int, Marker]:
    """Leave out slides with thresholds of their own, or whose cores may not be as the map says."""
    markers = {}
    for slide in contents.slides.values():
        marker = contents.marker(slide.settings.marker)
        settings = contents.marker_settings.get(slide.settings.marker)
        has_own_thresholds = settings is not None and slide.id in settings.by_slide
        is_misplaced = slide.fit.problem or slide.fit.unlike or slide.fit.unmatched
        if membranes.applies_to(marker) and not has_own_thresholds and not is_misplaced:
            # A control's known score is by the usual rules, whichever the patients are scored by.
            markers[slide.id] = replace(marker, rules=marker.rule_sets[0])
    return markers


def _assess(study: Study, spot: Spot, marker: Marker, cache: AssessmentCache) -> Assessment:
    """Assess a control as it was measured. One that cannot be relied on gets no gains."""
    key = hashlib.sha256(f"control {RULES} {spot.run_id} {marker}".encode()).hexdigest()
    if known := cache.get(spot.id, key):
        return known
    measurement, _ = study.measurements.get(spot)
    assessment = assess(measurement, marker)
    answer = assessment.answer
    if answer.status == "scored" and not has_any(answer.reasons, *FAULTS, Why.FEW_NUCLEI):
        counted = membranes.counted_membranes(called(measurement, marker), marker)
        assessment = replace(assessment, level_gains=membranes.level_gains(counted, marker))
    cache.add(spot.id, key, assessment)
    return assessment
