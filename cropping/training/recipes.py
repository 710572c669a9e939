"""The recipes of `cropstudy train`, by name. Each writes weights and their card."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from cropping.common.errors import InputError
from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, to_fractions
from cropping.geometry.candidates import candidates, parse_aspect
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints
from cropping.images.photos import Photo
from cropping.methods import people
from cropping.methods.acs import CRITERIA, FUSIONS, WEIGHTED, FusionFit
from cropping.methods.base import Batch
from cropping.methods.consensus import CONSENSUS
from cropping.methods.fusion import least_squares_weights
from cropping.methods.registry import Loader
from cropping.networks.agent import AgentNet
from cropping.networks.human import HumanNet
from cropping.networks.model import CropNet, ViewNet
from cropping.networks.torch_engine import load_into, running
from cropping.training import card_texts as texts
from cropping.training.agent import train_agent
from cropping.training.cropper import Cropper
from cropping.training.distilling import calibrate, distil
from cropping.training.human import HumanCropper
from cropping.training.pretraining import pretrain
from cropping.training.ranker import train_ranker, ven_rankings, vfn_rankings
from cropping.training.run import Run
from cropping.training.targets import overlap_targets
from cropping.training.teachers.panel import Panel
from cropping.weights import files
from cropping.weights.cards import Card
from cropping.weights.files import Weights

PHOTOS_TO_FIT_FUSION_ON = 1000
AGENT_VIEW_CELLS = 3
CONSENSUS_GRID = "fine"


def train(recipe: str, run: Run) -> None:
    """Runs a recipe, and deletes its checkpoints once it has finished."""
    if recipe not in RECIPES:
        raise InputError(f"there is no recipe {recipe!r}; there are {', '.join(RECIPES)}")
    RECIPES[recipe](run)
    for name in run.stages:
        run.checkpoint(name).unlink(missing_ok=True)


def _acs(run: Run) -> None:
    if run.backbone:
        raise InputError(
            "the three scorers need a backbone each, so train them one by one, and then `fusion`"
        )
    if _follows_the_paper(run):
        for name in CRITERIA:
            _papers_criterion(name, run)
    else:
        # A fourth head on the shared trunk costs little, where a run of its own would cost as much.
        _distilled([*CRITERIA, CONSENSUS], run)
    try:
        _fusion(run)
    except InputError as error:  # the scorers and the other fusions need no fit
        print(f"{WEIGHTED} is left out: {error}", file=sys.stderr)


def _criterion(name: str, run: Run) -> None:
    if _follows_the_paper(run):
        _papers_criterion(name, run)
    else:
        _distilled([name], run)


def _consensus(run: Run) -> None:
    if run.backbone:
        raise InputError("`consensus` starts from ImageNet weights, and takes no --backbone")
    _distilled([CONSENSUS], run)


def _follows_the_paper(run: Run) -> bool:
    """Whether a scorer is a pretrained backbone that learns people's boxes, and has no teacher."""
    return run.preset_name == "paper" or run.backbone is not None


def _distilled(names: Sequence[str], run: Run) -> None:
    """Trains the named scorers together, each from a teacher of its own."""
    settings = run.settings("distilling")
    panel = Panel(run, names, settings)
    for name, net in distil(run, panel, settings).items():
        is_consensus = name == CONSENSUS
        grid = run.overrides.get("grid", CONSENSUS_GRID) if is_consensus else settings.grid
        own = replace(settings, grid=grid)
        calibrate(run, net, own.grid, to_peoples_size=not is_consensus)
        card = texts.distilled(name, panel.sources, panel.photos, own, run)
        kind = files.CONSENSUS_NET if is_consensus else files.CROP_NET
        _publish(run, name, net, card, run.training, kind=kind, grid=own.grid)


def _papers_criterion(name: str, run: Run) -> None:
    """Trains one scorer as the paper does: a pretrained backbone, and then people's boxes."""
    settings = run.settings("crop", name)
    path = run.backbone or (None if name == "semantic" else pretrain(run, name))
    backbone = Weights(path, files.BACKBONE) if path else None
    torch.manual_seed(settings.seed)
    net = CropNet(pretrained=not backbone, dropout=settings.dropout)
    if backbone:
        load_into(net.trunk, backbone, "trunk.")
        load_into(net.branch.late, backbone, "branch.late.")
    cropper = Cropper(run, net, settings)
    cropper.train(name)
    card = Card(
        title=name.capitalize(),
        architecture=texts.crop_net(settings),
        training=f"{backbone.card.training if backbone else texts.IMAGENET} {cropper.describe()}",
        differences=texts.acs_differences(settings, run.dataset.title),
    )
    seen = backbone.training_photos if backbone else NO_PHOTOS
    _publish(run, name, net, card, cropper.samples, seen, kind=files.CROP_NET, grid=settings.grid)


def _fusion(run: Run) -> None:
    """Fits the weights of `acs-weighted` to the folder's scorers, and scores every fusion."""
    loader = Loader(run.out, run.device)
    scorers = [loader.scorer(criterion) for criterion in CRITERIA]
    samples = run.with_crops()
    scores, targets = [], []
    for sample in samples[:: max(1, len(samples) // PHOTOS_TO_FIT_FUSION_ON)]:
        photo = Photo(sample.path or b"")
        for boxes, wanted in _fusion_targets(sample, scorers[0].grid):
            batch = Batch([photo], given_boxes=[boxes])
            scores.append(np.stack([scorer.score_batch(batch)[0] for scorer in scorers], axis=1))
            targets.append(wanted)
    digests = {criterion: Weights(run.path(criterion)).digest for criterion in CRITERIA}
    fit = FusionFit(digests, least_squares_weights(scores, targets))
    fit.write(run.out)
    replace(fit, scores=run.scores([loader.load(name) for name in FUSIONS])).write(run.out)


def _fusion_targets(sample: Sample, grid: str) -> Iterator[tuple[Floats, Floats]]:
    """For each of a photo's shapes, boxes and the scores that they should get."""
    for aspect, at_shape in sample.by_shape().items():
        if len(at_shape.rated):
            yield at_shape.rated, at_shape.ratings
        elif len(at_shape.crops):
            boxes = candidates(sample.size, parse_aspect(aspect or None), grid)
            crops = to_fractions(at_shape.crops, sample.size)
            yield boxes, overlap_targets(to_fractions(boxes, sample.size), crops)


def _gaic(run: Run) -> None:
    settings = run.settings("gaic")
    torch.manual_seed(settings.seed)
    cropper = Cropper(run, CropNet(True, settings.dropout), settings)
    cropper.train("gaic")
    card = texts.rival("gaic", texts.crop_net(settings), cropper.describe(), run.dataset.title)
    _publish(
        run, "gaic", cropper.net, card, cropper.samples, kind=files.CROP_NET, grid=settings.grid
    )


def _ranker(name: str, run: Run) -> None:
    settings, cropped = run.settings(name), set(run.with_crops())
    samples = [sample for sample in run.training if sample in cropped or len(sample.pairs)]
    torch.manual_seed(settings.seed)
    net = ViewNet(True, dropout=settings.dropout)
    train_ranker(run, name, net, samples, vfn_rankings if name == "vfn" else ven_rankings, settings)
    training = (
        f"Trained on {len(samples):,} photos of {run.dataset.title} by a hinge loss on"
        f" {texts.RANKED[name]}: {settings.describe()}."
    )
    card = texts.rival(name, texts.ranking_net(settings), training, run.dataset.title)
    options = {"grid": settings.grid, "view_side": str(settings.view_side)}
    _publish(run, name, net, card, samples, NO_PHOTOS, kind=files.RANKING_NET, **options)


def _a2rl(run: Run) -> None:
    if not (run.backbone or run.path(CONSENSUS).exists()):
        train(CONSENSUS, run)
    judge, settings = Weights(run.backbone or run.path(CONSENSUS)), run.settings("a2rl")
    if judge.kind not in (files.CROP_NET, files.CONSENSUS_NET):
        raise InputError(
            f"{judge.path} holds a {judge.kind}; the agent is rewarded by a cropping network, such"
            " as `consensus` or `aesthetic`"
        )
    torch.manual_seed(settings.seed)
    net = AgentNet(AGENT_VIEW_CELLS, max_area=1.0)
    load_into(net.trunk, judge, "trunk.")
    load_into(net.branch.late, judge, "branch.late.")
    train_agent(run, "a2rl", net, running(CropNet(), judge, run.device), settings)
    training = (
        f"The backbone is that of {judge.card.title}. The policy was trained by advantage"
        f" actor-critic on random views of {len(run.training):,} photos of {run.dataset.title},"
        f" for {settings.epochs} epochs with seed {settings.seed}. Its reward is the change in the"
        f" score of {judge.card.title}, and a further loss draws it toward the actions that pay at"
        " once."
    )
    card = texts.rival("a2rl", texts.AGENT, training, run.dataset.title)
    options = {
        "view_side": str(settings.view_side),
        "view_cells": str(net.view_cells),
        "max_area": str(net.max_area),
    }
    seen = judge.training_photos
    _publish(run, "a2rl", net, card, run.training, seen, kind=files.AGENT, **options)


def _human_centric(run: Run) -> None:
    name, settings = "human-centric", run.settings("human-centric")
    torch.manual_seed(settings.seed)
    net = HumanNet(settings.partition, settings.content, True, settings.dropout)
    cropper = HumanCropper(run, net, settings)
    with_people = sum(bool(len(sample.people)) for sample in cropper.samples)
    if not with_people:
        raise InputError("no training photo has a person's box; put a people.csv beside crops.csv")
    cropper.train(name)
    training = (
        f"{cropper.describe()} A ranking loss is added, and an L1 loss on the heat map if there is"
        f" one. {with_people:,} of the photos have a person's box."
    )
    card = texts.rival(
        name, f"{texts.human_net(settings)} {people.CARD_TEXT}", training, run.dataset.title
    )
    options = {key: str(getattr(settings, key)) for key in ("grid", "partition", "content")}
    run.judge_only_people()
    _publish(run, name, net, card, cropper.samples, NO_PHOTOS, kind=files.HUMAN_NET, **options)


def _publish(
    run: Run,
    name: str,
    net: nn.Module,
    card: Card,
    samples: list[Sample],
    earlier_photos: Fingerprints = NO_PHOTOS,
    **options: str,
) -> None:
    """Saves a network, and then again with its scores on its card.

    Those are the scores of the saved file, as users will run it.
    """
    path = run.save(name, net, card, samples, earlier_photos, **options)
    method = Loader(device=run.device).load(str(path))
    scored = replace(card, scores=run.scores([method])[method.name])
    run.save(name, net, scored, samples, earlier_photos, **options)


RECIPES: dict[str, Callable[[Run], object]] = {
    "acs": _acs,
    **{criterion: partial(_criterion, criterion) for criterion in CRITERIA},
    CONSENSUS: _consensus,
    "fusion": _fusion,
    "aesthetic-backbone": partial(pretrain, criterion="aesthetic"),
    "composition-backbone": partial(pretrain, criterion="composition"),
    "gaic": _gaic,
    "vfn": partial(_ranker, "vfn"),
    "ven": partial(_ranker, "ven"),
    "a2rl": _a2rl,
    "human-centric": _human_centric,
}
