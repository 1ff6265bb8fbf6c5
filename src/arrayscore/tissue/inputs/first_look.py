"""What a file shows, before it is added to a study."""

from dataclasses import dataclass
from pathlib import Path

from arrayscore.tissue.grid.arrays import FoundArray, find_arrays
from arrayscore.tissue.grid.evidence import is_one_piece
from arrayscore.tissue.grid.layout import usual_diameter
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP
from arrayscore.tissue.images.slide import Box, read_overview, thumbnail
from arrayscore.tissue.inputs.slide_survey import are_too_small, could_be_slide
from arrayscore.tissue.measure.pictures import jpeg


@dataclass(frozen=True, kw_only=True)
class FirstLook:
    """One image file."""

    overview: bytes  # a JPEG of all within the bounds
    bounds: Box  # the scanned area, in pixels
    recorded_mpp: float | None  # None unless the file records a credible one
    arrays: list[FoundArray]  # none for a spot or a specimen

    @property
    def is_slide(self) -> bool:
        """Whether it holds spots in rows and columns."""
        return bool(self.arrays)


def first_look(path: Path, mpp: float | None = None) -> FirstLook:
    """Look at a file as scoring it would, but without its fingerprint or any study.

    ``mpp`` is the pixel size, if a person has given one. Raises ``InputError`` if the file cannot
    be read.
    """
    pixels, _, slide = read_overview(path)
    recorded_mpp = slide.mpp if slide.mpp and MIN_MPP <= slide.mpp <= MAX_MPP else None
    arrays = []
    if could_be_slide(path, mpp) and not is_one_piece(thumbnail(path)):
        arrays = find_arrays(pixels, slide.bounds)
    if any(are_too_small(usual_diameter(array.positions), mpp or slide.mpp) for array in arrays):
        arrays = []
    return FirstLook(
        overview=jpeg(pixels), bounds=slide.bounds, recorded_mpp=recorded_mpp, arrays=arrays
    )
