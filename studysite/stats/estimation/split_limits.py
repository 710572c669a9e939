"""Which columns a table is split by, so that many questions can't make its results slow."""

from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.splits import title_of, values_of
from studysite.stats.tables.table import FACTORS
from studysite.stats.tables.votes import Votes

MAX_VALUES = 30  # of one column
# Of all questions together. A split takes about as long as the overall result, and each of its
# values some fixed time for every comparison.
MAX_VOTE_COMPARISONS = 20_000_000
MAX_VALUE_COMPARISONS = 600


def columns_to_split(
    votes: Votes, comparisons: int, rules: Rules
) -> tuple[list[str], dict[str, str]]:
    """The columns to split by, and for each one that is over a limit a sentence that says so.

    Shapes, groups and waves are always split, and questions in order for as long as limits allow.
    """
    columns, unsplit = [], {}
    questions = values = 0
    for column in votes.factors:
        count, title = len(values_of(votes, column, rules).values), title_of(column, rules)
        if count < 2:
            continue
        if count > MAX_VALUES:
            unsplit[column] = (
                f"Not split by “{title}”: it has {count:,} values, and the limit is {MAX_VALUES}."
            )
            continue
        if column not in FACTORS:
            questions, values = questions + 1, values + count
            if (
                questions * len(votes) * comparisons > MAX_VOTE_COMPARISONS
                or values * comparisons > MAX_VALUE_COMPARISONS
            ):
                unsplit[column] = (
                    f"Not split by “{title}”, to keep the results quick. Run cropstudy analyse on"
                    f" the export, with --by {column}."
                )
                continue
        columns.append(column)
    return columns, unsplit
