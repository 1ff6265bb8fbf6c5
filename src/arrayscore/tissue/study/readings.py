"""Scores that a lab has in a spreadsheet, long or in the shape of the map, imported as a reader."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.files.records import MAX_TABLE_BYTES, Record, find_records
from arrayscore.files.rows import listing, plain, read_sheets
from arrayscore.tissue.classify.names import class_name
from arrayscore.tissue.grid.cores import loose_id, spot_key
from arrayscore.tissue.grid.maps import PATIENT, choose_sheet
from arrayscore.tissue.grid.sheet import is_nothing
from arrayscore.tissue.score.scales import marker_key
from arrayscore.tissue.study.assigning import stored_fitting
from arrayscore.tissue.study.decisions import FIELDS_AND_NOTE, Sitting, append
from arrayscore.tissue.study.tables import Tables
from arrayscore.tissue.study.verdicts import Row

SCORE_COLUMNS = {
    "tissue_class": ("class", "label", "tissue", "tissue_type"),
    "percent_positive": ("percent", "percentage", "pct", "positive"),
    "quickscore_proportion": ("proportion", "qp"),
    "quickscore_strength": ("strength", "intensity", "qs"),
    "marker_status": (),
}
KEY_COLUMNS = {
    "spot": ("position", "image", "file", "filename"),
    "slide": (),
    "block": (),
    "marker": (),
}
Reading = tuple[int, dict[str, Any]]  # a spot's id, and its scores


def read_scores(record: Record) -> dict[str, Any]:
    """Return the class and scores that a row gives."""
    cells = {
        name: "" if name in SCORE_COLUMNS and plain(text) == "x" else text
        for name, text in record.cells.items()
    }
    if "quickscore_strength" in cells:  # as in 2+
        cells["quickscore_strength"] = cells["quickscore_strength"].removesuffix("+")
    record = Record(record.path, record.row, cells)
    scores = {
        "tissue_class": class_name(record["tissue_class"]) or None,
        "percent_positive": record.number("percent_positive", 0, 100),
        "quickscore_proportion": record.whole("quickscore_proportion", 0, 6),
        "quickscore_strength": record.whole("quickscore_strength", 0, 3),
        "marker_status": plain(record["marker_status"]).replace("_", " ") or None,
    }
    return {name: value for name, value in scores.items() if value is not None}


def require_percents(path: Path, scores: list[dict[str, Any]]) -> None:
    """Refuse percentages that may be shares, which is how a workbook stores 35%."""
    values = [own["percent_positive"] for own in scores if own.get("percent_positive")]
    if sum(value < 1 for value in values) > max(1, len(values) / 2):
        raise InputError(
            f"{path}: most percents are under 1, so they may be shares; write 35 for 35%, "
            "without the percent format"
        )


def import_scores(
    tables: Tables,
    path: Path,
    sitting: Sitting,
    *,
    sheet: str | None,
    slide: str | None,
    score: str | None,
    unknown: str,
) -> int:
    """Store a sheet's scores as verdicts, all or none. Returns how many were new."""
    sheets = {name: list(rows) for name, rows in read_sheets(path, MAX_TABLE_BYTES)}
    rows = sheets[
        choose_sheet(
            path,
            [n for n in sheets if sheet or "map" not in plain(n) or len(sheets) == 1],
            sheet,
            None,
        )
    ]
    spots = [
        row for row in tables.spots.values() if not slide or plain(row["slide"]) == plain(slide)
    ]
    if not spots:
        raise InputError(
            f"--slide: the study has no {slide!r}; "
            f"give one of {listing(dict.fromkeys(tables.slide_names.values()))}"
        )
    blanks = {word.strip().casefold() for word in unknown.split(",")}
    records = (
        None
        if score
        else find_records(
            path,
            rows,
            {
                **KEY_COLUMNS,
                "core": ("core_id",),
                "patient": PATIENT,
                **SCORE_COLUMNS,
                "note": ("notes", "comment"),
            },
            (),
        )
    )
    if records and {"spot", "core"} & set(records[0].cells):
        readings = list(_long(records, tables, spots, blanks))
    else:
        readings = list(_shaped(path, rows, tables, spots, score, blanks))
    if not readings:
        raise InputError(f"{path}: holds no scores; name its columns {listing(SCORE_COLUMNS)}")
    require_percents(path, [scores for _, scores in readings])
    added = 0
    with tables.study.database:
        for key, scores in readings:
            status = tables.status(tables.spots[key]["marker"])
            if "marker_status" in scores and scores["marker_status"] not in (
                status.levels if status else ()
            ):
                raise InputError(
                    f"{path}: {scores['marker_status']!r} is not a status of this marker; "
                    f"give {listing(status.levels) if status else 'a percent'}"
                )
            last = tables.histories[key].last(
                "verdict", reader=sitting.reader, sitting=sitting.name
            )
            # A sheet may hold one kind of score, so it adds to the reader's others.
            scores = {
                name: last[name] for name in FIELDS_AND_NOTE if last and last[name] is not None
            } | scores
            if not last or any(last[name] != scores.get(name) for name in FIELDS_AND_NOTE):
                added += bool(
                    append(
                        tables.study,
                        key,
                        sitting,
                        "verdict",
                        f"imported from {path.name}",
                        **scores,
                    )
                )
    return added


def _long(
    records: list[Record], tables: Tables, spots: list[Row], blanks: set[str]
) -> Iterator[Reading]:
    by_name, by_core, seen = defaultdict(list), defaultdict(list), set()
    for row in spots:
        by_name[spot_key(row["spot"])].append(row)
        by_core[loose_id(row["core"] or "")].append(row)
    for record in records:
        record.cells.update({n: "" for n in SCORE_COLUMNS if record[n].casefold() in blanks})
        if not (scores := read_scores(record)):
            continue
        folder, _, name = spot_key(record["spot"]).rpartition("/")
        found = by_name[name] if name else by_core[loose_id(record["core"]) or "?"]
        for column in ("slide", "block"):
            found = [
                row
                for row in found
                if not record[column] or plain(row[column] or "") == plain(record[column])
            ]
        found = [row for row in found if marker_key(record["marker"]) in (None, row["marker"])]
        found = [row for row in found if row["slide"].casefold().endswith(folder)] or found
        if len(found) != 1 or found[0]["id"] in seen:
            cause = (
                "is no spot of the study"
                if not found
                else "is listed twice"
                if len(found) == 1
                else f"fits {len(found)} spots"
            )
            raise record.error(
                f"{record['spot'] or record['core']} {cause}; "
                "give slide and spot as spots.csv has them"
            )
        _require_same_spot(record, found[0], tables)
        seen.add(found[0]["id"])
        yield found[0]["id"], scores | ({"note": record["note"]} if record["note"] else {})


def _require_same_spot(record: Record, spot: Row, tables: Tables) -> None:
    """A lab's list may name places as the map has them, and not as the scan does."""
    remedy = "name spots as spots.csv does, or import a sheet in the map's shape"
    for name in ("patient", "core"):
        known = spot[name] or record[name]
        if record[name] and loose_id(record[name]) not in map(
            loose_id, (known, known.split("/")[-1])
        ):
            raise record.error(f"{spot['spot']} is {name} {spot[name]} in the study; {remedy}")
    if spot["status"] == "missing":
        raise record.error(f"{spot['spot']} has no tissue in the study; {remedy}")
    lies = stored_fitting(tables.slides[spot["slide_id"]]).get("chosen") or "same"
    if not lies.startswith("same") and not any(record[n] for n in ("slide", "patient", "core")):
        raise record.error(
            f"the map lies as {lies}, so {record['spot']} could be its place or the scan's; "
            "add the slide or patient column of spots.csv, or import a sheet in the map's shape"
        )


def _shaped(
    path: Path,
    rows: list[list[str]],
    tables: Tables,
    spots: list[Row],
    score: str | None,
    blanks: set[str],
) -> Iterator[Reading]:
    name = next(
        (key for key, others in SCORE_COLUMNS.items() if plain(score or "") in (key, *others)), None
    )
    if not name:
        raise InputError(
            f"{path}: has no column named spot; if it is shaped like the map, say what it "
            "holds with --score, one of percent, proportion, strength, class, marker_status"
        )
    slides = {row["slide_id"] for row in spots}
    if len(slides) > 1:
        raise InputError(
            f"{path}: a sheet in the map's shape is for one slide; name it with --slide"
        )
    key = slides.pop()
    if not stored_fitting(tables.slides[key]).get("chosen"):
        raise InputError(
            f"{path}: the slide's map is not settled, so scores cannot be placed; settle it first"
        )
    cells, mapped = (
        {(r, c): text for r, row in enumerate(rows) for c, text in enumerate(row) if text},
        tables.maps[key].cells,
    )
    (top, bottom), (left, right) = ((min(own), max(own)) for own in zip(*mapped, strict=True))
    # It must stand in the same cells as the map. Guessing an offset could shift every patient.
    strays = [
        cell
        for cell, text in cells.items()
        if cell not in mapped
        and cell[0] >= top
        and cell[1] >= left
        and len(text) < 8
        and not is_nothing(text)
        and text.casefold() not in blanks
    ]
    if strays or not all(
        any(cell[axis] == edge for cell in cells)
        for axis, edge in ((0, top), (0, bottom), (1, left), (1, right))
    ):
        raise InputError(
            f"{path}: its scores do not stand in the same cells as the ids of the slide's "
            "map; copy the map's sheet and overwrite its ids"
        )
    for spot in spots:
        text = cells.get((spot["map_row"], spot["map_column"]), "")
        if not is_nothing(text) and text.casefold() not in blanks and spot["status"] != "missing":
            yield spot["id"], read_scores(Record(path, spot["map_row"] + 1, {name: text}))
