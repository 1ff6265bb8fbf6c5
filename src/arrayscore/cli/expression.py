"""``arrayscore expression``."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import conclude, progress_bar, show
from arrayscore.errors import Code, InputError


class Problem(Code):
    """What is wrong with an option that only the command line reads from text."""

    UNREADABLE_SWEEP = "<sweep>: cannot read {text!r}; write numbers or ranges, as 2-10,15"


app = typer.Typer(help="Labelled expression matrices.", no_args_is_help=True)

Matrix = Annotated[
    Path,
    Argument(metavar="MATRIX", help="CSV, TSV, xlsx, GCT, RES, GEO, ARFF or h5ad; may be gzipped."),
]
Labels = Annotated[
    str | None,
    Option(metavar="FILE|NAME", help="A table, a CLS file, or an annotation in the matrix."),
]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="The table's column of labels.")]
Classes = Annotated[
    str | None, Option(metavar="A,new=B+C", help="Keep these classes, merging or renaming some.")
]
Groups = Annotated[
    str | None,
    Option(metavar="FILE|NAME|none", help="Patients, whose samples stay in one fold."),
]
Batch = Annotated[
    str | None, Option(metavar="FILE|NAME|none", help="Batches, which could explain the classes.")
]
Marker = Annotated[
    str | None, Option(metavar="NAME", help="Whose rows to read, if the labels are a patients.csv.")
]
LabelType = Annotated[
    str | None, Option(metavar="classes|number", help="What labels that are numbers stand for.")
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="Time to the event or last follow-up: for survival.")
]
Event = Annotated[str | None, Option(metavar="COLUMN", help="1 or a word such as dead; 0 if none.")]
Adjust = Annotated[
    str, Option(metavar="a,b", help="Clinical columns, to which the genes may add something.")
]
Categories = Annotated[
    str, Option(metavar="a,b", help="Those of them whose numbers name categories.")
]
GeneCount = Annotated[int | None, Option(metavar="N", help="Make a signature of this many genes.")]
GenesIn = Annotated[
    str | None, Option(metavar="rows|columns", help="Which way a plain table lies, if unclear.")
]
Topics = Annotated[
    int | None, Option(metavar="Z", help="Topics of the score spaces; by BIC by default.")
]
Probes = Annotated[
    list[Path] | None, Option(metavar="FILE", help="A probe-to-gene map; may be repeated.")
]
SharedWith = Annotated[
    Path | None, Option(metavar="MATRIX", help="Use only the genes that this matrix has too.")
]
Ranks = Annotated[bool, Option("--ranks", help="Replace each sample's values by their ranks.")]
Confidence = Annotated[
    float, Option(min=0, max=1, metavar="P", help="Refer samples less probable than this.")
]
Prevalence = Annotated[
    str | None, Option(metavar="A=0.1,B=0.3", help="Give probabilities for this mix of classes.")
]
Sensitivity = Annotated[
    str | None, Option(metavar="A=0.95", help="Store a cut that finds this share of a class.")
]


@app.command()
def evaluate(
    matrix: Matrix,
    output: options.Folder,
    labels: Labels = None,
    methods: Annotated[
        str | None,
        Option(
            metavar="a,b",
            help="Of default, tpm, fsh, top, llr, fess_l2, fess_l3, pd (these seven: spaces), svm "
            "and logistic; all by default. For survival or a number: default, tpm, fsh, "
            "fess_l2 and fess_l3.",
        ),
    ] = None,
    repeats: options.Repeats = 10,
    folds: options.Folds = 10,
    topics: Topics = None,
    sweep: Annotated[
        str | None, Option(metavar="2-10,15", help="Also try these numbers of topics.")
    ] = None,
    transductive: Annotated[
        bool, Option("--transductive", help="Also fit topics that see the test samples' values.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Test this frozen model; no cross-validation.")
    ] = None,
    label_column: LabelColumn = None,
    classes: Classes = None,
    groups: Groups = None,
    batch: Batch = None,
    marker: Marker = None,
    label_type: LabelType = None,
    time: Time = None,
    event: Event = None,
    start: options.Start = None,
    time_unit: options.TimeUnit = None,
    endpoint: options.Endpoint = None,
    event_value: options.EventValue = "",
    censored_value: options.CensoredValue = "",
    adjust: Adjust = "",
    categories: Categories = "",
    unknown: options.Unknown = "",
    sheet: options.Sheet = None,
    genes_in: GenesIn = None,
    probes: Probes = None,
    shared_with: SharedWith = None,
    ranks: Ranks = False,
    genes: GeneCount = None,
    confidence: Confidence = 0.8,
    prevalence: Prevalence = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure how well the genes predict classes, survival or a number."""
    given: dict[str, Any] = locals() | {"sweep": _numbers(sweep), "probes": probes or []}
    from arrayscore.expression import run

    with progress_bar("Folds") as progress:
        result = run.evaluate(**given, progress=progress)
    conclude(result.answer)
    show(result.summary, result.notes)
    print(f"\nReport: {output / 'report.html'}")


@app.command()
def train(
    matrix: Matrix,
    output: options.ModelOutput,
    labels: Labels = None,
    method: Annotated[str, Option(metavar="NAME", help="Any one of evaluate's.")] = "default",
    topics: Topics = None,
    label_column: LabelColumn = None,
    classes: Classes = None,
    groups: Groups = None,
    batch: Batch = None,
    marker: Marker = None,
    label_type: LabelType = None,
    time: Time = None,
    event: Event = None,
    start: options.Start = None,
    time_unit: options.TimeUnit = None,
    endpoint: options.Endpoint = None,
    event_value: options.EventValue = "",
    censored_value: options.CensoredValue = "",
    adjust: Adjust = "",
    categories: Categories = "",
    unknown: options.Unknown = "",
    sheet: options.Sheet = None,
    genes_in: GenesIn = None,
    probes: Probes = None,
    shared_with: SharedWith = None,
    ranks: Ranks = False,
    genes: GeneCount = None,
    adapt_to: Annotated[
        Path | None,
        Option(
            metavar="MATRIX", help="Make the model for this cohort, from its unlabelled values."
        ),
    ] = None,
    sensitivity: Sensitivity = None,
    seed: options.Seed = 0,
) -> None:
    """Train a model on every labelled sample, and save it."""
    given: dict[str, Any] = locals() | {"probes": probes or []}
    from arrayscore.expression import run

    result = run.train(**given)
    conclude(result.answer)
    show(result.summary, result.notes)
    print(f"\nModel: {output}")


@app.command()
def predict(
    matrix: Matrix,
    model: Annotated[Path, Option(metavar="FILE", help="A model from 'expression train'.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv", help="Table to write.")],
    probes: Probes = None,
    confidence: Confidence = 0.8,
    prevalence: Prevalence = None,
    sheet: options.Sheet = None,
    genes_in: GenesIn = None,
    clinical: Annotated[
        Path | None, Option(metavar="FILE", help="The columns of a model trained with --adjust.")
    ] = None,
    unknown: options.Unknown = "",
) -> None:
    """Give new samples their class, risk or number, referring the doubtful and the unfamiliar.

    Exit status: 0 done, 1 some samples got no answer, 2 bad input.
    """
    given: dict[str, Any] = locals() | {"probes": probes or []}
    from arrayscore.expression import run

    result = run.predict(**given)
    conclude(result.answer)
    show(result.summary, result.notes)
    print(f"\nPredictions: {output}")
    answers = result.table["risk" if "risk" in result.table else "prediction"]
    raise typer.Exit(int(answers.isna().any()))


def _numbers(text: str | None) -> list[int]:
    numbers: set[int] = set()
    for part in text.split(",") if text else []:
        match = re.fullmatch(r"(\d{1,4})(?:(?:-|\.\.|:)(\d{1,4}))?", part.strip())
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(Problem.UNREADABLE_SWEEP, text=part)
        numbers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(numbers)
