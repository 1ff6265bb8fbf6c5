"""The study's SQLite format. A change here needs a new version, a migration and a fixture."""

import sqlite3
from pathlib import Path

from arrayscore.errors import InputError

FORMAT_VERSION = 1
MAX_CHECKED = 300 * 1024**2  # bytes; checking a larger store would delay every command
APPLICATION_ID = int.from_bytes(b"ArSc")

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cutoffs (marker TEXT PRIMARY KEY, percent REAL NOT NULL);  -- '' is no marker

-- For spot files, a slide is the files of one folder that share marker, block and pixel size.
CREATE TABLE slides (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,  -- relative to the study, as all paths are
    marker TEXT,
    block TEXT,
    mpp REAL,
    spot_diameter_mm REAL,  -- set where mpp was worked out from it
    map TEXT,  -- JSON, as are map_file, bounds, cases and fitting
    map_file TEXT,
    -- The rest is for whole slides only.
    fingerprint TEXT,
    stamp TEXT,  -- the file's size and time when its fingerprint was taken
    bounds TEXT,
    cases TEXT,  -- the patients that a grid file names
    orientation TEXT,  -- as a person gave it
    settled_by TEXT,
    fitting TEXT
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    settings TEXT NOT NULL,  -- JSON of all that changes a measurement
    model TEXT NOT NULL,
    version TEXT NOT NULL,
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    UNIQUE (settings, model, version)
);

CREATE TABLE spots (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL,  -- SHA-256 of the image file
    x INTEGER, y INTEGER, width INTEGER, height INTEGER,  -- the region; NULL is the whole image
    outline TEXT,  -- JSON: the part of the region that is this spot's own
    path TEXT NOT NULL,
    slide_id INTEGER NOT NULL REFERENCES slides,
    run_id INTEGER NOT NULL REFERENCES runs,  -- the run whose result the tables show
    current INTEGER NOT NULL DEFAULT 1  -- 0 once replaced or removed
);

CREATE TABLE results (
    spot_id INTEGER NOT NULL REFERENCES spots,
    run_id INTEGER NOT NULL REFERENCES runs,
    error TEXT,
    measurement TEXT,  -- JSON
    nuclei BLOB,  -- little-endian float32 rows of x, y, p_epithelial, p_positive, dab
    PRIMARY KEY (spot_id, run_id),
    CHECK ((error IS NULL) != (measurement IS NULL))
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

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    spot_id INTEGER NOT NULL REFERENCES spots,
    reader TEXT NOT NULL,
    time TEXT NOT NULL,
    sitting TEXT NOT NULL,
    blind INTEGER NOT NULL,
    shown_because TEXT,
    kind TEXT NOT NULL DEFAULT 'verdict' CHECK (kind IN ('verdict', 'regions', 'move', 'undo')),
    details TEXT NOT NULL DEFAULT '{{}}',  -- JSON: accepted scores, regions, a place, or an id
    tissue_class TEXT,
    percent_positive REAL,
    quickscore_proportion INTEGER,
    quickscore_strength INTEGER,
    marker_status TEXT,
    note TEXT
);
CREATE INDEX decisions_by_spot ON decisions (spot_id);

-- Class and scores as last derived. This only saves time, and may be emptied.
CREATE TABLE assessments (spot_id INTEGER PRIMARY KEY REFERENCES spots, key TEXT, content TEXT);

CREATE TRIGGER decisions_stay BEFORE DELETE ON decisions
    BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER decisions_stand BEFORE UPDATE ON decisions
    BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
COMMIT;
"""


def prepare(database: sqlite3.Connection, path: Path, *, create: bool) -> None:
    """Lay out an empty database, or refuse one that this release cannot read."""
    owner, version, tables = (
        database.execute(query).fetchone()[0]
        for query in (
            "PRAGMA application_id",
            "PRAGMA user_version",
            "SELECT count(*) FROM sqlite_master",
        )
    )
    if not tables and not create:
        raise InputError(f"{path}: is empty; restore it from a backup, or choose another folder")
    if not tables:
        database.executescript(SCHEMA)
    elif owner != APPLICATION_ID:
        raise InputError(f"{path}: not an arrayscore study; choose another folder")
    elif version > FORMAT_VERSION:
        raise InputError(
            f"{path}: study format {version} is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade arrayscore"
        )
    elif path.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0]:
        raise InputError(f"{path}: is cut short; restore it from a backup, or copy it again")
    elif (
        path.stat().st_size < MAX_CHECKED
        and database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok"
    ):
        raise InputError(f"{path}: is damaged; restore it from a backup, or copy it again")
    database.execute("PRAGMA foreign_keys = ON")
