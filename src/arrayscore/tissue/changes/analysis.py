"""Analysing the spots that need it, and storing each result as it arrives."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.tissue.changes.worker import Analysis, Job, analyse, crashed, is_unchanged
from arrayscore.tissue.measure.pictures import ENDINGS, PIXELS, THUMBNAIL, VIEW, draw_pictures
from arrayscore.tissue.measure.specimen import joined, plan_tiles
from arrayscore.tissue.study.folder import model_copy, picture_stem
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study


def is_done(study: Study, spot: Spot) -> bool:
    """Say whether a spot has its measurement and its pictures."""
    stem = picture_stem(spot.id, spot.run_id)
    return spot.measured and all(
        (study.folder / (stem + end)).exists() for end in (VIEW, THUMBNAIL)
    )


def collect(
    study: Study, spots: Sequence[Spot], machines: Machines, progress: Progress | None
) -> list[str]:
    """Analyse spots, and return the failures."""

    def with_earlier(job: Job) -> Job:
        return replace(job, earlier=study.measurements.under_any_model(job.spot))

    slides, failures = study.slides.current(), []
    jobs = [
        Job(
            spot,
            slides[spot.slide_id].size,
            study.folder / model_copy(spot.run.trained) if spot.run.trained else None,
            remote=bool(machines.scheduler),
        )
        for spot in spots
    ]
    large = [job for job in jobs if _is_specimen(job.spot)]
    small = [job for job in jobs if job not in large] if large else jobs
    done = run_tasks(
        analyse, small, machines, progress=progress, crashed=crashed, prepare=with_earlier
    )
    for job, result in chain(done, ((job, _by_tiles(job, machines, progress)) for job in large)):
        if isinstance(result, str):
            failures.append(record_failure(study, job.spot, result))
        else:
            _store(study, job.spot, result)
    return failures


def _is_specimen(spot: Spot) -> bool:
    try:
        return spot.source.is_specimen()
    except InputError:
        return False  # it fails as a spot does


def _by_tiles(job: Job, machines: Machines, progress: Progress | None) -> Analysis | str:
    try:
        tiling = plan_tiles(job.spot.source)
    except InputError as error:
        return str(error)
    jobs, parts = [replace(job, tile=tile, model=None) for tile in tiling.tiles], {}
    for own, result in run_tasks(analyse, jobs, machines, progress=progress, crashed=crashed):
        if isinstance(result, str):
            return result
        parts[own.tile] = result.measurement
    if not is_unchanged(job.spot, None):
        return f"{job.spot.path.name}: changed during the run; score it again"
    whole = joined(tiling, [parts[tile] for tile in tiling.tiles])
    return Analysis(whole, pictures=draw_pictures(tiling.picture))


def record_failure(study: Study, spot: Spot, problem: str) -> str:
    """Store why a spot has no measurement, and return that with its folder."""
    with study.transaction():
        study.measurements.save_failure(spot, problem)
    return f"{spot.path.parent}{os.sep}{problem}"


def _store(study: Study, spot: Spot, result: Analysis) -> None:
    for ending, content in result.pictures.items():
        write_atomically(study.folder / (picture_stem(spot.id, spot.run_id) + ending), content)
    with study.transaction():
        study.measurements.save(spot, result.measurement, result.findings)
    for run_id in study.measurements.other_runs(spot):
        for ending in (*ENDINGS, PIXELS):
            (study.folder / (picture_stem(spot.id, run_id) + ending)).unlink(missing_ok=True)
