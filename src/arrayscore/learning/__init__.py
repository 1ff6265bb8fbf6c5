"""Statistics that know nothing of images, genes or files. The estimators follow scikit-learn."""

from importlib import import_module
from typing import Any

# Loaded on first use: scikit-learn takes a second to import, and scoring spots does not need it.
_HOMES = {
    "LDA": "lda",
    "OrdinalGP": "ordinal",
    "PLSA": "plsa",
    "bic_curve": "plsa",
    "ScoreSpace": "score_space",
    "ScoreSpaceClassifier": "score_space",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
