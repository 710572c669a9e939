"""Whether the three criteria really differ, and whether each means what its name says.

WEIGHTS names a folder from `cropstudy train`, and HOLDOUT the `--holdout` that it was given.
"""

import os
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy.stats import bootstrap

import cropping
from benchmarks.common import FCDB, row, run_parts
from cropping.datasets import read_dataset
from cropping.evaluation.report import ALL_PAIRS, EQUAL_PAIRS, evaluate
from cropping.geometry.boxes import area, centres, intersection, iou, mirrored, sides, to_fractions
from cropping.methods.acs import CRITERIA
from cropping.methods.registry import Loader
from cropping.networks import agent
from cropping.training.run import Run
from studysite.studies.merging import merged

FOUR = (*CRITERIA, "acs")
DATASET = read_dataset(FCDB)
SAMPLES = Run(DATASET, Path(), holdout=float(os.environ.get("HOLDOUT", 0))).judged
DRAWN = np.array([to_fractions(sample.crops[0], sample.size) for sample in SAMPLES])
PEOPLE = [index for index, sample in enumerate(SAMPLES) if len(sample.people)]
PERSON = np.array([to_fractions(SAMPLES[at].people[0], SAMPLES[at].size) for at in PEOPLE])
LOADER = Loader(os.environ.get("WEIGHTS"))
SHAPES = (None, "1:1", "16:9", "9:16")


@cache
def crops(names: tuple[str, ...] = FOUR, aspect: str | None = None, mirror: bool = False):
    """The methods' boxes as (method, photo, 4), in fractions of the photo as it was taken."""

    def opened(sample):
        photo = cropping.Photo(sample.path)
        return ImageOps.mirror(photo.pixels()) if mirror else photo

    outcomes = cropping.crop_many(SAMPLES, list(map(LOADER.load, names)), aspect, opener=opened)
    pixels = np.array([[outcome.crops[name][0].box for name in names] for outcome in outcomes])
    boxes = pixels.transpose(1, 0, 2) / [sample.size * 2 for sample in SAMPLES]
    return mirrored(boxes) if mirror else boxes


def with_interval(values: np.ndarray) -> str:
    low, high = bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    return f"{values.mean():+.3f} ({low:+.3f} to {high:+.3f})"


def of_other_photos(boxes: np.ndarray) -> np.ndarray:
    """Each photo's box swapped for that of the photo nearest to it in shape."""
    by_shape = np.argsort([sample.size[0] / sample.size[1] for sample in SAMPLES], kind="stable")
    swapped = np.empty_like(boxes)
    swapped[by_shape] = boxes[np.roll(by_shape, 1)]
    return swapped


def options() -> None:
    row("shape", *(f"{count} options" for count in (1, 2, 3, 4)))
    for aspect in SHAPES:
        counts = Counter(
            len(merged(list(boxes), iou, 0.95)) for boxes in crops(FOUR, aspect).transpose(1, 0, 2)
        )
        row(aspect or "free", *(f"{counts[count] / len(SAMPLES):.1%}" for count in (1, 2, 3, 4)))
    row("", "area", "full width")
    for name, boxes in {**dict(zip(FOUR, crops(), strict=True)), "people": DRAWN}.items():
        row(name, f"{area(boxes).mean():.3f}", f"{(sides(boxes)[:, 0] >= 0.99).mean():.1%}")


def noise() -> None:
    row("IoU of its mirrored crop with", *CRITERIA, "its own of other photos")
    for name, own, in_mirror in zip(CRITERIA, crops(), crops(FOUR, None, True), strict=False):
        others = (*crops()[:3], of_other_photos(own))
        row(name, *(f"{iou(in_mirror, boxes).mean():.3f}" for boxes in others))


def meanings() -> None:
    """Each criterion's lead over the other two, on a measure that it did not learn from."""
    report = evaluate(list(map(LOADER.load, FOUR)), DATASET, SAMPLES)
    for metric in (EQUAL_PAIRS, ALL_PAIRS):
        for leader in ("aesthetic", "acs"):
            others = [name for name in CRITERIA if name != leader]
            leads = (f"over {name} {report.difference(leader, name, metric)}" for name in others)
            row(metric, leader, report.estimates(leader)[metric], *leads)
    boxes = crops()[:3, PEOPLE]

    def place(frames: np.ndarray) -> np.ndarray:
        return (centres(PERSON) - frames[..., :2]) / sides(frames)

    measures = {
        "semantic": ("part of the person kept", intersection(boxes, PERSON) / area(PERSON)),
        "composition": (
            "distance from where the person stands in the drawn crop",
            np.linalg.norm(place(boxes) - place(DRAWN[PEOPLE]), axis=2),
        ),
    }
    for leader, (title, values) in measures.items():
        by_name = dict(zip(CRITERIA, values, strict=True))
        own = by_name.pop(leader)
        gaps = (f"less {name} {with_interval(own - other)}" for name, other in by_name.items())
        row(title, leader, f"{own.mean():.3f}", *gaps)
    cut = (crops(FOUR, "16:9")[:, PEOPLE, 1] - PERSON[:, 1]) / sides(PERSON)[:, 1]
    for depth in (0.05, 0.2):
        title = f"of {len(PEOPLE)} people, 16:9 cuts over {depth:.0%} from the top of"
        row(title, *(cut > depth).sum(axis=1))


def agent_against_chance() -> None:
    (boxes,), rng = crops(("a2rl",)), np.random.default_rng(0)
    rivals = {"its own boxes of other photos": iou(of_other_photos(boxes), DRAWN)}
    windows = np.tile(agent.WHOLE, (2000, 1))
    walks = []
    for _ in range(agent.MAX_STEPS):
        windows = agent.act(windows, rng.integers(agent.STOP, size=len(windows)))[0]
        walks.append(iou(DRAWN[:, None], windows / agent.CELLS).mean(axis=1))
    rivals["random moves, stopped after the best number of them"] = max(walks, key=np.mean)
    overlaps = iou(boxes, DRAWN)
    row("a2rl", f"IoU {overlaps.mean():.3f}", f"areas {np.quantile(area(boxes), (0.1, 0.5, 0.9))}")
    for name, theirs in rivals.items():
        row(name, f"IoU {theirs.mean():.3f}", with_interval(overlaps - theirs))


def sheets() -> None:
    """Writes a contact sheet for each shape: a photo, and then its four crops."""
    cell, shown = 150, list(dict.fromkeys([*PEOPLE[:10], *range(24)]))[:24]
    for aspect in SHAPES:
        sheet = Image.new("RGB", (10 * cell, len(shown) // 2 * cell + 16), "#888888")
        for column, name in enumerate(("photo", *FOUR) * 2):
            ImageDraw.Draw(sheet).text((column * cell + 4, 2), name, "white")
        for number, index in enumerate(shown):
            photo = cropping.Photo(SAMPLES[index].path).pixels()
            for column, box in enumerate([(0, 0, 1, 1), *crops(FOUR, aspect)[:, index]]):
                crop = photo.crop(tuple(np.multiply(box, photo.size * 2)))
                corner = (number % 2 * 5 + column) * cell, number // 2 * cell + 16
                sheet.paste(ImageOps.pad(crop, (cell - 4, cell - 4), color="#888888"), corner)
        path = Path(f".benchmark-sheets/{(aspect or 'free').replace(':', 'x')}.png")
        path.parent.mkdir(exist_ok=True)
        sheet.save(path)
        print(path)


if __name__ == "__main__":
    parts = {"options": options, "noise": noise, "meanings": meanings}
    run_parts(parts | {"agent": agent_against_chance, "sheets": sheets})
