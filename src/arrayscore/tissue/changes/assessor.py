"""The machine's class and scores for a study's spots, each worked out only once."""

import hashlib
from collections.abc import Iterable, Sequence

from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.regions import regions_by_spot
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.results.targets import heirs_of
from arrayscore.tissue.score.assessment import EMPTY, RULES, Answer, Assessment, assess
from arrayscore.tissue.score.reasons import Why, because
from arrayscore.tissue.score.regions import Region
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
            stored = self._study.assessments.get(spot_id, key)
            if not stored:
                return None
            self._known[spot_id, key] = stored
        return self._known[spot_id, key]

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
    """Assesses the spots of one state of a study, under its settings, marks and regions."""

    def __init__(self, study: Study, contents: Contents, cache: AssessmentCache) -> None:
        self.lessons = Lessons(study, contents)
        self._study = study
        self._spots = contents.spots
        self._cache = cache
        self._heirs = heirs_of(contents.spots)
        self._regions = regions_by_spot(contents.log, self._heirs)
        self._markers = {
            slide.id: contents.marker(slide.settings.marker, slide.id)
            for slide in contents.slides.values()
        }
        self._marker_texts = {slide_id: repr(marker) for slide_id, marker in self._markers.items()}

    def follow_regions(self, log: Sequence[Entry]) -> list[int]:
        """Take in a changed log, and return the ids of the spots whose regions have changed."""
        before = self._regions
        self._regions = regions_by_spot(log, self._heirs)
        return [
            spot_id
            for spot_id in before | self._regions
            if before.get(spot_id) != self._regions.get(spot_id)
        ]

    def taught_cells(self, spot: Spot) -> Measurement:
        """Load a measured spot's cells, with the types that they were taught."""
        measurement, _ = self._study.measurements.get(spot)
        return self.lessons.apply(spot, measurement)

    def assess_all(self, spot_ids: Iterable[int]) -> dict[int, SpotAssessments]:
        """Assess current spots, before and within the regions that readers drew on them."""
        assessments = {}
        for spot_id in spot_ids:
            spot = self._spots[spot_id]
            regions = self._regions.get(spot_id, ())
            imported = tuple(region for region in regions if region.imported)
            measured = self._assess(spot, regions)
            machine = measured if imported == regions else self._assess(spot, imported)
            assessments[spot_id] = SpotAssessments(machine=machine, measured=measured)
        return assessments

    def key(self, spot: Spot, regions: tuple[Region, ...]) -> str:
        """Return a digest of all that decides a spot's assessment and overlay."""
        marker = self._marker_texts[spot.slide_id]
        basis = f"{RULES} {spot.run_id} {marker} {regions} {self.lessons.digest(spot)}"
        return hashlib.sha256(basis.encode()).hexdigest()

    def _assess(self, spot: Spot, regions: tuple[Region, ...]) -> Assessment:
        if not spot.present:
            return Assessment(EMPTY)
        if spot.error:
            return Assessment(Answer("failed", None, (because(Why.FAILED, spot.error),)))
        if not spot.measured:
            return Assessment(Answer("not_scored", None, (because(Why.NOT_ANALYSED),)))
        key = self.key(spot, regions)
        if known := self._cache.get(spot.id, key):
            return known
        measurement, findings = self._study.measurements.get(spot)
        cells = self.lessons.apply(spot, measurement)
        assessment = assess(cells, self._markers[spot.slide_id], findings, regions, spot.corner)
        self._cache.add(spot.id, key, assessment)
        return assessment
