"""From format 1 to format 2. This uses none of the package's records, since those may change."""

import json
import re
import sqlite3
from typing import Any

from arrayscore.tissue.study.migrations.verdicts_1 import convert_decisions

_TABLES = """
CREATE TABLE markers (name TEXT PRIMARY KEY, settings TEXT NOT NULL);
INSERT INTO markers SELECT marker, json_object('cutoff', percent) FROM cutoffs;
DROP TABLE cutoffs;
ALTER TABLE slides ADD COLUMN mpp_given INTEGER NOT NULL DEFAULT 0;
ALTER TABLE spots ADD COLUMN tissue INTEGER REFERENCES spots;

CREATE TABLE new_runs (
    id INTEGER PRIMARY KEY, mpp REAL, detector TEXT NOT NULL, trained TEXT, release TEXT NOT NULL,
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
INSERT INTO new_runs SELECT id, json_extract(settings, '$.mpp'), '1:' || substr(model, 1, 16),
    json_extract(settings, '$.trained'), version, started FROM runs;
DROP TABLE runs;
ALTER TABLE new_runs RENAME TO runs;

ALTER TABLE results RENAME TO measurements;
ALTER TABLE measurements RENAME COLUMN measurement TO facts;
ALTER TABLE measurements RENAME COLUMN nuclei TO cells;
ALTER TABLE measurements ADD COLUMN findings TEXT;
ALTER TABLE measurements ADD COLUMN columns TEXT;
ALTER TABLE measurements ADD COLUMN arrays BLOB;
DELETE FROM assessments;

ALTER TABLE decisions RENAME TO decisions_of_format_1;
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, reader TEXT NOT NULL, sitting TEXT NOT NULL, blind INTEGER NOT NULL,
    time TEXT NOT NULL, shown_because TEXT NOT NULL, undoes INTEGER REFERENCES actions
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, action_id INTEGER NOT NULL REFERENCES actions,
    spot_id INTEGER REFERENCES spots, slide_id INTEGER REFERENCES slides, core TEXT,
    field TEXT NOT NULL, value TEXT NOT NULL, how TEXT NOT NULL
)
"""
_COLUMNS = json.dumps(["x", "y", "p_epithelial", "p_positive", "dab"])
_EXTENT = ("tissue_mm2", "fat_share", "blurred_share", "folded_share")
# Format 1 kept a trained model's doubts in words.
_DOUBTS = {
    "other_stain": r"Unlike the model's training spots.*",
    "uncertain_class": r"High entropy: .*? \((.*) (\d+%), (.*) (\d+%)\)",
    "may_be_tumour": r"It may be tumour \((.*%)\).*",
    "costly_class": r"A wrong class would cost.*",
    "stain_out_of_range": r"Its stain is unlike.*",
    "promised_errors": r"The Quickscore is too uncertain.*",
}


def migrate(sql: sqlite3.Connection) -> None:
    """Convert a store, within the caller's transaction."""
    for statement in _TABLES.split(";"):
        sql.execute(statement)
    query = "SELECT rowid, facts FROM measurements WHERE facts IS NOT NULL"
    for row_id, text in sql.execute(query).fetchall():
        facts = json.loads(text)
        findings = _findings(facts.pop("learned"))
        facts["extent"] = {name: facts.pop(name) for name in _EXTENT}
        sql.execute(
            "UPDATE measurements SET facts = ?, findings = ?, columns = ? WHERE rowid = ?",
            (json.dumps(facts), json.dumps(findings), _COLUMNS, row_id),
        )
    convert_decisions(sql)


def _findings(learned: dict[str, Any]) -> dict[str, Any]:
    findings = dict(learned)
    posteriors = findings.pop("posteriors", {})
    findings["levels"] = [
        {"part": part, "level": level, "chances": posteriors[part]}
        for part, level in learned.get("levels", {}).items()
    ]
    for name in ("class_doubts", "score_doubts"):
        findings[name] = [_reason(words) for words in learned.get(name, ())]
    return findings


def _reason(words: str) -> dict[str, Any]:
    for why, pattern in _DOUBTS.items():
        if match := re.fullmatch(pattern, words):
            return {"why": why, "values": [_value(text) for text in match.groups()]}
    return {"why": "unlike_training", "values": []}


def _value(text: str) -> float | str:
    if re.fullmatch(r"[\d.]+%", text):
        return float(text.removesuffix("%")) / 100
    return text
