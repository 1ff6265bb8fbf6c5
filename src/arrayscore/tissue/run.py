"""From spot images to a study: plan the work, skip what is done, collect the rest."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.tissue.images.find import find_images
from arrayscore.tissue.images.pixel_size import mpp_from_discs, mpp_from_file
from arrayscore.tissue.images.read import NotBrightfieldError, fingerprint, read_rgb
from arrayscore.tissue.images.scale import check_area, check_mpp, resample
from arrayscore.tissue.pipeline import Measurement, measure_resampled
from arrayscore.tissue.score.network import MPP
from arrayscore.tissue.score.scales import MARKERS
from arrayscore.tissue.study.pictures import ENDINGS, draw_pictures
from arrayscore.tissue.study.report import tally, write_outputs
from arrayscore.tissue.study.rows import COLUMNS
from arrayscore.tissue.study.settings import changes, inherit
from arrayscore.tissue.study.store import (
    SpotFile,
    Study,
    is_pictures_folder,
    open_study,
    picture_stem,
)


@dataclass(frozen=True)
class Outcome:
    """What a run did. ``spots`` and ``counts`` cover the whole study, the rest this run."""

    spots: pd.DataFrame
    counts: Counter[str]
    analysed: int
    reused: int
    failures: list[str]
    notices: list[str]


@dataclass(frozen=True)
class _Task:
    spot_id: int
    run_id: int
    path: Path
    fingerprint: str
    mpp: float


def score_spots(
    inputs: Sequence[str | Path] | str | Path,
    study: str | Path,
    *,
    marker: str | None = None,
    mpp: float | None = None,
    spot_diameter: float | None = None,
    cutoff: float | str | None = None,
    block: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Score spot images into the study folder, and write its table and report.

    The arguments are those of ``arrayscore tissue score``; ``progress`` is called with the number
    of spots done and to do. Raises ``InputError`` if nothing can be scored. An image that fails
    on its own becomes a ``failed`` row.
    """
    marker = _marker_key(marker)
    if mpp is not None and spot_diameter is not None:
        raise InputError("--mpp and --spot-diameter both set the scale; give only one")
    if mpp is not None:
        mpp = float(check_mpp(mpp, "--mpp"))
    is_percent = isinstance(cutoff, int | float) and 0 < cutoff < 100
    if not is_percent and cutoff not in (None, "guideline"):
        raise InputError(
            f"--cutoff: {cutoff!r} is not a percentage between 0 and 100; give one such as 20, "
            "or guideline"
        )
    given = [inputs] if isinstance(inputs, str | Path) else inputs
    paths, unread = find_images([Path(path) for path in given], skip=is_pictures_folder)
    notices = [f"{path}: left out, since {path.suffix} files are not read" for path in unread]
    files, problems = _survey(paths, mpp, spot_diameter)
    files = [replace(file, marker=marker, block=block) for file in files]

    with open_study(Path(study), create=True) as store:
        files = inherit(store, files)
        ids, remarks = _enter(store, files)
        notices += remarks
        if cutoff is not None:
            store.set_cutoff(marker, None if isinstance(cutoff, str) else cutoff)
        if own := store.cutoffs().get(marker):
            notices.append(
                f"all {marker or 'unmarked'} spots in this study use your cut-off of {own:g}%"
            )

        tasks = []
        for file, (spot_id, run_id) in zip(files, ids, strict=True):
            if file.mpp is None:
                store.save_failure(spot_id, run_id, problems[file.path])
            elif not _is_done(store, spot_id, run_id):
                tasks.append(_Task(spot_id, run_id, file.path, file.fingerprint, file.mpp))
        reused = len(files) - len(tasks) - len(problems)
        failed = _collect(store, tasks, Machines(workers), progress)
        rows = write_outputs(store)
    failures = [
        f"{path.parent}{os.sep}{error}" for path, error in sorted((problems | failed).items())
    ]
    return Outcome(
        pd.DataFrame(rows, columns=COLUMNS),
        tally(rows),
        len(tasks) - len(failed),
        reused,
        failures,
        notices,
    )


def _marker_key(marker: str | None) -> str | None:
    key = marker if marker is None else re.sub(r"[-_ ]", "", marker.lower())
    if key is not None and key not in MARKERS:
        raise InputError(
            f"--marker: {marker!r} is not known; give one of {', '.join(MARKERS)}, or leave it out"
        )
    return key


def _survey(
    paths: Sequence[Path], mpp: float | None, diameter: float | None
) -> tuple[list[SpotFile], dict[Path, str]]:
    """Settle each file's pixel size and fingerprint. One that has a problem gets no size."""
    folders = defaultdict(list)
    for path in paths:
        folders[path.parent].append(path)
    sizes = {
        folder: mpp if diameter is None else mpp_from_discs(members, diameter)
        for folder, members in folders.items()
    }
    files, problems = [], {}
    for path in paths:
        digest, size = "", None
        try:
            digest = fingerprint(path)
            size = sizes[path.parent] or mpp_from_file(path)
        except InputError as error:
            problems[path] = str(error)
        files.append(SpotFile(path, digest, size, spot_diameter_mm=diameter))
    if len(problems) == len(paths) and not any(sizes.values()):
        # A missing pixel size stops every file, so name it before any one damaged file.
        raise InputError(
            next((text for text in problems.values() if "--mpp" in text), problems[paths[0]])
        )
    return files, problems


def _enter(store: Study, files: Sequence[SpotFile]) -> tuple[list[tuple[int, int]], list[str]]:
    """Enter files in the study. Returns their spot and run ids, and what the user should know."""
    sizes = {file.path.parent: file.mpp for file in files if file.spot_diameter_mm and file.mpp}
    notices = [
        f"{folder}: {size} µm a pixel, from the spots' diameter" for folder, size in sizes.items()
    ]
    notices += changes(store, files)
    ids, replaced = store.enter(files)
    if replaced:
        notices.append(
            f"{replaced} image(s) changed since the last run; their old results left the table"
        )
    if gone := [
        path for spot in store.spots() if not (path := store.absolute(spot["path"])).exists()
    ]:
        notices.append(
            f"{len(gone)} row(s) stay though their image is gone, such as {gone[0]}; "
            "'arrayscore tissue remove' drops rows"
        )
    return ids, notices


def _is_done(store: Study, spot_id: int, run_id: int) -> bool:
    stem = picture_stem(spot_id, run_id)
    drawn = all((store.folder / (stem + ending)).exists() for ending in ENDINGS)
    return drawn and store.measurement(spot_id, run_id) is not None


def _collect(
    store: Study, tasks: Sequence[_Task], machines: Machines, progress: Progress | None
) -> dict[Path, str]:
    """Store each result as it arrives, and return the failures."""
    failures = {}
    for task, result in run_tasks(_analyse, tasks, machines, progress=progress, crashed=_crashed):
        if isinstance(result, str):
            store.save_failure(task.spot_id, task.run_id, result)
            failures[task.path] = result
        else:
            store.save(task.spot_id, task.run_id, *result)
    return failures


def _crashed(task: _Task) -> tuple[Measurement, dict[str, bytes]] | str:
    return f"{task.path.name}: reading it crashed a worker; export it again, or free some memory"


def _analyse(task: _Task) -> tuple[Measurement, dict[str, bytes]] | str:
    """Return one file's measurement and pictures, or why there are none. Runs in a worker."""
    name = task.path.name
    try:
        rgb = read_rgb(task.path)
        if fingerprint(task.path) != task.fingerprint:
            return f"{name}: changed during the run; score it again"
        check_area(rgb.shape, task.mpp, name)
        shape, image = rgb.shape, resample(rgb, task.mpp, MPP)
        del rgb  # hundreds of megabytes for a 2 mm spot
        measurement = measure_resampled(image, shape, mpp=task.mpp)
        return measurement, draw_pictures(image, measurement)
    except NotBrightfieldError:
        return Measurement(task.mpp, modality="fluorescence"), {}
    except InputError as error:
        return str(error)
    except Exception as error:  # one odd image must not cost a cohort its results
        return f"{name}: analysis failed ({error!r}); please report this if the image is sound"
