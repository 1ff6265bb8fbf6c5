"""What a viewer is told of a slide or a spot, and the tiles that it then asks for."""

import hashlib
import threading
from weakref import WeakKeyDictionary

from arrayscore.app.messages import Problem
from arrayscore.app.open_studies import OpenStudy
from arrayscore.errors import Code, InputError
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.images.slide import Box, Image
from arrayscore.tissue.images.tiles import TILE_PX, OpenScans, ScanFile, level_count
from arrayscore.tissue.measure.pictures import VIEW
from arrayscore.tissue.study.folder import picture_stem, slide_picture
from arrayscore.tissue.study.records import Spot, StoredSlide

TILES = "viewer/tiles"


class ImageProblem(Code):
    """Why an image is not described."""

    NO_PICTURE = "This spot's file cannot be read, and the study has no picture of it"


class StudyImages:
    """One study's images. None of them tells of an answer or a patient.

    A tile is asked for by a name that was given out with its image. So it needs no turn at the
    study, and no request can name a path.
    """

    def __init__(self) -> None:
        self.scans = OpenScans()
        self._offered: dict[str, tuple[ScanFile, int]] = {}

    def of_slide(self, study: OpenStudy, slide_id: int) -> Json:
        """Describe a whole slide, with the places of its spots."""
        with study.turn() as live:
            slide = live.results.slides.get(slide_id) or live.study.slides.every().get(slide_id)
            spots = [result.spot for result in live.results.spots.values()]
        if not slide:
            raise InputError(Problem.NO_SUCH_SLIDE)
        if not slide.bounds:
            raise InputError(Problem.NO_SLIDE_TO_SHOW)
        places = [_place(spot) for spot in spots if spot.slide_id == slide_id and spot.position]
        return self._whole_slide(slide) | {"spots": places}

    def of_spot(self, study: OpenStudy, spot_id: int) -> Json:
        """Describe the image that holds a spot, with the spot's ``box`` and ``outline`` on it."""
        with study.turn() as live:
            result = live.spot(spot_id)
            slide = live.results.slides[result.spot.slide_id]
        spot = result.spot
        if spot.box and slide.bounds:
            image = self._whole_slide(slide)
            image |= {"box": spot.box, "outline": spot.outline, "slide_id": slide.id}
        else:
            image = self._spot_file(spot, result.measured.size_um)
        if spot.measured:
            address = picture_stem(spot.id, spot.run_id) + VIEW
            image["pictures"].append({"address": address, "box": image["box"]})
        return image

    def tile(self, name: str, level: int, column: int, row: int) -> Image | None:
        """Return a tile, or None if the pixels that were scored cannot be read."""
        if name not in self._offered:
            return None
        file, levels = self._offered[name]
        if level >= levels:
            return None
        try:
            return self.scans.tile(file, level, column, row)
        except InputError:
            return None

    def _whole_slide(self, slide: StoredSlide) -> Json:
        assert slide.fingerprint and slide.bounds
        file = ScanFile(path=slide.path, fingerprint=slide.fingerprint, stamp=slide.stamp)
        image = self._image(file, slide.bounds, slide.settings.mpp)
        address = f"{slide_picture(slide.id)}?{image['name']}"
        image["pictures"].append({"address": address, "box": slide.bounds})
        return image

    def _spot_file(self, spot: Spot, size_um: tuple[float, float] | None) -> Json:
        file = ScanFile(path=spot.path, fingerprint=spot.fingerprint)
        if size_um and spot.run.mpp:
            width, height = (round(um / spot.run.mpp) for um in size_um)
        else:
            try:
                width, height = self.scans.size(file)
            except InputError as error:  # it names the file, which a blind reader may not know
                raise InputError(ImageProblem.NO_PICTURE) from error
        box = (0, 0, width, height)
        return self._image(file, box, spot.run.mpp) | {"box": box}

    def _image(self, file: ScanFile, bounds: Box, mpp: float | None) -> Json:
        name = hashlib.sha256(repr(file).encode()).hexdigest()[:24]
        levels = level_count(bounds)
        self._offered[name] = file, levels
        tiles = None
        if file.path.is_file():
            tiles = {"address": f"{TILES}/{name}", "side": TILE_PX, "levels": levels}
        return {"name": name, "bounds": bounds, "mpp": mpp, "tiles": tiles, "pictures": []}


def _place(spot: Spot) -> Json:
    assert spot.position
    return {
        "id": spot.id,
        "name": spot.name,
        "x": spot.position.x,
        "y": spot.position.y,
        "diameter": spot.position.diameter,
        "present": spot.present,
    }


_images: WeakKeyDictionary[OpenStudy, StudyImages] = WeakKeyDictionary()
_images_lock = threading.Lock()


def images_of(study: OpenStudy) -> StudyImages:
    """Return a study's images. Their files are closed with the study."""
    with _images_lock:
        if study not in _images:
            _images[study] = StudyImages()
            study.cleanup.callback(_images[study].scans.close)
        return _images[study]
