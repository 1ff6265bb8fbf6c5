"""Laying each slide's map on it: by its gaps, a person's word, or another section of its block."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from arrayscore.files.atomic import write_atomically
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.cores import NOBODY, ArrayMap, cores_named
from arrayscore.tissue.grid.fit import Fitting, MapCell, MapFit, every_fit, fit_map, in_words
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.picture import draw_grid
from arrayscore.tissue.grid.sections import (
    DECISIVE,
    UNRELATED,
    Glimpse,
    Likeness,
    glimpse,
    likeness,
)
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import FitState, Orientation, StoredSlide
from arrayscore.tissue.study.store import Study

BY_OPTION = "--orientation"


@dataclass
class _Section:
    study: Study
    slide: StoredSlide
    array_map: ArrayMap
    matches: str | None = None
    proposed: str | None = None

    def __post_init__(self) -> None:
        self.positions = positions_of(self.study, self.slide.id)
        self.fitting = fit_map(self.positions, self.array_map, self.slide.told)
        self.chosen, self.proposed = self.fitting.chosen, self.fitting.likeliest

    @cached_property
    def overview(self) -> NDArray[np.uint8] | None:
        path = self.study.folder / slide_picture(self.slide.id)
        return read_rgb(path) if path.exists() else None

    @cached_property
    def glimpse(self) -> Glimpse | None:
        if self.overview is None or not self.slide.bounds:
            return None
        return glimpse(self.overview, self.slide.bounds, self.positions)

    def likeness(self, fit: MapFit | None, other: "_Section") -> Likeness:
        if not (fit and other.chosen and self.glimpse and other.glimpse):
            return Likeness()
        return likeness(self.glimpse, fit.cells, other.glimpse, other.chosen.cells)


def positions_of(study: Study, slide_id: int) -> list[Position]:
    """Return a whole slide's grid."""
    return [spot.position for spot in study.spots.on_slide(slide_id) if spot.position]


def orient(study: Study, slide_id: int, orientation: Orientation | None) -> None:
    """Take a person's word for how a slide's map lies, or forget it."""
    study.slides.set_orientation(slide_id, orientation)
    fit_slides(study, {slide_id})


def fit_slides(study: Study, keys: set[int]) -> list[str]:
    """Fit these whole slides and their blocks' other sections. Returns notes for the user."""
    blocks, notices = defaultdict(list), []
    for slide in (slide for slide in study.slides.current().values() if slide.fingerprint):
        if slide.array_map:
            cores = frozenset((cell, core.core) for cell, core in slide.array_map.cells.items())
            blocks[slide.settings.block, cores].append((slide, slide.array_map))
        elif slide.id in keys:
            _assign(study, slide, {})
    for slides in blocks.values():
        if any(slide.id in keys for slide, _ in slides):
            notices += _fit_block([_Section(study, *pair) for pair in slides])
    return notices


def _fit_block(sections: Sequence[_Section]) -> list[str]:
    settled = [own for own in sections if own.chosen]
    for other in settled:  # which grows, so that a far section is reached through a nearer one
        for own in (own for own in sections if not own.chosen and not own.slide.told):
            if _settle_by(own, other):
                settled.append(own)
    notices = []
    for own in sections:
        unlike, name = _unlike(own, settled), own.slide.path.name
        _store(own, unlike)
        if not own.chosen:
            notices.append(f"{name}: {advice(own.fitting, own.proposed)}")
        elif unlike:
            notices.append(
                f"{name}: does not look like {unlike}, which has the same map, so its spots count "
                "for no patient. Check its block and map; if they are right, confirm the fit at "
                "the review desk"
            )
        else:
            source = f", as its tissue matches {own.matches}" if own.matches else ""
            if own.chosen.against:
                source += (
                    f", as you said. But {listing(own.chosen.against)} then lie where the map has "
                    "no core, so check the orientation"
                )
            notices.append(f"{name}: shows the map {in_words(own.chosen.label)}{source}")
    return notices


def _settle_by(own: _Section, other: _Section) -> bool:
    """Take the fit whose tissue matches a settled section's, if no other comes near."""
    fits = every_fit(own.positions, own.array_map)
    scores = np.array([own.likeness(fit, other).score for fit in fits])
    if not fits or scores.max() < UNRELATED:
        return False
    best = fits[int(scores.argmax())]
    rivals = [s for fit, s in zip(fits, scores, strict=True) if _shared(fit, best) < 1]
    if scores.max() > 1.3 * max(rivals, default=0):
        own.proposed = best.label
    if scores.max() < max(DECISIVE, 2 * max(rivals, default=0)) or best.against:
        return False
    own.chosen, own.matches = best, other.slide.path.name
    return True


def _shared(one: MapFit, other: MapFit) -> float:
    return float(np.mean([other.cells.get(name) == cell for name, cell in one.cells.items()]))


def _unlike(own: _Section, settled: Sequence[_Section]) -> str | None:
    """Name a section that this one should resemble, if it resembles none."""
    if own.slide.orientation and own.slide.orientation.by != BY_OPTION:
        return None  # a reader has looked
    others = [other for other in settled if other is not own]
    if (
        not own.chosen
        or not others
        or not all(own.likeness(own.chosen, o).is_unlike for o in others)
    ):
        return None
    return others[0].slide.path.name


def _store(own: _Section, unlike: str | None) -> None:
    slide, chosen, candidates = own.slide, own.chosen, own.fitting.candidates
    labels = tuple(fit.label for fit in candidates)
    state = (
        FitState(chosen.label, labels, matches=own.matches, unlike=unlike)
        if chosen
        else FitState(None, labels, own.fitting.problem, own.proposed)
    )
    own.study.slides.set_fit(slide.id, state)
    _assign(own.study, slide, chosen.cells if chosen else {})
    if not chosen and slide.bounds and own.overview is not None:
        for fit in candidates:
            picture = draw_fit(own.overview, slide.bounds, own.positions, own.array_map, fit)
            write_atomically(own.study.folder / slide_picture(slide.id, fit.label), picture)


def _assign(study: Study, slide: StoredSlide, cells: Mapping[str, MapCell]) -> None:
    cores = cores_named(slide.cases)
    if array_map := slide.array_map:
        cores = {name: array_map.cells[cell] for name, cell in cells.items()}
    for spot in study.spots.on_slide(slide.id):
        core = cores.get(spot.name, NOBODY)
        if spot.position and spot.position.row:
            study.spots.assign(spot.id, core, cells.get(spot.name))
        else:  # off the grid, the map says only roughly where a core is
            study.spots.assign(spot.id, NOBODY if core.role == "patient" else core)


def advice(fitting: Fitting, proposed: str | None, *, desk: bool = True) -> str:
    """Say why a slide has no patients, and how to settle it."""
    text = f"no patients were assigned: {fitting.problem}"
    if not fitting.candidates:
        return text
    text += (
        ". Compare the pictures of the fits with the block, and confirm one "
        f"{'at the review desk or ' * desk}with --orientation "
    )
    if proposed:
        return (
            f"{text}NAME. The likeliest is --orientation {proposed} (the map {in_words(proposed)})"
        )
    return f"{text}NAME, one of {', '.join(fit.label for fit in fitting.candidates)}"


def draw_fit(
    overview: NDArray[np.uint8],
    bounds: Box,
    positions: Sequence[Position],
    array_map: ArrayMap,
    fit: MapFit,
) -> bytes:
    """Return a picture of the map's ids on the slide."""
    labels = {name: array_map.cells[cell].core for name, cell in fit.cells.items()}
    title = f"The map {in_words(fit.label)}: --orientation {fit.label}"
    return draw_grid(overview, bounds, positions, labels | dict.fromkeys(fit.against, "?"), title)
