"""Changing what a study holds about its markers: stain, cells, scores, thresholds and cut-off."""

from dataclasses import replace

from arrayscore.errors import InputError, Message
from arrayscore.tissue.inputs.marker_options import (
    MarkerOptions,
    check_combination,
    choose_marker,
    read_cutoff,
    read_marker_options,
)
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.score.markers import (
    MARKERS,
    MarkerSettings,
    Thresholds,
    marker_of,
    read_scales,
)
from arrayscore.tissue.study.store import Study


def change_settings(
    draft: Study,
    *,
    marker: str | None = None,
    cutoff: float | str | None = None,
    combine: str | None = None,
    threshold: float | str | None = None,
    scores: str | None = None,
    slide: str | None = None,
) -> list[Message]:
    """Check and store the options of ``tissue report`` that are given. Returns notices.

    ``marker`` may be left out if the study, or the named ``slide``, has only one. With ``slide``,
    the ``threshold`` is that slide's alone.
    """
    if slide and threshold is None:
        raise InputError(Problem.SLIDE_WITHOUT_THRESHOLD)
    if combine is not None:
        set_combination(draft, combine)
    if cutoff is None and threshold is None and scores is None:
        return []
    chosen, slide_ids = choose_marker(draft.slides.current(), marker, slide)
    if cutoff is not None:
        set_cutoff(draft, chosen, cutoff)
    options = read_marker_options(threshold=threshold, scores=scores)
    if slide_ids and options.thresholds is not None:
        for slide_id in slide_ids:
            set_densities(draft, chosen, slide_id, options.thresholds)
        options = replace(options, thresholds=None)
    set_marker_options(draft, chosen, options)
    slides_apart = settings_of(draft, chosen).by_slide
    if slides_apart and options.thresholds is not None:
        return [Message(Notice.SLIDES_KEEP_THRESHOLDS, count=len(slides_apart))]
    return []


def set_marker_options(draft: Study, marker: str | None, options: MarkerOptions) -> None:
    """Store what was said of a marker, and leave the rest as it is."""
    before = settings_of(draft, marker)
    settings = replace(
        before, stain=options.stain or before.stain, cells=options.cells or before.cells
    )
    if marker and marker not in MARKERS:
        settings = replace(settings, label=before.label or options.label)
    if options.scores:
        settings = replace(settings, scores=read_scales(options.scores))
    if marker_of(marker, settings).stain != marker_of(marker, before).stain:
        settings = replace(settings, thresholds=None, by_slide={})  # its densities are others
    if settings != before:
        draft.set_marker(marker, settings)
    if options.thresholds is not None:
        set_densities(draft, marker, None, options.thresholds)


def set_densities(
    draft: Study, marker: str | None, slide_id: int | None, densities: tuple[float, ...]
) -> None:
    """Set thresholds as typed: the lowest DAB density, all three, or none for the usual ones."""
    thresholds = None
    if len(densities) == 1:
        thresholds = thresholds_of(draft, marker, slide_id).starting_at(densities[0])
    elif densities:
        thresholds = Thresholds(*densities)
    set_thresholds(draft, marker, slide_id, thresholds)


def set_thresholds(
    draft: Study, marker: str | None, slide_id: int | None, thresholds: Thresholds | None
) -> None:
    """Set a marker's thresholds or, with ``slide_id``, one slide's. None forgets them."""
    settings = settings_of(draft, marker)
    if slide_id is None:
        draft.set_marker(marker, replace(settings, thresholds=thresholds))
        return
    by_slide = dict(settings.by_slide)
    if thresholds:
        by_slide[slide_id] = thresholds
    else:
        by_slide.pop(slide_id, None)
    draft.set_marker(marker, replace(settings, by_slide=by_slide))


def set_cutoff(draft: Study, marker: str | None, cutoff: float | str) -> None:
    """Set the percentage of positive cells that makes a marker's status, or "guideline"."""
    percent = read_cutoff(cutoff)
    settings = settings_of(draft, marker)
    if not marker_of(marker, settings).takes_cutoff:
        raise InputError(Problem.NO_CUTOFF)
    draft.set_marker(marker, replace(settings, cutoff=percent))


def set_combination(draft: Study, combination: str) -> None:
    """Set how a patient's spots are combined."""
    check_combination(combination)
    draft.set_setting("combine", combination)


def settings_of(study: Study, marker: str | None) -> MarkerSettings:
    """Return what a study holds about a marker, which may be nothing yet."""
    return study.marker_settings().get(marker, MarkerSettings())


def thresholds_of(study: Study, marker: str | None, slide_id: int | None) -> Thresholds:
    """Return the thresholds that are in force for a marker, or for one of its slides."""
    return marker_of(marker, settings_of(study, marker), slide_id or 0).thresholds
