"""Writing a pack: one zip, with a page and its pictures."""

import secrets
import zipfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.atomic import replacing, require_writable
from arrayscore.files.page import render_page
from arrayscore.files.rows import listing
from arrayscore.tissue.changes.effects import full_name
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.outputs import overlay_of
from arrayscore.tissue.export.looks import legend
from arrayscore.tissue.export.report import TEMPLATE as REPORT_TEMPLATE
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.images.tiles import ScanFile
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.packs import cards
from arrayscore.tissue.packs.choice import Choice, choose_spots
from arrayscore.tissue.packs.messages import Notice, Problem
from arrayscore.tissue.packs.records import PackedSpot, PackRecord, keep_record
from arrayscore.tissue.score.classes import NO_EPITHELIUM
from arrayscore.tissue.study.log import Sitting

PAGE = "Open to score.html"
TEMPLATE = Path(__file__).with_name("templates") / "pack.html"
_SHARED_MODULES = ("shared/dom.js", "shared/stage.js", "shared/words.js")

Turn = Callable[[], AbstractContextManager[LiveStudy]]  # gives the study for a moment
Progress = Callable[[int, int], None]  # spots done, and spots in all


@dataclass(frozen=True, kw_only=True)
class WrittenPack:
    """A pack's file and its size, how many spots it holds, and notes on any that were left out."""

    path: Path
    megabytes: float
    spots: int
    notes: list[Message]


@dataclass(frozen=True, kw_only=True)
class _Snapshot:
    """All that is needed of one spot, taken at one moment so that its parts agree."""

    packed: PackedSpot
    scan: ScanFile
    source: Source
    marker: Json
    answer: Json | None
    overlay: bytes | None


def write_zip(
    turn: Turn, output: Path, sitting: Sitting, choice: Choice, progress: Progress
) -> WrittenPack:
    """Write a pack and its record. No picture is read during a turn, so others can work on."""
    if output.suffix.lower() != ".zip":
        raise InputError(Problem.NOT_A_ZIP, path=output)
    require_writable(output)
    with turn() as live:
        spot_ids, notes = choose_spots(live, choice, blind=sitting.blind)
        colours = {} if sitting.blind else legend(live.results)

    packed = []
    specimens = []
    progress(0, len(spot_ids))
    with replacing(output) as file, zipfile.ZipFile(file, "w") as archive:
        pack = _Pack(archive, sitting)
        for done, spot_id in enumerate(spot_ids, start=1):
            with turn() as live:
                snapshot = _snapshot(live, spot_id, blind=sitting.blind)
            snapshot.scan.present_stamp()  # refuses other pixels than those that were scored
            if snapshot.source.is_specimen():
                specimens.append(snapshot.packed.name)
            else:
                pack.add_spot(snapshot)
                packed.append(snapshot.packed)
            progress(done, len(spot_ids))
        if specimens:
            notes.append(Message(Notice.SPECIMENS_LEFT_OUT, names=listing(specimens)))
        if not packed:
            raise InputError(notes[-1])
        pack.add_page(colours)
        record = PackRecord(
            id=pack.id,
            sitting=sitting,
            file=output.name,
            written=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            spots=tuple(packed),
        )
        with turn() as live:  # before the zip gets its name, so that no pack lacks a record
            keep_record(live.study, record)
    megabytes = output.stat().st_size / 1e6
    return WrittenPack(path=output, megabytes=megabytes, spots=len(packed), notes=notes)


def _snapshot(live: LiveStudy, spot_id: int, *, blind: bool) -> _Snapshot:
    result = live.spot(spot_id)
    spot = result.spot
    slide = live.results.slides[spot.slide_id]
    # A spot's own marker may list a further scale because of what the machine made of it.
    marker = live.results.markers[spot.slide_id]
    packed = PackedSpot(
        spot_id=spot.id,
        identity=spot.identity,
        name=full_name(result),
        marker=marker.key,
        reading=marker.reading,
        scores=tuple(kind.name for kind in cards.offered_scores(marker)),
        shown=None if blind else cards.shown_answer(result),
    )
    scan = ScanFile(path=spot.path, fingerprint=spot.fingerprint)
    if slide.fingerprint:
        scan = ScanFile(path=slide.path, fingerprint=slide.fingerprint, stamp=slide.stamp)
    return _Snapshot(
        packed=packed,
        scan=scan,
        source=spot.source,
        marker=cards.marker_card(marker),
        answer=None if blind else cards.answer_card(result),
        overlay=None if blind else overlay_of(live, result),
    )


class _Pack:
    """The contents of a zip, as they are added."""

    def __init__(self, archive: zipfile.ZipFile, sitting: Sitting) -> None:
        self.id = secrets.token_hex(16)
        self._archive = archive
        self._sitting = sitting
        self._markers: list[Json] = []
        self._spots: list[Json] = []

    def add_spot(self, snapshot: _Snapshot) -> None:
        # With the id in its folder's name, two packs that are unpacked together cannot mix.
        stem = f"pictures-{self.id[:8]}/{len(self._spots) + 1}"
        source = snapshot.source
        picture, (height, width) = source.read(source.mpp)
        self._archive.writestr(f"{stem}.jpg", jpeg(picture))
        if snapshot.marker not in self._markers:
            self._markers.append(snapshot.marker)
        card = {
            "picture": f"{stem}.jpg",
            "size_um": [round(width * source.mpp, 1), round(height * source.mpp, 1)],
            "marker": self._markers.index(snapshot.marker),
        }
        if snapshot.overlay:
            self._archive.writestr(f"{stem}.svg", snapshot.overlay, zipfile.ZIP_DEFLATED)
            card |= {"overlay": f"{stem}.svg", "answer": snapshot.answer}
        self._spots.append(card)

    def add_page(self, colours: dict[str, str]) -> None:
        own_modules = sorted(TEMPLATE.with_name("pack").glob("*.js"))
        page = render_page(
            TEMPLATE,
            [REPORT_TEMPLATE.parent],
            sitting=self._sitting,
            classes=cards.CLASSES,
            colours=colours,
            modules=[*_SHARED_MODULES, *(f"pack/{path.name}" for path in own_modules)],
            data={
                "id": self.id,
                "reader": self._sitting.reader,
                "blind": self._sitting.blind,
                "without_scores": sorted(NO_EPITHELIUM),
                "markers": self._markers,
                "spots": self._spots,
            },
        )
        self._archive.writestr(PAGE, page, zipfile.ZIP_DEFLATED)
