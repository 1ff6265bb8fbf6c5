"""What a study gives a model besides its labels: settings, taught cell types, an earlier model."""

from dataclasses import dataclass, field
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.tissue.changes.live import LiveStudy, open_live
from arrayscore.tissue.inputs.model import TissueModel, load_model
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.results.batches import usual_levels
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.assessment import is_read_as_trained
from arrayscore.tissue.score.markers import MarkerSettings, in_usual_order, marker_of
from arrayscore.tissue.score.protocol import MarkerProtocol, Protocol, portable
from arrayscore.tissue.score.stain_levels import StainLevels
from arrayscore.tissue.score.teaching.lesson import Lesson
from arrayscore.tissue.study.folder import model_copy
from arrayscore.tissue.teach.messages import Notice, Problem

Keys = dict[str | None, str]  # from a marker's key in the study to its key in the model


@dataclass(frozen=True, kw_only=True)
class StudyParts:
    """``earlier`` are the models with classes or a Quickscore that the study was scored with."""

    protocol: Protocol = field(default_factory=Protocol)
    lessons: dict[str, Lesson] = field(default_factory=dict)
    earlier: list[TissueModel] = field(default_factory=list)
    has_marks: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def has_settings(self) -> bool:
        """Whether the study was told anything but its markers' names."""
        combines_otherwise = self.protocol.combine not in (None, "pool")
        return any(
            combines_otherwise or kept.settings != MarkerSettings()
            for kept in self.protocol.markers.values()
        )


def study_parts(folder: Path, marker: str | None) -> StudyParts:
    """Read them for all markers, or for one. An unnamed stain is then taken to be that one."""
    with open_live(folder) as live:
        results = live.results
        keys = _chosen_keys(results, marker)
        lessons = _lessons(live, keys)
        earlier = _earlier_models(live, keys)
    notes: list[str] = [note.message for note in live.lessons.notes()]
    has_marks = bool(notes)
    if names := _slides_apart(results, keys):
        notes.append(Message(Notice.SLIDES_STAY_BEHIND, names=listing(names)))
    for model in earlier:
        if any(lesson.detector != detector() for lesson in model.lessons.values()):
            notes.append(Message(Notice.OLD_LESSONS_STAY_BEHIND))
    detectors = {result.spot.run.detector for result in results.spots.values()}
    protocol = Protocol(
        markers={name: _marker_protocol(results, key) for key, name in keys.items()},
        combine=results.contents.combine,
        detector=min(detectors - {detector()}, default=detector()),
    )
    return StudyParts(
        protocol=protocol,
        lessons=lessons,
        earlier=[model for model in earlier if _has_labels_of(model, keys)],
        has_marks=has_marks,
        notes=notes,
    )


def unused_mappings(model: TissueModel) -> list[Message]:
    """Name the markers whose own settings leave no room for a model's Quickscore."""
    notes = []
    for key, kept in model.protocol.markers.items() if model.protocol else ():
        marker = marker_of(key or None, kept.settings)
        if "a Quickscore" in model.learned_of(key) and not is_read_as_trained(marker):
            notes.append(Message(Notice.MAPPING_UNUSED, marker=marker.label or "The stain"))
    return notes


def _chosen_keys(results: Results, marker: str | None) -> Keys:
    """A marker that came with a model, and has no slide here, goes on into the next model."""
    contents = results.contents
    keys = {slide.settings.marker for slide in contents.slides.values()}
    keys |= {key for key, settings in contents.marker_settings.items() if settings.model}
    if marker is None:
        return {key: key or "" for key in in_usual_order(keys)}
    if marker in keys:
        return {marker: marker}
    return {None: marker} if None in keys else {}


def _marker_protocol(results: Results, key: str | None) -> MarkerProtocol:
    contents = results.contents
    settings = contents.marker_settings.get(key, MarkerSettings())
    slides = [slide for slide in contents.slides.values() if slide.settings.marker == key]
    earlier = contents.marker_protocol(key)
    if not slides and earlier:
        return MarkerProtocol(
            portable(settings), earlier.levels, earlier.pixel_sizes, earlier.chromogen
        )
    # The marker's thresholds were not set for a slide that has its own.
    alike = [slide.id for slide in slides if slide.id not in settings.by_slide]
    stained = {slide_id: results.stained(slide_id) for slide_id in alike}
    levels = usual_levels(stained, results.misplaced) if stained else StainLevels()
    if earlier and settings.thresholds and settings.thresholds == earlier.settings.thresholds:
        levels = earlier.levels  # they were set on those slides, and not on these
    chromogens = {slide.settings.chromogen for slide in slides}
    return MarkerProtocol(
        settings=portable(settings),
        levels=levels,
        pixel_sizes=tuple(sorted({slide.settings.mpp for slide in slides if slide.settings.mpp})),
        chromogen=chromogens.pop() if len(chromogens) == 1 else None,
    )


def _lessons(live: LiveStudy, keys: Keys) -> dict[str, Lesson]:
    results = live.results
    current = [
        result for result in results.spots.values() if result.spot.run.detector == detector()
    ]
    if live.lessons.marks and not current:
        raise InputError(Problem.OLD_MEASUREMENTS, path=live.study.folder.name)
    by_marker = {}
    trained = live.study.trained_lessons()
    for key, name in keys.items():  # for the markers that have no slide here
        model = results.contents.marker_settings.get(key, MarkerSettings()).model
        lesson = trained.get(model or "", {}).get(key or "")
        if lesson and lesson.detector == detector():
            by_marker[name] = lesson
    for result in current:
        weights = live.lessons.weights(result.spot)
        if result.marker.key in keys and weights is not None:
            by_marker[keys[result.marker.key]] = Lesson(detector(), weights.tolist())
    return by_marker


def _earlier_models(live: LiveStudy, keys: Keys) -> list[TissueModel]:
    settings = live.results.contents.marker_settings
    fingerprints = {settings[key].model for key in keys if key in settings}
    return [
        load_model(live.study.folder / model_copy(fingerprint))
        for fingerprint in sorted(filter(None, fingerprints))
    ]


def _has_labels_of(model: TissueModel, keys: Keys) -> bool:
    protocol = model.protocol or Protocol()
    return model.knows_whole_spots and any(map(protocol.has_labels_of, keys))


def _slides_apart(results: Results, keys: Keys) -> list[str]:
    """Name the slides with thresholds or a correction of their own."""
    names = []
    for slide_id, slide in results.slides.items():
        key = slide.settings.marker
        settings = results.contents.marker_settings.get(key, MarkerSettings())
        correction = results.contents.correction(slide_id)
        if key in keys and (slide_id in settings.by_slide or (correction and correction.gain != 1)):
            names.append(results.slide_names[slide_id])
    return names
