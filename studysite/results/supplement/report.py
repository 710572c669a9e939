"""The report for a paper's supplement: one HTML file that needs no other."""

import re
from importlib.metadata import version
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from cropping.common.errors import InputError
from studysite.core.filters import markdown
from studysite.participation.rules import note_tests_seen, rules_of
from studysite.participation.standings import Standing
from studysite.participation.vote_frames import table_of
from studysite.results import methods_paragraph
from studysite.results.embedding import small_picture, style_of
from studysite.results.gallery import count_by_photo
from studysite.results.gallery_tasks import GALLERIES
from studysite.results.photo_sheets import as_tables, photo_sheets
from studysite.results.reports import captions
from studysite.results.supplement import conduct, findings, photos, trial
from studysite.results.supplement.choices import Choices
from studysite.results.supplement.own_words import OwnWords
from studysite.stats.estimation.analysis import Analysis, analyse
from studysite.studies.lifecycle import check_not_deleted
from studysite.studies.models import Study
from studysite.studies.models.registrations import registration_of
from studysite.studies.models.study import CLOSED

_EXAMPLE_SIDE, _EXAMPLE_QUALITY = 640, 70
_SPARE_BYTES = 5000  # for the page around the sections, and the words above the photos
_PHOTOS_GO_HERE = "<!--photos-->"


class Report(NamedTuple):
    parts: list[bytes]  # of the file
    photos_shown: int
    photos: int


def check_has_opened(study: Study) -> None:
    if not study.opened:
        raise InputError(f"{study} is a draft, so it has a preregistration but no report yet")


def report_file(study_id: int, choices: dict[str, Any]) -> list[bytes]:
    """The report in parts, for a process that can be told only plain values."""
    return make_report(OwnWords(Study.objects.get(pk=study_id), Choices(**choices))).parts


def make_report(words: OwnWords) -> Report:
    """A study's report. Its numbers and its photos' votes come from one reading of the votes."""
    study = words.study
    check_has_opened(study)
    note_tests_seen(study)
    people, rules = conduct.standings_to_publish(study), rules_of(study)
    looks, departures = conduct.reported_events(study)
    table = table_of(study, people, as_tables(photo_sheets(study)))
    analysis = analyse(table, rules)
    analysis.simulated = study.simulated
    context = {
        "study": study,
        "words": words,
        "version": version("cropstudy"),
        "registration": registration_of(study),
        "looks": looks,
        "departures": departures,
        "exclusions": conduct.exclusions_table(study, people),
        "cards": [{"card": words.card(each), "digest": each.digest} for each in study.methods],
        **_results(analysis, words),
        **_design(analysis, people, words),
    }
    sections = words.aliases.in_markup(render_to_string("supplement/sections.html", context))
    style = style_of("common.css", "site.css", "gallery.css", "report.css")
    room = words.choices.megabytes * 10**6 - len(sections.encode()) - len(style) - _SPARE_BYTES
    album = photos.album(study, count_by_photo(table), words, room)
    check_not_deleted(study)
    context |= {"album": album, "gallery": GALLERIES[study.task.name].template}
    above_photos = words.aliases.in_markup(render_to_string("supplement/photos.html", context))
    context |= {"style": style, "sections": mark_safe(sections), "photos": mark_safe(above_photos)}
    start, end = render_to_string("supplement/report.html", context).split(_PHOTOS_GO_HERE)
    return Report([start.encode(), *album.entries, end.encode()], len(album.entries), album.total)


def _results(analysis: Analysis, words: OwnWords) -> dict[str, Any]:
    study = words.study
    context = {
        "analysis": analysis,
        "is_running": study.state != CLOSED and not study.revealed,
        "both_ways": findings.with_and_without_excluded(analysis),
    }
    if not analysis.overall.votes:
        return context
    return context | {
        "sample": captions.sample(analysis.overall),
        "pairs": findings.pairs_in_words(analysis),
        "chart": findings.main_chart(analysis, words.aliases),
        "subjects": findings.subjects(analysis, words.aliases),
    }


def _design(analysis: Analysis, people: dict[int, Standing], words: OwnWords) -> dict[str, Any]:
    study, named = words.study, words.choices.named
    window = trial.median_window(study, people)
    pictures = [
        small_picture(each.file, _EXAMPLE_SIDE, _EXAMPLE_QUALITY) for each in words.examples
    ]
    return {
        "paragraphs": methods_paragraph.paragraphs(study, analysis, people, when="in %B %Y"),
        "window": window,
        "stills": list(trial.stills(study, window, words.aliases)),
        "instructions": _as_html(words.instructions, named),
        "examples": list(zip(pictures, words.captions, strict=True)),
        "consent": _as_html(words.whole("consent"), named),
        "debrief": _as_html(words.whole("debrief"), named),
    }


def _as_html(text: str, with_links: bool) -> SafeString:
    """A text for participants, with its headings below those of the report."""
    markup = re.sub(r"<(/?)h[1-6]>", r"<\1h4>", markdown(text))
    return mark_safe(markup if with_links else re.sub(r"</?a\b[^>]*>", "", markup))
