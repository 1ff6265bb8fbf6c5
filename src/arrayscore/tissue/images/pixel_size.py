"""Settling the pixel size of spot files. None is ever assumed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median

from arrayscore.errors import InputError
from arrayscore.tissue.images.messages import Problem
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.scale import check_mpp
from arrayscore.tissue.images.section import disc_diameter

MIN_DIAMETER_MM = 0.2
MAX_DIAMETER_MM = 5.0
ENOUGH_DISCS = 15  # whole spots to measure in a folder
MAX_DISC_RATIO = 1.6  # of the widest of them to the narrowest, for one pixel size to serve


def check_diameter(diameter_mm: float) -> float:
    """Return a spot's diameter, or refuse one that no array has."""
    if not MIN_DIAMETER_MM <= diameter_mm <= MAX_DIAMETER_MM:
        raise InputError(
            Problem.DIAMETER_OUT_OF_RANGE,
            diameter=diameter_mm,
            low=MIN_DIAMETER_MM,
            high=MAX_DIAMETER_MM,
        )
    return diameter_mm


def mpp_from_discs(paths: Sequence[Path], diameter_mm: float) -> float:
    """Return the pixel size in µm at which the whole spots of one folder have the given diameter.

    The median serves them all, since a torn spot would give a wrong size of its own.
    """
    check_diameter(diameter_mm)
    folder = paths[0].parent
    diameters = list(islice(_disc_diameters(paths), ENOUGH_DISCS))
    if not diameters:
        raise InputError(Problem.NO_WHOLE_SPOT, folder=folder)
    if max(diameters) > MAX_DISC_RATIO * min(diameters):
        raise InputError(
            Problem.SPOTS_DIFFER_IN_SIZE,
            folder=folder,
            narrowest=min(diameters),
            widest=max(diameters),
        )
    mpp = 1000 * diameter_mm / median(diameters)
    return check_mpp(float(f"{mpp:.3g}"), str(folder))


def _disc_diameters(paths: Sequence[Path]) -> Iterator[float]:
    """Yield the whole spots' diameters in pixels, in an order that spreads over the files."""
    stride = max(1, len(paths) // ENOUGH_DISCS)
    for start in range(stride):
        for path in paths[start::stride]:
            try:
                diameter = disc_diameter(read_rgb(path))
            except InputError:
                continue  # it gets its own failed row later
            if diameter:
                yield diameter
