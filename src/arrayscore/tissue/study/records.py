"""What a study holds about its slides and spots."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.chromogens import Chromogen
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.score.controls import ControlReading
from arrayscore.tissue.score.markers import Marker, MarkerSettings, marker_of
from arrayscore.tissue.score.protocol import MarkerProtocol, Protocol
from arrayscore.tissue.score.stain_levels import StainCorrection
from arrayscore.tissue.study.log import Entry


@dataclass(frozen=True)
class Settings:
    """What is known of a slide, or of some spot files."""

    marker: str | None = None
    block: str | None = None
    mpp: float | None = None
    spot_diameter_mm: float | None = None  # set where mpp was worked out from it
    mpp_given: bool = False  # by a person, and not read from the file
    chromogen: Chromogen | None = None  # if none was ever named, it is DAB


@dataclass(frozen=True)
class FitState:
    """How a slide's map was fitted. Fits are known by their labels."""

    chosen: str | None = None
    candidates: tuple[str, ...] = ()
    problem: str = ""
    proposed: str | None = None
    matches: str | None = None  # the file of another section, by whose tissue it was settled
    unlike: str | None = None  # that of one which it does not resemble
    unmatched: str | None = None  # that of one which it could not be shown to match
    pictures: str = ""  # tells the pictures of these fits from those of earlier ones


@dataclass(frozen=True)
class Orientation:
    """How a person said that a map lies."""

    label: str
    by: str


@dataclass(frozen=True)
class StoredSlide:
    """A whole slide or one of its arrays, or a folder's spot files that share their settings."""

    id: int
    path: Path
    settings: Settings
    array_map: ArrayMap | None
    map_file: MapFile | None
    # The rest is for whole slides only.
    fingerprint: str | None
    stamp: str  # the file's size and time when its fingerprint was taken
    bounds: Box | None
    cases: dict[str, str]  # the patients that a grid file names
    orientation: Orientation | None
    fit: FitState
    array: int = 1  # its number among its file's arrays
    area: Box | None = None  # where it lies, unless it has the whole slide

    @property
    def which_array(self) -> str:
        """What follows its file's name, if it is only a part of that file."""
        return f" (array {self.array})" if self.area else ""

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.path.name + self.which_array

    @property
    def size(self) -> int | None:
        """The bytes of a whole slide's file."""
        return int(self.stamp.split()[0]) if self.stamp else None


@dataclass(frozen=True)
class Run:
    """All that decides a measurement, besides the pixels."""

    mpp: float | None
    detector: str
    trained: str | None = None  # the fingerprint of a lab's model
    chromogen: Chromogen = "dab"


@dataclass(frozen=True)
class Spot:
    """One disc of a slide, or one spot file."""

    id: int
    original_id: int  # the first spot that had these pixels; decisions are shared by it
    slide_id: int
    current: bool
    removed: bool  # it is not current because a person took it out, and nothing has replaced it
    path: Path
    stored_path: str
    fingerprint: str
    box: Box | None
    stored_outline: str | None  # JSON, which is read only when its pixels are
    position: Position | None
    core: Core
    map_cell: MapCell | None
    run_id: int
    run: Run
    error: str | None
    measured: bool
    is_specimen: bool = False  # a person said that its file is no array

    @property
    def outline(self) -> list[list[int]] | None:
        """The corners of its own ground on its slide."""
        return json.loads(self.stored_outline) if self.stored_outline else None

    @property
    def corner(self) -> tuple[int, int]:
        """Where its box starts on its slide."""
        return self.box[:2] if self.box else (0, 0)

    @property
    def name(self) -> str:
        """Its position, or its file's name without the ending."""
        return self.position.name if self.position else self.path.stem

    @property
    def present(self) -> bool:
        """False for a place of the grid that has no tissue."""
        return not self.position or self.position.present

    @property
    def identity(self) -> str:
        """What is equal for copies of one image."""
        x, y = self.corner if self.box else (None, None)
        return f"{self.fingerprint} {x} {y}"

    @property
    def source(self) -> Source:
        """Where its pixels are."""
        assert self.run.mpp
        return Source(self.path, self.run.mpp, self.box, self.outline, self.run.chromogen)


def in_grid_order(spots: Iterable[Spot]) -> list[Spot]:
    """Sort a whole slide's spots row by row, and then those off the grid."""

    def order(spot: Spot) -> tuple[bool, int, int]:
        assert spot.position
        is_off_grid = not spot.position.row
        return is_off_grid, spot.position.row or 0, spot.position.column or spot.id

    return sorted(spots, key=order)


def grid_of(spots: Iterable[Spot]) -> list[Position]:
    """Return the positions of a whole slide's spots, in the order of its grid."""
    return [spot.position for spot in in_grid_order(spots) if spot.position]


@dataclass(frozen=True)
class Sample:
    """All the spots that a draw was made from, each by the id of its original."""

    referred: tuple[int, ...] = ()  # by the machine, at the time; all of these are read
    drawn: tuple[int, ...] = ()  # at random, from the rest
    passed_over: tuple[int, ...] = ()


_NO_SETTINGS = MarkerSettings()


@dataclass(frozen=True)
class Contents:
    """A whole study, less its measurements."""

    title: str
    combine: str
    marker_settings: dict[str | None, MarkerSettings]
    slides: dict[int, StoredSlide]  # those with current spots
    spots: dict[int, Spot]  # replaced and removed ones too
    log: list[Entry]
    controls: dict[int, ControlReading] = field(default_factory=dict)  # by slide; not stored
    protocols: dict[str, Protocol] = field(default_factory=dict)  # by their models' fingerprints

    def marker(self, key: str | None, slide: int = 0) -> Marker:
        """Return a marker as this study has it, with the thresholds of one slide."""
        marker = marker_of(key, self.marker_settings.get(key), slide)
        controls = self.controls.get(slide)
        if controls is None:
            return marker
        thresholds = marker.thresholds
        if controls.gain != 1:
            thresholds = thresholds.scaled(1 / controls.gain)
        return replace(marker, thresholds=thresholds, controls=controls)

    def marker_protocol(self, key: str | None) -> MarkerProtocol | None:
        """Return what a marker's model holds about it."""
        protocol = self.protocols.get(self._settings(key).model or "")
        return protocol.markers.get(key or "") if protocol else None

    def correction(self, slide: int) -> StainCorrection | None:
        """Return a slide's correction. Controls of a known score take the place of any."""
        if slide in self.controls:
            return None
        return self._settings(self.slides[slide].settings.marker).corrections.get(slide)

    def is_strength_settled(self, slide: int) -> bool:
        """Say whether a person, or controls of a known score, have judged a slide's strength."""
        correction = self.correction(slide)
        if slide in self.controls or (correction and correction.basis == "accepted"):
            return True
        return slide in self._settings(self.slides[slide].settings.marker).by_slide

    def _settings(self, key: str | None) -> MarkerSettings:
        return self.marker_settings.get(key, _NO_SETTINGS)
