"""A training set: labels and marks that can teach something, with cautions about them."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message, Option
from arrayscore.files.rows import listing
from arrayscore.tissue.images.scale import check_mpp
from arrayscore.tissue.score.classes import COUNTS_FOR_PATIENT
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.teach.costs import read_costs
from arrayscore.tissue.teach.labels import PARTS, Label, TooFewLabelsError, read_labels
from arrayscore.tissue.teach.marks import Marks, find_marks
from arrayscore.tissue.teach.messages import Cause, Notice, Problem

File = str | Path
MAX_CLASSES = 20
MIN_IN_CLASS = 3  # spots
MIN_SCORED = 5  # spots, for a mapping to be fitted
USEFUL_SPOTS = 20  # of a class, or with scores; fewer get a caution


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """Every label has a class that can be learned, a score, or marks."""

    labels: list[Label]
    marks: dict[str, Marks]  # by their label's name
    notes: list[Message]

    @property
    def has_classes(self) -> bool:
        """Whether a classifier can be trained on it."""
        return any(label.tissue_class for label in self.labels)


def read_training_set(
    path: Path,
    *,
    mpp: float | None,
    marker: str | None,
    images: File | None,
    nuclei: File | None,
    costs: Path | None,
) -> TrainingSet:
    """Read the labels and marks, and refuse those that can teach nothing.

    The parameters are those of `train`.
    """
    if mpp is not None:
        check_mpp(mpp, Option("mpp"))
    image_folder = Path(images) if images else None
    labels = read_labels(path, mpp=mpp, marker=marker_key(marker), images=image_folder)
    if nuclei and path.is_dir():
        raise InputError(Problem.MARKS_NEED_A_TABLE)
    marks = find_marks(Path(nuclei), labels) if nuclei else {}

    scored = max(_scored_count(labels, part) for part in PARTS)
    needs_classes = scored < MIN_SCORED and not marks
    classes, notes = _learnable_classes(path, labels, required=needs_classes)
    if 0 < scored < USEFUL_SPOTS:
        notes.append(
            Message(Notice.FEW_SCORES, count=scored, least=MIN_SCORED, useful=USEFUL_SPOTS)
        )
    if costs:
        read_costs(costs, classes)  # so that a bad table is refused before any image is read

    useful = []
    for label in labels:
        if label.tissue_class in classes:
            useful.append(label)
        elif label.levels or label.name in marks:
            useful.append(replace(label, tissue_class=""))
    return TrainingSet(labels=useful, marks=marks, notes=notes + _cautions(useful))


def class_sizes(labels: list[Label]) -> Counter[str]:
    """Count the spots of each class."""
    return Counter(label.tissue_class for label in labels if label.tissue_class)


def _scored_count(labels: list[Label], part: str) -> int:
    return sum(part in label.levels for label in labels)


def _learnable_classes(
    path: Path, labels: list[Label], *, required: bool
) -> tuple[list[str], list[Message]]:
    """Return two classes or more, or else none, with notes on those that are left out."""
    sizes = class_sizes(labels)
    if len(sizes) > MAX_CLASSES:
        raise InputError(
            Problem.TOO_MANY_CLASSES,
            path=path,
            count=len(sizes),
            names=listing(sizes, 4),
            most=MAX_CLASSES,
        )

    notes = []
    rare = [name for name, count in sizes.items() if count < MIN_IN_CLASS]
    if rare:
        notes.append(Message(Notice.RARE_CLASSES, least=MIN_IN_CLASS, names=listing(rare)))
    learnable = sorted(set(sizes) - set(rare))
    if len(learnable) >= 2:
        return learnable, notes

    if learnable and not rare:
        cause = Message(Cause.ONE_CLASS, name=learnable[0])
    else:
        cause = Message(Cause.TOO_FEW_CLASSES, least=MIN_IN_CLASS)
    if required:
        raise TooFewLabelsError(Problem.NOTHING_TO_LEARN, path=path, cause=cause, least=MIN_SCORED)
    if sizes:
        notes.append(Message(Notice.NO_CLASSIFIER, cause=cause))
    return [], notes


def _cautions(labels: list[Label]) -> list[Message]:
    notes = []
    without_patient = sum(not label.patient for label in labels)
    if without_patient:
        notes.append(Message(Notice.NO_PATIENT, count=without_patient, total=len(labels)))

    sizes = class_sizes(labels)
    small = [f"{name} ({count})" for name, count in sizes.items() if count < USEFUL_SPOTS]
    if small:
        notes.append(Message(Notice.SMALL_CLASSES, useful=USEFUL_SPOTS, names=listing(small)))
    if sizes and not sizes.keys() & COUNTS_FOR_PATIENT:
        notes.append(Message(Notice.NO_TUMOUR_CLASS, names=listing(sizes)))
    return notes
