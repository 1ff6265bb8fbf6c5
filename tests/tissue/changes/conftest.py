import pytest

from arrayscore.simulate.demo import MAP
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.readings import decide
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.study.log import NewEntry, Sitting


class Lab:
    """The changes that a lab makes to the demo's study, by the names of its spots."""

    def __init__(self, folder):
        self.folder = folder
        self.slide = folder / "simulated" / "slide.tif"

    def tables(self):
        return [(self.folder / name).read_bytes() for name in ("spots.csv", "patients.csv")]

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def write(self, name, text):
        path = self.folder.parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def score(self, **options):
        return score_spots(self.slide, self.folder, workers=1, **options)

    def swap_in_map(self, first, second, **options):
        text = MAP.replace(first, "?").replace(second, first).replace("?", second)
        return self.score(map=self.write(f"{first} {second}.csv", text), **options)

    def import_sheet(self, name, text, reader="ben", **options):
        sheet = ScoreSheet(self.write(name, text))
        return upkeep.import_scores(self.folder, sheet, Sitting(reader), **options)

    def mark(self, name, spot_name, cell, **options):
        with open_live(self.folder) as live:
            spot = live.spot(spot_id(live, spot_name)).spot
            cells = live.assessor.taught_cells(spot).nuclei
        rows = [
            f"slide,{spot_name},{x + spot.corner[0]},{y + spot.corner[1]},{cell}"
            for x, y in zip(cells.x[::3], cells.y[::3], strict=True)
        ]
        path = self.write(name, "\n".join(["slide,spot,x,y,cell", *rows]))
        return upkeep.mark_cells(self.folder, path, Sitting("ann"), **options)

    def type_percent(self, spot_name, percent, reader="ann"):
        with open_live(self.folder) as live:
            give_percent(live, reader, spot_name, percent)
        return upkeep.rewrite(self.folder)


def spot_id(live, name):
    return next(
        result.spot.id for result in live.results.spots.values() if result.spot.name == name
    )


def give_percent(live, reader, spot_name, percent, seen=None):
    entries = [NewEntry("percent_positive", float(percent))]
    decide(live, Sitting(reader), spot_id(live, spot_name), lambda _: entries, seen=seen)


@pytest.fixture
def lab(study):
    upkeep.rewrite(study)
    return Lab(study)
