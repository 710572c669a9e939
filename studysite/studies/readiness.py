"""How far a study's photos are from being ready to show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Func, IntegerField, Q

from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.work.models import DONE, PENDING

_PROBLEMS_SHOWN = 200


class _ArrayLength(Func):
    function = "json_array_length"
    output_field = IntegerField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, function="jsonb_array_length")


@dataclass
class Readiness:
    stimuli: int
    waiting: int
    trials: int
    enlarged: int
    troubled: int
    problems: list[str]
    study: Study

    @cached_property
    def option_counts(self) -> dict[int, int]:
        """Of the stimuli that are ready, how many have so many options."""
        ready = self.study.wave_stimuli.filter(role=TRIAL, state=DONE, problem="")
        sizes = ready.annotate(size=_ArrayLength("options")).values_list("size")
        return dict(sizes.annotate(Count("pk")))

    @property
    def ready(self) -> int:
        return self.stimuli - self.waiting

    def describe_options(self) -> str:
        parts = [
            f"{counted(options, 'option')} on {counted(photos, 'photo')}"
            for options, photos in sorted(self.option_counts.items(), reverse=True)
        ]
        by_shape = (
            ", with a photo counted once for each shape" if len(self.study.shapes) > 1 else ""
        )
        description = f"After merging, there are {listed(parts)}{by_shape}."
        if 1 in self.option_counts and self.study.task.skips_ties:
            description += " A photo with one option is a tie, and nobody sees it."
        return description

    @property
    def obstacle(self) -> str:
        """Why the study can't open, or nothing if it can."""
        if self.waiting:
            return f"it is still preparing {counted(self.waiting, 'photo')}"
        if self.troubled:
            return f"{counted(self.troubled, 'photo')} can't be shown: {listed(self.problems, 6)}"
        return "" if self.trials else "it has no photos"


def readiness(study: Study) -> Readiness:
    """Counts the photos of the study's latest wave, by what has become of them at any shape."""
    is_troubled = ~Q(problem="") | ~Q(state__in=[DONE, PENDING])
    kinds = {
        "stimuli": Q(),
        "waiting": Q(state=PENDING),
        "trials": Q(role=TRIAL),
        "enlarged": Q(role=TRIAL, is_enlarged=True),
        "troubled": is_troubled,
    }
    counts = study.wave_stimuli.aggregate(
        **{key: Count("name", distinct=True, filter=kind) for key, kind in kinds.items()}
    )
    troubled = study.wave_stimuli.filter(is_troubled).order_by("name")[:_PROBLEMS_SHOWN]
    problems = [f"{stimulus.name}: {stimulus.problem or stimulus.trouble}" for stimulus in troubled]
    return Readiness(**counts, problems=problems, study=study)
