"""One sentence serves a report, in the past tense, and a preregistration, in the future."""

from enum import Enum, auto


class Tense(Enum):
    PAST = auto()
    FUTURE = auto()

    def of(self, past: str, future: str) -> str:
        """Whichever of the two wordings is in this tense."""
        return past if self is Tense.PAST else future

    @property
    def was(self) -> str:
        return self.of("was", "will be")

    @property
    def were(self) -> str:
        return self.of("were", "will be")
