"""How well the machine and blind readers agreed on each marker, for a paper's methods."""

from dataclasses import dataclass

import pandas as pd

from arrayscore.tissue.agreement.cases import Side
from arrayscore.tissue.agreement.measures import measure_table
from arrayscore.tissue.agreement.pairs import pair_up
from arrayscore.tissue.agreement.readers import first_blind_sitting, reader_case
from arrayscore.tissue.agreement.sides import machine_side, of_study
from arrayscore.tissue.agreement.values import value_table
from arrayscore.tissue.agreement.weights import weighed
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.score.kinds import PERCENT, STATUS


@dataclass(frozen=True, kw_only=True)
class BlindAgreement:
    """One marker's agreement, just as `agreement` measures it.

    Attributes:
        status, percent: Its rows of ``agreement.csv``, by measure. Either may be empty.
        readers: How many people's scores these are.
    """

    key: str
    label: str
    status: pd.DataFrame
    percent: pd.DataFrame
    readers: int
    is_weighed: bool
    was_calibrated_on: bool
    was_taught_on: bool


def blind_agreements(live: LiveStudy) -> list[BlindAgreement]:
    """Compare each spot's first blind sitting with the machine, marker by marker."""
    cases = []
    reader_of = {}
    for spot_id, result in live.results.spots.items():
        entries = first_blind_sitting(result.entries)
        if result.spot.measured and (case := reader_case(result, entries)):
            cases.append(case)
            reader_of[spot_id] = entries[0].action.sitting.person
    if not cases:
        return []
    readers = of_study(Side(name="readers", cases=cases), live)
    machine = of_study(machine_side(live), live)
    pairs, _ = weighed(pair_up(readers, machine).pairs, readers, machine)

    agreements = []
    for key in dict.fromkeys(pair.second.marker for pair in pairs):
        of_marker = [pair for pair in pairs if pair.second.marker == key]
        values = value_table(of_marker, live.results.contents.combine)
        values = values[values.score.isin([STATUS.name, PERCENT.name])]
        if values.empty:
            continue
        measures = measure_table(values, split_referred=False, seed=0)
        measures = measures[measures.subset == "all"].set_index("measure")
        agreement = BlindAgreement(
            key=key,
            label=of_marker[0].marker.label or "the stain",
            status=measures[measures.score == STATUS.name],
            percent=measures[measures.score == PERCENT.name],
            readers=len({reader_of[pair.first.spot_id] for pair in of_marker}),
            is_weighed=values.weight.nunique() > 1,
            was_calibrated_on=any(pair.second.is_held_out for pair in of_marker),
            was_taught_on=any(pair.second.was_marked for pair in of_marker),
        )
        agreements.append(agreement)
    return agreements
