from contextlib import ExitStack

import platformdirs
import pytest

from arrayscore.app import proposals
from arrayscore.app.desk import Desk
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.export.tables import patient_row, spot_row
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import Drawing, Sitting
from tests.app.running import LAPTOP, running_app


class Reader:
    """A desk that knows spots by name, and agrees to every preview.

    A name may begin with its slide's, as in "her2/A-1". An action on a spot returns its row.
    """

    def __init__(self, desk):
        self.desk = desk

    def key(self, name):
        self.desk.follow()
        for spot_id, result in self.desk.results.spots.items():
            if name in (result.spot.name, f"{result.slide}/{result.spot.name}"):
                return spot_id
        raise KeyError(name)

    def row(self, name):
        return spot_row(self.desk.spot(self.key(name)))

    def patient(self, name, marker="er"):
        self.desk.follow()
        return patient_row((name, marker), self.desk.results.patients[name, marker])

    def give(self, name, **values):
        self.desk.give(self.key(name), values)
        return self.row(name)

    def accept(self, name):
        self.desk.accept(self.key(name))
        return self.row(name)

    def draw(self, name, kind="score", left=-300, right=0, height=300):
        """Draw a box, in pixels from the spot's centre."""
        row = self.row(name)
        corners = (left, -height), (right, -height), (right, height), (left, height)
        ring = tuple((row["x"] + across, row["y"] + down) for across, down in corners)
        self.desk.draw(self.key(name), Drawing((Region(kind, (ring,)),)))
        return self.row(name)

    def move(self, name, move):
        """With no move, confirm its place."""
        self.agree(proposals.propose_move(self.desk, self.key(name), move))
        return self.row(name)

    def orient(self, slide_id, label):
        self.agree(proposals.propose_orientation(self.desk, slide_id, label))

    def undo(self):
        self.reverse(self.desk.to_undo())

    def redo(self):
        self.reverse(self.desk.to_redo())

    def reverse(self, event):
        if not self.desk.reverse_at_once(event):
            self.agree(proposals.propose_to_reverse(self.desk, event))

    def agree(self, proposal):
        apply(self.desk.live, proposal.change)


@pytest.fixture
def sit(study):
    """Open a desk for a reader, beside any others. With no name, all are closed."""
    with ExitStack() as stack:

        def open_desk(name=None, sitting="1", *, blind=False, sample=50):
            if not name:
                return stack.close()
            live = stack.enter_context(open_live(study))
            return Reader(Desk(live, Sitting(name, sitting, blind), sample))

        yield open_desk


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """Keep the list of recent studies out of the developer's own."""
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *_, **__: tmp_path / ".config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))


@pytest.fixture
def app():
    with running_app() as running:
        yield running


@pytest.fixture
def page(browser_page):
    """A browser's page of a small laptop's size."""
    browser_page.set_viewport_size(LAPTOP)
    return browser_page
