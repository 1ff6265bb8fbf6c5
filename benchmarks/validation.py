"""Intervals that are fitted to a reader, and the number of statuses expected to be wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from arrayscore.tissue.measure.measurement import measure
from arrayscore.tissue.results.chances import Part, chance_outside
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.calibration import BlindScore, ScoredSpot, calibrate_marker
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reader_fit import ReaderFit, Reading, fit_readers
from arrayscore.tissue.score.reasons import Why, has_any
from arrayscore.tissue.score.scales import Scores
from benchmarks import data

KI67 = marker_of("ki67")
Bias = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _odds_times(shares: np.ndarray, factor: np.ndarray | float) -> np.ndarray:
    return shares * factor / (1 - shares + shares * factor)


# From the true share of positive cells to the share that a simulated machine sees.
MACHINES: dict[str, Bias] = {
    "Unbiased": lambda shares, _: shares,
    "8 points high": lambda shares, _: shares + 0.08,
    "Misses 30% of positives": lambda shares, _: 0.7 * shares,
    "Odds doubled": lambda shares, _: _odds_times(shares, 2),
    "Squeezed to the middle": lambda shares, _: 0.1 + 0.7 * shares,
    "A third of the slides pale": lambda shares, rng: (
        shares * np.where(rng.random(len(shares)) < 1 / 3, 0.6, 1)
    ),
    "One spot in ten far off": lambda shares, rng: _odds_times(
        shares, np.exp(rng.normal(0, 1.5, len(shares)) * (rng.random(len(shares)) < 0.1))
    ),
}


def simulated_spots(
    machine: Bias, patients: int, rng: np.random.Generator, cores: int = 1
) -> pd.DataFrame:
    """Return spots with a machine's percent, and two readings by a reader who rounds.

    A patient's cores share their truth and the machine's bias, and no other error.
    """
    truth = rng.beta(1.2, 3.5, patients)
    biased = machine(truth, rng).clip(0, 1).repeat(cores)
    truth = truth.repeat(cores)
    count = patients * cores
    cells = np.exp(rng.uniform(np.log(100), np.log(3000), count)).astype(int)
    seen = _odds_times(biased, np.exp(rng.normal(0, 0.2, count)))
    spots = pd.DataFrame({"cells": cells, "machine": 100 * rng.binomial(cells, seen) / cells})
    for name in ("first", "second"):
        spots[name] = (100 * _odds_times(truth, np.exp(rng.normal(0, 0.25, count)))).round()
    return spots.assign(usual=100 * truth)


def fitted(spots: pd.DataFrame, sittings: tuple[str, ...] = ("first",)) -> ReaderFit:
    """Fit to simulated spots, each of a patient of its own."""
    readings = [
        Reading(
            spot=number,
            patient=str(number),
            reader="reader",
            percent=spot[sitting],
            machine=spot["machine"],
            cells=spot["cells"],
        )
        for number, spot in enumerate(spots.to_dict("records"))
        for sitting in sittings
    ]
    return fit_readers(readings, KI67.basis)


def simulated_lab(
    machine: Bias,
    rng: np.random.Generator,
    scored: int = 40,
    *,
    twice: bool = False,
    cores: int = 1,
) -> dict[str, float]:
    """Fit to a sample, and test on 100 other patients. Returns shares of those.

    "Left" is what remains once the 20 likeliest to change have been read.
    """
    sittings = ("first", "second") if twice else ("first",)
    fit = fitted(simulated_spots(machine, scored, rng), sittings)
    spots = simulated_spots(machine, 100, rng, cores)
    parts = []
    for spot in spots.itertuples():
        scores = Scores(spot.cells, spot.machine, *fit.interval(spot.machine, spot.cells))
        parts.append(Part(scores=scores, weight=spot.cells, is_read=False, fit=fit))
    low, high = np.transpose([part.scores.interval for part in parts])

    def statuses(column: str) -> np.ndarray:
        percents = spots[column].to_numpy().reshape(-1, cores)
        pooled = np.average(percents, axis=1, weights=spots.cells.to_numpy().reshape(-1, cores))
        return np.array([KI67.status.level(percent) for percent in pooled])

    machines = statuses("machine")
    wrong = machines != statuses("usual" if twice else "first")
    chances = np.array(
        [
            chance_outside(parts[cores * patient : cores * (patient + 1)], KI67.status, status)
            for patient, status in enumerate(machines)
        ]
    )
    unread = np.argsort(-chances)[20:]
    return {
        "held": spots["first"].between(low, high).mean(),
        "width": (high - low).mean(),
        "expected": chances.mean(),
        "wrong": wrong.mean(),
        "expected_left": chances[unread].sum() / len(chances),
        "wrong_left": wrong[unread].sum() / len(chances),
    }


def simulation(labs: int = 200, seed: int = 0) -> pd.DataFrame:
    """Return the means over simulated labs, for each kind of machine."""
    rng = np.random.default_rng(seed)
    cases: dict[str, tuple[str, dict]] = {name: (name, {}) for name in MACHINES}
    for name in ("Unbiased", "A third of the slides pale"):
        cases[f"{name}; two cores a patient"] = name, {"cores": 2}
    cases["Unbiased; sample read twice"] = "Unbiased", {"twice": True}
    cases["Unbiased; 10 spots"] = "Unbiased", {"scored": 10}
    rows = {}
    for title, (name, options) in cases.items():
        found = pd.DataFrame(simulated_lab(MACHINES[name], rng, **options) for _ in range(labs))
        mean = 100 * found.mean()
        rows[title] = {
            "Holds the reader": f"{mean.held:.1f}%",
            "Worst tenth of labs, under": f"{found.held.quantile(0.1):.0%}",
            "Width, points": f"{found.width.mean():.0f}",
            "Wrong in 100: expected, found": f"{mean.expected:.1f}, {mean.wrong:.1f}",
            "After 20 are read": f"{mean.expected_left:.1f}, {mean.wrong_left:.1f}",
        }
    return pd.DataFrame(rows).T.rename_axis("Simulated machine")


def real() -> pd.DataFrame:
    """Calibrate on 18 of the 19 Ki-67 images with a known percent, and test on the other."""
    cases = [*data.spots("ki67_prostate"), *data.marked("bcdata")]
    spots = [
        ScoredSpot(
            case.name,
            measure(case.rgb, mpp=case.mpp),
            Scores(percent_positive=case.percent),
            blind=(BlindScore("reader", case.percent),),
        )
        for case in cases
    ]
    rows = []
    for spot in spots:
        calibration = calibrate_marker([other for other in spots if other is not spot], KI67)
        thresholds = calibration.thresholds or KI67.thresholds
        markers = {
            "Built in": KI67,
            "Fitted": replace(KI67, thresholds=thresholds, reader_fit=calibration.reader_fit),
        }
        for name, marker in markers.items():
            answer = assess(spot.measurement, marker).answer
            low, high = answer.scores.interval
            truth = spot.given.percent_positive
            is_wrong = answer.scores.marker_status != KI67.status.level(truth)
            crosses = has_any(answer.reasons, Why.CROSSES_CUTOFF)
            rows.append((name, low <= truth <= high, high - low, crosses, is_wrong and not crosses))
    found = pd.DataFrame(rows, columns=["Intervals", "held", "width", "crosses", "missed"])
    by_kind = found.groupby("Intervals")
    return pd.DataFrame(
        {
            "Hold the truth": by_kind.held.sum().map(f"{{}} of {len(spots)}".format),
            "Width, points": by_kind.width.mean().map("{:.0f}".format),
            "Cross a cut-off": by_kind.crosses.sum().map(str),
            "Wrong status, crossing none": by_kind.missed.sum().map(str),
        }
    )
