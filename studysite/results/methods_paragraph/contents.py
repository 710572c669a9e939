"""Sentences on what is known of the photos, and on the audit of the main person."""

from collections.abc import Iterator

from cropping.methods.people import DETECTOR, MIN_CONFIDENCE
from studysite.results.reports import person_captions
from studysite.stats.estimation import photo_wording
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.main_person import LOST_BELOW, TOLERANCE, Audit
from studysite.stats.wording import listed


def contents(analysis: Analysis) -> Iterator[str]:
    audit, splits = analysis.main_person, analysis.splits.values()
    if audit:
        yield from _audit(analysis, audit)
    if any(split.model_labelled for split in splits) or (audit and audit.model_labelled_photos):
        yield (
            f"Where no boxes were given, people were found by {DETECTOR} at confidence"
            f" {MIN_CONFIDENCE}."
        )


def _audit(analysis: Analysis, audit: Audit) -> Iterator[str]:
    yield (
        "We counted how often each method's own box kept the main person, who was the largest with"
        " a small bonus for being central. A crop kept the person if it held their whole box to"
        f" within {TOLERANCE} pixels, lost them if it held less than {LOST_BELOW:.0%} of it, and"
        " otherwise cut them. It cut their top if it began below the top of the box, or lost them."
        " Each photo counted once, and intervals (95%) were those of Clopper and Pearson."
    )
    if any(split.contrasts for split in audit.by_column.values()):
        yield (
            f"Whether a rate differed by {listed(map(photo_wording.subject, audit.by_column))} was"
            " tested for each two values by Fisher's exact test, with Bonferroni's correction for"
            " the pairs of values and Holm's for the methods and rates."
        )
    yield person_captions.coverage(audit)
    yield from person_captions.findings(analysis, audit)
