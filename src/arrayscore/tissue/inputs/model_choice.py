"""Which trained model scores each file. The study keeps a copy of each one that it uses."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.inputs.past import Past
from arrayscore.tissue.inputs.scans import Planned
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.study.folder import model_copy
from arrayscore.tissue.study.store import Study

if TYPE_CHECKING:
    from arrayscore.tissue.inputs.model import TissueModel

BUILT_IN = "none"


def is_built_in(model: Path | None) -> bool:
    """Say whether ``--model`` asks to drop a trained model."""
    return bool(model and str(model).casefold() == BUILT_IN and not model.exists())


def with_models(
    files: Sequence[Planned], model: Path | None, past: Past, folder: Path
) -> tuple[list[Planned], list[str]]:
    """Give each file the model that is asked for, or else its own or its marker's last one."""
    if is_built_in(model):
        return list(files), []
    if model:
        markers, digest = _load(model).markers, fingerprint(model)
        chosen = [replace(_with_marker(file, markers, model), trained=digest) for file in files]
        paths = {digest: model}
    else:
        chosen = [replace(file, trained=_remembered(file, past)) for file in files]
        paths = {own.trained: folder / model_copy(own.trained) for own in chosen if own.trained}
    notices = []
    for path in paths.values():
        if not path.exists():
            raise InputError(
                f"{folder}: these images were scored with a trained model, of which the study has "
                f"no copy; give it with --model, or drop it with --model {BUILT_IN}"
            )
        if not model:
            notices.append(f"the trained model is used as before; --model {BUILT_IN} drops it")
        loaded = _load(path)
        if any(lesson.detector != detector() for lesson in loaded.lessons.values()):
            notices.append(
                "the model's taught cell types are left out, since an earlier release measured "
                "their cells. Score the taught study again, and train it again to get them back"
            )
        if loaded.outdated:
            notices.append(
                "the trained Quickscore is left out, since it was trained on nuclei as an earlier "
                "release found them; its classes are still used. Train it again to get it back"
            )
    return chosen, notices


def keep_model(study: Study, files: Sequence[Planned], model: Path | None) -> None:
    """Remember a model that was asked for as that of the files' markers."""
    if not model:
        return
    if digest := files[0].trained:
        write_atomically(study.folder / model_copy(digest), model.read_bytes())
        study.keep_lessons(digest, _load(model).lessons)
    known = study.marker_settings()
    for key in {file.settings.marker for file in files}:
        study.set_marker(key, replace(known.get(key, MarkerSettings()), model=digest))


def _load(path: Path) -> "TissueModel":
    from arrayscore.tissue.inputs.model import load_model  # slow, and most runs have no model

    return load_model(path)


def _remembered(file: Planned, past: Past) -> str | None:
    marker = file.settings.marker
    return past.models.get((file.path, marker), past.markers.get(marker, MarkerSettings()).model)


def _with_marker(file: Planned, markers: list[str], model: Path) -> Planned:
    marker = file.settings.marker
    if markers and marker and marker not in markers:
        raise InputError(
            f"{model}: was trained on {' and '.join(markers)}, not {marker}; "
            "train one on this marker, or score these slides without --model"
        )
    settings = replace(file.settings, marker=markers[0] if len(markers) == 1 else marker)
    return replace(file, found=replace(file.found, settings=settings))
