"""Simulated expression matrices, mixed from planted gene programmes."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class SimulatedMatrix(NamedTuple):
    """Intensities and their truth."""

    values: pd.DataFrame  # samples by genes
    labels: "pd.Series[str]"
    programmes: pd.DataFrame  # programmes by genes; the first ones mark a class each


def draw_matrix(
    n_samples: int = 60,
    n_genes: int = 800,
    n_classes: int = 3,
    *,
    signal: float = 2.0,
    seed: int = 0,
) -> SimulatedMatrix:
    """Draw samples whose class raises one programme's share by ``signal``, among three others."""
    rng = np.random.default_rng(seed)
    n_programmes, codes = n_classes + 3, np.arange(n_samples) % n_classes
    raised = rng.random((n_programmes, n_genes)) < 0.06
    programmes = rng.lognormal(0, 1, n_genes) * np.where(raised, rng.uniform(3, 8, raised.shape), 1)
    programmes /= programmes.sum(axis=1, keepdims=True)
    shares = rng.gamma(1, 1, (n_samples, n_programmes)) + signal * np.eye(n_programmes)[codes]
    values = shares / shares.sum(axis=1, keepdims=True) @ programmes * 400 * n_genes
    values *= rng.lognormal(0, 0.3, values.shape) * rng.lognormal(0, 0.15, (n_samples, 1))
    samples = pd.Index([f"S{number + 1:03}" for number in range(n_samples)], name="sample")
    genes = pd.Index([f"SIM{number + 1:04}" for number in range(n_genes)], name="gene")
    return SimulatedMatrix(
        pd.DataFrame(values.round(1), samples, genes),
        pd.Series([f"type {chr(65 + code)}" for code in codes], samples, name="label"),
        pd.DataFrame(programmes, columns=genes),
    )


def draw_follow_up(log_hazards: "pd.Series[float]", seed: int = 0) -> pd.DataFrame:
    """Draw each sample's ``time`` in months and its ``event``, under proportional hazards."""
    rng = np.random.default_rng(seed)
    to_event = rng.exponential(60 * np.exp(log_hazards.mean() - log_hazards.to_numpy()))
    to_last_visit = rng.uniform(24, 150, len(log_hazards))
    time = np.minimum(to_event, to_last_visit).round(1) + 0.1
    columns = {"time": time.round(1), "event": (to_event <= to_last_visit).astype(int)}
    return pd.DataFrame(columns, log_hazards.index)
