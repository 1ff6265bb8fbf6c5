"""From a model's probabilities to calls, for a stated prevalence or a wanted sensitivity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from arrayscore.errors import InputError, Option
from arrayscore.expression.messages import Problem
from arrayscore.files.rows import listing
from arrayscore.learning.arrays import Floats, Integers

Shares = str | Mapping[str, float]  # "basal=0.15,her2=10%", or the same as a dictionary


@dataclass(frozen=True)
class Cut:
    """One class is called from this probability on, as the model gives it, and never below."""

    code: int
    probability: float


def at_prevalence(probabilities: Floats, assumed: Floats, prevalence: Floats) -> Floats:
    """Return the probabilities for another mix of classes, by Bayes's rule."""
    weighted = probabilities * (prevalence / assumed)
    return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))


def calls_by_cut(probabilities: Floats, cut: Cut) -> Integers:
    """Call the cut's class where it is reached, and elsewhere the likeliest of the others."""
    others = probabilities.copy()
    others[:, cut.code] = -1
    return np.where(probabilities[:, cut.code] >= cut.probability, cut.code, others.argmax(axis=1))


def cases_needed(sensitivity: float) -> int:
    """Return how many cases of a class it takes to place a cut for this sensitivity."""
    return int(np.ceil(sensitivity / (1 - sensitivity) - 1e-9))


def cut_for(held_out: Floats, sensitivity: float) -> float:
    """Return the highest cut that a new case of the class reaches with that chance, or NaN.

    A new case is equally likely to fall in any of the n + 1 gaps between the n held-out ones.
    """
    missed = int((1 - sensitivity) * (len(held_out) + 1) + 1e-9)
    return float(np.sort(held_out)[missed - 1]) if missed else np.nan


def mix_in_words(classes: Sequence[str], shares: Floats) -> str:
    """Name each class with its share."""
    if np.ptp(shares) < 0.005:
        return "classes that are equally common"
    pairs = zip(classes, shares, strict=True)
    return ", ".join(f"{100 * share:.3g}% {name}" for name, share in pairs)


def read_prevalence(given: Shares, classes: Sequence[str]) -> Floats:
    """Return a share for each class. One class may be left out, and takes the remainder."""
    shares = np.full(len(classes), np.nan)
    for code, share in _read_shares(given, classes, Option("prevalence")).items():
        shares[code] = share
    unnamed = np.isnan(shares)
    if unnamed.sum() > 1:
        raise InputError(
            Problem.PREVALENCE_INCOMPLETE, classes=listing(np.array(classes)[unnamed], 30)
        )
    total = np.nansum(shares)
    shares[unnamed] = 1 - total
    if shares.min() < 1e-9 or abs(shares.sum() - 1) > 0.02:
        raise InputError(Problem.PREVALENCE_NOT_WHOLE, total=total)
    return np.asarray(shares / shares.sum())


def read_sensitivity(given: Shares, classes: Sequence[str]) -> tuple[int, float]:
    """Return a class's code, and the share of it that is to be found."""
    shares = _read_shares(given, classes, Option("sensitivity"))
    if len(shares) != 1:
        raise InputError(Problem.SEVERAL_SENSITIVITIES)
    return shares.popitem()


def _read_shares(given: Shares, classes: Sequence[str], option: Option) -> dict[int, float]:
    codes = {name.casefold(): code for code, name in enumerate(classes)}
    pairs = _pairs(given) if isinstance(given, str) else [(k, str(v)) for k, v in given.items()]
    shares: dict[int, float] = {}
    for name, number in pairs:
        code, share = codes.get(str(name).strip().casefold()), _share(number.strip())
        if code is None or code in shares or not 0 < share < 1:
            text = f"{name}={number}" if name else number
            raise InputError(
                Problem.SHARE_UNREADABLE, option=option, text=text, classes=listing(classes, 30)
            )
        shares[code] = share
    return shares


def _pairs(text: str) -> list[tuple[str, str]]:
    """Split at the commas that follow a value, since a class's name may hold commas too."""
    pairs, pending = [], ""
    for part in text.split(","):
        pending += part
        if "=" in part:
            name, _, number = pending.rpartition("=")
            pairs.append((name, number))
            pending = ""
        else:
            pending += ","
    return [*pairs, ("", pending.rstrip(","))] if pending else pairs


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return np.nan
