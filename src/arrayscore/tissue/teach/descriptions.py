"""One labelled image, described by histograms of visual words and by measures of its stain."""

from dataclasses import dataclass, field, replace

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure import pixels
from arrayscore.tissue.measure.measurement import measure_view
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.pixels import MarkedPixels, PixelLabeller
from arrayscore.tissue.measure.words import Dictionary, sample_vectors
from arrayscore.tissue.teach.labels import Label
from arrayscore.tissue.teach.marks import Marks, marked_percent, paint

KEPT_VECTORS = 100_000  # of each image that is read before there is a dictionary


@dataclass(frozen=True, kw_only=True)
class Codebooks:
    """What turns an image's feature vectors into its description."""

    dictionaries: dict[int, Dictionary]  # by number of words
    labeller: PixelLabeller | None


@dataclass(frozen=True, kw_only=True)
class Description:
    """All that is kept of one image."""

    modality: str
    has_tissue: bool
    # By "nuclei" or "pixels": the share that is positive, and how strongly.
    measures: dict[str, tuple[float, float] | None] = field(default_factory=dict)
    # By number of words: the counts, and the mean distance to the nearest word.
    histograms: dict[int, tuple[Floats, float]] = field(default_factory=dict)
    vectors: Floats | None = None  # only until there are codebooks
    marked: MarkedPixels | None = None
    marked_percent: float | None = None


def describe(label: Label, marks: Marks | None, codebooks: Codebooks | None) -> Description:
    """Read an image. With no ``codebooks``, its vectors are kept for `with_codebooks`."""
    image, image_shape = label.source.read(MPP)
    view = View(image, MPP, chromogen=label.source.chromogen)
    description = Description(modality=view.modality, has_tissue=view.has_features)
    if not description.has_tissue:
        return description

    is_dab = view.modality == "dab"
    if is_dab and (label.levels or marks):
        nuclear = label.nuclear
        if not nuclear:
            nuclear = measure_view(view, image_shape, mpp=label.source.mpp).nuclear_scores
        description = replace(description, measures={"nuclei": nuclear})
    if is_dab and marks:
        pixel_labels, complete = paint(marks, label.source.mpp, image_shape, view.inside.shape)
        known = complete | ((pixel_labels > 0) & (pixel_labels != pixels.UNKNOWN))
        vectors = sample_vectors(view.features, known, None)
        description = replace(
            description,
            marked=MarkedPixels(vectors, pixel_labels[known], complete[known]),
            marked_percent=marked_percent(marks, pixel_labels),
        )

    if codebooks is None:
        vectors = sample_vectors(view.features, view.inside, KEPT_VECTORS)
        return replace(description, vectors=vectors)
    if codebooks.dictionaries or codebooks.labeller:
        vectors = sample_vectors(view.features, view.inside)
        return with_codebooks(replace(description, vectors=vectors), codebooks)
    return description


def with_codebooks(description: Description, codebooks: Codebooks) -> Description:
    """Exchange a description's vectors for its histograms and its measure from pixels."""
    vectors = description.vectors
    if vectors is None:
        return description
    measures = dict(description.measures)
    if codebooks.labeller and description.modality == "dab":
        measures["pixels"] = pixels.formalised_scores(codebooks.labeller.posteriors(vectors))
    histograms = {
        words: dictionary.histogram(vectors) for words, dictionary in codebooks.dictionaries.items()
    }
    return replace(description, measures=measures, histograms=histograms, vectors=None)
