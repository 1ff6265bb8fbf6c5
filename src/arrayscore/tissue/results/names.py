"""The names that the tables give slides, spots and patients."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.log import PatientName
from arrayscore.tissue.study.records import Spot, StoredSlide

MAX_COPIES_NAMED = 4
_NUMBER = re.compile(r"([0-9]{1,18})")


def natural(name: str) -> tuple[list[str | int], str]:
    """Sort key that puts A2 before A10."""
    parts: list[str | int] = list(_NUMBER.split(name.casefold()))
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def slide_names(slides: Mapping[int, StoredSlide]) -> dict[int, str]:
    """Name a slide by its file's stem if that is enough, and else by its path below the others."""
    stems = {}
    for slide in slides.values():
        if slide.fingerprint:
            stems[slide.path] = re.sub(r"(?i)\.ome$", "", slide.path.stem)
    counts = Counter(stems.values())
    names = {path: stem for path, stem in stems.items() if counts[stem] == 1}
    paths = {slide.path: slide.path for slide in slides.values() if slide.path not in names}
    if len({path.anchor for path in paths}) == 1:
        top = Path(os.path.commonpath([path.parent for path in paths]))
        paths = {path: path.relative_to(top) for path in paths}
    names |= {path: short.as_posix() for path, short in paths.items()}
    return {slide_id: names[slide.path] + slide.which_array for slide_id, slide in slides.items()}


class PatientIds:
    """Patients' ids as the whole study knows them.

    Ids that count from 1 in several blocks number cores, so each gets its block as a prefix.
    """

    def __init__(self, slides: Mapping[int, StoredSlide]) -> None:
        self._block_of_slide = {}
        for slide_id, slide in slides.items():
            array_map = slide.array_map
            if array_map and array_map.restarts and not array_map.table:
                self._block_of_slide[slide_id] = slide.settings.block or array_map.name
        self._blocks = set(self._block_of_slide.values())
        self.prefixes: dict[int, str] = {}  # by slide
        if len(self._blocks) > 1:
            self.prefixes = {
                slide_id: f"{block}/" for slide_id, block in self._block_of_slide.items()
            }

    def name(self, patient: str, slide_id: int | None) -> PatientName:
        """Return the lasting name of a patient in a slide's map."""
        return PatientName(patient, self._block_of_slide.get(slide_id or 0, ""))

    def in_study(self, name: PatientName) -> str:
        """Return a patient's id in the tables."""
        if name.block and len(self._blocks) > 1:
            return f"{name.block}/{name.id}"
        return name.id

    def has_block(self, name: PatientName) -> bool:
        """Say whether the block in which a patient's id was given is still in the study."""
        return not name.block or name.block in self._blocks


def duplicates(spots: Sequence[Spot], slides: Mapping[int, str]) -> dict[int, list[Reason]]:
    """Return the faults of spots that share their image or their name with another."""
    by_image = defaultdict(list)
    by_name = defaultdict(list)
    for spot in spots:
        by_image[spot.identity].append(spot)
        by_name[slides[spot.slide_id], spot.name].append(spot)
    faults = defaultdict(list)
    for copies in by_image.values():
        if len(copies) == 1:
            continue
        for spot in copies:
            others = [other for other in copies[:MAX_COPIES_NAMED] if other is not spot]
            files = ", ".join(_file_name(other, slides) for other in others)
            faults[spot.id].append(because(Why.DUPLICATE, files))
    for namesakes in by_name.values():
        if len(namesakes) == 1:
            continue
        for spot in namesakes:
            faults[spot.id].append(because(Why.DUPLICATE_NAME, spot.path.name))
    return dict(faults)


def _file_name(spot: Spot, slides: Mapping[int, str]) -> str:
    ending = "" if spot.position else spot.path.suffix
    return f"{slides[spot.slide_id]}/{spot.name}{ending}"
