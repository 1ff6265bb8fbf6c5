"""The images that a study already has. A setting stays until it is changed on purpose."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import Settings, Spot, StoredSlide, grid_of
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True, kw_only=True)
class StoredImage:
    """A slide's array or a spot file, as the study has it or had it when it was removed."""

    path: Path
    fingerprint: str
    slide: StoredSlide  # for a spot file, its group
    positions: list[Position]  # none for a spot file
    overview_digest: str  # empty for a spot file
    model: str | None
    measured: bool
    removed: bool
    is_specimen: bool = False  # because a person said so


@dataclass(frozen=True)
class Inventory:
    """A study's images. Those that were removed are known by their bytes only."""

    slides: list[StoredImage] = field(default_factory=list)
    spot_files: dict[Path, StoredImage] = field(default_factory=dict)
    groups: dict[Path, StoredSlide] = field(default_factory=dict)  # each folder's latest
    removed_slides: list[StoredImage] = field(default_factory=list)
    removed_spot_files: dict[tuple[Path, str], StoredImage] = field(default_factory=dict)
    removed_specimens: dict[Path, str] = field(default_factory=dict)  # their fingerprints

    def at(self, path: Path) -> StoredImage | None:
        """Return the image that the study has from this path, whatever the file holds now."""
        slides = (image for image in self.slides if image.path == path)
        return self.spot_files.get(path) or next(slides, None)

    def removed_at(self, path: Path) -> StoredImage | None:
        """Return an image that was removed from this path. The file may hold another now."""
        removed = (*self.removed_slides, *self.removed_spot_files.values())
        return next((image for image in removed if image.path == path), None)

    def last_entered(self, path: Path, fingerprint: str) -> StoredImage | None:
        """Return the image from this path, or else this very image as it was when removed."""
        if current := self.at(path):
            return current
        if spot_file := self.removed_spot_files.get((path, fingerprint)):
            return spot_file
        removed = [image for image in self.removed_slides if image.fingerprint == fingerprint]
        for image in removed:
            if image.path == path:
                return image
        if removed and not any(image.fingerprint == fingerprint for image in self.slides):
            return removed[0]  # it has moved
        return None

    def sections(self, block: str | None) -> list[StoredSlide]:
        """Return a named block's slides."""
        if not block:
            return []
        return [image.slide for image in self.slides if image.slide.settings.block == block]


def take_inventory(study: Study) -> Inventory:
    """List a study's images."""
    inventory = Inventory()
    slides = study.slides.every()
    slide_spots = defaultdict(list)
    for spot in study.spots.every().values():
        if spot.current or spot.removed:
            slide_spots[spot.slide_id].append(spot)
    for slide_id, spots in sorted(slide_spots.items()):
        slide = slides[slide_id]
        if slide.fingerprint:
            _add_whole_slide(inventory, study, slide, spots)
        else:
            _add_spot_files(inventory, slide, spots)
    return inventory


def recalled(given: Settings, before: Settings, *, with_scale: bool) -> Settings:
    """Fill in what a command was not given from an earlier run."""
    marker = given.marker or before.marker
    block = before.block if given.block is None else given.block
    chromogen = given.chromogen or before.chromogen
    if with_scale and not given.mpp and not given.spot_diameter_mm:
        return replace(before, marker=marker, block=block, chromogen=chromogen)
    return replace(given, marker=marker, block=block, chromogen=chromogen)


def overview_digest(overview: bytes) -> str:
    """Return what is equal for slides that look the same, from their overview as a JPEG."""
    return hashlib.sha256(overview).hexdigest()


def _add_whole_slide(
    inventory: Inventory, study: Study, slide: StoredSlide, spots: list[Spot]
) -> None:
    overview = study.read_file(slide_picture(slide.id))
    image = StoredImage(
        path=slide.path,
        fingerprint=slide.fingerprint or "",
        slide=slide,
        positions=grid_of(spots),
        overview_digest=overview_digest(overview) if overview else "",
        model=spots[-1].run.trained,
        measured=any(spot.measured for spot in spots),
        removed=spots[-1].removed,
    )
    if image.removed:
        inventory.removed_slides.append(image)
    else:
        inventory.slides.append(image)


def _add_spot_files(inventory: Inventory, group: StoredSlide, spots: list[Spot]) -> None:
    for spot in spots:
        image = StoredImage(
            path=spot.path,
            fingerprint=spot.fingerprint,
            slide=group,
            positions=[],
            overview_digest="",
            model=spot.run.trained,
            measured=spot.measured,
            removed=spot.removed,
            is_specimen=spot.is_specimen,
        )
        if spot.removed and spot.is_specimen:
            inventory.removed_specimens[spot.path] = spot.fingerprint
        if spot.removed:
            inventory.removed_spot_files[spot.path, spot.fingerprint] = image
        else:
            inventory.spot_files[spot.path] = image
            inventory.groups[group.path] = group
