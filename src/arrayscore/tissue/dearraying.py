"""``tissue dearray``: a slide's grid as files, to check and to correct."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.atomic import write_atomically
from arrayscore.files.rows import listing, names_in, require_file
from arrayscore.files.tables import require_apart
from arrayscore.tissue.grid.cores import ArrayMap, Core, summary
from arrayscore.tissue.grid.exchange import write_grid, write_qptma
from arrayscore.tissue.grid.fit import Fitting, advice, fit_map, in_words, read_orientation
from arrayscore.tissue.grid.layout import Position, usual_diameter
from arrayscore.tissue.grid.messages import Notice, Problem
from arrayscore.tissue.grid.picture import draw_fit, draw_grid
from arrayscore.tissue.grid.roles import cores_named
from arrayscore.tissue.images.modality import is_fluorescence
from arrayscore.tissue.images.slide import MAX_SLIDE_PIXELS, Box, Image, read_overview
from arrayscore.tissue.inputs.array_choice import NoGridError, SlideArrays
from arrayscore.tissue.inputs.layout_options import area_as_text, read_layout_options
from arrayscore.tissue.inputs.messages import Problem as InputProblem
from arrayscore.tissue.inputs.options import ImageOptions, MapOptions
from arrayscore.tissue.inputs.slide_survey import MIN_SPOT_UM

File = str | Path
TABLE = "grid.csv"
PICTURE = "grid.jpg"
FOR_QUPATH = "grid.qptma"


@dataclass(frozen=True, kw_only=True)
class _GriddedSlide:
    path: Path
    overview: Image
    bounds: Box
    number: int  # of this array
    area: Box | None
    positions: list[Position]
    ids: dict[str, str]  # that a grid file gives its spots


def dearray(
    slide: File,
    output: File,
    *,
    map: File | None = None,
    sheet: str | None = None,
    patients: File | None = None,
    block: str | None = None,
    range: str | None = None,
    controls: str = "",
    ids: str = "",
    gaps: str = "",
    orientation: str | None = None,
    grid: File | None = None,
    array: int | None = None,
    area: Sequence[float] | str | None = None,
) -> tuple[list[Position], list[Message]]:
    """Find a slide's grid, lay its map on it, and write both as files. No spot is scored.

    Parameters
    ----------
    slide
        A scan of a tissue microarray.
    output
        The folder for grid.csv, grid.jpg and grid.qptma. With a map it also gets a picture of the
        fit, or of each likely fit if none is sure. If the slide shows several arrays and none is
        named, each gets a folder within it, and grid.jpg shows them all.
    map
        The block's map: a grid of ids, or a table of position and id.
    sheet
        The map's sheet, if its workbook has several.
    patients
        A table from the map's core ids to patients.
    block
        The slide's block, if the map or the table of patients holds several.
    range
        The part of the sheet that is the map, such as ``"B2:M9"``.
    controls
        Ids that are controls, besides the usual tissues and cell lines. Commas part them.
    ids
        Ids that are patients, although they look unlike the rest. Commas part them.
    gaps
        More texts that mark a place without a core. Commas part them.
    orientation
        How the slide shows the map, such as ``"mirror"`` or ``"turn90:2"``.
    grid
        A corrected grid.csv, or QuPath's .qptma, to use in place of the grid that is found.
    array
        Which of the slide's several arrays is meant, from 1.
    area
        Where that array lies: x, y, width and height in the slide's pixels. With ``"all"``, the
        whole slide is one array.

    Returns
    -------
    positions
        Every place, in the slide's full-resolution pixels. Several arrays follow one another.
    notices
        What was read, and what to check.

    Raises
    ------
    InputError
        If a file or an option cannot be used, or no grid is found.
    """
    folder = Path(output)
    require_file(Path(slide), MAX_SLIDE_PIXELS)
    outputs = [folder / name for name in (TABLE, PICTURE, FOR_QUPATH)]
    require_apart(outputs, [slide, map, patients, grid])

    map_options = MapOptions(
        path=Path(map) if map else None,
        sheet=sheet,
        patients=patients,
        range=range,
        controls=names_in(controls),
        ids=names_in(ids),
        gaps=names_in(gaps),
    )
    map_file = map_options.file()
    array_map = map_file.read(block) if map_file else None
    if array_map and not array_map.cells:
        raise InputError(InputProblem.MAP_WITHOUT_POSITIONS, path=map)
    if orientation and not array_map:
        raise InputError(InputProblem.ORIENTATION_WITHOUT_MAP)
    if orientation:
        orientation = read_orientation(orientation)

    options = ImageOptions(
        map=map_options,
        grid=Path(grid) if grid else None,
        layout=read_layout_options(array, area, None),
    )
    arrays = _read_arrays(Path(slide), options)
    if len(arrays) > 1:
        return _write_arrays(folder, arrays)
    (gridded,) = arrays
    _remove_old_fits(folder)
    notices = []
    if array_map:
        fitting = fit_map(gridded.positions, array_map, orientation)
        cores = _mapped_cores(gridded, array_map, fitting)
        for note in (summary(array_map), *array_map.notes):
            notices.append(Message(Notice.ABOUT_FILE, file=map, note=note))
        notices.append(_how_it_lies(fitting))
        _write_fits(folder, gridded, array_map, fitting)
    else:
        cores = cores_named(gridded.ids, names_in(controls))

    notices += _doubts(gridded.positions)
    _write_grid(folder, gridded, cores)
    return gridded.positions, notices


def in_figures(positions: Sequence[Position]) -> Message:
    """Say how many spots, rows and columns one array has."""
    spots = [position for position in positions if position.present]
    return Message(
        Notice.GRID_IN_FIGURES,
        spots=len(spots),
        rows=max(spot.row or 0 for spot in spots),
        columns=max(spot.column or 0 for spot in spots),
        extras=sum(not spot.row for spot in spots),
    )


def _read_arrays(path: Path, options: ImageOptions) -> list[_GriddedSlide]:
    overview, _, slide = read_overview(path)
    try:
        chosen = SlideArrays(path, overview, slide.bounds, stored={}).choose([options])
    except NoGridError as error:
        code = Problem.FLUORESCENCE if is_fluorescence(overview) else Problem.NO_GRID
        raise InputError(code, path=path) from error
    diameter = usual_diameter(chosen[0].positions)
    if slide.mpp and diameter * slide.mpp < MIN_SPOT_UM / 3 and not options.grid:  # they are cells
        raise InputError(Problem.NO_GRID, path=path)
    return [
        _GriddedSlide(
            path=path,
            overview=overview,
            bounds=slide.bounds,
            number=array.number,
            area=array.area,
            positions=array.positions,
            ids=array.cases,
        )
        for array in chosen
    ]


def _write_arrays(
    folder: Path, arrays: Sequence[_GriddedSlide]
) -> tuple[list[Position], list[Message]]:
    """Write each array's files in a folder of its own, and one picture of them all."""
    positions = []
    numbered = []
    notices = []
    for array in arrays:
        array_folder = folder / f"array-{array.number}"
        _write_grid(array_folder, array, cores={})
        positions += array.positions
        for position in array.positions:
            numbered.append(replace(position, name=f"{array.number}:{position.name}"))
        notices.append(
            Message(
                Notice.ARRAY_WRITTEN,
                number=array.number,
                area=area_as_text(array.area or array.bounds),
                figures=in_figures(array.positions),
                path=array_folder / TABLE,
            )
        )
    write_atomically(folder / PICTURE, draw_grid(arrays[0].overview, arrays[0].bounds, numbered))
    return positions, notices + _doubts(numbered)


def _doubts(positions: Sequence[Position]) -> list[Message]:
    doubtful = [position.name for position in positions if position.doubt]
    return [Message(Notice.CHECK_PLACES, spots=listing(doubtful))] if doubtful else []


def _mapped_cores(slide: _GriddedSlide, array_map: ArrayMap, fitting: Fitting) -> dict[str, Core]:
    """Return each position's core. Off the grid, the map is trusted only for a control."""
    if not fitting.chosen:
        return {}
    on_grid = {position.name for position in slide.positions if position.row}
    cores = fitting.chosen.cores(array_map)
    return {name: core for name, core in cores.items() if name in on_grid or core.role == "control"}


def _how_it_lies(fitting: Fitting) -> Message:
    if fitting.chosen:
        return Message(Notice.SLIDE_SHOWS_THE_MAP, lies=in_words(fitting.chosen.label))
    return advice(fitting, fitting.likeliest, desk=False)


def _remove_old_fits(folder: Path) -> None:
    if (folder / FOR_QUPATH).exists():  # so the pictures are an earlier run's, and no one else's
        for picture in folder.glob("fit-*.jpg"):
            picture.unlink()


def _write_fits(folder: Path, slide: _GriddedSlide, array_map: ArrayMap, fitting: Fitting) -> None:
    fits = [fitting.chosen] if fitting.chosen else fitting.candidates
    for fit in fits:
        picture = draw_fit(slide.overview, slide.bounds, slide.positions, array_map, fit)
        write_atomically(folder / f"fit-{fit.label.replace(':', '-')}.jpg", picture)


def _write_grid(folder: Path, slide: _GriddedSlide, cores: dict[str, Core]) -> None:
    write_grid(folder / TABLE, slide.positions, cores)
    write_atomically(folder / PICTURE, draw_grid(slide.overview, slide.bounds, slide.positions))
    cases = {}
    for name, core in cores.items():
        if core.role != "unassigned":
            cases[name] = core.patient or core.core
    write_qptma(folder / FOR_QUPATH, slide.path.name, slide.bounds, slide.positions, cases)
