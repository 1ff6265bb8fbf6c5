"""Folders of spots whose densities are just as a test says. No network runs."""

from dataclasses import replace

import numpy as np
from PIL import Image

from arrayscore.tissue.changes import analysis
from arrayscore.tissue.changes.worker import MeasuredSpot
from arrayscore.tissue.measure.measurement import Extent, Masks, Measurement
from arrayscore.tissue.measure.pictures import draw_pictures
from tests.fixed_cells import cells

WIDTH = 900
DENSITIES = (0.62, 0.7, 0.78, 0.66, 0.74, 0.7)  # of six patients' stains
COUNTERSTAIN = 0.3


class Painter:
    """Writes tiny images, and stands in for their analysis."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.measurements = {}
        self.analysed = 0
        monkeypatch.setattr(analysis, "analyse", self._analyse)

    def slide(self, name, *, dab=1.0, counterstain=1.0, control=None):
        """Return options for `score_spots`. The densities are multiples of the usual ones."""
        images = self.folder / name
        images.mkdir()
        spots = {f"{name}{index}": dab * density for index, density in enumerate(DENSITIES)}
        if control:
            spots["Tonsil"] = control * 0.8
        for spot, density in spots.items():
            pixels = np.random.default_rng(len(self.measurements)).integers(100, 200, (64, 64, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(images / f"{spot}.png")
            self.measurements[name, spot] = measurement(density, COUNTERSTAIN * counterstain)
        rows = [f"{spot},{spot}" for spot in spots]
        (self.folder / f"{name}.csv").write_text("\n".join(["image,patient", *rows]))
        return {"inputs": images, "map": self.folder / f"{name}.csv", "mpp": 0.5, "workers": 1}

    def _analyse(self, task):
        self.analysed += 1
        path = task.spot.path
        pictures = draw_pictures(np.asarray(Image.open(path)))
        return MeasuredSpot(self.measurements[path.parent.name, path.stem], pictures=pictures)


def measurement(dab, counterstain):
    """A spot of 500 tumour cells, of which 60% are positive."""
    table = cells(WIDTH, 60, 500)
    haematoxylin = np.full(len(table), counterstain, np.float32)
    disc = np.hypot(*np.indices((50, 50)) - 24.5) < 21
    nothing = np.zeros_like(disc)
    return Measurement(
        0.5,
        width=WIDTH,
        height=WIDTH,
        extent=Extent(0.16),
        nuclei=replace(table, dab=np.float32(dab) * table.positive, haematoxylin=haematoxylin),
        masks=Masks(disc, disc, fat=nothing, blurred=nothing, folded=nothing),
    )
