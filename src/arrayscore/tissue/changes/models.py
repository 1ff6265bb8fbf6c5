"""Keeping a lab's trained model in a study."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arrayscore.tissue.changes.markers import settings_of
from arrayscore.tissue.inputs.model_choice import load
from arrayscore.tissue.study.folder import model_copy
from arrayscore.tissue.study.store import Study


def keep_model(draft: Study, path: Path, fingerprint: str) -> None:
    """Copy a model into the study, so that its file is no longer needed."""
    draft.write_file(model_copy(fingerprint), path.read_bytes())
    draft.keep_lessons(fingerprint, load(path).lessons)


def set_model(draft: Study, markers: Iterable[str | None], fingerprint: str | None) -> None:
    """Make a kept model, or with None the built-in one, that of these markers' later slides."""
    for marker in markers:
        draft.set_marker(marker, replace(settings_of(draft, marker), model=fingerprint))
