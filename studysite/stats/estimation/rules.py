"""What a study fixed before its votes came in."""

from dataclasses import dataclass, field

from studysite.stats.clusters import LEVEL

HELD = "tests are held back until the planned sample is in"


@dataclass(frozen=True)
class WaveRules:
    """One wave of a study that has several."""

    number: int
    added: list[str]  # the methods that joined in it; in the first, all that the study opened with
    follows_a_look: bool = False  # it was added after tests of the earlier waves had been seen
    level: float = LEVEL  # of the tests at its end


@dataclass(frozen=True)
class Rules:
    """What was fixed before the votes came in."""

    primary: str = ""  # the method that is compared with each other one; empty for every pair
    level: float = LEVEL  # lower where early looks have spent some of it
    held: bool = False
    titles: dict[str, str] = field(default_factory=dict)  # also gives the methods' order
    caveats: list[str] = field(default_factory=list)  # what a reader must know of how it was run
    scale: list[str] = field(default_factory=list)  # the labels of its ratings, worst first
    by: list[str] = field(default_factory=list)  # the columns of its closed questions
    waves: list[WaveRules] = field(default_factory=list)  # empty if there is only one
    column_titles: dict[str, str] = field(default_factory=dict)  # its closed questions, by column
    # By column, the order of its shapes, groups or answers.
    column_values: dict[str, list[str]] = field(default_factory=dict)
    exploratory: bool = False  # no test is primary: a wave may have followed a look

    @property
    def follows_a_look(self) -> bool:
        """Whether any wave was added after tests had been seen."""
        return any(wave.follows_a_look for wave in self.waves[1:])

    def is_planned(self, first: str) -> bool:
        """Whether it set out to make a comparison. The primary method is always a pair's first."""
        return self.primary in ("", first)
