"""ACS beside a plain PyTorch version of the same network, and the whole job around it."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import cropping
from benchmarks.common import FCDB, installation, measured, row, run_parts
from cropping.datasets import read_dataset
from cropping.geometry.boxes import iou, to_fractions
from cropping.geometry.candidates import candidates
from cropping.methods.acs import CRITERIA
from cropping.networks.model import CropNet
from cropping.networks.torch_engine import load_into
from cropping.weights.files import SHIPPED, Weights

PHOTOS, ROUND = 1000, 20


def plain_acs(shares_trunk: bool, device: str = "cpu") -> Callable[[cropping.Photo], np.ndarray]:
    """ACS in eager float32, one photo at a time. Without `shares_trunk`, three whole nets run."""
    nets = [CropNet().eval().to(device) for _ in CRITERIA]
    for net, name in zip(nets, CRITERIA, strict=True):
        load_into(net, Weights(SHIPPED / f"{name}.safetensors"))

    @torch.inference_mode()
    def crop(photo: cropping.Photo) -> np.ndarray:
        boxes = candidates(photo.size)
        fractions = torch.tensor(to_fractions(boxes, photo.size), dtype=torch.float32)[None].to(
            device
        )
        # Laid out by channel, as torchvision's ToTensor gives it.
        planes = torch.from_numpy(np.array(photo.preview)).permute(2, 0, 1).contiguous()
        pixels = planes[None].to(device).permute(0, 2, 3, 1)
        scales = (
            [nets[0].trunk(pixels)] * 3 if shares_trunk else [net.trunk(pixels) for net in nets]
        )
        scores = sum(
            net.branch(*features, fractions) for net, features in zip(nets, scales, strict=True)
        )
        return boxes[int(scores.argmax())]

    return crop


def network() -> None:
    """Times each way to run ACS. They take turns, so that they meet the same noise."""
    photos = [cropping.Photo(sample.path) for sample in read_dataset(FCDB).split("test")]
    acs = cropping.load("acs")
    contenders = {
        "plain PyTorch": partial(map, plain_acs(shares_trunk=False)),
        "plain PyTorch, shared blocks run once": partial(map, plain_acs(shares_trunk=True)),
        "acs.crop, a photo at a time": partial(map, lambda photo: acs.crop(photo).box),
        "cropping.crop_many": lambda turn: [
            outcome.crops["acs"][0].box for outcome in cropping.crop_many(turn, [acs])
        ],
    }
    seconds, boxes = dict.fromkeys(contenders, 0.0), {name: [] for name in contenders}
    for start in range(0, len(photos), ROUND):
        turn = [photo for photo in photos[start : start + ROUND] if photo.preview]
        for name, crop in contenders.items():
            list(crop(turn[:2]))
            started = time.perf_counter()
            boxes[name] += crop(turn)
            seconds[name] += time.perf_counter() - started
    for name in contenders:
        same = (iou(boxes[name], boxes["plain PyTorch"]) >= 0.95).mean()
        row(
            name,
            f"{seconds[name] / len(photos) * 1000:.1f} ms",
            f"{seconds['plain PyTorch'] / seconds[name]:.1f} x",
            f"{same:.1%} same box",
        )


def gpu() -> None:
    """Times methods on a CUDA device, and compares their boxes with those of float32 on a CPU."""
    photos = [cropping.Photo(path) for path in sorted((FCDB / "images").iterdir())[:PHOTOS]]
    photos = [photo for photo in photos if photo.preview]

    def boxes(name: str, device: str, subset: list[cropping.Photo]) -> Callable[[], list]:
        method = cropping.load(name, device=device)
        return lambda: [
            outcome.crops[name][0].box for outcome in cropping.crop_many(subset, [method])
        ]

    def timed(crop_all: Callable[[], list]) -> tuple[list, str]:
        crop_all()
        started = time.perf_counter()
        crops = crop_all()
        return crops, f"{(time.perf_counter() - started) / len(crops) * 1000:.2f} ms"

    plain = plain_acs(shares_trunk=False, device="cuda")
    row(torch.cuda.get_device_name(), "a photo", "same box")
    row("plain PyTorch", timed(lambda: list(map(plain, photos[:200])))[1])
    for name in ("acs", "consensus", "gaic", "a2rl"):
        crops, speed = timed(boxes(name, "cuda", photos if name != "a2rl" else photos[:200]))
        row(
            name,
            speed,
            f"{(iou(crops[:200], boxes(name, 'torch-cpu', photos[:200])()) >= 0.95).mean():.1%}",
        )


def job() -> None:
    """Times the commands, and measures their memory."""
    paths = sorted((FCDB / "images").iterdir())[:PHOTOS]
    row("crop, one photo", "{:.2f} s | {:.0f} MB".format(*measured("crop", paths[0])))
    with installation() as site:
        (large := site.folder / "large").mkdir()
        for number in range(PHOTOS):
            if number < 20:
                cropping.Photo(paths[number]).pixels().resize((4000, 3000)).save(
                    large / f"{number}.jpg", quality=92
                )
            else:
                (large / f"{number}.jpg").hardlink_to(large / f"{number % 20}.jpg")
        for name, photos in (("FCDB", paths), ("12 megapixels", sorted(large.iterdir()))):
            for count in (PHOTOS // 10, PHOTOS):
                row(
                    f"crop, {count} photos, {name}",
                    "{:.1f} s | {:.0f} MB".format(*measured("crop", *photos[:count])),
                )
            row(
                f"crop --out, {PHOTOS // 10} photos, {name}",
                "{:.1f} s | {:.0f} MB".format(
                    *measured("crop", *photos[: PHOTOS // 10], "--out", site.folder / "out")
                ),
            )
        (small := site.folder / "small").mkdir()
        for path in paths:
            (small / path.name).symlink_to(path)
        row(
            f"import_images, {PHOTOS} photos, FCDB",
            "{:.1f} s | {:.0f} MB".format(
                *measured("import_images", small, "--name=small", site=site)
            ),
        )
        (few := site.folder / "few").mkdir()
        for number in range(20):
            (few / f"{number}.jpg").hardlink_to(large / f"{number}.jpg")
        row(
            "import_images, 20 photos, 12 megapixels",
            "{:.1f} s | {:.0f} MB".format(
                *measured("import_images", few, "--name=large", site=site)
            ),
        )


if __name__ == "__main__":
    run_parts(
        {"network": network, "job": job} | ({"gpu": gpu} if torch.cuda.is_available() else {})
    )
