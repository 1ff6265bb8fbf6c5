"""Dearraying and map fitting, on real overviews and on simulated grids."""

import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from arrayscore.tissue.grid.arrays import find_arrays
from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.dearray import find_lattice, lay_out
from arrayscore.tissue.grid.fit import fit_map
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import read_overview
from benchmarks.data import DATA
from benchmarks.measuring import results
from training.matching import TOLERANCE_UM, match

Truth = dict[tuple[int, int], tuple[float, float]]  # the centre at each row and column


@cache
def dearray(path: Path) -> tuple[list[Position], float]:
    """Return an overview's grid, and the seconds that it took."""
    start = time.process_time()
    overview, _, slide = read_overview(path)
    (array,) = find_arrays(overview, slide.bounds)  # each real slide has one, in sectors or not
    return array.positions, time.process_time() - start


def detection_f1() -> float:
    """Match one to one, within 0.4 of the median distance between neighbours."""
    matched = total = 0
    for name, marked in pd.read_csv(DATA / "overviews" / "ihc_centres.csv").groupby("image"):
        truth = marked[["x", "y"]].to_numpy()
        found = [(p.x, p.y) for p in dearray(DATA / "overviews" / "ihc" / name)[0] if p.present]
        reach = 0.4 * np.median(KDTree(truth).query(truth, 2)[0][:, 1])
        matched += 2 * len(match(found, truth, mpp=TOLERANCE_UM / reach)[0])
        total += len(found) + len(truth)
    return matched / total


def simulated_grid(
    rng: np.random.Generator, sides: tuple[int, int] = (6, 16), most_bend: float = 0.5
) -> Truth:
    """A full grid, perhaps in sectors: turned up to 15°, sheared, bent and jittered."""
    axes = []
    for size in rng.integers(*sides, 2):
        lane = rng.uniform(0.4, 1.2) * (np.arange(size) >= size // 2) * (rng.random() < 0.4)
        axes.append(np.arange(size) + lane)
    v, u = np.meshgrid(*axes, indexing="ij")
    bend, phase = rng.uniform(0, most_bend, 2), rng.uniform(0, 6, 2)
    x = u + bend[0] * np.sin(v / 4 + phase[0]) + rng.normal(0, 0.03) * v
    y = v * rng.uniform(0.85, 1.15) + bend[1] * np.sin(u / 4 + phase[1])
    z = (x + 1j * y + rng.normal(0, 0.06, (*x.shape, 2)) @ [1, 1j]) * 100
    z *= np.exp(1j * np.radians(rng.uniform(-15, 15)))
    return {key: (z[key].real, z[key].imag) for key in np.ndindex(z.shape)}


def real_grids() -> Iterator[Truth]:
    """The places of the slides that have centres only, as the product numbers them in full."""
    for _, centres in pd.read_csv(DATA / "overviews" / "centres_only.csv").groupby("slide"):
        found = place(centres[["x", "y"]].to_numpy())
        yield {(p.row, p.column): (p.x, p.y) for p in found if p.present and p.row and not p.doubt}


def place(points: np.ndarray) -> list[Position]:
    """Number bare centres."""
    lattice = find_lattice(points, np.ones(len(points)))
    return lay_out(lattice, 60, np.ones(len(points)))


def thinned(truth: Truth, loss: float, rng: np.random.Generator) -> tuple[list[Position], dict]:
    """Lose spots at random. Returns the grid found, and the true place by centre."""
    kept = {centre: key for key, centre in truth.items() if rng.random() >= loss}
    return place(np.array(list(kept))), kept


def share_placed(truths: list[Truth], rng: np.random.Generator) -> float:
    """The share of spots that are in the row and column of their true fellows, at 30% loss."""
    right = total = 0
    for truth in truths:
        positions, kept = thinned(truth, 0.3, rng)
        pairs = [((p.row, p.column), kept[p.x, p.y]) for p in positions if p.present and p.row]
        good = np.ones(len(pairs), bool)
        for axis in (0, 1):
            lines = [(found[axis], true[axis]) for found, true in pairs]
            names: dict[int, int] = {}
            for (found, true), _ in Counter(lines).most_common():
                if found not in names and true not in names.values():
                    names[found] = true
            good &= [names.get(found) == true for found, true in lines]
        right, total = right + good.sum(), total + len(kept)
    return right / total


def map_trial(truth: Truth, rng: np.random.Generator, *, gaps: bool) -> tuple[bool, int]:
    """Fit a turned map to a thinned grid. Returns whether it was taken, and unreferred errors."""
    if gaps:  # as a lab leaves them: a short last row, and a few blanks
        last, stop = max(row for row, _ in truth), rng.integers(1, 5)
        blanks = rng.permutation(list(truth))[:2].tolist()
        truth = {
            k: v for k, v in truth.items() if [*k] not in blanks and (k[0] < last or k[1] < stop)
        }
    sheet = np.full(np.max(list(truth), axis=0) + 1, "", object)
    for key in truth:
        sheet[key] = str(key)
    sheet = np.rot90(sheet[:, :: rng.choice([1, -1])], rng.integers(4))
    cells = {key: Core(text, text, "patient") for key, text in np.ndenumerate(sheet) if text}
    positions, kept = thinned(truth, rng.uniform(0, 0.3), rng)
    fit = fit_map(positions, ArrayMap("map", cells, {})).chosen
    given = [
        p for p in positions if fit and p.present and p.row and not p.doubt and p.name in fit.cells
    ]
    return bool(fit), sum(cells[fit.cells[p.name]].patient != str(kept[p.x, p.y]) for p in given)


def simulated_honeycomb(rng: np.random.Generator) -> Truth:
    """A full grid with every other row or column set in: turned up to 20°, bent and jittered."""
    row, column = np.indices(rng.integers(5, 12, 2))
    x = column + (row + rng.integers(2)) % 2 / 2 + 0.15 * np.sin(row / 4)
    z = x + 1j * row * rng.uniform(0.78, 1) + rng.normal(0, 0.045, (*x.shape, 2)) @ [1, 1j]
    if rng.random() < 0.5:
        z = (z.imag + 1j * z.real).T
    z *= 100 * np.exp(1j * np.radians(rng.uniform(-20, 20)))
    return {key: (z[key].real, z[key].imag) for key in np.ndindex(z.shape)}


def honeycombs(rng: np.random.Generator, count: int, loss: float) -> tuple[float, int]:
    """The share of spots that are placed right and undoubted, and how many are wrong unsaid."""
    right = wrong = total = 0
    for _ in range(count):
        positions, kept = thinned(simulated_honeycomb(rng), loss, rng)
        sure = [p for p in positions if p.present and p.row and not p.doubt]
        shifts = Counter((p.row - kept[p.x, p.y][0], p.column - kept[p.x, p.y][1]) for p in sure)
        agreeing = max(shifts.values(), default=0)
        right += agreeing
        wrong += len(sure) - agreeing
        total += len(kept)
    return right / total, wrong


def table() -> pd.DataFrame:
    """Measure it all."""
    rng, rows = np.random.default_rng(0), {"Spot detection F1, 13 slides": f"{detection_f1():.3f}"}
    slowest = max(dearray(path)[1] for path in (DATA / "overviews" / "ihc").iterdir())
    rows["Slowest of them"] = f"{slowest:.1f} s"
    for name in ("he_six_sectors.jpeg", "ihc_5x7.png", "he_9x6.png"):
        spots = [p for p in dearray(DATA / "overviews" / "other" / name)[0] if p.present]
        shape = max(p.row or 0 for p in spots), max(p.column or 0 for p in spots)
        rows[f"`{name}`"] = f"{len(spots)} spots; grid of {shape[0]} × {shape[1]}"
    simulated, real = [simulated_grid(rng) for _ in range(100)], list(real_grids())
    for name, truths in (("100 simulated grids", simulated), (f"{len(real)} real grids", real)):
        rows[f"Row and column right at 30% loss, {name}"] = f"{share_placed(truths, rng):.2%}"
        for gaps in (True, False):
            taken, wrong = np.transpose([map_trial(truth, rng, gaps=gaps) for truth in truths])
            rows[f"Maps {'with' if gaps else 'without'} added gaps, {name}"] = (
                f"{taken.mean():.0%} fitted unaided; {wrong.sum()} wrong spots unreferred"
            )
    for loss in (0, 0.3):
        right, wrong = honeycombs(rng, 100, loss)
        rows[f"Row and column right at {loss:.0%} loss, 100 simulated honeycombs"] = (
            f"{right:.1%} right and undoubted; {wrong} wrong spots unreferred"
        )
    return results(rows)
