"""Human-centric cropping (Zhang et al. 2022)."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cropping.geometry.boxes import Floats, to_fractions
from cropping.images.photos import Photo
from cropping.methods import people
from cropping.methods.base import Batch, Scorer
from cropping.methods.registry import register_trained
from cropping.methods.trained import Trained
from cropping.weights.files import HUMAN_NET

if TYPE_CHECKING:
    from cropping.networks.human import HumanNet

BOXES_AT_ONCE = 512


class HumanCentric(Trained, Scorer):
    kind = HUMAN_NET
    uses_people = True

    @cached_property
    def net(self) -> "HumanNet":
        from cropping.networks.human import HumanNet
        from cropping.networks.torch_engine import running

        partition, content = (
            self.weights.options[key] == "True" for key in ("partition", "content")
        )
        return running(HumanNet(partition, content), self.weights, self.device)

    def compute_scores(self, batch: Batch) -> list[Floats]:
        scores, notes = zip(*map(self._judge, batch.photos, batch.boxes(self.grid)), strict=True)
        batch.notes[self.version] = list(notes)
        return list(scores)

    def _judge(self, photo: Photo, boxes: Floats) -> tuple[Floats, dict[str, Any]]:
        """The boxes' scores, and the person and the heat map that a sheet can show."""
        from cropping.networks.human import NOBODY

        person = people.main_person(photo, self.device)
        tensor = self.net.trunk.mean.new_tensor
        scales = self.net.trunk.of_images([photo.preview])
        where = tensor(np.array([NOBODY if person is None else person]))
        parts = [
            self.net.branch.with_person(*scales, chunk[None], where)
            for chunk in tensor(to_fractions(boxes, photo.size)).split(BOXES_AT_ONCE)
        ]
        heat = parts[0][1]
        notes = {"person": person, "heat": None if heat is None else heat[0, 0].cpu().numpy()}
        return np.concatenate([scores[0].cpu().numpy() for scores, _ in parts], dtype=float), notes

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), people.CARD_TEXT)


register_trained("human-centric")
