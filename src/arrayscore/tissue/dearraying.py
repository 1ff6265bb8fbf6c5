"""``tissue dearray``: a slide's grid as files, to check and to correct."""

from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.files.rows import listing, names_in, require_file
from arrayscore.files.tables import require_apart
from arrayscore.tissue.grid.cores import summary
from arrayscore.tissue.grid.dearray import find_grid
from arrayscore.tissue.grid.exchange import checked_grid, write_grid, write_qptma
from arrayscore.tissue.grid.fit import advice, fit_map, in_words, read_orientation
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.grid.picture import draw_fit, draw_grid
from arrayscore.tissue.grid.roles import cores_named
from arrayscore.tissue.images.modality import is_fluorescence
from arrayscore.tissue.images.slide import MAX_SLIDE_PIXELS, read_overview
from arrayscore.tissue.inputs.survey import MIN_SPOT_UM, NO_GRID

File = str | Path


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
    orientation: str | None = None,
    grid: File | None = None,
) -> tuple[list[Position], list[str]]:
    """Write grid.csv, grid.jpg and grid.qptma, and return the positions and any notes."""
    path, folder = Path(slide), Path(output)
    require_file(path, MAX_SLIDE_PIXELS)
    require_apart(
        [folder / f"grid.{end}" for end in ("csv", "jpg", "qptma")], [slide, map, patients, grid]
    )
    if (orientation or patients or range) and not map:
        raise InputError("--orientation, --patients and --range describe a map; give it with --map")
    names, links = names_in(controls), Path(patients) if patients else None
    array_map = (
        MapFile(Path(map), sheet, links, names, range, names_in(ids)).read(block) if map else None
    )
    if array_map and not array_map.cells:
        raise InputError(f"{map}: has names but no positions; give a grid, or positions such as A1")
    overview, step, opened = read_overview(path)
    bounds = opened.bounds
    positions, cases = (
        checked_grid(Path(grid), overview, bounds)
        if grid
        else (find_grid(overview, step, bounds[:2]), {})
    )
    if not positions and is_fluorescence(overview):
        raise InputError(
            f"{path}: is fluorescence, on which no grid is sought; give a brightfield scan"
        )
    if not positions or (
        not grid and opened.mpp and positions[0].diameter * opened.mpp < MIN_SPOT_UM / 3
    ):
        raise InputError(f"{path}: {NO_GRID}")
    cores, notes = cores_named(cases, names), []
    for stale in folder.glob("fit-*.jpg") if (folder / "grid.qptma").exists() else ():
        stale.unlink()
    if array_map:
        fitting = fit_map(positions, array_map, orientation and read_orientation(orientation))
        chosen, on_grid = fitting.chosen, {p.name for p in positions if p.row}
        cores = {
            name: array_map.cells[cell] for name, cell in (chosen.cells if chosen else {}).items()
        }
        cores = {
            name: core for name, core in cores.items() if name in on_grid or core.role == "control"
        }
        notes += [f"{map}: {note}" for note in (summary(array_map), *array_map.notes)]
        notes.append(
            f"the slide shows the map {in_words(chosen.label)}"
            if chosen
            else advice(fitting, fitting.likeliest, desk=False)
        )
        for fit in [chosen] if chosen else fitting.candidates:
            picture = draw_fit(overview, bounds, positions, array_map, fit)
            write_atomically(folder / f"fit-{fit.label.replace(':', '-')}.jpg", picture)
    if doubtful := [p.name for p in positions if p.doubt]:
        notes.append(
            f"check the place of {listing(doubtful)}, and then empty their doubt in grid.csv"
        )
    write_grid(folder / "grid.csv", positions, cores)
    write_atomically(folder / "grid.jpg", draw_grid(overview, bounds, positions))
    write_qptma(
        folder / "grid.qptma",
        path.name,
        bounds,
        positions,
        {
            name: core.patient or core.core
            for name, core in cores.items()
            if core.role != "unassigned"
        },
    )
    return positions, notes
