"""The results of a whole study, which follow its decisions spot by spot."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from arrayscore.tissue.results import names, roster
from arrayscore.tissue.results.answers import reviewed, with_densities
from arrayscore.tissue.results.patients import PatientResult, combine
from arrayscore.tissue.results.pixel_sizes import scale_warnings
from arrayscore.tissue.results.places import Place, arrange
from arrayscore.tissue.results.spots import PatientKey, SpotAssessments, SpotResult
from arrayscore.tissue.results.stain_warnings import stain_warnings
from arrayscore.tissue.results.targets import attach, heirs_of
from arrayscore.tissue.results.verdicts import settle, suits
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Marker, MarkerSettings
from arrayscore.tissue.score.reasons import OF_PATIENTS_ONLY, Reason, Why, because
from arrayscore.tissue.study.log import PLACE, Entry
from arrayscore.tissue.study.records import Contents, Spot, StoredSlide


class Results:
    """``spots`` by id in order of name, and ``patients`` by patient and marker.

    ``detector`` names the way in which this release measures.
    """

    def __init__(
        self, contents: Contents, assessments: Mapping[int, SpotAssessments], detector: str
    ) -> None:
        self.contents, self.slides = contents, contents.slides
        self._assessments = dict(assessments)
        self.slide_names = names.slide_names(self.slides)
        self.prefixes, self.heirs = names.patient_prefixes(self.slides), heirs_of(contents.spots)
        self.take_settings(contents.marker_settings)
        self.marker_names = roster.stain_keys(self.slides, self.slide_names, self.prefixes)
        current = sorted(
            (spot for spot in contents.spots.values() if spot.current),
            key=lambda s: names.natural(f"{self.slide_names[s.slide_id]}/{s.name} {s.stored_path}"),
        )
        self._current = {spot.id: spot for spot in current}
        self._duplicates = names.duplicates(current, self.slide_names)
        self._outdated = self._in_a_mixture(detector)
        self._moves: dict[int, Entry] | None = None
        self.spots: dict[int, SpotResult] = {}
        self.patients: dict[PatientKey, PatientResult] = {}
        self.warnings: dict[int, Reason] = {}
        self.scales: dict[int, Reason] = {}  # the slides whose pixel size looks wrong
        self.follow(contents.log)
        self.check_stains()

    def take_settings(self, settings: dict[str | None, MarkerSettings]) -> None:
        """Take in the markers' settings. Spots follow as they are redone."""
        self.contents = replace(self.contents, marker_settings=settings)
        self.markers = {
            k: self.contents.marker(s.settings.marker, k) for k, s in self.slides.items()
        }

    def marker(self, stain: str | None) -> Marker:
        """Return the marker that a patient's result is for."""
        slide = next((key for key, own in self.marker_names.items() if own == stain), None)
        marker = self.contents.marker(self.slides[slide].settings.marker if slide else stain)
        return marker if marker.key else replace(marker, label=stain or "")

    def check_stains(self) -> None:
        """Look for slides whose stain may have failed, or whose pixel size may be wrong."""
        before, self.warnings = self.warnings, self._stain_warnings()
        self.scales = scale_warnings(self.spots.values(), self.slides)
        slides = {*before, *self.warnings, *self.scales}
        self.redo([key for key, spot in self._current.items() if spot.slide_id in slides])

    def reassess(self, assessments: Mapping[int, SpotAssessments]) -> None:
        """Take in new assessments of some spots, as after a region or teaching."""
        self._assessments.update(assessments)
        self.redo(list(assessments))

    def follow(self, log: list[Entry]) -> None:
        """Take in a longer log, or one in which an action was undone."""
        self.log = log
        moves = {
            key: entry
            for entry in log
            if entry.field == PLACE and not entry.undone
            for key in self.heirs[entry.spot_id or 0]
        }
        if rearranged := moves != self._moves:
            self._moves, self.places = (
                moves,
                arrange(self._current, moves, self.heirs, self.prefixes),
            )
            self._enrol()
        self._entries, self.stranded = attach(self.contents, log, self.heirs, self.places)
        self.redo(
            [
                key
                for key in self._current
                if not (old := self.spots.get(key))
                or old.entries != self._entries.get(key, [])
                or (rearranged and old.place != self.places[key])
            ]
        )
        if rearranged:
            self.patients = {key: self._patient(key) for key in self._doubts}

    def tally(self) -> Counter[str]:
        """Count the spots by status, under ``all``, and under ``referred`` if they need a look."""
        answers = (own.answer for own in self.spots.values())
        counts = Counter(key for answer in answers for key in ("all", answer.status))
        return counts + Counter(referred=sum(map(self.needs_a_look, self.spots.values())))

    def needs_a_look(self, own: SpotResult) -> bool:
        """Say whether a spot is referred, or a reader's word on it could clear its patient."""
        if own.answer.refer or not own.patient_key:
            return own.answer.refer
        patient, spot = self.patients[own.patient_key], own.replicate
        wanted = not spot.read or (patient.needs_tumour and not spot.confirmed_tumour)
        return patient.refer and wanted and not spot.excluded_because

    def redo(self, keys: Sequence[int]) -> None:
        """Work out some spots and their patients again, as after teaching."""
        self.spots |= {key: self._spot(self._current[key]) for key in keys}
        for patient in {self.spots[key].patient_key for key in keys}:
            if patient and patient in self.patients:
                self.patients[patient] = self._patient(patient)

    def _enrol(self) -> None:
        self.members: dict[PatientKey, list[int]] = {}
        for key, spot in self._current.items():
            if patient := self.places[key].core.patient:
                self.members.setdefault((patient, self.marker_names[spot.slide_id]), []).append(key)
        self._by_stain = {stain: self.marker(stain) for stain in set(self.marker_names.values())}
        self._cores = roster.mapped_cores(self.slides, self.prefixes, self.marker_names)
        everyone = sorted(
            {*self.members, *self._cores}, key=lambda k: names.natural(f"{k[0]} {k[1]}")
        )
        self._doubts = roster.identity_doubts(
            everyone, self.slides, self.slide_names, self.prefixes, self.marker_names
        )

    def _spot(self, spot: Spot) -> SpotResult:
        marker, place = self.markers[spot.slide_id], self.places[spot.id]
        stored = self._entries.get(spot.id, [])
        entries = [entry for entry in stored if suits(entry, marker)]
        verdict = settle(entries, marker.status)
        machine = self._assessments[spot.id].machine
        measured = self._assessments[spot.id].measured
        has_tissue = measured.answer.status in ("scored", "not_scored")
        faults = self._duplicates.get(spot.id, []) if has_tissue else []
        outdated = [because(Why.OTHER_DETECTOR)] * (spot.id in self._outdated)
        slide = self.slides[spot.slide_id]
        doubts = [*faults, *outdated, *filter(None, [self.scales.get(slide.id)] * has_tissue)]
        doubts += [because(Why.OTHER_MARKER)] * (len(entries) < len(stored))
        if verdict.passed_over and measured.answer.status == "scored" and not verdict.fields:
            doubts.append(because(Why.PASSED_OVER))
        answer = reviewed(measured.answer.adding(*doubts), verdict, marker)
        answer = with_densities(answer, measured.answer.scores)
        answer = answer if verdict.tissue_class else self._as_mapped(answer, slide, place)
        if place.core.role == "control":  # it has no status to get wrong
            kept = tuple(reason for reason in answer.reasons if reason.why not in OF_PATIENTS_ONLY)
            answer = replace(answer, reasons=kept)
        warning = None if verdict.has_scores else self.warnings.get(spot.slide_id)
        return SpotResult(
            spot,
            self.slide_names[spot.slide_id],
            self.slides[spot.slide_id].settings.block,
            marker,
            place,
            machine,
            measured,
            entries,
            verdict,
            answer.adding(*self._place_reasons(spot, place, answer, warning)),
            next((str(fault.values[0]) for fault in faults if fault.why == Why.DUPLICATE), None),
            self.marker_names[spot.slide_id],
        )

    def _as_mapped(self, answer: Answer, slide: StoredSlide, place: Place) -> Answer:
        """Take the map's word for whether a core's epithelium is the tumour."""
        tissue = slide.array_map.tissues.get(place.core.core) if slide.array_map else None
        if (
            tissue
            and answer.status == "scored"
            and (tissue != "tumour" or answer.tissue_class == "epithelial")
        ):
            return replace(answer, tissue_class=tissue)
        return answer

    def _place_reasons(
        self, spot: Spot, place: Place, answer: Answer, warning: Reason | None
    ) -> list[Reason]:
        reasons, core = [], place.core
        taken = place.doubt and place.doubt.why == Why.PLACE_TAKEN
        decided = taken or spot.id in (self._moves or {})
        if core.role == "unassigned" and answer.status != "missing" and not decided:
            if core.core:
                reasons.append(because(Why.CORE_WITHOUT_PATIENT, core.core))
            elif place.row and self.slides[spot.slide_id].fit.chosen:
                reasons.append(because(Why.NOT_IN_MAP))
        unlike = self.slides[spot.slide_id].fit.unlike
        if unlike and core.patient and answer.status != "missing" and not decided:
            reasons.append(because(Why.UNLIKE_ITS_BLOCK, unlike))
        unmatched = getattr(self.slides[spot.slide_id].fit, "unmatched", None)
        if unmatched and core.patient and answer.status != "missing" and not decided:
            reasons.append(because(Why.NOT_SHOWN_TO_MATCH, unmatched))
        if warning and core.patient and answer.status == "scored":
            reasons.append(warning)
        return [*reasons, *filter(None, [place.doubt])]

    def _patient(self, key: PatientKey) -> PatientResult:
        spots, marker = [self.spots[k] for k in self.members.get(key, ())], key[1]
        found = combine(
            [own.replicate for own in spots], self._by_stain[marker], self.contents.combine
        )
        return replace(
            found,
            spots_total=max(found.spots_total, self._cores[key]),
            reasons=(*self._doubts[key], *found.reasons),
            blocks=tuple(sorted({own.block for own in spots if own.block})),
        )

    def _in_a_mixture(self, detector: str) -> set[int]:
        """Find spots measured otherwise than today, where their marker's are not all alike."""
        measured, used = (
            [spot for spot in self._current.values() if spot.measured],
            defaultdict(set),
        )
        for spot in measured:
            used[self.markers[spot.slide_id].key].add(spot.run.detector)
        return {
            spot.id
            for spot in measured
            if spot.run.detector != detector and len(used[self.markers[spot.slide_id].key]) > 1
        }

    def _stain_warnings(self) -> dict[int, Reason]:
        stained = defaultdict(list)
        for own in self.spots.values():
            if own.machine.nuclei:
                stained[own.spot.slide_id].append((own.spot.core, own.machine))
        warnings: dict[int, Reason] = {}
        for marker in dict.fromkeys(self.markers.values()):
            slides = {key: own for key, own in stained.items() if self.markers[key] == marker}
            warnings |= stain_warnings(slides, marker)
        return warnings
