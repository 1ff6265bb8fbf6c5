"""What a lab's trained model says of a spot."""

from dataclasses import dataclass, replace

from arrayscore.tissue.score.reasons import Reason

Chances = tuple[tuple[int | str, float], ...]  # each level or class, with its probability


@dataclass(frozen=True)
class MappedLevel:
    """One part of the Quickscore, as a trained mapping gives it."""

    part: str
    level: int
    chances: Chances


@dataclass(frozen=True)
class Findings:
    """Without a trained model, all of it is empty."""

    tissue_class: str | None = None
    classes: Chances = ()
    scorable: bool = False  # whether spots of that class go on to scoring
    class_doubts: tuple[Reason, ...] = ()
    pixels: tuple[float, float] | None = None  # the pixel labeller's proportion and strength
    levels: tuple[MappedLevel, ...] = ()
    score_doubts: tuple[Reason, ...] = ()
    remarks: tuple[Reason, ...] = ()  # that are added to the answer, whatever it is

    def class_only(self) -> "Findings":
        """Drop the scores, which hold only for the whole spot as it was measured."""
        return replace(self, pixels=None, levels=(), score_doubts=())


NO_FINDINGS = Findings()
