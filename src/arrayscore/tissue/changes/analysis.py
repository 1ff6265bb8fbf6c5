"""Analysing the spots that need it, and storing each result as it arrives."""

import os
import threading
from collections.abc import Generator, Sequence
from dataclasses import replace

from arrayscore.errors import InputError, Message
from arrayscore.files.atomic import write_atomically
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.tissue.changes.worker import (
    MeasuredSpot,
    SpotToMeasure,
    analyse,
    crashed,
    require_unchanged,
    trained_model,
)
from arrayscore.tissue.measure.messages import Problem
from arrayscore.tissue.measure.pictures import THUMBNAIL, VIEW, draw_pictures
from arrayscore.tissue.measure.specimen import joined, plan_tiles
from arrayscore.tissue.score.findings import NO_FINDINGS
from arrayscore.tissue.study.folder import model_copy, picture_stem
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study


def is_done(study: Study, spot: Spot) -> bool:
    """Say whether a spot has its measurement and its pictures."""
    if not spot.measured:
        return False
    stem = picture_stem(spot.id, spot.run_id)
    return all((study.folder / (stem + ending)).exists() for ending in (VIEW, THUMBNAIL))


def collect(
    study: Study,
    spots: Sequence[Spot],
    machines: Machines,
    progress: Progress | None,
    cancel: threading.Event | None = None,
) -> Generator[tuple[Spot, Message | None], None, None]:
    """Analyse spots, and yield each once it is stored, with its failure or None.

    Closing the generator stops the workers, and so does setting ``cancel`` from any thread, which
    raises `parallel.Cancelled`. What was yielded stays stored.
    """
    slides = study.slides.current()
    small = []
    specimens = []
    for spot in spots:
        task = SpotToMeasure(
            spot=spot,
            slide_size=slides[spot.slide_id].size,
            model_path=study.folder / model_copy(spot.run.trained) if spot.run.trained else None,
            on_cluster=bool(machines.scheduler),
        )
        if _is_specimen(spot):
            specimens.append(task)
        else:
            small.append(task)

    def with_earlier(task: SpotToMeasure) -> SpotToMeasure:
        return replace(task, earlier=study.measurements.under_any_model(task.spot))

    for task, result in run_tasks(
        analyse,
        small,
        machines,
        progress=progress,
        crashed=crashed,
        prepare=with_earlier,
        cancel=cancel,
    ):
        yield task.spot, _store(study, task.spot, result)
    for task in specimens:
        yield task.spot, _store(study, task.spot, _by_tiles(task, machines, progress, cancel))


def record_failure(study: Study, spot: Spot, problem: str) -> Message:
    """Store why a spot has no measurement, and return that with its folder."""
    with study.transaction():
        study.measurements.save_failure(spot, problem)
    return Message(Problem.IN_FOLDER, folder=f"{spot.path.parent}{os.sep}", problem=problem)


def _is_specimen(spot: Spot) -> bool:
    try:
        return spot.source.is_specimen()
    except InputError:
        return False  # it fails as a spot does


def _by_tiles(
    task: SpotToMeasure,
    machines: Machines,
    progress: Progress | None,
    cancel: threading.Event | None,
) -> MeasuredSpot | str:
    """Measure a specimen, with its tiles shared among the workers."""
    try:
        tiling = plan_tiles(task.spot.source)
    except InputError as error:
        return error.message
    tile_tasks = [replace(task, tile=tile, model_path=None) for tile in tiling.tiles]
    by_tile = {}
    for tile_task, result in run_tasks(
        analyse, tile_tasks, machines, progress=progress, crashed=crashed, cancel=cancel
    ):
        if isinstance(result, str):
            return result
        by_tile[tile_task.tile] = result.measurement
    try:
        require_unchanged(task.spot, None)
    except InputError as error:
        return error.message
    model = trained_model(task)
    return MeasuredSpot(
        measurement=joined(tiling, [by_tile[tile] for tile in tiling.tiles]),
        findings=model.findings_on_tiles() if model else NO_FINDINGS,
        pictures=draw_pictures(tiling.picture),
    )


def _store(study: Study, spot: Spot, result: MeasuredSpot | str) -> Message | None:
    """Store a worker's result, and return the failure if it is one."""
    if isinstance(result, str):
        return record_failure(study, spot, result)
    for ending, content in result.pictures.items():
        write_atomically(study.folder / (picture_stem(spot.id, spot.run_id) + ending), content)
    with study.transaction():
        study.measurements.save(spot, result.measurement, result.findings)
    return None
