"""Miniature datasets in their published layouts. Each photo has one orange block, to be kept."""

import json

import numpy as np
from PIL import Image, ImageDraw
from scipy.io import savemat

from cropping.geometry.boxes import iou
from cropping.geometry.candidates import candidates
from tests.helpers import picture

SIZE = (256, 256)


def scene(path, seed):
    """Returns the best crop, which is the corner of the photo that holds the block."""
    rng = np.random.default_rng(seed)
    left, top = (int(side) for side in rng.integers(2, size=2) * 72)
    image = picture(seed, SIZE).convert("L").convert("RGB")  # so that no two count as one photo
    x, y = left * 2 + rng.integers(15, 35), top * 2 + rng.integers(15, 35)
    ImageDraw.Draw(image).rectangle((x, y, x + 60, y + 60), fill="orange")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return [left, top, left + 184, top + 184]


def own(folder, count=48):
    crops, pairs = (
        ["image,split,x1,y1,x2,y2"],
        ["image,split,a_x1,a_y1,a_x2,a_y2,b_x1,b_y1,b_x2,b_y2,a_votes,b_votes"],
    )
    people = ["image,x1,y1,x2,y2"]
    for seed in range(count):
        box, split = scene(folder / f"{seed}.jpg", seed), "train" if seed % 4 else "test"
        opposite = [72 - box[0], 72 - box[1], 256 - box[0], 256 - box[1]]
        crops.append(",".join(map(str, [f"{seed}.jpg", split, *box])))
        pairs.append(",".join(map(str, [f"{seed}.jpg", split, *box, *opposite, 5, 0])))
        people.append(
            ",".join(map(str, [f"{seed}.jpg", *(np.array(box[:2] * 2) * 2 + (20, 20, 90, 90))]))
        )
    for name, lines in {"crops": crops, "pairs": pairs, "people": people}.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))
    return folder


def gaicd(folder, count=24):
    (folder / "annotations").mkdir(parents=True)
    for seed in range(count):
        best = scene(folder / "images" / ("train" if seed % 3 else "test") / f"{seed}.jpg", seed)
        boxes = candidates(SIZE, grid="paper")
        lines = [
            f"{y1:.0f} {x1:.0f} {y2:.0f} {x2:.0f} {1 + 4 * iou((x1, y1, x2, y2), best):.2f}"
            for x1, y1, x2, y2 in boxes
        ]
        (folder / "annotations" / f"{seed}.txt").write_text("\n".join([*lines, "0 0 9 9 -2"]))
    return folder


def _stripes(path, seed, upright):
    rng = np.random.default_rng(seed)
    stripes = np.repeat(rng.integers(256, size=(16, 1, 3), dtype=np.uint8), 16, axis=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(stripes.transpose(1, 0, 2) if upright else stripes).resize((64, 64), 0).save(
        path
    )


def ava(folder, count=48):
    lines = []
    for seed in range(count):
        _stripes(folder / "images" / f"{seed + 100}.jpg", seed, seed % 2)
        counts = "0 0 0 0 0 0 5 20 9 1" if seed % 2 else "1 9 20 5 0 0 0 0 0 0"
        lines.append(f"{seed + 1} {seed + 100} {counts} 0 0 1396")
    (folder / "AVA.txt").write_text("\n".join(lines))
    return folder


def ku_pcp(folder, count=24):
    for start, split in ((0, "train"), (100, "test")):
        for number in range(1, count + 1):
            _stripes(folder / f"{split}_img" / f"{number:04}.jpg", start + number, number % 2)
        lines = [
            "0 1 0 0 0 0 0 0 0" if number % 2 else "0 0 1 0 0 0 0 0 0"
            for number in range(1, count + 1)
        ]
        (folder / f"{split}_label.txt").write_text("\n".join(lines))
    return folder


def fcdb(folder):
    for seed, word in enumerate(("testing", "training")):
        scene(folder / "data" / f"{word}.jpg", seed)
        entry = {
            "url": f"https://farm.example/1/{word}.jpg",
            "flickr_photo_id": 1,
            "crop": [10, 20, 100, 200],
        }
        (folder / f"cropping_{word}_set.json").write_text(json.dumps([entry]))
    return folder


def flms(folder):
    scene(folder / "image" / "a.jpg", 0)
    truth = np.array(
        [[("a.jpg", np.array([[20, 10, 220, 110], [-1, -1, -1, -1]]))]],
        dtype=[("filename", "O"), ("bbox", "O")],
    )
    savemat(folder / "500_image_dataset.mat", {"img_gt": truth})
    return folder


def icdb(folder):
    scene(folder / "animal" / "a.jpg", 0)
    (folder / "Cropping parameters.txt").write_text(
        "animal\\a.jpg\n20 220 10 110\n0 99 0 99\n5 99 5 99\n"
    )
    return folder
