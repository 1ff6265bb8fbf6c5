"""Read and label all training data once: ``python -m training.prepare DATA TILES``.

The installed nucleus network is the teacher.
"""

import argparse
import pickle
from dataclasses import replace
from pathlib import Path

from arrayscore.tissue.images.stains import optical_density
from training import atlas
from training.teacher import as_counterstain, full_size, mean_centres, picture
from training.tiles import Tile, load_tiles
from training.tissue.regions import load_regions

MARKED = ("brca_m2c", "endonuke")
REGIONS = ("bcss", "brecahad", "ocdc")

Sets = dict[str, list[Tile]]


def with_teacher(tile: Tile) -> Tile:
    """Add the teacher's map of centres, as seen under easy stains."""
    if tile.has_dab:
        views = [tile.rgb, picture(0.7 * optical_density(tile.rgb)), tile.rgb]
    else:
        views = [as_counterstain(tile.rgb, strength) for strength in (0.5, 0.7, 0.9)]
    return replace(tile, teacher_centres=full_size(mean_centres(views), tile.rgb.shape))


def prepare(data: Path, folder: Path) -> None:
    """Write the training and validation tiles of each set, unless they are there."""
    folder.mkdir(parents=True, exist_ok=True)
    for split in ("train", "val"):
        for name in (*MARKED, *REGIONS, *atlas.TRAINING_SLIDES):
            path = folder / f"{split}-{name}.pickle"
            if path.exists() or (name in REGIONS and split == "val"):
                continue
            if name in MARKED:
                tiles = [with_teacher(tile) for tile in load_tiles(data, name, split)]
            elif name in REGIONS:
                tiles = [with_teacher(tile) for tile in load_regions(data, name)]
            else:
                tiles = atlas.load_slide(data, name, split)
            path.write_bytes(pickle.dumps(tiles))
            print(path.name, len(tiles), "tiles", flush=True)


def load_prepared(folder: Path, split: str) -> Sets:
    """Read the ``train`` or ``val`` tiles that ``prepare`` wrote, by the name of their set."""
    return {
        path.stem.removeprefix(f"{split}-"): pickle.loads(path.read_bytes())
        for path in sorted(folder.glob(f"{split}-*.pickle"))
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds nuclei/, regions/, atlas/")
    parser.add_argument("folder", type=Path, help="where the prepared tiles go")
    prepare(**vars(parser.parse_args()))
