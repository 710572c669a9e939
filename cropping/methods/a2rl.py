"""A2-RL (Li et al. 2018): an agent adjusts a window step by step, until it chooses to stop."""

from functools import cached_property

import numpy as np

from cropping.common.parallel import CPU_BATCH, map_on_cores
from cropping.geometry.boxes import Floats, to_pixels
from cropping.images.photos import Photo
from cropping.methods.base import Batch, Crop, OneBox
from cropping.methods.registry import register_trained
from cropping.methods.trained import Trained
from cropping.networks.moves import CELLS, MAX_STEPS, STOP, WHOLE, act, barred, trims
from cropping.networks.rival_engines import runner
from cropping.networks.rivals import Policy, Runner
from cropping.weights.files import AGENT


class Agent(Trained, OneBox):
    kind = AGENT
    batch_size = CPU_BATCH

    @property
    def policy(self) -> Policy:
        return Policy(int(self.weights.options["view_cells"]))

    @cached_property
    def net(self) -> Runner:
        return runner(self.policy, self.weights, self.device)

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        singles = [Batch([photo], batch.aspect) for photo in batch.photos]
        return [crops for (crops,) in map_on_cores(super().crop_batch, singles)]

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        options = self.weights.options
        side, max_area = int(options["view_side"]), float(options["max_area"])
        windows, memory, still_going = WHOLE[None], list(self.policy.blank_memory().values()), 1.0
        for _ in range(MAX_STEPS):
            pixels = np.array(photo.view(windows[0] / CELLS, side))[None]
            (chances,), *memory = self.net(
                [pixels, trims(windows).astype(np.float32), barred(windows, max_area), *memory]
            )
            # It stops where half of the policy's random runs would have, and else makes the
            # likeliest move: thirteen moves share the chance of going on.
            still_going *= 1 - chances[STOP]
            action = STOP if still_going < 0.5 else chances[:STOP].argmax()
            windows, is_final = act(windows, np.array([action]))
            if is_final[0]:
                break
        return to_pixels(windows[0] / CELLS, photo.size)


register_trained("a2rl")
