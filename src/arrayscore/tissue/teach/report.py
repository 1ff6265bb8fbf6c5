"""The page that reports a cross-validation, with the counterpart of each result in the paper."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from arrayscore.files.report import Chapter, Report, confusion_chart, write_report
from arrayscore.learning.spaces import SPACES
from arrayscore.tissue.teach import charts, summary
from arrayscore.tissue.teach.evaluation import Evaluation
from arrayscore.tissue.teach.labels import Label
from arrayscore.tissue.teach.recipe import Protocol

KIND = "tissue evaluate"
PAPER = (
    "Amaral T, McKenna SJ, Robertson K, Thompson A. Classification and immunohistochemical scoring "
    "of breast tissue microarray spots. IEEE Transactions on Biomedical Engineering, 2013."
)
_ORDINAL = "ordinal regression by a Gaussian process"
_METHODS = {
    "default": (
        "a support vector machine on 480 kinds of local texture, with the classes weighted alike"
    ),
    "svm": "a support vector machine on 160 kinds of local texture",
    "mlp": "a small neural network",
    "glm": "logistic regression",
    "lda": "a topic model (latent Dirichlet allocation) for each class",
    "direct": "plain counting, with nothing learned",
    **dict.fromkeys(SPACES, "a support vector machine on features from topic models"),
    "ep_gaussian": f"{_ORDINAL} with a curved trend, fitted by expectation propagation",
    "ep_linear": f"{_ORDINAL} with a straight trend, fitted by expectation propagation",
    "map_gaussian": f"{_ORDINAL} with a curved trend, fitted at its mode",
    "map_linear": f"{_ORDINAL} with a straight trend, fitted at its mode",
}


def write_evaluation(
    folder: Path,
    evaluation: Evaluation,
    *,
    name: str,
    labels: list[Label],
    protocol: Protocol,
    notes: Sequence[str],
) -> None:
    """Write ``report.html``. ``name`` is that of the labels' file or study."""
    chapters = []
    if len(evaluation.classes):
        chapters += _class_chapters(evaluation)
    if len(evaluation.scores):
        chapters += _score_chapters(evaluation)
    if len(evaluation.pixels):
        chapters.append(_pixel_chapter(evaluation))
    chapters.append(Chapter("Notes", items=[[*notes, PAPER]]))

    about = f"{len(labels)} spots; {protocol.folds} folds"
    if any(label.patient for label in labels):
        about += " by patient"
    if protocol.leave_one_out:
        about += ", and scores leaving one out"
    title = f"Cross-validation of {name}"
    opening = summary.opening(evaluation)
    write_report(
        folder, Report(KIND, title, about, opening, summary.headline(evaluation), chapters)
    )


def _explained(methods: Iterable[str]) -> list[str]:
    return [f"{method} is {_METHODS[method]}." for method in methods]


def _class_chapters(evaluation: Evaluation) -> list[Chapter]:
    chapters = [
        _accuracy_chapter(evaluation),
        _confusion_chapter(evaluation),
        _referral_chapter(evaluation),
    ]
    accuracy = evaluation.accuracy()
    if accuracy.share.nunique() > 1:
        text = (
            "A curve that still rises means that more labels would help. Bars show one "
            "standard deviation over the repeats (Amaral et al., Fig. 7)."
        )
        chapters.append(Chapter("Learning curves", text, [charts.learning_curves(accuracy)]))
    return chapters


def _accuracy_chapter(evaluation: Evaluation) -> Chapter:
    spots = evaluation.fully_trained()
    text = "Each spot was classed by a model trained on the other folds"
    if (spots.patient != "").any():
        text += ", which hold none of its patient's spots"
    text += (
        ". Balanced accuracy is the mean over the classes. The methods are those of Amaral, "
        "McKenna, Robertson and Thompson (2013), whose tables and figures are cited below."
    )
    methods = _explained(spots.method.unique())
    return Chapter("Spot class", text, [summary.class_table(evaluation), methods])


def _confusion_chapter(evaluation: Evaluation) -> Chapter:
    all_spots = evaluation.fully_trained()
    text = "Spots, averaged over the repeats (Amaral et al., Table I)."
    chapter = Chapter("Confusion matrices", text)
    for method, spots in all_spots.groupby("method", sort=False):
        classes = sorted({*all_spots.label, *spots.prediction})
        title = f"Spots by class: {method}"
        chapter.items.append(confusion_chart(title, spots, classes, all_spots.repeat.max()))
    return chapter


def _referral_chapter(evaluation: Evaluation) -> Chapter:
    by_method = list(evaluation.fully_trained().groupby("method", sort=False))
    text = (
        "Entropy measures the model's doubt: 0 bits is certainty, and 1 bit a toss-up between "
        "two classes. Spots above the threshold go to a pathologist (Amaral et al., Fig. 6)."
    )
    if len(by_method) > 3:
        text += " The first three methods are drawn."
    chapter = Chapter("Referral by entropy", text)
    for method, spots in by_method[:3]:
        chapter.items.append(charts.referral_chart(str(method), spots))
    return chapter


def _score_chapters(evaluation: Evaluation) -> list[Chapter]:
    scores = evaluation.score_errors()
    errors = Chapter(
        "Scoring error",
        "Mean and deviation of the absolute error in levels; in brackets, over the number of "
        "levels. This follows Amaral, McKenna, Robertson and Thompson (2013), Table III and "
        "Fig. 9.",
        [summary.score_table(evaluation), _explained(scores.method.unique())],
    )
    by_entropy = Chapter(
        "Scoring error against entropy",
        "For the first mapping that has a posterior (Amaral et al., Fig. 10).",
    )
    for (part, measure), spots in scores.groupby(["part", "measure"]):
        title = f"{summary.part_name(part).title()}, from {measure}"
        errors.items.append(charts.error_chart(title, spots))
        with_posterior = spots[spots.method != "direct"]
        if len(with_posterior):
            by_entropy.items.append(charts.error_by_entropy(title, with_posterior))
    return [errors, by_entropy]


def _pixel_chapter(evaluation: Evaluation) -> Chapter:
    return Chapter(
        "Pixel labelling",
        "Each marked patient was left out in turn. The built-in nucleus model measures the whole "
        "image.",
        [summary.pixel_table(evaluation), charts.pixel_chart(evaluation.pixels)],
    )
