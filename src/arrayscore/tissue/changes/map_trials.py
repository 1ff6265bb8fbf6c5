"""Trying a map on a slide: the ways in which it could lie, for a person to choose from."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from arrayscore.tissue.changes.fits import best_by_tissue, overview_of
from arrayscore.tissue.grid.cores import ArrayMap, MapCell
from arrayscore.tissue.grid.fit import Fitting, MapFit, every_fit, fit_like, fit_map
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.sections import Glimpse, Likeness, glimpse, likeness
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.records import Spot, StoredSlide
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True)
class Section:
    """A whole slide or a folder of spot files, with its spots as the study has them."""

    slide: StoredSlide
    name: str
    spots: list[Spot]

    @property
    def positions(self) -> list[Position]:
        """Its grid."""
        return [spot.position for spot in self.spots if spot.position]

    @property
    def cells(self) -> dict[str, MapCell]:
        """The cell of its present map under each named position."""
        return {spot.name: spot.map_cell for spot in self.spots if spot.map_cell}


class Grounds(StrEnum):
    """Why one way is put first."""

    STORED = auto()  # the slide's map lies so now
    TISSUE = auto()  # so it is most like another section
    GAPS = auto()  # the gaps leave no other
    LIKELIEST = auto()  # the gaps favour it
    NONE = auto()  # others fit as well


@dataclass(frozen=True)
class Way:
    """One way for a map to lie, and how like the trial's reference the slide then is."""

    fit: MapFit
    likeness: Likeness


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The ways, the likeliest first. ``reference`` is a section on which the map has been laid."""

    ways: list[Way]
    grounds: Grounds
    reference: Section | None


def spots_of(study: Study, slide: StoredSlide) -> list[Spot]:
    """Return the current spots of a whole slide, or of a folder of spot files."""
    if slide.fingerprint:
        return study.spots.on_slide(slide.id)
    return [
        spot for spot in study.spots.every().values() if spot.current and spot.slide_id == slide.id
    ]


def sections_of(study: Study, results: Results, slide: StoredSlide) -> list[Section]:
    """Return a slide, and then the other whole slides of its block. Unnamed blocks count as one."""
    others = [
        other
        for other in results.slides.values()
        if other.id != slide.id and other.fingerprint
        if other.settings.block == slide.settings.block
    ]
    return [
        Section(slide=one, name=results.slide_names[one.id], spots=spots_of(study, one))
        for one in (slide, *others)
    ]


def try_map(study: Study, sections: Sequence[Section], array_map: ArrayMap) -> Trial:
    """Lay a map on the first of a block's sections in every way. The study's store is not read."""
    section, *others = sections
    reference = _reference(others, array_map)
    fits = every_fit(section.positions, array_map)
    stored = _stored_fit(section, array_map)
    if stored and stored.label not in [fit.label for fit in fits]:
        fits.append(stored)

    likenesses = _likenesses(study, section, fits, reference)
    by_tissue, _ = best_by_tissue(fits, [alike.score for alike in likenesses])
    first_label, grounds = _first(stored, by_tissue, fit_map(section.positions, array_map))
    ways = [Way(fit=fit, likeness=alike) for fit, alike in zip(fits, likenesses, strict=True)]
    ways.sort(key=lambda way: way.fit.label != first_label)
    return Trial(ways=ways, grounds=grounds, reference=reference)


def _first(
    stored: MapFit | None, by_tissue: MapFit | None, by_gaps: Fitting
) -> tuple[str | None, Grounds]:
    if stored:
        return stored.label, Grounds.STORED
    if by_gaps.chosen:
        return by_gaps.chosen.label, Grounds.GAPS
    if by_tissue:
        return by_tissue.label, Grounds.TISSUE
    if by_gaps.likeliest:
        return by_gaps.likeliest, Grounds.LIKELIEST
    return None, Grounds.NONE


def _stored_fit(section: Section, array_map: ArrayMap) -> MapFit | None:
    """Return the fit that leaves a settled slide as it is, if the map is much the same."""
    slide = section.slide
    if not slide.fit.chosen or not _is_much_the_same(slide.array_map, array_map):
        return None
    if slide.array_map and slide.array_map.cells.keys() == array_map.cells.keys():
        return fit_map(section.positions, array_map, slide.fit.chosen).chosen
    return fit_like(section.positions, array_map, section.cells)


def _is_much_the_same(old: ArrayMap | None, new: ArrayMap) -> bool:
    """Say whether most cores have the same id in the same cell."""
    if not old:
        return False
    shared_cells = old.cells.keys() & new.cells.keys()
    kept = sum(old.cells[cell].core == new.cells[cell].core for cell in shared_cells)
    return kept > len(new.cells) / 2


def _reference(others: Sequence[Section], array_map: ArrayMap) -> Section | None:
    """Return the section to compare with: one that counts, and best one that was confirmed."""
    settled = [
        other
        for other in others
        if other.slide.fit.chosen and _is_much_the_same(other.slide.array_map, array_map)
    ]

    def doubts(other: Section) -> tuple[bool, bool]:
        slide = other.slide
        return bool(slide.fit.unlike or slide.fit.unmatched), slide.orientation is None

    return min(settled, key=doubts, default=None)


def _likenesses(
    study: Study, section: Section, fits: Sequence[MapFit], reference: Section | None
) -> list[Likeness]:
    if reference:
        one = _glimpse(study, section)
        other = _glimpse(study, reference)
        if one and other:
            return [likeness(one, fit.cells, other, reference.cells) for fit in fits]
    return [Likeness() for _ in fits]


def _glimpse(study: Study, section: Section) -> Glimpse | None:
    overview = overview_of(study, section.slide.id)
    if overview is None or not section.slide.bounds:
        return None
    return glimpse(overview, section.slide.bounds, section.positions)
