"""Which of a slide's arrays the options mean, with each one's grid.

An array is known by its file and its number. A map or a block is never given to one by guessing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.grid.arrays import (
    FoundArray,
    find_arrays,
    find_grid_within,
    shared_spots,
    spots_within,
)
from arrayscore.tissue.grid.exchange import checked_grid, with_fills
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.messages import Problem as GridProblem
from arrayscore.tissue.images.slide import Box, Image
from arrayscore.tissue.inputs.inventory import StoredImage
from arrayscore.tissue.inputs.layout_options import area_as_text
from arrayscore.tissue.inputs.messages import Problem
from arrayscore.tissue.inputs.options import ImageOptions

MOST_SPOTS = 0.75  # an array that keeps this share of its spots is still the same one


class NoGridError(InputError):
    """The tissue does not lie in rows and columns of spots."""


class LayoutError(InputError):
    """The options do not suit the slide's arrays. This stops a whole run, not only one file."""


@dataclass(frozen=True, kw_only=True)
class ChosenArray:
    """One array of a slide, with the options that are meant for it."""

    options: ImageOptions
    number: int
    area: Box | None
    positions: list[Position]
    cases: dict[str, str]  # the patients that a grid file names, or named before
    before: StoredImage | None  # this array as the study has it


class SlideArrays:
    """The arrays of one file: those that a study has of it, by number, and those that it shows."""

    def __init__(
        self, path: Path, overview: Image, bounds: Box, stored: Mapping[int, StoredImage]
    ) -> None:
        self._path = path
        self._overview = overview
        self._bounds = bounds
        self._stored = stored

    @cached_property
    def _found(self) -> list[FoundArray]:
        return find_arrays(self._overview, self._bounds)

    def choose(self, rows: Sequence[ImageOptions]) -> list[ChosenArray]:
        """Return the arrays that these options mean. Several rows must each name their own."""
        if not rows[0].layout.names_an_array:
            return [self._array(rows[0], number) for number in self._all_numbers(rows[0])]
        taken = {options.layout.array for options in rows}
        chosen = []
        for options in rows:
            number = options.layout.array or self._number_of_area(options.layout.area, taken)
            taken.add(number)
            chosen.append(self._array(options, number))
        self._require_apart(chosen)
        return chosen

    def untouched(self, chosen: Sequence[ChosenArray]) -> list[StoredImage]:
        """Return the stored arrays that stay as they are. The chosen ones replace all others."""
        if any(array.options.layout.is_one_array for array in chosen):
            return []
        numbers = {array.number for array in chosen}
        staying = []
        for number, image in self._stored.items():
            if number in numbers:
                continue
            overlaps = any(shared_spots(array.positions, image.positions) for array in chosen)
            gives_way = image.removed or not image.slide.area
            if not (overlaps and gives_way):
                staying.append(image)
        return staying

    def left_out(self, chosen: Sequence[ChosenArray]) -> int:
        """Count the arrays that a new slide shows besides the chosen ones."""
        if self._stored or any(array.options.grid for array in chosen):
            return 0
        positions = [position for array in chosen for position in array.positions]
        return sum(not shared_spots(array.positions, positions) for array in self._found)

    def _all_numbers(self, options: ImageOptions) -> list[int]:
        """Return what options mean that name no array: all, unless they hold only for one."""
        areas = {number: image.slide.area for number, image in sorted(self._stored.items())}
        if not areas and options.grid:
            return [1]
        if not areas:
            areas = {number: array.area for number, array in enumerate(self._found, 1)}
        if not areas:
            raise NoGridError(GridProblem.NO_GRID, path=self._path.name)
        blocks = {image.slide.settings.block for image in self._stored.values()}
        has_new_block = options.settings.block and blocks != {options.settings.block}
        is_for_one = options.map.path or options.grid or options.orientation or has_new_block
        if is_for_one and any(areas.values()):
            raise LayoutError(Problem.WHICH_ARRAY, name=self._path.name, arrays=self._listed(areas))
        return list(areas)

    def _number_of_area(self, area: Box | None, taken: set[int | None]) -> int:
        """Return the number of the array that an area holds, stored or found, or else a new one."""
        if not area:
            return 1
        in_use = set(taken)
        for number, image in self._stored.items():
            share = _share_within(area, image.positions)
            if number not in taken and (image.slide.area == area or share >= MOST_SPOTS):
                return number
            if image.slide.area or not share:  # else it is the whole slide, which is being parted
                in_use.add(number)
        if len(self._found) > 1:
            for number, array in enumerate(self._found, 1):
                if number not in in_use and _share_within(area, array.positions) >= MOST_SPOTS:
                    return number
                in_use.add(number)
        return next(number for number in count(1) if number not in in_use)

    def _array(self, options: ImageOptions, number: int) -> ChosenArray:
        stored = self._stored.get(number)
        area = self._area(options, number)
        cases = None
        if options.grid:
            positions, cases = checked_grid(options.grid, self._overview, self._bounds)
        elif options.layout.positions:
            if not stored:
                raise LayoutError(Problem.SLIDE_HAS_CHANGED, name=self._path.name)
            positions = with_fills(options.layout.positions, self._overview, self._bounds)
        elif stored and stored.slide.area == area:
            positions = stored.positions
        else:
            positions = self._grid_within(area)

        before = None
        if stored and (stored.slide.area == area or _is_same_array(stored.positions, positions)):
            before = stored
        if cases is None:
            cases = _moved_cases(before, positions) if before else {}
        return ChosenArray(
            options=options,
            number=number,
            area=area,
            positions=positions,
            cases=cases,
            before=before,
        )

    def _area(self, options: ImageOptions, number: int) -> Box | None:
        layout = options.layout
        if layout.area or layout.is_one_array:
            return layout.area
        if number in self._stored:
            return self._stored[number].slide.area
        if options.grid and not layout.array:
            return None
        if number <= len(self._found):
            return self._found[number - 1].area
        if number > 1:
            raise LayoutError(Problem.NO_SUCH_ARRAY, name=self._path.name, number=number)
        return None

    def _grid_within(self, area: Box | None) -> list[Position]:
        for array in self._found:
            if array.area == area:
                return array.positions
        positions = find_grid_within(self._overview, self._bounds, area)
        if positions:
            return positions
        if area:
            raise LayoutError(
                Problem.NO_GRID_IN_AREA,
                name=self._path.name,
                area=area_as_text(area),
                bounds=area_as_text(self._bounds),
            )
        raise NoGridError(GridProblem.NO_GRID, path=self._path.name)

    def _require_apart(self, chosen: Sequence[ChosenArray]) -> None:
        """A spot in two arrays would count for two patients."""
        grids = {image.slide.array: image.positions for image in self.untouched(chosen)}
        for array in chosen:
            for number, positions in grids.items():
                if number == array.number or shared_spots(array.positions, positions):
                    raise LayoutError(Problem.ARRAYS_OVERLAP, name=self._path.name, number=number)
            grids[array.number] = array.positions

    def _listed(self, areas: Mapping[int, Box | None]) -> str:
        return "; ".join(
            f"{number} at {area_as_text(area or self._bounds)}" for number, area in areas.items()
        )


def _share_within(area: Box, positions: Sequence[Position]) -> float:
    return len(spots_within(area, positions)) / max(1, sum(spot.present for spot in positions))


def _is_same_array(old: Sequence[Position], new: Sequence[Position]) -> bool:
    """Say whether two grids are so alike that the map and block of one hold for the other."""
    larger = max(sum(spot.present for spot in grid) for grid in (old, new))
    return len(shared_spots(old, new)) >= MOST_SPOTS * larger


def _moved_cases(before: StoredImage, positions: Sequence[Position]) -> dict[str, str]:
    """A grid file's patients stay with their tissue, whatever its row and column are now."""
    cases = before.slide.cases
    if positions == before.positions:
        return cases
    old_names = shared_spots(positions, before.positions)
    return {name: cases[old_name] for name, old_name in old_names.items() if old_name in cases}
