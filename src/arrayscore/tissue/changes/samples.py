"""The spots for blind reading, which are drawn once and then stay the same for every reader."""

import hashlib
from collections.abc import Iterable

from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.study.samples import Sample

REFERRED = "referred"
AT_RANDOM = "random sample"


def blind_sample(live: LiveStudy, size: int) -> dict[int, str]:
    """Return the ids of the spots to read, shuffled, each with why it is among them.

    They are all that the machine refers, and ``size`` of the rest. Spots that were measured since
    the draw join it at the same rate.
    """
    live.sync()
    live.catch_up()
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
