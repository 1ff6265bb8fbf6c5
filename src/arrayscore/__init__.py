"""Classify and score microarrays in cancer research. For research use, not diagnosis."""

__version__ = "0.4.0"
