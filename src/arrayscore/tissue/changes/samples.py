"""The spots for blind reading, which are drawn once and then stay the same for every reader."""

import hashlib
from collections.abc import Iterable

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice, Problem
from arrayscore.tissue.inputs.marker_options import choose_marker
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.records import Sample
from arrayscore.tissue.study.samples import validation_name

REFERRED = "referred"
AT_RANDOM = "random sample"
USUAL_SIZE = 40  # of a validation sample
USUAL_UNREFERRED = 50  # beside the referred spots, where no validation sample was drawn


def propose_sample(live: LiveStudy, sitting: Sitting, marker_name: str | None, size: int) -> Change:
    """Propose a marker's validation sample: ``size`` of its spots, each as likely as any other.

    The lots depend on the images alone, so drawing again cannot give a luckier sample, and a
    larger sample holds a smaller one.
    """
    if size < 1:
        raise InputError(Problem.EMPTY_SAMPLE)
    with live.draft() as draft:
        key, _ = choose_marker(live.results.slides, marker_name, None)
        label = live.results.contents.marker(key).label
        spots = [result for result in live.results.spots.values() if result.marker.key == key]
        by_lot = _shuffled(filter(can_be_sampled, spots), "validation")
        ids = tuple(dict.fromkeys(result.spot.original_id for result in by_lot))
        if not ids:
            raise InputError(Problem.NOTHING_TO_SAMPLE, marker=label or "The stain")
        sample = Sample(drawn=ids[:size], passed_over=ids[size:])
        draft.samples.save(validation_name(key), sample)
        count = len(sample.drawn)
        notice = Message(
            Notice.SAMPLE_DRAWN, marker=label or "The stain", count=count, total=len(ids)
        )
        details = {"marker": label, "spots": count}
        event = NewEvent(sitting=sitting, kind=Kind.SAMPLE, details=details)
        return propose(live, draft, event, [notice])


def can_be_sampled(result: SpotResult) -> bool:
    """Say whether a spot is one of those that a validation speaks of. A control is not."""
    return _has_tissue(result) and result.place.core.role != "control"


def validation_sample(live: LiveStudy) -> list[int]:
    """Return the ids of the spots in the markers' validation samples, shuffled within each."""
    spot_ids = []
    for key in dict.fromkeys(marker.key for marker in live.results.markers.values()):
        drawn = set(live.study.samples.of_marker(key).drawn)
        members = [
            result
            for result in live.results.spots.values()
            if result.spot.original_id in drawn and result.marker.key == key and _has_tissue(result)
        ]
        spot_ids += [result.spot.id for result in _shuffled(members, "order")]
    return spot_ids


def blind_sample(live: LiveStudy, size: int | None = None) -> dict[int, str]:
    """Return the ids of the spots to read, shuffled, each with why it is among them.

    Without ``size`` they are the validation samples, if one was drawn. Otherwise they are all that
    the machine refers, and ``size`` of the rest; spots measured since join at the same rate.
    """
    live.sync()
    live.catch_up()
    if size is None:
        if spot_ids := validation_sample(live):
            return dict.fromkeys(spot_ids, AT_RANDOM)
        size = USUAL_UNREFERRED
    readable = [result for result in live.results.spots.values() if _has_tissue(result)]
    name = f"blind {size}"
    with live.study.transaction():
        sample = _extended(live.study.samples.get(name), readable, size)
        live.study.samples.save(name, sample)
    reasons = dict.fromkeys(sample.referred, REFERRED) | dict.fromkeys(sample.drawn, AT_RANDOM)
    return {
        result.spot.id: reasons[result.spot.original_id]
        for result in _shuffled(readable, "order")
        if result.spot.original_id in reasons
    }


def _has_tissue(result: SpotResult) -> bool:
    return result.spot.measured and result.machine.answer.status != "missing"


def _extended(sample: Sample, readable: Iterable[SpotResult], size: int) -> Sample:
    known = {*sample.referred, *sample.drawn, *sample.passed_over}
    referred = []
    others = []
    for result in _shuffled(readable, "sample"):
        if result.spot.original_id in known:
            continue
        if result.machine.answer.refer:
            referred.append(result.spot.original_id)
        else:
            others.append(result.spot.original_id)
    count = size
    if earlier := len(sample.drawn) + len(sample.passed_over):
        count = min(size, round(len(others) * len(sample.drawn) / earlier))
    return Sample(
        referred=(*sample.referred, *referred),
        drawn=(*sample.drawn, *others[:count]),
        passed_over=(*sample.passed_over, *others[count:]),
    )


def _shuffled(results: Iterable[SpotResult], purpose: str) -> list[SpotResult]:
    """The order depends on the images alone, and is another for each ``purpose``."""

    def lot(result: SpotResult) -> tuple[bytes, int]:
        text = f"{purpose} {result.spot.identity}"
        return hashlib.sha256(text.encode()).digest(), result.spot.id

    return sorted(results, key=lot)
