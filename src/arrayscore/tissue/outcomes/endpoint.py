"""What the outcome is called in figures and methods."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """The name and the unit are None where nobody gave them."""

    name: str | None  # such as "Overall survival"
    unit: str | None
    event_heading: str

    @property
    def axis(self) -> str:
        """Its name on an axis."""
        return self.name[0].upper() + self.name[1:] if self.name else "Free of the event"

    @property
    def in_a_sentence(self) -> str:
        """Its name after "The endpoint was". An abbreviation keeps its capitals."""
        if not self.name:
            return f"the time to the event that the clinical sheet records as {self.event_heading}"
        return self.name[0].lower() + self.name[1:] if self.name[1:2].islower() else self.name

    def duration(self, time: float) -> str:
        """Word a length of time."""
        number = f"{time:.1f}".removesuffix(".0")
        return f"{number} {self.unit}" if self.unit else number
