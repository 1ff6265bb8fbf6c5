"""The material to learn from: every label with the description of its image.

Each image is read once. A first pass over a few reserved spots learns the dictionaries and the
pixel labeller, which a second pass applies to all the others. A spot is known by its row: its
place in the list of labels.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.tissue.measure import pixels
from arrayscore.tissue.measure.pixels import MarkedPixels, PixelLabeller
from arrayscore.tissue.measure.words import fit_dictionary
from arrayscore.tissue.teach.descriptions import Codebooks, Description, describe, with_codebooks
from arrayscore.tissue.teach.labels import Label
from arrayscore.tissue.teach.marks import Marks
from arrayscore.tissue.teach.messages import Notice, Problem
from arrayscore.tissue.teach.training_set import class_sizes

# The spots that shape the dictionaries can never be tested, so there are at most:
DICTIONARY_SPOTS = 40
DICTIONARY_SHARE = 0.12  # of all the spots with a class
DICTIONARY_CLASS_SHARE = 0.25  # of any one class


@dataclass(frozen=True, kw_only=True)
class ScoredSpots:
    """The spots that have both a reader's level and a measurement."""

    rows: Integers  # (spots,), rising
    inputs: Floats  # (spots, 2): the share that is positive, and how strongly
    levels: Integers  # (spots,)

    def where(self, chosen: NDArray[np.bool_] | Integers) -> "ScoredSpots":
        """Return some of them, by a mask or by their places here."""
        return ScoredSpots(
            rows=self.rows[chosen], inputs=self.inputs[chosen], levels=self.levels[chosen]
        )


@dataclass(frozen=True, kw_only=True)
class Material:
    """Labelled spots, ready to learn from. Each list and array has an item for each row."""

    labels: list[Label]
    groups: Integers  # the number of its patient
    descriptions: list[Description]
    reserved: NDArray[np.bool_]  # the codebooks have seen its patient
    codebooks: Codebooks

    def classed_rows(self) -> Integers:
        """Return the spots that have a class to learn from."""
        has_class = np.array([bool(label.tissue_class) for label in self.labels], bool)
        has_words = np.array([bool(image.histograms) for image in self.descriptions], bool)
        return np.flatnonzero(has_class & has_words)

    def classes(self, rows: Integers) -> list[str]:
        """Return the class of each of some spots."""
        return [self.labels[row].tissue_class for row in rows]

    def histograms(self, words: int, rows: Integers) -> tuple[Floats, Floats]:
        """Return counts of shape (rows, words), and each spot's mean distance to the words."""
        histograms = [self.descriptions[row].histograms[words] for row in rows]
        counts, distances = zip(*histograms, strict=True)
        return np.array(counts), np.array(distances)

    def scored(self, part: str, measure: str) -> ScoredSpots:
        """Return the spots with a level of that part of the Quickscore, and with that measure."""
        rows = [
            row
            for row, label in enumerate(self.labels)
            if part in label.levels and self.descriptions[row].measures.get(measure)
        ]
        inputs = [self.descriptions[row].measures[measure] for row in rows]
        return ScoredSpots(
            rows=np.array(rows, int),
            inputs=np.array(inputs).reshape(-1, 2),
            levels=np.array([self.labels[row].levels[part] for row in rows], int),
        )


@dataclass(frozen=True)
class _Task:
    row: int
    label: Label
    marks: Marks | None


def read_material(
    labels: list[Label],
    groups: Integers,
    marks: Mapping[str, Marks],
    *,
    dictionary_sizes: Collection[int],
    held_out: Collection[int] = (),
    seed: int,
    machines: Machines,
    progress: Progress | None,
) -> Material:
    """Read and describe every labelled image.

    Parameters
    ----------
    groups
        The number of each label's patient.
    marks
        Marked nuclei, by their label's name. With any, a pixel labeller is learned.
    dictionary_sizes
        The number of words in each dictionary that is to be learned.
    held_out
        The patients from whom no dictionary may learn.
    """
    tasks = [_Task(row, label, marks.get(label.name)) for row, label in enumerate(labels)]
    dictionary_rows = _dictionary_rows(labels, groups, held_out, seed) if dictionary_sizes else []
    marked_rows = [task.row for task in tasks if task.marks is not None]
    first_rows = sorted({*dictionary_rows, *marked_rows})

    first_pass = _describe_all([tasks[row] for row in first_rows], None, machines, None)
    vectors = [first_pass[row].vectors for row in dictionary_rows]
    samples = [sample for sample in vectors if sample is not None]
    if dictionary_sizes and not samples:
        raise InputError(Problem.NO_TISSUE, path=labels[dictionary_rows[0]].source.path)
    codebooks = Codebooks(
        dictionaries={words: fit_dictionary(samples, words, seed) for words in dictionary_sizes},
        labeller=_fit_labeller([first_pass[row] for row in marked_rows]) if marks else None,
    )

    descriptions = {row: with_codebooks(image, codebooks) for row, image in first_pass.items()}
    other_tasks = [task for task in tasks if task.row not in first_pass]
    descriptions |= _describe_all(other_tasks, codebooks, machines, progress)
    return Material(
        labels=labels,
        groups=groups,
        descriptions=[descriptions[task.row] for task in tasks],
        reserved=np.isin(groups, groups[first_rows]),
        codebooks=codebooks,
    )


def unused_images(material: Material, measure: str) -> list[Message]:
    """Name the images that could not be used at all, or not for their scores."""
    empty = []
    unmeasured = []
    for label, description in zip(material.labels, material.descriptions, strict=True):
        if not description.has_tissue:
            empty.append(label.name)
        elif label.levels and not description.measures.get(measure):
            unmeasured.append(label.name)

    notes = []
    for notice, names in (
        (Notice.IMAGES_WITHOUT_TISSUE, empty),
        (Notice.IMAGES_WITHOUT_EPITHELIUM, unmeasured),
    ):
        if names:
            notes.append(Message(notice, count=len(names), names=listing(names, 4)))
    return notes


def _describe_all(
    tasks: list[_Task], codebooks: Codebooks | None, machines: Machines, progress: Progress | None
) -> dict[int, Description]:
    done = run_tasks(partial(_describe_one, codebooks), tasks, machines, progress=progress)
    return {task.row: description for task, description in done}


def _describe_one(codebooks: Codebooks | None, task: _Task) -> Description:
    return describe(task.label, task.marks, codebooks)


def _fit_labeller(descriptions: Sequence[Description]) -> PixelLabeller:
    """Fit the pixel labeller, or say what the marks lack."""
    marked = [image.marked for image in descriptions if image.marked is not None]
    if not any(_has_background(image) for image in marked):
        raise InputError(Problem.NO_COMPLETE_REGION)
    for kind in (pixels.NEGATIVE, pixels.POSITIVE):
        if not any((image.labels == kind).any() for image in marked):
            raise InputError(Problem.MARKS_OF_ONE_KIND)
    return pixels.fit_labeller(marked)


def _has_background(marked: MarkedPixels) -> bool:
    return bool((marked.complete & (marked.labels == pixels.BACKGROUND)).any())


def _dictionary_rows(
    labels: list[Label], groups: Integers, held_out: Collection[int], seed: int
) -> list[int]:
    """Take spots from every class, and from as few patients as will do."""
    sizes = class_sizes(labels)
    wanted = min(DICTIONARY_SPOTS, DICTIONARY_SHARE * sizes.total())
    even_share = max(1, round(wanted / len(sizes)))
    patient_ranks = np.random.default_rng(seed).permutation(len(labels))

    rows = []
    taken = Counter[str]()
    for row in np.argsort(patient_ranks[groups], kind="stable").tolist():
        name = labels[row].tissue_class
        if not name or groups[row] in held_out:
            continue
        if taken[name] < min(even_share, math.ceil(DICTIONARY_CLASS_SHARE * sizes[name])):
            taken[name] += 1
            rows.append(row)
    return rows
