"""The rules that a study's tests follow, and the record of whether anyone has seen those tests."""

from collections.abc import Iterator
from contextlib import suppress

from django.db import OperationalError, transaction

from studysite.participation.caveats import caveats_of
from studysite.participation.models.visits import early_stop
from studysite.stats.clusters import LEVEL
from studysite.stats.design.looks import look_levels
from studysite.stats.estimation.rules import Rules, WaveRules
from studysite.stats.tables.table import ASPECT, GROUP
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.studies.questions import described_columns


def rules_of(study: Study, look: int | None = None) -> Rules:
    """The rules that tests follow: those of the end, unless a `look` is named or has stopped it."""
    if look is None and (stop := early_stop(study)):
        look = stop.participants
    levels = look_levels(study.looks, study.participants or 1)
    level = levels[-1 if look is None else study.looks.index(look)]
    waves = list(_waves(study, level)) if study.wave > 1 else []
    questions = described_columns(study)
    values = {ASPECT: study.aspects, GROUP: [name for name, _ in study.groups]}
    values = {column: names for column, names in values.items() if len(names) > 1}
    values |= {name: list(column.values) for name, column in questions.items()}
    return Rules(
        primary=study.primary,
        level=waves[-1].level if waves else level,
        held=not study.revealed and (look is None or bool(waves)),
        titles=study.titles,
        caveats=list(caveats_of(study)),
        scale=list(study.task.scale),
        waves=waves,
        by=list(questions),
        column_titles={name: str(column.text) for name, column in questions.items()},
        column_values=values,
    )


def _waves(study: Study, first_level: float) -> Iterator[WaveRules]:
    arms = list(study.arms.order_by("position").values_list("wave", "method__name"))
    level = first_level
    for wave in study.waves.filter(number__lte=study.wave).defer("roles"):
        if wave.follows_a_look:
            level = LEVEL
        added = [name for number, name in arms if number == wave.number]
        yield WaveRules(wave.number, added, wave.follows_a_look, level)


def note_tests_seen(study: Study) -> None:
    """Records that its tests are being shown, unless they are held back. A later wave asks."""
    if not study.revealed or study.were_tests_seen:
        return
    # A full disk must not keep researchers from their results.
    with suppress(OperationalError), transaction.atomic():
        if locked(study, "wave").wave == study.wave:
            Study.objects.filter(pk=study.pk).update(were_tests_seen=True)
        else:  # a wave has opened since the study was read
            study.waves.filter(number=study.wave + 1).update(follows_a_look=True)
            note_change(study)
