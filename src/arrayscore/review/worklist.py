"""Which spots a reader sees, and in what order."""

import hashlib
from operator import itemgetter

from arrayscore.tissue.study.patients import is_usable
from arrayscore.tissue.study.tables import Tables
from arrayscore.tissue.study.verdicts import Row, is_confirmed_tumour, is_unread

PRIORITIES = ("could change a status", "its patient is referred", "referred")


def priority(tables: Tables, row: Row) -> int | None:
    """Return an index into ``PRIORITIES``, or None if the spot needs no look."""
    if row["status"] in ("missing", "failed"):
        return None
    patient = tables.patients.get((row["patient"], row["marker"]))
    if patient is None:
        in_doubt = row["role"] != "control" and row.get("marker_status_entropy", 0) > 0.15
        return (0 if in_doubt else 2) if row["refer"] else None
    unread = is_unread(row)
    unconfirmed = patient["needs_tumour"] and not is_confirmed_tumour(row)
    if not row["refer"] and not (patient["refer"] and is_usable(row) and (unread or unconfirmed)):
        return None
    return 0 if patient["status_in_doubt"] else 1 if patient["refer"] else 2


def open_spots(tables: Tables) -> dict[int, int]:
    """Return the priority of each spot that needs a look, in order, each patient's together."""
    ranked = [
        (rank, row["patient"] or "", key)
        for key, row in tables.spots.items()
        if (rank := priority(tables, row)) is not None
    ]
    return {key: rank for rank, _, key in sorted(ranked, key=itemgetter(0, 1))}


def blind_spots(tables: Tables, sample: int) -> dict[int, str]:
    """Return the machine's referrals mixed with a random sample of the rest, and why each is there.

    The draw depends on the images alone, so every reader and sitting gets the same spots.
    """

    def lot(key: int, purpose: str) -> bytes:
        spot = tables.stored[key]
        return hashlib.sha256(
            f"{purpose} {spot['fingerprint']} {spot['x']} {spot['y']}".encode()
        ).digest()

    rows = [row for row in tables.spots.values() if row["picture"] and row["status"] != "missing"]
    rest = sorted(
        (row["id"] for row in rows if not row["machine_refer"]), key=lambda key: lot(key, "sample")
    )
    why = {row["id"]: "referred" for row in rows if row["machine_refer"]} | dict.fromkeys(
        rest[:sample], "random sample"
    )
    return {key: why[key] for key in sorted(why, key=lambda key: lot(key, "order"))}
