"""A2-RL (Li et al. 2018): an agent adjusts a window step by step, until it chooses to stop."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cropping.geometry.boxes import Floats, to_pixels
from cropping.images.photos import Photo
from cropping.methods.base import OneBox
from cropping.methods.registry import register_trained
from cropping.methods.trained import Trained
from cropping.weights.files import AGENT

if TYPE_CHECKING:
    from cropping.networks.agent import AgentNet


class Agent(Trained, OneBox):
    kind = AGENT

    @cached_property
    def net(self) -> "AgentNet":
        from cropping.networks.agent import AgentNet
        from cropping.networks.torch_engine import running

        options = self.weights.options
        net = AgentNet(int(options["view_cells"]), float(options["max_area"]))
        return running(net, self.weights, self.device)

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        from cropping.networks.agent import CELLS, MAX_STEPS, STOP, WHOLE, act

        side = int(self.weights.options["view_side"])
        windows, memory, whole, still_going = WHOLE[None], None, None, 1.0
        for _ in range(MAX_STEPS):
            seen = self.net.see(self.net.trunk.pixels([photo.view(windows[0] / CELLS, side)]))
            whole = seen if whole is None else whole
            logits, _, memory = self.net(whole, seen, windows, memory)
            chances = logits.softmax(dim=1)[0].cpu().numpy()
            # It stops where half of the policy's random runs would have, and else makes the
            # likeliest move: thirteen moves share the chance of going on.
            still_going *= 1 - chances[STOP]
            action = STOP if still_going < 0.5 else chances[:STOP].argmax()
            windows, is_final = act(windows, np.array([action]))
            if is_final[0]:
                break
        return to_pixels(windows[0] / CELLS, photo.size)


register_trained("a2rl")
