"""Simulated tables of every task, with tastes by person and by photo, and frequent merging."""

import numpy as np
import pandas as pd

SIZE = np.array([600, 400])


def trials(rng, people=12, photos=20, methods=3, lead=0.0, merged=0.5):
    """Yields each trial's person, photo, options and their appeal. The last two methods merge."""
    by_person = rng.normal(0, 0.5, (people, methods))
    by_photo = rng.normal(0, 0.8, (photos, methods))
    by_photo[:, 0] += lead
    names = [f"m{index}" for index in range(methods)]
    for photo in range(photos):
        options = [*names[:-2], "+".join(names[-2:])] if rng.random() < merged else names
        for person in range(people):
            appeal = by_person[person] + by_photo[photo] + rng.gumbel(size=methods)
            order = rng.permutation(len(options))
            yield f"p{person}", f"i{photo}", [options[at] for at in order], appeal[order]


def choices(rng, **design):
    """People have no preference where the best two options appeal almost alike."""
    rows = []
    for person, photo, options, appeal in trials(rng, **design):
        second, first = np.sort(appeal)[-2:]
        chosen = options[appeal.argmax()] if first - second > 0.5 else "(none)"
        rows.append((person, photo, "|".join(options), chosen))
    return _table(rows, "shown", "chosen")


def rankings(rng, **design):
    rows = [
        (person, photo, "|".join(options), "|".join(options[at] for at in np.argsort(-appeal)))
        for person, photo, options, appeal in trials(rng, **design)
    ]
    return _table(rows, "shown", "ranking")


def ratings(rng, **design):
    rows = [
        (person, photo, option, min(5, max(1, round(2.5 + value))))
        for person, photo, options, appeal in trials(rng, **design)
        for option, value in zip(options, appeal.tolist(), strict=True)
    ]
    return _table(rows, "method", "rating")


def drawings(rng, people=12, photos=20, methods=3, lead=0.0, merged=0.5):
    """People draw near a photo's subject. Each method errs from it in a way of its own."""
    by_person = rng.normal(0, 0.03, (people, 4))
    names, rows = [f"m{index}" for index in range(methods)], []
    for photo in range(photos):
        subject = np.array([0.2, 0.2, 0.8, 0.8]) + np.tile(rng.uniform(-0.15, 0.15, 2), 2)
        errors = rng.normal(0, 0.06, (methods, 4))
        errors[0] /= 1 + 3 * lead
        options = [*names[:-2], "+".join(names[-2:])] if rng.random() < merged else names
        boxes = _pixels(subject + errors)[: len(options)]
        cells = "|".join(options), "|".join(" ".join(map(str, box)) for box in boxes)
        drawn = _pixels(subject + by_person + rng.normal(0, 0.03, (people, 4)))
        rows += [(f"p{at}", f"i{photo}", *box, *SIZE, *cells) for at, box in enumerate(drawn)]
    return _table(rows, "x1", "y1", "x2", "y2", "width", "height", "shown", "boxes")


def _pixels(fractions):
    return (fractions.clip(0, 1) * np.tile(SIZE, 2)).round().astype(int).tolist()


def _table(rows, *columns):
    return pd.DataFrame(rows, columns=["participant", "image", *columns]).assign(simulated="true")
