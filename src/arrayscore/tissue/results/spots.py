"""One spot's result: the machine's answer, its readers' verdict, and its place."""

from dataclasses import dataclass, replace

from arrayscore.tissue.results.answers import disputes, reviewed, with_densities
from arrayscore.tissue.results.patients import PatientResult, Replicate
from arrayscore.tissue.results.places import Place
from arrayscore.tissue.results.verdicts import Verdict, settle, suits
from arrayscore.tissue.score.assessment import Answer, Assessment
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import AS_A_SPOT_HAS_IT, OF_PATIENTS_ONLY, Reason, Why, because
from arrayscore.tissue.study.log import PLACE, Entry
from arrayscore.tissue.study.records import Spot, StoredSlide

PatientKey = tuple[str, str | None]  # with the marker
# Under so many cells the machine scores no spot, so its count is no weight for a reader's score.
MIN_WEIGHT = 10
_ABOUT_REFERRED_SPOTS = (Why.ALL_AWAIT_REVIEW, Why.SPOTS_LEFT_OUT)


@dataclass(frozen=True)
class SpotAssessments:
    """What the machine makes of a spot, before and within the regions that readers drew."""

    machine: Assessment
    measured: Assessment


@dataclass(frozen=True, kw_only=True)
class Section:
    """What the spots of one slide have in common."""

    slide: StoredSlide
    name: str
    marker: Marker
    marker_name: str | None
    stain_warning: Reason | None
    scale_warning: Reason | None


@dataclass(frozen=True, kw_only=True)
class SpotResult:
    """``answer`` is what the tables show: the machine's, the readers' and the place's word."""

    spot: Spot
    slide: str
    block: str | None
    marker: Marker  # with any further scale that a reader or a trained model gave this spot
    place: Place
    machine: Assessment  # before any reader's regions
    measured: Assessment  # within them
    entries: list[Entry]
    verdict: Verdict
    answer: Answer
    replicate: Replicate  # what its patient's score needs of it
    duplicate_of: str | None
    marker_name: str | None  # its marker's key, or a name that keeps unnamed stains apart
    could_clear_patient: bool = False  # she is referred, and a reader's word on it could lift that

    @property
    def refer(self) -> bool:
        """Whether it needs a pathologist, for its own sake or for its patient's."""
        return self.could_clear_patient or (self.answer.refer and not self.awaits_analysis)

    @property
    def patient_key(self) -> PatientKey | None:
        """The patient's result that it belongs to."""
        return (self.place.core.patient, self.marker_name) if self.place.core.patient else None

    @property
    def awaits_analysis(self) -> bool:
        """Whether the machine has yet to look at it, and no reader has scored it meanwhile."""
        return self.replicate.awaits_analysis

    @property
    def excluded_because(self) -> Why | None:
        """Why it does not count in a patient's score."""
        if self.place.core.role == "control":
            return Why.CONTROL
        if self.replicate.excluded_because:
            return self.replicate.excluded_because
        return None if self.patient_key else Why.NO_PATIENT


def spot_result(
    spot: Spot,
    section: Section,
    place: Place,
    assessments: SpotAssessments,
    attached: list[Entry],
    faults: list[Reason],
) -> SpotResult:
    """Work out a spot's result.

    Args:
        spot: The spot.
        section: Its slide.
        place: Its core and patient, after any moves.
        assessments: The machine's answers.
        attached: The entries that count for it, oldest first.
        faults: The doubts that only the whole study shows, such as a duplicate.
    """
    marker = section.marker
    entries = [entry for entry in attached if suits(entry, marker)]
    verdict = settle(entries, marker.status)
    machine = assessments.measured.answer

    doubts = list(faults)
    if section.scale_warning and has_tissue(machine):
        doubts.append(section.scale_warning)
    if len(entries) < len(attached):
        doubts.append(because(Why.OTHER_MARKER))
    if verdict.passed_over and machine.status == "scored" and not verdict.fields:
        doubts.append(because(Why.PASSED_OVER))
    answer = with_densities(reviewed(machine.adding(*doubts), verdict, marker), machine.scores)
    if not verdict.tissue_class:
        answer = _classed_by_map(answer, section.slide, place)
    if place.core.role == "control":  # it has no status to get wrong
        kept = [reason for reason in answer.reasons if reason.why not in OF_PATIENTS_ONLY]
        answer = replace(answer, reasons=tuple(kept))
    answer = answer.adding(
        *_stray_result(spot, marker, answer, verdict),
        *_map_doubts(section.slide, place, answer, entries),
        *_stain_doubts(section, place, answer, verdict),
    )
    if has_tissue(answer):
        answer = answer.adding(*disputes(verdict))
    if place.doubt:
        answer = answer.adding(place.doubt)

    marker = marker.also_taking([*verdict.scores, *answer.scores.mapped])
    shown = marker.shown(answer.scores)
    copies = [fault for fault in faults if fault.why == Why.DUPLICATE]
    return SpotResult(
        spot=spot,
        slide=section.name,
        block=section.slide.settings.block,
        marker=marker,
        place=place,
        machine=assessments.machine,
        measured=assessments.measured,
        entries=entries,
        verdict=verdict,
        answer=answer if shown is answer.scores else replace(answer, scores=shown),
        replicate=Replicate(
            name=spot.name,
            answer=answer,
            read=verdict.has_scores,
            decided=verdict.is_decided,
            needs_tumour=marker.cells == "tumour",
            has_result=marker.has_result(answer.scores),
            read_since_her_result=verdict.scored_since_patient_result,
            weight=_weight(verdict, assessments.measured),
            areas=assessments.measured.areas,
        ),
        duplicate_of=str(copies[0].values[0]) if copies else None,
        marker_name=section.marker_name,
    )


def has_tissue(answer: Answer) -> bool:
    """Say whether there is tissue in a spot."""
    return answer.status in ("scored", "not_scored")


def further_reasons(patient: PatientResult, result: SpotResult) -> list[Reason]:
    """Return those of a patient's reasons that say more than the reasons of this spot of hers."""
    said = {reason.why for reason in result.answer.reasons}
    if result.answer.refer and result.excluded_because:
        said.update(_ABOUT_REFERRED_SPOTS)
    further = []
    for reason in patient.reasons:
        why = AS_A_SPOT_HAS_IT.get(reason.why, reason.why)
        if why not in said:
            said.add(why)
            further.append(reason)
    return further


def _weight(verdict: Verdict, measured: Assessment) -> int | None:
    """Weigh a reader's score by the cells before any teaching, so that marks cannot shift it."""
    count = measured.untaught_cells
    if not verdict.scores or count is None:
        return None
    if verdict.accepted and verdict.accepted.status == "scored":
        return None  # that holds the count which was on screen
    return count if count >= MIN_WEIGHT else 0


def _classed_by_map(answer: Answer, slide: StoredSlide, place: Place) -> Answer:
    """Take the map's word for whether a core's epithelium is the tumour."""
    tissue = slide.array_map.tissues.get(place.core.core) if slide.array_map else None
    if not tissue or answer.status != "scored":
        return answer
    if tissue == "tumour" and answer.tissue_class != "epithelial":
        return answer
    return replace(answer, tissue_class=tissue)


def _stray_result(spot: Spot, marker: Marker, answer: Answer, verdict: Verdict) -> list[Reason]:
    """Question a patient's result that was given on this spot, and is at odds with its score."""
    guideline = marker.headline.guideline
    if not guideline or verdict.scored_since_patient_result:
        return []
    if all(entry.spot_id != spot.id for entry in verdict.of_patient.values()):
        return []
    return guideline.surprises(answer.scores)


def _map_doubts(
    slide: StoredSlide, place: Place, answer: Answer, entries: list[Entry]
) -> list[Reason]:
    """Return the doubts about whose a spot is, unless a reader has said so."""
    was_placed = any(entry.field == PLACE for entry in entries)
    if answer.status == "missing" or was_placed or place.is_taken:
        return []
    core = place.core
    doubts = []
    if core.role == "unassigned" and core.core:
        doubts.append(because(Why.CORE_WITHOUT_PATIENT, core.core))
    elif core.role == "unassigned" and place.row and slide.fit.chosen:
        doubts.append(because(Why.NOT_IN_MAP))
    if core.patient and slide.fit.unlike:
        doubts.append(because(Why.UNLIKE_ITS_BLOCK, slide.fit.unlike))
    if core.patient and slide.fit.unmatched:
        doubts.append(because(Why.NOT_SHOWN_TO_MATCH, slide.fit.unmatched))
    return doubts


def _stain_doubts(section: Section, place: Place, answer: Answer, verdict: Verdict) -> list[Reason]:
    if not section.stain_warning or verdict.has_scores:
        return []
    return [section.stain_warning] if place.core.patient and answer.status == "scored" else []
