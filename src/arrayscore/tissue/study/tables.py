"""A whole study as rows of spots and of patients, which can be brought up to date spot by spot."""

import json
import os
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from arrayscore.files.rows import listing
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.score.scales import Scale, status_scale
from arrayscore.tissue.study.assigning import stored_fitting, stored_map
from arrayscore.tissue.study.decisions import History, histories
from arrayscore.tissue.study.patients import combine
from arrayscore.tissue.study.rows import spot_row
from arrayscore.tissue.study.staining import stain_warnings
from arrayscore.tissue.study.store import Study
from arrayscore.tissue.study.verdicts import Row, is_unread

PatientKey = tuple[str, str | None]  # with the marker
_PLACE = ("core", "patient", "role", "map_row", "map_column", "row", "column")


class Tables:
    """``spots`` by id in order of name, and ``patients`` by patient and marker."""

    def __init__(self, study: Study) -> None:
        self.study, self.slides, self.cutoffs = study, study.slides(), study.cutoffs()
        self.histories, self.how = histories(study), study.setting("combine", "pool")
        self.maps = {
            key: found for key, slide in self.slides.items() if (found := stored_map(slide))
        }
        self.slide_names = _slide_names(
            {key: study.absolute(s["path"]) for key, s in self.slides.items()}, self.slides
        )
        self.prefixes = self._prefixes()
        stored = study.spots()
        self.names = {spot["id"]: self._name(spot) for spot in stored}
        self.stored = {
            s["id"]: s
            for s in sorted(
                stored, key=lambda s: natural("/".join(self.names[s["id"]]) + " " + s["path"])
            )
        }
        self._find_duplicates()
        with study.database:
            self._own = {key: self._row(key) for key in self.stored}
        self.warnings = stain_warnings(self._own.values())
        self._arrange()

    def status(self, marker: str | None) -> Scale | None:
        """Return a marker's scale in this study."""
        return status_scale(marker, self.cutoffs.get(marker))

    def refresh(self, spot_id: int, *, moved: bool = False) -> None:
        """Take in a new decision on one spot."""
        self.histories[spot_id] = histories(self.study, spot_id)[spot_id]
        with self.study.database:
            self._own[spot_id] = self._row(spot_id)
        if moved:
            self._arrange()
            return
        row = self.spots[spot_id] = self._placed(spot_id)
        if row["patient"]:
            self._combine((row["patient"], row["marker"]))

    def unreviewed(self, key: int) -> Row:
        """Return the machine's answer for a spot, within any regions."""
        spot, drawn = (
            self.stored[key],
            [e for e in self.histories[key].entries if e["kind"] == "regions"],
        )
        with self.study.database:
            return spot_row(self.study, spot, History(drawn), self.status(spot["marker"]), ())

    def _name(self, spot: sqlite3.Row) -> tuple[str, str]:
        own = json.loads(spot["position"])["name"] if spot["position"] else Path(spot["path"]).stem
        return self.slide_names[spot["slide_id"]], own

    def _prefixes(self) -> dict[int, str]:
        """Ids that count from 1 in several blocks are cores' numbers, and not one patient's."""
        owners = {
            key: self.slides[key]["block"] or m.name
            for key, m in self.maps.items()
            if m.restarts and not m.table
        }
        return (
            {key: f"{owner}/" for key, owner in owners.items()}
            if len(set(owners.values())) > 1
            else {}
        )

    def _find_duplicates(self) -> None:
        same_bytes, same_name = defaultdict(list), Counter(self.names.values())
        for key, spot in self.stored.items():
            same_bytes[spot["fingerprint"], spot["x"], spot["y"]].append(key)
        self._twins = {
            key: ", ".join(self._file(other) for other in keys[:4] if other != key)
            for keys in same_bytes.values()
            if len(keys) > 1
            for key in keys
        }
        self._namesakes = {key for key, name in self.names.items() if same_name[name] > 1}

    def _file(self, key: int) -> str:
        spot = self.stored[key]
        return "/".join(self.names[key]) + ("" if spot["position"] else Path(spot["path"]).suffix)

    def _row(self, key: int) -> Row:
        spot, twins = self.stored[key], self._twins.get(key)
        faults = [f"Duplicate: the same image as {twins}"] if twins else []
        if key in self._namesakes:
            faults.append(
                f"Duplicate name: {Path(spot['path']).name} differs from another only in its ending"
            )
        row = spot_row(self.study, spot, self.histories[key], self.status(spot["marker"]), faults)
        if row["patient"]:
            row["patient"] = self.prefixes.get(spot["slide_id"], "") + row["patient"]
        row["slide"], row["spot"] = self.names[key]
        has_tissue = row["status"] in ("scored", "not_scored")
        return row | {
            "cutoff": self.cutoffs.get(spot["marker"]),
            "duplicate_of": twins if has_tissue else None,
        }

    def _arrange(self) -> None:
        self._moves = {
            key: move
            for key in self.stored
            if key in self.histories and (move := self.histories[key].last("move"))
        }
        self._claimed = {
            move["to"]: key
            for key, move in self._moves.items()
            if move.get("to") not in (None, key)
        }
        self.spots = {key: self._placed(key) for key in self.stored}
        self.members: dict[PatientKey, list[int]] = defaultdict(list)
        for key, row in self.spots.items():
            if row["patient"]:
                self.members[row["patient"], row["marker"]].append(key)
        # Cores that the maps hold: some were lost with their row, or await an orientation.
        self._expected: Counter[PatientKey] = Counter()
        self._unsettled: dict[PatientKey, str] = {}
        for key, array_map in self.maps.items():
            slide = self.slides[key]
            own = [
                (self.prefixes.get(key, "") + c.patient, slide["marker"])
                for c in array_map.cores
                if c.patient
            ]
            self._expected.update(own if slide["fingerprint"] else dict.fromkeys(own, 0))
            if stored_fitting(slide).get("problem"):
                self._unsettled |= dict.fromkeys(own, self.slide_names[key])
        everyone = sorted({*self.members, *self._expected}, key=lambda k: natural(f"{k[0]} {k[1]}"))
        self._spellings = defaultdict(set)
        for patient, _ in everyone:
            self._spellings[loose_id(patient)].add(patient)
        self._unblocked = self._shared_cores()
        self.patients: dict[PatientKey, Row] = {}
        for pair in everyone:
            self._combine(pair)

    def _shared_cores(self) -> dict[str | None, str]:
        """Find patients whose core number stands in two blocks that one table cannot tell apart."""
        blocks = defaultdict(set)
        for key, own in self.maps.items():
            for core in own.cores if own.restarts and own.table else ():
                blocks[own.table, core].add(self.slides[key]["block"] or own.name)
        return {
            core.patient: f"Core {core.core} is in {len(found)} blocks: give {table} a block column"
            for (table, core), found in blocks.items()
            if len(found) > 1
        }

    def _placed(self, key: int) -> Row:
        """Add to a spot's own row what its place and its slide say of it."""
        row, more = dict(self._own[key]), []
        if move := self._moves.get(key):
            place = self._own.get(move.get("to", 0))
            if place or "to" not in move:
                row |= (
                    {name: place[name] for name in _PLACE}
                    if place
                    else {
                        "patient": move["patient"],
                        "role": move["role"],
                        "core": None,
                        "map_row": None,
                    }
                )
            row["misplaced"] = (
                "" if place or "to" not in move else "The place that it was moved to is gone"
            )
        elif key in self._claimed and row["status"] == "missing":
            row |= {"core": None, "patient": None, "role": "unassigned", "map_row": None}
        elif key in self._claimed:
            row["misplaced"] = (
                f"Its position is doubtful: {self.names[self._claimed[key]][1]} was moved there"
            )
        elif row["role"] == "unassigned" and row["status"] != "missing":
            if row["core"]:
                more.append(f"Core {row['core']} is not in the table of patients")
            elif row["row"] and stored_fitting(self.slides[row["slide_id"]]).get("chosen"):
                more.append("The map has no core at this position")
        warning = self.warnings.get(row["slide_id"])
        if warning and row["patient"] and row["status"] == "scored" and is_unread(row):
            more.append(warning)
            row["doubts"] = [*row["doubts"], warning]
        more += filter(None, [row["misplaced"]])
        row["reasons"] = [*row["reasons"], *more]
        return row | {"refer": row["refer"] or bool(more), "reason": "; ".join(row["reasons"])}

    def _combine(self, key: PatientKey) -> None:
        patient, marker = key
        spots = [self.spots[member] for member in self.members.get(key, ())]
        row = combine(spots, marker, self.status(marker), self.how)
        more = (
            [f"The map of {self._unsettled[key]} is not settled"] if key in self._unsettled else []
        )
        more += filter(None, [self._unblocked.get(patient)])
        if others := self._spellings[loose_id(patient)] - {patient}:
            more.append(f"It may be the same patient as {listing(sorted(others))}: spell ids alike")
        reasons = more + row["reasons"]
        row |= {
            "refer": row["refer"] or bool(more),
            "reasons": reasons,
            "reason": "; ".join(reasons),
        }
        total = max(row["spots_total"], self._expected[key])
        self.patients[key] = row | {"patient": patient, "marker": marker, "spots_total": total}


def tally(rows: Iterable[Row]) -> Counter[str]:
    """Count rows by status, and under ``all`` and ``referred``."""
    return Counter(
        key for row in rows for key in ("all", row["status"], *["referred"] * row["refer"])
    )


def natural(name: str) -> tuple[list[str | int], str]:
    """Sort key that puts A2 before A10."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _slide_names(paths: dict[int, Path], slides: dict[int, sqlite3.Row]) -> dict[int, str]:
    """Name a slide by its file's stem if that is enough, and else by its path below the others."""
    stems = {
        key: re.sub(r"(?i)\.ome$", "", path.stem)
        for key, path in paths.items()
        if slides[key]["fingerprint"]
    }
    counts = Counter(stems.values())
    names = {key: stem for key, stem in stems.items() if counts[stem] == 1}
    rest = {key: path for key, path in paths.items() if key not in names}
    if len({path.anchor for path in rest.values()}) != 1:
        return names | {key: path.as_posix() for key, path in rest.items()}
    top = Path(os.path.commonpath([path.parent for path in rest.values()]))
    return names | {key: path.relative_to(top).as_posix() for key, path in rest.items()}
