"""How often each method keeps, cuts or loses a photo's main person. It needs no votes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cropping.geometry.boxes import area, intersection
from studysite.stats.arrays import Floats
from studysite.stats.clusters import LEVEL
from studysite.stats.estimation import photo_wording
from studysite.stats.estimation.comparisons import holm
from studysite.stats.estimation.differences import of_any
from studysite.stats.estimation.method_results import Estimate
from studysite.stats.estimation.photo_rates import rate_differences, rate_of
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.split_limits import MAX_VALUES
from studysite.stats.estimation.splits import in_order
from studysite.stats.tables.photos import PEOPLE, Photos
from studysite.stats.tables.table import ASPECT, FREE
from studysite.stats.tables.votes import NONE

TOLERANCE = 2  # pixels: rounding explains this much
LOST_BELOW = 0.1  # of the area of the person's box
KEPT, CUT, LOST, CUT_OR_LOST, TOP_CUT = OUTCOMES = "kept", "cut", "lost", "cut_or_lost", "top_cut"
FAILURES = (CUT_OR_LOST, LOST, TOP_CUT)  # the outcomes that are compared between a tag's values


@dataclass
class MethodRates:
    photos: int  # that it has a box on
    rates: dict[str, Estimate]  # by outcome


@dataclass
class AuditPart:
    """The rates on some photos of people. A method without a box on any of them is missing."""

    photos: int
    methods: dict[str, MethodRates]


@dataclass
class RateContrast:
    """Whether one method's rate of one outcome differs between the values of a tag."""

    method: str
    outcome: str
    higher: str  # of the two values that differ most surely, that with the higher rate
    lower: str
    p: float  # corrected for the number of pairs of values
    p_adjusted: float = 1.0  # and for the tag's methods and outcomes
    significant: bool = False


@dataclass
class AuditSplit:
    parts: dict[str, AuditPart]  # by value, in the order to show them
    photos_left_out: int = 0  # they have no value
    contrasts: list[RateContrast] = field(default_factory=list)


@dataclass
class Audit:
    """What the methods do to the main person, on all of a study's photos that have one."""

    methods: list[str]  # with those that have only finished images
    overall: AuditPart
    by_shape: dict[str, AuditPart]
    by_column: dict[str, AuditSplit]  # of photos.csv: the orientation, and each tag
    all_photos: int
    unknown_photos: int  # nobody has looked for people in them
    model_labelled_photos: int  # the detector looked, whether or not it found anyone
    model_labelled_people: int  # the photos whose main person it found


def audit_of(photos: Photos | None, rules: Rules) -> Audit | None:
    """The audit, if any photo has a main person and a crop."""
    if not photos:
        return None
    crops = _judged_crops(photos)
    if crops.empty:
        return None
    with_boxes = crops.dropna()
    by_photo = _by_photo(with_boxes)
    shapes = in_order(crops[ASPECT].unique().tolist(), rules.column_values.get(ASPECT, [FREE]))
    splits = {name: _split(by_photo, _values(photos, name), rules) for name in photos.columns}
    detected = np.unique(photos.photo[photos.is_model_labelled])
    return Audit(
        methods=in_order(crops["method"].unique().tolist(), rules.titles),
        overall=_part(by_photo, rules, crops["photo"].nunique()),
        by_shape={
            shape: _part(_by_photo(with_boxes[with_boxes[ASPECT] == shape]), rules)
            for shape in shapes
        },
        by_column={name: split for name, split in splits.items() if split},
        all_photos=len(np.unique(photos.photo)),
        unknown_photos=int(_values(photos, PEOPLE).isna().sum()) if PEOPLE in splits else 0,
        model_labelled_photos=len(detected),
        model_labelled_people=int(np.isin(detected, crops["photo"]).sum()),
    )


def outcomes_of(person: Floats, crop: Floats) -> dict[str, Floats]:
    """By outcome, 1 for each crop that has it and 0 for the others, or NaN if it has no box."""
    reach = crop + np.array([-1, -1, 1, 1]) * TOLERANCE
    is_kept = (reach[:, :2] <= person[:, :2]).all(axis=1) & (reach[:, 2:] >= person[:, 2:]).all(1)
    is_lost = ~is_kept & (intersection(person, crop) < LOST_BELOW * area(person))
    flags = {
        KEPT: is_kept,
        CUT: ~is_kept & ~is_lost,
        LOST: is_lost,
        CUT_OR_LOST: ~is_kept,
        # Or else a method could do well here by leaving the person out.
        TOP_CUT: is_lost | (reach[:, 1] > person[:, 1]),
    }
    return {name: np.where(np.isnan(crop[:, 0]), np.nan, has) for name, has in flags.items()}


def _judged_crops(photos: Photos) -> pd.DataFrame:
    """A row for each crop of a photo of people, with its outcomes."""
    crops = photos.crops
    rows = np.flatnonzero(~np.isnan(photos.person[crops.row, 0]))
    return pd.DataFrame(
        {
            "photo": photos.photo[crops.row[rows]],
            "method": crops.method.texts(rows),
            ASPECT: crops.aspect.texts(rows),
            **outcomes_of(photos.person[crops.row[rows]], crops.boxes[rows]),
        }
    )


def _by_photo(crops: pd.DataFrame) -> pd.DataFrame:
    """A row for each method and photo, with the part of its crops that had each outcome."""
    return crops.groupby(["method", "photo"], as_index=False)[list(OUTCOMES)].mean()


def _values(photos: Photos, column: str) -> "pd.Series[str]":
    """Each photo's value, or NaN. Where studies share a photo, the first that has one gives it."""
    codes, values = photos.columns[column]
    texts = pd.Series(np.array([*values, ""], dtype=object)[codes]).mask(codes == NONE)
    return texts.groupby(photos.photo).first()


def _part(by_photo: pd.DataFrame, rules: Rules, photos: int | None = None) -> AuditPart:
    methods = {}
    for method, rows in by_photo.groupby("method"):
        counts = rows[list(OUTCOMES)].to_numpy().sum(axis=0).tolist()
        rates = [rate_of(count, len(rows)) for count in counts]
        if rules.held:
            for rate in rates:
                rate.hold_back()
        methods[str(method)] = MethodRates(len(rows), dict(zip(OUTCOMES, rates, strict=True)))
    return AuditPart(by_photo["photo"].nunique() if photos is None else photos, methods)


def _split(by_photo: pd.DataFrame, values: "pd.Series[str]", rules: Rules) -> AuditSplit | None:
    """The rates under each value, if the photos of people have several, and not too many."""
    value = by_photo["photo"].map(values)
    if not 1 < value.nunique() <= MAX_VALUES:
        return None
    parts = {
        name: _part(by_photo[value == name], rules)
        for name in in_order(value.dropna().unique().tolist(), photo_wording.VALUE_ORDER)
    }
    split = AuditSplit(parts, by_photo["photo"][value.isna()].nunique())
    if not rules.held:
        methods = in_order(by_photo["method"].unique().tolist(), rules.titles)
        split.contrasts = _contrasts(parts, methods)
    return split


def _contrasts(parts: dict[str, AuditPart], methods: Sequence[str]) -> list[RateContrast]:
    """Each test that can be made, with Holm's correction."""
    tests = (_contrast(parts, method, outcome) for method in methods for outcome in FAILURES)
    contrasts = [contrast for contrast in tests if contrast]
    for contrast, p in zip(contrasts, holm(np.array([each.p for each in contrasts])), strict=True):
        contrast.p_adjusted, contrast.significant = float(p), bool(p < LEVEL)
    return contrasts


def _contrast(parts: dict[str, AuditPart], method: str, outcome: str) -> RateContrast | None:
    """Compares the values that have two photos or more, unless the outcome is always or never."""
    own = {
        value: part.methods[method]
        for value, part in parts.items()
        if method in part.methods and part.methods[method].photos > 1
    }
    photos = np.array([each.photos for each in own.values()])
    rates = np.array([each.rates[outcome].mean for each in own.values()], dtype=float)
    if len(own) < 2 or (rates == 0).all() or (rates == 1).all():
        return None
    p = rate_differences(rates * photos, photos).p
    surest = sorted(min(p, key=p.__getitem__), key=lambda index: rates[index])
    lower, higher = (list(own)[index] for index in surest)
    return RateContrast(method, outcome, higher, lower, float(of_any(p)))
