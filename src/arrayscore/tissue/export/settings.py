"""A marker's settings in words, for telling those of a model and a study apart."""

from arrayscore.tissue.score.markers import MarkerSettings, Thresholds, marker_of
from arrayscore.tissue.score.reader_fit import ReaderFit
from arrayscore.tissue.score.statuses import Cutoffs


def setting_words(key: str | None, settings: MarkerSettings) -> dict[str, str]:
    """Word each setting that bears on a score, by its name. Equal words mean equal settings."""
    marker = marker_of(key, settings)
    scales = settings.scores
    if scales is None:
        scale_words = "its usual scales"
    else:
        scale_words = f"the scales {', '.join(scales)}" if scales else "no further scale"
    return {
        "stain": f"{marker.stain} stain",
        "cells": f"{marker.cells} cells",
        "cutoffs": cutoff_words(settings.cutoffs),
        "thresholds": _threshold_words(settings.thresholds),
        "scores": scale_words,
        "rules": f"the {marker.rules or 'usual'} rules",
        "reader_fit": _interval_words(marker.reader_fit),
    }


def told_words(key: str | None, settings: MarkerSettings) -> list[str]:
    """Word only the settings that were given."""
    words = setting_words(key, settings)
    return [text for name, text in words.items() if getattr(settings, name) is not None]


def cutoff_words(cutoffs: Cutoffs | None) -> str:
    """Word a lab's cut-offs, or with None the guideline's."""
    if cutoffs is None:
        return "its usual status"
    if not cutoffs.cuts:
        return "no status"
    return f"the {'cut-offs' if len(cutoffs.cuts) > 1 else 'cut-off'} {cutoffs.worded}"


def _interval_words(fit: ReaderFit | None) -> str:
    if fit is None:
        return "the built-in intervals"
    low, high = fit.interval(50, 1000)
    return f"intervals fitted to {fit.spots} spots ({low:.1f} to {high:.1f}% at 50%)"


def _threshold_words(thresholds: Thresholds | None) -> str:
    if thresholds is None:
        return "the usual thresholds"
    upper = f"{thresholds.moderate:g}, {thresholds.strong:g}"
    if thresholds.positive is None:
        return f"the thresholds {upper} for moderate and strong"
    return f"the thresholds {thresholds.positive:g}, {upper}"
