"""The tables that have a row for each method."""

from collections.abc import Sequence

from studysite.results.reports import captions
from studysite.results.reports.breakdowns import Breakdown, Part
from studysite.results.reports.entries import Score, entries_of, palette_of
from studysite.results.reports.table import (
    Cell,
    Detail,
    Row,
    Table,
    count_cell,
    count_rows,
    estimate_cell,
    row,
)
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.method_results import Estimate
from studysite.stats.estimation.result import Result
from studysite.stats.wording import UNKNOWN, decimal, p_value, percent


def means_by(analysis: Analysis, breakdown: Breakdown) -> Table:
    """Each method's mean score, with a column for each part of a breakdown."""
    table = _means(analysis, breakdown.shown, with_people=bool(breakdown.split))
    if len(breakdown.parts) > 1:
        table.caption += f" By {breakdown.subject}."
    table.note = captions.joined(table.note, captions.on_parts(analysis, breakdown))
    table.basis = captions.basis_of_parts(analysis, breakdown)
    return table


def means(analysis: Analysis, part: Part) -> Table | None:
    """Each method's mean score in one part, if they can be compared there."""
    return _means(analysis, [part], with_people=False) if part.result.means_are_comparable else None


def _means(analysis: Analysis, parts: Sequence[Part], with_people: bool) -> Table:
    results, whole = [part.result for part in parts], parts[-1].result
    rows = [
        row(
            entry.label,
            [_score_cell(score, whole) for score in entry.scores],
            entry.colour if entry.is_method else "",
        )
        for entry in entries_of(analysis, results)
    ]
    keys = [whole.measure.breakdown_key]
    if captions.has_shared_picks(whole):
        keys.append("In parentheses: the part of the best picks that was of such a shared crop.")
    return Table(
        caption=captions.means(whole),
        corner="Method",
        headings=[part.label for part in parts],
        rows=rows,
        counts=count_rows(results, with_people),
        note=captions.joined(
            captions.on_shared_picks(whole),
            *captions.on_means(analysis, parts),
            captions.intervals(analysis),
        ),
        key=captions.joined(*keys),
        basis=captions.basis(analysis, parts[-1]),
    )


def _score_cell(score: Score, whole: Result) -> Cell:
    measure, estimate = whole.measure, score.estimate
    if estimate.mean is None:
        return Cell()
    if measure.counts_picks:
        cell = estimate_cell(estimate, _percent, "%")._replace(text=_percent(estimate.mean, 1))
    else:
        cell = estimate_cell(estimate, measure.write)
    details = list(cell.details)
    if score.picks and (rates := measure.breakdown(score.picks)):
        in_words = ", ".join(f"{name} {percent(rate)}" for name, rate in rates.items())
        details.append(Detail(" / ".join(map(_percent, rates.values())), in_words))
    if score.picks and captions.has_shared_picks(whole):
        shared = score.picks.best_shared
        details.append(Detail(f"({_percent(shared, 1)})", f"{percent(shared)} shared"))
    return cell._replace(details=details)


def strengths(analysis: Analysis, part: Part) -> Table | None:
    """Each method's log-strength, unless they would contradict the pairs."""
    result = part.result
    cells = {}
    for name, method in result.methods.items():
        if method.strength is not None:
            strength = Estimate(method.strength, method.strength_low, method.strength_high)
            if method.headline.low is None:  # too few people or photos for any interval
                strength.hold_back()
            cells[name] = [estimate_cell(strength, decimal)]
    if not cells or not result.strengths_fit_the_pairs():
        return None
    model = (
        "Luce's model of the best picks"
        if result.measure.counts_picks
        else "the Plackett-Luce model of the rankings"
    )
    return Table(
        caption=f"Each method's strength in {model}, centred on zero.",
        corner="Method",
        headings=["Log-strength"],
        rows=_method_rows(analysis, cells),
        note=captions.joined("Verdicts don't rest on them.", captions.intervals(analysis)),
        basis=captions.basis(analysis, part),
    )


def has_distribution(result: Result) -> bool:
    """Whether it has ratings on a scale, of methods that can be set side by side."""
    return bool(result.scale) and result.means_are_comparable


def distribution(analysis: Analysis, part: Part) -> Table | None:
    """The part of each method's ratings at each point of the scale."""
    result = part.result
    if not has_distribution(result):
        return None
    cells = {
        name: [
            *(Cell(_percent(count / sum(counts), 1), unit="%") for count in counts),
            count_cell(sum(counts)),
        ]
        for name, method in result.methods.items()
        if (counts := method.distribution) and any(counts)
    }
    return Table(
        caption="How each method was rated, in % of its ratings, from lowest to highest.",
        corner="Method",
        headings=[*map(str, result.scale), "Ratings"],
        rows=_method_rows(analysis, cells),
        note=captions.joined(captions.on_scale(result), captions.RATED_ONCE),
        basis=captions.basis(analysis, part),
    )


def floors(analysis: Analysis, part: Part) -> Table | None:
    """How far each method is above the blind floors, and how far its edges are from people's."""
    result, palette, rows = part.result, palette_of(analysis), []
    for name, method in result.methods.items():
        if gap := method.over_floor:
            lead = estimate_cell(
                Estimate(gap.difference, gap.low, gap.high), result.measure.write_difference
            )
            cells = [
                lead._replace(is_strong=bool(gap.is_above)),
                Cell(p_value(gap.p_adjusted)),
                estimate_cell(method.displacement or Estimate(), result.measure.write),
            ]
            rows.append(row(f"{analysis.title(name)} over the {gap.floor}", cells, palette[name]))
    if not rows or not result.means_are_comparable:
        return None
    is_main_question = not part.value and not result.comparisons
    return Table(
        caption="Each method's lead in mean IoU over the floor that it is least surely above.",
        corner="Method",
        headings=["Lead", "p (Holm)", "Displacement"],
        rows=rows,
        note=captions.joined(
            "A floor is a box that never looks at the photo. Displacement is the mean distance of a"
            " method's edges from the drawn ones, as a part of the photo's side.",
            captions.findings(analysis, "Bold, above every floor"),
            "" if is_main_question else "These tests are exploratory.",
            captions.intervals(analysis),
        ),
        basis=captions.basis(analysis, part),
    )


# By name, the tables that only some tasks have.
OF_SOME_TASKS = {"strengths": strengths, "distribution": distribution, "floors": floors}


def _method_rows(analysis: Analysis, cells: dict[str, list[Cell]]) -> list[Row]:
    palette = palette_of(analysis)
    return [row(analysis.title(name), own, palette[name]) for name, own in cells.items()]


def _percent(rate: float | None, digits: int = 0) -> str:
    """A rate in percent, without the sign for that."""
    return UNKNOWN if rate is None else f"{100 * rate:z.{digits}f}"
