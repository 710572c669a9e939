"""How numbers and lists are written, on pages, in exports and in the terminal alike."""

from collections.abc import Callable, Iterable

UNKNOWN = "–"


def percent(value: float | None) -> str:
    """A rate as a percentage, like `62.5%`."""
    return UNKNOWN if value is None else f"{value:.1%}"


def points(value: float | None) -> str:
    """A difference of two rates in percentage points, like `+4.2`."""
    return UNKNOWN if value is None else f"{100 * value:+z.1f}"


def decimal(value: float | None) -> str:
    """A number with two decimals."""
    return UNKNOWN if value is None else f"{value:z.2f}"


def with_interval(
    write: Callable[[float | None], str], value: float | None, low: float | None, high: float | None
) -> str:
    """A number with its interval, if it has one, like `3.42 [3.10, 3.74]`."""
    if low is None or high is None:
        return write(value)
    return f"{write(value)} [{write(low)}, {write(high)}]"


def p_value(value: float | None) -> str:
    """A p-value for a table's cell, like `0.012` or `<0.001`."""
    if value is None:
        return UNKNOWN
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def p_is(value: float) -> str:
    """A p-value for a sentence, like `p = 0.012`."""
    return "p < 0.001" if value < 0.001 else f"p = {p_value(value)}"


def side_of_half(rate: float) -> str:
    """A rate in whole percent, but finer where that would round it to 0, 50 or 100."""
    for digits in range(3):
        if rate in (0, 0.5, 1) or round(100 * rate, digits) not in (0, 50, 100):
            break
    return f"{100 * rate:.{digits}f}"


def choices_and_ties(choices: int, ties: int, noun: str = "choice") -> str:
    """The two counts in words, like `387 choices and 513 ties`. Zero ties go unsaid."""
    if not ties:
        return counted(choices, noun)
    return f"{counted(choices, noun)} and {counted(ties, 'tie')}"


def counted(count: int, noun: str) -> str:
    """A count with its noun, like `1 photo` or `1,200 photos`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int | None = None, rest: str = "more") -> str:
    """The items in words, like `a, b and c`. Beyond `most`, the last ones are only counted."""
    items = list(items)
    if most and len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} {rest}"]
    *first, last = items or [""]
    return f"{', '.join(first)} and {last}" if first else last
