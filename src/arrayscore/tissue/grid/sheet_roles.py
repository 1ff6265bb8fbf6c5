"""What each part of a map's sheet was taken for, so that it can be shown in colour."""

from dataclasses import dataclass

from arrayscore.tissue.grid.cores import ArrayMap, MapCell
from arrayscore.tissue.grid.long_tables import cell_in, id_in, name_in
from arrayscore.tissue.grid.maps import MapReading

GAP = "gap"


@dataclass(frozen=True, kw_only=True)
class SheetPart:
    """A cell of a grid, or a whole row of a long table. Rows and columns count from 0.

    ``text`` is what a person would name to give it another role, which is a core's or `GAP`.
    """

    row: int
    column: int | None
    text: str
    role: str
    patient: str | None = None
    map_cell: MapCell | None = None
    name: str = ""  # the `spot_key` of a row


def sheet_parts(reading: MapReading) -> list[SheetPart]:
    """Return the parts that were read. All else on the sheet is a header or a note."""
    array_map = reading.array_map
    parts = []
    for (row, column), text in reading.texts.items():
        core = array_map.cells.get((row, column))
        parts.append(
            SheetPart(
                row=row,
                column=column,
                text=text,
                role=core.role if core else GAP,
                patient=core.patient if core else None,
                map_cell=(row, column) if core else None,
            )
        )
    for record in reading.records:
        cell = cell_in(record)
        name = name_in(record)
        core = array_map.named.get(name)
        if not core and cell:
            core = array_map.cells.get(cell)
        parts.append(
            SheetPart(
                row=record.row - 1,
                column=None,
                text=id_in(record),
                role=core.role if core else GAP,
                patient=core.patient if core else None,
                map_cell=cell if core else None,
                name=name,
            )
        )
    return parts


def as_sheet(array_map: ArrayMap) -> tuple[list[list[str]], list[SheetPart]]:
    """Write a stored map out as a sheet's rows and parts, for when its file has gone."""
    if not array_map.cells:
        rows = [[name, core.core] for name, core in array_map.named.items()]
        parts = [
            SheetPart(
                row=row,
                column=None,
                text=core.core,
                role=core.role,
                patient=core.patient,
                name=name,
            )
            for row, (name, core) in enumerate(array_map.named.items())
        ]
        return rows, parts

    height = max(row for row, _ in array_map.cells) + 1
    width = max(column for _, column in array_map.cells) + 1
    rows = [[""] * width for _ in range(height)]
    parts = []
    for (row, column), core in array_map.cells.items():
        rows[row][column] = core.core
        parts.append(
            SheetPart(
                row=row,
                column=column,
                text=core.core,
                role=core.role,
                patient=core.patient,
                map_cell=(row, column),
            )
        )
    return rows, parts
