"""A side of a comparison, and its cases."""

from dataclasses import dataclass, field

from arrayscore.tissue.inputs.score_cells import Scored
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import MISPLACED, has_any
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.records import Sample


@dataclass(frozen=True, kw_only=True)
class Case:
    """One spot as one side saw it. A name that the side does not know is empty."""

    slide: str
    block: str
    marker: str
    spot: str
    patient: str
    spot_id: int = 0  # in its study
    tissue_class: str | None = None
    given: Scored = field(default_factory=dict)  # the scores as a person wrote them
    scores: Scores | None = None  # with all that follows from them; a table's come with its pair
    nuclei: int | None = None
    referred: bool = False  # by the machine
    is_held_out: bool = False  # the machine's answer is by a calibration without its patient
    was_marked: bool = False  # likewise, it is by teaching without its patient's marks
    counts_for_patient: bool = True  # as far as its image and its place go


@dataclass(frozen=True, kw_only=True)
class Side:
    """A table, the machine's results in a study, or a reader's."""

    name: str
    cases: list[Case]
    notes: list[str] = field(default_factory=list)
    markers: dict[str, Marker] = field(default_factory=dict)  # a study's, by key
    combine: str | None = None  # how a study combines a patient's spots
    results: Results | None = None  # a study's, as are its blind samples
    samples: list[Sample] = field(default_factory=list)
    about: str = ""  # what it is, in full


def study_case(result: SpotResult, tissue_class: str | None, answer: Answer) -> Case:
    """Return a study's spot, with the class and the answer that one side gave it."""
    return Case(
        slide=result.slide,
        block=result.block or "",
        marker=result.marker.key or "",
        spot=result.spot.name,
        patient=result.place.core.patient or "",
        spot_id=result.spot.id,
        tissue_class=tissue_class,
        scores=answer.scores if answer.status == "scored" else None,
        nuclei=result.measured.answer.scores.epithelial_nuclei,
        counts_for_patient=not has_any(result.answer.reasons, *MISPLACED),
    )
