"""The text of a preregistration: what a draft will do, under the headings that registries ask."""

import itertools
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from studysite.results.methods_paragraph.design import materials, procedure, questions
from studysite.results.methods_paragraph.sample import by_group, exclusion_rules
from studysite.results.methods_paragraph.tenses import Tense
from studysite.stats.clusters import LEVEL
from studysite.stats.design.looks import look_levels
from studysite.stats.tables.votes import CHOOSE, DRAW, RANK, RATE
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.questions import closed_columns

_MOST_PAIRS_LISTED = 45
_RESEARCH_QUESTIONS = {
    CHOOSE: "which method's crops people prefer",
    RANK: "which method's crops people rank highest",
    RATE: "how highly people rate each method's crops",
    DRAW: "how close each method's crops come to those that people draw",
}


def plan_text(study: Study, fingerprint: str) -> str:
    """A draft's preregistration, as Markdown that also reads well as plain text."""
    sections = {
        "Data collected so far": [_data_so_far(study)],
        "Question and hypotheses": _hypotheses(study),
        "Materials": [" ".join(materials(study, Tense.FUTURE))],
        "Methods and their versions": [_versions(study)],
        "Task and design": _design(study),
        "Dependent variable": [" ".join(_outcome(study))],
        "Sample size and stopping rule": _sample(study),
        "Exclusions": _exclusions(study),
        "Primary analysis": _primary_analysis(study),
        "Exploratory analyses": [" ".join(_exploratory(study))],
        "Design fingerprint": [
            f"The design's fingerprint is {fingerprint}. It is a hash of the settings, the texts,"
            " the photos and the methods' versions. The study's report will give the fingerprint"
            " of the design that opened, so a reader can check that it is this one. This text was"
            f" written by cropstudy {version('cropstudy')}, which will also run the study."
        ],
    }
    parts = ["# Preregistration"]
    for heading, paragraphs in sections.items():
        parts += [f"## {heading}", *filter(None, paragraphs)]
    return "\n\n".join(parts) + "\n"


def _data_so_far(study: Study) -> str:
    if study.simulated:
        return (
            "None. This is a rehearsal: its votes will be simulated, and no person will take part."
        )
    return "None. The study has not opened, and nobody has taken part in it."


def _hypotheses(study: Study) -> Iterator[str]:
    measure = study.task.measure
    yield f"We will ask {_RESEARCH_QUESTIONS[measure.task]}."
    pairs = _planned_pairs(study)
    if len(pairs) > _MOST_PAIRS_LISTED:
        yield (
            f"For each of the {len(pairs):,} pairs of methods, the hypothesis is that the two"
            f" differ in {measure.quantity}. Each is two-sided."
        )
    elif pairs:
        yield "The hypotheses are two-sided:" if len(pairs) > 1 else "The hypothesis is two-sided:"
        yield _items(
            f"H{number}: {first} and {second} differ in {measure.quantity}."
            for number, (first, second) in enumerate(pairs, 1)
        )
    else:
        yield f"There is one method, so none is compared. We will estimate its {measure.quantity}."
    if measure.task == DRAW:
        yield (
            "We will also test, for each method that gives boxes, whether it comes closer to"
            " people's crops than every floor does. A floor is a box that never looks at the photo."
        )


def _planned_pairs(study: Study) -> list[tuple[str, str]]:
    """The titles of the methods in each primary comparison."""
    titles = study.titles
    if not study.primary:
        return list(itertools.combinations(titles.values(), 2))
    main = titles.pop(study.primary)
    return [(main, rival) for rival in titles.values()]


def _versions(study: Study) -> str:
    return _items(f"{method.card.title}: version {method.digest[:16]}" for method in study.methods)


def _design(study: Study) -> Iterator[str]:
    if len(study.methods) > 1:
        yield "The method will vary within participants and within photos."
    yield " ".join(procedure(study, Tense.FUTURE))
    if study.groups:
        yield (
            f"The groups will be {listed(name for name, _ in study.groups)}. Each will have its own"
            " link and places, and will be balanced by itself. People will belong to the group"
            " whose link they come by, so groups will not be assigned at random."
        )
    yield " ".join(questions(study, Tense.FUTURE))


def _outcome(study: Study) -> Iterator[str]:
    measure = study.task.measure
    yield f"We will measure each method's {measure.quantity}."
    if measure.task == RATE:
        yield "A rating will count as the number of its point on the scale."
    if len(study.methods) == 1:
        return
    if measure.counts_picks:
        yield f"{measure.win_rule} We will report the part of a pair's wins that goes to each."
    if measure.task == RANK:
        yield "The methods of a merged option will share the mean of the places that they take up."
    elif study.task.shows_options:
        yield "A merged option will give full credit to each of its methods."
    if measure.task == CHOOSE and study.task.values["no_preference"]:
        yield "An answer of no preference will stay among the trials, and credit no method."


def _sample(study: Study) -> Iterator[str]:
    recruited = study.service.recruited
    if study.participants:
        yield (
            f"We will recruit {recruited} until {counted(study.participants, 'participant')}"
            f"{by_group(dict(study.groups))} have completed a usable visit. Whoever drops out or is"
            " excluded will be replaced. The site will hold back all tests and intervals until"
            " then."
        )
    else:
        yield (
            f"We will recruit {recruited}. No sample size is fixed: the study will run until we"
            " close it, and the site will hold back all tests and intervals until then."
        )
    if study.looks:
        *early, _ = _levels(study)
        looks = listed(
            f"{people:,} participants (level {level:.2g})"
            for people, level in zip(study.looks, early, strict=True)
        )
        clear = "one method is ahead of every other"
        if study.primary:
            clear = "every primary comparison is significant"
        yield (
            f"The site will take an early look at {looks}, and will stop the study if {clear} at"
            f" that level. The levels spend {LEVEL:.0%} in all, by O'Brien and Fleming's function."
        )
    yield (
        f"If we look at the tests {'at any other time' if study.looks else 'early'}, close early or"
        " add participants, the site will record it, and we will report it."
    )


def _levels(study: Study) -> list[float]:
    return look_levels(study.looks, study.participants or 1)


def _exclusions(study: Study) -> Iterator[str]:
    rules = [*exclusion_rules(study).values(), "did not finish", "withdrew"]
    if study.screens:
        rules.append("was screened out by an answer")
    rules.append("finished after their place was filled, or after the study had ended")
    yield "We will leave out whoever:"
    yield _items(rules)
    yield study.service.note_on_exclusions
    yield (
        "Any exclusion by hand will be reported. We will give the results both with and without"
        " those who were excluded or did not finish."
    )


def _primary_analysis(study: Study) -> Iterator[str]:
    measure, pairs = study.task.measure, _planned_pairs(study)
    parts = {"datasets": True, "shapes": len(study.shapes) > 1, "groups": bool(study.groups)}
    over = listed(name for name, applies in parts.items() if applies)
    level = f"the level {_levels(study)[-1]:.2g}{' at the end' if study.looks else ''}"
    clusters = (
        "The variance will be clustered by both participant and photo, and a photo will be one"
        " cluster however often it is cropped or shown. Intervals will be 95%, and not adjusted."
    )
    if pairs:
        family = "every pair of methods"
        if study.primary:
            family = f"{study.titles[study.primary]} against each other method"
        yield (
            f"We will compare {family} ({counted(len(pairs), 'comparison')}), over all {over}. Two"
            f" methods will be compared by their difference in {measure.quantity}, paired on the"
            f" answers that judge both, with a two-sided t test. {clusters} With ten or fewer"
            " participants or photos, a difference will also have to pass an exact test that"
            " reverses the signs of their sums. The comparisons will get Holm's correction, and a"
            f" finding will need {level}."
        )
    else:
        yield f"We will estimate the method's {measure.quantity} over all {over}. {clusters}"
    if measure.task == DRAW:
        yield (
            "Each method will be tested against each floor in the same way. The test that is least"
            " in its favour will count, with Holm's correction for the number of methods."
        )


def _exploratory(study: Study) -> Iterator[str]:
    splits = {
        "dataset": True,
        "shape": len(study.shapes) > 1,
        "group": bool(study.groups),
        "the answers to closed questions": bool(closed_columns(study)),
        "the photos' orientation, people and tags": True,
    }
    yield "Everything else will be exploratory, and reported as such."
    yield (
        f"That includes results by {listed(name for name, applies in splits.items() if applies)},"
        " and tests of whether they differ."
    )
    if study.primary and len(study.methods) > 2:
        yield f"It includes comparisons that do not involve {study.titles[study.primary]}."
    yield (
        "It also includes automatic metrics and how well they predict the votes, how often a method"
        " cuts or loses the main person, and checks of agreement, position and size."
    )


def _items(texts: Iterable[str]) -> str:
    return "\n".join(f"- {text}" for text in texts)
