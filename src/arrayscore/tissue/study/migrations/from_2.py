"""From format 2 to format 3. This uses none of the package's records, since those may change."""

import json
import sqlite3

from arrayscore.tissue.study.log import UPGRADE
from arrayscore.tissue.study.migrations.ish_2 import give_ish_to_patients

_TABLES = """
DROP TRIGGER IF EXISTS actions_resist_delete;
DROP TRIGGER IF EXISTS actions_resist_update;
DROP TRIGGER IF EXISTS decisions_resist_delete;
DROP TRIGGER IF EXISTS decisions_resist_update;

ALTER TABLE slides ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE slides ADD COLUMN array INTEGER NOT NULL DEFAULT 1;
ALTER TABLE slides ADD COLUMN area TEXT;
ALTER TABLE slides ADD COLUMN chromogen TEXT NOT NULL DEFAULT 'dab';
ALTER TABLE runs ADD COLUMN chromogen TEXT NOT NULL DEFAULT 'dab';
ALTER TABLE spots ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE spots ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE spots ADD COLUMN specimen INTEGER NOT NULL DEFAULT 0;
CREATE INDEX spots_by_image ON spots (fingerprint);
ALTER TABLE actions ADD COLUMN kind TEXT NOT NULL DEFAULT 'decision';
ALTER TABLE actions ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE actions ADD COLUMN can_undo INTEGER NOT NULL DEFAULT 1;

CREATE TABLE edits (
    action_id INTEGER NOT NULL REFERENCES actions, table_name TEXT NOT NULL, row_key NOT NULL,
    before TEXT, PRIMARY KEY (action_id, table_name, row_key)
);
CREATE TABLE calibrations (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE samples (name TEXT PRIMARY KEY, content TEXT NOT NULL);
DROP TABLE assessments;
CREATE TABLE assessments (
    spot_id INTEGER NOT NULL REFERENCES spots, key TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (spot_id, key)
);
CREATE TABLE written_files (name TEXT PRIMARY KEY, digests TEXT NOT NULL);

UPDATE markers SET settings = json_set(
    json_remove(settings, '$.cutoff'), '$.cutoffs',
    json_object('cuts', json_array(json_extract(settings, '$.cutoff')))
) WHERE json_extract(settings, '$.cutoff') IS NOT NULL;
UPDATE actions SET kind = 'undo' WHERE undoes IS NOT NULL
"""
# Format 2 told an action's kind only by how its shown_because began.
_KINDS_OF_FILES = {"imported from ": "import", "marked in ": "marks"}


def migrate(sql: sqlite3.Connection) -> None:
    """Convert a store, within the caller's transaction."""
    for statement in _TABLES.split(";"):
        sql.execute(statement)
    _name_imports(sql)
    _mark_removed_images(sql)
    _move_settings_out_of_the_log(sql)
    _fix_restated_decisions(sql)
    give_ish_to_patients(sql)
    for table in ("actions", "decisions", "edits"):
        for change in ("delete", "update"):
            sql.execute(
                f"""CREATE TRIGGER {table}_resist_{change} BEFORE {change} ON {table}
                BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END"""
            )


def _name_imports(sql: sqlite3.Connection) -> None:
    query = "SELECT id, shown_because FROM actions WHERE undoes IS NULL AND sitting != ?"
    for action_id, because in sql.execute(query, (UPGRADE,)).fetchall():
        for beginning, kind in _KINDS_OF_FILES.items():
            if because.startswith(beginning):
                _describe(sql, action_id, kind, {"file": because.removeprefix(beginning)})


def _mark_removed_images(sql: sqlite3.Connection) -> None:
    """Tell images that were removed from those that were replaced, so that they can return.

    Format 2 did not record which grid was a slide's last, so a slide that had several stays out.
    """
    query = """SELECT id, path, fingerprint, position FROM spots JOIN assignments ON spot_id = id
        WHERE path NOT IN (SELECT path FROM spots WHERE current) ORDER BY id"""
    versions: dict[tuple[str, str], list[tuple[int, str]]] = {}
    last_fingerprints = {}
    for spot_id, path, fingerprint, position in sql.execute(query).fetchall():
        name = json.loads(position)["name"] if position else ""
        versions.setdefault((path, fingerprint), []).append((spot_id, name))
        last_fingerprints[path] = fingerprint
    for image in last_fingerprints.items():
        spots = versions[image]
        names = {name for _, name in spots}
        has_one_layout = len(names) == len(spots) and (len(spots) == 1 or "" not in names)
        if has_one_layout:
            for spot_id, _ in spots:
                sql.execute("UPDATE spots SET removed = 1 WHERE id = ?", (spot_id,))


def _move_settings_out_of_the_log(sql: sqlite3.Connection) -> None:
    """Keep the desk's thresholds and orientations as lines of the history.

    They cannot be taken back, since format 2 did not record what commands did in between.
    """
    query = """SELECT action_id, field, value, path FROM decisions
        LEFT JOIN slides ON slides.id = slide_id WHERE field IN ('thresholds', 'orientation')"""
    entries_by_action: dict[int, list[object]] = {}
    for action_id, field, text, slide_path in sql.execute(query).fetchall():
        value = json.loads(text)
        entries = entries_by_action.setdefault(action_id, [])
        entries.append(value)
        if field == "orientation":
            details = {"slide": slide_path, "orientation": value["label"]}
            _describe(sql, action_id, "orientation", details | {"entries": entries})
        else:
            details = {"marker": value["marker"], "settings": {"threshold": "set at the desk"}}
            _describe(sql, action_id, "settings", details | {"entries": entries})
        sql.execute("UPDATE actions SET can_undo = 0 WHERE ? IN (id, undoes)", (action_id,))
    sql.execute("DELETE FROM decisions WHERE field IN ('thresholds', 'orientation')")


def _fix_restated_decisions(sql: sqlite3.Connection) -> None:
    """A verdict of format 1 that was restated whole cannot be taken back piece by piece."""
    sql.execute(
        """UPDATE actions SET can_undo = 0 WHERE id IN (
            SELECT earlier.action_id FROM actions AS restating
            JOIN decisions AS restated ON restated.action_id = restating.id
            JOIN decisions AS earlier
                ON earlier.spot_id = restated.spot_id AND earlier.action_id <= restating.id
            WHERE restating.sitting = ?
        )""",
        (UPGRADE,),
    )


def _describe(sql: sqlite3.Connection, action_id: int, kind: str, details: object) -> None:
    query = "UPDATE actions SET kind = ?, details = ? WHERE id = ?"
    sql.execute(query, (kind, json.dumps(details), action_id))
