"""What controls of a known score say about the strength of their slide's stain.

A gain is a factor on all of a spot's densities. Each control keeps its known score over some span
of gains, and the slide's stain is corrected by a gain that lies in all those spans.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf, sqrt
from statistics import median

# These limits are set by judgement.
MARGIN = 1.25  # by this gain, a corrected control stays clear of the next score
MOST_GAIN = 2.5  # a stain that is further off has failed

_LEVEL = re.compile(r"(?<![a-z\d.])([0-3]) ?\+(?![\w+])")


@dataclass(frozen=True)
class Control:
    """A control's known score, and the least gains at which it would be 1+, 2+ and 3+."""

    level: int
    level_gains: tuple[float, ...]

    @property
    def span(self) -> tuple[float, float]:
        """The gains from which it has its known score, and from which it has a higher one."""
        edges = (0, *self.level_gains, inf)
        return edges[self.level], edges[self.level + 1]


@dataclass(frozen=True)
class ControlReading:
    """What a slide's controls say together.

    Attributes:
        gain: By which the slide's densities are corrected.
        leeway: The least and the greatest further gain that leaves the controls their scores.
        have_failed: No plausible gain gives them their scores. Nothing is then corrected.
    """

    gain: float = 1
    leeway: tuple[float, float] = (0, inf)
    have_failed: bool = False


def known_level(name: str, own_names: Collection[str], other_names: Collection[str]) -> int | None:
    """Return the score in a control's name, such as "HER2 3+ control" or "Cell line 1+".

    The markers' names are in lower case, without spaces or hyphens. A control that names only
    another marker says nothing of this one. A 0 must follow the marker's name, or it is a number.
    """
    text = name.casefold()
    own = _any_of(own_names)
    if re.search(rf"{own}[-_ :(]+0(?![\d.])", text):
        return 0
    if not re.search(own, text) and other_names and re.search(_any_of(other_names), text):
        return None
    levels = set(_LEVEL.findall(re.sub(own, " ", text)))
    return int(levels.pop()) if len(levels) == 1 else None


def _any_of(names: Collection[str]) -> str:
    spelt = ["[-_ ]?".join(map(re.escape, name)) for name in names]
    return rf"(?<![a-z\d])(?:{'|'.join(spelt)})(?![a-z\d])"


def read_controls(controls: Sequence[Control], *, is_calibrated: bool) -> ControlReading:
    """Find the least correction that gives a slide's controls their known scores.

    Thresholds that a lab has calibrated are not corrected. The controls then only check the stain.
    """
    spans_by_level = defaultdict(list)
    for control in controls:
        spans_by_level[control.level].append(control.span)
    low = max(median(span[0] for span in spans) for spans in spans_by_level.values())
    high = min(median(span[1] for span in spans) for spans in spans_by_level.values())
    furthest = MARGIN if is_calibrated else MOST_GAIN
    if low >= high or low > furthest or high < 1 / furthest:
        return ControlReading(have_failed=True)
    if is_calibrated:
        return ControlReading()
    if low * MARGIN > high / MARGIN:
        gain = sqrt(low * high)
    else:
        gain = min(max(1, low * MARGIN), high / MARGIN)
    return ControlReading(gain=gain, leeway=(low / gain, high / gain))
