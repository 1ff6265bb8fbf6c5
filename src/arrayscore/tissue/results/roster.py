"""The study's patients: which spots are whose, and the doubts about who they are."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping

from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.results.names import PatientIds, natural
from arrayscore.tissue.results.spots import PatientKey
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.records import Contents, StoredSlide


class Roster:
    """Each patient with each of her markers, whether a map holds her or a spot was given to her.

    Attributes:
        marker_names: By slide, its marker's key, or a name that keeps unnamed stains apart.
        markers: By such a name, the marker.
        members: The ids of the spots of each patient that has some.
        cores: How many cores the slides' maps give her. Some were lost, or await a fit.
    """

    def __init__(self, contents: Contents, slide_names: Mapping[int, str], ids: PatientIds) -> None:
        self.ids = ids
        slides = contents.slides
        mapped = {slide_id: _mapped_patients(slide, ids) for slide_id, slide in slides.items()}
        self.marker_names = _marker_names(slides, slide_names, mapped)
        self.markers: dict[str | None, Marker] = {}
        self.members: dict[PatientKey, list[int]] = {}
        self.cores = Counter[PatientKey]()
        self._unsettled: dict[PatientKey, Reason] = {}
        for slide_id, slide in slides.items():
            marker_name = self.marker_names[slide_id]
            if marker_name not in self.markers:
                self.markers[marker_name] = contents.marker(slide.settings.marker)
            for patient in mapped[slide_id]:
                # A folder need not hold all the spots that its map names.
                self.cores[patient, marker_name] += 1 if slide.fingerprint else 0
                if slide.fit.problem:
                    unsettled = because(Why.MAP_NOT_SETTLED, slide_names[slide_id])
                    self._unsettled[patient, marker_name] = unsettled
        self._shared_cores = _shared_cores(slides)
        self._by_loose_id: dict[str, list[PatientKey]] = defaultdict(list)
        for key in self.cores:
            self._by_loose_id[loose_id(key[0])].append(key)
        self.everyone = sorted(self.cores, key=_order)

    def __contains__(self, key: PatientKey) -> bool:
        return key in self.members or key in self.cores

    def enrol(self, members: Mapping[PatientKey, list[int]]) -> None:
        """Give all patients their spots at the start, which `set_members` would do slowly."""
        newcomers = [key for key in members if key not in self]
        self.members.update(members)
        for key in newcomers:
            self._by_loose_id[loose_id(key[0])].append(key)
        self.everyone = sorted([*self.everyone, *newcomers], key=_order)

    def set_members(self, key: PatientKey, spot_ids: list[int]) -> None:
        """Say which spots a patient has. One that no map holds leaves with her last spot."""
        was_listed = key in self
        if spot_ids:
            self.members[key] = spot_ids
        else:
            self.members.pop(key, None)
        if key in self and not was_listed:
            insort(self.everyone, key, key=_order)
            self._by_loose_id[loose_id(key[0])].append(key)
        elif was_listed and key not in self:
            self.everyone.remove(key)
            self._by_loose_id[loose_id(key[0])].remove(key)

    def alike(self, patient: str) -> list[PatientKey]:
        """Return the results of a patient, and of any whose id is spelt nearly as hers."""
        return self._by_loose_id.get(loose_id(patient), [])

    def find(self, patient: str, score: str) -> str | None:
        """Return the id of the patient with such a score, even if its spelling was mended."""
        spellings = {
            name for name, marker in self.alike(patient) if self.markers[marker].lists(score)
        }
        if patient in spellings:
            return patient
        is_another = any(name == patient for name, _ in self.alike(patient))
        return spellings.pop() if len(spellings) == 1 and not is_another else None

    def doubts(self, key: PatientKey) -> list[Reason]:
        """Return why a patient's spots may not all be there, or not all be hers."""
        patient = key[0]
        doubts = []
        if key in self._unsettled:
            doubts.append(self._unsettled[key])
        if patient in self._shared_cores:
            doubts.append(self._shared_cores[patient])
        others = {name for name, _ in self.alike(patient) if name != patient}
        if others:
            doubts.append(because(Why.SIMILAR_ID, *sorted(others)))
        return doubts


def _order(key: PatientKey) -> tuple[list[str | int], str]:
    return natural(f"{key[0]} {key[1]}")


def _mapped_patients(slide: StoredSlide, ids: PatientIds) -> list[str]:
    """Return the patient of each core in a slide's map."""
    cores = slide.array_map.cores if slide.array_map else []
    prefix = ids.prefixes.get(slide.id, "")
    return [prefix + core.patient for core in cores if core.patient]


def _marker_names(
    slides: Mapping[int, StoredSlide],
    slide_names: Mapping[int, str],
    mapped: Mapping[int, list[str]],
) -> dict[int, str | None]:
    """Return each slide's marker. Unnamed stains that share a patient stay apart."""
    names = {slide_id: slide.settings.marker for slide_id, slide in slides.items()}
    unnamed = [slide for slide in slides.values() if not slide.settings.marker]
    slides_of_patient = defaultdict(set)
    for slide in unnamed:
        for patient in (*mapped[slide.id], *slide.cases.values()):
            slides_of_patient[patient].add(slide_names[slide.id])
    if any(len(her_slides) > 1 for her_slides in slides_of_patient.values()):
        names |= {slide.id: f"unnamed ({slide_names[slide.id]})" for slide in unnamed}
    return names


def _shared_cores(slides: Mapping[int, StoredSlide]) -> dict[str | None, Reason]:
    """Find patients whose core number stands in two blocks that one table cannot tell apart."""
    blocks_of_core = defaultdict(set)
    for slide in slides.values():
        array_map = slide.array_map
        if array_map and array_map.restarts and array_map.table:
            for core in array_map.cores:
                blocks_of_core[array_map.table, core].add(slide.settings.block or array_map.name)
    return {
        core.patient: because(Why.CORE_IN_SEVERAL_BLOCKS, core.core, len(blocks), table)
        for (table, core), blocks in blocks_of_core.items()
        if len(blocks) > 1
    }
