"""What a new run inherits from a study, and what it changes there."""

from collections.abc import Sequence
from dataclasses import replace

from arrayscore.tissue.study.store import SpotFile, Study

SAME_SCALE = 0.1


def inherit(study: Study, files: Sequence[SpotFile]) -> list[SpotFile]:
    """Keep a file's block if none is given, and a folder's scale if it is only nudged.

    Each added file moves a scale that is worked out from the spots' diameter, which would
    otherwise have the whole folder analysed again.
    """
    blocks = {spot["path"]: spot["block"] for spot in study.spots()}
    settled = []
    for file in files:
        mpp = file.mpp
        if mpp and file.spot_diameter_mm:
            earlier = study.earlier_mpp(file.path.parent, file.spot_diameter_mm) or mpp
            mpp = earlier if abs(mpp / earlier - 1) < SAME_SCALE else mpp
        block = blocks.get(study.relative(file.path)) if file.block is None else file.block
        settled.append(replace(file, mpp=mpp, block=block))
    return settled


def changes(study: Study, files: Sequence[SpotFile]) -> list[str]:
    """Say which settings of existing rows these files will alter."""
    before = {spot["path"]: spot for spot in study.spots()}
    pairs = [
        (before[path], file) for file in files if (path := study.relative(file.path)) in before
    ]
    return [
        f"{count} spot(s) had another {words} in an earlier run; this run's replaces it"
        for name, words in (("marker", "marker"), ("block", "block"), ("mpp", "pixel size"))
        if (count := sum(spot[name] not in (None, getattr(file, name)) for spot, file in pairs))
    ]
