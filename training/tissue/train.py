"""Train the tissue network: ``python -m training.tissue.train TILES RUN_DIR``. Resumes there."""

import argparse
from collections import deque
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from arrayscore.tissue.images.stains import optical_density
from training.browning import in_another_lab
from training.prepare import Sets, load_prepared
from training.reload import load_onnx
from training.schedule import Schedule
from training.teacher import picture
from training.tiles import Tile
from training.tissue.resnet import TissueNet, pretrained
from training.tissue.samples import SIZE, TARGET, Pair, sample

SHARES = {
    "brca_m2c": 0.42,
    "endonuke": 0.16,
    "bcss": 0.10,
    "brecahad": 0.12,
    "ocdc": 0.05,
    "metaplasia_trypsin": 0.015,
    "net_synaptophysin": 0.03,
    "node_keratin": 0.025,
    "pancreas_ck7_p40": 0.07,
    "pancreas_trypsin": 0.01,
}
# Staining a crop costs more than learning from it, so each is used four times on average.
FRESH_PAIRS, PAIRS = 2, 8
KEPT_PAIRS = 2000
SECOND_SIZES = (SIZE - 16, SIZE, SIZE + 16)  # as if the pixel size were an eighth off
AGREEMENT = 0.3  # the weight of a difference between the log-odds under two stains
PEAK_RATE = 6e-4
FINE_RATE = 0.001  # of the spread of a kernel, which varies tenfold once batch norms are folded in
SAVE_EVERY = 250  # steps


def pick(rng: Generator, tiles: list[Tile]) -> Tile:
    """Favour tiles with many nuclei, which have more to teach."""
    odds = np.sqrt([min(len(tile.centres), 200) + 5 for tile in tiles])
    return tiles[rng.choice(len(tiles), p=odds / odds.sum())]


def draw(rng: Generator, sets: Sets) -> Pair:
    """Draw one crop under two stains."""
    name = rng.choice(list(SHARES), p=list(SHARES.values()))
    return sample(rng, pick(rng, sets[name]), donor=pick(rng, sets["brca_m2c"]))


def _varied(rng: Generator, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return picture(in_another_lab(rng, optical_density(rgb), 0.22)).transpose(2, 0, 1)


def stacked(rng: Generator, pairs: list[Pair]) -> list[Tensor]:
    """Make a batch in the order of a ``Pair``, with each turned and mirrored at random."""
    rows = []
    for pair in pairs:
        turns, step = rng.integers(4), rng.choice([-1, 1])
        parts = (_varied(rng, pair.first), _varied(rng, pair.second), pair.targets, pair.weights)
        rows.append([np.rot90(part, turns, (1, 2))[..., ::step] for part in parts])
    first, second, *maps = (torch.from_numpy(np.stack(part)) for part in zip(*rows, strict=True))
    size = int(rng.choice(SECOND_SIZES))
    second = functional.interpolate(second / 255, size=size, mode="bicubic").clamp(0, 1)
    images = [view.contiguous(memory_format=torch.channels_last) for view in (first / 255, second)]
    return [*images, *maps]


def losses_of(model: torch.nn.Module, batch: list[Tensor]) -> Tensor:
    """Return the cross-entropy on softened targets, and the disagreement between the stains."""
    *views, targets, weights = batch
    first, second = (
        functional.interpolate(model(view).float(), size=TARGET, mode="bilinear") for view in views
    )
    soft = 0.02 + 0.96 * targets
    entropies = [
        functional.binary_cross_entropy_with_logits(logits, soft, weights[:, :2], reduction="sum")
        for logits in (first, second)
    ]
    # Measured against the spread between cells, or the network would agree by being unsure.
    shares = weights[:, 2] / (weights[:, 2].sum() + 1)
    both = (first[:, 0] + second[:, 0]) / 2
    variance = (shares * (both - (shares * both).sum()) ** 2).sum()
    disagreement = (shares * (first[:, 0] - second[:, 0]) ** 2).sum() / (variance + 0.5)
    return torch.stack([sum(entropies) / (2 * weights[:, 0].sum() + 1), disagreement])


def start(weights: Path | None) -> TissueNet:
    """Return the network with the weights of an earlier ``tissue.onnx``, or else ImageNet's."""
    if weights is None:
        return pretrained()
    model = TissueNet()
    load_onnx(model, weights)
    return model


def _validation_batches(tiles: Path, seed: int) -> dict[str, list[list[Tensor]]]:
    sets, rng = load_prepared(tiles, "val"), np.random.default_rng(seed)
    batches = {}
    for name, count in (("brca_m2c", 6), ("endonuke", 2), ("pancreas_ck7_p40", 1)):
        pairs = [
            sample(rng, pick(rng, sets[name]), pick(rng, sets["brca_m2c"]))
            for _ in range(16 * count)
        ]
        batches[name] = [stacked(rng, pairs[k::count]) for k in range(count)]
    return batches


@torch.no_grad()
def _validate(model: torch.nn.Module, held_out: dict[str, list[list[Tensor]]]) -> str:
    figures = []
    for name, batches in held_out.items():
        losses = torch.stack([losses_of(model.eval(), batch) for batch in batches]).mean(dim=0)
        figures.append("{} {:.3f} {:.3f}".format(name, *losses))
    return ", ".join(figures)


def train(
    tiles: Path, run: Path, minutes: float, seed: int, weights: Path | None, *, bf16: bool = False
) -> None:
    """Train until the run has had ``minutes``, saving checkpoints and printing the losses."""
    sets, held_out = load_prepared(tiles, "train"), _validation_batches(tiles, seed)
    torch.manual_seed(seed)
    model = start(weights).to(memory_format=torch.channels_last)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    groups = []
    for parameter in model.parameters():
        peak = PEAK_RATE / 4 if weights else PEAK_RATE
        if weights and parameter.ndim == 4:
            peak = FINE_RATE * parameter.detach().std().item()
        groups.append({"params": [parameter], "peak": peak})
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    parts = {"model": model, "average": average, "optimiser": optimiser}
    checkpoint, step, spent_s = run / "checkpoint.pt", 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        step, spent_s = saved["step"], saved["spent_s"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    print(step, _validate(average.module, held_out), flush=True)
    rng = np.random.default_rng([seed, step])
    kept = deque((draw(rng, sets) for _ in range(200)), maxlen=KEPT_PAIRS)
    schedule, history = Schedule(minutes, falling=0.6, spent_s=spent_s), []
    finished = schedule.finished
    while not finished:
        step += 1
        fresh = [draw(rng, sets) for _ in range(FRESH_PAIRS)]
        again = [kept[k] for k in rng.integers(len(kept), size=PAIRS - FRESH_PAIRS)]
        kept.extend(fresh)
        batch = stacked(rng, fresh + again)
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            losses = losses_of(model, batch)
        optimiser.zero_grad()
        (losses[0] + AGREEMENT * losses[1]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * schedule.share(step)
        optimiser.step()
        average.update_parameters(model)
        history.append(losses.detach().numpy())
        finished = schedule.finished
        if step % SAVE_EVERY == 0 or finished:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step, "spent_s": schedule.spent_s, **state}, run / "partial.pt")
            (run / "partial.pt").replace(checkpoint)
            recent = "training {:.3f} {:.3f},".format(*np.mean(history[-SAVE_EVERY:], axis=0))
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                checks = _validate(average.module, held_out)
            print(step, f"{schedule.spent_s:.0f} s,", recent, checks, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path, help="the folder that training.prepare wrote")
    parser.add_argument("run", type=Path, help="where the checkpoint goes")
    parser.add_argument("--minutes", type=float, default=40)
    parser.add_argument("--weights", type=Path, help="an earlier tissue.onnx to go on from")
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
