"""Carrying a model to another lab's cohort, and noticing a cohort that has shifted."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation, multivariate_normal

from arrayscore.errors import Message
from arrayscore.expression.default import relevance
from arrayscore.expression.messages import Notice, Obstacle
from arrayscore.expression.signature import ranking
from arrayscore.expression.values import Preparation, prepare
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.novelty import Novelty

MIN_SAMPLES = 20
MARKERS = 30  # genes by which the new cohort's classes are estimated
ROUNDS = 20  # of standardising and classifying
POOLED_SAMPLES = 3  # the weight of all classes' spread in that of each
MIN_SHARE = 0.25  # of an even share, for every class
MIN_SEPARATION = 0.72  # of the classes' distance in training
LUCK = 0.6  # over the root of a cohort's size, the separation that chance may add
NO_BIAS, MAX_SHARE_ERROR = 0.35, 0.15  # deviations of a gene; a share of the cohort
MIN_SHIFTED, MIN_COHERENCE = 10, 2.5
SHIFTED = Message(Notice.SHIFTED)
SHIFTED_SIGNATURE = Message(Notice.SHIFTED_SIGNATURE)
ONE_SIDED = Message(Notice.ONE_SIDED)


class CannotAdaptError(ValueError):
    """The new cohort would teach a wrong correction."""

    def __init__(self, obstacle: Message) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle


@dataclass(frozen=True)
class Adaptation:
    """A line for each gene, from the new cohort's normalised logs to the training set's logs."""

    preparation: Preparation
    slopes: Floats
    intercepts: Floats
    shares: Floats | None = None  # of the classes in the new cohort, as estimated

    def carried(self, values: Floats, target: Preparation) -> Floats:
        """Return the values that the training platform would have given."""
        logged = _logs(values, self.preparation) * self.slopes + self.intercepts
        return target.as_measured(logged)


def adapt(values: Floats, codes: Integers, others: Floats) -> Adaptation:
    """Match each gene's centre and spread, with the training classes mixed as in the new cohort."""
    if len(others) < MIN_SAMPLES:
        raise CannotAdaptError(
            Message(Obstacle.TOO_FEW_SAMPLES, count=len(others), needed=MIN_SAMPLES)
        )
    ours, theirs, ranked = prepare(values), prepare(others), prepare(values, ranks=True)
    known, new = _logs(values, ours), _logs(others, theirs)
    genes = _markers(known, codes)
    all_ranks, all_new_ranks = ranked.complete(values), ranked.complete(others)
    ranks, new_ranks = all_ranks[:, genes], all_new_ranks[:, genes]
    unit = ranks.std(axis=0) + 1e-9
    by_ranks = _nearest(new_ranks / unit, _centroids(ranks / unit, codes, codes.max() + 1))
    guess = _estimate_classes(known[:, genes], codes, new[:, genes], by_ranks)
    _require_missing_class_to_show(known[:, genes], codes)
    guess = _refine_classes(known[:, genes], codes, new[:, genes], guess)
    shares = np.bincount(guess) / len(guess)
    _require_same_mix(ranked.logs(all_ranks), codes, ranked.logs(all_new_ranks), shares)
    centre, spread = _moments(known, (shares / np.bincount(codes))[codes])
    new_centre, new_spread = _moments(new, np.full(len(new), 1 / len(new)))
    logged = ours.logged(ours.complete(values))
    level, width = logged.mean(), logged.std(axis=1).mean()
    slopes = spread / new_spread
    intercepts = level + width * (centre - slopes * new_centre)
    return Adaptation(theirs, width * slopes, intercepts, shares)


def _require_missing_class_to_show(known: Floats, codes: Integers) -> None:
    """Try the check on each training class alone, and without each. Overlapping ones defeat it."""
    members = [codes == code for code in range(codes.max() + 1)]
    for part in (known[own] for own in (*members, *(~own for own in members))):
        try:
            _estimate_classes(known, codes, part, np.zeros(len(part), int))
        except CannotAdaptError:
            continue
        raise CannotAdaptError(Message(Obstacle.CLASSES_OVERLAP))


def _require_same_mix(known: Floats, codes: Integers, new: Floats, shares: Floats) -> None:
    """Where some mix of the classes explains the new cohort's means, it has no bias to correct."""
    varying = known.std(axis=0) > 1e-3
    unit = known.std(axis=0)[varying]
    centroids = _centroids(known[:, varying] / unit, codes, len(shares))
    contrasts, shift = (centroids - centroids.mean(axis=0)).T, new[:, varying].mean(axis=0) / unit
    shift -= shares @ centroids
    error = np.linalg.lstsq(contrasts, shift, rcond=1e-6)[0]
    if (shift - contrasts @ error).std() < NO_BIAS and np.abs(error).max() > MAX_SHARE_ERROR:
        raise CannotAdaptError(Message(Obstacle.OTHER_MIX))


def _markers(logs: Floats, codes: Integers) -> Integers:
    """Take the best genes, without those that could be best by luck and would then fail."""
    genes, n_classes = ranking(logs, codes)[:MARKERS], codes.max() + 1
    by_luck = np.sqrt((n_classes - 1 + 2 * np.log(logs.shape[1])) / len(logs))
    sure = relevance(logs[:, genes], codes)[0] > by_luck
    return np.asarray(genes[sure | (np.arange(len(genes)) < n_classes)])


def _estimate_classes(known: Floats, codes: Integers, new: Floats, by_ranks: Integers) -> Integers:
    """Take turns to standardise the new cohort and to classify it.

    Ranks need no correction, and give the first guess. A strong bias can put them all on one side,
    so plain z-scores are tried next. Even one class can be cut in two, but its parts then lie
    closer together than real classes do.
    """
    n_classes = int(codes.max()) + 1
    goal = _centroids(_standard(known, codes), codes, n_classes)

    def separation(rows: Floats, own: Integers) -> float:
        return float(np.vdot(_centroids(_standard(rows, own), own, n_classes), goal))

    usual = separation(known, _nearest(_standard(known, codes), goal))
    needed = usual * (MIN_SEPARATION + LUCK / np.sqrt(len(new)))
    for guess in (by_ranks, np.zeros_like(by_ranks)):
        for _ in range(ROUNDS):
            guess = _nearest(_standard(new, guess), goal)
        if _has_every_class(guess, n_classes) and separation(new, guess) >= needed:
            return guess
    raise CannotAdaptError(Message(Obstacle.CLASS_MISSING))


def _refine_classes(known: Floats, codes: Integers, new: Floats, guess: Integers) -> Integers:
    """Classify again, allowing for how common each class is and how widely it spreads.

    The nearest centroid hands the fringe of a large or varied class to its neighbour, and so makes
    every cohort seem more evenly mixed than it is.
    """
    n_classes = int(codes.max()) + 1
    standard = _standard(known, codes)
    centroids = _centroids(standard, codes, n_classes)
    contrasts = np.linalg.qr((centroids[1:] - centroids[0]).T)[0]
    centres = centroids @ contrasts
    offsets = standard @ contrasts - centres[codes]
    pooled = offsets.T @ offsets / len(offsets) + 1e-6 * np.eye(contrasts.shape[1])
    classes = []
    for code, centre in enumerate(centres):
        members = offsets[codes == code]
        spread = (members.T @ members + POOLED_SAMPLES * pooled) / (len(members) + POOLED_SAMPLES)
        classes.append(multivariate_normal(centre, spread))
    for _ in range(ROUNDS):
        places = _standard(new, guess) @ contrasts
        likelihoods = np.column_stack([normal.logpdf(places) for normal in classes])
        sizes = np.bincount(guess, minlength=n_classes)
        guess = (likelihoods + np.log(sizes + 1)).argmax(axis=1)
    if not _has_every_class(guess, n_classes):
        raise CannotAdaptError(Message(Obstacle.CLASS_MISSING))
    return guess


def _has_every_class(guess: Integers, n_classes: int) -> bool:
    fewest = np.bincount(guess, minlength=n_classes).min()
    return bool(fewest >= max(3, MIN_SHARE * len(guess) / n_classes))


def _centroids(rows: Floats, codes: Integers, n_classes: int) -> Floats:
    members = np.eye(n_classes)[codes].T
    return np.asarray(members @ rows / np.maximum(members.sum(axis=1, keepdims=True), 1))


def _nearest(rows: Floats, centres: Floats) -> Integers:
    return np.asarray(((rows[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1))


def _standard(logs: Floats, codes: Integers) -> Floats:
    """Standardise with every class weighing the same."""
    centre, spread = _moments(logs, 1 / np.bincount(codes)[codes] / len(np.unique(codes)))
    return (logs - centre) / spread


def _logs(values: Floats, preparation: Preparation) -> Floats:
    return preparation.logs(preparation.complete(values))


def _moments(logs: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centre = weights @ logs
    spread = np.sqrt(weights @ (logs - centre) ** 2)
    return centre, np.maximum(spread, np.median(spread) / 10 + 1e-9)


def unlike_in_cohort(
    novelty: Novelty, logs: Floats, codes: Integers
) -> tuple[np.typing.NDArray[np.bool_], list[Message]]:
    """Say which samples are unfamiliar, with warnings if the whole cohort has shifted.

    A shifted cohort still varies in the way that the classes differ. Another tissue does not, and
    all its samples stay unfamiliar.
    """
    distances = novelty.distances(logs, codes)
    unlike = distances > novelty.limit
    if len(logs) < MIN_SHIFTED or unlike.mean() <= 0.5:
        return unlike, []
    own = logs[:, novelty.features]
    standard = (own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9)
    contrasts = (novelty.centroids - novelty.centroids.mean(axis=0)) / novelty.spreads
    # Unrelated genes would give a variance of 1.
    along = standard @ contrasts.T / (np.linalg.norm(contrasts, axis=1) + 1e-9)
    if along.var(axis=0).mean() < MIN_COHERENCE:
        return unlike, []
    far = np.median(distances) + 4 * median_abs_deviation(distances, scale="normal")
    one_sided = np.bincount(codes).max() > 0.9 * len(codes)
    return unlike & (distances > far), [SHIFTED, ONE_SIDED] if one_sided else [SHIFTED]
