"""The files that a researcher would bring. Photos are small, so that making a study is quick."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from cropping.weights.files import SHIPPED
from tests import onnx_files
from tests.helpers import photo_folder

SIZE = (240, 180)
_STUDY = """
task = "{task}"
image_sets = ["many"]
methods = ["mine", "model", "center", "source"]
aspects = ["free", "1:1"]
groups = {{ expert = {experts}, novice = {novices} }}
photos_per_visit = 25
seed = 1

[[questions]]
name = "camera"
text = "What do you take photos with?"
choices = ["Phone", "Camera"]
"""
_LIVE_STUDY = """
image_sets = ["many"]
methods = ["center", "source"]
photos_per_visit = 25
recruitment = "prolific"
completion_code = "DONE"
"""


def write_inputs(folder: Path, task: str, photos: int, people: int) -> None:
    rng, names = np.random.default_rng(photos), [f"{number}.jpg" for number in range(photos)]

    def box() -> str:
        (x, y), side = rng.integers(0, 40, 2), rng.integers(100, 140)
        return f"{x},{y},{x + side},{y + side}"

    def write(name: str, header: str, rows: Iterable[str]) -> None:
        (folder / name).write_text("\n".join([header, *rows]))

    photo_folder(folder / "photos", photos, size=SIZE)
    photo_folder(folder / "finished", photos, size=(200, 150))
    photo_folder(folder / "dataset", photos, first=photos, size=SIZE)
    corners = "image,x1,y1,x2,y2"
    shaped = (f"{name},{box()},{aspect}" for name in names for aspect in ("free", "1:1"))
    write("mine.csv", f"{corners},aspect", shaped)
    write("references.csv", corners, (f"{name},{box()}" for name in 3 * names))
    write("people.csv", corners, (f"{name},{box()}" for name in names[::2]))
    write("tags.csv", "image,scene", (f"{name},{rng.choice(['in', 'out'])}" for name in names))
    of_dataset = (f"{photos + number}.jpg,{box()},test" for number in range(photos))
    write("dataset/crops.csv", f"{corners},split", of_dataset)
    write("prolific.csv", "Participant id,Status", (f"p{n},RETURNED" for n in range(people)))
    onnx_files.saved(folder / "model.onnx", onnx_files.colour_meter(gain=0.03))
    (folder / "weights.safetensors").symlink_to(SHIPPED / "semantic.safetensors")
    groups = {"experts": people // 4, "novices": people - people // 4}
    (folder / "main.toml").write_text(_STUDY.format(task=task, **groups))
    (folder / "live.toml").write_text(_LIVE_STUDY)
