"""Trains the A2-RL agent by advantage actor-critic. A cropping network gives the rewards."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Categorical
from torch.nn.functional import cross_entropy
from torchvision.ops import roi_align

from cropping.datasets import Sample
from cropping.networks.agent import AgentNet, Memory
from cropping.networks.model import CropNet
from cropping.networks.moves import ACTIONS, CELLS, MAX_STEPS, STOP, WHOLE, act, after_each_action
from cropping.networks.torch_engine import torch_device
from cropping.training.loop import fit, low_precision
from cropping.training.run import Run
from cropping.training.settings import Settings
from cropping.training.views import is_upright, random_views

DISCOUNT = 0.9
STEP_COST = 0.15  # in standard deviations of the judge's scores, as the rewards are
TEMPERATURE = 0.05
STRAYING_COST = 0.5


def train_agent(run: Run, name: str, net: AgentNet, judge: CropNet, settings: Settings) -> None:
    """Trains the policy of `net`. A step's reward is how much it raises the judge's score."""
    device = torch_device(run.device)
    run.placed(net).trunk.requires_grad_(False)
    net.branch.requires_grad_(False)

    def loss_of(batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
        pixels = random_views(batch, rng, device).pixels
        images = pixels.permute(0, 3, 1, 2).contiguous()
        judged = judge.branch.joined(*judge.trunk(pixels))

        def look(windows: np.ndarray) -> Tensor:
            views = _views(images, run.tensor(windows / CELLS)[:, None], settings.view_side)
            with low_precision(device):
                return net.see(views).float()

        def rewards_of_all_actions(windows: np.ndarray) -> Tensor:
            scores = judge.branch.scores(judged, run.tensor(after_each_action(windows) / CELLS))
            return scores - scores[:, STOP, None] - STEP_COST * run.tensor(ACTIONS.any(axis=1))

        windows, going = np.tile(WHOLE, (len(batch), 1)), np.ones(len(batch), bool)
        whole = seen = look(windows)
        steps: list[tuple[Tensor, ...]] = []
        memory: Memory = None
        while going.any() and len(steps) < MAX_STEPS:
            logits, value, memory = net(whole, seen, windows, memory)
            policy, rewards = Categorical(logits=logits), rewards_of_all_actions(windows)
            actions = policy.sample()
            reward = rewards.gather(1, actions[:, None])[:, 0]
            # Most moves do harm, so with a mere bonus for entropy it learns to stop at once.
            promising = (rewards / TEMPERATURE).softmax(dim=1)
            straying = cross_entropy(logits, promising, reduction="none")
            steps.append((run.tensor(going), reward, value, policy.log_prob(actions), straying))
            moved, is_final = act(windows, actions.cpu().numpy())
            windows = np.where(going[:, None], moved, windows)
            going, seen = going & ~is_final, look(windows)
        return _actor_critic_loss(steps)

    fit(net, run.training, loss_of, settings, run.checkpoint(name), is_upright)


def _views(images: Tensor, fractions: Tensor, side: int) -> Tensor:
    """Each image's window squeezed into a square, as (photo, y, x, RGB)."""
    height, width = images.shape[2:]
    corners = fractions * fractions.new_tensor((width, height, width, height))
    views: Tensor = roi_align(images, list(corners), side, sampling_ratio=2, aligned=True)
    return views.permute(0, 2, 3, 1)


def _actor_critic_loss(steps: list[tuple[Tensor, ...]]) -> Tensor:
    """The mean loss of the photos' episodes, from each step's tensors."""
    total = earned = torch.zeros_like(steps[0][0])
    for active, reward, value, log_chance, straying in reversed(steps):
        earned = (reward + DISCOUNT * earned) * active
        advantage = earned - value
        terms = advantage.square() / 2 - log_chance * advantage.detach() + STRAYING_COST * straying
        total = total + terms * active
    return total.mean()
