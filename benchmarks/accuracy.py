"""Detection, cell type and percent positive against people's marks."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from arrayscore.tissue import detect_nuclei
from benchmarks import data, peer
from training.matching import match

Detector = Callable[..., pd.DataFrame]


def detection(detect: Detector, cases: Iterable[data.Case]) -> tuple[float, pd.DataFrame]:
    """Return F1 pooled over images and readers, and the matched nuclei with their marked cell."""
    total, pairs = 0, []
    for case in cases:
        nuclei = detect(case.rgb, mpp=case.mpp)
        for _, points in case.points.groupby(case.points.get("reader", lambda _: 0)):
            found, truth = match(nuclei[["x", "y"]], points[["x", "y"]], mpp=case.mpp)
            pairs.append(nuclei.iloc[found].assign(cell=points.cell.to_numpy()[truth]))
            total += len(nuclei) + len(points)
    matched = pd.concat(pairs)
    return 2 * len(matched) / total, matched


def percent_error(detect: Detector, cases: Iterable[data.Case]) -> float:
    """Return the mean absolute error of percent positive among epithelial nuclei, in points."""
    errors = []
    for case in cases:
        nuclei = detect(case.rgb, mpp=case.mpp)
        errors.append(100 * nuclei.positive[nuclei.epithelial].mean() - case.percent)
    return float(np.abs(errors).mean())


def share_positive(detect: Detector, cases: Iterable[data.Case]) -> float:
    """Return the share of all nuclei that are called positive."""
    return float(pd.concat(detect(case.rgb, mpp=case.mpp) for case in cases).positive.mean())


def figures(detect: Detector) -> dict[str, str]:
    """Measure one detector."""
    rows, matched = {}, {}
    for name in ("endonuke", "tmarker_prostate", "bcdata"):
        f1, matched[name] = detection(detect, data.marked(name))
        rows[f"Detection F1, `{name}`"] = f"{f1:.3f}"
    for name, cases in (
        ("`bcdata` tile", data.marked("bcdata")),
        ("`ki67_prostate` spot", data.spots("ki67_prostate")),
    ):
        rows[f"Error of percent positive per {name}, points"] = (
            f"{percent_error(detect, cases):.1f}"
        )
    share = share_positive(detect, data.spots("breast_epcam"))
    rows["Share of all nuclei called positive in `breast_epcam`"] = f"{share:.2%}"
    for name in ("tmarker_prostate", "bcdata"):
        called = matched[name].query("cell == 'tumour'").groupby("positive").epithelial.mean()
        rates = f"{called[True]:.1%}, {called[False]:.1%}"
        rows[f"`{name}` tumour called epithelial: positive, negative"] = rates
    called = detection(detect, data.restained_breast())[1].groupby("cell").epithelial.mean()
    rows["Re-stained `brca_m2c`: epithelial cells called so"] = f"{called['epithelial']:.1%}"
    rows["Re-stained `brca_m2c`: other cells called non-epithelial"] = f"{1 - called['other']:.1%}"
    return rows


def table() -> pd.DataFrame:
    """Return the product's figures, beside the peer's if it is installed."""
    detectors = {"arrayscore": detect_nuclei} | (
        {"HistomicsTK": peer.detect} if peer.INSTALLED else {}
    )
    return pd.DataFrame({name: figures(detect) for name, detect in detectors.items()}).rename_axis(
        "Measure"
    )
