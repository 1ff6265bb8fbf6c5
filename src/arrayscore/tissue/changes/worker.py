"""The work on one spot, as a function that any executor can run. It is given paths, not pixels."""

import socket
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from arrayscore.errors import InputError, Message
from arrayscore.tissue.images.read import NotBrightfieldError, fingerprint
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure.measurement import Measurement, detector, measure_view
from arrayscore.tissue.measure.messages import Problem
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.pictures import PIXELS, draw_pictures, draw_pixels
from arrayscore.tissue.measure.specimen import Tile, measure_tile
from arrayscore.tissue.score.findings import NO_FINDINGS, Findings
from arrayscore.tissue.study.records import Spot

if TYPE_CHECKING:
    from arrayscore.tissue.inputs.model import TissueModel


@dataclass(frozen=True, kw_only=True)
class SpotToMeasure:
    """A spot, or one tile of a specimen, with all that a worker needs for it."""

    spot: Spot
    slide_size: int | None  # in bytes, by which a changed slide is noticed
    model_path: Path | None
    on_cluster: bool
    earlier: Measurement | None = None  # of the same pixels, whose nuclei can serve again
    tile: Tile | None = None


@dataclass(frozen=True)
class MeasuredSpot:
    """What a worker found, with each picture by its file ending."""

    measurement: Measurement
    findings: Findings = NO_FINDINGS
    pictures: dict[str, bytes] = field(default_factory=dict)


def analyse(task: SpotToMeasure) -> MeasuredSpot | str:
    """Measure and draw a spot, or say why not. Only a fault of the worker itself is raised."""
    spot = task.spot
    if detector() != spot.run.detector:
        raise InputError(Problem.OTHER_DETECTOR, host=socket.gethostname())
    if task.on_cluster:
        _require_visible(spot.path)
    model = trained_model(task)
    try:
        if task.tile:
            return MeasuredSpot(measure_tile(spot.source, task.tile))
        return _measure_whole(task, model)
    except NotBrightfieldError:
        return MeasuredSpot(Measurement(spot.source.mpp, modality="fluorescence"))
    except InputError as error:
        return error.message
    except Exception as error:  # one odd image must not cost a cohort its results
        return Message(Problem.ANALYSIS_FAILED, name=spot.path.name, error=repr(error))


def _measure_whole(task: SpotToMeasure, model: "TissueModel | None") -> MeasuredSpot:
    source = task.spot.source
    image, full_shape = source.read(MPP)
    require_unchanged(task.spot, task.slide_size)
    view = View(image, MPP, chromogen=source.chromogen)
    measurement = task.earlier or measure_view(view, full_shape, mpp=source.mpp)
    if not model:
        return MeasuredSpot(measurement, pictures=draw_pictures(image))
    findings, pixel_labels = model.examine(view, measurement.nuclear_scores)
    pictures = draw_pictures(image)
    if pixel_labels is not None:
        pictures[PIXELS] = draw_pixels(pixel_labels)
    return MeasuredSpot(measurement, findings, pictures)


def crashed(task: SpotToMeasure) -> Message:
    """Say that a spot killed its worker."""
    return Message(Problem.CRASHED, name=task.spot.path.name)


def is_unchanged(spot: Spot, slide_size: int | None) -> bool:
    """Say whether a spot's file is still the one that was entered."""
    status = spot.path.stat()
    if slide_size is None:
        return _fingerprint(spot.path, status.st_size, status.st_mtime_ns) == spot.fingerprint
    return status.st_size == slide_size


def require_unchanged(spot: Spot, slide_size: int | None) -> None:
    """Refuse a spot whose file has changed since it was entered."""
    if not is_unchanged(spot, slide_size):
        raise InputError(Problem.CHANGED, name=spot.path.name)


def trained_model(task: SpotToMeasure) -> "TissueModel | None":
    """Return the lab's model for a spot, if it has one."""
    return _load_model(task.model_path, task.spot.run.trained) if task.model_path else None


@lru_cache(maxsize=8)
def _fingerprint(path: Path, size: int, modified: int) -> str:
    """A specimen's gigabytes are not read again while their size and time are the same."""
    return fingerprint(path)


def _require_visible(path: Path) -> None:
    if not path.exists():
        raise InputError(Problem.NOT_VISIBLE, path=path, host=socket.gethostname())


@lru_cache(maxsize=1)
def _load_model(path: Path, digest: str) -> "TissueModel":
    from arrayscore.tissue.inputs.model import load_model  # slow, and most runs have no model

    _require_visible(path)
    if fingerprint(path) != digest:
        raise InputError(Problem.OTHER_MODEL, path=path, host=socket.gethostname())
    return load_model(path)
