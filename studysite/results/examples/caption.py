"""The figure's caption: how its rows were found, what its numbers are, and what limits them."""

from collections.abc import Iterator

from studysite.participation.caveats import caveats_of
from studysite.results.examples.choice import CHOSEN, RANDOM, Choice
from studysite.results.examples.plate import Plate, crops_shown
from studysite.results.examples.selection import Selection
from studysite.results.gallery_rows import WINS, offered_filters
from studysite.results.gallery_tasks import GALLERIES
from studysite.results.reports.captions import SIMULATED, joined
from studysite.stats.tables.table import ASPECT, GROUP, WAVE
from studysite.stats.wording import UNKNOWN, counted, listed
from studysite.studies.models import Study


def caption_of(study: Study, choice: Choice, selection: Selection, plate: Plate) -> str:
    has_answers = any(row.answers for row in selection.rows)
    return joined(
        SIMULATED if study.simulated else "",
        *_rule(study, choice, selection),
        _scope(study, choice, selection),
        *(_numbers(study, choice, selection, plate) if has_answers else ["They have no answers."]),
        *_marks(study, choice, selection, plate),
        "The study was still under way." if has_answers and not study.revealed else "",
        *caveats_of(study),
    )


def _rule(study: Study, choice: Choice, selection: Selection) -> Iterator[str]:
    count = len({row.stimulus.name for row in selection.rows})
    photos = counted(count, "photo")
    pool = f"the {selection.photos:,} {'judged' if selection.are_judged else 'in the study'}"
    if selection.are_judged and WAVE in choice.filters:
        pool += f" in wave {choice.filters[WAVE]}"
    if choice.rule == CHOSEN:
        yield f"Crops of {photos}, chosen by the authors from {pool}."
    elif choice.rule == RANDOM:
        whose = "the study's seed," if choice.seed == study.seed else "seed"
        yield f"Crops of {photos}, drawn at random ({whose} {choice.seed}) from {pool}."
        if len(study.aspects) > 1 and ASPECT not in choice.filters:
            yield "Each photo's shape was drawn too."
    else:
        yield from _extremes(study, choice, count, pool)


def _extremes(study: Study, choice: Choice, count: int, pool: str) -> Iterator[str]:
    title, is_all = study.titles[choice.method], count < choice.rows
    photos = "photo" if count == 1 else counted(count, "photo")
    rivals = "better than every other crop"
    if choice.rule != WINS:
        rivals = "worse than the mean of the other crops"
    yield (
        f"The {'only ' * is_all}{photos}, of {pool}, where {title} {choice.rule}"
        f"{'' if is_all else ' most'}: it did {rivals} shown."
    )
    free = [
        label.lower()
        for key, (label, _) in offered_filters(study).items()
        if key != GROUP and key not in choice.filters
    ]
    among = f", among every {listed(free)}" if free else ""
    yield (
        f"Rows were selected by its {GALLERIES[study.task.name].merit_in_words}{among}, with"
        " more answers counting for more, and so are not typical."
    )


def _scope(study: Study, choice: Choice, selection: Selection) -> str:
    """Names the shape, the wave and the group that all rows share."""
    stimuli = [row.stimulus for row in selection.rows]
    aspect, wave = stimuli[0].aspect, stimuli[0].wave
    parts = []
    if all(one.aspect == aspect for one in stimuli) and (aspect or len(study.aspects) > 1):
        parts.append(f"Shape: {aspect or 'free'}.")
    is_said = selection.are_judged and WAVE in choice.filters
    if all(one.wave == wave for one in stimuli) and study.wave > 1 and not is_said:
        parts.append(f"All rows are of wave {wave}.")
    if group := choice.filters.get(GROUP):
        parts.append(f"Only the answers of the group “{group}” are counted.")
    return joined(*parts)


def _numbers(study: Study, choice: Choice, selection: Selection, plate: Plate) -> Iterator[str]:
    gallery, rows = GALLERIES[study.task.name], selection.rows
    yield from gallery.key(study.task, max(row.answers for row in rows))
    if gallery.shows_means:
        if len({row.answers for row in rows}) > 1:
            yield f"n counts a row's {gallery.noun}s."
        else:
            yield f"Each row has {counted(rows[0].answers, gallery.noun)}."
        if any(
            0 < crop.marks.answers != row.answers
            for row in rows
            for crop in crops_shown(row, choice).values()
        ):
            yield "Where a crop had fewer, brackets say how many."
    if _shows_only_some(study, selection):
        yield "A trial showed only some of the methods."
    cells = [cell for line in plate["lines"] for cell in line["cells"]]
    if any(cell["is_best"] for cell in cells):
        yield "Bold marks the best in a row, not a significant difference."
    if any(cell["text"].startswith(UNKNOWN) for cell in cells):
        yield f"A dash stands where {gallery.why_unmarked}."


def _shows_only_some(study: Study, selection: Selection) -> bool:
    """Whether the trials of any row's wave had fewer options than it had methods."""
    waves = map(study.as_in_wave, {row.stimulus.wave for row in selection.rows})
    return study.task.shows_options and any(one.trial_size < len(one.methods) for one in waves)


def _marks(study: Study, choice: Choice, selection: Selection, plate: Plate) -> Iterator[str]:
    cells = [cell for line in plate["lines"] for cell in line["cells"]]
    if any(cell["frame"] for cell in cells):
        if study.task.shows_options:
            each = "each that was on trial" if _shows_only_some(study, selection) else "each"
            yield (
                f"Crops framed alike (=) overlapped by an IoU of {study.merge_iou:g} or more, and"
                f" were one option, whose votes count for {each}."
            )
        else:
            yield "Crops framed alike (=) are the same."
    if not all(cell["cutout"] for cell in cells):
        yield "A method that a later wave added has no crop in an earlier one."
    present = {one.name for row in selection.rows for _, marks in row.options for one in marks}
    if hidden := present - set(choice.shown):
        yield f"The study had {counted(len(hidden), 'more method')}, whose votes are not shown."
