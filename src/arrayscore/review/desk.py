"""What the desk shows and does. Each decision is committed before it is acknowledged."""

from typing import Any

from arrayscore.errors import InputError
from arrayscore.review import worklist
from arrayscore.tissue.classify.names import EPITHELIAL, class_name
from arrayscore.tissue.study.assigning import settle, stored_fitting
from arrayscore.tissue.study.decisions import (
    FIELDS_AND_NOTE,
    Sitting,
    append,
    has_scores,
    is_verdict,
)
from arrayscore.tissue.study.report import card, slide_cards
from arrayscore.tissue.study.store import Study, box_corner
from arrayscore.tissue.study.tables import Tables
from arrayscore.tissue.study.verdicts import ACCEPTED, Row

Json = dict[str, Any]
_SCORES = ("percent_positive", "quickscore_proportion", "quickscore_strength")
_BLIND = (
    "id",
    "slide_id",
    "slide",
    "spot",
    "block",
    "marker",
    "picture",
    "size_um",
    "x",
    "y",
    "diameter",
)


class Desk:
    """One reader's sitting at an open study. Not safe for threads."""

    def __init__(self, study: Study, sitting: Sitting, sample: int = 50) -> None:
        self.study, self.sitting, self.tables = study, sitting, Tables(study)
        self.blind = worklist.blind_spots(self.tables, sample) if sitting.blind else {}
        self._mine = {"reader": sitting.reader, "sitting": sitting.name}

    def queue(
        self, show: str = "open", marker: str = "", slide: int = 0, search: str = ""
    ) -> list[list[Any]]:
        """Return a short line for each spot that the filters leave."""
        spots, words = self.tables.spots, search.casefold()
        ranks = {} if self.sitting.blind else worklist.open_spots(self.tables)
        if self.sitting.blind:
            keys = [key for key in self.blind if show != "open" or not self._decided(key)]
        elif show == "open":
            keys = list(ranks)
        else:
            keys = [
                k
                for k, row in spots.items()
                if row["status"] != "missing" and (show != "reviewed" or row["source"] == "reader")
            ]
        rows = (
            spots[key]
            for key in keys
            if marker in ("", spots[key]["marker"]) and slide in (0, spots[key]["slide_id"])
        )
        searched = ("spot",) if self.sitting.blind else ("spot", "patient", "reason")
        return [
            self._line(row, ranks.get(row["id"]))
            for row in rows
            if not words or any(words in (row[n] or "").casefold() for n in searched)
        ]

    def spot(self, key: int) -> Json:
        """Return all that the page shows of a spot."""
        row, stored = self._row(key), self.tables.stored[key]
        verdict = self._verdict(key)
        shown = self._card(row) | {
            "line": self._line(row, worklist.priority(self.tables, row)),
            "mpp": row["mpp"],
            "corner": list(box_corner(stored)),
        }
        shown["verdict"] = {name: verdict.get(name) for name in FIELDS_AND_NOTE} | {
            "accepted": bool(verdict.get("accepted"))
        }
        if self.sitting.blind:
            return shown | {"regions": [], "others": []}
        pair = row["patient"], row["marker"]
        others = [self.tables.spots[k] for k in self.tables.members.get(pair, ()) if k != key]
        shown |= {
            "regions": self.tables.histories[key].regions,
            "others": list(map(card, others[:12])),
        }
        return shown | {"whole": self.tables.patients.get(pair), "misplaced": row["misplaced"]}

    def slide(self, key: int) -> Json:
        """Return a slide and its spots."""
        about = next((own for own in slide_cards(self.tables) if own["id"] == key), None)
        if about is None or not about["bounds"]:
            raise InputError("These spots came as separate files, so there is no slide to show")
        spots = [self._card(row) for row in self.tables.spots.values() if row["slide_id"] == key]
        hidden: Json = (
            {"warning": None, "problem": None, "caution": None, "candidates": [], "drawn": []}
            if self.sitting.blind
            else {}
        )
        return {"slide": about | hidden, "spots": spots}

    def decide(self, key: int, changes: Json) -> None:
        """Apply changes to this sitting's verdict, so that two tabs cannot undo each other's."""
        verdict = {name: self._verdict(key).get(name) for name in (*FIELDS_AND_NOTE, "accepted")}
        if name := changes.get("tissue_class"):
            changes = changes | {"tissue_class": (name := class_name(name))}
            if name not in EPITHELIAL:
                verdict |= dict.fromkeys((*_SCORES, "marker_status", "accepted"))
        if (
            any(changes.get(score) is not None for score in _SCORES)
            and verdict["tissue_class"] not in EPITHELIAL
        ):
            verdict["tissue_class"] = None
        if changes.keys() & _SCORES[:2]:
            verdict |= dict.fromkeys((*_SCORES[:2], "marker_status"))
        accept = changes.pop("accept", False)
        verdict |= changes
        shown = self.tables.histories[key].verdict
        if accept and shown and not self.sitting.blind and not has_scores(verdict):
            # What is accepted is what is on screen, which may be another reader's verdict.
            theirs = {name: shown.get(name) for name in verdict if name != "note"}
            verdict |= {name: value for name, value in theirs.items() if verdict[name] is None}
            accept = not has_scores(verdict) or verdict["tissue_class"] not in (None, *EPITHELIAL)
        if accept:
            verdict["accepted"] = self._answer(key)
        percent, level, strength = (verdict[score] for score in _SCORES)
        if strength is not None and (
            (strength == 0 and (percent or (level or 0) > 1))
            or (strength and 0 in (percent, level))
        ):
            if "quickscore_strength" in changes:
                raise InputError(
                    f"Strength {strength} contradicts your percent or proportion; change that first"
                )
            verdict["quickscore_strength"] = None
        self._store(key, "verdict", **verdict)

    def set_regions(self, key: int, add: Json | None) -> None:
        """Add a region, or with None take all away."""
        self._require_open_eyes()
        self._store(
            key, "regions", regions=[*self.tables.histories[key].regions, add] if add else []
        )
        if (verdict := self._verdict(key)).get("accepted"):  # what was accepted has just changed
            kept = {name: verdict[name] for name in FIELDS_AND_NOTE}
            self._store(key, "verdict", **kept, accepted=self._answer(key), follows=True)

    def move(self, key: int, to: int | None, patient: str, role: str) -> None:
        """Give a spot a place of its slide, perhaps its own, or else a patient or role."""
        self._require_open_eyes()
        if to is not None and self._row(to)["slide_id"] != self._row(key)["slide_id"]:
            raise InputError("A spot can only move within its own slide")
        if to is None and role == "patient" and not patient.strip():
            raise InputError("Give the patient's id")
        self._store(
            key,
            "move",
            **(
                {"to": to}
                if to
                else {"patient": patient.strip() if role == "patient" else None, "role": role}
            ),
        )

    def orient(self, slide_id: int, label: str) -> None:
        """Confirm one of a slide's candidate fits."""
        self._require_open_eyes()
        state = (
            stored_fitting(self.tables.slides[slide_id]) if slide_id in self.tables.slides else {}
        )
        if label not in state.get("candidates", ()):
            raise InputError("That is not one of this slide's fits; open the slide again")
        settle(self.study, slide_id, label, self.sitting.reader)
        self.tables = Tables(self.study)

    def undo(self) -> int:
        """Take back this sitting's last decision, which stays in the log. Returns its spot."""
        wanted = (self._mine | {"blind": self.sitting.blind}).items()
        mine = [
            e
            for key in self.tables.histories
            if key in self.tables.spots
            for e in self.tables.histories[key].entries
            if wanted <= e.items()
        ]
        if not mine:
            raise InputError(
                "you have no decision to undo; an orientation is changed on the slide (M)"
            )
        mine.sort(key=lambda entry: entry["id"])
        last = mine[-2:] if mine[-1].get("follows") else mine[-1:]
        self._store(last[0]["spot_id"], "undo", ids=[entry["id"] for entry in last])
        return int(last[0]["spot_id"])

    def _row(self, key: int) -> Row:
        if key not in self.tables.spots:
            raise InputError("The study has no such spot; reload the page")
        return self.tables.spots[key]

    def _verdict(self, key: int) -> Json:
        own = {"blind": True} if self.sitting.blind else {}
        return self.tables.histories[key].last("verdict", **self._mine, **own) or {}

    def _decided(self, key: int) -> bool:
        verdict = self._verdict(key)
        scored = (
            any(verdict.get(score) is not None for score in _SCORES[:2])
            or verdict.get("quickscore_strength") == 0
        )
        return is_verdict(verdict) and (
            scored or verdict["tissue_class"] not in (None, *EPITHELIAL)
        )

    def _line(self, row: Row, rank: int | None) -> list[Any]:
        """Id, name, origin, priority, and whether it is done."""
        if self.sitting.blind:
            return [row["id"], row["spot"], row["slide"], None, self._decided(row["id"])]
        return [
            row["id"],
            row["spot"],
            row["patient"] or row["core"] or row["slide"],
            rank,
            rank is None and row["source"] == "reader",
        ]

    def _card(self, row: Row) -> Json:
        return (
            {name: row[name] for name in _BLIND if row.get(name) is not None}
            if self.sitting.blind
            else card(row)
        )

    def _answer(self, key: int) -> Json:
        self._require_open_eyes()
        if not (row := self.tables.unreviewed(key))["picture"]:
            raise InputError("The machine has no answer for this spot")
        return {name: row.get(name) for name in ACCEPTED}

    def _require_open_eyes(self) -> None:
        if self.sitting.blind:
            raise InputError("That needs the machine's answer, which a blind sitting hides")

    def _store(self, key: int, kind: str, **values: Any) -> None:
        rank = worklist.priority(self.tables, self._row(key))
        why = (
            self.blind.get(key, "chosen")
            if self.sitting.blind
            else "chosen"
            if rank is None
            else worklist.PRIORITIES[rank]
        )
        with self.study.database:
            append(self.study, key, self.sitting, kind, why, **values)
        self.tables.refresh(key, moved=kind in ("move", "undo"))
