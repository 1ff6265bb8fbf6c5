"""What a user says of a file's layout: one specimen, or which array, and where that lies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from arrayscore.errors import InputError, Option
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.inputs.messages import Problem

WHOLE_SLIDE = "all"  # in place of an area: all of the slide is one array
MAX_ARRAYS = 99
MAX_PIXEL = 10**7


@dataclass(frozen=True, kw_only=True)
class LayoutOptions:
    """With none of these, a file keeps the layout that it has, or else the one that is found."""

    array: int | None = None  # its number, from 1
    area: Box | None = None  # in the slide's full-resolution pixels
    is_one_array: bool = False  # although it may look like several
    positions: tuple[Position, ...] = ()  # a corrected grid
    specimen: bool | None = None  # False takes back an earlier True

    @property
    def names_an_array(self) -> bool:
        """Whether they say which part of the slide is meant."""
        return bool(self.array or self.area or self.is_one_array)

    def is_beside(self, other: "LayoutOptions") -> bool:
        """Say whether these and other options name different arrays, and so may share a file."""
        both_name_a_part = (self.array or self.area) and (other.array or other.area)
        return bool(both_name_a_part) and (self.array, self.area) != (other.array, other.area)


def read_layout_options(
    array: int | None,
    area: Sequence[float] | str | None,
    specimen: bool | None,
    where: Option | str = Option("area"),  # noqa: B008 (it is frozen)
) -> LayoutOptions:
    """Check the options. ``area`` is x, y, width and height, as numbers or as text, or "all"."""
    if array is not None and not 1 <= array <= MAX_ARRAYS:
        raise InputError(Problem.BAD_ARRAY, given=array, most=MAX_ARRAYS)
    if isinstance(area, str) and area.strip().casefold() == WHOLE_SLIDE:
        if array not in (None, 1):
            raise InputError(Problem.ARRAY_OF_WHOLE_SLIDE)
        return LayoutOptions(is_one_array=True, specimen=specimen)
    box = None if area is None else _read_area(area, where)
    return LayoutOptions(array=array, area=box, specimen=specimen)


def area_as_text(area: Box) -> str:
    """Return an area as it is typed."""
    return ",".join(map(str, area))


def _read_area(area: Sequence[float] | str, where: Option | str) -> Box:
    parts = re.split(r"[,;\s]+", area.strip()) if isinstance(area, str) else area
    try:
        x, y, width, height = (round(float(part)) for part in parts)
    except (ValueError, OverflowError) as error:
        raise InputError(Problem.BAD_AREA, where=where, given=area) from error
    if min(width, height) < 1 or max(abs(x), abs(y), width, height) > MAX_PIXEL:
        raise InputError(Problem.BAD_AREA, where=where, given=area)
    return x, y, width, height
