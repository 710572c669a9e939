"""What the tables of the main person say of themselves."""

from collections.abc import Iterator

from studysite.results.reports.captions import joined
from studysite.stats.clusters import LEVEL
from studysite.stats.estimation import photo_wording
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.main_person import (
    CUT_OR_LOST,
    LOST,
    LOST_BELOW,
    TOLERANCE,
    TOP_CUT,
    Audit,
    AuditSplit,
)
from studysite.stats.estimation.rules import HELD
from studysite.stats.tables.table import FREE
from studysite.stats.wording import UNKNOWN, counted, listed, p_is

_DEFINITIONS = (
    f"Kept: the crop holds the person's whole box, to within {TOLERANCE} pixels. Lost: it holds"
    f" less than {LOST_BELOW:.0%} of the box. Cut: anything between. Top cut: it starts below the"
    " top of the box, where the head usually is, or loses the person."
)
_FEW_PHOTOS = 30  # with as many of another value, rates 30 points apart are often no finding
_VERBS = {
    CUT_OR_LOST: "cuts or loses the main person",
    LOST: "loses the main person",
    TOP_CUT: "cuts the top of the main person, or loses them,",
}


def note(analysis: Analysis, audit: Audit) -> str:
    """Says how to read the rates."""
    is_fixed = any(shape != FREE for shape in audit.by_shape)
    return joined(
        _DEFINITIONS,
        "A cut may be a good crop, and an uncropped photo always keeps the person.",
        "A person may not fit in any crop of a fixed shape." if is_fixed else "",
        f"No intervals yet: {HELD}." if analysis.rules.held else "95% intervals are over photos.",
        "A photo counts once, with the mean of its shapes." if len(audit.by_shape) > 1 else "",
        *_on_missing_boxes(analysis, audit),
        coverage(audit),
    )


def coverage(audit: Audit) -> str:
    """Says which photos were audited, and who found their people."""
    found = audit.model_labelled_people
    sentences = [
        "This is exploratory, and uses no votes. It covers the photos with a known main person:"
        f" {audit.overall.photos:,} of {audit.all_photos:,}."
    ]
    if audit.unknown_photos:
        sentences.append(f"Nobody has looked for people in {audit.unknown_photos:,}.")
    if audit.model_labelled_photos:
        sentences.append(
            f"People are model-labelled in {counted(audit.model_labelled_photos, 'photo')}, and"
            f" were found in {found:,} of those. {photo_wording.DETECTOR_CAVEAT}"
        )
    return joined(*sentences)


def caveats(analysis: Analysis, audit: Audit) -> str:
    """All that has to go with a row of a spreadsheet."""
    return joined(coverage(audit), *analysis.rules.caveats)


def _on_missing_boxes(analysis: Analysis, audit: Audit) -> Iterator[str]:
    rates = audit.overall.methods
    if without := [analysis.title(name) for name in audit.methods if name not in rates]:
        yield f"No box to judge, as with a finished image ({UNKNOWN}): {listed(without)}."
    fewer = [
        f"{analysis.title(name)} ({rates[name].photos:,})"
        for name in audit.methods
        if name in rates and rates[name].photos < audit.overall.photos
    ]
    if fewer:
        yield f"With boxes on only some of the photos: {listed(fewer)}."


def on_tests(analysis: Analysis, column: str, split: AuditSplit) -> Iterator[str]:
    """Says what the tests by one column are, and what they leave open."""
    if split.photos_left_out:
        yield f"Left out, because this is not known: {counted(split.photos_left_out, 'photo')}."
    if analysis.rules.held:
        yield "Whether a rate differs is not tested yet."
        return
    yield (
        "Differs: Fisher's exact test of each two values, corrected for all the tests of this"
        f" table but not for other tags. Bold: a finding at the level {LEVEL}. A rate that is 0 or"
        " 100 throughout has no test, nor has a value with one photo."
    )
    if any(contrast.significant for contrast in split.contrasts):
        yield "The photos of two values may differ in other ways too, such as the person's size."
    elif min(part.photos for part in split.parts.values()) <= _FEW_PHOTOS:
        yield "With so few photos, a large difference may not show."


def findings(analysis: Analysis, audit: Audit) -> Iterator[str]:
    """A sentence for each rate that is shown to differ."""
    for column, split in audit.by_column.items():
        for contrast in split.contrasts:
            if contrast.significant:
                higher, lower = (
                    photo_wording.phrase(column, value)
                    for value in (contrast.higher, contrast.lower)
                )
                yield (
                    f"By {photo_wording.subject(column)}, {analysis.title(contrast.method)}"
                    f" {_VERBS[contrast.outcome]} more often for {higher} than for {lower}"
                    f" (exploratory, adjusted {p_is(contrast.p_adjusted)})."
                )
