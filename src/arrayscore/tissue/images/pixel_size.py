"""Settling the pixel size of spot files. None is ever assumed."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from arrayscore.errors import InputError
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.scale import check_mpp
from arrayscore.tissue.images.section import disc_diameter

MIN_DIAMETER_MM, MAX_DIAMETER_MM = 0.2, 5.0
ENOUGH_DISCS = 15
MAX_DISC_RATIO = 1.6


def check_diameter(diameter_mm: float) -> float:
    """Return a spot's diameter, or refuse one that no array has."""
    if not MIN_DIAMETER_MM <= diameter_mm <= MAX_DIAMETER_MM:
        raise InputError(
            f"--spot-diameter: {diameter_mm:g} mm is outside {MIN_DIAMETER_MM} to "
            f"{MAX_DIAMETER_MM:g} mm; give it in millimetres, such as 0.6"
        )
    return diameter_mm


def mpp_from_discs(paths: Sequence[Path], diameter_mm: float) -> float:
    """Return the pixel size at which the whole spots of one folder have the given diameter.

    The median serves them all, since a torn spot would give a wrong size of its own.
    """
    check_diameter(diameter_mm)
    stride = max(1, len(paths) // ENOUGH_DISCS)
    diameters: list[float] = []
    for path in (path for start in range(stride) for path in paths[start::stride]):
        try:
            diameter = disc_diameter(read_rgb(path))
        except InputError:
            continue  # it gets its own failed row later
        if diameter:
            diameters.append(diameter)
        if len(diameters) == ENOUGH_DISCS:
            break
    folder = paths[0].parent
    if not diameters:
        raise InputError(
            f"{folder}: no whole round spot to measure --spot-diameter on; give --mpp instead"
        )
    if max(diameters) > MAX_DISC_RATIO * min(diameters):
        raise InputError(
            f"{folder}: the spots are {min(diameters):.0f} to {max(diameters):.0f} pixels wide, "
            "so they differ in scale or size; "
            "score each kind on its own, or give --mpp"
        )
    return check_mpp(float(f"{1000 * diameter_mm / median(diameters):.3g}"), str(folder))
