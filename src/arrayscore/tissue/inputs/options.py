"""What a run is to score: the options as they were given, and as they hold for each image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arrayscore.errors import InputError, Option
from arrayscore.files.numbers import Where
from arrayscore.files.rows import names_in
from arrayscore.tissue.grid.fit import read_orientation
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.chromogens import CHROMOGENS, Chromogen
from arrayscore.tissue.images.scale import check_mpp
from arrayscore.tissue.inputs.layout_options import LayoutOptions, read_layout_options
from arrayscore.tissue.inputs.marker_options import MarkerOptions, read_marker_options
from arrayscore.tissue.inputs.messages import Problem
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.study.records import Settings

File = str | Path
NO_MAP = "none"  # in place of a map
NO_PATIENTS = "none"  # in place of a table of patients: the map's ids are the patients


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    """The arguments of `score_spots` that say what to score, not yet checked."""

    inputs: Sequence[File] | File = ()
    marker: str | None = None
    stain: str | None = None
    cells: str | None = None
    chromogen: str | None = None
    threshold: float | str | None = None
    scores: str | None = None
    rules: str | None = None
    mpp: float | None = None
    spot_diameter: float | None = None
    cutoff: float | str | Sequence[float] | None = None
    block: str | None = None
    map: File | None = None
    sheet: str | None = None
    patients: File | None = None
    range: str | None = None
    controls: str = ""
    ids: str = ""
    gaps: str = ""
    orientation: str | None = None
    grid: File | None = None
    array: int | None = None
    area: Sequence[float] | str | None = None
    specimen: bool | None = None
    regions: File | None = None
    manifest: File | None = None
    model: File | None = None
    combine: str | None = None
    rows: Sequence["ImageOptions"] = ()  # more images, each with options of its own


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    """Which map to read, and how. With no ``path``, an image keeps the map that it has."""

    path: Path | None = None
    sheet: str | None = None
    patients: File | None = None  # a table, or NO_PATIENTS
    range: str | None = None
    controls: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()

    @property
    def drops_map(self) -> bool:
        """Whether the map that an image had before is to be taken away."""
        return str(self.path) == NO_MAP

    @property
    def drops_patients(self) -> bool:
        """Whether the table of patients that the map had before is to be forgotten."""
        return str(self.patients) == NO_PATIENTS

    @property
    def table(self) -> Path | None:
        """The table of patients, if one is given."""
        if not self.patients or self.drops_patients:
            return None
        return Path(self.patients)

    def file(self) -> MapFile | None:
        """Return the map that is given. Options that need one are refused without it."""
        if self.path and not self.drops_map:
            return MapFile(
                path=self.path.resolve(),
                sheet=self.sheet,
                patients=self.table.resolve() if self.table else None,
                controls=self.controls,
                range=self.range,
                ids=self.ids,
                gaps=self.gaps,
            )
        if self.patients:
            raise InputError(Problem.PATIENTS_WITHOUT_MAP, patients=self.patients)
        if self.range:
            raise InputError(Problem.RANGE_WITHOUT_MAP)
        return None


@dataclass(frozen=True, kw_only=True)
class ImageOptions:
    """Checked options for some files or folders: the command's own, or one row of a manifest."""

    inputs: tuple[Path, ...] = ()
    settings: Settings = field(default_factory=Settings)
    marker: MarkerOptions = field(default_factory=MarkerOptions)
    slide_thresholds: tuple[float, ...] | None = None  # as in MarkerOptions, but for these alone
    map: MapOptions = field(default_factory=MapOptions)
    orientation: str | None = None
    grid: Path | None = None
    layout: LayoutOptions = field(default_factory=LayoutOptions)
    regions: Path | None = None

    @property
    def needs_one_slide(self) -> bool:
        """Whether some of them could not hold for several images."""
        return bool(self.orientation or self.grid or self.regions or self.layout.area)

    @property
    def describes_an_array(self) -> bool:
        """Whether they say that a file has spots in rows and columns."""
        return bool(self.grid or self.layout.names_an_array)


def read_image_options(options: ScoreOptions) -> ImageOptions:
    """Check the options that describe images."""
    if options.mpp is not None:
        if options.spot_diameter is not None:
            raise InputError(Problem.TWO_SCALES)
        check_mpp(options.mpp, Option("mpp"))
    inputs = [options.inputs] if isinstance(options.inputs, str | Path) else options.inputs
    return ImageOptions(
        inputs=tuple(Path(path) for path in inputs),
        settings=Settings(
            marker=marker_key(options.marker),
            block=options.block,
            mpp=options.mpp,
            spot_diameter_mm=options.spot_diameter,
            mpp_given=bool(options.mpp or options.spot_diameter),
            chromogen=read_chromogen(options.chromogen, Option("chromogen")),
        ),
        marker=read_marker_options(
            label=options.marker,
            stain=options.stain,
            cells=options.cells,
            threshold=options.threshold,
            scores=options.scores,
            rules=options.rules,
        ),
        map=MapOptions(
            path=optional_path(options.map),
            sheet=options.sheet,
            patients=options.patients,
            range=options.range,
            controls=names_in(options.controls),
            ids=names_in(options.ids),
            gaps=names_in(options.gaps),
        ),
        orientation=read_orientation(options.orientation) if options.orientation else None,
        grid=optional_path(options.grid),
        layout=read_layout_options(options.array, options.area, options.specimen),
        regions=optional_path(options.regions),
    )


def read_chromogen(given: str | None, where: Where) -> Chromogen | None:
    """Return the chromogen that was named, if one was."""
    if not given:
        return None
    for chromogen in CHROMOGENS:
        if given.strip().casefold() == chromogen:
            return chromogen
    raise InputError(Problem.UNKNOWN_WORD, where=where, given=given, known=", ".join(CHROMOGENS))


def optional_path(file: File | None) -> Path | None:
    """Return the path of a file that may not have been given."""
    return Path(file) if file else None
