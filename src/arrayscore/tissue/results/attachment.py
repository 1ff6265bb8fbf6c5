"""Which spot each entry counts for: by its tissue, by its core, or by its patient."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from arrayscore.tissue.results.names import natural
from arrayscore.tissue.results.roster import Roster
from arrayscore.tissue.results.targets import Target, match_cores
from arrayscore.tissue.results.verdicts import age
from arrayscore.tissue.study.log import PLACE, CoreName, Entry
from arrayscore.tissue.study.records import Contents, Spot


class Attachment:
    """The entries in force, sorted by what they belong to.

    After `read`, the entries of cores and of patients are placed by `find_cores` and
    `find_patients`. Those need calling again only for what has changed.
    """

    def __init__(self, contents: Contents, heirs: Mapping[int, list[int]]) -> None:
        self._spots = contents.spots
        self._slides = contents.slides
        self._heirs = heirs
        self._of_tissue: dict[int, list[Entry]] = {}  # by the first spot that had the pixels
        self._of_cores: dict[int, list[Entry]] = {}  # by slide
        self._of_patients: list[Entry] = []
        self._cores_by_spot: dict[int, dict[int, list[Entry]]] = {}  # by slide, and then by spot
        self._lost_cores: dict[int, list[CoreName]] = {}  # by slide
        self._lost_patients: list[str] = []
        self.by_patient: dict[str, list[Entry]] = {}  # by her id in the tables
        self.moves: dict[int, Entry] = {}  # each current spot's latest

    def read(self, log: Iterable[Entry]) -> None:
        """Sort a whole log."""
        self._of_tissue = defaultdict(list)
        self._of_cores = defaultdict(list)
        self._of_patients = []
        self.moves = {}
        for entry in log:
            if entry.undone:
                continue
            if entry.core and entry.core.patient:
                self._of_patients.append(entry)
            elif entry.core:
                self._of_cores[self.slide_of(entry)].append(entry)
            elif entry.spot_id:
                self._of_tissue[self._spots[entry.spot_id].original_id].append(entry)
                if entry.field == PLACE:
                    self.moves |= dict.fromkeys(self._heirs[entry.spot_id], entry)

    def slide_of(self, entry: Entry) -> int:
        """Return the slide of a core's entry. Spot files change theirs with their settings."""
        return entry.slide_id or self._spots[entry.spot_id or 0].slide_id

    def find_cores(self, slide_id: int, targets: Sequence[Target]) -> None:
        """Give the entries of a slide's cores to the spots that now show those cores."""
        imports: dict[int, dict[CoreName, list[Entry]]] = defaultdict(dict)
        for entry in self._of_cores.get(slide_id, ()):
            assert entry.core
            imports[age(entry)].setdefault(entry.core, []).append(entry)
        by_spot: dict[int, list[Entry]] = defaultdict(list)
        lost = []
        for by_core in imports.values():
            matches = match_cores(list(by_core), targets)
            for core, entries in by_core.items():
                target = matches.get(core)
                if target and target.spot_id:
                    by_spot[target.spot_id] += entries
                else:
                    lost.append(core)
        self._cores_by_spot[slide_id] = by_spot
        self._lost_cores[slide_id] = list(dict.fromkeys(lost))

    def find_patients(self, roster: Roster) -> set[str]:
        """Give patients their own entries. Returns the patients whose entries have changed."""
        before = self.by_patient
        self.by_patient = {}
        self._lost_patients = []
        for entry in self._of_patients:
            assert entry.core and entry.core.patient
            name = entry.core.patient
            # A number that was given in a block that has left says nothing of another block.
            is_known = roster.ids.has_block(name) or self.slide_of(entry) in self._slides
            patient = roster.find(roster.ids.in_study(name), entry.field) if is_known else None
            if patient:
                self.by_patient.setdefault(patient, []).append(entry)
            elif entry.value is not None and roster.ids.has_block(name):
                self._lost_patients.append(roster.ids.in_study(name))
            elif entry.value is not None:
                self._lost_patients.append(f"{name.block}/{name.id}")
        everyone = before.keys() | self.by_patient.keys()
        return {name for name in everyone if before.get(name) != self.by_patient.get(name)}

    def of_spot(self, spot: Spot) -> list[Entry]:
        """Return the entries of a spot's tissue and of its core, in no order."""
        of_core = self._cores_by_spot.get(spot.slide_id, {}).get(spot.id, ())
        return [*self._of_tissue.get(spot.original_id, ()), *of_core]

    def stranded(self, slide_names: Mapping[int, str]) -> list[str]:
        """Name the spots, cores and patients whose entries count for nobody now."""
        names = []
        for original_id in self._of_tissue:
            if not self._heirs[original_id]:
                spot = self._spots[original_id]
                folder = spot.path.stem if spot.position else spot.path.parent.name
                names.append(f"{slide_names.get(spot.slide_id, folder)}/{spot.name}")
        for slide_id, cores in self._lost_cores.items():
            slide = slide_names.get(slide_id, "a removed slide")
            for core in cores:
                names.append(f"core {core.core or '?'} of {slide}")
        names += [f"patient {patient}" for patient in dict.fromkeys(self._lost_patients)]
        return sorted(names, key=natural)
