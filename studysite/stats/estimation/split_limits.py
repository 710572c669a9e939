"""Which columns a table is split by, so that many questions or tags can't make its results slow."""

from cropping.common.errors import InputError
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.splits import title_of, values_of
from studysite.stats.tables.table import FACTORS
from studysite.stats.tables.votes import Votes

MAX_VALUES = 50  # of one column
MAX_DATASETS_SPLIT = 20  # with more, only the overall result is split by a column that is asked for
# Of all questions and columns of photos together. A split takes about as long as the overall
# result, and each of its values some fixed time for every comparison.
MAX_VOTE_COMPARISONS = 20_000_000
MAX_VALUE_COMPARISONS = 600


def columns_to_split(
    votes: Votes, comparisons: int, rules: Rules, asked: str
) -> tuple[list[str], dict[str, str]]:
    """The columns to split by, and for each one that is over a limit a sentence that says so.

    Shapes, groups, waves and the column that was asked for are split whatever it takes, and the
    questions and then the photos' columns in order, for as long as the limits allow.
    """
    columns, unsplit = [], {}
    questions = values = 0
    for column in (*votes.factors, *votes.photo_columns):
        count, title = len(values_of(votes, column, rules).values), title_of(votes, column, rules)
        if count < 2 and column != asked:
            continue
        if count > MAX_VALUES:
            reason = f"it has {count:,} values, and the limit is {MAX_VALUES}"
            if column == asked:
                raise InputError(f"the votes can't be split by {column}: {reason}")
            unsplit[column] = f"Not split by “{title}”: {reason}."
            continue
        if column not in FACTORS:
            questions, values = questions + 1, values + count
        is_affordable = (
            questions * len(votes) * comparisons <= MAX_VOTE_COMPARISONS
            and values * comparisons <= MAX_VALUE_COMPARISONS
        )
        if is_affordable or column in (*FACTORS, asked):
            columns.append(column)
        else:
            unsplit[column] = (
                f"Not split by “{title}”, to keep the results quick. Run cropstudy analyse on the"
                f" export, with --by {column}."
            )
    return columns, unsplit
