"""The statuses that a lab's own cut-offs make, and those that a pattern or the CPS makes."""

from dataclasses import dataclass, replace
from functools import partial

from arrayscore.tissue.score.guidelines import Guideline
from arrayscore.tissue.score.kinds import CPS, PERCENT, RETAINED, WILD_TYPE, ScoreKind
from arrayscore.tissue.score.scales import Scale, Scores

FROM = "from "  # begins the name of a status that is known only by its cut-off, as "from 25"


@dataclass(frozen=True)
class StatusNames:
    """What a marker's statuses are called with one cut-off, and with two."""

    halves: tuple[str, str] = ("negative", "positive")
    thirds: tuple[str, str, str] = ("negative", "low positive", "positive")


@dataclass(frozen=True)
class Cutoffs:
    """A lab's own cut-offs, rising, and the name of the score that they cut.

    With no cuts the marker has no status, whatever its guideline says.
    """

    cuts: tuple[float, ...]
    score: str = PERCENT.name

    @property
    def typed(self) -> str:
        """As a command takes them, such as "1,50", "CPS 10" or "none"."""
        cuts = ",".join(f"{cut:g}" for cut in self.cuts) or "none"
        return f"{CPS.short} {cuts}" if self.score == CPS.name else cuts

    @property
    def worded(self) -> str:
        """As a sentence has them, such as "1% and 50%" or "CPS 10"."""
        form = "CPS {:g}" if self.score == CPS.name else "{:g}%"
        return " and ".join(map(form.format, self.cuts))

    @property
    def only_percent(self) -> float | None:
        """The cut-off, if there is just one and it is on percent positive."""
        is_plain = len(self.cuts) == 1 and self.score == PERCENT.name
        return self.cuts[0] if is_plain else None

    def scale(self, names: StatusNames) -> Scale:
        """Return the statuses that some cuts make. A value on a cut has the higher one."""
        if len(self.cuts) == 1:
            return Scale(names.halves, self.cuts)
        if len(self.cuts) == 2:
            return Scale(names.thirds, self.cuts)
        return Scale((names.halves[0], *(f"{FROM}{cut:g}" for cut in self.cuts)), self.cuts)


def cut_named_in(status: str) -> float | None:
    """Return the cut-off of a status such as "from 25", and None for any other."""
    if not status.startswith(FROM):
        return None
    try:
        return float(status.removeprefix(FROM))
    except ValueError:
        return None


def pattern_as_status(pattern: ScoreKind) -> ScoreKind:
    """Return a kind of pattern whose words are its marker's statuses."""
    statuses = tuple(map(str, pattern.values))
    return replace(pattern, guideline=Guideline(statuses, partial(_with_pattern_status, pattern)))


def cps_cut_at(scale: Scale) -> ScoreKind:
    """Return the combined positive score as the one that makes its marker's status."""
    return replace(CPS, guideline=Guideline(scale.levels, partial(_with_cps_status, scale)))


def _with_pattern_status(pattern: ScoreKind, scores: Scores) -> Scores:
    word = getattr(scores, pattern.name) or _only_possible(pattern, scores)
    return scores.having({pattern.name: word, "marker_status": word})


def _only_possible(pattern: ScoreKind, scores: Scores) -> int | str | None:
    """Return the one pattern that a reader's percent leaves, as 30% does for p53.

    That is never an absence, since 0% says nothing of the other cells.
    """
    low, high = scores.interval
    possible = []
    for word in pattern.values:
        spans = pattern.allows(word, None).values()
        if any(least <= high and low <= most for least, most in spans):
            possible.append(word)
    return possible[0] if possible in ([WILD_TYPE], [RETAINED]) else None


def _with_cps_status(scale: Scale, scores: Scores) -> Scores:
    if scores.cps is not None:
        return replace(scores, marker_status=scale.level(scores.cps))
    if scores.cps_low is None and scores.percent_low is not None:
        # It counts the stained tumour cells too, so it is never under their percent.
        scores = replace(scores, cps_low=scores.percent_low, cps_high=CPS.highest)
    low, high = scores.cps_interval
    is_settled = scale.level(low) == scale.level(high)
    return replace(scores, marker_status=scale.level(low) if is_settled else None)
