"""One spot's result."""

from dataclasses import dataclass
from functools import cached_property

from arrayscore.tissue.results.patients import Replicate
from arrayscore.tissue.results.places import Place
from arrayscore.tissue.results.verdicts import Verdict
from arrayscore.tissue.score.assessment import Answer, Assessment
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Why
from arrayscore.tissue.study.log import Entry
from arrayscore.tissue.study.records import Spot

PatientKey = tuple[str, str | None]  # with the marker


@dataclass(frozen=True)
class SpotAssessments:
    """What the machine makes of a spot, before and within the regions that readers drew."""

    machine: Assessment
    measured: Assessment


@dataclass(frozen=True)
class SpotResult:
    """``answer`` is what the tables show: the machine's, the readers' and the place's word."""

    spot: Spot
    slide: str
    block: str | None
    marker: Marker
    place: Place
    machine: Assessment  # before any reader's regions
    measured: Assessment  # within them
    entries: list[Entry]
    verdict: Verdict
    answer: Answer
    duplicate_of: str | None
    marker_name: str | None  # its marker's key, or a name that keeps unnamed stains apart

    @property
    def patient_key(self) -> PatientKey | None:
        """The patient's result that it belongs to."""
        return (self.place.core.patient, self.marker_name) if self.place.core.patient else None

    @cached_property
    def replicate(self) -> Replicate:
        """What its patient's score needs of it."""
        verdict = self.verdict
        return Replicate(
            self.spot.name,
            self.answer,
            verdict.has_scores,
            bool(verdict.fields),
            self.marker.cells == "tumour",
        )

    @property
    def excluded_because(self) -> Why | None:
        """Why it does not count in a patient's score."""
        if self.place.core.role == "control":
            return Why.CONTROL
        return self.replicate.excluded_because or (None if self.patient_key else Why.NO_PATIENT)
