"""The spots that two sides have in common."""

from collections import Counter
from dataclasses import dataclass, replace

from arrayscore.errors import InputError
from arrayscore.files.rows import listing
from arrayscore.tissue.agreement.cases import Case, Side
from arrayscore.tissue.agreement.messages import Problem
from arrayscore.tissue.grid.cores import loose_id, spot_key
from arrayscore.tissue.results.given import scores_from
from arrayscore.tissue.score.markers import Marker, marker_of
from arrayscore.tissue.score.scales import Scores

Address = tuple[str, ...]  # the names by which a case is matched


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One spot as both sides saw it, with all the scores that follow from what they gave."""

    first: Case
    second: Case
    marker: Marker
    weight: float = 1.0  # how many of the study's spots it stands for
    patient_weight: float | None = None  # and its part in how many patients, if it is of a sample

    @property
    def slide(self) -> str:
        """Its slide, from whichever side names that."""
        return self.first.slide or self.second.slide

    @property
    def spot(self) -> str:
        """Its name, from whichever side has that. Two tables of patients have none."""
        return self.first.spot or self.second.spot

    @property
    def patient(self) -> str:
        """Its patient, from whichever side names one."""
        return self.first.patient or self.second.patient

    @property
    def referred(self) -> bool:
        """Whether the machine, if it is one of the sides, referred it."""
        return self.first.referred or self.second.referred

    def compares(self, score: str) -> bool:
        """Say whether its marker lists a score, or a side went out of its way to give it."""
        return self.marker.lists(score) or score in self.first.given or score in self.second.given


@dataclass(frozen=True, kw_only=True)
class Matching:
    """The pairs, and each side's cases that the other lacks."""

    pairs: list[Pair]
    only_first: list[Case]
    only_second: list[Case]


def pair_up(first: Side, second: Side) -> Matching:
    """Match cases by spot, and by slide, block and marker where both sides have them."""
    fields = [
        name
        for name in ("slide", "block", "marker", "spot")
        if _has_field(first, name) and _has_field(second, name)
    ]
    if "spot" not in fields:
        fields.append("patient")
    first_cases = _by_address(first, fields)
    second_cases = _by_address(second, fields)

    markers = second.markers | first.markers
    pairs = [
        _pair(case, second_cases[address], markers)
        for address, case in first_cases.items()
        if address in second_cases
    ]
    if not pairs:
        raise InputError(Problem.NO_COMMON_SPOT, first=first.name, second=second.name)
    for pair in pairs:
        if _patients_differ(pair.first.patient, pair.second.patient):
            raise InputError(
                Problem.DIFFERENT_PATIENTS,
                first=first.name,
                second=second.name,
                spot=pair.spot,
                first_patient=pair.first.patient,
                second_patient=pair.second.patient,
            )
    return Matching(
        pairs=pairs,
        only_first=[case for key, case in first_cases.items() if key not in second_cases],
        only_second=[case for key, case in second_cases.items() if key not in first_cases],
    )


def _has_field(side: Side, name: str) -> bool:
    return any(getattr(case, name) for case in side.cases)


def _by_address(side: Side, fields: list[str]) -> dict[Address, Case]:
    addresses = [_address(case, fields) for case in side.cases]
    repeated = ["/".join(address) for address, count in Counter(addresses).items() if count > 1]
    if repeated:
        raise InputError(Problem.SPOT_TWICE, side=side.name, spots=listing(repeated, 3))
    return dict(zip(addresses, side.cases, strict=True))


def _address(case: Case, fields: list[str]) -> Address:
    return tuple(spot_key(getattr(case, name)) for name in fields)


def _patients_differ(first: str, second: str) -> bool:
    """A study may write the block before an id, as in "TMA1/17"."""
    if not first or not second:
        return False
    return loose_id(first.rpartition("/")[2]) != loose_id(second.rpartition("/")[2])


def _pair(first: Case, second: Case, markers: dict[str, Marker]) -> Pair:
    marker_key = first.marker or second.marker
    marker = markers.get(marker_key) or marker_of(marker_key or None)
    return Pair(first=_completed(first, marker), second=_completed(second, marker), marker=marker)


def _completed(case: Case, marker: Marker) -> Case:
    """Work out a table's scores, now that the other side may have brought a study's cut-off."""
    if case.scores or not case.given:
        return case
    scores = scores_from(case.given, marker.status, Scores())
    return replace(case, scores=scores if scores.marker_status else marker.with_status(scores))
