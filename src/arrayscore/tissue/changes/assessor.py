"""The machine's class and scores for a study's spots, each worked out only once."""

import hashlib
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from arrayscore.tissue.changes.lessons import Lessons, differing
from arrayscore.tissue.images.shapes import Points
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.corrections import corrections_by_spot
from arrayscore.tissue.results.regions import regions_by_spot
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.results.targets import heirs_of
from arrayscore.tissue.score.assessment import EMPTY, RULES, Answer, Assessment, assess
from arrayscore.tissue.score.buried import with_buried_cells
from arrayscore.tissue.score.corrections import Correction, corrected, outcome_of
from arrayscore.tissue.score.findings import NO_FINDINGS, Findings
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.score.reasons import Why, because
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.stain_levels import in_line
from arrayscore.tissue.study.log import Entry
from arrayscore.tissue.study.records import Contents, Spot
from arrayscore.tissue.study.store import Study

SAVED_AT_ONCE = 2000  # assessments in a transaction, which other programs must wait for
REMEMBERED = 100_000  # assessments in memory, which is five times the largest study


class AssessmentCache:
    """Assessments in memory, and behind them those that the store keeps."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._known: dict[tuple[int, str], Assessment] = {}
        self._unsaved: list[tuple[int, str]] = []

    def get(self, spot_id: int, key: str) -> Assessment | None:
        """Return an assessment that was made from what ``key`` stands for."""
        if (spot_id, key) not in self._known:
            for stored_id, stored in self._study.assessments.from_spot(spot_id, key).items():
                self._known[stored_id, key] = stored
        return self._known.get((spot_id, key))

    def add(self, spot_id: int, key: str, assessment: Assessment) -> None:
        """Remember a new assessment. The store gets it only on `save`."""
        if len(self._known) >= REMEMBERED:
            self._known.clear()
            self._unsaved.clear()
        self._known[spot_id, key] = assessment
        self._unsaved.append((spot_id, key))

    def save(self) -> None:
        """Give the store the new assessments."""
        while self._unsaved:
            with self._study.transaction():
                for spot_id, key in self._unsaved[:SAVED_AT_ONCE]:
                    self._study.assessments.keep(spot_id, key, self._known[spot_id, key])
            del self._unsaved[:SAVED_AT_ONCE]


class Assessor:
    """Assesses the spots of one state of a study, under its settings and readers' decisions."""

    def __init__(self, study: Study, contents: Contents, cache: AssessmentCache) -> None:
        self.lessons = Lessons(study, contents)
        self._study = study
        self._spots = contents.spots
        self._cache = cache
        self._heirs = heirs_of(contents.spots)
        self._regions = regions_by_spot(contents.log, self._heirs)
        self._corrections = corrections_by_spot(contents.log, self._heirs)
        self._markers = {
            slide.id: contents.marker(slide.settings.marker, slide.id)
            for slide in contents.slides.values()
        }
        self._protocols = contents.protocols
        self._gains = {slide_id: contents.correction(slide_id) for slide_id in contents.slides}
        self._marker_texts = {
            slide_id: f"{marker!r} {self._gains[slide_id]}"
            for slide_id, marker in self._markers.items()
        }

    def follow(self, log: Sequence[Entry]) -> list[int]:
        """Take in a changed log. Returns the spots whose regions or corrections have changed."""
        regions = regions_by_spot(log, self._heirs)
        corrections = corrections_by_spot(log, self._heirs)
        changed = differing(self._regions, regions) | differing(self._corrections, corrections)
        self._regions = regions
        self._corrections = corrections
        return sorted(changed)

    def corrections(self, spot: Spot) -> tuple[Correction, ...]:
        """Return the corrections in force on a spot, oldest first."""
        return self._corrections.get(spot.id, ())

    def taught_cells(self, spot: Spot) -> Measurement:
        """Load a measured spot's cells, as they were taught and corrected."""
        measurement, _ = self._study.measurements.get(spot)
        return self._cells(spot, measurement, self.corrections(spot))

    def found_cells(self, spot: Spot) -> Measurement:
        """Load a measured spot's cells as the machine finds them, to which corrections apply."""
        measurement, _ = self._study.measurements.get(spot)
        return with_buried_cells(measurement, self._markers[spot.slide_id])

    def usable_findings(self, spot: Spot, findings: Findings) -> Findings:
        """Return as much of what a trained model found as holds for a spot's marker and slide."""
        protocol = self._protocols.get(spot.run.trained or "")
        if protocol and not protocol.has_labels_of(self._markers[spot.slide_id].key):
            return NO_FINDINGS
        correction = self._gains[spot.slide_id]
        if correction and correction.gain != 1:  # its scores were mapped from the old densities
            return findings.class_only()
        return findings

    def deleted_points(self, spot: Spot) -> Points:
        """Return where the cells lay that readers have deleted, in the image's pixels."""
        if not self.corrections(spot):
            return np.zeros((0, 2))
        measurement = self.found_cells(spot)
        outcome = outcome_of(measurement, self.corrections(spot), spot.corner)
        count = len(measurement.nuclei)
        return outcome.points[:count][outcome.deleted[:count]]

    def assess_all(self, spot_ids: Iterable[int]) -> dict[int, SpotAssessments]:
        """Assess current spots, without and with readers' own regions and corrections."""
        assessments = {}
        for spot_id in spot_ids:
            spot = self._spots[spot_id]
            regions = self._regions.get(spot_id, ())
            imported = tuple(region for region in regions if region.imported)
            measured = self._assess(spot, regions, self.corrections(spot))
            machine = measured
            if imported != regions or self.corrections(spot):
                machine = self._assess(spot, imported, ())
            assessments[spot_id] = SpotAssessments(machine=machine, measured=measured)
        return assessments

    def taught_by(self, lessons: Lessons) -> "Assessor":
        """Return an assessor of the same study that has had other teaching."""
        other = copy(self)
        other.lessons = lessons
        return other

    def machine_under(self, spot: Spot, thresholds: Thresholds) -> Answer:
        """Return the machine's own answer for a measured spot, as other thresholds make it."""
        marker = replace(self._markers[spot.slide_id], thresholds=thresholds)
        imported = [region for region in self._regions.get(spot.id, ()) if region.imported]
        measurement, findings = self._study.measurements.get(spot)
        findings = self.usable_findings(spot, findings)
        cells = self._cells(spot, measurement, ())
        return assess(cells, marker, findings, imported, spot.corner).answer

    def key(self, spot: Spot, regions: tuple[Region, ...]) -> str:
        """Return a digest of all that decides a spot's assessment and overlay."""
        return self._key(spot, regions, self.corrections(spot))

    def _key(
        self, spot: Spot, regions: tuple[Region, ...], corrections: tuple[Correction, ...]
    ) -> str:
        marker = self._marker_texts[spot.slide_id]
        lesson = self.lessons.digest(spot)
        basis = f"{RULES} {spot.run_id} {marker} {regions} {corrections} {lesson}"
        return hashlib.sha256(basis.encode()).hexdigest()

    def _cells(
        self, spot: Spot, measurement: Measurement, corrections: tuple[Correction, ...]
    ) -> Measurement:
        marker = self._markers[spot.slide_id]
        measurement = in_line(measurement, self._gains[spot.slide_id])
        taught = with_buried_cells(self.lessons.apply(spot, measurement), marker)
        return corrected(taught, corrections, spot.corner, marker)

    def _assess(
        self, spot: Spot, regions: tuple[Region, ...], corrections: tuple[Correction, ...]
    ) -> Assessment:
        if not spot.present:
            return Assessment(EMPTY)
        if spot.error:
            return Assessment(Answer("failed", None, (because(Why.FAILED, spot.error),)))
        if not spot.measured:
            return Assessment(Answer("not_scored", None, (because(Why.NOT_ANALYSED),)))
        key = self._key(spot, regions, corrections)
        if known := self._cache.get(spot.id, key):
            return known
        measurement, findings = self._study.measurements.get(spot)
        findings = self.usable_findings(spot, findings)
        cells = self._cells(spot, measurement, corrections)
        assessment = assess(cells, self._markers[spot.slide_id], findings, regions, spot.corner)
        self._cache.add(spot.id, key, assessment)
        return assessment
