"""The file that comes back from a pack. It is from outside, so nothing in it is trusted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from arrayscore.errors import InputError
from arrayscore.tissue.inputs.score_cells import Scored, read_score
from arrayscore.tissue.packs.cards import CLASSES
from arrayscore.tissue.packs.messages import Problem
from arrayscore.tissue.packs.records import PACK_ID, PackedSpot, PackRecord, find_record
from arrayscore.tissue.score.kinds import KINDS
from arrayscore.tissue.study.log import CLASS, NOTE
from arrayscore.tissue.study.store import Study

MAX_MEGABYTES = 10  # 20,000 spots with a few scores each take about 2
_SIGNATURE = b'"arrayscore_pack"'
_MAX_QUOTED = 40  # characters


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _SavedSpot(_Strict):
    number: int
    values: dict[str, Annotated[str, Field(max_length=2000)]]  # as they were typed
    accepted: bool


class _SavedFile(_Strict):
    arrayscore_pack: Literal[1]  # the version of this format
    pack: str = Field(pattern=f"^{PACK_ID}$")
    saved: AwareDatetime
    spots: list[_SavedSpot]


@dataclass(frozen=True, kw_only=True)
class Decision:
    """What a pack's reader made of one spot. It is empty if they took all of it back."""

    spot: PackedSpot
    values: Scored
    accepted: bool


@dataclass(frozen=True, kw_only=True)
class Returned:
    """A file's decisions. ``saved`` is in seconds since 1970, by the reader's clock."""

    record: PackRecord
    saved: float
    decisions: list[Decision]


def is_from_a_pack(path: Path) -> bool:
    """Say whether a file is to be read as a pack's, and not as a sheet. Mail may rename it."""
    if path.suffix.lower() in (".json", ".zip"):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(100)


def read_returned(study: Study, path: Path) -> Returned:
    """Read and check a returned file, against the study's record of its pack."""
    saved = _parsed(path)
    record = find_record(study, saved.pack)
    if record is None:
        raise InputError(Problem.OTHER_STUDY, path=path)
    numbers = {spot.number for spot in saved.spots}
    if len(numbers) < len(saved.spots) or not numbers <= set(range(1, len(record.spots) + 1)):
        raise InputError(Problem.NOT_FROM_A_PACK, path=path)
    if not saved.spots:
        raise InputError(Problem.NO_SCORES, path=path)
    decisions = [_decision(path, spot, record.spots[spot.number - 1]) for spot in saved.spots]
    return Returned(record=record, saved=saved.saved.timestamp(), decisions=decisions)


def _parsed(path: Path) -> _SavedFile:
    if path.suffix.lower() == ".zip":
        raise InputError(Problem.IS_THE_PACK, path=path)
    if path.exists() and not path.is_file():
        raise InputError(Problem.NOT_FROM_A_PACK, path=path)
    limit = MAX_MEGABYTES * 10**6
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(Problem.UNREADABLE, path=path, cause=error.strerror) from error
    if len(content) > limit:
        raise InputError(Problem.TOO_LARGE, path=path, megabytes=MAX_MEGABYTES)
    try:
        return _SavedFile.model_validate_json(content.decode("utf-8-sig"))
    except (UnicodeDecodeError, ValidationError) as error:
        raise InputError(Problem.NOT_FROM_A_PACK, path=path) from error


def _decision(path: Path, saved: _SavedSpot, spot: PackedSpot) -> Decision:
    def not_offered(what: str) -> InputError:
        return InputError(Problem.NOT_IN_PACK, path=path, number=saved.number, what=what)

    values: Scored = {}
    for name, text in saved.values.items():
        if name == NOTE:
            values[name] = text.strip() or None
        elif name == CLASS:
            if text not in [tissue_class for tissue_class, _ in CLASSES.values()]:
                raise not_offered(f"the class {text[:_MAX_QUOTED]!r}")
            values[name] = text
        elif name in spot.scores:
            try:
                values[name] = read_score(name, text, KINDS[name].label)
            except InputError as error:
                raise InputError(
                    Problem.BAD_VALUE, path=path, number=saved.number, problem=error.message
                ) from error
        else:
            raise not_offered(f"the score {name[:_MAX_QUOTED]!r}")
    values = {name: value for name, value in values.items() if value is not None}
    if saved.accepted and (spot.shown is None or values.keys() & spot.scores):
        raise not_offered("an accepted answer")
    return Decision(spot=spot, values=values, accepted=saved.accepted)
