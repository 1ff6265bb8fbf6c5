"""A learning rate that follows the clock, so that a run ends on time on any machine."""

import time


class Schedule:
    """Warm up, hold, then fall to zero over the last share of the time."""

    def __init__(self, minutes: float, *, falling: float, spent_s: float = 0) -> None:
        self.length_s = 60 * minutes
        self.falling = falling
        self.began = time.monotonic() - spent_s

    @property
    def spent_s(self) -> float:
        """The seconds of training so far."""
        return time.monotonic() - self.began

    @property
    def finished(self) -> bool:
        """Whether the time is up."""
        return self.spent_s >= self.length_s

    def share(self, step: int) -> float:
        """Return the share of the peak rate that a step gets."""
        left = max(1 - self.spent_s / self.length_s, 0)
        return min(step / 100, 1, left / self.falling)
