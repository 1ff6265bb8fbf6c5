"""Which trained model scores each scan. The study keeps a copy of each one that it uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.score.protocol import Protocol
from arrayscore.tissue.study.folder import model_copy
from arrayscore.tissue.study.store import Study

if TYPE_CHECKING:
    from arrayscore.tissue.inputs.model import TissueModel

BUILT_IN = "none"  # in place of a model: drop the trained one
SAME_SCANNER = 0.15  # the share by which pixel sizes may differ; one worked out from spots is rough


@dataclass(frozen=True)
class ChosenModel:
    """A model's file, read."""

    path: Path
    fingerprint: str
    model: "TissueModel"

    @property
    def protocol(self) -> Protocol:
        """An older model's is empty."""
        return self.model.protocol or Protocol()


def choose_model(path: Path | None) -> ChosenModel | None:
    """Read the model that a command names, if it names a file."""
    if not path or (str(path).casefold() == BUILT_IN and not path.exists()):
        return None
    model = _load(path)
    return ChosenModel(path=path, fingerprint=fingerprint(path), model=model)


def with_models(
    scans: Sequence[Scan], chosen: ChosenModel | None, study: Study, *, drops: bool
) -> tuple[list[Scan], list[Message]]:
    """Give each scan the chosen model, or none if it ``drops`` that, or else its earlier one."""
    if drops:
        return list(scans), []
    if not chosen:
        return _with_earlier_models(scans, study)
    given = []
    notices = _parts_left_out(chosen.model) + _about_its_age(chosen)
    for scan in scans:
        named = _with_chromogen(_with_marker(scan, chosen), chosen.protocol)
        given.append(_with_model(named, chosen.fingerprint, chosen.model))
        notices += _unlike_its_slides(named, chosen)
    return given, list(dict.fromkeys(notices))


def _load(path: Path) -> "TissueModel":
    from arrayscore.tissue.inputs.model import load_model  # slow, and most runs have no model

    return load_model(path)


def _with_model(scan: Scan, digest: str, model: "TissueModel") -> Scan:
    """Settings alone need no image, so a model with nothing else causes no second analysis."""
    is_as_before = scan.before is not None and scan.before.model == digest
    if is_as_before or model.learned_of(scan.settings.marker):
        return replace(scan, model=digest)
    return scan


def _with_earlier_models(scans: Sequence[Scan], study: Study) -> tuple[list[Scan], list[Message]]:
    markers = study.marker_settings()
    models: dict[str, TissueModel] = {}
    given = []
    notices = []
    for scan in scans:
        digest = _earlier_model(scan, markers)
        if digest and digest not in models:
            path = study.folder / model_copy(digest)
            if not path.exists():
                raise InputError(Problem.MODEL_COPY_MISSING, folder=study.folder)
            models[digest] = _load(path)
            notices += [Message(Notice.MODEL_AS_BEFORE), *_parts_left_out(models[digest])]
        given.append(_with_model(scan, digest, models[digest]) if digest else scan)
    return given, notices


def _earlier_model(scan: Scan, markers: Mapping[str | None, MarkerSettings]) -> str | None:
    marker = scan.settings.marker
    before = scan.before
    if before and before.slide.settings.marker == marker:
        return before.model
    return markers.get(marker, MarkerSettings()).model


def _parts_left_out(model: "TissueModel") -> list[Message]:
    notices = []
    if any(lesson.detector != detector() for lesson in model.lessons.values()):
        notices.append(Message(Notice.MODEL_LESSONS_LEFT_OUT))
    if model.outdated:
        notices.append(Message(Notice.MODEL_QUICKSCORE_LEFT_OUT))
    if model.outdated and model.score_threshold is not None:
        notices.append(Message(Notice.MODEL_PROMISE_LAPSES))
    return notices


def _about_its_age(chosen: ChosenModel) -> list[Message]:
    protocol = chosen.model.protocol
    if protocol is None:
        return [Message(Notice.MODEL_WITHOUT_SETTINGS, name=chosen.path.name)]
    settings = [kept.settings for kept in protocol.markers.values()]
    is_calibrated = any(told.thresholds or told.reader_fit for told in settings)
    if is_calibrated and protocol.detector != detector():
        return [Message(Notice.MODEL_THRESHOLDS_OLDER, name=chosen.path.name)]
    return []


def _with_marker(scan: Scan, chosen: ChosenModel) -> Scan:
    """Refuse a model of other markers. One of a single marker names an unnamed stain."""
    known = chosen.model.known_markers
    told = chosen.protocol.markers
    marker = scan.settings.marker
    if known and marker and marker not in known:
        raise InputError(
            Problem.MODEL_OF_ANOTHER_MARKER,
            path=chosen.path,
            trained_on=" and ".join(known),
            marker=marker,
        )
    if marker or not known or "" in told:
        return scan
    if len(known) == 1:
        return replace(scan, settings=replace(scan.settings, marker=known[0]))
    if told and not scan.problem:
        raise InputError(
            Problem.MODEL_NEEDS_MARKER,
            path=chosen.path,
            markers=" and ".join(known),
            name=scan.path.name,
        )
    return scan


def _with_chromogen(scan: Scan, protocol: Protocol) -> Scan:
    kept = protocol.markers.get(scan.settings.marker or "")
    if not kept or scan.settings.chromogen:
        return scan
    return replace(scan, settings=replace(scan.settings, chromogen=kept.chromogen))


def _unlike_its_slides(scan: Scan, chosen: ChosenModel) -> list[Message]:
    """Say what can be told before the analysis. The densities are compared after it."""
    kept = chosen.protocol.markers.get(scan.settings.marker or "")
    if not kept or scan.problem:
        return []
    name = chosen.path.name
    notices = []
    mpp = scan.settings.mpp
    gaps = [abs(mpp / size - 1) for size in kept.pixel_sizes if mpp]
    if gaps and min(gaps) > SAME_SCANNER:
        sizes = listing(f"{size:g}" for size in kept.pixel_sizes)
        notices.append(Message(Notice.MODEL_OF_OTHER_PIXELS, name=name, sizes=sizes, mpp=mpp))
    if kept.chromogen and scan.settings.chromogen != kept.chromogen:
        values = {"made_on": kept.chromogen, "chromogen": scan.settings.chromogen}
        notices.append(Message(Notice.MODEL_OF_OTHER_CHROMOGEN, name=name, **values))
    return notices
