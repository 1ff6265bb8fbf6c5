"""Softmax regression and the small MLP, fitted by scikit-learn and kept as plain weights."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from arrayscore.learning.arrays import Floats, Integers

HIDDEN = 3
# The precision of a Gaussian prior on each weight. That is scikit-learn's alpha, and 1/C.
WEIGHT_DECAY = 0.1


@dataclass(frozen=True)
class Network:
    """Layers with tanh between them and softmax after."""

    weights: list[Floats]
    biases: list[Floats]

    def scores(self, inputs: Floats) -> Floats:
        """Return samples-by-classes logits."""
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = (np.tanh(inputs) if layer else inputs) @ weights + biases
        return np.hstack([0 * inputs, inputs]) if inputs.shape[1] == 1 else inputs

    def probabilities(self, inputs: Floats) -> Floats:
        """Return samples-by-classes probabilities."""
        return np.asarray(softmax(self.scores(inputs), axis=1))


def fit_network(inputs: Floats, codes: Integers, *, hidden: bool, seed: int) -> Network:
    """Fit the MLP, or without ``hidden`` units the GLM, on standardised inputs."""
    means, scales = inputs.mean(axis=0), inputs.std(axis=0)
    scales = np.maximum(scales, 0.1 * scales.mean() + 1e-9)
    x = (inputs - means) / scales
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if hidden:
            options = {"solver": "lbfgs", "alpha": WEIGHT_DECAY, "max_iter": 300}
            mlp = MLPClassifier((HIDDEN,), "tanh", random_state=seed, **options).fit(x, codes)
            weights, biases = mlp.coefs_, mlp.intercepts_
        else:
            glm = LogisticRegression(C=1 / WEIGHT_DECAY, max_iter=300).fit(x, codes)
            weights, biases = [glm.coef_.T], [glm.intercept_]
    first = weights[0] / scales[:, None]
    return Network([first, *weights[1:]], [biases[0] - means @ first, *biases[1:]])
