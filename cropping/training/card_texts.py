"""The wording of the model cards, from the settings that a network was really trained with."""

from collections.abc import Mapping, Sequence

from cropping.methods import ranking
from cropping.methods.consensus import CONSENSUS
from cropping.training.run import Run
from cropping.training.settings import Settings
from cropping.training.teachers.maps import DINO
from cropping.training.teachers.panel import CROPS, PAIRS
from cropping.weights.cards import Card

IMAGENET = "From ImageNet weights (timm's mobilenetv2_100.ra_in1k)."
AGENT = (
    "An LSTM policy with 14 actions, which shrink, move or reshape a window by a twentieth of the"
    " photo, or stop. It sees MobileNetV2 features of the photo and of the window, on a grid of"
    " 3 x 3."
)
RANKED = {
    "vfn": "a person's crop against random parts of it, and on the pairs of views that people"
    " voted on",
    "ven": "the pairs of views that people voted on, and on views ranked by overlap with a"
    " person's crop",
}
_TEACHER_KNOWS = {
    "aesthetic": "what the crop and its subject look like, their middle most of all, and their"
    " brightness, saturation and detail",
    "composition": "where the subject, edges and horizon lie within the crop, their balance, and"
    " what its top and its border cut through",
    "semantic": "how much of the subject and of the rare patches a crop keeps, and how like the"
    " whole photo its embedding is",
    CONSENSUS: "all that the teachers of the aesthetic, composition and semantic scorers know",
}
_TEACHER_SOURCES = {
    PAIRS: "people's votes on pairs of crops of any area",
    CROPS: "the likeness of other photos' crops to {crop} on each photo",
}
_CANDIDATES = {
    "paper": "the grid of Zeng et al. 2019 (up to 90 boxes)",
    "wide": "a grid of 194 boxes, which can keep the photo's edges",
    "dense": "a grid of 293 boxes with 55% to 85% of the area, which can keep the photo's edges",
    "fine": "a grid of 479 boxes, from the whole photo down to a third of it",
    "sliding": "125 sliding windows of the photo's own shape",
    "anchors": "57 sliding windows of nine shapes",
}
_RIVALS = {
    "gaic": ("GAIC", "Zeng et al. 2019 trained the whole network on GAICD's ratings."),
    "vfn": (
        "VFN",
        "Chen et al. 2017 trained AlexNet on professional photos against random crops of them.",
    ),
    "ven": (
        "VEN",
        "Wei et al. 2018 trained VGG16 on the million view pairs of CPC, and searched 895 windows.",
    ),
    "a2rl": (
        "A2-RL",
        "Li et al. 2018 used AlexNet, rewards from VFN, photos of AVA and up to 50 steps. This"
        " agent takes up to 20, is told where its window is, and is rewarded by the size of each"
        " gain in a cropping network's score, not by its sign.",
    ),
    "human-centric": (
        "Human-centric",
        "Zhang et al. 2022 trained VGG16 on CPC or GAICD, with wider layers and without the"
        " listwise and pair losses, and found people with Faster R-CNN.",
    ),
}


def crop_net(settings: Settings) -> str:
    """The architecture of a cropping network, in words."""
    text = (
        "MobileNetV2 at three scales, reduced to 8 channels, with RoI and RoD alignment at 9 x 9"
        " and a fully connected head, which is also told the shapes of the box and the photo."
        f" It chooses among {_CANDIDATES[settings.grid]}."
    )
    if settings.frozen_trunk:
        text += (
            " All but the last block of the backbone stays frozen, so scorers that start from the"
            " same weights share those blocks and run them once."
        )
    return text


def distilled(
    name: str, sources: Mapping[str, Sequence[str]], fitted_on: int, settings: Settings, run: Run
) -> Card:
    """The card of one of the networks that were distilled together.

    `sources` are what each of their teachers was fitted to, on `fitted_on` photos.
    """
    is_drawn = any(len(sample.crops) for sample in run.training)
    crop = "the one that a person drew" if is_drawn else "the box that people rated highest"
    if run.has_only_pairs:
        crop = "the box that won the largest share of its votes"
    fitted_to = ", and to ".join(_TEACHER_SOURCES[source] for source in sources[name])
    imitation = ", and to imitate DINOv2's patches" if settings.imitation else ""
    training = (
        f"{IMAGENET} Trained to score boxes in random views of {len(run.training):,} photos of"
        f" {run.dataset.title}{imitation}: {settings.describe('all but the first blocks')}. The"
        " boxes were model-labelled by a linear teacher on frozen DINOv2 features (timm's"
        f" {DINO}), which knows {_TEACHER_KNOWS[name]}. On {fitted_on:,} photos, the teacher was"
        f" fitted to {fitted_to.format(crop=crop)}, with a separate term for area."
    )
    architecture = crop_net(settings)
    if len(sources) > 1 and not settings.frozen_trunk:
        architecture += (
            f" All but the last block of the backbone is shared by {', '.join(sources)}, and runs"
            " once for them. Those blocks learned from all their teachers, and so from both voted"
            " pairs and people's crops."
        )
    if name == CONSENSUS:
        return Card(
            title="Consensus",
            architecture=f"{architecture} It scores the photo and its mirror image, and crops to"
            " the mean of the best boxes, weighted by their scores.",
            training=f"{training} A label is the box's expected overlap with a person's crop.",
        )
    return Card(
        title=name.capitalize(),
        architecture=architecture,
        training=f"{training} A label is the teacher's score less its trend with area in that"
        f" view, plus a prior of weight {settings.prior:g} that is the same for every criterion:"
        " the box's mean overlap with people's crops of photos of that shape. After training, a"
        " bias for width and height gave its crops the typical size of people's.",
        differences="Celona et al. 2021 pretrained three whole backbones on AVA, KU-PCP and"
        " ImageNet, and taught all three GAICD's ratings by the smooth L1 loss, on a narrower grid."
        " Here each scorer has a target of its own. The head is smaller (96 and 64 units) and knows"
        " shapes, and scores are standardised.",
    )


def ranking_net(settings: Settings) -> str:
    return (
        f"MobileNetV2 scores each crop alone, at {settings.view_side} x"
        f" {settings.view_side} pixels."
        f" It chooses among {_CANDIDATES[settings.grid]}. {ranking.CARD_TEXT}"
    )


def human_net(settings: Settings) -> str:
    features = {"partition-aware": settings.partition, "content-preserving": settings.content}
    built = " and ".join(
        f"{'with' if on else 'without'} the {name} feature" for name, on in features.items()
    )
    return f"{crop_net(settings)} It is built {built}. A photo without a person is not partitioned."


def acs_differences(settings: Settings, dataset: str) -> str:
    """How a scorer that was trained by the paper's recipe still differs from the paper's."""
    differences = [
        "The head is smaller (96 and 64 units) and knows shapes, and scores are standardised."
    ]
    if not dataset.startswith("GAICD"):
        differences.append(
            "Celona et al. 2021 pretrained on AVA and KU-PCP and trained on GAICD; this was"
            f" trained on {dataset}."
        )
    if settings.frozen_trunk:
        differences.append("They trained three whole backbones.")
    if settings.grid != "paper" or settings.listwise or settings.pairs:
        differences.append("They used a narrower grid, and the smooth L1 loss alone.")
    return " ".join(differences)


def rival(name: str, architecture: str, training: str, dataset: str) -> Card:
    """The card of a reimplemented rival, which says that it is one."""
    title, original = _RIVALS[name]
    return Card(
        title=f"{title} (reimplemented)",
        architecture=architecture,
        training=f"{IMAGENET} {training}",
        differences=f"This is cropstudy's reimplementation, trained on {dataset}, and not the"
        f" authors' model. {original} For a claim about {title} itself, import its authors' boxes.",
    )
