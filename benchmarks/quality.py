"""How good the shipped methods are on FCDB, and how fast."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import cropping
from benchmarks.common import FCDB, measured, row, run_parts
from cropping.datasets import read_dataset
from cropping.evaluation import report as evaluation
from cropping.evaluation.metrics import has_equal_area
from cropping.evaluation.report import Report, evaluate
from cropping.methods.acs import CRITERIA
from cropping.methods.registry import Loader
from studysite.stats.estimation.tastes import ScoredChoices, fit_tastes

FOLDS = 3


def _milliseconds(method: cropping.Method, samples: list) -> float:
    photos = [cropping.Photo(sample.path) for sample in samples[:100]]
    for photo in photos:
        photo.people = np.array([[0.0, 0, 99, 99]])
        photo.preview  # noqa: B018  (decoding is timed elsewhere)
    seconds = []
    for photo in photos:
        started = time.perf_counter()
        method.crop(photo)
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)) * 1000  # the first few also prepare the network


def methods() -> None:
    dataset, loader = read_dataset(FCDB), Loader()
    everyone = [loader.load(name) for name in cropping.names()]
    test = dataset.split("test")
    people = [sample for sample in test if len(sample.people)]
    columns = evaluation.HEADLINES[:5]
    for samples, judged in (
        (test, [method for method in everyone if not method.uses_people]),
        (
            people,
            [
                method
                for method in everyone
                if method.uses_people or method.name in ("acs", "consensus")
            ],
        ),
    ):
        report = evaluate(judged, dataset, samples)
        row(f"{len(samples) - len(report.left_out)} photos", *columns, "ms")
        for name in list(report.tallies):
            estimates = report.estimates(name)
            cells = [f"{estimates[key].value:.3f}" if key in estimates else "" for key in columns]
            speed = "" if name in report.floors else f"{_milliseconds(loader.load(name), test):.0f}"
            row(name, estimates.get("IoU", ""), *cells[1:], speed)
        _differences(report, "consensus" if samples is test else "human-centric")


def _differences(report: Report, name: str) -> None:
    for other in list(report.boxes):
        if other != name:
            print(f"IoU of {name} minus {other}:", report.difference(name, other, "IoU"))


def rankers() -> None:
    """The time of `cropstudy crop` on FCDB's test photos, the best of two turns each."""
    paths = [sample.path for sample in read_dataset(FCDB, split="test").samples]
    names = ("acs", "ven", "vfn")
    turns = [[measured("crop", *paths, "--method", name)[0] for name in names] for _ in range(2)]
    seconds = np.min(turns, axis=0)
    row(f"{len(paths)} photos", "seconds", "times ACS's")
    for name, taken in zip(names, seconds, strict=True):
        row(name, f"{taken:.1f}", f"{taken / seconds[0]:.1f}")


def search() -> None:
    """The rankers' search against scoring every candidate, which a fusion of one scorer does."""
    dataset, loader = read_dataset(FCDB), Loader()
    row("method", "IoU", "IoU with every candidate", "difference", "the same box")
    for name in ("ven", "vfn"):
        full = f"mean:{name}"
        report = evaluate([loader.load(name), loader.load(full)], dataset, dataset.split("test"))
        found, best = report.boxes[name], report.boxes[full]
        row(
            name,
            *(report.estimates(one)["IoU"] for one in (name, full)),
            report.difference(name, full, "IoU"),
            f"{np.mean([np.array_equal(found[key], best[key]) for key in best]):.0%}",
        )


def people() -> None:
    """Cross-validates on the training photos of people. Every fold keeps all other photos."""
    from cropping.training.recipes import train
    from cropping.training.run import Run

    dataset, pooled, encoders = read_dataset(FCDB), Report(), {}
    training = dataset.split("train")
    with_people = [sample for sample in training if len(sample.people)]
    for fold in range(FOLDS):
        held_out = with_people[fold::FOLDS]
        rest = replace(dataset, samples=[sample for sample in training if sample not in held_out])
        with tempfile.TemporaryDirectory() as folder:
            run = Run(rest, Path(folder), _encoders=encoders)
            train("human-centric", run)
            plain = replace(
                run, out=run.out / "plain", overrides={"partition": False, "content": False}
            )
            train("human-centric", plain)
            judged = [cropping.load("human-centric", variant.out) for variant in (run, plain)]
            judged[-1].name = "without the two features"
            report = evaluate(judged, dataset, held_out)
        for name, boxes in report.boxes.items():
            pooled.boxes[name] |= boxes
            pooled.tallies[name]["IoU"] |= report.tallies[name]["IoU"]
    for name in pooled.boxes:
        row(name, pooled.estimates(name)["IoU"], pooled.estimates(name)["IoU"].n)
    _differences(pooled, "human-centric")


def fitted() -> None:
    """Fusion weights from the test split's voted pairs, whose voters are not identified."""
    loader, test = Loader(), read_dataset(FCDB).split("test")
    scorers = [loader.scorer(name) for name in CRITERIA]
    choices = []
    for image, sample in enumerate(sample for sample in test if len(sample.pairs)):
        photo, boxes = cropping.Photo(sample.path), sample.pairs.reshape(-1, 4)
        scores = np.stack([scorer.score(photo, boxes) for scorer in scorers], axis=1).reshape(
            -1, 2, 3
        )
        for pair, votes, is_equal in zip(
            scores, sample.votes, has_equal_area(sample.pairs), strict=True
        ):
            choices += [
                (image, pair, side, is_equal) for side in (0, 1) for _ in range(int(votes[side]))
            ]
    image, scores, chosen, is_equal = map(np.array, zip(*choices, strict=True))
    for name, rows in (("all pairs", slice(None)), ("equal area", is_equal)):
        fit = fit_tastes(ScoredChoices(0 * image[rows], image[rows], scores[rows], chosen[rows]))
        row(name, fit.choices, np.round(fit.group, 2), fit.equal, fit.fitted)


if __name__ == "__main__":
    run_parts(
        {
            "methods": methods,
            "rankers": rankers,
            "search": search,
            "people": people,
            "fitted": fitted,
        }
    )
