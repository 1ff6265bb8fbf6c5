"""The part of a lab's model that is not learned: its markers, and how their slides look."""

from dataclasses import field, fields

from pydantic.dataclasses import dataclass

from arrayscore.tissue.images.chromogens import Chromogen
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.score.stain_levels import StainLevels

# Every other setting of a marker goes with its model, so a new one needs nothing here.
_OF_ONE_STUDY = ("model", "by_slide", "corrections")
PORTABLE = tuple(
    setting.name for setting in fields(MarkerSettings) if setting.name not in _OF_ONE_STUDY
)


@dataclass(frozen=True)
class MarkerProtocol:
    """A marker's settings, and the slides that they were made on."""

    settings: MarkerSettings
    levels: StainLevels = field(default_factory=StainLevels)
    pixel_sizes: tuple[float, ...] = ()
    chromogen: Chromogen | None = None  # None if its slides had several


@dataclass(frozen=True)
class Protocol:
    """What a study was told. A model that was trained on a table has an empty one.

    Attributes:
        markers: By key, which is empty for an unnamed stain.
        combine: How a patient's spots are combined.
        labelled: The markers whose spots taught the classes and the Quickscore. Empty is any.
        detector: The one that measured the cells to which the thresholds were set.
    """

    markers: dict[str, MarkerProtocol] = field(default_factory=dict)
    combine: str | None = None
    labelled: tuple[str, ...] = ()
    detector: str = ""

    def has_labels_of(self, marker: str | None) -> bool:
        """Say whether what the model learned of whole spots holds for a marker."""
        return not self.labelled or marker in self.labelled


def portable(settings: MarkerSettings) -> MarkerSettings:
    """Return those of a marker's settings that mean something in another study."""
    return MarkerSettings(**{name: getattr(settings, name) for name in PORTABLE})
