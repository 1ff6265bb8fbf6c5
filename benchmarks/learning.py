"""What is learned from labels: ordinal scores, spot classes, promises and pixels."""

import tempfile
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from arrayscore.learning import LDA, OrdinalGP
from arrayscore.learning.folds import splits
from arrayscore.learning.histograms import class_probabilities, fit_histograms
from arrayscore.learning.lda import Dirichlet
from arrayscore.parallel import Machines
from arrayscore.tissue import teach
from arrayscore.tissue.images.invariants import local_features
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.measure.words import fit_dictionary, sample_vectors
from arrayscore.tissue.teach.labels import groups_of, read_labels
from arrayscore.tissue.teach.material import Material, read_material
from arrayscore.tissue.teach.model import fit_model
from arrayscore.tissue.teach.promises import hold_out
from arrayscore.tissue.teach.recipe import Recipe
from benchmarks import data
from benchmarks.measuring import cpu_seconds, results
from tests.plain_features import plain_features, plain_histogram

COLORECTAL = data.DATA / "classes" / "colorectal" / "labels.csv"


def ordinal_error(name: str, inference: str) -> float:
    """Return the mean absolute error over the 20 published partitions, with 5 bins."""
    folder, errors = data.DATA / "ordinal" / name, []
    table = pd.read_csv(folder / "data.csv")
    x, y = table.filter(like="x").to_numpy(), table.y5.to_numpy()
    for rows in pd.read_csv(folder / "partitions.csv").query("bins == 5").test_rows:
        test = np.isin(np.arange(len(y)), np.array(rows.split(), int))
        model = OrdinalGP(inference, random_state=0).fit(x[~test], y[~test])
        errors.append(np.abs(model.predict(x[test]) - y[test]).mean())
    return float(np.mean(errors))


def ordinal() -> pd.DataFrame:
    """Beside Chu and Ghahramani's table."""
    published = pd.read_csv(data.DATA / "ordinal" / "published.csv").query(
        "bins == 5 and method != 'SVM'"
    )
    rows = {
        f"`{row.dataset}`, {row.method}": {
            "arrayscore": f"{ordinal_error(row.dataset, row.method.lower()):.3f}",
            "Published": f"{row.mae:.3f}",
        }
        for row in published.itertuples()
    }
    return pd.DataFrame(rows).T.rename_axis("Mean absolute error")


def classes() -> pd.DataFrame:
    """Ten folds, once."""
    with tempfile.TemporaryDirectory() as folder:
        methods = "default,svm,mlp,glm,lda,tpm,fsh,llr,fess_l3"
        result = teach.evaluate(
            COLORECTAL, folder, mpp=0.58, methods=methods, repeats=1, curves=False
        )
    return result.tables[0].set_index("Method").drop(columns="Balanced")


@cache
def material() -> Material:
    """The colorectal tiles as histograms."""
    labels = read_labels(COLORECTAL, mpp=0.58, marker=None, images=None)
    return read_material(
        labels,
        groups_of(labels),
        {},
        dictionary_sizes={160, 480},
        seed=0,
        machines=Machines(),
        progress=None,
    )


def promise(trials: int = 40) -> pd.DataFrame:
    """Train with a promise on 60% of the tiles, and count missed tumours in the rest."""
    whole, kept, unreferred = material(), [], []
    names = np.array([label.tissue_class for label in whole.labels])
    for seed in range(trials):
        test = (np.random.default_rng(seed).random(len(names)) < 0.4) & ~whole.reserved
        labels = [
            replace(label, tissue_class="") if out else label
            for label, out in zip(whole.labels, test, strict=True)
        ]
        # No referral by entropy, so that the promise has to do the work.
        recipe = Recipe(missed_tumours=0.05, max_entropy=9, seed=seed)
        held = hold_out(labels, whole.groups, recipe, set(whole.groups[whole.reserved]))
        classifier = fit_model(replace(whole, labels=labels), recipe, held).classifier
        calls = classifier.call(*whole.histograms(480, np.flatnonzero(test)))
        alone = np.array([not doubts for doubts in calls.doubts])
        kept.append(
            (alone & (np.array(calls.names) != "tumour"))[names[test] == "tumour"].mean() <= 0.05
        )
        unreferred.append(alone.mean())
    with tempfile.TemporaryDirectory() as folder:
        marked = data.DATA / "nuclei" / "bcdata"
        pixels = teach.evaluate(marked / "images.csv", folder, nuclei=marked / "points.csv").tables[
            0
        ]
    rows = {"A promised 5% of missed tumours was kept in": f"{sum(kept)} of {trials} splits"}
    rows["Tiles left unreferred"] = f"{np.mean(unreferred):.0%}; at least {min(unreferred):.0%}"
    return results(
        rows
        | {
            f"Error of percent positive on `bcdata`, from {name}": text
            for name, text in pixels.to_numpy()
        }
    )


def speed() -> pd.DataFrame:
    """Features beside plain SciPy, and LDA beside scikit-learn."""
    counts = material().histograms(160, np.arange(1200)[::4])[0]
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        return results(_features() | _same_accuracy() | _lda(counts))


def _vectors(features: np.ndarray) -> np.ndarray:
    return sample_vectors(features, np.ones(features.shape[1:], bool))


def _features() -> dict[str, str]:
    rgb = np.ascontiguousarray(next(data.spots("ki67_prostate")).rgb[350:2750, 350:2750])
    words = fit_dictionary([_vectors(local_features(resample(rgb, 0.25, 1)))], 160, 0)
    fast = cpu_seconds(lambda: words.histogram(_vectors(local_features(resample(rgb, 0.25, 1)))))
    slow = cpu_seconds(
        lambda: plain_histogram(_vectors(plain_features(resample(rgb, 0.25, 1), 1)), words)
    )
    return {
        "Features and histogram of a 2,400 px spot, against SciPy, both at 1 µm a pixel": (
            f"{fast:.2f} s against {slow:.2f} s: {slow / fast:.1f} times faster"
        )
    }


def _same_accuracy() -> dict[str, str]:
    labels, found = material().labels, []
    codes = np.unique([label.tissue_class for label in labels], return_inverse=True)[1]
    for features in (
        lambda rgb: local_features(resample(rgb, 0.58, 1)),
        lambda rgb: plain_features(rgb, 0.58),
    ):
        vectors = [
            _vectors(features(read_rgb(label.source.path))).astype(np.float32) for label in labels
        ]
        words, right = fit_dictionary(vectors[::32], 160, 0), []
        counts = np.array([words.histogram(label)[0] for label in vectors])
        for train, test in splits(codes, None, 10, 0):
            fitted = fit_histograms("svm", counts[train], codes[train], train, 0)
            right += list(
                (class_probabilities(fitted, counts[test]).argmax(axis=1) == codes[test])[
                    test % 32 > 0
                ]
            )
        found.append(f"{np.mean(right):.1%}")
    return {
        "Accuracy of the SVM on our features, and on SciPy's at full resolution": " against ".join(
            found
        )
    }


def _lda(counts: np.ndarray) -> dict[str, str]:
    """Both are judged by the same bound, each with its label topics and prior."""
    peer = LatentDirichletAllocation(60, random_state=0)
    slow = cpu_seconds(lambda: peer.fit(counts), 1)
    topics = peer.components_ / peer.components_.sum(axis=1, keepdims=True)
    gamma = peer.transform(counts) * (counts.sum(axis=1, keepdims=True) + 1)
    model = Dirichlet(np.full(60, 1 / 60), topics)
    goal = np.maximum(model.bounds(counts), model.bounds(counts, gamma)).sum()
    steps = next(
        n
        for n in range(1, 500)
        if LDA(60, max_iter=n, random_state=0).fit(counts).score(counts) >= goal
    )
    fast = cpu_seconds(lambda: LDA(60, max_iter=steps, random_state=0).fit(counts))
    return {
        "LDA, 300 × 160 × 60, to scikit-learn's bound": (
            f"{fast:.3f} s against {slow:.1f} s: {slow / fast:.0f} times faster"
        )
    }
