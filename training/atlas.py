"""Fields of real stains, whose nuclei are model-labelled and whose markers give truths away."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.stains import DAB, HAEMATOXYLIN, optical_density, separate
from arrayscore.tissue.measure.network import MPP, STRIDE
from arrayscore.tissue.measure.nuclei import find_peaks, peak_points
from training.outlines import fit_outlines
from training.teacher import full_size, mean_centres, picture
from training.textures import Array, blur
from training.tiles import Tile, read_image

RED_SLIDE = "pancreas_ck7_p40"
TRAINING_SLIDES = (
    "metaplasia_trypsin",
    "net_synaptophysin",
    "node_keratin",
    "pancreas_trypsin",
    RED_SLIDE,
)
TEST_SLIDES = ("net_chromogranin", "stomach_hpylori")
BROWN_IS_EPITHELIAL = ("net_chromogranin", "net_synaptophysin", "pancreas_trypsin")
VALIDATION_EVERY = 6  # fields of a training slide
SURE_PEAK = 0.3
PLAINLY_BROWN, UNSTAINED = 0.3, 0.06  # densities of DAB around a nucleus
PLAINLY_RED, PALE_RED = 0.58, 0.33  # densities of green light around a nucleus
NEST_REACH = 70  # pixels from a nucleus with p40; red further away is mostly dead tissue
LARGE_NUCLEUS = 0.3  # a density that the remains of dead nuclei lose when they are blurred
RED_SLIDE_GLASS = (242, 242, 242)  # few of its fields show any


def load_slide(data: Path, slide: str, split: str) -> list[Tile]:
    """Read the ``train`` or ``val`` fields of a training slide, or all of one for ``test``."""
    paths = sorted((data / "atlas" / slide).iterdir())
    validation = paths[VALIDATION_EVERY // 2 :: VALIDATION_EVERY]
    if split == "val":
        paths = validation
    elif split == "train":
        paths = [path for path in paths if path not in validation]
    if slide == RED_SLIDE:
        return [_without_red(read_rgb(path)) for path in paths]
    return [_with_brown_cytoplasm(read_image(path), slide) for path in paths]


def _with_brown_cytoplasm(rgb: NDArray[np.uint8], slide: str) -> Tile:
    density = optical_density(rgb)
    blue, dab, _ = cv2.split(np.maximum(separate(density), 0))
    # The teacher finds more of the nuclei under a dense stain once that is thinned.
    thinned = density - 0.5 * dab[..., None] * DAB
    centre_map = mean_centres([rgb, picture(thinned)])
    # No nucleus is stained, so a peak on a lump of DAB is none.
    centre_map *= 1 - lumps_of(dab)[::STRIDE, ::STRIDE]
    centres = _sure_centres(centre_map)
    brown = _around(dab, centres)
    cells = np.full(len(centres), "unknown", "U16")
    if slide in BROWN_IS_EPITHELIAL:
        cells[brown > PLAINLY_BROWN] = "epithelial"
    if slide == "node_keratin":
        cells[brown < UNSTAINED] = "not epithelial"
    # Dense DAB looks grey, which unmixing takes for haematoxylin.
    chromatin = blue / (1 + 4 * np.maximum(blur(dab, 1) - 0.2, 0))
    return _tile(rgb, chromatin, dab, centre_map, cells, stained=np.zeros(len(centres), bool))


def lumps_of(dab: Array) -> Array:
    """Return a soft mask of where dense DAB is darker than its surroundings."""
    excess = blur(dab, 2) - np.maximum(blur(dab, 8), PLAINLY_BROWN)
    return blur(np.clip(excess / 0.08, 0, 1), 1.5)


def _without_red(scanned: NDArray[np.uint8]) -> Tile:
    """Take the red keratin out, which leaves a carcinoma with a nuclear stain and known types."""
    density = optical_density(white_balance(scanned, mpp=MPP, glass=RED_SLIDE_GLASS))
    red = np.maximum(density[..., 1] - 1.1 * density[..., 0], 0)
    dark = np.maximum(density[..., 0] - 0.25 * red, 0)
    # Three dense stains do not unmix, but only DAB takes as much blue light as red.
    no_red, _, no_blue = cv2.split(blur(density, 1))
    dense = np.clip((no_red - 0.42) / 0.25, 0, 1)
    brown = dense * np.clip((no_blue / (no_red + 0.01) - 0.8) / 0.2, 0, 1)
    blue, dab = dark * (1 - 0.7 * brown), 1.5 * dark * brown
    rgb = picture(blue[..., None] * HAEMATOXYLIN + dab[..., None] * DAB)
    all_blue = picture(dark[..., None] * HAEMATOXYLIN)
    centre_map = mean_centres([rgb, all_blue, rgb])
    centres = _sure_centres(centre_map)
    x, y = np.minimum(centres.astype(int), np.array(dab.shape[::-1]) - 1).T
    stained = blur(dab, 1.5)[y, x] > 0.15
    keratin = _around(density[..., 1], centres)
    p40 = stained & (keratin > PALE_RED)
    near_p40 = KDTree(centres[p40]).query(centres)[0] < NEST_REACH
    alive = near_p40 | (blur(dark, 5)[y, x] > LARGE_NUCLEUS)
    cells = np.full(len(centres), "unknown", "U16")
    cells[p40 | (alive & (keratin > PLAINLY_RED))] = "epithelial"
    cells[~stained & (keratin < PALE_RED)] = "not epithelial"
    return _tile(rgb, dark * (1 - 0.4 * brown), dab, centre_map, cells, stained=stained)


def _sure_centres(centre_map: Array) -> Array:
    rows, columns = find_peaks(centre_map, SURE_PEAK)
    return peak_points(rows, columns).astype(np.float32)


def _around(stain: Array, centres: Array) -> Array:
    """Return the median of a stain on a ring through each cell's cytoplasm."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = 10 * np.column_stack([np.cos(angles), np.sin(angles)])
    places = np.clip(centres[:, None] + ring, 0, np.array(stain.shape[::-1]) - 1).astype(int)
    return np.median(blur(stain, 1.5)[places[..., 1], places[..., 0]], axis=1)


def _tile(
    rgb: NDArray[np.uint8],
    chromatin: Array,
    dab: Array,
    centre_map: Array,
    cells: NDArray[np.str_],
    stained: NDArray[np.bool_],
) -> Tile:
    centres = _sure_centres(centre_map)
    distance, owner, radii = fit_outlines(chromatin, centres)
    typical = np.median(chromatin[distance < -1]) if len(centres) else 1.0
    epithelial = np.select([cells == "epithelial", cells == "unknown"], [1, np.nan], 0)
    return Tile(
        rgb,
        np.dstack([chromatin / typical, dab, distance, owner]).astype(np.float32),
        centres,
        radii,
        epithelial.astype(np.float32),
        has_dab=True,
        cells=cells,
        stained=stained,
        teacher_centres=full_size(centre_map, rgb.shape),
    )
