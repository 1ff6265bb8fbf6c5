"""The work on one spot, as a function that any executor can run. It is given paths, not pixels."""

import socket
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from arrayscore.errors import InputError
from arrayscore.tissue.images.read import NotBrightfieldError, fingerprint
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.images.view import View
from arrayscore.tissue.pipeline import Measurement, apply_model, measure_view
from arrayscore.tissue.score.network import MPP, weights_fingerprint
from arrayscore.tissue.study.pictures import PIXELS, draw_pictures, draw_pixels

if TYPE_CHECKING:
    from arrayscore.tissue.model import TissueModel

Analysis = tuple[Measurement, dict[str, bytes]] | str  # with its pictures; or why there is none


@dataclass(frozen=True)
class Tools:
    """The fingerprints of what a worker must use."""

    weights: str
    model: Path | None = None
    trained: str | None = None
    remote: bool = False


@dataclass(frozen=True)
class Task:
    """One spot. ``seal`` is a spot file's fingerprint, or a slide's size."""

    spot_id: int
    run_id: int
    source: Source
    seal: str
    earlier: Measurement | None = None  # of the same pixels, whose nuclei can serve again


def analyse(tools: Tools, task: Task) -> Analysis:
    """Measure and draw a spot. Only a fault of the worker itself is raised."""
    path, name = task.source.path, task.source.path.name
    if weights_fingerprint() != tools.weights:
        raise InputError(
            f"{socket.gethostname()}: its worker has another nucleus model; "
            "install the same arrayscore there"
        )
    if tools.remote:
        _require_visible(path)
    model = _model(tools.model, tools.trained) if tools.model else None
    try:
        image, shape = task.source.read(MPP)
        if task.seal != (str(path.stat().st_size) if task.source.box else fingerprint(path)):
            return f"{name}: changed during the run; score it again"
        view = View(image, MPP)
        spot = (
            replace(task.earlier, learned={})
            if task.earlier
            else measure_view(view, shape, mpp=task.source.mpp)
        )
        spot, labels = apply_model(spot, view, model) if model else (spot, None)
        return spot, draw_pictures(image, spot) | (
            {} if labels is None else {PIXELS: draw_pixels(labels)}
        )
    except NotBrightfieldError:
        return Measurement(task.source.mpp, modality="fluorescence"), {}
    except InputError as error:
        return str(error)
    except Exception as error:  # one odd image must not cost a cohort its results
        return f"{name}: analysis failed ({error!r}); please report this if the image is sound"


def crashed(task: Task) -> Analysis:
    """Say that a spot killed its worker."""
    return (
        f"{task.source.path.name}: reading it crashed a worker; export it again, "
        "or free some memory"
    )


def _require_visible(path: Path) -> None:
    if not path.exists():
        raise InputError(
            f"{path}: the worker on {socket.gethostname()} cannot see this file; put it on storage "
            "that has the same path on every machine"
        )


@lru_cache(maxsize=1)
def _model(path: Path, digest: str) -> "TissueModel":
    from arrayscore.tissue.model import load_model

    _require_visible(path)
    if fingerprint(path) != digest:
        raise InputError(
            f"{path}: the worker on {socket.gethostname()} has another version of this model; "
            "run again"
        )
    return load_model(path)
