"""Reports made of headline figures, prose, tables and charts."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.files.messages import Problem
from arrayscore.files.page import write_page
from arrayscore.files.rows import plain

PAGE, FIGURES = "report.html", "figures"
CREATOR = "arrayscore figure"
COLOURS = ["#27567f", "#d9822b", "#3a8f6b", "#b8434e", "#7d62a8"]
COLOURS += ["#8a6a4f", "#cf77b0", "#6b7785", "#a3a32e", "#3aa6b9"]
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "font.size": 9.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "arrayscore",
    "text.parse_math": False,  # users' text stays text
}


@dataclass(frozen=True)
class Chart:
    """A picture, and what it shows in words."""

    title: str
    svg: bytes
    pdf: bytes | None = None  # for a figure that is meant for a paper

    @property
    def source(self) -> str:
        """The picture as a page embeds it."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Link:
    """A sentence that ends in the name of a file beside the report."""

    text: str
    file: str


@dataclass
class Chapter:
    """A heading over a paragraph, then any tables, charts and lists of notes."""

    title: str
    text: str = ""
    items: list[pd.DataFrame | Chart | Link | Sequence[str]] = field(default_factory=list)


def chart(
    title: str,
    draw: Callable[[Any], Any],
    size: tuple[float, float] = (5.6, 3.6),
    *,
    for_paper: bool = False,
) -> Chart:
    """Call ``draw`` on fresh axes, and return the picture. One for a paper is a PDF too."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    style: Any = {**_STYLE, "axes.prop_cycle": cycler(color=COLOURS)}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        warnings.filterwarnings("ignore", "constrained_layout")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.add_subplot(title=textwrap.fill(title, int(11 * size[0]))))
        buffer = io.BytesIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": CREATOR})
        if not for_paper:
            return Chart(title, buffer.getvalue())
        pdf = io.BytesIO()
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": CREATOR})
    return Chart(title, buffer.getvalue(), pdf.getvalue())


def count_chart(title: str, counts: pd.DataFrame) -> Chart:
    """Draw a confusion matrix or contingency table, shaded by each row's shares."""
    shares = counts.div(counts.sum(axis=1) + 1e-9, axis=0).to_numpy()

    def draw(axes: Any) -> None:
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolor="white")
        for row, values in enumerate(counts.to_numpy()):
            for column, value in enumerate(values):
                colour = "white" if shares[row, column] > 0.55 else "black"
                text = f"{round(value, 1):g}"
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        for axis, index in ((axes.xaxis, counts.columns), (axes.yaxis, counts.index)):
            axis.set_ticks([k + 0.5 for k in range(len(index))], short_names(index))
            axis.set_label_text(index.name)
        if sum(len(str(name)) for name in counts.columns) > 30:
            axes.tick_params(axis="x", labelrotation=45)
        axes.invert_yaxis()

    side = max(3.6, 0.45 * max(counts.shape) + 1)
    return chart(title, draw, (side + 0.8, side))


def confusion_chart(
    title: str, predictions: pd.DataFrame, classes: list[str], repeats: int
) -> Chart:
    """Draw each ``label`` against its ``prediction``, in cases per repeat."""
    counts = pd.crosstab(predictions.label, predictions.prediction) / repeats
    counts = counts.reindex(index=classes, columns=classes, fill_value=0)
    return count_chart(title, counts.rename_axis(index="True", columns="Predicted"))


def percent(value: float) -> str:
    """Write a share as a percentage; nothing if it is unknown."""
    return "" if pd.isna(value) else f"{100 * value:.1f}%"


def p_value(value: float) -> str:
    """Write a p-value."""
    return "not defined" if pd.isna(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_is(value: float) -> str:
    """Write a p-value within a sentence."""
    return f"p {'= ' * bool(value >= 0.001)}{p_value(value)}"


def short_names(names: Iterable[Any], most: int = 24) -> list[str]:
    """Shorten names for an axis or a legend, keeping them distinct."""
    texts = [str(name).lstrip("_") for name in names]  # matplotlib hides labels that start so
    half = most // 2
    short = [t if len(t) <= most else f"{t[:half]}…{t[-half:]}" for t in texts]
    return [f"{t} ({k + 1})" if short.count(t) > 1 else t for k, t in enumerate(short)]


@dataclass(frozen=True)
class Report:
    """``kind`` names the command. ``answer`` is its opening, and ``headline`` its main figures."""

    kind: str
    title: str
    subtitle: str
    answer: list[str]
    headline: dict[str, str]
    sections: Sequence[Chapter]


def require_own_folder(folder: Path, kind: str, table: str) -> None:
    """Refuse a folder that holds another command's report, or another program's.

    Reports of release 0.1 do not name their command, and are known by its main ``table``.
    """
    if folder.is_file() or (folder / "study.sqlite").exists():
        raise InputError(Problem.OUTPUT_IS_NO_FOLDER, path=folder)
    if (page := folder / PAGE).is_file():
        head = page.read_bytes()[:3000].decode(errors="replace")
        named = re.search(r'<meta name="report" content="([^"]*)"', head)
        if named[1] != kind if named else not ("arrayscore" in head and (folder / table).exists()):
            raise InputError(Problem.OUTPUT_IS_ANOTHER_REPORT, path=page)


def write_report(folder: Path, report: Report) -> None:
    """Write one self-contained page, and each of its charts as a file."""
    charts = [item for own in report.sections for item in own.items if isinstance(item, Chart)]
    write_figures(folder, charts)
    stems = {
        figure: f"{FIGURES}/{_stem(number, figure)}" for number, figure in enumerate(charts, 1)
    }
    template = Path(__file__).with_name("templates") / "sections.html"
    write_page(folder / PAGE, template, stems=stems, **vars(report))


def write_figures(folder: Path, charts: Sequence[Chart]) -> None:
    """Write charts as SVG, and those for a paper as PDF too, in place of an earlier run's."""
    files = {}
    for number, figure in enumerate(charts, 1):
        stem = _stem(number, figure)
        files[f"{stem}.svg"] = figure.svg
        if figure.pdf:
            files[f"{stem}.pdf"] = figure.pdf
    for old in (folder / FIGURES).glob("[0-9][0-9]*-*.*"):
        is_stale = old.suffix in (".svg", ".pdf") and old.name not in files
        if is_stale and CREATOR.encode() in old.read_bytes():
            old.unlink()
    for name, content in files.items():
        write_atomically(folder / FIGURES / name, content)


def _stem(number: int, figure: Chart) -> str:
    return f"{number:02}-{plain(figure.title)[:60].replace('_', '-')}"
