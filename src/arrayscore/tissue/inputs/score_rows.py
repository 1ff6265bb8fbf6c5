"""Which spot or core a row of a lab's table of scores is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from arrayscore.files.records import Record
from arrayscore.files.rows import plain
from arrayscore.tissue.grid.cores import loose_id, spot_key
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.inputs.score_cells import Scored
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import HER2
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.targets import Target, name_of, targets_of
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.study.log import ISH, NOTE, CoreName

KEY_COLUMNS = {
    "spot": ("position", "image", "file", "filename"),
    "slide": (),
    "block": (),
    "marker": (),
}
_REMEDY = "name spots as spots.csv does, or import a sheet in the map's shape"


@dataclass(frozen=True)
class Subject:
    """A spot's tissue; or, with ``core``, a core of the map and the spot that now shows it."""

    slide_id: int
    spot_id: int | None
    core: CoreName | None = None


Reading = tuple[Subject, Scored]


class SubjectFinder:
    """Looks up the rows of one table among some slides. No two rows may have one subject."""

    def __init__(self, results: Results, slides: Sequence[int]) -> None:
        self._results, self._seen = results, set[object]()
        self._targets = {key: targets_of(results.contents, key, results.places) for key in slides}
        self._spots: dict[str, list[SpotResult]] = defaultdict(list)
        self._cores: dict[tuple[str, str], list[tuple[int, Target]]] = defaultdict(list)
        for own in results.spots.values():
            if own.spot.slide_id in self._targets:
                self._spots[spot_key(own.spot.name)].append(own)
        for key, targets in self._targets.items():
            for target in targets:
                patient = target.core.patient or ""
                prefix = results.prefixes.get(key, "")
                ids = {patient.removeprefix(prefix), prefix + patient.removeprefix(prefix)}
                for name in (("core", target.core.core), *(("patient", text) for text in ids)):
                    self._cores[name[0], loose_id(name[1])].append((key, target))

    def find(self, record: Record, scores: Scored) -> list[Subject]:
        """Return a row's subject, or refuse the row. An ISH result is of all a patient's cores."""
        name = record["spot"] or record["core"] or record["patient"]
        if not name:
            raise record.error(f"names no spot; {_REMEDY}")
        found = self._by_spot(record, scores) if record["spot"] else self._by_core(record)
        if scores.keys() & {HER2, ISH}:
            found = [own for own in found if self._results.markers[own.slide_id].is_her2] or found
        if not found or (len(found) > 1 and (record["spot"] or scores.keys() - {NOTE} != {ISH})):
            cause = f"fits {len(found)} spots" if found else "is no spot of the study"
            raise record.error(f"{name} {cause}; give slide and spot as spots.csv has them")
        if (key := found[0].spot_id or found[0]) in self._seen:
            raise record.error(f"{name} is listed twice; keep one row")
        self._seen.add(key)
        return found

    def _is_on(self, record: Record, key: int) -> bool:
        settings = self._results.slides[key].settings
        names = {"slide": self._results.slide_names[key], "block": settings.block or ""}
        marker = marker_key(record["marker"], record.place("marker"))
        return marker in (None, settings.marker) and all(
            not record[column] or plain(record[column]) == plain(text)
            for column, text in names.items()
        )

    def _by_core(self, record: Record) -> list[Subject]:
        columns = [name for name in ("core", "patient") if record[name]]
        first, *others = (self._cores[name, loose_id(record[name])] for name in columns)
        return [
            self._core(key, target, by_patient=not record["core"])
            for key, target in first
            if self._is_on(record, key) and all((key, target) in other for other in others)
        ]

    def _core(self, key: int, target: Target, *, by_patient: bool) -> Subject:
        return Subject(
            key, target.spot_id, name_of(target, self._targets[key], by_patient=by_patient)
        )

    def _by_spot(self, record: Record, scores: Scored) -> list[Subject]:
        folder, _, name = spot_key(record["spot"]).rpartition("/")
        found = [own for own in self._spots[name] if self._is_on(record, own.spot.slide_id)]
        if scores.keys() & {HER2, ISH}:
            found = [own for own in found if own.marker.is_her2] or found
        found = [own for own in found if own.slide.casefold().endswith(folder)] or found
        subjects = [Subject(own.spot.slide_id, own.spot.id) for own in found]
        if len(found) != 1:
            return subjects
        self._require_same_spot(record, found[0])
        # Without the scan's name beside it, a position with an id is the lab's own, from its map.
        if found[0].spot.position and not record["slide"] and (record["core"] or record["patient"]):
            key = subjects[0].slide_id
            for target in self._targets[key]:
                if target.spot_id == subjects[0].spot_id and target.cell:
                    return [self._core(key, target, by_patient=not record["core"])]
        return subjects

    def _require_same_spot(self, record: Record, own: SpotResult) -> None:
        """A lab's list may name places as the map has them, and not as the scan does."""
        name, core = own.spot.name, own.place.core
        for column, known in (("patient", core.patient), ("core", core.core)):
            spellings = known and map(loose_id, (known, known.split("/")[-1]))
            if record[column] and spellings and loose_id(record[column]) not in spellings:
                raise record.error(f"{name} is {column} {known} in the study; {_REMEDY}")
        if not own.spot.present:
            raise record.error(f"{name} has no tissue in the study; {_REMEDY}")
        lies = self._results.slides[own.spot.slide_id].fit.chosen or "same"
        if not lies.startswith("same") and not any(record[n] for n in ("slide", "patient", "core")):
            raise record.error(
                f"the slide shows the map {in_words(lies)}, so {record['spot']} could be a place "
                "on the map or on the scan; "
                "add the slide or patient column of spots.csv, or import a sheet in the map's shape"
            )
