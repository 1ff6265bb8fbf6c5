"""A sheet of scores in the shape of a slide's map."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import Row
from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.grid.ids import is_nothing
from arrayscore.tissue.inputs.score_cells import is_bare_null, read_scores, require_percents
from arrayscore.tissue.inputs.score_messages import Place, Problem
from arrayscore.tissue.inputs.score_rows import Reading, core_subject
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.targets import core_names, corner_of
from arrayscore.tissue.score.kinds import P53_PATTERN

SHORTEST_REMARK = 8  # characters; a shorter text beside the map may be a score that has slipped


def read_shaped(
    path: Path,
    rows: Sequence[Row],
    results: Results,
    slide_ids: Sequence[int],
    field: str,
    codes: set[str],
) -> list[Reading]:
    """Return one ``field`` for each core. ``codes`` are the lab's own for no score."""
    if len(slide_ids) > 1:
        raise InputError(Problem.SHAPED_FOR_SEVERAL, path=path)
    slide = results.slides[slide_ids[0]]
    if not slide.fingerprint or not slide.array_map:
        raise InputError(Problem.SHAPED_WITHOUT_MAP, path=path)
    filled = {}
    scored = {}
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            if not text:
                continue
            filled[row, column] = text
            is_pattern = field == P53_PATTERN.name and is_bare_null(text)
            if (is_pattern or not is_nothing(text)) and text.casefold() not in codes:
                scored[row, column] = text
    # Guessing an offset could shift every patient.
    if _has_strays(scored, slide.array_map) or not _reaches_the_edges(filled, slide.array_map):
        raise InputError(Problem.SHIFTED, path=path)

    targets = results.targets(slide.id)
    names = core_names(targets)
    readings: list[Reading] = []
    for (row, column), target in zip(sorted(slide.array_map.cells), targets, strict=True):
        where = Message(Place.IN_SHAPE, path=path, row=row + 1, column=column + 1, field=field)
        values = read_scores(field, scored.get((row, column), ""), where)
        if values[field] is not None:
            name = replace(names[target], cell=target.cell)
            readings.append((core_subject(results, slide.id, target, name), values))
    require_percents(path, [values for _, values in readings])
    return readings


def _has_strays(scored: Mapping[MapCell, str], array_map: ArrayMap) -> bool:
    top, left = corner_of(array_map)
    return any(
        row >= top and column >= left and len(scored[row, column]) < SHORTEST_REMARK
        for row, column in scored.keys() - array_map.cells.keys()
    )


def _reaches_the_edges(filled: Collection[MapCell], array_map: ArrayMap) -> bool:
    """Say whether the map's first and last row, and its first and last column, hold anything."""
    for axis in (0, 1):
        of_map = [cell[axis] for cell in array_map.cells]
        if not {min(of_map), max(of_map)} <= {cell[axis] for cell in filled}:
            return False
    return True
