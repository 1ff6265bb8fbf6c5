"""The tables that ``outcomes`` writes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import pandas as pd

from arrayscore.tissue.outcomes.cohort import Cohort
from arrayscore.tissue.outcomes.flow import characteristics_table, flow_table
from arrayscore.tissue.outcomes.models import COLUMNS, WITHOUT, Analysis
from arrayscore.tissue.outcomes.quality import replicates_table, used_spots
from arrayscore.tissue.outcomes.scores import PatientScores


@dataclass(frozen=True, kw_only=True)
class Tables:
    """Each field is a CSV file of that name."""

    cohort: pd.DataFrame
    survival: pd.DataFrame
    log_rank: pd.DataFrame
    flow: pd.DataFrame
    characteristics: pd.DataFrame
    unmatched: pd.DataFrame
    replicates: pd.DataFrame | None  # only of a study
    cutoffs: pd.DataFrame | None  # only after a search


TABLE_FILES = tuple(f"{field.name}.csv" for field in fields(Tables))


def outcome_tables(scores: PatientScores, cohort: Cohort, analyses: Sequence[Analysis]) -> Tables:
    """Gather the tables of a cohort and its analyses."""
    terms = []
    tests = []
    cuts = []
    for analysis in analyses:
        terms += analysis.models.to_dict("records")
        tests.append(
            {
                "marker": analysis.key,
                "groups": "; ".join(analysis.groups.rules),
                "p": analysis.log_rank,
                f"p{WITHOUT}": analysis.log_rank_without_referred,
                "cut_at": "; ".join(filter(None, analysis.groups.rules.values())),
                "median_follow_up": analysis.median_follow_up,
            }
        )
        cut, without = analysis.cut, analysis.cut_without_referred
        if cut and analysis.score:
            cuts.append(
                {
                    "marker": analysis.key,
                    "score": analysis.score.name,
                    "cutoff": cut.value,
                    "p_uncorrected": cut.p_uncorrected,
                    "p": cut.p,
                    f"cutoff{WITHOUT}": without and without.value,
                    f"p{WITHOUT}": without and without.p,
                }
            )

    replicates = None
    if scores.results:
        replicates = replicates_table(used_spots(scores.results, scores.markers))
    return Tables(
        cohort=cohort.table(),
        survival=pd.DataFrame(terms, columns=COLUMNS),
        log_rank=pd.DataFrame(tests),
        flow=flow_table(cohort, scores.results),
        characteristics=characteristics_table(cohort),
        unmatched=cohort.unmatched,
        replicates=replicates,
        cutoffs=pd.DataFrame(cuts) if cuts else None,
    )
