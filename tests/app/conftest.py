from contextlib import ExitStack

import pytest

from arrayscore.app.desk import Desk
from arrayscore.tissue.export.tables import patient_row, spot_row
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import Drawing, Sitting
from arrayscore.tissue.study.store import open_study


class Reader:
    """A desk that knows spots by name. Each action returns the spot's row."""

    def __init__(self, desk):
        self.desk, self.undo = desk, desk.undo

    def key(self, name):
        return next(key for key, own in self.desk.results.spots.items() if own.spot.name == name)

    def row(self, name):
        return spot_row(self.desk.spot(self.key(name)))

    def patient(self, name):
        return patient_row((name, "er"), self.desk.results.patients[name, "er"])

    def give(self, name, **values):
        self.desk.give(self.key(name), values)
        return self.row(name)

    def accept(self, name):
        self.desk.accept(self.key(name))
        return self.row(name)

    def draw(self, name, kind="score", left=-300, right=0, height=300):
        """Draw a box, in pixels from the spot's centre."""
        x, y = (self.row(name)[axis] for axis in "xy")
        corners = (left, -height), (right, -height), (right, height), (left, height)
        ring = tuple((x + dx, y + dy) for dx, dy in corners)
        self.desk.draw(self.key(name), Drawing((Region(kind, (ring,)),)))
        return self.row(name)


@pytest.fixture
def sit(study):
    """Open the desk for a reader, which ends the last sitting. With no name, none is opened."""
    with ExitStack() as stack:

        def open_desk(name=None, sitting="1", *, blind=False, sample=50):
            stack.close()
            if name:
                store = stack.enter_context(open_study(study))
                return Reader(Desk(store, Sitting(name, sitting, blind), sample))

        yield open_desk
