"""An analysis as text for the terminal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import click

from studysite.commands.output import print_table
from studysite.results.reports import metric_tables, person_tables
from studysite.results.reports.captions import sample
from studysite.results.reports.table import Cell, Table
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.remarks import remarks
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.splits import Split
from studysite.stats.estimation.verdict import difference, preference
from studysite.stats.measures import Measure
from studysite.stats.tables.table import FACTORS
from studysite.stats.wording import UNKNOWN, decimal, p_value, percent

Columns = Mapping[str, Sequence[str]]  # by heading


def print_analysis(analysis: Analysis) -> None:
    """Prints the overall result, and then each stage, dataset and split.

    Of a question or a tag that was not asked for by name, only the contrasts are printed.
    """
    for caveat in analysis.study_caveats:
        click.echo(f"{caveat}\n")
    *datasets, overall = analysis.groups()
    stages = [(stage.title, stage.result) for stage in analysis.stages]
    for title, result in (overall, *stages, *datasets):
        _print_result(title, result)
    for column, split in analysis.splits.items():
        _print_contrasts(split, analysis.overall)
        if column in (*FACTORS, analysis.asked):
            for value, result in split.results.items():
                if not any(result is printed for _, printed in stages):
                    _print_result(f"{split.title}: {value}", result)
    for reason in analysis.unsplit.values():
        click.echo(f"{reason}\n")
    for table in (metric_tables.tables(analysis) | person_tables.tables(analysis)).values():
        _print_report_table(table)
    if analysis.with_excluded:
        _print_result("Overall, with the excluded participants", analysis.with_excluded.overall)


def _print_report_table(table: Table) -> None:
    rows = [
        ("".join(words.text for words in row.label), *map(_cell_text, row.cells))
        for row in (*table.rows, *table.counts)
    ]
    click.echo(f"== {table.caption}\n")
    print_table([(table.corner, *table.headings), *rows])
    click.echo(f"{table.note}\n")


def _cell_text(cell: Cell) -> str:
    details = (detail.in_words or detail.brief for detail in cell.details)
    return " ".join([cell.text + cell.unit, *details])


def _print_result(title: str, result: Result) -> None:
    """Prints a verdict, the tables by pair and by method, and the checks."""
    click.echo(f"== {title}. {sample(result)}\n\n{result.verdict}\n")
    if not result.votes:
        return
    if result.comparisons:
        has_level = any(pair.no_preference for pair in result.comparisons)
        rows = [_pair_cells(pair, has_level) for pair in result.comparisons]
        print_table([list(rows[0]), *(list(row.values()) for row in rows)])
    for columns in (_method_columns(result), _distribution_columns(result)):
        if columns:
            rows_by_method = zip(result.methods, *columns.values(), strict=True)
            print_table([("method", *columns), *rows_by_method])
    click.echo("\n".join(remarks(result, {})) + "\n")


def _pair_cells(pair: Comparison, has_level: bool) -> dict[str, str]:
    """A comparison's row, by heading. Methods that were judged apart have no wins."""
    measure = pair.measure
    counts = {"wins": f"{pair.a_wins:,}", "same crop": f"{pair.same_crop:,}"}
    if has_level:
        counts[measure.level_heading] = f"{pair.no_preference:,}"
    counts |= {"losses": f"{pair.b_wins:,}", "photos": f"{pair.a_photos:,} : {pair.b_photos:,}"}
    return {
        "a": pair.a,
        "b": pair.b,
        _gap_heading(measure): _gap(pair),
        **(counts if pair.paired else dict.fromkeys(counts, UNKNOWN)),
        "p": p_value(pair.p),
        "Holm": p_value(pair.p_adjusted),
        "": "primary" if pair.primary else "exploratory",
    }


def _method_columns(result: Result) -> Columns:
    """Those numbers by method that can't contradict the pairs."""
    columns: dict[str, list[str]] = defaultdict(list)
    methods, measure = result.methods.values(), result.measure
    has_shared_picks = any(method.picks.best_shared for method in methods)
    if result.means_are_comparable:
        for method in methods:
            score = method.headline
            columns[measure.heading].append(measure.write(score.mean))
            columns["95% interval"].append(
                UNKNOWN
                if score.low is None
                else f"{measure.write(score.low)} to {measure.write(score.high)}"
            )
            for heading, rate in measure.breakdown(method.picks).items():
                columns[heading].append(percent(rate))
            if has_shared_picks:
                columns["best, shared"].append(percent(method.picks.best_shared))
    if measure.depends_on_rivals and result.strengths_fit_the_pairs():
        columns["strength"] = [decimal(method.strength) for method in methods]
    return columns


def _distribution_columns(result: Result) -> Columns:
    """How often each method got each rating."""
    distributions = [method.distribution or [] for method in result.methods.values()]
    return {
        f"rated {point.label}": [f"{counts[index]:,}" for counts in distributions]
        for index, point in enumerate(result.scale)
    }


def _print_contrasts(split: Split, overall: Result) -> None:
    """Prints what a split shows, and each comparison under each of its values."""
    click.echo(f"== By {split.subject}.\n\n{split.verdict}\n")
    if not split.contrasts:
        return
    in_parts = [
        {(pair.a, pair.b): pair for pair in result.comparisons} for result in split.results.values()
    ]
    rows = []
    for contrast in split.contrasts:
        pairs = (part.get((contrast.a, contrast.b)) for part in in_parts)
        gaps = [_gap(pair) if pair else UNKNOWN for pair in pairs]
        rows.append(
            (contrast.a, contrast.b, *gaps, p_value(contrast.p), p_value(contrast.p_adjusted))
        )
    click.echo(f"Each cell: {_gap_heading(overall.measure)}. Each p: that this differs.")
    print_table([("a", "b", *map(split.label, split.results), "p", "Holm"), *rows])


def _gap_heading(measure: Measure) -> str:
    return "a preferred" if measure.counts_picks else f"a ahead by ({measure.difference_unit})"


def _gap(pair: Comparison) -> str:
    return preference(pair) if pair.measure.counts_picks else difference(pair)
