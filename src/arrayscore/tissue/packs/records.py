"""What a study keeps of each pack. A pack knows its spots by number alone, and this is the key."""

import re
from dataclasses import dataclass

from pydantic import ValidationError

from arrayscore.errors import InputError
from arrayscore.tissue.packs.messages import Problem
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.study.database import from_json, to_json
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import Study

PACKS = "packs"  # the folder, within the study's
PACK_ID = r"[0-9a-f]{32}"


@dataclass(frozen=True, kw_only=True)
class PackedSpot:
    """A spot as it was when a pack was written."""

    spot_id: int
    identity: str  # of its pixels
    name: str
    marker: str | None
    reading: str  # its marker's
    scores: tuple[str, ...]  # those that the pack offers for it
    shown: Answer | None  # the machine's answer; a blind pack shows none


@dataclass(frozen=True, kw_only=True)
class PackRecord:
    """One pack. The spot that it calls 1 is the first of ``spots``."""

    id: str
    sitting: Sitting
    file: str
    written: str  # in UTC, as the history's times are
    spots: tuple[PackedSpot, ...]


def keep_record(study: Study, record: PackRecord) -> None:
    """Store a pack's record. It changes no result, so it is no part of the history."""
    study.write_file(_name(record.id), to_json(record).encode())


def find_record(study: Study, pack_id: str) -> PackRecord | None:
    """Return the record of a pack, if this study wrote it."""
    content = study.read_file(_name(pack_id))
    if content is None:
        return None
    try:
        return from_json(PackRecord, content.decode(errors="replace"))
    except ValidationError as error:
        raise InputError(Problem.DAMAGED_RECORD, path=study.folder / _name(pack_id)) from error


def pack_ids(study: Study) -> list[str]:
    """Return the ids of all the packs that a study has written."""
    stems = [path.stem for path in (study.folder / PACKS).glob("*.json")]
    return [stem for stem in stems if re.fullmatch(PACK_ID, stem)]


def _name(pack_id: str) -> str:
    return f"{PACKS}/{pack_id}.json"
