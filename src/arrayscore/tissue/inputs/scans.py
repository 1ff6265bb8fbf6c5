"""An image file on its way into a study."""

from dataclasses import dataclass
from pathlib import Path

from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.inputs.inventory import StoredImage
from arrayscore.tissue.inputs.options import ImageOptions
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.records import Settings


@dataclass(frozen=True, kw_only=True)
class WholeSlide:
    """What a scan has if it is an array of many spots."""

    stamp: str  # the file's size and time
    bounds: Box  # of the scanned area, in pixels
    overview: bytes  # a JPEG
    array: int  # its number among the file's arrays
    area: Box | None  # where it lies, unless it has the whole slide
    positions: list[Position]
    cases: dict[str, str]  # the patients that a grid file names
    recorded_mpp: float | None
    edited_slide_id: int | None = None  # the study's slide that looks the same, in other bytes
    untouched_ids: frozenset[int] = frozenset()  # the file's stored arrays that stay as they are
    arrays_left_out: int = 0  # how many more a new file shows, which were not asked for


@dataclass(frozen=True, kw_only=True)
class Scan:
    """One array of a slide, a file of one spot or specimen, or a file that cannot be analysed."""

    path: Path
    options: ImageOptions
    settings: Settings  # those of the options, filled in from the file and from earlier runs
    fingerprint: str = ""  # empty if it cannot be read
    slide: WholeSlide | None = None
    is_specimen: bool = False  # a person said so, and no grid is sought
    before: StoredImage | None = None  # what the study has or had in its place
    problem: str | None = None  # why it cannot be analysed, and becomes a failed row
    lacks_scale: bool = False  # that is its problem
    array_map: ArrayMap | None = None
    map_file: MapFile | None = None
    regions: tuple[Region, ...] = ()
    model: str | None = None  # the fingerprint of the lab's model that scores it
