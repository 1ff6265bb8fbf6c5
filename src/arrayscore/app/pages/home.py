"""The first page: recent studies, a new one, and the demo."""

import re
from datetime import datetime
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import Field

from arrayscore.app import recent
from arrayscore.app.addresses import Address, App, OwnersApp, Rights
from arrayscore.app.bodies import Body
from arrayscore.app.frame import first_page
from arrayscore.app.messages import Problem
from arrayscore.app.pages.disk import typed_path
from arrayscore.errors import InputError
from arrayscore.simulate.demo import draw_demo_files
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.study.folder import STORE
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.upgrade import author

STUDIES_FOLDER = "arrayscore studies"  # in the user's home, unless another place is chosen
DEMO = "Demo"
_UNUSABLE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')  # on any system

routes = APIRouter()


class StudyFolder(Body):
    """A study, and the name under which its user will decide."""

    folder: str
    reader: str = Field("", max_length=100)


class NewStudy(StudyFolder):
    """A study that is to be made in ``folder``."""

    name: str = Field(max_length=100)


@routes.get("/")
def get_start(request: Request, token: str) -> Response:
    """Show the first page or, at a study's address, the page with what is to be done next."""
    app: App = request.app.state.app
    if address := app.find(token):
        return RedirectResponse(_next_page(address))
    remembered = recent.read_recent()
    return first_page(
        "home.html",
        studies=[_study_card(Path(folder)) for folder in remembered.studies],
        reader=usual_reader(),
        parent=str(Path.home() / STUDIES_FOLDER),
        data={},
    )


@routes.post("/studies/open")
def post_open(app: OwnersApp, chosen: StudyFolder) -> Json:
    """Open a study, and return its owner's address."""
    return _link(open_as_owner(app, typed_path(chosen.folder), chosen.reader))


@routes.post("/studies/new")
def post_new(app: OwnersApp, new: NewStudy) -> Json:
    """Make an empty study."""
    name = new.name.strip()
    if not name or _UNUSABLE_NAME.search(name):
        raise InputError(Problem.UNUSABLE_STUDY_NAME)
    folder = typed_path(new.folder) / name
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(Problem.STUDY_NAME_TAKEN, folder=folder)
    return _link(open_as_owner(app, folder, new.reader, create=True))


@routes.post("/studies/demo")
def post_demo(app: OwnersApp, where: StudyFolder) -> Json:
    """Draw the demo's slides and sheets, and open a new study at the page that adds them."""
    parent = typed_path(where.folder)
    sitting = _sitting(where.reader)
    folder = parent / DEMO
    number = 1
    while folder.exists():
        number += 1
        folder = parent / f"{DEMO} {number}"
    files = draw_demo_files(folder)
    address = open_as_owner(app, folder, sitting.reader, create=True)
    return _link(address) | {"files": str(files)}


@routes.post("/studies/forget")
def post_forget(_: OwnersApp, chosen: StudyFolder) -> Json:
    """Take a study off the list."""
    recent.forget(Path(chosen.folder))
    return {}


@routes.post("/quit")
def post_quit(app: OwnersApp) -> Json:
    """End the app, which has no terminal if it was started from its icon."""
    app.stop()
    return {}


def open_as_owner(app: App, folder: Path, reader: str = "", *, create: bool = False) -> Address:
    """Open a study with all rights, and remember it."""
    sitting = _sitting(reader)
    address = app.open(folder, sitting, Rights.OWNER, create=create)
    recent.remember(address.study.folder, sitting.reader)
    return address


def usual_reader() -> str:
    """Return the name that was used last, or else the login name."""
    return recent.read_recent().reader or author().reader


def _sitting(reader: str) -> Sitting:
    return Sitting(reader.strip() or usual_reader())


def _link(address: Address) -> Json:
    return {"address": f"../{address.token}/"}


def _next_page(address: Address) -> str:
    if address.rights < Rights.OWNER:
        return "desk"
    with address.study.turn() as live:
        results = live.results
        spots = [result.spot for result in results.spots.values() if result.spot.present]
        if not spots or any(not spot.measured and not spot.error for spot in spots):
            return "slides"
        return "desk" if results.tally()["referred"] else "results"


def _study_card(folder: Path) -> Json:
    card = {"name": folder.name, "path": str(folder), "changed": None}
    try:
        changed = datetime.fromtimestamp((folder / STORE).stat().st_mtime)
    except OSError:  # it was moved, or its disk is not there
        return card
    return card | {"changed": f"{changed.day} {changed:%B %Y}"}
