"""Giving a study a lab's model: its file, what it has learned, and its markers' settings.

A setting that the study has of its own accord stays, and one that the same command gives wins.
Either way the preview says so.
"""

from collections.abc import Collection
from dataclasses import replace

from arrayscore.errors import Code, Message
from arrayscore.tissue.changes.markers import settings_of
from arrayscore.tissue.export.settings import setting_words
from arrayscore.tissue.inputs.model_choice import ChosenModel
from arrayscore.tissue.score.markers import MarkerSettings, in_usual_order, marker_of
from arrayscore.tissue.score.protocol import PORTABLE, MarkerProtocol, Protocol, portable
from arrayscore.tissue.study.folder import model_copy
from arrayscore.tissue.study.store import Study

_OF_THE_READING = ("stain", "cells")


class Notice(Code):
    """What a model gives a study, and what it does not."""

    GIVES = "{name} gives {marker}: {parts}"
    DIFFERS = "{marker} has {own} here, where {name} has {of_model}"
    OTHERS_STAY = (
        "{name} also holds {markers}, whose slides in this study stay as they are; score them with "
        "<model> to give it to them"
    )
    OF_AN_UNNAMED_STAIN = (
        "{name}: its settings are of an unnamed stain, and are not used for {marker}; make it "
        "again with <marker>"
    )
    REPLACES = "{marker}: its earlier model is no longer used"
    COMBINES = "{name} combines a patient's spots by {combine}"
    COMBINES_OTHERWISE = "a patient's spots are combined by {own} here, where {name} has {of_model}"
    SETTINGS_STAY = "{marker} keeps the settings that came with its model: {parts}"


def take_model(draft: Study, chosen: ChosenModel, markers: Collection[str | None]) -> list[Message]:
    """Give a model to some markers, and to its others that have no slide yet. Returns notices."""
    protocol = chosen.protocol
    has_slides = {slide.settings.marker for slide in draft.slides.current().values()}
    earlier_combinations = [kept.combine for kept in draft.protocols().values()]
    notices = []
    takers = _takers(draft, chosen, markers)
    for key in takers:
        before = settings_of(draft, key)
        if before.model not in (None, chosen.fingerprint):
            notices.append(Message(Notice.REPLACES, marker=_label(draft, key)))
        settings = before
        if offered := protocol.markers.get(key or ""):
            settings = _merged(key, before, _brought(draft, key), offered.settings)
        draft.set_marker(key, replace(settings, model=chosen.fingerprint))
    is_own = draft.setting("combine") not in ("", *earlier_combinations)
    if protocol.combine and not is_own and has_slides <= set(takers):
        draft.set_setting("combine", protocol.combine)
    draft.write_file(model_copy(chosen.fingerprint), chosen.path.read_bytes())
    draft.keep_model(chosen.fingerprint, chosen.model.lessons, protocol)
    return notices


def drop_model(draft: Study, markers: Collection[str | None]) -> list[Message]:
    """Go back to the built-in model for some markers. Their settings stay."""
    notices = []
    for key in markers:
        settings = settings_of(draft, key)
        if parts := _shared_words(key, settings, _brought(draft, key)):
            label = _label(draft, key)
            notices.append(Message(Notice.SETTINGS_STAY, marker=label, parts="; ".join(parts)))
        draft.set_marker(key, replace(settings, model=None))
    return notices


def about_model(draft: Study, chosen: ChosenModel) -> list[Message]:
    """Say which of a model's parts are in force, once the command's own options are stored too."""
    name = chosen.path.name
    protocol = chosen.protocol
    in_study = draft.marker_settings()
    takers = [key for key, settings in in_study.items() if settings.model == chosen.fingerprint]
    notices = []
    for key in in_usual_order(takers):
        notices += _about_marker(draft, chosen, key)
    if others := [key or None for key in protocol.markers if key and key not in takers]:
        labels = " and ".join(_label(draft, key) for key in others)
        notices.append(Message(Notice.OTHERS_STAY, name=name, markers=labels))
    combine = draft.contents().combine
    if protocol.combine and protocol.combine != combine:
        values = {"own": combine, "of_model": protocol.combine}
        notices.append(Message(Notice.COMBINES_OTHERWISE, name=name, **values))
    elif protocol.combine not in (None, "pool"):
        notices.append(Message(Notice.COMBINES, name=name, combine=combine))
    return notices


def _takers(draft: Study, chosen: ChosenModel, markers: Collection[str | None]) -> list[str | None]:
    has_slides = {slide.settings.marker for slide in draft.slides.current().values()}
    awaiting = [key for key in chosen.protocol.markers if key and key not in has_slides]
    return list(dict.fromkeys([*markers, *awaiting]))


def _brought(study: Study, key: str | None) -> MarkerSettings:
    """Return the settings of the model that a marker has so far."""
    protocol = study.protocols().get(settings_of(study, key).model or "", Protocol())
    return protocol.markers.get(key or "", MarkerProtocol(MarkerSettings())).settings


def _merged(
    key: str | None, before: MarkerSettings, brought: MarkerSettings, offered: MarkerSettings
) -> MarkerSettings:
    """Take the offered settings, but for those that the study has changed by itself."""
    own = {name for name in PORTABLE if getattr(before, name) != getattr(brought, name)}
    if "reader_fit" in own:  # which would lapse under other thresholds
        own.add("thresholds")
    if "thresholds" in own or before.by_slide:  # which are of one part of the cell
        own.update(_OF_THE_READING)
    taken = {name: getattr(offered, name) for name in PORTABLE if name not in own}
    merged = replace(before, **taken)
    if marker_of(key, merged).stain != marker_of(key, offered).stain:
        return replace(merged, thresholds=before.thresholds)
    return merged


def _about_marker(draft: Study, chosen: ChosenModel, key: str | None) -> list[Message]:
    name = chosen.path.name
    label = _label(draft, key)
    settings = settings_of(draft, key)
    offered = chosen.protocol.markers.get(key or "")
    parts = _shared_words(key, settings, offered.settings) if offered else []
    parts += chosen.model.learned_of(key)
    unnamed = chosen.protocol.markers.get("")
    differences = []
    if offered:
        own_words = setting_words(key, settings)
        for setting, of_model in setting_words(key, offered.settings).items():
            if own_words[setting] != of_model:
                values = {"own": own_words[setting], "of_model": of_model}
                differences.append(Message(Notice.DIFFERS, marker=label, name=name, **values))
    elif unnamed and unnamed.settings != MarkerSettings():
        differences.append(Message(Notice.OF_AN_UNNAMED_STAIN, name=name, marker=label))
    if not parts:
        return differences
    return [Message(Notice.GIVES, name=name, marker=label, parts="; ".join(parts)), *differences]


def _shared_words(key: str | None, settings: MarkerSettings, of_model: MarkerSettings) -> list[str]:
    """Word the settings that a model has, and that are in force."""
    in_force = setting_words(key, portable(settings))
    return [
        words
        for setting, words in setting_words(key, of_model).items()
        if getattr(of_model, setting) is not None and in_force[setting] == words
    ]


def _label(study: Study, key: str | None) -> str:
    return marker_of(key, settings_of(study, key)).label or "the stain"
