"""The options that the history keeps of a change, in words that follow "set" or "with"."""

from collections.abc import Mapping
from typing import Any

from arrayscore.tissue.export.settings import cutoff_words
from arrayscore.tissue.grid.fit import in_words, read_orientation
from arrayscore.tissue.inputs.marker_options import USUAL, read_cutoffs

_FORMS = {
    "stain": "{} stain",
    "cells": "{} cells",
    "rules": "the {} rules",
    "scores": "the scales {}",
    "mpp": "a pixel size of {} µm",
    "spot_diameter": "spots {} mm wide",
    "patients": "the patients of {}",
    "regions": "the regions of {}",
}
_WHOLE_PHRASES = {
    ("threshold", USUAL): "the usual thresholds",
    ("threshold", "set at the desk"): "thresholds at the desk",  # all that format 2 kept
    ("scores", "none"): "no further scale",
    ("combine", "pool"): "each patient's score to that of her spots' cells together",
    ("combine", "mean"): "each patient's score to the mean of her spots",
    ("combine", "median"): "each patient's score to the median of her spots",
    ("combine", "max"): "each patient's score to the highest of her spots",
    ("map", "none"): "no map",
    ("model", "none"): "no trained model",
    ("patients", "none"): "no table of patients",
    ("area", "whole"): "the whole slide as one array",
    ("specimen", "yes"): "each file as one specimen",
    ("specimen", "no"): "each file as an array",
}


def option_words(options: Mapping[str, Any]) -> str:
    """Word options as they were given, once they have been checked."""
    return ", ".join(_phrase(name, as_text(value)) for name, value in options.items())


def as_text(value: Any) -> str:
    """Return an option's value as it would be typed."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def _phrase(name: str, value: str) -> str:
    if (name, value) in _WHOLE_PHRASES:
        return _WHOLE_PHRASES[name, value]
    if name == "cutoff":
        return cutoff_words(read_cutoffs(value))
    if name == "threshold":
        return _threshold_words(value)
    if name == "orientation":
        return f"the map shown {in_words(read_orientation(value))}"
    if name in _FORMS:
        return _FORMS[name].format(value)
    return f"the {name} {value}"


def _threshold_words(value: str) -> str:
    densities = [density.strip() for density in value.split(",")]
    if len(densities) != 3:  # one comma is a decimal mark
        return f"a stain threshold of {value}"
    return "the stain thresholds {} (weak), {} (moderate) and {} (strong)".format(*densities)
