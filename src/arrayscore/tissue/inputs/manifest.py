"""The manifest: a table with a row of options for each slide or folder."""

from dataclasses import replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.fit import read_orientation
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP
from arrayscore.tissue.inputs.layout_options import MAX_ARRAYS, LayoutOptions, read_layout_options
from arrayscore.tissue.inputs.marker_options import MarkerOptions, is_stain, read_marker_options
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.options import ImageOptions, MapOptions, read_chromogen
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.study.records import Settings

_COLUMNS = {  # with their other names
    "path": ("file", "slide", "image", "filename", "file_name", "folder"),
    "block": ("tma", "block_id"),
    "marker": ("antibody",),
    "stain": (),
    "cells": (),
    "chromogen": (),
    "threshold": (),
    "scores": (),
    "rules": (),
    "mpp": ("pixel_size",),
    "map": (),
    "sheet": (),
    "range": (),
    "patients": (),
    "orientation": (),
    "grid": (),
    "regions": (),
    "array": (),
    "area": (),
    "specimen": (),
}
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def read_manifest(path: Path, defaults: ImageOptions) -> tuple[list[ImageOptions], list[Message]]:
    """Return the options of each row, and notices. An empty cell takes that of ``defaults``."""
    if defaults.needs_one_slide:
        raise InputError(Problem.MANIFEST_WITH_SLIDE_OPTIONS, path=path)
    records = read_records(path, _COLUMNS, ["path"])
    rows = []
    listed: dict[Path, ImageOptions] = {}
    for record in records:
        _require_no_failed_formula(record)
        image = _existing_file(record, "path")
        if image is None:
            raise record.error(Problem.ROW_WITHOUT_ITS_SLIDE)
        row = _read_row(record, image, defaults)
        first = listed.setdefault(image.resolve(), row)
        if first is not row and not row.layout.is_beside(first.layout):
            raise record.error(Problem.ROW_WITHOUT_ITS_SLIDE)
        rows.append(row)
    notices = []
    if unread := records[0].unread:
        notices.append(Message(Notice.COLUMNS_NOT_USED, name=path.name, columns=listing(unread)))
    return _share_maps(rows), notices


def _require_no_failed_formula(record: Record) -> None:
    """A cell such as #REF! was meant to hold a value, for which no default can stand."""
    for column, text in record.emptied.items():
        if text.startswith("#"):
            raise record.error(Problem.FAILED_FORMULA, column=column, text=text)


def _read_row(record: Record, image: Path, defaults: ImageOptions) -> ImageOptions:
    label = record["marker"]
    stain = record["stain"]
    if "marker" not in record.cells and not is_stain(stain):  # labs call the marker that too
        label = stain
        stain = ""
    settings = _settings(record, label, defaults.settings)
    marker = read_marker_options(
        label=label,
        stain=stain,
        cells=record["cells"],
        threshold=record["threshold"],
        scores=record["scores"],
        rules=record["rules"],
        where=record.place,
    )
    orientation = None
    if record["orientation"]:
        orientation = read_orientation(record["orientation"], record.place("orientation"))
    return ImageOptions(
        inputs=(image,),
        settings=settings,
        marker=_marker_options(marker, defaults.marker),
        slide_thresholds=marker.thresholds,
        map=_map_options(record, defaults.map),
        orientation=orientation,
        grid=_existing_file(record, "grid"),
        layout=_layout_options(record, defaults.layout),
        regions=_existing_file(record, "regions"),
    )


def _settings(record: Record, label: str, defaults: Settings) -> Settings:
    chromogen = read_chromogen(record["chromogen"], record.place("chromogen"))
    settings = replace(
        defaults,
        marker=marker_key(label, record.place("marker")) or defaults.marker,
        block=record["block"] or defaults.block,
        chromogen=chromogen or defaults.chromogen,
    )
    if mpp := record.number("mpp", MIN_MPP, MAX_MPP):
        return replace(settings, mpp=mpp, spot_diameter_mm=None, mpp_given=True)
    return settings


def _marker_options(row: MarkerOptions, defaults: MarkerOptions) -> MarkerOptions:
    """Return what a row says of its whole marker. Its thresholds are its slide's alone."""
    return MarkerOptions(
        label=row.label or defaults.label,
        stain=row.stain or defaults.stain,
        cells=row.cells or defaults.cells,
        thresholds=defaults.thresholds if row.thresholds is None else None,
        scores=row.scores or defaults.scores,
        rules=row.rules or defaults.rules,
    )


def _map_options(record: Record, defaults: MapOptions) -> MapOptions:
    options = replace(
        defaults,
        path=_existing_file(record, "map") or defaults.path,
        sheet=record["sheet"] or defaults.sheet,
        range=record["range"] or defaults.range,
        patients=record["patients"] or defaults.patients,
    )
    if record["patients"] and options.table:
        return replace(options, patients=_existing_file(record, "patients"))
    return options


def _layout_options(record: Record, defaults: LayoutOptions) -> LayoutOptions:
    answer = record["specimen"].casefold()
    if answer and answer not in _ANSWERS:
        where = record.place("specimen")
        raise InputError(
            Problem.UNKNOWN_WORD, where=where, given=record["specimen"], known="yes, no"
        )
    layout = read_layout_options(
        array=record.whole("array", 1, MAX_ARRAYS),
        area=record["area"] or None,
        specimen=_ANSWERS.get(answer),
        where=record.place("area"),
    )
    return defaults if layout == LayoutOptions() else layout


def _existing_file(record: Record, column: str) -> Path | None:
    file = record.file(column)
    if file and not file.exists():
        raise record.error(Problem.LISTED_FILE_MISSING, file=file)
    return file


def _share_maps(rows: list[ImageOptions]) -> list[ImageOptions]:
    """One map serves every section of its block, so it need be named only once."""
    block_maps = {row.settings.block: row.map for row in rows if row.map.path}
    shared = []
    for row in rows:
        block_map = block_maps.get(row.settings.block)
        if row.settings.block and block_map and not row.map.path:
            patients = row.map.patients or block_map.patients
            shared.append(replace(row, map=replace(block_map, patients=patients)))
        else:
            shared.append(row)
    return shared
