"""How far each reader and sitting has come, and what has become of each pack."""

from collections import defaultdict
from collections.abc import Sequence

from arrayscore.app.addresses import Address, Rights
from arrayscore.app.messages import for_page
from arrayscore.errors import InputError
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.packs.imports import imports_by_pack
from arrayscore.tissue.packs.records import find_record, pack_ids
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.verdicts import JUDGED, own_verdict
from arrayscore.tissue.study.log import UPGRADE, Entry, Sitting

SittingKey = tuple[str, str, bool]


def sitting_rows(live: LiveStudy, addresses: Sequence[Address]) -> list[Json]:
    """Return a row for each sitting that has an address or has decided anything, by name."""
    sittings: dict[SittingKey, Sitting] = {}
    latest: dict[SittingKey, str] = {}
    for entry in live.results.log:
        sitting = entry.action.sitting
        if not entry.undone and sitting.name != UPGRADE:
            sittings.setdefault(sitting.key, sitting)
            latest[sitting.key] = entry.action.time
    for address in addresses:
        sittings.setdefault(address.sitting.key, address.sitting)

    scored = _scored_spots(live.results)
    rows = {}
    for key in sorted(sittings):
        row = _sitting_card(sittings[key])
        rows[key] = row | {"scored": len(scored[key]), "latest": latest.get(key)}
    for address in addresses:
        key = address.sitting.key
        if address.rights > Rights.READER:
            rows[key]["is_owner"] = True
            continue
        rows[key]["token"] = address.token
        if address.sitting.blind:
            sample = address.desk.sample
            rows[key] |= {"scored": len(scored[key] & sample.keys()), "total": len(sample)}
    return list(rows.values())


def pack_rows(live: LiveStudy) -> tuple[list[Json], list[str]]:
    """Return a row for each pack, the latest first, and a line for each damaged record."""
    imports = imports_by_pack(live.study.history.events())
    entries_by_action: dict[int, list[Entry]] = defaultdict(list)
    for entry in live.results.log:
        entries_by_action[entry.action.id].append(entry)
    rows: list[Json] = []
    problems = []
    for pack_id in pack_ids(live.study):
        try:
            record = find_record(live.study, pack_id)
        except InputError as error:
            problems.append(for_page(error.message))
            continue
        if record is None:
            continue
        by_spot: dict[int | None, list[Entry]] = defaultdict(list)
        imported = None
        for event in imports[pack_id]:
            imported = event.action.time
            for entry in entries_by_action[event.id]:
                by_spot[entry.spot_id].append(entry)
        row = {
            "file": record.file,
            "written": record.written,
            "imported": imported,
            "scored": sum(map(_is_scored, by_spot.values())),
            "total": len(record.spots),
        }
        rows.append(_sitting_card(record.sitting) | row)
    rows.sort(key=lambda row: row["written"], reverse=True)
    return rows, problems


def _sitting_card(sitting: Sitting) -> Json:
    return {"reader": sitting.reader, "sitting": sitting.name, "blind": sitting.blind}


def _scored_spots(results: Results) -> defaultdict[SittingKey, set[int]]:
    scored = defaultdict(set)
    for spot_id, result in results.spots.items():
        by_sitting = defaultdict(list)
        for entry in result.entries:
            if entry.field in JUDGED:
                by_sitting[entry.action.sitting.key].append(entry)
        for key, entries in by_sitting.items():
            if _is_scored(entries):
                scored[key].add(spot_id)
    return scored


def _is_scored(entries: Sequence[Entry]) -> bool:
    """Say whether some entries give or accept a score, or say that there is none to give."""
    verdict = own_verdict(entries, None)
    return verdict.has_scores or hides_scores(verdict)
