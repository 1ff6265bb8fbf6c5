"""How many of a study's spots each spot of a blind sample stands for."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.records import Sample

NEARLY_ALL = 0.8


@dataclass(frozen=True, kw_only=True)
class Weighing:
    """The spots of one marker that were read, as a sample of all that it has.

    Attributes:
        weights: By the id of each spot that was read. Outside the sample, one stands for itself.
        unseen: How many spots are of a kind, referred or not, of which none was read.
    """

    weights: dict[int, float]
    unseen: int


def weigh(
    results: Results, samples: Collection[Sample], read_ids: Iterable[int]
) -> dict[str | None, Weighing]:
    """Weigh each marker's spots by the stored sample that they were read for, if there is one."""
    read = defaultdict(set)
    for spot_id in read_ids:
        read[results.spots[spot_id].marker.key].add(spot_id)
    weighings = {}
    for marker_key, spot_ids in read.items():
        by_original = {
            result.spot.original_id: spot_id
            for spot_id, result in results.spots.items()
            if result.marker.key == marker_key
        }
        draws = [_Draw.of(sample, by_original) for sample in samples]
        draws = [draw for draw in draws if draw.explains(spot_ids)]
        if draws:
            likeliest = max(draws, key=lambda draw: draw.likeness(spot_ids))
            weighings[marker_key] = likeliest.weighing(spot_ids)
    return weighings


@dataclass(frozen=True)
class _Draw:
    """A sample, by the ids of one marker's current spots."""

    referred: set[int]
    drawn: set[int]
    passed_over: set[int]

    @classmethod
    def of(cls, sample: Sample, by_original: dict[int, int]) -> "_Draw":
        def current(original_ids: Iterable[int]) -> set[int]:
            return {by_original[each] for each in original_ids if each in by_original}

        return cls(current(sample.referred), current(sample.drawn), current(sample.passed_over))

    @property
    def members(self) -> set[int]:
        return self.referred | self.drawn

    def explains(self, read: set[int]) -> bool:
        """Say whether nearly all that was read is in it, or nearly all of it was read."""
        shared = len(read & self.members)
        return shared > NEARLY_ALL * min(len(read), len(self.members))

    def likeness(self, read: set[int]) -> float:
        return len(read & self.members) / len(read | self.members)

    def weighing(self, read: set[int]) -> Weighing:
        weights = dict.fromkeys(read, 1.0)
        unseen = 0
        others = self.drawn | (self.passed_over - read)
        for population, members in ((self.referred, self.referred), (others, self.drawn)):
            if seen := members & read:
                weights |= dict.fromkeys(seen, len(population) / len(seen))
            else:
                unseen += len(population)
        return Weighing(weights=weights, unseen=unseen)
