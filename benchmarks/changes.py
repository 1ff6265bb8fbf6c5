"""How long a reader waits for a decision, and for a preview, in large studies."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.live import LiveStudy, open_live
from arrayscore.tissue.changes.readings import decide
from arrayscore.tissue.study.folder import STORE
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import NewEntry, Sitting
from benchmarks import data
from benchmarks.cohort import timed, write_copies
from benchmarks.large_studies import large_study, multiply
from benchmarks.measuring import results

READER = Sitting("model")
EARLIER_DECISIONS = 5000


def changes() -> pd.DataFrame:
    """Time decisions on 20,000 positions, and a preview on 1,000 real spots."""
    return results(_decisions() | _preview())


def _decisions() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(large_study() / STORE, name)
        with open_live(name) as live:
            scored = [
                spot_id
                for spot_id, result in live.results.spots.items()
                if result.answer.status == "scored"
            ]
            with live.study.transaction():
                for spot_id in scored[:EARLIER_DECISIONS]:
                    entries = [NewEntry("percent_positive", 20.0, spot_id=spot_id)]
                    live.study.history.add(NewEvent(READER, Kind.DECISION, entries=entries))
            live.sync()
            times = [1000 * timed(_give_percent, live, spot_id)[0] for spot_id in scored[-30:]]
    title = f"A decision on 20,000 positions, after {EARLIER_DECISIONS:,} others"
    return {title: f"{np.median(times):.0f} ms; at worst {max(times):.0f} ms"}


def _give_percent(live: LiveStudy, spot_id: int) -> None:
    decide(live, READER, spot_id, lambda _: [NewEntry("percent_positive", 55.0)], seen=None)


def _preview() -> dict[str, str]:
    rgb = np.ascontiguousarray(next(data.spots("ki67_prostate")).rgb[245:2854, 245:2854])
    with tempfile.TemporaryDirectory() as name:
        study = Path(name) / "study"
        images = write_copies(Path(name) / "in", [rgb], 1)
        score_spots(images, study, mpp=0.23, marker="ki67", workers=1)
        shutil.rmtree(images)
        multiply(study, 1000)
        seconds, _ = timed(lambda: upkeep.rewrite(study, threshold=0.3, dry_run=True))
    return {"A threshold's preview for 1,000 real spots": f"{seconds:.1f} s"}
