"""Looking at one file as a slide: its fingerprint, its overview, and a scan for each array."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from arrayscore.errors import InputError
from arrayscore.tissue.images.pixel_size import check_diameter
from arrayscore.tissue.images.read import picture_size, recorded_mpp
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.slide import is_scanners, read_overview, slide_fingerprint
from arrayscore.tissue.inputs.array_choice import ChosenArray, NoGridError, SlideArrays
from arrayscore.tissue.inputs.inventory import StoredImage, overview_digest, recalled
from arrayscore.tissue.inputs.messages import Problem
from arrayscore.tissue.inputs.scans import Scan, WholeSlide
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.study.records import Settings

MIN_SPOT_UM = 150.0  # a grid of narrower spots is not believed
SMALLEST_ARRAY_UM = 800.0  # no grid is sought on a narrower image
SMALLEST_ARRAY_PIXELS = 2000  # the same, where the pixel size is not known


def could_be_slide(path: Path, mpp: float | None) -> bool:
    """Say, from its header, whether a file is large enough to hold several spots."""
    if is_scanners(path):
        return True
    try:
        width, height, tiled = picture_size(path)
        mpp = mpp or recorded_mpp(path)
    except InputError:
        return False  # it fails later, as a spot
    if not mpp or not MIN_MPP <= mpp <= MAX_MPP:
        return tiled or max(width, height) > SMALLEST_ARRAY_PIXELS
    return max(width, height) * mpp > SMALLEST_ARRAY_UM


def are_too_small(diameter: float, mpp: float | None) -> bool:
    """Say whether discs of so many pixels are glands or cells, and no spots."""
    return bool(mpp and mpp >= MIN_MPP and diameter * mpp < MIN_SPOT_UM)


def survey_slide(rows: Sequence[Scan], similar: Sequence[StoredImage]) -> list[Scan]:
    """Return a scan for each array that one file's rows mean, or one that lacks its scale.

    ``similar`` are the study's slides of the file's size or from its path.
    """
    path = rows[0].path
    stamp = stamp_of(path)
    digest = known_fingerprint(path, similar) or slide_fingerprint(path)
    pixels, _, opened = read_overview(path)
    overview = jpeg(pixels)
    stored = _stored_arrays(path, digest, overview_digest(overview), similar)
    arrays = SlideArrays(path, pixels, opened.bounds, stored)
    chosen = arrays.choose([row.options for row in rows])
    untouched_ids = frozenset(image.slide.id for image in arrays.untouched(chosen))
    arrays_left_out = arrays.left_out(chosen)
    of_this_file = list(stored.values())
    from_its_path = [image for image in similar if image.path == path and not image.removed]

    scans = []
    for array in chosen:
        scan = next(row for row in rows if row.options is array.options)
        before = array.before
        settings = scan.settings
        if before:
            settings = recalled(settings, before.slide.settings, with_scale=True)
        elif of_this_file:  # another array of one slide has its stain and scale
            settings = recalled(settings, _without_block(of_this_file[0]), with_scale=True)
        elif from_its_path and (array.area or from_its_path[0].slide.area):
            # The slide may have been scanned the other way round, so its arrays are told anew.
            settings = recalled(settings, _without_block(from_its_path[0]), with_scale=False)
        elif from_its_path:  # a new scan under an old name keeps its marker, block and map
            before = from_its_path[0]
            settings = recalled(settings, before.slide.settings, with_scale=False)
        mpp = _mpp(array, settings.mpp or opened.mpp, path)
        try:
            settings = replace(settings, mpp=checked_mpp(mpp, path))
        except InputError as error:
            return [replace(scan, settings=settings, problem=error.message, lacks_scale=True)]

        same = stored.get(array.number)
        slide = WholeSlide(
            stamp=stamp,
            bounds=opened.bounds,
            overview=overview,
            array=array.number,
            area=array.area,
            positions=array.positions,
            cases=array.cases,
            recorded_mpp=opened.mpp,
            edited_slide_id=same.slide.id if same and same.fingerprint != digest else None,
            untouched_ids=untouched_ids,
            arrays_left_out=arrays_left_out,
        )
        scans.append(
            replace(scan, fingerprint=digest, settings=settings, slide=slide, before=before)
        )
    return scans


def stamp_of(path: Path) -> str:
    """Return what changes when a file is written."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def known_fingerprint(path: Path, slides: Sequence[StoredImage]) -> str | None:
    """Spare reading gigabytes again while the file's size and time are the same."""
    for image in slides:
        if image.path == path and path.exists() and image.slide.stamp == stamp_of(path):
            return image.fingerprint
    return None


def checked_mpp(mpp: float | None, path: Path) -> float:
    """Return a pixel size as it is stored, refusing one that is missing or not credible."""
    return float(f"{check_mpp(mpp, path.name):.5g}")


def _without_block(image: StoredImage) -> Settings:
    return replace(image.slide.settings, block=None)


def _mpp(array: ChosenArray, mpp: float | None, path: Path) -> float | None:
    diameter = median(position.diameter for position in array.positions if position.present)
    if diameter_mm := array.options.settings.spot_diameter_mm:
        mpp = float(f"{1000 * check_diameter(diameter_mm) / diameter:.3g}")
    is_given = array.options.grid or array.options.layout.positions
    if mpp and are_too_small(diameter, mpp) and not is_given:
        raise NoGridError(Problem.SPOTS_TOO_SMALL, name=path.name, width=diameter * mpp)
    return mpp


def _stored_arrays(
    path: Path, digest: str, look: str, similar: Sequence[StoredImage]
) -> dict[int, StoredImage]:
    """Find the study's arrays with these bytes, or at this path and with this look, by number."""
    current = [image for image in similar if image.path == path and not image.removed]
    same = [
        image for image in current if image.fingerprint == digest or image.overview_digest == look
    ]
    others = [image for image in similar if image.fingerprint == digest]
    if current and not same:  # what was removed does not return in place of another slide
        others = [image for image in others if not image.removed]
    same += [image for image in others if image.path == path and image.removed]
    elsewhere = [image for image in others if image.path != path]
    if same:  # the file has moved, and only some of its arrays were scored since
        same += [image for image in elsewhere if not image.path.exists()]
    else:
        same = [image for image in elsewhere if image.path == elsewhere[0].path]
    arrays: dict[int, StoredImage] = {}
    for image in same:
        arrays.setdefault(image.slide.array, image)
    return arrays
