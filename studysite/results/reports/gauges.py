"""The number by which a pair of methods is shown: a preference, or a lead in the mean score."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.method_results import Estimate
from studysite.stats.measures import Measure
from studysite.stats.wording import UNKNOWN, side_of_half


@dataclass
class Gauge(ABC):
    heading: str  # of its column
    meaning: str  # for a caption
    axis_label: str
    matrix_label: str
    rule: str  # a sentence on how to read it
    even: float  # its value where neither method is ahead
    unit: str = ""
    limits: tuple[float, float] | None = None

    @abstractmethod
    def estimate(self, pair: Comparison) -> Estimate:
        """The pair's number, from the side of its first method."""

    @abstractmethod
    def write(self, value: float) -> str:
        """A value without its unit."""

    def interval(self, pair: Comparison) -> str:
        """Like `[55, 69]`, or empty where there is none."""
        estimate = self.estimate(pair)
        if estimate.low is None or estimate.high is None:
            return ""
        return f"[{self.write(estimate.low)}, {self.write(estimate.high)}]"

    def in_full(self, pair: Comparison) -> str:
        """Like `62% [55, 69]`."""
        value = self.estimate(pair).mean
        if value is None:
            return UNKNOWN
        return f"{self.write(value)}{self.unit} {self.interval(pair)}".rstrip()


class Preference(Gauge):
    """The first method's part of the pair's wins, in percent."""

    def __init__(self, measure: Measure) -> None:
        super().__init__(
            heading="First preferred",
            meaning="how often the first method was preferred, in % of the pair's wins",
            axis_label="First method preferred (% of the pair's wins)",
            matrix_label="Row preferred to column (% of the pair's wins)",
            rule=measure.win_rule,
            even=50,
            unit="%",
            limits=(0, 100),
        )

    def estimate(self, pair: Comparison) -> Estimate:
        rates = pair.preference, pair.preference_low, pair.preference_high
        return Estimate(*(None if rate is None else 100 * rate for rate in rates))

    def write(self, value: float) -> str:
        return side_of_half(value / 100)


class Lead(Gauge):
    """By how much the first method's score is the better one."""

    def __init__(self, measure: Measure) -> None:
        self.measure = measure
        super().__init__(
            heading="Lead of first",
            meaning=f"the first method's lead in {measure.quantity}",
            axis_label=f"First method's lead in {measure.heading}",
            matrix_label=f"Row's lead over column in {measure.heading}",
            rule="A lead above 0 is the better score, on the photos that both were judged on.",
            even=0,
        )

    def estimate(self, pair: Comparison) -> Estimate:
        return Estimate(pair.lead, pair.low, pair.high)

    def write(self, value: float) -> str:
        return self.measure.write_difference(value)


def gauge_of(measure: Measure) -> Gauge:
    return Preference(measure) if measure.counts_picks else Lead(measure)
