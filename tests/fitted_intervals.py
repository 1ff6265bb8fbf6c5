"""Giving a study fitted intervals, without the ten blind scores that a calibration needs."""

from dataclasses import replace

from arrayscore.tissue.changes.intervals import tied_to
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.markers import settings_of
from arrayscore.tissue.score.reader_fit import CHANCES, ReaderFit


def give_intervals(folder, *, spots, **changed):
    """Fit the first marker as it is scored now, but for the fields in ``changed``."""
    with open_live(folder) as live, live.study.transaction():
        result = next(iter(live.results.spots.values()))
        fit = ReaderFit(
            bias=(0, 0, 0),
            edge=1,
            errors=tuple(0.05 * chance for chance in CHANCES),
            own_share=None,
            lowest=5,
            highest=90,
            spots=spots,
            made_for=result.marker.basis,
        )
        fit = replace(tied_to(fit, result.spot, live.lessons), **changed)
        key = result.marker.key
        live.study.set_marker(key, replace(settings_of(live.study, key), reader_fit=fit))
