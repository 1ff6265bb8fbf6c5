"""The machine's class, scores and referral, from a stored measurement alone.

So a new cut-off or a drawn region needs no second analysis.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from arrayscore.learning.referral import entropy
from arrayscore.tissue.measure.cell_table import CellTable, CellType
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score import counting, kinds, referral
from arrayscore.tissue.score.areas import StainedAreas, stained_areas
from arrayscore.tissue.score.calling import CalledSpot, called, can_call
from arrayscore.tissue.score.class_rules import classify_spot
from arrayscore.tissue.score.findings import NO_FINDINGS, Chances, Findings
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.posterior import Distribution, Posteriors
from arrayscore.tissue.score.reasons import Reason, Why, because, refers
from arrayscore.tissue.score.regions import Region, kept_cells, within_regions
from arrayscore.tissue.score.scales import Scores

RULES = 13  # raise it when a stored measurement would be assessed otherwise
MAX_RECOUNT = 0.03  # by which teaching may move the positive share under a trained mapping
LEAST_CHANCE = 0.005  # of a level that is worth showing

Status = Literal["scored", "not_scored", "missing", "failed"]


@dataclass(frozen=True)
class Answer:
    """What a spot comes out as, whether the machine or a reader says so."""

    status: Status
    tissue_class: str | None
    reasons: tuple[Reason, ...] = ()
    scores: Scores = field(default_factory=Scores)
    class_confirmed: bool = False  # by a reader, or by a trained classifier without doubt
    read_as: str = "nuclear tumour"  # the marker's `reading`

    @property
    def refer(self) -> bool:
        """Whether a pathologist should look."""
        return refers(self.reasons)

    def adding(self, *reasons: Reason) -> "Answer":
        """Return it with further reasons."""
        return replace(self, reasons=(*self.reasons, *reasons)) if reasons else self


@dataclass(frozen=True)
class Assessment:
    """The machine's answer, with the counts and probabilities behind it."""

    answer: Answer
    size_um: tuple[float, float] | None = None
    tissue_mm2: float | None = None
    nuclei: int | None = None
    percent_positive_all_nuclei: float | None = None
    pixels: tuple[float, float] | None = None  # a trained labeller's proportion and strength
    posteriors: dict[str, Chances] = field(default_factory=dict)
    entropies: dict[str, float] = field(default_factory=dict)  # of the posteriors, in bits
    nuclear_width: float | None = None
    doubtful_cells: float = 0.0  # how many nuclei are expected to have the wrong type
    untaught_cells: int | None = None  # how many would be counted without any mark or lesson
    areas: StainedAreas | None = None
    counterstain: float | None = None  # the usual density of haematoxylin in unstained nuclei
    strength: float | None = None  # the density of its well stained cells, of any type
    looks_red: bool = False  # although DAB was expected
    level_gains: tuple[float, ...] = ()  # of a control: see `controls.Control`


@dataclass(frozen=True)
class _TissueCall:
    """A spot's class, whether it goes on to scoring, and the doubts about those."""

    name: str
    scorable: bool
    doubts: tuple[Reason, ...] = ()


EMPTY = Answer("missing", "invalid", (because(Why.NO_TISSUE),))


def assess(
    spot: Measurement,
    marker: Marker,
    findings: Findings = NO_FINDINGS,
    regions: Sequence[Region] = (),
    corner: tuple[int, int] = (0, 0),
) -> Assessment:
    """Class and score a spot.

    Parameters
    ----------
    spot
        Its measurement, with the cells' types as they were taught.
    findings
        What a lab's trained model said of it.
    regions, corner
        What to score or skip, and where the spot's corner lies among the regions' pixels.
    """
    posteriors: Posteriors = {}
    if answer := _answer_without_cells(spot, marker, findings):
        assessment = Assessment(answer)
    else:
        assessment, posteriors = _assess_cells(spot, marker, findings, regions, corner)
    if findings.tissue_class:
        posteriors = {"tissue_class": dict(findings.classes), **posteriors}
    answer = replace(
        assessment.answer.adding(*findings.remarks),
        class_confirmed=bool(findings.tissue_class) and not findings.class_doubts,
        read_as=marker.reading,
    )
    return replace(
        assessment,
        answer=answer,
        nuclear_width=spot.nuclear_width,
        counterstain=referral.counterstain(spot.nuclei),
        looks_red=spot.modality == "red",
        size_um=(round(spot.width * spot.mpp, 1), round(spot.height * spot.mpp, 1)),
        posteriors={name: _likely(chances) for name, chances in posteriors.items()},
        entropies={name: _bits(chances) for name, chances in posteriors.items()},
    )


def _likely(chances: Distribution) -> Chances:
    return tuple((level, round(p, 2)) for level, p in chances.items() if p >= LEAST_CHANCE)


def _bits(chances: Distribution) -> float:
    return round(float(entropy(list(chances.values()))), 3)


def _answer_without_cells(spot: Measurement, marker: Marker, findings: Findings) -> Answer | None:
    """Return the answer for a spot whose cells cannot be counted, or None if they can."""
    if spot.modality != "dab":
        why = Why.CLASSED_WITHOUT_DAB if findings.tissue_class else Why.NO_DAB
        reasons = (*findings.class_doubts, because(why, spot.modality))
        return Answer("not_scored", findings.tissue_class or "invalid", reasons)
    if not spot.extent.tissue_mm2 and not findings.tissue_class:
        return EMPTY
    if not can_call(spot, marker):
        return Answer("not_scored", None, (because(Why.NOT_ANALYSED),))
    return None


def _assess_cells(
    whole: Measurement,
    marker: Marker,
    findings: Findings,
    regions: Sequence[Region],
    corner: tuple[int, int],
) -> tuple[Assessment, Posteriors]:
    if regions or not _is_counted_as_trained(whole.nuclei, marker):
        findings = findings.class_only()
    spot = within_regions(called(whole, marker), regions, corner)
    kept = kept_cells(whole, regions, corner) if regions else slice(None)
    uncalled = whole.nuclei.take(kept)  # before a marker's stain has any say in their types

    tissue = _call_tissue(spot, uncalled, marker, findings)
    answer, posteriors = _answer(spot, marker, findings, tissue, has_regions=bool(regions))
    doubtful = np.minimum(uncalled.p_tumour, 1 - uncalled.p_tumour).sum()
    untaught = spot.nuclei.counted
    if uncalled.taught:
        untaught = called(replace(whole, nuclei=whole.nuclei.untaught()), marker).nuclei.counted
        untaught = untaught[kept]
    strength = referral.strength(spot)
    assessment = Assessment(
        answer,
        strength=strength and strength * marker.controls.gain,
        tissue_mm2=round(spot.extent.tissue_mm2, 3),
        nuclei=len(spot.nuclei),
        doubtful_cells=round(float(doubtful), 1),
        untaught_cells=int(untaught.sum()),
        areas=stained_areas(spot, marker),
    )
    if answer.status == "scored":
        percent = round(100 * float(spot.nuclei.stained.mean()), 3)
        assessment = replace(
            assessment, percent_positive_all_nuclei=percent, pixels=findings.pixels
        )
    return assessment, posteriors


def is_read_as_trained(marker: Marker) -> bool:
    """Say whether a marker counts cells as every trained mapping has seen them counted."""
    return marker.thresholds == Thresholds() and marker.cells == "tumour"


def _is_counted_as_trained(cells: CellTable, marker: Marker) -> bool:
    """Say whether the share of positive cells is still the one that a trained mapping saw."""
    if not is_read_as_trained(marker) or cells.corrected:
        return False
    before = cells.positive[cells.epithelial]
    now = cells.positive[cells.of_type(CellType.TUMOUR)]
    if not len(before) or not len(now):
        return False
    return bool(abs(before.mean() - now.mean()) < MAX_RECOUNT)


def _call_tissue(
    spot: CalledSpot, uncalled: CellTable, marker: Marker, findings: Findings
) -> _TissueCall:
    """Class a spot by its cells, and set any trained class beside that."""
    cells: CellTable = spot.nuclei
    stained = spot.nuclei.stained
    if marker.cells != "tumour":  # its stain says nothing of the epithelium
        cells = uncalled
        stained = uncalled.positive
    if marker.lists(kinds.CPS.name):
        stained = stained & ~spot.nuclei.stained_immune
    if marker.patterns:  # other cells are meant to be stained, so that is no sign of tumour
        stained = stained & spot.nuclei.counted
    by_rule, doubt = classify_spot(cells, stained, spot.extent)
    name = findings.tissue_class or by_rule
    counts_cells = bool(spot.nuclei.counted.any())

    if marker.cells != "tumour" and counts_cells and findings.tissue_class != "invalid":
        # Such a marker needs no epithelium.
        return _TissueCall("stroma" if name == "invalid" else name, True, findings.class_doubts)

    scorable = by_rule == "epithelial"
    tumour_count = int(cells.of_type(CellType.TUMOUR).sum())
    if findings.tissue_class and not findings.scorable:
        plainly_epithelial = scorable and not doubt and tumour_count >= referral.MIN_NUCLEI
        scorable = False
        doubt = None
        if plainly_epithelial and name in ("stroma", "fat"):
            doubt = because(Why.CLASS_HIDES_EPITHELIUM, name, tumour_count)
    elif findings.tissue_class and not scorable:
        scorable = tumour_count > 0
        doubt = because(Why.CLASS_LACKS_EPITHELIUM, name, tumour_count)
    doubts = (*findings.class_doubts, doubt) if doubt else findings.class_doubts
    return _TissueCall(name, scorable and counts_cells, doubts)


def _answer(
    spot: CalledSpot, marker: Marker, findings: Findings, tissue: _TissueCall, *, has_regions: bool
) -> tuple[Answer, Posteriors]:
    faults = referral.quality_reasons(spot.extent, spot.mpp)
    is_small_piece = has_regions and len(spot.nuclei) < referral.MIN_NUCLEI
    if is_small_piece and not tissue.scorable and not findings.tissue_class:
        # So small a piece says nothing of the kind of tissue.
        count = int(spot.nuclei.counted.sum())
        if 2 * count <= len(spot.nuclei):
            too_few = because(Why.FEW_NUCLEI, count, referral.MIN_NUCLEI)
            return Answer("not_scored", "invalid", (*faults, too_few)), {}
        tissue = _TissueCall("epithelial", scorable=True)
    if not tissue.scorable:
        return _unscored(tissue, faults, is_trained=bool(findings.tissue_class)), {}

    scores, posteriors = counting.count(spot, marker)
    reasons = [*faults, *tissue.doubts, *findings.score_doubts, *_far_off(findings, scores)]
    for mapped in findings.levels:
        scores = scores.having({mapped.part: mapped.level, "mapped": (*scores.mapped, mapped.part)})
        posteriors[mapped.part] = dict(mapped.chances)
    reasons += counting.doubts_about(spot, marker, scores, posteriors)
    return Answer("scored", tissue.name, tuple(reasons), scores.rounded()), posteriors


def _unscored(tissue: _TissueCall, faults: Sequence[Reason], *, is_trained: bool) -> Answer:
    reasons = (*faults, *tissue.doubts)
    if faults and not is_trained:  # a fault can hide epithelium, so its absence proves nothing
        return Answer("not_scored", "invalid", reasons)
    if reasons:
        return Answer("not_scored", tissue.name, reasons)
    if is_trained or tissue.name == "normal":
        return Answer("not_scored", tissue.name, (because(Why.CLASSED_AS, tissue.name),))
    return Answer("not_scored", tissue.name, (because(Why.NO_EPITHELIUM),))


def _far_off(findings: Findings, counted: Scores) -> list[Reason]:
    """Return the doubt about a mapped proportion that is over one level from the counted one."""
    for mapped in findings.levels:
        if mapped.part != kinds.PROPORTION.name:
            continue
        if abs(max(mapped.level, 1) - (counted.quickscore_proportion or 0)) > 1:
            return [because(Why.MAPPING_FAR_OFF, mapped.level, counted.percent_positive or 0)]
    return []
