"""The work on one spot, as a function that any executor can run. It is given paths, not pixels."""

import socket
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from arrayscore.errors import InputError
from arrayscore.tissue.images.read import NotBrightfieldError, fingerprint
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure.measurement import Measurement, detector, measure_view
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.pictures import PIXELS, draw_pictures, draw_pixels
from arrayscore.tissue.measure.specimen import Tile, measure_tile
from arrayscore.tissue.score.findings import NO_FINDINGS, Findings
from arrayscore.tissue.study.records import Spot

if TYPE_CHECKING:
    from arrayscore.tissue.inputs.model import TissueModel


@dataclass(frozen=True)
class Job:
    """One spot to analyse."""

    spot: Spot
    slide_size: int | None  # in bytes, by which a changed slide is noticed
    model: Path | None
    remote: bool
    earlier: Measurement | None = None  # of the same pixels, whose nuclei can serve again
    tile: Tile | None = None  # of a specimen


@dataclass(frozen=True)
class Analysis:
    """What a worker found, with each picture by its file ending."""

    measurement: Measurement
    findings: Findings = NO_FINDINGS
    pictures: dict[str, bytes] = field(default_factory=dict)


def analyse(job: Job) -> Analysis | str:
    """Measure and draw a spot, or say why not. Only a fault of the worker itself is raised."""
    spot, source, name = job.spot, job.spot.source, job.spot.path.name
    if detector() != spot.run.detector:
        raise InputError(
            f"{socket.gethostname()}: its worker has another nucleus model; "
            "install the same arrayscore there"
        )
    if job.remote:
        _require_visible(spot.path)
    model = _model(job.model, spot.run.trained) if job.model else None
    try:
        if job.tile:
            return Analysis(measure_tile(source, job.tile))
        image, shape = source.read(MPP)
        if not is_unchanged(spot, job.slide_size):
            return f"{name}: changed during the run; score it again"
        view = View(image, MPP)
        found = job.earlier or measure_view(view, shape, mpp=source.mpp)
        findings, labels = (
            model.examine(view, found.nuclear_scores) if model else (NO_FINDINGS, None)
        )
        pixels = {} if labels is None else {PIXELS: draw_pixels(labels)}
        return Analysis(found, findings, draw_pictures(image) | pixels)
    except NotBrightfieldError:
        return Analysis(Measurement(source.mpp, modality="fluorescence"))
    except InputError as error:
        return str(error)
    except Exception as error:  # one odd image must not cost a cohort its results
        return f"{name}: analysis failed ({error!r}); please report this if the image is sound"


def is_unchanged(spot: Spot, slide_size: int | None) -> bool:
    """Say whether a spot's file is still the one that was entered."""
    if slide_size is None:
        status = spot.path.stat()
        return _fingerprint(spot.path, status.st_size, status.st_mtime_ns) == spot.fingerprint
    return spot.path.stat().st_size == slide_size


@lru_cache(maxsize=8)
def _fingerprint(path: Path, *_: int) -> str:
    """A specimen's gigabytes are not read again while their size and time are the same."""
    return fingerprint(path)


def crashed(job: Job) -> str:
    """Say that a spot killed its worker."""
    name = job.spot.path.name
    return f"{name}: reading it crashed a worker; export it again, or free some memory"


def _require_visible(path: Path) -> None:
    if not path.exists():
        raise InputError(
            f"{path}: the worker on {socket.gethostname()} cannot see this file; put it on storage "
            "that has the same path on every machine"
        )


@lru_cache(maxsize=1)
def _model(path: Path, digest: str) -> "TissueModel":
    from arrayscore.tissue.inputs.model import load_model

    _require_visible(path)
    if fingerprint(path) != digest:
        raise InputError(
            f"{path}: the worker on {socket.gethostname()} has another version of this model; "
            "run again"
        )
    return load_model(path)
