"""Packing a study's report, with all that it shows and links to, as one zip."""

import os
import shutil
import zipfile
from pathlib import Path

from arrayscore.files.atomic import replacing
from arrayscore.files.report import FIGURES
from arrayscore.tissue.measure.pictures import ENDINGS, OVERLAY, PIXELS
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.folder import OUTPUTS, PICTURES, STORE, picture_stem, slide_picture


def copy_study(folder: Path, copy: Path) -> None:
    """Copy what a report is written from, so that writing it leaves the study itself untouched."""
    (copy / PICTURES).mkdir(parents=True)
    shutil.copyfile(folder / STORE, copy / STORE)
    for picture in (folder / PICTURES).glob("*"):
        if picture.suffix == OVERLAY:
            continue
        try:
            os.link(picture, copy / PICTURES / picture.name)
        except OSError:  # it is on another disk
            shutil.copyfile(picture, copy / PICTURES / picture.name)


def pack_report(folder: Path, results: Results, output: Path) -> None:
    """Write the zip, from outputs that are up to date."""
    with replacing(output) as file, zipfile.ZipFile(file, "w") as archive:
        for path in _report_files(folder, results):
            packing = zipfile.ZIP_STORED if path.suffix == ".jpg" else zipfile.ZIP_DEFLATED
            archive.write(path, Path(output.stem) / path.relative_to(folder), packing)


def _report_files(folder: Path, results: Results) -> list[Path]:
    names = list(OUTPUTS)
    for result in results.spots.values():
        stem = picture_stem(result.spot.id, result.spot.run_id)
        names += [stem + ending for ending in (*ENDINGS, PIXELS)]
    for slide in results.slides.values():
        names.append(slide_picture(slide.id))
        names += [slide_picture(slide.id, fit, slide.fit.pictures) for fit in slide.fit.candidates]
    paths = [folder / name for name in names]
    paths += sorted((folder / FIGURES).glob("*.svg"))
    return [path for path in paths if path.is_file()]
