"""The library's public calls, each on all the photos."""

from pathlib import Path

import cropping
from benchmarks.everything.stopwatch import Stopwatch


def time_calls(watch: Stopwatch) -> None:
    photos = sorted(Path("photos").iterdir())
    some = photos[::10]
    with watch.timing("cropping.names"):
        cropping.names()
    with watch.timing("cropping.load, and its first crop"):
        acs = cropping.load("acs")
        acs.crop(photos[0])
    fusion = cropping.Fusion([cropping.load("aesthetic"), cropping.load("semantic")])
    calls = {
        "Method.crop": acs.crop,
        "Method.top_crops": lambda photo: acs.top_crops(photo, 3, aspect="1:1"),
        "Scorer.score": lambda photo: acs.score(photo, [(0, 0, 100, 100)]),
        "Fusion.crop": fusion.crop,
    }
    for name, call in calls.items():
        with watch.timing(f"{name}, on a tenth of the photos"):
            for photo in some:
                call(photo)
    function = cropping.method("corner")(lambda photo: (0, 0, 100, 100))
    with watch.timing("cropping.crop_many, of a function"):
        assert not any(outcome.error for outcome in cropping.crop_many(photos, [function]))
    with watch.timing("cropping.write_boxes, of a function"):
        cropping.write_boxes(function, "photos", "written.csv")
