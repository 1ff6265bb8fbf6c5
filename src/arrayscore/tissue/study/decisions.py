"""Readers' decisions: a log that is only ever added to."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from arrayscore.errors import InputError
from arrayscore.tissue.classify.names import EPITHELIAL
from arrayscore.tissue.study.store import Study

FIELDS = ("tissue_class", "percent_positive", "quickscore_proportion", "quickscore_strength")
FIELDS_AND_NOTE = (*FIELDS, "marker_status", "note")

Decision = dict[str, Any]  # a row of the log, with its details unpacked


@dataclass(frozen=True)
class Sitting:
    """Who is deciding, on which occasion, and whether the machine's answers are hidden."""

    reader: str
    name: str = "1"
    blind: bool = False

    def __post_init__(self) -> None:
        if not self.reader.strip() or self.reader.casefold() == "machine" or ":" in self.reader:
            raise InputError(
                f"--reader: {self.reader!r} cannot name a reader; give a person's name"
            )


@dataclass
class History:
    """One spot's decisions that have not been undone, oldest first."""

    entries: list[Decision] = field(default_factory=list)

    def last(self, kind: str, **same: Any) -> Decision | None:
        """Return the latest entry of a kind, among those with the given values."""
        wanted = {"kind": kind, **same}.items()
        return next((entry for entry in reversed(self.entries) if wanted <= entry.items()), None)

    @property
    def verdict(self) -> Decision | None:
        """The latest of the sittings' verdicts that says more than a note."""
        latest = {
            (e["reader"], e["sitting"], e["blind"]): e
            for e in self.entries
            if e["kind"] == "verdict"
        }
        verdicts = sorted(filter(is_verdict, latest.values()), key=lambda entry: entry["id"])
        # A later reader who only names the kind of epithelium leaves the earlier scores standing.
        if (
            len(verdicts) > 1
            and not has_scores(last := verdicts[-1])
            and last["tissue_class"] in EPITHELIAL
        ):
            scored = [entry for entry in verdicts if has_scores(entry)]
            return scored[-1] | {"tissue_class": last["tissue_class"]} if scored else last
        return verdicts[-1] if verdicts else None

    @property
    def regions(self) -> list[dict[str, Any]]:
        """The regions to score or to skip."""
        return list((self.last("regions") or {}).get("regions", ()))


def is_verdict(decision: Decision) -> bool:
    """Say whether a decision gives a class or a score, or accepts the machine's."""
    return has_scores(decision) or decision.get("tissue_class") is not None


def has_scores(decision: Decision) -> bool:
    """Say whether a decision gives a score, or accepts the machine's."""
    return any(
        decision.get(name) is not None for name in (*FIELDS[1:], "marker_status", "accepted")
    )


def append(
    study: Study, spot_id: int, sitting: Sitting, kind: str, because: str = "", **values: Any
) -> int:
    """Add an entry within the caller's transaction, and return its id."""
    columns = {name: values.pop(name, None) for name in FIELDS_AND_NOTE}
    who = {"reader": sitting.reader, "sitting": sitting.name, "blind": sitting.blind}
    when = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    what = {"kind": kind, "details": json.dumps(values), **columns}
    return study.insert(
        "decisions", spot_id=spot_id, time=when, shown_because=because, **who, **what
    )


def histories(study: Study, only: int | None = None) -> defaultdict[int, History]:
    """Return the history of every spot, or of one."""
    query = f"SELECT * FROM decisions WHERE {'spot_id = ?' if only else '? IS NULL'} ORDER BY id"
    entries = [
        {**json.loads(row["details"]), **row} for row in study.database.execute(query, (only,))
    ]
    undone = {key for entry in entries if entry["kind"] == "undo" for key in entry["ids"]}
    result: defaultdict[int, History] = defaultdict(History)
    for entry in entries:
        if entry["kind"] != "undo" and entry["id"] not in undone:
            result[entry["spot_id"]].entries.append(entry)
    return result
