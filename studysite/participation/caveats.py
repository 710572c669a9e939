"""What a reader of any of a study's results has to know of how it was run."""

from collections.abc import Iterator

from studysite.participation.models.visits import early_stop
from studysite.stats.estimation.caveats import LATE_CHANGE, TRAINED_PHOTOS
from studysite.studies.models import Study
from studysite.studies.models.study import LATE_EXCLUSION


def caveats_of(study: Study) -> Iterator[str]:
    events = list(study.events.exclude(kind=""))
    yield from (event.text for event in events if event.kind != LATE_EXCLUSION)
    if any(event.kind == LATE_EXCLUSION for event in events):
        yield LATE_CHANGE
    if stop := early_stop(study):
        subject = "The study" if study.wave == 1 else "The first wave"
        yield (
            f"{subject} stopped at its planned look at {stop.participants} of"
            f" {study.participants} participants, so gaps may be overstated."
        )
    if study.keep_trained_photos:
        yield TRAINED_PHOTOS
