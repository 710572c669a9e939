"""Human-centric cropping (Zhang et al. 2022)."""

from functools import cached_property
from typing import Any

import numpy as np

from cropping.geometry.boxes import Floats, to_fractions
from cropping.images.photos import Photo
from cropping.methods import people
from cropping.methods.base import Batch, Scorer
from cropping.methods.registry import register_trained
from cropping.methods.trained import Trained
from cropping.networks.rival_engines import runner
from cropping.networks.rivals import NOBODY, HumanScorer, Runner
from cropping.weights.files import HUMAN_NET

BOXES_AT_ONCE = 512


class HumanCentric(Trained, Scorer):
    kind = HUMAN_NET
    uses_people = True

    @cached_property
    def net(self) -> Runner:
        partition, content = (
            self.weights.options[key] == "True" for key in ("partition", "content")
        )
        return runner(HumanScorer(partition, content), self.weights, self.device)

    def compute_scores(self, batch: Batch) -> list[Floats]:
        scores, notes = zip(*map(self._judge, batch.photos, batch.boxes(self.grid)), strict=True)
        batch.notes[self.version] = list(notes)
        return list(scores)

    def _judge(self, photo: Photo, boxes: Floats) -> tuple[Floats, dict[str, Any]]:
        """The boxes' scores, and the person and the heat map that a sheet can show."""
        person = people.main_person(photo, self.device)
        pixels = np.array(photo.preview)[None]
        where = np.array([NOBODY if person is None else person], np.float32)
        fractions = to_fractions(boxes, photo.size).astype(np.float32)
        parts = [
            self.net([pixels, fractions[None, start : start + BOXES_AT_ONCE], where])
            for start in range(0, len(boxes), BOXES_AT_ONCE)
        ]
        _, *heat = parts[0]
        notes = {"person": person, "heat": heat[0][0, 0] if heat else None}
        return np.concatenate([scores[0] for scores, *_ in parts], dtype=float), notes

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), people.CARD_TEXT)


register_trained("human-centric")
