"""The comparisons in plain words. Shares never decide a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.rules import HELD
from studysite.stats.wording import UNKNOWN, counted, listed, p_is, side_of_half, with_interval

_MOST_PAIRS_NAMED = 6
_NO_WINS = "no vote set them apart"


def verdict(comparisons: Sequence[Comparison], titles: Mapping[str, str]) -> str:
    """What the primary comparisons show, or the exploratory ones where none is primary."""
    if not comparisons:
        return "Nothing can be compared, because only one method was shown."
    primary = [pair for pair in comparisons if pair.primary]
    names = {name: titles.get(name, name) for pair in comparisons for name in (pair.a, pair.b)}
    text = " ".join(_sentences(primary or comparisons, names))
    return text if primary else f"Exploratory: {text}"


def head_to_head(comparison: Comparison, titles: Mapping[str, str]) -> str:
    """One pair in a sentence, from the side of the method that is ahead."""
    first, second = (titles.get(name, name) for name in (comparison.a, comparison.b))
    measure = comparison.measure
    if comparison.lead is None or (measure.counts_picks and comparison.preference is None):
        reason = comparison.why_no_test or _NO_WINS
        if reason == HELD:  # which withholds no estimate
            reason = "too few answers judged both" if comparison.difference is None else _NO_WINS
        return f"{first} and {second} can't be compared, because {reason}."
    is_b_ahead = comparison.lead < 0
    if is_b_ahead:
        first, second = second, first
    if measure.counts_picks:
        how, figures = "in", preference(comparison, is_b_ahead) + measure.preference_suffix
        if comparison.no_preference:
            figures += (
                f", apart from {counted(comparison.no_preference, 'trial')} with no preference"
            )
    else:
        how, figures = "by", f"{difference(comparison, is_b_ahead)} {measure.difference_unit}"
    if comparison.lead == 0:
        return f"{first} and {second} were level, at {figures}{_outcome(comparison)}."
    return f"{first} {measure.was_ahead_of} {second} {how} {figures}{_outcome(comparison)}."


def difference(comparison: Comparison, of_b: bool = False) -> str:
    """The mean lead of a, or else of b, like `+0.42 [+0.10, +0.74]`."""
    value, low, high = comparison.lead, comparison.low, comparison.high
    if of_b:
        value, low, high = (None if number is None else -number for number in (value, high, low))
    return with_interval(comparison.measure.write_difference, value, low, high)


def preference(comparison: Comparison, of_b: bool = False) -> str:
    """How often a, or else b, was preferred, like `62% [55, 69]`."""
    value, low, high = comparison.preference, comparison.preference_low, comparison.preference_high
    if value is None:
        return UNKNOWN
    if of_b:
        value = 1 - value
        low, high = (None if end is None else 1 - end for end in (high, low))
    if low is None or high is None:
        return f"{side_of_half(value)}%"
    return f"{side_of_half(value)}% [{side_of_half(low)}, {side_of_half(high)}]"


def _outcome(comparison: Comparison) -> str:
    """The clause that says whether a gap is a finding. It is empty without a test."""
    if comparison.p_adjusted is None:
        return ""
    finding = "a finding" if comparison.significant else "which could be chance"
    return f", {finding} (adjusted {p_is(comparison.p_adjusted)})"


def is_decisive(comparisons: Sequence[Comparison], has_primary_method: bool) -> bool:
    """Whether the question is settled: all planned gaps are found, or one method beats all."""
    planned = [pair for pair in comparisons if pair.primary]
    if has_primary_method:
        return bool(planned) and all(pair.significant for pair in planned)
    rivals = len({name for pair in planned for name in (pair.a, pair.b)}) - 1
    return any(len(beaten) == rivals for beaten in _beaten(planned).values())


def _sentences(comparisons: Sequence[Comparison], names: dict[str, str]) -> Iterator[str]:
    """Says who beat whom, which gaps could be chance, and which have no test."""
    beaten = _beaten(comparisons)
    for winner in sorted(beaten, key=lambda name: -len(beaten[name])):
        losers = beaten[winner]
        beats_all = len(losers) > 1 and len(losers) == len(names) - 1
        rivals = "every other method" if beats_all else listed(names[name] for name in losers)
        yield f"{names[winner]} {comparisons[0].measure.is_ahead_of} {rivals}."
    open_gaps = [pair for pair in comparisons if pair.significant is False]
    if open_gaps and not beaten:
        yield "No method is shown to be ahead: every gap that was tested could be chance."
    elif open_gaps:
        yield f"These gaps could be chance: {_pairs(open_gaps, names)}."
    untested = defaultdict(list)
    for pair in comparisons:
        if pair.why_no_test:
            untested[pair.why_no_test].append(pair)
    for reason, pairs in untested.items():
        subject = "The gaps" if len(pairs) == len(comparisons) else _pairs(pairs, names)
        yield f"{subject} can't be estimated, because {reason}."


def _beaten(comparisons: Sequence[Comparison]) -> dict[str, list[str]]:
    """By winner, the methods that it is shown to be ahead of."""
    beaten = defaultdict(list)
    for pair in comparisons:
        if pair.winner:
            beaten[pair.winner].append(pair.b if pair.winner == pair.a else pair.a)
    return beaten


def _pairs(comparisons: Sequence[Comparison], names: dict[str, str]) -> str:
    """The pairs in words, like `A against B and A against C`."""
    texts = (f"{names[pair.a]} against {names[pair.b]}" for pair in comparisons)
    return listed(texts, _MOST_PAIRS_NAMED, "more pairs")
