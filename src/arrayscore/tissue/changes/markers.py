"""Changing what a study holds about its markers: stain, cells, scores, thresholds and cut-off."""

from collections.abc import Sequence
from dataclasses import replace

from arrayscore.errors import InputError, Message
from arrayscore.tissue.inputs.marker_options import (
    MarkerOptions,
    check_combination,
    choose_marker,
    read_cutoffs,
    read_marker_options,
)
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.score.kinds import LOSS_PATTERN
from arrayscore.tissue.score.markers import (
    MARKERS,
    Marker,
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
    cutoff: float | str | Sequence[float] | None = None,
    combine: str | None = None,
    threshold: float | str | None = None,
    scores: str | None = None,
    rules: str | None = None,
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
    if cutoff is None and threshold is None and scores is None and rules is None:
        return []
    chosen, slide_ids = choose_marker(draft.slides.current(), marker, slide)
    notices = []
    if cutoff is not None:
        notices += set_cutoff(draft, chosen, cutoff)
    options = read_marker_options(threshold=threshold, scores=scores, rules=rules)
    if slide_ids and options.thresholds is not None:
        for slide_id in slide_ids:
            set_densities(draft, chosen, slide_id, options.thresholds)
        options = replace(options, thresholds=None)
    set_marker_options(draft, chosen, options)
    if cutoff is not None or scores is not None:
        notices += status_notices(marker_of(chosen, settings_of(draft, chosen)))
    slides_apart = settings_of(draft, chosen).by_slide
    if slides_apart and options.thresholds is not None:
        notices.append(Message(Notice.SLIDES_KEEP_THRESHOLDS, count=len(slides_apart)))
    return notices


def status_notices(marker: Marker) -> list[Message]:
    """Say what a lab's cut-offs do, where that may not be what it meant."""
    notices = []
    if marker.cutoffs and len(marker.cutoffs.cuts) > 1:
        statuses = ", ".join(marker.statuses)
        notices.append(
            Message(Notice.CUTOFFS_READ, cutoffs=marker.cutoffs.worded, statuses=statuses)
        )
    if marker.cutoffs and marker.patterns:
        notices.append(Message(Notice.CUTOFF_OVERRULES_LOSS, marker=marker.label or "the stain"))
    return notices


def cutoffs_in_use(marker: Marker) -> list[Message]:
    """Remind whoever scores more spots of the cut-offs that the study keeps for their marker."""
    if not marker.cutoffs:
        return []
    name = marker.key or "unmarked"
    if not marker.cutoffs.cuts:
        return [Message(Notice.NO_STATUS_IN_USE, marker=marker.label or "The stain")]
    in_use = Message(Notice.CUTOFF_IN_USE, marker=name, cutoff=marker.cutoffs.worded)
    return [in_use, *status_notices(marker)]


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
    changed = marker_of(marker, settings)
    if changed.cells != "tumour" and changed.lists(LOSS_PATTERN.name):
        raise InputError(Problem.LOSS_OF_OTHER_CELLS)
    if options.rules:
        if options.rules not in changed.rule_sets:
            raise InputError(Problem.NO_RULE_SETS, marker=changed.label or "This stain")
        settings = replace(settings, rules=options.rules)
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


def set_cutoff(
    draft: Study, marker: str | None, cutoff: float | str | Sequence[float]
) -> list[Message]:
    """Set the cut-offs that make a status, as `read_cutoffs` reads them. Returns notices."""
    cutoffs = read_cutoffs(cutoff)
    settings = settings_of(draft, marker)
    before = marker_of(marker, settings)
    if not before.takes_cutoff:
        if cutoffs and cutoffs.cuts:
            raise InputError(Problem.NO_CUTOFF)
        return [Message(Notice.HAS_NO_CUTOFF)]
    if cutoffs and not before.lists(cutoffs.score):
        raise InputError(Problem.NO_CPS, marker=before.label or "This stain")
    draft.set_marker(marker, replace(settings, cutoffs=cutoffs))
    return []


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
