"""What the planner found, and how it says so."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from studysite.stats.clusters import FEW
from studysite.stats.power.simulation import Design, Tastes
from studysite.stats.wording import counted

WANTED_POWER = 0.8


@dataclass
class Part:
    """What one group, or one shape, finds by itself. Its tests are corrected among all pairs."""

    participants: int
    power: float
    detectable_gap: float | None


@dataclass
class Plan:
    """What a design can find at a given gap, what it would take to find it, and its cost."""

    power: float  # of one comparison with the leader, after Holm's correction
    power_uncorrected: float  # if it were the only comparison
    gap: float
    detectable_gap: float | None  # at the wanted power
    participants_needed: int | None  # None where more people are not enough
    fewest_needed: int  # participants, and photos, for any finding at all
    participants: int
    images: int
    trials: int
    choices: int  # the answers that people really give
    minutes: float  # for each participant
    cost: float
    hourly_rate: float
    simulated_studies: int
    tastes: Tastes
    merging_known_from: int  # photos; 0 where it is assumed
    groups: dict[str, Part]
    one_shape: Part | None  # None unless there are several
    assumed_times: str
    design: Design

    def as_json(self) -> dict[str, Any]:
        """The plan's numbers. Of the design, which the asker knows, it has only the task."""
        values = asdict(self)
        del values["design"]
        return {"task": self.design.task} | values

    def sentences(self) -> list[str]:
        """The plan in plain words. The last sentences say what was assumed."""
        task, wanted = self.design.simulated_task, f"{WANTED_POWER:.0%} power"
        photos = counted(self.images, "photo")
        if self.design.shapes > 1:
            photos += f" at {self.design.shapes} shapes"
        return [
            *self._warnings(),
            f"Power: {self.power:.0%} to find a gap of {task.write_gap(self.gap)} in"
            f" {task.gap_subject} ({self.power_uncorrected:.0%} if it were the only comparison).",
            f"With {wanted}, this design finds {self._gap_found(self.detectable_gap)}."
            if self.detectable_gap
            else f"This design finds no gap with {wanted}.",
            f"For {wanted} at your gap, it needs about {self.participants_needed:,} participants."
            if self.participants_needed
            else f"More participants would hardly reach {wanted} at your gap. Add photos.",
            *self._parts(),
            f"Each participant takes about {self.minutes:g} minutes. On {photos}, they give about"
            f" {task.write_answers(self.choices, self.trials)}, and cost {self.cost:,.2f} at"
            f" {self.hourly_rate:g} an hour, before any service's fee.",
            " ".join(self._assumptions()),
        ]

    def _gap_found(self, gap: float | None) -> str:
        if not gap:
            return "no gap"
        return f"a gap of {self.design.simulated_task.write_gap(gap, rounded=True)}"

    def _warnings(self) -> Iterator[str]:
        if self.design.methods == 1:
            yield "One method has nothing to be compared with. The power is that with one rival."
        for noun, count in {"participant": self.participants, "photo": self.images}.items():
            if count < self.fewest_needed:
                yield (
                    f"{counted(count, noun)} are too few for any finding, however the votes fall:"
                    f" this design takes at least {self.fewest_needed}."
                )
        if self.fewest_needed <= min(self.participants, self.images) < FEW:
            yield "With so few people or photos, the smallest gap below is on the hopeful side."

    def _parts(self) -> Iterator[str]:
        parts = {
            f"The group {name} alone ({counted(part.participants, 'participant')})": part
            for name, part in self.groups.items()
        }
        if self.one_shape:
            parts["One shape alone"] = self.one_shape
        for subject, part in parts.items():
            if part.power or part.detectable_gap:
                yield (
                    f"{subject} has {part.power:.0%} power at your gap, and finds"
                    f" {self._gap_found(part.detectable_gap)} with {WANTED_POWER:.0%}."
                )
            else:
                yield f"{subject} has too few people or photos for any finding."

    def _assumptions(self) -> Iterator[str]:
        tastes, has_shapes = self.tastes, self.design.shapes > 1
        yield (
            f"Assumed: tastes vary with SD {tastes.by_person:g} by person and {tastes.by_photo:g}"
            " by photo, in log-odds."
        )
        if has_shapes:
            yield "A photo favours the same methods at every shape."
        if self.merging_known_from:
            yield f"Crops merge as they really do on {counted(self.merging_known_from, 'photo')}."
        else:
            yield f"Two crops merge on {tastes.merged:.0%} of photos."
        yield from self.design.simulated_task.assumptions(tastes)
        yield self.assumed_times
