"""Which spot or core a row of a lab's table of scores is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from arrayscore.files.records import Record
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import loose_id, spot_key
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.inputs.score_cells import Scored
from arrayscore.tissue.inputs.score_messages import Problem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import PATIENT_SCORES
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.targets import Target, core_names
from arrayscore.tissue.score.kinds import KINDS
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.study.log import NOTE, CoreName, PatientName

KEY_COLUMNS = {
    "spot": ("position", "image", "file", "filename"),
    "slide": (),
    "block": (),
    "marker": (),
}


@dataclass(frozen=True)
class Subject:
    """A spot's tissue; or, with ``core``, a core of the map and the spot that now shows it."""

    slide_id: int
    spot_id: int | None
    core: CoreName | None = None
    patient: PatientName | None = None  # whose it is now


Reading = tuple[Subject, Scored]


def core_subject(results: Results, slide_id: int, target: Target, name: CoreName) -> Subject:
    """Return a core of a slide as a subject."""
    patient = None
    if target.spot_id:
        patient = results.places[target.spot_id].patient_name
    elif target.core.patient:
        patient = results.ids.name(target.core.patient, slide_id)
    return Subject(slide_id=slide_id, spot_id=target.spot_id, core=name, patient=patient)


class SubjectFinder:
    """Looks up the rows of one table among some slides. No two rows may have one subject."""

    def __init__(self, results: Results, slide_ids: Sequence[int]) -> None:
        self._results = results
        self._seen: set[int | Subject] = set()
        self._spots: dict[str, list[SpotResult]] = defaultdict(list)
        self._by_core_id: dict[str, list[tuple[int, Target]]] = defaultdict(list)
        self._by_patient_id: dict[str, list[tuple[int, Target]]] = defaultdict(list)
        self._shown_by: dict[int, Target] = {}
        self._core_names: dict[tuple[int, bool], dict[Target, CoreName]] = {}
        chosen = set(slide_ids)
        for result in results.spots.values():
            if result.spot.slide_id in chosen:
                self._spots[spot_key(result.spot.name)].append(result)
        for slide_id in slide_ids:
            self._index_cores(slide_id)

    def find(self, record: Record, values: Scored) -> list[Subject]:
        """Return a row's subject, or refuse the row.

        A row of nothing but a patient's own results, such as ISH, may fit all her cores.
        """
        name = record["spot"] or record["core"] or record["patient"]
        if not name:
            raise record.error(Problem.NAMES_NO_SPOT)
        subjects = self._by_spot(record, values) if record["spot"] else self._by_id(record, values)
        if not subjects:
            columns = [column for column in ("slide", "block", "marker") if record[column]]
            about = listing(f"{column} {record[column]}" for column in columns)
            raise record.error(Problem.UNKNOWN_SPOT, name=f"{name} ({about})" if about else name)
        if len(subjects) > 1:
            self._require_one_patients_result(record, name, subjects, values)
        first = subjects[0].spot_id or subjects[0]
        if first in self._seen:
            raise record.error(Problem.LISTED_TWICE, name=name)
        self._seen.add(first)
        return subjects

    def _index_cores(self, slide_id: int) -> None:
        targets = self._results.targets(slide_id)
        prefix = self._results.prefixes.get(slide_id, "")
        for by_patient in (False, True):
            self._core_names[slide_id, by_patient] = core_names(targets, by_patient=by_patient)
        for target in targets:
            self._by_core_id[loose_id(target.core.core)].append((slide_id, target))
            patient = (target.core.patient or "").removeprefix(prefix)
            for spelling in {loose_id(patient), loose_id(prefix + patient)}:
                self._by_patient_id[spelling].append((slide_id, target))
            if target.spot_id:
                self._shown_by[target.spot_id] = target

    def _require_one_patients_result(
        self, record: Record, name: str, subjects: Sequence[Subject], values: Scored
    ) -> None:
        """Refuse a row that fits several spots, unless all it gives is their one patient's."""
        of_spots = [field for field in values if field not in (*PATIENT_SCORES, NOTE)]
        is_one_patient = len({subject.patient for subject in subjects}) == 1
        if record["spot"] or not is_one_patient or values.keys() == {NOTE}:
            raise record.error(Problem.SEVERAL_SPOTS, name=name, count=len(subjects))
        if of_spots:
            raise record.error(
                Problem.SEVERAL_CORES,
                name=name,
                count=len(subjects),
                spots=listing(map(self._in_words, subjects), 4),
                score=KINDS[of_spots[0]].label if of_spots[0] in KINDS else "class",
            )

    def _in_words(self, subject: Subject) -> str:
        slide = self._results.slide_names[subject.slide_id]
        if not subject.spot_id:
            return f"a core of {slide} that has no tissue"
        return f"{slide}/{self._results.spots[subject.spot_id].spot.name}"

    def _is_on(self, record: Record, slide_id: int) -> bool:
        """Say whether a slide is the one that a row's slide, block and marker name."""
        settings = self._results.slides[slide_id].settings
        if marker_key(record["marker"], record.place("marker")) not in (None, settings.marker):
            return False
        names = {"slide": self._results.slide_names[slide_id], "block": settings.block or ""}
        return all(
            not record[column] or plain(record[column]) == plain(name)
            for column, name in names.items()
        )

    def _could_have(self, slide_id: int, values: Scored) -> bool:
        """Say whether a slide's marker has those of a row's scores that only some markers can."""
        given = [KINDS[name] for name in values if name in KINDS]
        marker = self._results.markers[slide_id]
        return all(kind.suits_any_marker or marker.lists(kind.name) for kind in given)

    def _by_id(self, record: Record, values: Scored) -> list[Subject]:
        of_patient = self._by_patient_id[loose_id(record["patient"])]
        cores = self._by_core_id[loose_id(record["core"])] if record["core"] else of_patient
        subjects = []
        for slide_id, target in cores:
            is_hers = not record["patient"] or (slide_id, target) in of_patient
            if is_hers and self._is_on(record, slide_id):
                subjects.append(self._core(slide_id, target, record))
        likely = [subject for subject in subjects if self._could_have(subject.slide_id, values)]
        return likely or subjects

    def _core(self, slide_id: int, target: Target, record: Record) -> Subject:
        name = self._core_names[slide_id, not record["core"]][target]
        return core_subject(self._results, slide_id, target, name)

    def _by_spot(self, record: Record, values: Scored) -> list[Subject]:
        folder, _, name = spot_key(record["spot"]).rpartition("/")
        spots = [spot for spot in self._spots[name] if self._is_on(record, spot.spot.slide_id)]
        spots = [spot for spot in spots if self._could_have(spot.spot.slide_id, values)] or spots
        spots = [spot for spot in spots if spot.slide.casefold().endswith(folder)] or spots
        if len(spots) == 1:
            result = spots[0]
            self._require_same_spot(record, result)
            # Without the scan's name beside it, a position with an id is from the lab's map.
            is_from_map = not record["slide"] and (record["core"] or record["patient"])
            target = self._shown_by.get(result.spot.id)
            if is_from_map and target and target.cell:
                return [self._core(result.spot.slide_id, target, record)]
        return [
            Subject(result.spot.slide_id, result.spot.id, patient=result.place.patient_name)
            for result in spots
        ]

    def _require_same_spot(self, record: Record, result: SpotResult) -> None:
        """A lab's list may name places as the map has them, and not as the scan does."""
        name = result.spot.name
        core = result.place.core
        for column, known in (("patient", core.patient), ("core", core.core)):
            if not record[column] or not known:
                continue
            if loose_id(record[column]) not in (loose_id(known), loose_id(known.split("/")[-1])):
                raise record.error(Problem.ANOTHER_ID, spot=name, column=column, known=known)
        if not result.spot.present:
            raise record.error(Problem.NO_TISSUE, spot=name)
        lies = self._results.slides[result.spot.slide_id].fit.chosen or "same"
        says_which = record["slide"] or record["patient"] or record["core"]
        if not lies.startswith("same") and not says_which:
            raise record.error(Problem.MAP_OR_SCAN, lies=in_words(lies), spot=record["spot"])
