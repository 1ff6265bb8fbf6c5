"""The markers, each with all that is particular to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any
from unicodedata import normalize

from arrayscore.errors import InputError, Option
from arrayscore.files.numbers import Where
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.controls import ControlReading
from arrayscore.tissue.score.kinds import KINDS, SCALES, ScoreKind
from arrayscore.tissue.score.messages import Problem
from arrayscore.tissue.score.reader_fit import Basis, ReaderFit
from arrayscore.tissue.score.scales import JUST_OVER, MODERATE_DAB, STRONG_DAB, Scale, Scores
from arrayscore.tissue.score.stain_levels import StainCorrection
from arrayscore.tissue.score.statuses import Cutoffs, StatusNames, cps_cut_at, pattern_as_status

STAINS = ("nuclear", "cytoplasm", "membrane")
CELL_CHOICES = ("tumour", "other", "all")

_MARKER_OPTION = Option("marker")
_SCORES_OPTION = Option("scores")
_NEAR_MISS = 0.66  # the share of letters that two names have in common, by difflib's measure


@dataclass(frozen=True)
class Thresholds:
    """The DAB densities from which a cell is positive, moderate and strong.

    With no ``positive``, the network says which nuclei are stained.
    """

    positive: float | None = None
    moderate: float = MODERATE_DAB
    strong: float = STRONG_DAB

    def starting_at(self, positive: float) -> "Thresholds":
        """Return them with another lowest cut, and the others raised to it if need be."""
        return Thresholds(positive, max(self.moderate, positive), max(self.strong, positive))

    def scaled(self, factor: float) -> "Thresholds":
        """Return them for a stain that is so many times as dense."""
        positive = self.positive and round(self.positive * factor, 3)
        return Thresholds(
            positive, round(self.moderate * factor, 3), round(self.strong * factor, 3)
        )


USUAL_THRESHOLDS = {
    "nuclear": Thresholds(),
    "cytoplasm": Thresholds(0.12),
    "membrane": Thresholds(0.09, 0.18, 0.45),
}


@dataclass(frozen=True)
class MarkerSettings:
    """What a study was told about a marker."""

    cutoffs: Cutoffs | None = None
    model: str | None = None  # the fingerprint of the trained model for its slides
    label: str | None = None
    stain: str | None = None
    cells: str | None = None
    thresholds: Thresholds | None = None
    by_slide: dict[int, Thresholds] = field(default_factory=dict)
    corrections: dict[int, StainCorrection] = field(default_factory=dict)  # by slide
    scores: tuple[str, ...] | None = None  # names in `SCALES`, in place of the marker's usual ones
    rules: str | None = None  # one of its guideline's rule sets
    reader_fit: ReaderFit | None = None  # its errors against the lab's readers


@dataclass(frozen=True)
class Marker:
    """A stain. One that was given no name has the key None.

    Its status comes from ``status``, which cuts percent positive, or from its headline's guideline.
    """

    key: str | None
    label: str
    status: Scale | None = None
    pattern: ScoreKind | None = None  # that is its status, in place of any cut-off
    cutoffs: Cutoffs | None = None  # the lab's own, which overrule both
    status_names: StatusNames = field(default=StatusNames(), repr=False)  # under those
    other_names: tuple[str, ...] = field(default=(), repr=False)  # as `marker_key` spells them
    stain: str = "nuclear"
    cells: str = "tumour"  # those that are scored
    thresholds: Thresholds = field(default=Thresholds(), compare=False)  # a slide may have its own
    is_calibrated: bool = field(default=False, compare=False)  # those are the lab's own
    controls: ControlReading = field(default=ControlReading(), compare=False)  # of its slide
    reader_fit: ReaderFit | None = field(default=None, compare=False)  # gives its intervals
    rules: str = ""  # which of its `rule_sets` it is scored by
    basic_scores: tuple[ScoreKind, ...] = (kinds.PERCENT, kinds.H_SCORE)  # it always has these
    scales: tuple[str, ...] = ("allred", "irs")  # and these, unless a lab asks for others
    is_immune: bool = False  # a cell that it stains is an immune cell
    is_epithelial: bool = False  # a cell that it plainly stains is epithelial
    stains_benign_ducts: bool = False
    rarely_negative: bool = False  # at least a tenth of an unselected cohort is positive
    stains_tonsil: bool = False

    @cached_property
    def scores(self) -> tuple[ScoreKind, ...]:
        """Its scores, the headline first. No two have the same key at the desk."""
        by_name = {self.headline.name: self.headline}
        asked = {}
        for scale in self.scales:
            for kind in SCALES[scale]:
                asked[kind.name] = kind
        available = {kind.name: kind for kind in self.basic_scores}
        for name, kind in asked.items():
            if name not in available or not available[name].can_be_given:
                available[name] = kind
        if self.statuses:
            available[kinds.STATUS.name] = kinds.STATUS
        basic_keys = {kind.key for kind in self.basic_scores}
        for name in KINDS:
            if name not in available:
                continue
            kind = available[name]
            if kind not in self.basic_scores and kind.key in basic_keys:
                kind = replace(kind, key="")
            by_name[name] = kind
        return tuple(by_name.values())

    @property
    def headline(self) -> ScoreKind:
        """The score that stands for a spot or a patient where there is room for only one."""
        return self.basic_scores[0]

    @property
    def main_score(self) -> ScoreKind:
        """The score that a reader is asked for, and that makes the status."""
        return next(kind for kind in self.basic_scores if kind.can_be_given)

    @property
    def statuses(self) -> tuple[str, ...]:
        """The statuses that it can have, in order. Without a guideline or a cut-off it has none."""
        if self.headline.guideline:
            return self.headline.guideline.statuses
        return self.status.levels if self.status else ()

    @property
    def rule_sets(self) -> tuple[str, ...]:
        """The variants of its guideline among which a lab can choose, the usual one first."""
        return self.headline.guideline.rule_sets if self.headline.guideline else ()

    @property
    def takes_cutoff(self) -> bool:
        """Whether a lab's cut-off can make its status, which HER2's own scale rules out."""
        return KINDS[self.headline.name].guideline is None

    @property
    def patterns(self) -> list[ScoreKind]:
        """Those of its scores that are patterns. They rest on the stain of other cells."""
        return [kind for kind in kinds.PATTERNS if self.lists(kind.name)]

    @property
    def reading(self) -> str:
        """What its scores are of. Those of one reading mean nothing in another."""
        if not self.takes_cutoff:
            return self.key or ""
        return f"{self.stain} {self.cells}"

    @property
    def basis(self) -> Basis:
        """What a fit to readers must have been made for, to hold for it."""
        cuts = self.thresholds
        return self.reading, cuts.positive, cuts.moderate, cuts.strong

    def kind(self, name: str) -> ScoreKind | None:
        """Return one of its scores by name, or None if it does not list that one."""
        return self._by_name.get(name)

    def lists(self, name: str) -> bool:
        """Say whether it has the score of this name."""
        return name in self._by_name

    def takes(self, name: str) -> bool:
        """Say whether a reader can give it the score of this name."""
        kind = self.kind(name)
        return kind is not None and kind.can_be_given

    def has_result(self, scores: Scores) -> bool:
        """Say whether some scores hold its main score, or at least a range of that."""
        if self.main_score.name == kinds.CPS.name:
            return scores.cps_low is not None
        if self.main_score.takes_ranges:
            return scores.percent_low is not None
        return getattr(scores, self.main_score.name) is not None

    def with_status(self, scores: Scores) -> Scores:
        """Return scores with the status that its headline's guideline gives them, if it has one."""
        guideline = self.headline.guideline
        return guideline.with_status(scores) if guideline else scores

    def shown(self, scores: Scores) -> Scores:
        """Return scores without those on scales that it does not list."""
        emptied = {name: None for name in self._unlisted if getattr(scores, name) is not None}
        return scores.having(emptied) if emptied else scores

    def also_taking(self, names: Iterable[str]) -> "Marker":
        """Return it with the scales of some scores that were given although it lacks them.

        So a score from before the marker's scales were changed stays in the tables.
        """
        scales = list(self.scales)
        for name in names:
            scale = KINDS[name].scale
            if scale and not self.lists(name) and scale not in scales:
                scales.append(scale)
        if len(scales) == len(self.scales):
            return self
        if tuple(scales) not in self._with_scales:
            self._with_scales[tuple(scales)] = replace(self, scales=tuple(scales))
        return self._with_scales[tuple(scales)]

    @cached_property
    def _with_scales(self) -> "dict[tuple[str, ...], Marker]":
        return {}  # a trained model adds the same scale on thousands of spots

    @cached_property
    def _by_name(self) -> dict[str, ScoreKind]:
        return {kind.name: kind for kind in self.scores}

    @cached_property
    def _unlisted(self) -> list[str]:
        optional = [name for name, kind in KINDS.items() if kind.scale and kind.has_column]
        return [name for name in optional if not self.lists(name)]


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", normalize("NFKC", name).casefold())


def _named(labels: str, **traits: Any) -> list[Marker]:
    return [Marker(_key(label), label, **traits) for label in labels.split()]


def _only_measured(kind: ScoreKind) -> ScoreKind:
    return replace(kind, can_be_given=False, key="")


_OF_NUCLEI = ("quickscore", "allred", "irs")
_BY_AREA = (
    kinds.DENSITY,
    kinds.PERCENT,
    kinds.H_SCORE,
    kinds.TUMOUR_DENSITY,
    kinds.STROMA_DENSITY,
    kinds.INNER_DENSITY,
    kinds.OUTER_DENSITY,
    kinds.NEAREST_IMMUNE,
)
_KERATIN = {"stain": "cytoplasm", "is_epithelial": True}
_IMMUNE = {"cells": "other", "is_immune": True, "stains_tonsil": True}

UNNAMED = Marker(None, "", scales=_OF_NUCLEI)
_KNOWN = (
    Marker(
        "er",
        "ER",
        Scale(("negative", "low positive", "positive"), (1, 10 + JUST_OVER)),
        scales=_OF_NUCLEI,
        stains_benign_ducts=True,
        rarely_negative=True,
    ),
    Marker(
        "pr",
        "PR",
        Scale(("negative", "positive"), (1,)),
        other_names=("pgr",),
        scales=_OF_NUCLEI,
        stains_benign_ducts=True,
        rarely_negative=True,
    ),
    Marker(
        "her2",
        "HER2",
        other_names=("erbb2", "cerbb2", "her2/neu", "her2neu"),
        stain="membrane",
        basic_scores=(
            kinds.HER2_SCORE,
            kinds.HER2_ULTRALOW,
            kinds.ISH,
            kinds.HER2_CATEGORY,
            _only_measured(kinds.PERCENT),
            _only_measured(kinds.H_SCORE),
        ),
        scales=(),
    ),
    Marker(
        "ki67",
        "Ki-67",
        Scale(("low", "indeterminate", "high"), (5 + JUST_OVER, 30)),
        status_names=StatusNames(("low", "high"), ("low", "indeterminate", "high")),
        other_names=("mib1",),
        basic_scores=(kinds.PERCENT, kinds.H_SCORE, kinds.HOT_SPOT),
        scales=(),
        rarely_negative=True,
        stains_tonsil=True,
    ),
    Marker("p53", "p53", pattern=kinds.P53_PATTERN, other_names=("tp53",), scales=()),
    Marker(
        "pdl1",
        "PD-L1",
        status_names=StatusNames(thirds=("negative", "low", "high")),
        other_names=("cd274",),
        stain="membrane",
        basic_scores=(kinds.TPS, kinds.CPS, kinds.H_SCORE),
        scales=(),
    ),
    *_named("MLH1 PMS2 MSH2 MSH6", pattern=kinds.LOSS_PATTERN, scales=()),
    *_named("AR GATA3 p63 TTF-1"),
    *_named("EGFR E-cadherin EpCAM", stain="membrane"),
    *_named("CK5/6", other_names=("ck56",), **_KERATIN),
    *_named("CK7 CK14 CK20", **_KERATIN),
    *_named("panCK", other_names=("ae1/ae3",), **_KERATIN),
    *_named("CD3 CD4 CD8 CD20 CD45", stain="membrane", **_IMMUNE),
    *_named("CD68 CD163", stain="cytoplasm", **_IMMUNE),
    *_named("FOXP3", **_IMMUNE),
)
MARKERS = {marker.key: marker for marker in _KNOWN}
OTHER_NAMES = {name: _key(marker.label) for marker in _KNOWN for name in marker.other_names}


def marker_of(key: str | None, settings: MarkerSettings | None = None, slide: int = 0) -> Marker:
    """Return a marker as the guidelines have it, or as a study has it for one of its slides."""
    settings = settings or MarkerSettings()
    if key:
        usual = MARKERS.get(key) or Marker(key, settings.label or key.upper())
    else:
        usual = replace(UNNAMED, key=key, label=settings.label or "")
    marker = _read_in(usual, settings.stain or usual.stain, settings.cells or usual.cells)
    thresholds = settings.by_slide.get(slide) or settings.thresholds
    marker = replace(marker, thresholds=thresholds or USUAL_THRESHOLDS[marker.stain])
    if settings.reader_fit and settings.reader_fit.made_for == marker.basis:
        marker = replace(marker, reader_fit=settings.reader_fit)
    if marker.rule_sets:
        rules = settings.rules or marker.rule_sets[0]
        marker = replace(marker, rules=rules, is_calibrated=thresholds is not None)
    if settings.scores is not None:
        marker = replace(marker, scales=settings.scores)
    if not marker.takes_cutoff:
        return marker
    if settings.cutoffs is not None:
        return _cut_at(marker, settings.cutoffs)
    pattern = kinds.LOSS_PATTERN if kinds.LOSS_PATTERN.scale in marker.scales else marker.pattern
    return _led_by(marker, pattern_as_status(pattern)) if pattern else marker


def _cut_at(marker: Marker, cutoffs: Cutoffs) -> Marker:
    """Return a marker whose status comes from a lab's cut-offs alone."""
    marker = replace(marker, cutoffs=cutoffs, status=None)
    if not cutoffs.cuts or not marker.lists(cutoffs.score):
        return marker
    scale = cutoffs.scale(marker.status_names)
    if cutoffs.score == kinds.CPS.name:
        return _led_by(marker, cps_cut_at(scale))
    return replace(marker, status=scale)


def _led_by(marker: Marker, headline: ScoreKind) -> Marker:
    """Return a marker whose status another score makes. That takes the digits from its percent."""
    scores = [replace(headline, key=kinds.DIGITS)]
    for kind in marker.basic_scores:
        if kind.key == kinds.DIGITS:
            scores.append(replace(kind, key=kinds.OTHER_KEY))
        elif kind.name != headline.name:
            scores.append(replace(kind, key="") if kind.key == kinds.OTHER_KEY else kind)
    return replace(marker, status=None, basic_scores=tuple(scores))


def _read_in(usual: Marker, stain: str, cells: str) -> Marker:
    """Return a marker with the scores that suit a part of the cell, and a choice of cells."""
    marker = replace(usual, stain=stain, cells=cells)
    if usual.headline.guideline and (stain, cells) != (usual.stain, usual.cells):
        marker = replace(marker, basic_scores=Marker.basic_scores, scales=Marker.scales)
    if stain != "nuclear":
        scales = tuple(scale for scale in marker.scales if scale != "quickscore")
        marker = replace(marker, scales=scales)
    if cells == "tumour":
        return replace(marker, is_immune=False)
    # The CPS and the patterns are of tumour cells.
    further = [kind for kind in marker.basic_scores if kind == kinds.HOT_SPOT]
    return replace(marker, basic_scores=(*_BY_AREA, *further), scales=(), pattern=None)


def read_scales(text: str, where: Where = _SCORES_OPTION) -> tuple[str, ...] | None:
    """Read the scales that a lab asks for, such as "quickscore,allred", as `MarkerSettings.scores`.

    "default" gives None, which stands for the marker's usual scales, and "none" gives no scale.
    """
    words = [_key(word) for word in re.split(r"[,;]", text) if word.strip()]
    if words == ["default"]:
        return None
    if words == ["none"]:
        return ()
    known = {_key(scale): scale for scale in SCALES}
    if not words or not known.keys() >= set(words):
        scales = ", ".join(SCALES)
        raise InputError(Problem.UNKNOWN_SCALE, where=where, text=text[:60], scales=scales)
    return tuple(scale for word, scale in known.items() if word in words)


def in_usual_order(keys: Iterable[str | None]) -> list[str | None]:
    """Sort markers as a breast pathologist lists them."""
    ranks = {key: rank for rank, key in enumerate(MARKERS)}
    return sorted(keys, key=lambda key: (ranks.get(key, len(ranks)), key or ""))


def marker_key(name: str | None, where: Where = _MARKER_OPTION) -> str | None:
    """Return a marker's usual spelling. ``where`` says in a message where the name stood."""
    if not name:
        return None
    key = _key(name)
    if not re.fullmatch(r"\w[\w/.+()]{0,39}", key):
        raise InputError(Problem.NOT_A_MARKER, where=where, name=name[:60])
    return OTHER_NAMES.get(key, key)


def near_miss(key: str, others: Iterable[str | None] = ()) -> str | None:
    """Return the label of a known marker, or of one of ``others``, that a new name may mean."""
    known = [name for name in (*MARKERS, *OTHER_NAMES, *others) if name and name != key]
    same_letters = [name for name in known if sorted(name) == sorted(key)]
    close = same_letters or get_close_matches(key, known, 1, _NEAR_MISS)
    if not close:
        return None
    return marker_of(OTHER_NAMES.get(close[0], close[0])).label
