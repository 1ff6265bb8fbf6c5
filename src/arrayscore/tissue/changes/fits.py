"""Laying each slide's map on it: by its gaps, a person's word, or another section of its block."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from arrayscore.errors import Message, as_typed
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.blocks import mismatches
from arrayscore.tissue.grid.cores import NOBODY, ArrayMap, Core
from arrayscore.tissue.grid.fit import MapCell, MapFit, advice, every_fit, fit_map, in_words
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.messages import Notice
from arrayscore.tissue.grid.picture import draw_fit
from arrayscore.tissue.grid.roles import cores_named
from arrayscore.tissue.grid.sections import (
    DECISIVE,
    UNRELATED,
    Glimpse,
    Likeness,
    glimpse,
    likeness,
)
from arrayscore.tissue.images.read import decoding
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import FitState, Orientation, StoredSlide
from arrayscore.tissue.study.store import Study

# Studies store this in place of a reader's name, where a command gave the orientation.
BY_OPTION = as_typed("orientation")
# How many times its best rival's likeness a fit needs, to be proposed and to be taken.
LEAD_TO_PROPOSE = 1.3
LEAD_TO_TAKE = 2.0


def positions_of(study: Study, slide_id: int) -> list[Position]:
    """Return a whole slide's grid."""
    return [spot.position for spot in study.spots.on_slide(slide_id) if spot.position]


def overview_of(study: Study, slide_id: int) -> NDArray[np.uint8] | None:
    """Return the study's RGB picture of a whole slide, unless that has been deleted."""
    name = slide_picture(slide_id)
    content = study.read_file(name)
    if content is None:
        return None
    with decoding(study.folder / name), Image.open(io.BytesIO(content)) as picture:
        return np.asarray(picture.convert("RGB"))


def core_taken(position: Position | None, core: Core) -> Core:
    """Return what a spot takes from the core that lies on it.

    Off the grid, a map says only roughly where a core is, so there it gives no patient.
    """
    is_on_grid = position is not None and bool(position.row)
    return core if is_on_grid or core.role != "patient" else NOBODY


def orient(study: Study, slide_id: int, orientation: Orientation | None) -> list[Message]:
    """Take a person's word for how a slide's map lies, or forget it. Returns notices."""
    study.slides.set_orientation(slide_id, orientation)
    return fit_slides(study, {slide_id})


def fit_slides(study: Study, slide_ids: Collection[int]) -> list[Message]:
    """Fit these whole slides and their blocks' other sections. Returns notices for the user.

    A block is also fitted again if it has lost a slide that another of its slides did not match.
    """
    blocks = defaultdict(list)
    for slide in study.slides.current().values():
        if not slide.fingerprint:  # a folder of spot files
            continue
        if slide.array_map:
            layout = frozenset((cell, core.core) for cell, core in slide.array_map.cells.items())
            blocks[slide.settings.block, layout].append(slide)
        elif slide.id in slide_ids:
            _give_cores(study, slide.id, cores_named(slide.cases), {})

    notices = []
    for slides in blocks.values():
        if any(slide.id in slide_ids for slide in slides) or _has_lost_a_rival(slides):
            notices += _fit_block(study, slides)
    return notices


class _Section:
    """A slide of a block while it is being fitted.

    ``chosen`` is its fit once it has one, and ``matches`` the file of the section by whose tissue
    that was settled. Until then, ``proposed`` may be the label of the likeliest fit.
    """

    def __init__(self, study: Study, slide: StoredSlide) -> None:
        assert slide.array_map
        self.study = study
        self.slide = slide
        self.name = slide.label
        self.array_map: ArrayMap = slide.array_map
        self.positions = positions_of(study, slide.id)
        given_label = slide.orientation.label if slide.orientation else None
        self.fitting = fit_map(self.positions, self.array_map, given_label)
        self.chosen = self.fitting.chosen
        self.proposed = self.fitting.likeliest
        self.matches: str | None = None

    @property
    def is_confirmed(self) -> bool:
        """Whether a reader has looked at it. A command's option says only how the map lies."""
        orientation = self.slide.orientation
        return orientation is not None and orientation.by != BY_OPTION

    @property
    def was_in_use(self) -> bool:
        """Whether its spots counted for their patients already, as the map lies now."""
        before = self.slide.fit
        if before.unlike or before.unmatched:
            return False
        return self.chosen is not None and self.chosen.label == before.chosen

    @cached_property
    def overview(self) -> NDArray[np.uint8] | None:
        """The study's picture of the whole slide."""
        return overview_of(self.study, self.slide.id)

    @cached_property
    def glimpse(self) -> Glimpse | None:
        """What it is compared by."""
        if self.overview is None or not self.slide.bounds:
            return None
        return glimpse(self.overview, self.slide.bounds, self.positions)

    def likeness(self, fit: MapFit | None, other: "_Section") -> Likeness:
        """Compare it, with the map laid as ``fit`` says, with a settled section."""
        if not (fit and other.chosen and self.glimpse and other.glimpse):
            return Likeness()
        return likeness(self.glimpse, fit.cells, other.glimpse, other.chosen.cells)


def _has_lost_a_rival(slides: Sequence[StoredSlide]) -> bool:
    for slide in slides:
        rival = slide.fit.unlike or slide.fit.unmatched
        others = [other.label for other in slides if other.id != slide.id]
        if rival and rival not in others:
            return True
    return False


def _fit_block(study: Study, slides: Sequence[StoredSlide]) -> list[Message]:
    sections = {slide.id: _Section(study, slide) for slide in slides}
    settled = _settle(list(sections.values()))

    def compare(slide_id: int, other_id: int) -> Likeness:
        section = sections[slide_id]
        return section.likeness(section.chosen, sections[other_id])

    doubted = mismatches(
        [section.slide.id for section in settled],
        compare,
        confirmed=[section.slide.id for section in settled if section.is_confirmed],
        in_use=[section.slide.id for section in settled if section.was_in_use],
    )
    notices = []
    for slide_id, section in sections.items():
        state = _state(section)
        mismatch = doubted.get(slide_id)
        if mismatch and mismatch.is_unlike:
            state = replace(state, unlike=sections[mismatch.slide_id].name)
        elif mismatch:
            state = replace(state, unmatched=sections[mismatch.slide_id].name)
        _store(study, section, state)
        notices.append(_notice(section, state))
    return notices


def _settle(sections: Sequence[_Section]) -> list[_Section]:
    """Settle the sections that match a settled one. Returns all that are then settled."""
    settled = [section for section in sections if section.chosen]
    for reference in settled:  # which grows, so that a far section is reached through a nearer one
        for section in sections:
            if section.chosen or section.slide.orientation:
                continue
            _settle_by_tissue(section, reference)
            if section.chosen:
                settled.append(section)
    return settled


def _settle_by_tissue(section: _Section, reference: _Section) -> None:
    """Take or propose the fit whose tissue matches a settled section's, if no other comes near."""
    fits = every_fit(section.positions, section.array_map)
    scores = [section.likeness(fit, reference).score for fit in fits]
    best, lead = best_by_tissue(fits, scores)
    if not best:
        return
    section.proposed = best.label
    if max(scores) >= DECISIVE and lead >= LEAD_TO_TAKE and not best.against:
        section.chosen = best
        section.matches = reference.name


def best_by_tissue(fits: Sequence[MapFit], scores: Sequence[float]) -> tuple[MapFit | None, float]:
    """Return the fit whose likeness to another section stands out, if any, and by what factor."""
    best_score = max(scores, default=0)
    if best_score < UNRELATED:
        return None, 0
    best = fits[scores.index(best_score)]
    rival_scores = [
        score
        for fit, score in zip(fits, scores, strict=True)
        if not fit.cells.items() <= best.cells.items()
    ]
    rival_score = max(rival_scores, default=0)
    lead = best_score / rival_score if rival_score > 0 else np.inf
    return (best, lead) if lead > LEAD_TO_PROPOSE else (None, 0)


def _state(section: _Section) -> FitState:
    labels = tuple(fit.label for fit in section.fitting.candidates)
    if section.chosen:
        return FitState(chosen=section.chosen.label, candidates=labels, matches=section.matches)
    return FitState(
        candidates=labels,
        problem=str(section.fitting.problem),
        proposed=section.proposed,
        pictures=_digest(section),
    )


def _digest(section: _Section) -> str:
    """Name all that the pictures of a slide's fits show, so that a name never goes stale."""
    core_ids = [(cell, core.core) for cell, core in section.array_map.cells.items()]
    shown = (section.slide.fingerprint, section.positions, core_ids)
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:10]


def _store(study: Study, section: _Section, state: FitState) -> None:
    slide = section.slide
    study.slides.set_fit(slide.id, state)
    if section.chosen:
        cores = section.chosen.cores(section.array_map)
        _give_cores(study, slide.id, cores, section.chosen.cells)
        return

    _give_cores(study, slide.id, {}, {})
    if not slide.bounds or section.overview is None:
        return
    for fit in section.fitting.candidates:
        name = slide_picture(slide.id, fit.label, state.pictures)
        picture = draw_fit(
            section.overview, slide.bounds, section.positions, section.array_map, fit
        )
        study.write_file(name, picture)


def _give_cores(
    study: Study, slide_id: int, cores: Mapping[str, Core], cells: Mapping[str, MapCell]
) -> None:
    """Store each spot's core and its cell of the map. Both are given by the spot's name."""
    for spot in study.spots.on_slide(slide_id):
        core = core_taken(spot.position, cores.get(spot.name, NOBODY))
        is_on_grid = spot.position and spot.position.row
        study.spots.assign(spot.id, core, cells.get(spot.name) if is_on_grid else None)


def _notice(section: _Section, state: FitState) -> Message:
    file = section.name
    if not section.chosen:
        return Message(Notice.ABOUT_FILE, file=file, note=advice(section.fitting, section.proposed))
    if state.unlike:
        return Message(Notice.UNLIKE_ITS_BLOCK, file=file, section=state.unlike)
    if state.unmatched:
        return Message(Notice.NOT_SHOWN_TO_MATCH, file=file, section=state.unmatched)

    lies = in_words(section.chosen.label)
    if section.matches:
        return Message(Notice.SHOWS_THE_MAP_BY_TISSUE, file=file, lies=lies, section=state.matches)
    if section.chosen.against:
        spots = listing(section.chosen.against)
        return Message(Notice.SHOWS_THE_MAP_WITH_STRAYS, file=file, lies=lies, spots=spots)
    return Message(Notice.SHOWS_THE_MAP, file=file, lies=lies)
