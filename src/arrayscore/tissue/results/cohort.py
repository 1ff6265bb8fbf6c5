"""The results of a whole study, which follow its decisions spot by spot."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace

from arrayscore.tissue.results import names
from arrayscore.tissue.results.attachment import Attachment
from arrayscore.tissue.results.batches import Comparison, compare, rests_on_strength
from arrayscore.tissue.results.counterstains import pale_spots
from arrayscore.tissue.results.patients import PatientResult, combine
from arrayscore.tissue.results.pixel_sizes import scale_warning
from arrayscore.tissue.results.places import Place, mapped_place, moved_places
from arrayscore.tissue.results.roster import Roster
from arrayscore.tissue.results.spots import (
    PatientKey,
    Section,
    SpotAssessments,
    SpotResult,
    has_tissue,
    spot_result,
)
from arrayscore.tissue.results.stain_warnings import Stained, stain_warnings
from arrayscore.tissue.results.targets import Target, heirs_of, targets_of
from arrayscore.tissue.results.verdicts import JUDGED, age, settle
from arrayscore.tissue.results.waiting import Waiting, could_clear, who_waits
from arrayscore.tissue.score.controls import ControlReading
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.log import PLACE, Entry
from arrayscore.tissue.study.records import Contents, Spot


class Results:
    """Every spot's and every patient's result.

    Args:
        contents: The study, less its measurements.
        assessments: The machine's answers for each current spot, by its id.
        detector: The way in which this release measures.

    Attributes:
        spots: By id, in the order of their names.
        patients: By patient and marker, in that order.
        members: By patient and marker, the ids of her spots.
        attached: By spot, the entries in force that count for it, oldest first. A spot with none
            has no key. A patient's own entry, such as ISH, counts for all her spots of its marker.
        heirs: By any spot ever entered, the current spots that have its pixels.
        places: By spot, its core and patient after any moves.
        markers: By slide, its marker with its thresholds.
        warnings: By slide, why its stain may have failed.
        scales: By slide, why its pixel size may be wrong.
        batches: By slide, how its densities compare with its marker's others, if it has any.
        batch_doubts: By slide, why its strength may read too low or too high.
        outdated: The spots that were measured otherwise than today, unlike others of their marker.
        misplaced: The slides whose cores may not be what their map says.
    """

    def __init__(
        self, contents: Contents, assessments: Mapping[int, SpotAssessments], detector: str
    ) -> None:
        self.contents = contents
        self.slides = contents.slides
        self.slide_names = names.slide_names(self.slides)
        self.heirs = heirs_of(contents.spots)
        self.ids = names.PatientIds(self.slides)
        self.prefixes = self.ids.prefixes
        self.markers = _markers_by_slide(contents)
        self._assessments = dict(assessments)
        self._detector = detector

        current = [spot for spot in contents.spots.values() if spot.current]
        self._on_slide: dict[int, list[Spot]] = {slide_id: [] for slide_id in self.slides}
        current.sort(key=self._order)
        for spot in current:
            self._on_slide[spot.slide_id].append(spot)
        self._duplicates = names.duplicates(current, self.slide_names)
        self.outdated = self._in_a_mixture(current, detector)

        self.places = {spot.id: mapped_place(spot, self.ids) for spot in current}
        self._moved: dict[int, Place] = {}
        self._roster = Roster(contents, self.slide_names, self.ids)
        self.marker_names = self._roster.marker_names
        self.members = self._roster.members
        self._enrol(current)

        self.log: list[Entry] = []
        self.attached: dict[int, list[Entry]] = {}
        self._attachment = Attachment(contents, self.heirs)
        self._attach(contents.log)

        self.warnings: dict[int, Reason] = {}
        self.scales: dict[int, Reason] = {}
        self.batches: dict[int, Comparison] = {}
        self.batch_doubts: dict[int, Reason] = {}
        self.misplaced = {
            slide.id for slide in self.slides.values() if slide.fit.unlike or slide.fit.unmatched
        }
        self._look_at_slides()
        self.spots = {spot.id: self._spot(spot) for spot in current}
        self.patients = {key: self._patient(key) for key in self._roster.everyone}
        for key in self.patients:
            self._refer_spots_of(key)

    def follow(self, log: Sequence[Entry]) -> list[int]:
        """Take in a longer log, or one in which an action was undone or done again.

        Returns the ids of the spots that were worked out again.
        """
        spot_ids, patients = self._attach(log)
        self._redo(spot_ids, patients)
        return spot_ids

    def supposing(self, entries: Sequence[Entry]) -> "Results":
        """Return the results as further classes and scores, given on spots, would make them.

        It shares with these results all that such entries cannot change, so it is quick.
        """
        assert all(entry.field in JUDGED and not entry.core for entry in entries)
        supposed = copy(self)
        supposed.spots = dict(self.spots)
        supposed.patients = dict(self.patients)
        supposed.attached = dict(self.attached)
        supposed._attachment = copy(self._attachment)
        supposed.follow([*self.log, *entries])
        return supposed

    def reassess(self, assessments: Mapping[int, SpotAssessments]) -> None:
        """Take in new assessments of some spots, as after a region or teaching."""
        self._assessments.update(assessments)
        self._redo(assessments, set())

    def check_stains(self) -> None:
        """Look again for slides whose stain may have failed, or whose pixel size may be wrong."""
        before = self._sections
        doubts_before = self._strength_doubts
        self._look_at_slides()
        changed = doubts_before.items() ^ self._strength_doubts.items()
        self._redo({spot_id for spot_id, _ in changed}, set())
        for slide_id, section in self._sections.items():
            warnings = section.stain_warning, section.scale_warning
            if warnings != (before[slide_id].stain_warning, before[slide_id].scale_warning):
                self._redo([spot.id for spot in self._on_slide[slide_id]], set())

    @property
    def stranded(self) -> list[str]:
        """The names of the spots, cores and patients whose decisions are in no table."""
        return self._attachment.stranded(self.slide_names)

    def marker(self, name: str | None) -> Marker:
        """Return the marker that a patient's result is for."""
        marker = self._roster.markers.get(name) or self.contents.marker(name)
        return marker if marker.key else replace(marker, label=name or "")

    def targets(self, slide_id: int) -> list[Target]:
        """Return a slide's cores, each with the spot that now shows it."""
        if slide_id not in self.slides:
            return []
        return targets_of(self.slides[slide_id], self._on_slide[slide_id], self.places)

    def stained(self, slide_id: int) -> Stained:
        """Return a slide's spots as the machine saw them."""
        return [(spot, self._assessments[spot.id].machine) for spot in self._on_slide[slide_id]]

    def waiting(self) -> Waiting:
        """Count who needs a pathologist, and what awaits analysis."""
        return who_waits(self.spots.values(), self.patients)

    def tally(self) -> Counter[str]:
        """Count the spots under ``all`` and by status, or as ``unanalysed``.

        ``referred`` and ``referred_patients`` count who needs a pathologist.
        """
        waiting = self.waiting()
        statuses = (spot.answer.status for spot in self.spots.values() if not spot.awaits_analysis)
        counts = Counter[str](statuses)
        counts["all"] = len(self.spots)
        counts["unanalysed"] = waiting.unanalysed
        counts["referred"] = waiting.spots
        counts["referred_patients"] = len(waiting.patients)
        return counts

    def unreviewed(self) -> "Results":
        """Return the results as they would be if no reader had decided on any spot."""
        assessments = {
            spot_id: SpotAssessments(machine=given.machine, measured=given.machine)
            for spot_id, given in self._assessments.items()
        }
        return Results(replace(self.contents, log=[]), assessments, self._detector)

    def _attach(self, log: Sequence[Entry]) -> tuple[list[int], set[PatientKey]]:
        """Bring the places and `attached` up to date. Returns the spots and patients to redo."""
        changed = _differences(self.log, log)
        self.log = list(log)
        self.contents = replace(self.contents, log=self.log)
        attachment = self._attachment
        attachment.read(self.log)

        moved: set[int] = set()
        patients: set[PatientKey] = set()
        if any(entry.field == PLACE for entry in changed):
            moved, patients = self._rearrange()

        touched = set(moved)
        slide_ids = {self.contents.spots[spot_id].slide_id for spot_id in moved}
        of_patients = bool(moved)
        for entry in changed:
            if entry.core and entry.core.patient:
                of_patients = True
            elif entry.core:
                slide_ids.add(attachment.slide_of(entry))
            elif entry.spot_id:
                touched.update(self.heirs[entry.spot_id])
        for slide_id in slide_ids:
            attachment.find_cores(slide_id, self.targets(slide_id))
            touched.update(spot.id for spot in self._on_slide.get(slide_id, ()))
        if of_patients:
            for patient in attachment.find_patients(self._roster):
                for key in self._roster.alike(patient):
                    patients.add(key)
                    touched.update(self.members.get(key, ()))

        to_redo = set(moved)
        for spot_id in touched:
            entries = self._entries_of(self.contents.spots[spot_id])
            if entries == self.attached.get(spot_id, []):
                continue
            to_redo.add(spot_id)
            if entries:
                self.attached[spot_id] = entries
            else:
                del self.attached[spot_id]
        return sorted(to_redo), patients

    def _entries_of(self, spot: Spot) -> list[Entry]:
        entries = self._attachment.of_spot(spot)
        patient = self.places[spot.id].core.patient
        if patient:
            entries += self._own_entries(patient, self.markers[spot.slide_id])
        return sorted(entries, key=age)

    def _own_entries(self, patient: str, marker: Marker) -> list[Entry]:
        entries = self._attachment.by_patient.get(patient, ())
        return [entry for entry in entries if marker.lists(entry.field)]

    def _enrol(self, spots: Sequence[Spot]) -> None:
        members = defaultdict(list)
        for spot in spots:
            key = self._patient_key(spot.id)
            if key:
                members[key].append(spot.id)
        self._roster.enrol(members)

    def _rearrange(self) -> tuple[set[int], set[PatientKey]]:
        """Follow the moves. Returns the spots whose place has changed, and who is affected."""
        spots = self.contents.spots
        before = self._moved
        self._moved = moved_places(spots, self._attachment.moves, self.heirs, self.ids)
        changed = set()
        patients = set()
        for spot_id in before.keys() | self._moved.keys():
            place = self._moved.get(spot_id) or mapped_place(spots[spot_id], self.ids)
            if place == self.places[spot_id]:
                continue
            changed.add(spot_id)
            old_key = self._patient_key(spot_id)
            self.places[spot_id] = place
            new_key = self._patient_key(spot_id)
            if old_key:
                rest = [member for member in self.members[old_key] if member != spot_id]
                self._roster.set_members(old_key, rest)
                patients.update([old_key, *self._roster.alike(old_key[0])])
            if new_key:
                joined = [*self.members.get(new_key, ()), spot_id]
                joined.sort(key=lambda member: self._order(spots[member]))
                self._roster.set_members(new_key, joined)
                patients.update(self._roster.alike(new_key[0]))
        return changed, patients

    def _redo(self, spot_ids: Iterable[int], patients: set[PatientKey]) -> None:
        for spot_id in spot_ids:
            result = self._spot(self.contents.spots[spot_id])
            self.spots[spot_id] = result
            if result.patient_key:
                patients.add(result.patient_key)
        has_newcomer = any(key not in self.patients for key in patients)
        for key in patients:
            if key in self._roster:
                self.patients[key] = self._patient(key)
                self._refer_spots_of(key)
            else:
                self.patients.pop(key, None)
        if has_newcomer:
            self.patients = {key: self.patients[key] for key in self._roster.everyone}

    def _refer_spots_of(self, key: PatientKey) -> None:
        """Note on each of a patient's spots whether she needs a reader's word on it."""
        patient = self.patients[key]
        for spot_id in self.members.get(key, ()):
            result = self.spots[spot_id]
            is_needed = could_clear(patient, result.replicate)
            if is_needed != result.could_clear_patient:
                self.spots[spot_id] = replace(result, could_clear_patient=is_needed)

    def _spot(self, spot: Spot) -> SpotResult:
        assessments = self._assessments[spot.id]
        faults = []
        if has_tissue(assessments.measured.answer):
            faults += self._duplicates.get(spot.id, [])
        if spot.id in self.outdated:
            faults.append(because(Why.OTHER_DETECTOR))
        section = self._sections[spot.slide_id]
        doubt = self._strength_doubts.get(spot.id)
        if doubt and rests_on_strength(assessments.measured.answer, section.marker):
            faults.append(doubt)
        correction = self.contents.correction(spot.slide_id)
        if correction and correction.gain != 1 and assessments.measured.answer.status == "scored":
            faults.append(because(Why.STAIN_CORRECTED, correction.gain, correction.basis))
        attached = self.attached.get(spot.id, [])
        return spot_result(spot, section, self.places[spot.id], assessments, attached, faults)

    def _patient(self, key: PatientKey) -> PatientResult:
        patient, marker_name = key
        spots = [self.spots[spot_id] for spot_id in self.members.get(key, ())]
        marker = self._roster.markers[marker_name]
        given = settle(self._own_entries(patient, marker), None)
        combined = combine([spot.replicate for spot in spots], marker, self.contents.combine, given)
        for spot in spots:
            if spot.marker.scales != marker.scales and not spot.excluded_because:
                marker = marker.also_taking(kind.name for kind in spot.marker.scores)
        return replace(
            combined,
            spots_total=max(combined.spots_total, self._roster.cores[key]),
            reasons=(*self._roster.doubts(key), *combined.reasons),
            scores=marker.shown(combined.scores),
            blocks=tuple(sorted({spot.block for spot in spots if spot.block})),
        )

    def _patient_key(self, spot_id: int) -> PatientKey | None:
        patient = self.places[spot_id].core.patient
        slide_id = self.contents.spots[spot_id].slide_id
        return (patient, self.marker_names[slide_id]) if patient else None

    def _order(self, spot: Spot) -> tuple[list[str | int], str]:
        return names.natural(f"{self.slide_names[spot.slide_id]}/{spot.name} {spot.stored_path}")

    def _in_a_mixture(self, spots: Sequence[Spot], detector: str) -> set[int]:
        """Find spots measured otherwise than today, where their marker's are not all alike.

        A spot that awaits analysis counts already, so that a preview shows what it will bring.
        """
        measured = [spot for spot in spots if spot.measured]
        todays = [spot for spot in spots if spot.run.detector == detector]
        to_come = [spot for spot in todays if spot.present and not spot.error]
        detectors = defaultdict(set)
        for spot in measured + to_come:
            detectors[self.markers[spot.slide_id].key].add(spot.run.detector)
        mixed = {key for key, used in detectors.items() if len(used) > 1}
        return {
            spot.id
            for spot in measured
            if spot.run.detector != detector and self.markers[spot.slide_id].key in mixed
        }

    def _compare_batches(self) -> None:
        """Compare each measured slide with its marker's others, or with those of its model."""
        by_marker: dict[str | None, dict[int, Stained]] = defaultdict(dict)
        for slide_id, spots in self._on_slide.items():
            if any(spot.measured for spot in spots):
                by_marker[self.marker_names[slide_id]][slide_id] = self.stained(slide_id)
        self.batches = {}
        for name, slides in by_marker.items():
            protocol = self.contents.marker_protocol(self._roster.markers[name].key)
            self.batches |= compare(slides, protocol.levels if protocol else None, self.misplaced)
        self.batch_doubts = {}
        for slide_id, comparison in self.batches.items():
            doubt = comparison.doubt
            if doubt and not self.contents.is_strength_settled(slide_id):
                self.batch_doubts[slide_id] = doubt

    def _doubts_by_spot(self) -> dict[int, Reason]:
        """Find the spots whose strength is in doubt, for their slide's sake or their own."""
        doubts: dict[int, Reason] = {}
        for slide_id in self.slides:
            seen = self.stained(slide_id)
            doubts |= pale_spots(
                {spot.id: machine.counterstain for spot, machine in seen if machine.counterstain}
            )
            if doubt := self.batch_doubts.get(slide_id):
                doubts |= {spot.id: doubt for spot, _ in seen if spot.core.role != "control"}
        return doubts

    def _look_at_slides(self) -> None:
        """Find the warnings about whole slides."""
        self.warnings = {}
        self.scales = {}
        by_marker: dict[str | None, dict[int, Stained]] = defaultdict(dict)
        for slide_id, slide in self.slides.items():
            seen = self.stained(slide_id)
            by_marker[slide.settings.marker][slide_id] = seen
            warning = scale_warning(seen, slide.settings)
            if warning:
                self.scales[slide_id] = warning
        for key, slides in by_marker.items():
            self.warnings |= stain_warnings(slides, self.contents.marker(key), self.misplaced)
        self._compare_batches()
        self._strength_doubts = self._doubts_by_spot()
        for slide_id, controls in self.contents.controls.items():
            if controls.have_failed:
                self.warnings[slide_id] = because(Why.CONTROLS_FAILED)
        self._sections = {
            slide_id: Section(
                slide=slide,
                name=self.slide_names[slide_id],
                marker=self.markers[slide_id],
                marker_name=self.marker_names[slide_id],
                stain_warning=self.warnings.get(slide_id),
                scale_warning=self.scales.get(slide_id),
            )
            for slide_id, slide in self.slides.items()
        }


def _markers_by_slide(contents: Contents) -> dict[int, Marker]:
    """Slides with the same thresholds share one marker, and all that it has worked out."""
    shared: dict[tuple[Marker, Thresholds, bool, ControlReading], Marker] = {}
    markers = {}
    for slide_id, slide in contents.slides.items():
        marker = contents.marker(slide.settings.marker, slide_id)
        # Markers are equal whatever their thresholds.
        key = marker, marker.thresholds, marker.is_calibrated, marker.controls
        markers[slide_id] = shared.setdefault(key, marker)
    return markers


def _differences(old: Sequence[Entry], new: Sequence[Entry]) -> list[Entry]:
    """Return the entries that stand in only one of two logs, or that stand otherwise."""
    changed = []
    for before, after in zip(old, new, strict=False):
        if before is not after and before != after:
            changed += [before, after]
    shared = min(len(old), len(new))
    return [*changed, *old[shared:], *new[shared:]]
