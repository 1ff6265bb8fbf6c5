"""Readers' addresses and packs."""

import re
from itertools import count
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import Response
from pydantic import Field

from arrayscore.app.addresses import Owner, OwnersApp, Rights
from arrayscore.app.bodies import Body
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.app.offers import Proposal
from arrayscore.app.pack_writing import Standing, pack_writing_of
from arrayscore.app.pages.disk import typed_path
from arrayscore.app.sittings import pack_rows, sitting_rows
from arrayscore.errors import Code, InputError
from arrayscore.files.atomic import require_writable
from arrayscore.tissue.changes.samples import USUAL_UNREFERRED, validation_sample
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.packs.choice import Choice, choose_spots
from arrayscore.tissue.packs.imports import propose_pack_import
from arrayscore.tissue.study.log import Sitting

_LONGEST_NAME = 40  # characters of a reader's name in a file's

routes = APIRouter()


class Problem(Code):
    """What the page of readers refuses."""

    HAS_AN_ADDRESS = (
        "{reader} has an address for that sitting already; use it, withdraw it, or name another "
        "sitting"
    )


class Invitation(Body):
    """A person, and how they will read."""

    reader: str = Field(max_length=100)
    sitting: str = Field("", max_length=100)
    blind: bool = False
    sample: int | None = Field(None, ge=0, le=1_000_000)

    def as_sitting(self) -> Sitting:
        """Return it as their decisions will be stored."""
        return Sitting(self.reader.strip(), self.sitting.strip() or "1", self.blind)


class NewPack(Invitation):
    """A pack that is to be written into ``folder``. ``names`` has commas between spots."""

    folder: str
    spots: str = ""
    names: str = ""
    marker: str = ""
    slide: str = ""

    def choice(self) -> Choice:
        """Return the spots that are wanted."""
        return Choice(
            spots=self.spots or None,
            names=[name for name in self.names.split(",") if name.strip()],
            marker=self.marker or None,
            slide=self.slide or None,
            sample=self.sample,
        )


class Withdrawal(Body):
    """The address that is to open nothing any more."""

    token: str


class ReturnedFile(Body):
    """The file that came back from a pack."""

    path: str


@routes.get("/readers")
def get_page(request: Request, address: Owner) -> Response:
    """Show the readers."""
    with address.study.turn() as live:
        results = live.results
        markers = {marker.key: marker.label for marker in results.markers.values() if marker.key}
        return study_page(
            request,
            address,
            "readers.html",
            "readers",
            markers=markers,
            slides=list(dict.fromkeys(results.slide_names.values())),
            sample=USUAL_UNREFERRED,
            drawn=len(validation_sample(live)),
            folder=str(address.study.folder.resolve().parent),
        )


@routes.get("/readers/list")
def get_list(app: OwnersApp, address: Owner) -> Json:
    """Say how far each sitting and each pack has come."""
    # First, so that a pack which is said to be written is also listed.
    writing = _writing_card(pack_writing_of(address.study).standing)
    with address.study.turn() as live:
        packs, problems = pack_rows(live)
        sittings = sitting_rows(live, app.addresses(address.study))
    return {"sittings": sittings, "packs": packs, "problems": problems, "writing": writing}


@routes.post("/readers/addresses")
def post_address(app: OwnersApp, address: Owner, invitation: Invitation) -> Json:
    """Give a person an address of their own."""
    sitting = invitation.as_sitting()
    for other in app.addresses(address.study):
        if other.sitting.key == sitting.key:
            raise InputError(Problem.HAS_AN_ADDRESS, reader=other.sitting.reader)
    theirs = app.open(address.study.folder, sitting, Rights.READER, sample=invitation.sample)
    return {"token": theirs.token}


@routes.post("/readers/withdrawal")
def post_withdrawal(app: OwnersApp, address: Owner, withdrawal: Withdrawal) -> Json:
    """Withdraw a reader's address. Their decisions stay."""
    theirs = app.find(withdrawal.token)
    if theirs and theirs.study is address.study and theirs.rights <= Rights.READER:
        app.withdraw(theirs)
    return {}


@routes.post("/readers/packs")
def post_pack(address: Owner, pack: NewPack) -> Json:
    """Begin to write a pack. What can be refused at once is, so that its form stays open."""
    sitting = pack.as_sitting()
    output = _free_name(typed_path(pack.folder), sitting.reader)
    require_writable(output)
    with address.study.turn() as live:
        choose_spots(live, pack.choice(), blind=sitting.blind)
    pack_writing_of(address.study).start(address.study, output, sitting, pack.choice())
    return {}


@routes.post("/readers/packs/stop")
def post_stop(address: Owner) -> Json:
    """Stop writing a pack."""
    pack_writing_of(address.study).stop()
    return {}


@routes.post("/readers/import")
def post_import(address: Owner, returned: ReturnedFile) -> Json:
    """Offer to import what came back from a pack."""
    path = typed_path(returned.path)
    with address.study.turn() as live:

        def propose() -> Proposal:
            change = propose_pack_import(live, path)
            return Proposal(f"Scores from {change.event.sitting.reader}'s pack", change)

        return address.offers.make(propose)


def _free_name(folder: Path, reader: str) -> Path:
    """Name a pack after its reader, and overwrite no earlier one."""
    name = " ".join(re.findall(r"\w+", reader))[:_LONGEST_NAME].strip() or "a reader"
    path = folder / f"Spots for {name}.zip"
    numbers = count(2)
    while path.exists():
        path = folder / f"Spots for {name} {next(numbers)}.zip"
    return path


def _writing_card(standing: Standing) -> Json:
    card: Json = {
        "reader": standing.reader,
        "is_running": standing.is_running,
        "done": standing.done,
        "total": standing.total,
        "problem": standing.problem and for_page(standing.problem),
    }
    if written := standing.written:
        card["path"] = str(written.path)
        card["megabytes"] = written.megabytes
        card["notes"] = [for_page(note) for note in written.notes]
    return card
