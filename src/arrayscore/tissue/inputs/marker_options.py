"""What a command or a manifest says about a marker, checked."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from arrayscore.errors import InputError, Message, Option
from arrayscore.files.numbers import Where, read_number
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.results.names import slide_names
from arrayscore.tissue.results.patients import COMBINATIONS
from arrayscore.tissue.score.kinds import CPS, PERCENT
from arrayscore.tissue.score.markers import (
    CELL_CHOICES,
    MARKERS,
    STAINS,
    marker_key,
    near_miss,
    read_scales,
)
from arrayscore.tissue.score.statuses import Cutoffs
from arrayscore.tissue.study.records import StoredSlide

USUAL = "default"  # in place of thresholds: go back to the marker's usual ones
GUIDELINE = "guideline"  # the same, in place of a cut-off
NO_STATUS = "none"  # in place of a cut-off: give the marker no status at all
_CUTOFFS = re.compile(r"(?:(?P<score>cps|tps)\s*[:=≥]?)?(?P<cuts>.*)", re.DOTALL)
LOWEST_DAB = 0.01  # the optical densities that a threshold may have
HIGHEST_DAB = 3.0
RULE_SETS = [name for marker in MARKERS.values() for name in marker.rule_sets]
_SPELLINGS = {
    "gastric_biopsy": "gastric-biopsy",
    "gastro_oesophageal": "gastric",
    "gastroesophageal": "gastric",
    "nucleus": "nuclear",
    "nuclei": "nuclear",
    "cytoplasmic": "cytoplasm",
    "membranous": "membrane",
    "tumor": "tumour",
    "immune": "other",
    "stroma": "other",
}


@dataclass(frozen=True, kw_only=True)
class MarkerOptions:
    """Changes to a marker. None leaves a setting as it is."""

    label: str | None = None
    stain: str | None = None
    cells: str | None = None
    # DAB densities: the lowest alone, or all three, or none to go back to the usual ones
    thresholds: tuple[float, ...] | None = None
    scores: str | None = None  # the scales that the lab asks for, as `read_scales` reads them
    rules: str | None = None  # a variant of its guideline


def read_marker_options(
    *,
    label: str | None = None,
    stain: str | None = None,
    cells: str | None = None,
    threshold: float | str | None = None,
    scores: str | None = None,
    rules: str | None = None,
    where: Callable[[str], Where] = Option,
) -> MarkerOptions:
    """Check a command's options, or a manifest's cells. ``where`` names one in a message."""
    if scores:
        read_scales(scores, where("scores"))
    return MarkerOptions(
        label=label or None,
        stain=_read_word(stain, STAINS, where("stain")),
        cells=_read_word(cells, CELL_CHOICES, where("cells")),
        thresholds=_read_thresholds(threshold, where("threshold")),
        scores=scores or None,
        rules=_read_word(rules, RULE_SETS, where("rules")),
    )


def is_stain(text: str) -> bool:
    """Say whether a word names a part of the cell."""
    return _usual_spelling(text) in STAINS


def read_cutoffs(given: float | str | Sequence[float]) -> Cutoffs | None:
    """Read a lab's cut-offs, such as 10, "1,50", "CPS 10" or "none". None is the guideline's."""
    text = str(given)
    if isinstance(given, list | tuple):
        text = ",".join(map(str, given)) or NO_STATUS
    words = text.strip().casefold()
    if words == GUIDELINE:
        return None
    if words == NO_STATUS:
        return Cutoffs(())
    match = _CUTOFFS.fullmatch(words)
    assert match
    try:
        cuts = [float(part.strip().removesuffix("%")) for part in re.split("[,;]", match["cuts"])]
    except ValueError:
        cuts = []
    # Only rising ones are taken, so that "7,5" with a decimal comma is not read as two.
    if not cuts or cuts != sorted(set(cuts)) or not all(0 < cut < 100 for cut in cuts):
        raise InputError(Problem.BAD_CUTOFF, given=text[:60])
    return Cutoffs(tuple(cuts), CPS.name if match["score"] == CPS.name else PERCENT.name)


def check_combination(given: str) -> None:
    """Refuse a way of combining a patient's spots that is not known."""
    if given not in COMBINATIONS:
        known = ", ".join(COMBINATIONS)
        raise InputError(Problem.UNKNOWN_WORD, where=Option("combine"), given=given, known=known)


def check_marker(
    marker: str | None, given: Sequence[MarkerOptions], in_study: Iterable[str | None]
) -> list[Message]:
    """Refuse options that disagree, or a new marker of which none says where it stains."""
    _require_agreement(marker, "stain", [options.stain for options in given])
    _require_agreement(marker, "cells", [options.cells for options in given])
    _require_agreement(marker, "rules", [options.rules for options in given])
    spellings = {read_scales(options.scores): options.scores for options in given if options.scores}
    _require_agreement(marker, "scores", spellings.values())
    in_study = list(in_study)
    if not marker or marker in MARKERS or marker in in_study:
        return []
    label = given[0].label or marker
    close = near_miss(marker, in_study)
    if not any(options.stain for options in given):
        stains = "|".join(STAINS)
        if close:
            raise InputError(Problem.MISSPELT_MARKER, label=label, close=close, stains=stains)
        raise InputError(Problem.UNKNOWN_MARKER, label=label, stains=stains)
    if close:
        return [Message(Notice.NEW_MARKER, label=label, close=close)]
    return []


def choose_marker(
    slides: Mapping[int, StoredSlide], marker: str | None, slide: str | None
) -> tuple[str | None, list[int]]:
    """Return the one marker that a command means, and the ids of the slide that it names.

    A folder of spot files may have several ids. There are none if ``slide`` is None.
    """
    named_ids = slides_named(slides, slide) if slide else []
    markers = {slides[slide_id].settings.marker for slide_id in named_ids or slides}
    if marker:
        markers &= {marker_key(marker)}
    if len(markers) != 1:
        known = sorted({stored.settings.marker or "" for stored in slides.values()})
        raise InputError(Problem.MARKER_NEEDED, known=listing(known))
    chosen = markers.pop()
    return chosen, [
        slide_id for slide_id in named_ids if slides[slide_id].settings.marker == chosen
    ]


def slides_named(slides: Mapping[int, StoredSlide], wanted: str) -> list[int]:
    """Return the ids of the slide that a command names. A folder may have several."""
    names = slide_names(slides)
    slide_ids = [slide_id for slide_id, name in names.items() if plain(name) == plain(wanted)]
    if not slide_ids:
        raise InputError(Problem.UNKNOWN_SLIDE, slide=wanted, known=listing(names.values()))
    return slide_ids


def _require_agreement(marker: str | None, what: str, values: Iterable[str | None]) -> None:
    distinct = sorted({value for value in values if value})
    if len(distinct) > 1:
        raise InputError(
            Problem.MARKER_GIVEN_TWO_WAYS, marker=marker, what=what, values=" and ".join(distinct)
        )


def _usual_spelling(text: str) -> str:
    return _SPELLINGS.get(plain(text), plain(text))


def _read_word(text: str | None, known: Sequence[str], where: Where) -> str | None:
    if not text:
        return None
    if _usual_spelling(text) not in known:
        raise InputError(Problem.UNKNOWN_WORD, where=where, given=text, known=", ".join(known))
    return _usual_spelling(text)


def _read_thresholds(given: float | str | None, where: Where) -> tuple[float, ...] | None:
    if given in (None, ""):
        return None
    if given == USUAL:
        return ()
    text = str(given)
    parts = text.split(",") if text.count(",") > 1 else [text]  # one comma is a decimal mark
    densities = [read_number(part, LOWEST_DAB, HIGHEST_DAB, where) or 0 for part in parts]
    rising = densities == sorted(set(densities))
    if len(densities) not in (1, 3) or not rising or not densities[0]:
        raise InputError(Problem.BAD_THRESHOLD, where=where, given=given)
    return tuple(densities)
