"""One side of a comparison: a table, the machine's results in a study, or a reader's."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.files.records import read_records
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import spot_key
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.score.scales import QUICKSCORE_PROPORTION, Scale, marker_key, status_scale
from arrayscore.tissue.study.decisions import FIELDS, is_verdict
from arrayscore.tissue.study.readings import (
    KEY_COLUMNS,
    SCORE_COLUMNS,
    read_scores,
    require_percents,
)
from arrayscore.tissue.study.rows import MACHINE
from arrayscore.tissue.study.store import STORE, open_study
from arrayscore.tissue.study.tables import Tables
from arrayscore.tissue.study.verdicts import Row, reviewed

_ABOUT = ("slide", "spot", "block", "marker", "patient", "role", "epithelial_nuclei", "misplaced")


@dataclass
class Side:
    """Rows that have only the scores that exist."""

    name: str
    kind: str  # table, machine or reader
    rows: list[Row]
    scales: dict[str | None, Scale | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_machine(text: str) -> bool:
    """Say whether a side is named as STUDY:machine."""
    return text.casefold().endswith(":machine")


def read_side(text: str, *, blind_only: bool) -> Side:
    """Read TABLE, STUDY:machine, STUDY:READER or STUDY:READER@SITTING."""
    if Path(text).is_file():
        return _from_table(Path(text))
    folder, _, who = text.rpartition(":")
    if not who or not folder or not (Path(folder) / STORE).exists():
        raise InputError(
            f"{text}: is no table, and no study with a reader; give FILE, "
            "STUDY:machine or STUDY:READER"
        )
    with open_study(Path(folder), write=False) as study:
        tables = Tables(study)
    scales = {row["marker"]: tables.status(row["marker"]) for row in tables.spots.values()}
    if not is_machine(text):
        return _from_reader(tables, who, scales, blind_only)
    rows = [
        _about(row)
        | {name: row[f"machine_{name}"] for name in MACHINE}
        | {"counts": not row["machine_faulty"]}
        for row in tables.spots.values()
        if row["picture"] or row["status"] == "missing"
    ]
    return Side("machine", "machine", [_given(row) for row in rows], scales)


def pair_up(first: Side, second: Side) -> list[tuple[Row, Row]]:
    """Match rows by spot, and by slide, block and marker where both sides have them."""
    names = [
        n
        for n in ("slide", "block", "marker", "spot")
        if all(any(n in row for row in side.rows) for side in (first, second))
    ]
    if "spot" not in names:
        names = [*names, "patient"]
    keyed = []
    for side in (first, second):
        keys = [tuple(spot_key(row.get(name, "")) for name in names) for row in side.rows]
        if twice := ["/".join(key) for key, count in Counter(keys).items() if count > 1]:
            raise InputError(
                f"{side.name}: has {listing(twice, 3)} more than once; "
                "give both sides a slide column, or keep one row"
            )
        keyed.append(dict(zip(keys, side.rows, strict=True)))
    pairs = [(row, keyed[1][key]) for key, row in keyed[0].items() if key in keyed[1]]
    if not pairs:
        raise InputError(
            f"{first.name} and {second.name}: have no spot in common; name the spots alike in both"
        )
    return pairs


def _about(row: Row) -> Row:
    return {name: row.get(name) for name in _ABOUT}


def _given(row: Row) -> Row:
    return {name: value for name, value in row.items() if value is not None and value != ""}


def _from_table(path: Path) -> Side:
    columns = {
        **KEY_COLUMNS,
        "patient": PATIENT,
        **SCORE_COLUMNS,
        "allred": (),
        "h_score": ("hscore",),
    }
    columns["spot"] = (*KEY_COLUMNS["spot"], "core", "id", "sample")
    records, rows = read_records(path, columns, ()), []
    if not {"spot", "patient"} & set(records[0].cells):
        raise InputError(f"{path}: does not show which spot each row is; name that column spot")
    for record in records:
        marker, row = marker_key(record["marker"]), read_scores(record)
        if "percent_positive" in row:
            row.setdefault(
                "quickscore_proportion", QUICKSCORE_PROPORTION.level(row["percent_positive"])
            )
        row |= {"allred": record.whole("allred", 0, 8), "h_score": record.number("h_score", 0, 300)}
        rows.append(
            _given(
                row
                | {name: record[name] for name in ("slide", "spot", "block", "patient")}
                | {"marker": marker}
            )
        )
    require_percents(path, rows)
    return Side(
        path.name,
        "table",
        rows,
        {row.get("marker"): status_scale(row.get("marker")) for row in rows},
    )


def _from_reader(
    tables: Tables, who: str, scales: dict[str | None, Scale | None], blind_only: bool
) -> Side:
    entries = [
        e for key in tables.spots for e in tables.histories[key].entries if e["kind"] == "verdict"
    ]
    known = sorted({f"{e['reader']}@{e['sitting']}" for e in entries})
    own = [
        e
        for e in entries
        if plain(who) in (plain(e["reader"]), plain(f"{e['reader']}@{e['sitting']}"))
    ]
    if not own:
        raise InputError(
            f"{tables.study.folder}: has no reader {who!r}; "
            f"give machine{' or one of ' * bool(known)}{listing(known, 20)}"
        )
    latest: dict[int, dict[str, Any]] = {
        e["spot_id"]: e for e in own if e["blind"] or not blind_only
    }
    if not latest:
        raise InputError(
            f"{who}: decided nothing blind, and seeing the machine's answer inflates "
            "agreement; review with --blind, or give --all-decisions"
        )
    rows = []
    for key, verdict in latest.items():
        if is_verdict(verdict):
            spot = tables.spots[key]
            bare: Row = _about(spot) | {
                "status": "not_scored",
                "tissue_class": None,
                "class_confirmed": False,
                "refer": False,
                "reasons": [],
            }
            row = reviewed(bare, verdict, scales[spot["marker"]])
            row["tissue_class"] = verdict["tissue_class"] or (verdict.get("accepted") or {}).get(
                "tissue_class"
            )
            row["h_score"] = row.get("h_score") if verdict.get("accepted") else None
            kept = {
                name: row.get(name)
                for name in (*_ABOUT, *FIELDS, "allred", "h_score", "marker_status")
            }
            rows.append(_given(kept | {"shown_because": verdict["shown_because"]}))
    unblinded = len({e["spot_id"] for e in own}) - len(latest)
    notes = (
        [f"{unblinded} spot(s) that {who} decided with the machine's answer in view were left out."]
        if unblinded
        else []
    )
    return Side(who, "reader", rows, scales, notes)
