"""Which trained model scores each scan. The study keeps a copy of each one that it uses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arrayscore.errors import InputError, Message
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.study.folder import model_copy
from arrayscore.tissue.study.store import Study

if TYPE_CHECKING:
    from arrayscore.tissue.inputs.model import TissueModel

BUILT_IN = "none"  # in place of a model: drop the trained one


def with_models(
    scans: Sequence[Scan], model_path: Path | None, study: Study
) -> tuple[list[Scan], list[Message]]:
    """Give each scan the model that is asked for, or else its own or its marker's last one."""
    if not model_path:
        return _with_earlier_models(scans, study)
    if str(model_path).casefold() == BUILT_IN and not model_path.exists():
        return list(scans), []
    model = load(model_path)
    digest = fingerprint(model_path)
    marked = [_with_marker(scan, model.markers, model_path) for scan in scans]
    return [replace(scan, model=digest) for scan in marked], _parts_left_out(model)


def load(path: Path) -> "TissueModel":
    """Read a trained model."""
    from arrayscore.tissue.inputs.model import load_model  # slow, and most runs have no model

    return load_model(path)


def _with_earlier_models(scans: Sequence[Scan], study: Study) -> tuple[list[Scan], list[Message]]:
    markers = study.marker_settings()
    chosen = [replace(scan, model=_earlier_model(scan, markers)) for scan in scans]
    notices = []
    for digest in dict.fromkeys(scan.model for scan in chosen if scan.model):
        path = study.folder / model_copy(digest)
        if not path.exists():
            raise InputError(Problem.MODEL_COPY_MISSING, folder=study.folder)
        notices.append(Message(Notice.MODEL_AS_BEFORE))
        notices += _parts_left_out(load(path))
    return chosen, notices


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
    return notices


def _with_marker(scan: Scan, trained_on: list[str], model_path: Path) -> Scan:
    """Refuse a model of another marker. One of a single marker names an unnamed stain."""
    marker = scan.settings.marker
    if trained_on and marker and marker not in trained_on:
        raise InputError(
            Problem.MODEL_OF_ANOTHER_MARKER,
            path=model_path,
            trained_on=" and ".join(trained_on),
            marker=marker,
        )
    if len(trained_on) != 1:
        return scan
    return replace(scan, settings=replace(scan.settings, marker=trained_on[0]))
