"""What a study remembers of earlier runs. A setting stays until it is changed on purpose."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.inputs.scans import Found, WholeSlide
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.study.folder import STORE, TABLE, slide_picture
from arrayscore.tissue.study.records import Settings, StoredSlide
from arrayscore.tissue.study.store import open_study


@dataclass(frozen=True)
class KnownSlide:
    """A whole slide of the study, with its grid and the digest of its overview."""

    slide: StoredSlide
    positions: list[Position]
    look: str


@dataclass(frozen=True)
class Past:
    """A study's slides, the group that each spot file is in, and each folder's last group."""

    slides: list[KnownSlide] = field(default_factory=list)
    files: dict[Path, StoredSlide] = field(default_factory=dict)
    folders: dict[Path, StoredSlide] = field(default_factory=dict)
    scored_as_spots: set[Path] = field(default_factory=set)
    models: dict[tuple[Path, str | None], str | None] = field(default_factory=dict)  # with marker
    markers: dict[str | None, MarkerSettings] = field(default_factory=dict)

    def settings_of(self, path: Path) -> Settings | None:
        """Return the settings that a file was last scored with."""
        slides = (old.slide for old in self.slides if old.slide.path == path)
        slide = self.files.get(path) or next(slides, None)
        return slide.settings if slide else None

    def sections(self, block: str | None) -> list[StoredSlide]:
        """Return a named block's slides."""
        return [old.slide for old in self.slides if block and old.slide.settings.block == block]

    def mapped_kin(self, path: Path, found: Found) -> StoredSlide | None:
        """Return the slide whose map a file takes: itself, or another section of its block."""
        block = found.settings.block
        if isinstance(found, WholeSlide):
            slides = [old.slide for old in self.slides]
            own = [s for s in slides if s.fingerprint == found.fingerprint or s.id == found.edits]
            own += [s for s in slides if s.path == path]
            sections = self.sections(block)
        else:
            own = [s for s in (self.files.get(path), self.folders.get(path.parent)) if s]
            sections = []
        kin = [s for s in own if s.settings.block in (None, block)] + sections
        return next((slide for slide in kin if slide.array_map), None)


def remember(folder: Path) -> Past:
    """Read a study, if there is one yet."""
    store = folder / STORE
    if not store.exists() or not (store.stat().st_size or (folder / TABLE).exists()):
        return Past()
    with open_study(folder, create=True) as study:
        past, slides = Past(markers=study.marker_settings()), study.slides.current()
        for key, slide in slides.items():
            if not slide.fingerprint:
                past.folders[slide.path] = slide
                continue
            positions = [spot.position for spot in study.spots.on_slide(key) if spot.position]
            overview = folder / slide_picture(key)
            look = fingerprint(overview) if overview.exists() else ""
            past.slides.append(KnownSlide(slide, positions, look))
        for spot in (spot for spot in study.spots.every().values() if spot.current):
            past.models[spot.path, slides[spot.slide_id].settings.marker] = spot.run.trained
            if not spot.position:
                past.files[spot.path] = slides[spot.slide_id]
                past.scored_as_spots.update([spot.path] * spot.measured)
    return past


def recalled(told: Settings, before: Settings | None, *, scale: bool) -> Settings:
    """Fill what a command was not told from an earlier run, with the pixel size if ``scale``."""
    if not before:
        return told
    block = before.block if told.block is None else told.block
    if scale and not told.mpp and not told.spot_diameter_mm:
        return replace(before, marker=told.marker or before.marker, block=block)
    return replace(told, marker=told.marker or before.marker, block=block)
