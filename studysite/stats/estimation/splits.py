"""Results by shape, group, wave or any other column, with tests of whether they differ."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from studysite.stats.clusters import FEW
from studysite.stats.estimation import photo_wording
from studysite.stats.estimation.contrasts import Contrast, contrasts_of
from studysite.stats.estimation.differences import VERY_FEW
from studysite.stats.estimation.result import Result, result_of
from studysite.stats.estimation.rules import HELD, Rules
from studysite.stats.tables.table import ASPECT, FREE, GROUP, WAVE
from studysite.stats.tables.votes import NONE, Factor, Votes
from studysite.stats.wording import counted, listed, p_is

_TITLES = {ASPECT: "Shape", GROUP: "Group", WAVE: "Wave", "dataset": "Dataset"}
_MOST_NAMED = 3


@dataclass
class Split:
    """The results under each value of one column. Its contrasts are always exploratory."""

    column: str
    title: str  # like "Shape", or a question's own words
    results: dict[str, Result]  # by value, in the order to show them
    contrasts: list[Contrast]  # in the order of the overall comparisons
    verdict: str = ""  # what the contrasts show, and whom the split leaves out
    participants_left_out: int = 0  # they have no value
    votes_left_out: int = 0
    by_wins: bool = False  # its values had different rivals, so a gap must differ in wins too
    photo_column: str = ""  # its name in photos.csv, if it splits by what the photos are
    photos_left_out: int = 0  # of such a split; they have no value
    model_labelled: bool = False  # the detector gave some photos their value

    @property
    def subject(self) -> str:
        """What it splits by, for a sentence."""
        if self.photo_column:
            return photo_wording.subject(self.photo_column, self.model_labelled)
        return self.title.lower() if self.column in _TITLES else f"“{self.title}”"

    @property
    def findings(self) -> list[Contrast]:
        """The comparisons that are shown to differ, the surest first."""
        differing = [contrast for contrast in self.contrasts if contrast.significant]
        return sorted(differing, key=lambda contrast: contrast.p or 0)

    def label(self, value: str) -> str:
        """A value as a heading, like `Wave 2` or `expert`."""
        if self.photo_column:
            return photo_wording.label(self.photo_column, value)
        return f"Wave {value}" if self.column == WAVE and value.isdecimal() else value


def title_of(votes: Votes, column: str, rules: Rules) -> str:
    if of_photos := votes.photo_columns.get(column):
        return photo_wording.title(of_photos.name, of_photos.is_model_labelled)
    return _TITLES.get(column) or rules.column_titles.get(column, column)


def in_order(values: Iterable[str], own_order: Iterable[str]) -> list[str]:
    """The values in the order that is given, and otherwise in that of the alphabet and numbers."""
    first = [value.casefold() for value in own_order]

    def place(value: str) -> tuple[int, list[str | int]]:
        value = value.casefold()
        parts = re.split(r"(\d{1,18})", value)
        in_words = [int(part) if index % 2 else part for index, part in enumerate(parts)]
        return first.index(value) if value in first else len(first), in_words

    return sorted(values, key=place)


def values_of(votes: Votes, column: str, rules: Rules) -> Factor:
    """A column with only the values that these votes have, in the order to show them."""
    factor, own_order = votes.factor(column), rules.column_values.get(column, [FREE])
    if column in votes.photo_columns:
        own_order = photo_wording.VALUE_ORDER
    counts = np.bincount(factor.codes[factor.codes != NONE])
    codes = {factor.values[code]: code for code in np.flatnonzero(counts).tolist()}
    used = [codes[value] for value in in_order(codes, own_order)]
    numbers = np.full(len(factor.values) + 1, NONE)  # the last is for NONE
    numbers[used] = np.arange(len(used))
    return Factor(numbers[factor.codes], [factor.values[code] for code in used])


def split_of(
    votes: Votes,
    column: str,
    whole: Result,
    rules: Rules,
    known: Mapping[str, Result],
) -> Split:
    """Splits the votes of a whole result by a column. `known` has any values' results ready."""
    factor = values_of(votes, column, rules)
    has_value = factor.codes != NONE
    with_value = votes if has_value.all() else votes.where(has_value)
    results = {
        value: known.get(value)
        or result_of(votes.where(factor.codes == code), rules, is_overall=False)
        for code, value in enumerate(factor.values)
    }
    # One more rival takes places from the rest, which alone would move their gaps in mean rank.
    rivals = {frozenset(result.methods) for result in results.values()}
    by_wins = whole.measure.depends_on_rivals and not whole.measure.counts_picks and len(rivals) > 1
    factor = factor._replace(codes=factor.codes[has_value])
    split = Split(
        column,
        title_of(votes, column, rules),
        results,
        contrasts_of(with_value, factor, whole, list(results.values()), rules, by_wins),
        participants_left_out=votes.clusters.participants - with_value.clusters.participants,
        votes_left_out=len(votes) - len(with_value),
        by_wins=by_wins,
    )
    if of_photos := votes.photo_columns.get(column):
        split.photo_column, split.model_labelled = of_photos.name, of_photos.is_model_labelled
        split.photos_left_out = votes.images - with_value.images
    return replace(split, verdict=" ".join([*_what_differs(split, rules), *_limits(split)]))


def headlines(splits: Sequence[Split], rules: Rules) -> Iterator[str]:
    """What the overall verdict must say of the splits, lest it hide a difference.

    Among many splits some differ by chance, so all but the groups are corrected for their number.
    """
    doubtful = []
    for split in splits:
        level = rules.level if split.column == GROUP else rules.level / len(splits)
        if split.findings and (split.findings[0].p_adjusted or 0) < level:
            example = _in_words(split.findings[0], split, rules)
            yield f"The result differs by {split.subject} (exploratory): {example}."
        elif split.findings:
            doubtful.append(split.subject)
    if doubtful:
        yield (
            f"The result may differ by {listed(doubtful)}, but among {len(splits)} splits that"
            " could be chance."
        )


def on_weights(groups: Split) -> str:
    """Says that a result over several groups is no mean of equals."""
    sizes = [f"{name} {result.choices:,}" for name, result in groups.results.items()]
    noun = next(iter(groups.results.values())).measure.answer_noun
    return f"The overall result weighs the groups by their {noun}s ({listed(sizes, 6)})."


def _what_differs(split: Split, rules: Rules) -> Iterator[str]:
    if rules.held:
        yield f"No test by {split.subject} yet: {HELD}."
    elif findings := split.findings:
        examples = [
            f"{_in_words(contrast, split, rules)} (adjusted {p_is(contrast.p_adjusted or 0)})"
            for contrast in findings[:_MOST_NAMED]
        ]
        yield f"Exploratory: the result differs by {split.subject}: {'; '.join(examples)}."
        if more := len(findings[_MOST_NAMED:]):
            yield f"It also does in {counted(more, 'other comparison')}."
    elif any(contrast.p is not None for contrast in split.contrasts):
        yield (
            f"Exploratory: no comparison is shown to differ by {split.subject}. A gap that is a"
            " finding in one part and not in another may still be the same in both."
        )
    else:
        reason = split.contrasts[0].why_no_test if split.contrasts else "no methods are compared"
        yield f"No difference by {split.subject} can be tested, because {reason}."


def _in_words(contrast: Contrast, split: Split, rules: Rules) -> str:
    """Which way a comparison differs. It claims no winner under either value."""
    a, b = (rules.titles.get(name, name) for name in (contrast.a, contrast.b))
    higher, lower = (
        photo_wording.phrase(split.photo_column, value)
        if split.photo_column
        else split.label(value)
        for value in (contrast.higher or "", contrast.lower or "")
    )
    return f"{a} does better against {b} for {higher} than for {lower}"


def _limits(split: Split) -> Iterator[str]:
    """Says what the tests leave out."""
    tested = {value for contrast in split.contrasts for value in contrast.tested}
    if tested and (untested := [value for value in split.results if value not in tested]):
        names = listed(map(split.label, untested), 6)
        yield f"Not tested, for too few participants or photos: {names}."
    if not split.findings:
        yield from _too_small(split, tested)
    if tested and split.by_wins:
        yield "The parts had different methods, so a gap must also differ in how often each won."
    if split.model_labelled:
        yield photo_wording.DETECTOR_CAVEAT
    if split.photos_left_out:
        yield f"Left out, because this is not known: {counted(split.photos_left_out, 'photo')}."
    elif split.participants_left_out and not split.photo_column:
        yield f"Left out, with no answer: {counted(split.participants_left_out, 'participant')}."
    elif split.votes_left_out:
        yield f"Left out, with no value: {counted(split.votes_left_out, 'trial')}."


def _too_small(split: Split, tested: set[str]) -> Iterator[str]:
    """Says which of the values that were tested can show little."""
    results = [(split.label(name), own) for name, own in split.results.items() if name in tested]
    few_photos = [label for label, result in results if result.images <= FEW]
    few_people = [label for label, result in results if result.participants <= VERY_FEW]
    if split.photo_column and few_photos:
        yield f"With so few photos ({listed(few_photos, 6)}), a large difference may not show."
    elif split.photo_column and few_people:
        yield "With so few participants, a large difference may not show."
    elif few_people:
        names = listed(few_people, 6)
        yield f"With so few participants for {names}, a large difference may not show."
