"""The study's SQLite format. A change here needs a new version, a migration and a fixture."""

import sqlite3
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.tissue.study.database import transaction
from arrayscore.tissue.study.messages import Problem

FORMAT_VERSION = 3
MAX_CHECKED = 300 * 1024**2  # bytes; checking a larger store would delay every command
APPLICATION_ID = int.from_bytes(b"ArSc")

GUARDS = [
    f"""CREATE TRIGGER {table}_resist_{change} BEFORE {change} ON {table}
    BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END"""
    for table in ("actions", "decisions", "edits")
    for change in ("delete", "update")
]

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE markers (name TEXT PRIMARY KEY, settings TEXT NOT NULL);  -- JSON; '' is no marker

-- For spot files, a slide is the files of one folder that share their settings.
CREATE TABLE slides (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,  -- relative to the study, as all paths are
    marker TEXT,
    block TEXT,
    mpp REAL,
    spot_diameter_mm REAL,  -- set where mpp was worked out from it
    mpp_given INTEGER NOT NULL DEFAULT 0,
    map TEXT,  -- JSON, as are map_file, bounds, cases and fitting
    map_file TEXT,
    -- The rest is for whole slides only.
    fingerprint TEXT,
    stamp TEXT,  -- the file's size and time when its fingerprint was taken
    bounds TEXT,
    cases TEXT,  -- the patients that a grid file names
    orientation TEXT,  -- as a person gave it
    settled_by TEXT,
    fitting TEXT,
    -- These are for all slides.
    withdrawn INTEGER NOT NULL DEFAULT 0,  -- 1 once the change that added it was taken back
    -- A file with several arrays has a row for each.
    array INTEGER NOT NULL DEFAULT 1,
    area TEXT,  -- JSON: where that array lies; NULL is the whole slide
    chromogen TEXT NOT NULL DEFAULT 'dab'
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    mpp REAL,
    detector TEXT NOT NULL,
    trained TEXT,  -- SHA-256 of a lab's model
    release TEXT NOT NULL,  -- the first that used this run
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    chromogen TEXT NOT NULL DEFAULT 'dab'
);

CREATE TABLE spots (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL,  -- SHA-256 of the image file
    x INTEGER, y INTEGER, width INTEGER, height INTEGER,  -- the region; NULL is the whole image
    outline TEXT,  -- JSON: the part of the region that is this spot's own
    path TEXT NOT NULL,
    slide_id INTEGER NOT NULL REFERENCES slides,
    run_id INTEGER NOT NULL REFERENCES runs,  -- the run whose measurement the tables show
    current INTEGER NOT NULL DEFAULT 1,  -- 0 once replaced or removed
    tissue INTEGER REFERENCES spots,  -- an earlier spot with the same pixels
    withdrawn INTEGER NOT NULL DEFAULT 0,  -- as for slides
    removed INTEGER NOT NULL DEFAULT 0,  -- 1 if it was taken out on purpose, and not replaced
    specimen INTEGER NOT NULL DEFAULT 0  -- 1 if a person said that its file is no array
);

CREATE INDEX spots_by_image ON spots (fingerprint);

CREATE TABLE measurements (
    spot_id INTEGER NOT NULL REFERENCES spots,
    run_id INTEGER NOT NULL REFERENCES runs,
    error TEXT,
    facts TEXT,  -- JSON, as are findings and columns
    findings TEXT,  -- of a trained model
    columns TEXT,  -- the names of the columns of cells; new ones, such as outlines, may follow
    cells BLOB,  -- a row of little-endian float32 for each cell
    arrays BLOB,  -- masks and features by name, as NumPy's .npz
    PRIMARY KEY (spot_id, run_id),
    CHECK ((error IS NULL) != (facts IS NULL))
);

CREATE TABLE assignments (
    spot_id INTEGER PRIMARY KEY REFERENCES spots,
    position TEXT,  -- JSON: name, row, column, centre, diameter and doubts on a slide
    map_row INTEGER,
    map_column INTEGER,
    core TEXT,  -- unique within a block
    patient TEXT,  -- unique within the study
    role TEXT NOT NULL DEFAULT 'unassigned' CHECK (role IN ('patient', 'control', 'unassigned'))
);

-- The history: a row for each change of any kind, and for each undo.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    reader TEXT NOT NULL,
    sitting TEXT NOT NULL,
    blind INTEGER NOT NULL,
    time TEXT NOT NULL,
    shown_because TEXT NOT NULL,
    undoes INTEGER REFERENCES actions,  -- a redo undoes an undo
    kind TEXT NOT NULL DEFAULT 'decision',
    details TEXT NOT NULL DEFAULT '{{}}',  -- JSON: what the history says of it
    can_undo INTEGER NOT NULL DEFAULT 1
);

-- What readers say of spots and cores. A new field, such as added cells, needs no new format.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    action_id INTEGER NOT NULL REFERENCES actions,
    spot_id INTEGER REFERENCES spots,
    slide_id INTEGER REFERENCES slides,
    core TEXT,  -- JSON, as is value: set where the entry belongs to a core of the map
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    how TEXT NOT NULL
);

-- What each action overwrote in the tables of settings and places.
CREATE TABLE edits (
    action_id INTEGER NOT NULL REFERENCES actions,
    table_name TEXT NOT NULL,
    row_key NOT NULL,  -- an id or a name
    before TEXT,  -- JSON: the columns that changed; NULL if the action added the row
    PRIMARY KEY (action_id, table_name, row_key)
);

-- The held-out thresholds of each calibration, and the spots that were drawn for blind reading.
CREATE TABLE calibrations (name TEXT PRIMARY KEY, content TEXT NOT NULL);  -- JSON
CREATE TABLE samples (name TEXT PRIMARY KEY, content TEXT NOT NULL);  -- JSON

-- Class and scores as they were worked out lately. This only saves time, and may be emptied.
CREATE TABLE assessments (
    spot_id INTEGER NOT NULL REFERENCES spots,
    key TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (spot_id, key)
);

-- What was last written to the tables and overlays in the study's folder.
CREATE TABLE written_files (name TEXT PRIMARY KEY, digests TEXT NOT NULL);  -- parted by spaces

{";".join(GUARDS)};
COMMIT;
"""


def create_tables(sql: sqlite3.Connection) -> None:
    """Lay out an empty database."""
    sql.executescript(SCHEMA)


def checked_format(sql: sqlite3.Connection, path: Path) -> int | None:
    """Return a store's format, or None if it is empty. Refuse one that cannot be read."""
    with transaction(sql, writes=False):
        if not _answer(sql, "SELECT count(*) FROM sqlite_master"):
            return None
        if _answer(sql, "PRAGMA application_id") != APPLICATION_ID:
            raise InputError(Problem.FOREIGN, path=path)
        version: int = _answer(sql, "PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(Problem.TOO_NEW, path=path, version=version, newest=FORMAT_VERSION)
        size = path.stat().st_size
        if size % _answer(sql, "PRAGMA page_size"):
            raise InputError(Problem.CUT_SHORT, path=path)
        if size < MAX_CHECKED and _answer(sql, "PRAGMA quick_check(1)") != "ok":
            raise InputError(Problem.DAMAGED, path=path)
    return version


def _answer(sql: sqlite3.Connection, query: str) -> Any:
    return sql.execute(query).fetchone()[0]
