"""How well other scanners and paler batches are noticed, and corrected."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from arrayscore.tissue import score_spots
from arrayscore.tissue.batches import compare_slides, correct_slides
from arrayscore.tissue.grid.cores import Core
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import DAB, counterstain_hue, optical_density, separate
from arrayscore.tissue.results.batches import compare
from arrayscore.tissue.score.assessment import EMPTY, Assessment
from arrayscore.tissue.study.records import Spot
from benchmarks import data
from benchmarks.measuring import results

SCANNERS = {"ndpi": 0.2271, "vsi": 0.3461}
MPP = 0.5
TRIALS = 500
SLIDES = 4
# The deviation of the log of the patients' strengths, about as in ki67_prostate and ki67_renal.
SPREADS = (0.2, 0.5)
_PATIENT = cast(Spot, SimpleNamespace(core=Core("", None, "patient")))


def two_scanners(folder: Path) -> Iterator[tuple[str, str]]:
    """Score one field from two scanners, and correct the paler by its counterstain."""
    for ending, mpp in SCANNERS.items():
        image = data.DATA / "spots" / "ki67_two_scanners" / f"OS-2-{ending}.ome.tif"
        before = score_spots(image, folder, marker="ki67", mpp=mpp, workers=1).spots
    correct_slides(folder, "counterstain")
    after = pd.read_csv(folder / "spots.csv")
    gain = compare_slides(folder).gain.max()
    yield "`ki67_two_scanners`: H-scores as scanned", _pair(before.h_score)
    yield f"Corrected by the counterstain, with a gain of {gain:g}", _pair(after.h_score)


def half_the_dab(folder: Path) -> Iterator[tuple[str, str]]:
    """Score real spots beside copies with half their DAB. The brownest stands in for a control."""
    cases = sorted(data.spots("ki67_prostate"), key=lambda case: -(case.percent or 0))
    for name, share in {"full": 1.0, "half": 0.5}.items():
        images = folder / name
        images.mkdir(parents=True)
        rows = ["image,patient"]
        for index, case in enumerate(cases):
            rgb = white_balance(resample(case.rgb, case.mpp, MPP), mpp=MPP)
            Image.fromarray(with_dab(rgb, share)).save(images / f"{index}.png")
            rows.append(f"{index},{f'{name}{index}' if index else 'Tonsil'}")
        map_path = folder / f"{name}.csv"
        map_path.write_text("\n".join(rows))
        study = folder / "study"
        before = score_spots(images, study, map=map_path, marker="ki67", mpp=MPP, workers=1).spots
    correct_slides(folder / "study", "controls")
    after = pd.read_csv(folder / "study" / "spots.csv")
    gain = compare_slides(folder / "study").gain.max()
    yield "Five prostate spots with half their DAB: mean loss of H-score", _loss(before, "h_score")
    yield f"Corrected by a sixth as control, with a gain of {gain:g}", _loss(after, "h_score")
    yield "Their loss of percent positive, which stays", _loss(after, "percent_positive")


def with_dab(rgb: NDArray[np.uint8], share: float) -> NDArray[np.uint8]:
    """Return a white-balanced image with only a share of its DAB."""
    density = optical_density(rgb)
    dab = separate(density, counterstain_hue(density.reshape(-1, 3)[::7]))[..., 1:2]
    density = density - (1 - share) * np.maximum(dab, 0) * DAB
    return np.asarray((255 * 10**-density).round().clip(0, 255), np.uint8)


def noticed(share: float, spots: int, spread: float, seed: int = 0) -> str:
    """Say how often a simulated slide with no control is referred, and how often at least named."""
    rng = np.random.default_rng(seed)
    doubted = 0
    named = 0
    for _ in range(TRIALS):
        strengths = np.exp(rng.normal(0, spread, (SLIDES, spots)))
        strengths[0] *= share
        slides = {
            slide: [(_PATIENT, Assessment(EMPTY, strength=strength)) for strength in of_slide]
            for slide, of_slide in enumerate(strengths.tolist())
        }
        comparison = compare(slides)[0]
        doubted += comparison.doubt is not None
        named += comparison.may_differ
    return f"{doubted / TRIALS:.0%} ({(doubted + named) / TRIALS:.0%})"


def _pair(scores: pd.Series) -> str:
    return " and ".join(f"{score:.1f}" for score in scores)


def _loss(spots: pd.DataFrame, score: str) -> str:
    by_slide = spots[spots.spot.astype(int) > 0].groupby("slide")[score].mean()
    return f"{by_slide['full'] - by_slide['half']:.1f} of {by_slide['full']:.1f}"


def table() -> pd.DataFrame:
    """Return the figures."""
    with tempfile.TemporaryDirectory() as temporary:
        rows = dict(two_scanners(Path(temporary) / "scanners"))
        rows.update(half_the_dab(Path(temporary) / "batches"))
    for name, share in {"half the DAB": 0.5, "a sound stain": 1.0}.items():
        for spread in SPREADS:
            shares = [noticed(share, spots, spread) for spots in (4, 10, 30)]
            label = f"Referred (or named) with {name}, at 4, 10 and 30 spots; spread {spread}"
            rows[label] = ", ".join(shares)
    return results(rows)
