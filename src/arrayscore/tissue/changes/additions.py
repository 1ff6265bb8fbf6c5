"""Adding a plan's images to a study, with their settings, maps and regions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes import markers
from arrayscore.tissue.changes.maps import GivenMap, assign
from arrayscore.tissue.changes.models import about_model, drop_model, take_model
from arrayscore.tissue.changes.regions import import_regions
from arrayscore.tissue.changes.spots import enter
from arrayscore.tissue.export import wording
from arrayscore.tissue.images.source import LARGEST_SPOT_MM2
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.plan import Plan
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.reasons import Reason
from arrayscore.tissue.study.log import NewEntry
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True, kw_only=True)
class Additions:
    """What adding images did, and what is left to do."""

    entered_ids: list[int]  # every spot of the plan's scans
    spot_ids: list[int]  # those that should have a measurement
    unusable: list[tuple[int, str]]  # the spot of each file that cannot be analysed, and why
    regions: dict[str, list[NewEntry]]  # entries for the log, by the name of their file
    replaced: list[Spot]
    notices: list[str]  # what was read, the plan's own included


def add_images(draft: Study, plan: Plan) -> Additions:
    """Make all of a plan's edits. No image is analysed, and nothing is written to the log."""
    model_notices = _store_options(draft, plan)
    scan_spot_ids, replaced = enter(draft, plan.scans)
    spots = draft.spots.every()
    scan_spots = []
    given_maps = []
    spot_ids = []
    unusable = []
    for scan, ids in zip(plan.scans, scan_spot_ids, strict=True):
        scan_spots.append([spots[spot_id] for spot_id in ids])
        given_maps.append(
            GivenMap(
                spot_id=ids[0],
                array_map=scan.array_map,
                map_file=scan.map_file,
                orientation=scan.options.orientation,
                replaces=scan.options.map.drops_map,
            )
        )
        if scan.problem:
            unusable.append((ids[0], scan.problem))
        else:
            spot_ids += [spot_id for spot_id in ids if spots[spot_id].present]
    _store_slide_thresholds(draft, plan.scans, scan_spots, list(spots.values()))
    map_notices = assign(draft, given_maps)
    regions, region_notices = import_regions(draft, plan.scans, scan_spots)
    return Additions(
        entered_ids=[spot_id for ids in scan_spot_ids for spot_id in ids],
        spot_ids=spot_ids,
        unusable=unusable,
        regions=regions,
        replaced=replaced,
        notices=[*plan.notices, *model_notices, *map_notices, *region_notices],
    )


def remarks(results: Results, plan: Plan, additions: Additions) -> list[str]:
    """Return what is worth knowing about the whole study once the additions are analysed."""
    notices: list[str] = []
    if changed := _changed_files(results, plan, additions):
        notices.append(Message(Notice.IMAGES_CHANGED, count=len(changed)))
    if results.stranded:
        notices.append(wording.stranded(results.stranded))
    for marker in plan.markers:
        notices += markers.cutoffs_in_use(results.contents.marker(marker))
    notices += _about_slides(results, Notice.STAIN_WARNING, results.warnings)
    notices += _about_slides(results, Notice.BATCH_WARNING, results.batch_doubts)
    for slide_id, comparison in results.batches.items():
        if comparison.may_differ and not results.contents.is_strength_settled(slide_id):
            name = results.slide_names[slide_id]
            notices.append(Message(Notice.BATCH_MAY_DIFFER, slide=name, ratio=comparison.patients))
    notices += _about_slides(results, Notice.SCALE_WARNING, results.scales)
    for slide_id, count in red_spots(results).items():
        notices.append(Message(Notice.LOOKS_RED, slide=results.slide_names[slide_id], count=count))
    stains_apart = [slide_id for slide_id, name in results.marker_names.items() if name]
    if any(results.markers[slide_id].key is None for slide_id in stains_apart):
        notices.append(Message(Notice.UNNAMED_STAINS))
    for result in results.spots.values():
        is_large = (result.machine.tissue_mm2 or 0) > LARGEST_SPOT_MM2
        if is_large and not result.spot.box and not result.spot.is_specimen:
            notices.append(Message(Notice.SCORED_AS_SPECIMEN, name=result.spot.path.name))
    if results.prefixes:
        notices.append(Message(Notice.IDS_RESTART))
    paths = {result.spot.path for result in results.spots.values()}
    if gone := sorted(path for path in paths if not path.exists()):
        notices.append(Message(Notice.IMAGES_GONE, count=len(gone), path=gone[0]))
    return notices


def red_spots(results: Results) -> Counter[int]:
    """Count, by slide, the spots that look red although DAB was expected."""
    red = [result for result in results.spots.values() if result.machine.looks_red]
    return Counter(result.spot.slide_id for result in red)


def _store_options(draft: Study, plan: Plan) -> list[Message]:
    """Store the options that belong to a marker, or to the whole study. Returns notices."""
    notices = []
    if plan.model:
        notices += take_model(draft, plan.model, plan.markers)
    elif plan.options.model:
        notices += drop_model(draft, plan.markers)
    given = dict.fromkeys((scan.settings.marker, scan.options.marker) for scan in plan.scans)
    for marker, marker_options in given:
        markers.set_marker_options(draft, marker, marker_options)
    options = plan.options
    if options.cutoff is not None:
        notices += markers.set_cutoff(draft, plan.markers[0], options.cutoff)
    if options.combine:
        markers.set_combination(draft, options.combine)
    if plan.model:
        notices += about_model(draft, plan.model)
    return notices


def _store_slide_thresholds(
    draft: Study, scans: Sequence[Scan], scan_spots: Sequence[list[Spot]], spots: Sequence[Spot]
) -> None:
    """Store the thresholds of a manifest's rows, unless they would reach other files too."""
    slide_scans = defaultdict(list)
    for scan, spots_of_scan in zip(scans, scan_spots, strict=True):
        if scan.options.slide_thresholds is not None:
            slide_scans[spots_of_scan[0].slide_id].append(scan)
    for slide_id, listed in slide_scans.items():
        first = listed[0]
        densities = first.options.slide_thresholds or ()
        others = {scan.path for scan in listed if scan.options.slide_thresholds != densities}
        marker = first.settings.marker
        before = markers.thresholds_of(draft, marker, slide_id)
        markers.set_densities(draft, marker, slide_id, densities)
        if markers.thresholds_of(draft, marker, slide_id) != before:
            sharing = [spot for spot in spots if spot.current and spot.slide_id == slide_id]
            others |= {spot.path for spot in sharing} - {scan.path for scan in listed}
        if others:
            raise InputError(
                Problem.THRESHOLDS_IN_ONE_FOLDER,
                folder=first.path.parent,
                first=first.path.name,
                second=min(others).name,
            )


def _about_slides(results: Results, code: Notice, reasons: Mapping[int, Reason]) -> list[Message]:
    return [
        Message(code, slide=results.slide_names[slide_id], words=wording.words(reason))
        for slide_id, reason in reasons.items()
    ]


def _changed_files(results: Results, plan: Plan, additions: Additions) -> set[Path]:
    """Return the files whose old results have left the tables, since their pixels are others."""
    fingerprints = {scan.fingerprint for scan in plan.scans}
    return {
        spot.path
        for spot in additions.replaced
        if spot.fingerprint not in fingerprints and not results.heirs[spot.id]
    }
