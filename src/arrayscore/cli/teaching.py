"""``arrayscore tissue mark``, ``spread``, ``calibrate``, ``train`` and ``evaluate``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arrayscore.cli import options
from arrayscore.cli.output import progress_bar, show, show_update

app = typer.Typer()

Labels = Annotated[
    Path, Argument(metavar="LABELS|STUDY", help="A table of labelled images, or a reviewed study.")
]
Marker = Annotated[
    str | None, Option(metavar="NAME", help="The stain; other markers are left out.")
]
Images = Annotated[
    Path | None, Option(metavar="DIR", help="Where the images are, if not beside the table.")
]
Nuclei = Annotated[
    Path | None, Option(metavar="DIR|FILE", help="Marked nuclei, to train the pixel labeller.")
]
MaxEntropy = Annotated[
    float, Option(min=0, metavar="BITS", help="Refer a spot whose class is less certain.")
]
Decision = Annotated[
    str, Option(metavar="median|likeliest", help="Which level a trained Quickscore gives.")
]
Costs = Annotated[Path | None, Option(metavar="FILE", help="The cost of each wrong class.")]


@app.command()
def mark(
    study: options.Study,
    marks: Annotated[
        Path, Argument(metavar="FILE", help="A table of slide, spot, x, y and cell, or GeoJSON.")
    ],
    reader: Annotated[str, Option(metavar="NAME", help="Who made the marks.")],
    slide: Annotated[
        str | None, Option(metavar="NAME", help="The slide or spot file that was marked.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take back the last marks from FILE.")] = False,
    dry_run: options.DryRun = False,
) -> None:
    """Teach the study which cells are tumour, normal, stroma or immune."""
    from arrayscore.tissue.study.log import Sitting
    from arrayscore.tissue.upkeep import mark_cells, undo_marks

    if undo:
        update = undo_marks(study, marks, Sitting(reader), dry_run=dry_run)
        show_update(update, study, dry_run=dry_run, changed="Spots unmarked")
    else:
        update = mark_cells(study, marks, Sitting(reader), slide, dry_run=dry_run)
        show_update(update, study, dry_run=dry_run, changed="Spots marked")


@app.command()
def spread(
    study: options.Study, reader: options.Author = None, dry_run: options.DryRun = False
) -> None:
    """Let the cells marked at the desk teach the other spots."""
    from arrayscore.tissue.upkeep import spread_marks

    show_update(spread_marks(study, reader=reader, dry_run=dry_run), study, dry_run=dry_run)


@app.command()
def calibrate(
    study: options.Study,
    marker: options.Marker = None,
    slide: options.Slide = None,
    reader: options.Author = None,
    dry_run: options.DryRun = False,
) -> None:
    """Fit a marker's thresholds and intervals to the scores that readers gave."""
    from arrayscore.tissue import upkeep

    update = upkeep.calibrate(study, marker, slide, reader=reader, dry_run=dry_run)
    show_update(update, study, dry_run=dry_run)


@app.command()
def train(
    labels: Labels,
    output: options.ModelOutput,
    mpp: options.Mpp = None,
    marker: Marker = None,
    images: Images = None,
    nuclei: Nuclei = None,
    method: Annotated[
        str, Option(metavar="NAME", help="Of classes: default, svm, mlp, glm, lda or a space.")
    ] = "default",
    mapping: Annotated[
        str,
        Option(metavar="NAME", help="Of scores: ep_ or map_ gaussian or linear, mlp, glm, direct."),
    ] = "ep_gaussian",
    measure: Annotated[
        str, Option(metavar="nuclei|pixels", help="What the scores are mapped from.")
    ] = "nuclei",
    missed_tumours: Annotated[
        float | None, Option(metavar="RATE", help="Promise at most this rate, such as 0.05.")
    ] = None,
    score_errors: Annotated[
        float | None, Option(metavar="RATE", help="The same, for scores off by two levels.")
    ] = None,
    decision: Decision = "median",
    max_entropy: MaxEntropy = 0.7,
    costs: Costs = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
) -> None:
    """Keep a study's settings, teaching and labels in one file, for 'score --model'."""
    given = dict(locals())
    from arrayscore.tissue import teach

    with progress_bar("Learning") as progress:
        result = teach.train(**given, progress=progress)
    show(result.tables[0], result.notes)
    print(f"\nModel: {output}")


@app.command()
def evaluate(
    labels: Labels,
    output: options.Folder,
    mpp: options.Mpp = None,
    marker: Marker = None,
    images: Images = None,
    nuclei: Nuclei = None,
    methods: Annotated[
        str | None, Option(metavar="a,b", help="Classifiers; 'spaces' is all seven score spaces.")
    ] = None,
    mappings: Annotated[str | None, Option(metavar="a,b", help="Mappings; all by default.")] = None,
    folds: options.Folds = 10,
    repeats: options.Repeats = 3,
    leave_one_out: Annotated[
        bool, Option("--leave-one-out", help="Test scores on one patient at a time.")
    ] = False,
    curves: Annotated[bool, Option(help="Draw learning curves.")] = True,
    decision: Decision = "median",
    max_entropy: MaxEntropy = 0.7,
    costs: Costs = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure, by patient, how well your labels can be learned."""
    given = dict(locals())
    from arrayscore.tissue import teach

    with progress_bar("Evaluating") as progress:
        result = teach.evaluate(**given, progress=progress)
    for index, table in enumerate(result.tables):
        show(table, [] if index else result.notes)
        print()
    print(f"Report: {output / 'report.html'}")
