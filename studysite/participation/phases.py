"""What a study is, in a word for people. Its stored state stays open when it fills or stops."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Count

from studysite.participation.models import Look, Place, Visit
from studysite.participation.places import FULL, Filling
from studysite.studies.models import Extension, Study, Wave
from studysite.studies.models.study import CLOSED, DRAFT, OPEN, PAUSED
from studysite.work.models import PENDING

STOPPED, PREPARING = "stopped by a look", "preparing a wave"
_WANTS_PEOPLE = (DRAFT, OPEN, PAUSED)


@dataclass(frozen=True)
class Phase:
    word: str
    groups: dict[str, str]  # the word for each group that has places in the latest wave
    filling: list[Filling]  # of every wave
    completed: int  # in all waves
    planned: int | None  # what `completed` can reach. An earlier wave's empty places stay empty

    def __str__(self) -> str:
        return self.word

    @property
    def recruiting(self) -> list[str]:
        """The groups whose links are worth handing out. Without groups, one has no name."""
        return [group for group, word in self.groups.items() if word in _WANTS_PEOPLE]

    @property
    def is_running(self) -> bool:
        """Whether answers can still come. An exclusion reopens a full study."""
        return self.word not in (DRAFT, CLOSED)


def phase_of(study: Study) -> Phase:
    return phases_of([study])[study]


def phases_of(studies: Sequence[Study]) -> dict[Study, Phase]:
    """Each study's phase, in five queries at most."""
    extensions = Extension.objects.filter(study__in=studies, state=PENDING)
    preparing = set(extensions.values_list("study", "number"))
    fillings, at_stop = _fillings(studies), _completed_at_stop(studies)
    return {
        study: _phase(
            study,
            fillings[study.pk] or _unopened(study),
            at_stop.get(study.pk),
            (study.pk, study.wave + 1) in preparing,
        )
        for study in studies
    }


def _phase(study: Study, rows: list[Filling], at_stop: int | None, is_preparing: bool) -> Phase:
    latest = [row for row in rows if row.wave == study.wave]
    word = study.state
    if word in (OPEN, PAUSED):
        if at_stop is not None and study.wave == 1:
            word = STOPPED
        elif all(row.is_full for row in latest):
            word = FULL
    if is_preparing and word not in _WANTS_PEOPLE:
        word = PREPARING
    groups = {row.group: FULL if row.is_full and word in _WANTS_PEOPLE else word for row in latest}

    by_wave: Counter[int] = Counter()
    for row in rows:
        by_wave[row.wave] += row.filled
    if at_stop is not None:
        by_wave[1] = at_stop
    earlier = sum(count for wave, count in by_wave.items() if wave < study.wave)
    planned = sum(row.planned or 0 for row in latest)
    completed = earlier + by_wave[study.wave]
    return Phase(word, groups, rows, completed, earlier + planned if planned else None)


def _fillings(studies: Iterable[Study]) -> dict[int, list[Filling]]:
    """By study, how far each group has come in each wave."""
    filled = Place.objects.filter(study__in=studies).exclude(filled_by=None)
    counted = filled.values_list("study", "wave", "group").annotate(Count("pk"))
    counts = {(study, wave, group): count for study, wave, group, count in counted}
    fillings: dict[int, list[Filling]] = defaultdict(list)
    waves = Wave.objects.filter(study__in=studies).values_list("study", "number", "places")
    for study, wave, places in waves:
        fillings[study] += [
            Filling(wave, group, counts.get((study, wave, group), 0), planned)
            for group, planned in places
            if planned != 0
        ]
    return fillings


def _unopened(study: Study) -> list[Filling]:
    return [Filling(1, group, 0, planned) for group, planned in study.planned_places.items()]


def _completed_at_stop(studies: Iterable[Study]) -> dict[int, int]:
    """Of each study that a look stopped, how many of that look's people still count."""
    stops = dict(
        Look.objects.filter(study__in=studies, stopped=True).values_list("study", "visits")
    )
    usable = Visit.objects.filter(study__in=list(stops), excluded="", erased=False)
    counting = set(usable.values_list("pk", flat=True))
    return {study: len(counting.intersection(visits)) for study, visits in stops.items()}
