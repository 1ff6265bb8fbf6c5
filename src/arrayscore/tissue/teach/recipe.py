"""How to train and what to cross-validate: the commands' options, checked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from arrayscore.errors import InputError, Option
from arrayscore.files.rows import names_in
from arrayscore.learning.spaces import SPACES
from arrayscore.tissue.score.classifier import MAX_ENTROPY, METHODS
from arrayscore.tissue.score.mapping import MAPPINGS
from arrayscore.tissue.teach.messages import Problem

MEASURES = ("nuclei", "pixels")  # what a score can be mapped from
DECISIONS = ("median", "likeliest")  # which level of a posterior is the score
USUAL_METHODS = ("default", "svm", "mlp", "glm", "lda", "tpm", "fsh")
MISSED_TUMOURS = Option("missed-tumours")
SCORE_ERRORS = Option("score-errors")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train. `train` describes each field."""

    method: str = "default"
    mapping: str = "ep_gaussian"
    measure: str = "nuclei"
    decision: str = "median"
    max_entropy: float = MAX_ENTROPY
    costs: Path | None = None
    missed_tumours: float | None = None
    score_errors: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        _require_choice(Option("method"), self.method, METHODS)
        _require_choice(Option("mapping"), self.mapping, MAPPINGS)
        _require_choice(Option("decision"), self.decision, DECISIONS)
        _require_choice(Option("measure"), self.measure, MEASURES)
        _require_rate(MISSED_TUMOURS, self.missed_tumours)
        _require_rate(SCORE_ERRORS, self.score_errors)

    @property
    def makes_promises(self) -> bool:
        """Whether the model must keep some kind of error under a rate."""
        return self.missed_tumours is not None or self.score_errors is not None


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """What to cross-validate. `evaluate` describes each field."""

    methods: Sequence[str]
    mappings: Sequence[str]
    folds: int
    repeats: int
    leave_one_out: bool
    curves: bool


def chosen_methods(text: str | None) -> Sequence[str]:
    """Read a list of classifiers such as "svm,glm". "spaces" stands for every score space."""
    spelt_out = (text or "").replace("spaces", ",".join(SPACES))
    return _chosen(Option("methods"), spelt_out, METHODS) or USUAL_METHODS


def chosen_mappings(text: str | None) -> Sequence[str]:
    """Read a list of mappings. None given means all."""
    return _chosen(Option("mappings"), text or "", MAPPINGS) or MAPPINGS


def _chosen(option: Option, text: str, choices: Collection[str]) -> list[str]:
    names = list(dict.fromkeys(names_in(text.lower())))
    for name in names:
        if name not in choices:
            raise InputError(
                Problem.UNKNOWN_IN_LIST, option=option, value=name, choices=", ".join(choices)
            )
    return names


def _require_choice(option: Option, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(
            Problem.UNKNOWN_CHOICE, option=option, value=value, choices=", ".join(choices)
        )


def _require_rate(option: Option, rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise InputError(Problem.NOT_A_RATE, option=option, rate=rate)
