"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder to write.")]
ModelOutput = Annotated[
    Path, Option("--output", "-o", metavar="MODEL", help="Model file to write.")
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to use; all cores by default.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, not on this machine.")
]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, metavar="N", help="Seed of all random choices.")]
Folds = Annotated[int, Option(min=2, max=10_000, metavar="N", help="Cross-validation folds.")]
Repeats = Annotated[int, Option(min=1, max=1000, metavar="N", help="Repeats with other folds.")]
Study = Annotated[Path, Argument(metavar="STUDY", help="A study folder.")]
Marker = Annotated[
    str | None, Option(metavar="NAME", help="Such as ER, PR, HER2, Ki-67 or CD8; or your own.")
]
Mpp = Annotated[
    float | None, Option(metavar="X", help="Pixel size in µm; by default what the file records.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")]
Slide = Annotated[str | None, Option(metavar="NAME", help="Only this slide, or folder of spots.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only say what would change, and for whom.")]
Author = Annotated[
    str | None, Option(metavar="NAME", help="Who the history names; your login name by default.")
]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="A free one by default.")]
Browser = Annotated[bool, Option(help="Open a browser.")]

# Follow-up in a clinical sheet
Start = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Dates on which follow-up began, if --time has dates."),
]
Endpoint = Annotated[
    str | None, Option(metavar="NAME", help="For the figures, such as 'Overall survival'.")
]
TimeUnit = Annotated[
    str | None,
    Option(metavar="UNIT", help="days, weeks, months or years; by default the heading's."),
]
EventValue = Annotated[str, Option(metavar="a,b", help="The values that mean an event.")]
CensoredValue = Annotated[
    str, Option(metavar="a,b", help="The values that mean none; 'blank' is an empty cell.")
]
Unknown = Annotated[
    str, Option(metavar="COLUMN=CODE,…", help="Codes for unknown; COLUMN=none if it has none.")
]
Groups = Annotated[str, Option(metavar="a,b", help="Columns whose numbers name groups.")]
