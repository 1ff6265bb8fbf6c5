"""Train the nucleus network: ``python -m training.train TILES RUN_DIR``. Resumes from RUN_DIR."""

import argparse
from collections import deque
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from arrayscore.tissue.images.stains import optical_density
from training.agreement import disagreement
from training.browning import in_another_lab
from training.muon import Muon
from training.prepare import MARKED, Sets, load_prepared
from training.rays import RAYS, reordered
from training.reload import load_nucleus_network
from training.samples import SIZE, Crop, sample
from training.schedule import Schedule
from training.textures import Array
from training.unet import UNet, with_colours_folded

SHARES = {
    "brca_m2c": 0.39,
    "endonuke": 0.21,
    "bcss": 0.03,
    "brecahad": 0.04,
    "ocdc": 0.02,
    "metaplasia_trypsin": 0.05,
    "net_synaptophysin": 0.13,
    "node_keratin": 0.03,
    "pancreas_ck7_p40": 0.05,
    "pancreas_trypsin": 0.05,
}
# Staining a crop costs more than learning from it, so each is used four times on average.
FRESH_PAIRS, PAIRS = 2, 8
KEPT_PAIRS = 3000
LOSS_WEIGHTS = {
    "centre": 10.0,
    "positive": 4.0,
    "epithelial": 20.0,
    "fold": 0.5,
    "radii": 3.0,
    "cells disagree": 0.005,
    "crops disagree": 0.01,
}
PEAK_RATE = 3e-3
FINE_RATE = 6e-4  # when it goes on from earlier weights
SAVE_EVERY = 500  # steps

Pair = tuple[Crop, Crop]


def draw(rng: Generator, sets: Sets) -> Pair:
    """Draw two views of one place, favouring tiles with many nuclei."""
    name = rng.choice(list(SHARES), p=list(SHARES.values()))
    odds = np.sqrt([len(tile.centres) + 10 for tile in sets[name]])
    tile = sets[name][rng.choice(len(odds), p=odds / odds.sum())]
    return sample(rng, tile, marked=name in MARKED)


def varied_input(rng: Generator, crop: Crop) -> Array:
    """Return what ``network_input`` would, had another lab stained and scanned the crop."""
    density = np.clip(in_another_lab(rng, optical_density(crop.rgb), 0.18), 0, 2)
    return np.log(1 + density / np.float32(0.15))


def turned(rng: Generator, crop: Crop) -> Crop:
    """Turn and mirror a crop at random."""
    turns, mirrored = int(rng.integers(4)), bool(rng.integers(2))

    def turn(maps: Array) -> Array:
        maps = np.rot90(maps, turns, (1, 2))
        return maps[..., ::-1] if mirrored else maps

    rgb = np.rot90(crop.rgb, turns)
    x, y = crop.compared.T
    for _ in range(turns):
        x, y = y, -x
    others, radii = np.split(crop.coarse_targets, [-RAYS])
    radii = reordered(radii, turns, mirrored=mirrored)
    return Crop(
        rgb=np.ascontiguousarray(rgb[:, ::-1] if mirrored else rgb),
        fine_targets=turn(crop.fine_targets),
        fine_weights=turn(crop.fine_weights),
        coarse_targets=turn(np.concatenate([others, radii])),
        coarse_weights=turn(crop.coarse_weights),
        compared=np.column_stack([-x if mirrored else x, y]),
    )


def stacked(rng: Generator, pairs: list[Pair]) -> list[Tensor]:
    """Make a batch in the order of a ``Crop``. Rows 2k and 2k + 1 show the same place."""
    crops = [turned(rng, crop) for pair in pairs for crop in pair]
    rows = [(varied_input(rng, crop), *crop[1:]) for crop in crops]
    images, *answers = (torch.from_numpy(np.stack(part)) for part in zip(*rows, strict=True))
    return [images.permute(0, 3, 1, 2), *answers]


def losses_of(fine: Tensor, coarse: Tensor, answers: list[Tensor]) -> Tensor:
    """Return the losses that ``LOSS_WEIGHTS`` names."""
    fine_targets, fine_weights, coarse_targets, coarse_weights, compared = answers
    odds, radii = coarse.contiguous().split([2, RAYS], dim=1)
    of_fine = _entropies(fine.contiguous(), fine_targets, fine_weights)
    of_coarse = _entropies(odds, coarse_targets[:, :2], coarse_weights[:, :2])
    errors = functional.smooth_l1_loss(radii, coarse_targets[:, 2:], reduction="none", beta=0.5)
    of_outlines = (errors.mean(dim=1) * coarse_weights[:, 2]).mean()

    places = compared.nan_to_num()[:, None]
    types = functional.grid_sample(odds[:, :1], places, align_corners=False)[:, 0, 0]
    is_seen = compared[..., 0].isfinite()
    in_both = (is_seen[0::2] & is_seen[1::2]).float()
    of_views = disagreement(types[0::2], types[1::2], in_both)
    return torch.stack([*of_fine, *of_coarse, of_outlines, *of_views])


def _entropies(odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Return each map's mean cross-entropy."""
    losses = functional.binary_cross_entropy_with_logits(odds, targets, weights, reduction="none")
    return losses.mean(dim=(0, 2, 3))


def export(model: UNet, path: Path) -> None:
    """Write the network as ONNX, for images of any size."""
    torch.onnx.export(
        with_colours_folded(model).eval(),
        (torch.zeros(1, 3, SIZE, SIZE),),
        path,
        input_names=["image"],
        output_names=["fine", "coarse"],
        dynamic_axes={"image": {2: "height", 3: "width"}},
        dynamo=False,  # the newer exporter records source paths in the file
    )


def start(weights: Path | None, sets: Sets, seed: int) -> UNet:
    """Return the network with the weights of an earlier ``nuclei.onnx``, or else random ones."""
    torch.manual_seed(seed)
    model = UNet()
    if weights:
        rng = np.random.default_rng(seed)
        images, *_ = stacked(rng, [draw(rng, sets) for _ in range(32)])
        load_nucleus_network(model, weights, images)
    return model.to(memory_format=torch.channels_last)


def train(
    tiles: Path, run: Path, minutes: float, seed: int, weights: Path | None, *, bf16: bool = False
) -> None:
    """Train until the run has had ``minutes``, writing a checkpoint and ``nuclei.onnx``."""
    sets = load_prepared(tiles, "train")
    model = start(weights, sets, seed)
    peak_rate = FINE_RATE if weights else PEAK_RATE
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.998), use_buffers=True)
    # Muon suits the hidden kernels; Adam takes the first and last layers, scales and biases.
    learned = [p for p in model.parameters() if p.requires_grad]
    hidden = [p for p in learned if p.ndim == 4 and min(p.shape[:2]) >= 16]
    rest = [p for p in learned if all(p is not kernel for kernel in hidden)]
    optimisers = {
        "muon": Muon(hidden, peak_rate, weight_decay=0.05),
        "adam": torch.optim.AdamW(rest, peak_rate, weight_decay=0.01, fused=True),
    }
    parts = {"model": model, "average": average, **optimisers}
    checkpoint, step, spent_s = run / "checkpoint.pt", 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        step, spent_s = saved["step"], saved["spent_s"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    rng = np.random.default_rng([seed, step])
    kept = deque((draw(rng, sets) for _ in range(100)), maxlen=KEPT_PAIRS)
    schedule = Schedule(minutes, falling=0.6, spent_s=spent_s)
    importance, history = torch.tensor(list(LOSS_WEIGHTS.values())), []
    finished = schedule.finished
    while not finished:
        step += 1
        fresh = [draw(rng, sets) for _ in range(FRESH_PAIRS)]
        again = [kept[k] for k in rng.integers(len(kept), size=PAIRS - FRESH_PAIRS)]
        kept.extend(fresh)
        images, *answers = stacked(rng, fresh + again)
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            fine, coarse = model(images)
        losses = losses_of(fine, coarse, answers)
        model.zero_grad()
        (losses @ importance).backward()
        torch.nn.utils.clip_grad_norm_(learned, 2.0)
        for optimiser in optimisers.values():
            optimiser.param_groups[0]["lr"] = peak_rate * schedule.share(step)
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                optimiser.step()
        average.update_parameters(model)
        history.append(losses.detach().numpy())
        finished = schedule.finished
        if step % SAVE_EVERY == 0 or finished:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step, "spent_s": schedule.spent_s, **state}, run / "partial.pt")
            (run / "partial.pt").replace(checkpoint)
            export(average.module, run / "nuclei.onnx")
            means = zip(LOSS_WEIGHTS, np.mean(history[-SAVE_EVERY:], axis=0), strict=True)
            figures = [f"{name} {mean:.4f}" for name, mean in means]
            print(step, f"{schedule.spent_s:.0f} s", *figures, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path, help="the folder that training.prepare wrote")
    parser.add_argument("run", type=Path, help="where the checkpoint and nuclei.onnx go")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--weights", type=Path, help="an earlier nuclei.onnx to go on from")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--bf16", action="store_true", help="faster on processors that have it")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.run.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    options = (arguments.minutes, arguments.seed, arguments.weights)
    train(arguments.tiles, arguments.run, *options, bf16=arguments.bf16)
