"""The surrogate subtypes of breast cancer (St Gallen 2013)."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from arrayscore.tissue.score.kinds import PERCENT, STATUS
from arrayscore.tissue.score.statuses import cut_named_in

KI67_HIGH = 20.0  # percent
PR_HIGH = 20.0  # percent

LUMINAL_A = "luminal A-like"
LUMINAL_B = "luminal B-like (HER2 negative)"
LUMINAL_B_HER2 = "luminal B-like (HER2 positive)"
HER2_POSITIVE = "HER2 positive (non-luminal)"
TRIPLE_NEGATIVE = "triple negative"
SUBTYPES = (LUMINAL_A, LUMINAL_B, LUMINAL_B_HER2, HER2_POSITIVE, TRIPLE_NEGATIVE)
ONLY_PR = "ER negative, but PR positive"

_IS_POSITIVE = {"positive": True, "low positive": True, "negative": False}


def subtype(
    er: bool | None,
    pr: bool | None,
    her2: bool | None,
    pr_percent: float | None,
    ki67_percent: float | None,
    ki67_high: float = KI67_HIGH,
) -> str | None:
    """Return the subtype, or None where a missing result could change it.

    ``er``, ``pr`` and ``her2`` say whether each is positive. A missing result is None.
    """
    if er is None or her2 is None:
        return None
    if not er:
        if pr is None or pr:  # St Gallen has no subtype for PR alone
            return None
        return HER2_POSITIVE if her2 else TRIPLE_NEGATIVE
    if her2:
        return LUMINAL_B_HER2

    pr_is_low = pr is False or (pr_percent is not None and pr_percent < PR_HIGH)
    ki67_is_high = ki67_percent is not None and ki67_percent >= ki67_high
    if pr_is_low or ki67_is_high:
        return LUMINAL_B
    if pr_percent is None or ki67_percent is None:
        return None
    return LUMINAL_A


def patients_subtypes(
    scores: Mapping[str, pd.DataFrame], patients: list[str], ki67_high: float
) -> pd.DataFrame:
    """Return each patient's ``subtype`` or None, from each marker's table of scores by patient.

    ``subtype_flag`` says why a patient has none, and ``refer`` whether one of the four markers'
    results still awaits a pathologist.
    """

    def known(marker_key: str, column: str) -> dict[Any, Any]:
        if marker_key not in scores:
            return {}
        return scores[marker_key][column].dropna().to_dict()

    er = known("er", STATUS.name)
    pr = known("pr", STATUS.name)
    her2 = known("her2", STATUS.name)
    pr_percent = known("pr", PERCENT.name)
    ki67_percent = known("ki67", PERCENT.name)
    subtypes = [
        subtype(
            er=_is_positive(er.get(patient, "")),
            pr=_is_positive(pr.get(patient, "")),
            her2=_is_positive(her2.get(patient, "")),
            pr_percent=pr_percent.get(patient),
            ki67_percent=ki67_percent.get(patient),
            ki67_high=ki67_high,
        )
        for patient in patients
    ]
    table = pd.DataFrame({"subtype": subtypes, "subtype_flag": None}, patients, dtype=object)
    for patient in patients:
        if er.get(patient) == "negative" and _is_positive(pr.get(patient, "")):
            table.loc[patient, "subtype_flag"] = ONLY_PR
    referred = [known(key, "refer") for key in ("er", "pr", "her2", "ki67")]
    return table.assign(refer=[any(by.get(patient) for by in referred) for patient in patients])


def _is_positive(status: str) -> bool | None:
    return True if cut_named_in(status) else _IS_POSITIVE.get(status)
