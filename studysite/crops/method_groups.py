"""The methods that are on offer, in groups, each with a line on what it is."""

import re
import textwrap
from typing import NamedTuple

from studysite.crops.catalogue import Listing
from studysite.crops.models import COMPUTED, MethodVersion
from studysite.crops.specs import library_names

_OWN, _PLUG_INS = "Imported or trained here", "Plug-ins"
_BUILT_IN = {
    "The ACS paper's": ("aesthetic", "composition", "semantic", "acs"),
    "Its other fusions": ("acs-min", "acs-max", "acs-weighted", "ac", "cs", "as"),
    "cropstudy's own": ("consensus",),
    "Published rivals": ("gaic", "ven", "vfn", "a2rl", "human-centric", "smartcrop"),
    "Baselines": ("source", "center", "person-box", "person-centered"),
}
# Their cards open with a network's layers, which don't tell one from another.
_LINES = {
    "aesthetic": "Scores what voters find more pleasing.",
    "composition": "Scores a subject and lines that are placed as people place them.",
    "semantic": "Scores how well a crop keeps what the photo is about.",
    "consensus": "The box that best overlaps what people would draw.",
    "gaic": "After Zeng et al. 2019: scores the boxes of a grid. Not the authors' model.",
    "ven": "After Wei et al. 2018: scores windows of nine shapes. Not the authors' model.",
    "vfn": "After Chen et al. 2017: scores windows of the photo's shape. Not the authors' model.",
    "a2rl": "After Li et al. 2018: shrinks and moves a window in steps. Not the authors' model.",
    "human-centric": "After Zhang et al. 2022: scores boxes around the main person. Not the"
    " authors' model.",
}
_LONGEST_LINE = 160
_SENTENCE_END = re.compile(r"(?<!\bal)\.(\s|$)")


class Offer(NamedTuple):
    name: str
    title: str
    line: str


def grouped(listing: Listing) -> dict[str, list[Offer]]:
    """The listing's methods by their groups' titles. One that is unavailable says why."""
    offers = {
        name: Offer(name, version.card.title, _line(version))
        for name, version in listing.versions.items()
    } | {
        name: Offer(name, f"{name} (unavailable)", cause)
        for name, cause in listing.unavailable.items()
    }
    own = [
        name
        for name in offers
        if name not in library_names() or getattr(listing.versions.get(name), "family_id", None)
    ]
    groups = {
        title: [offers.pop(name) for name in names if name in offers]
        for title, names in {_OWN: own, **_BUILT_IN}.items()
    }
    groups[_PLUG_INS] = list(offers.values())
    return {title: members for title, members in groups.items() if members}


def _line(version: MethodVersion) -> str:
    """The start of its card: what it is and, for one that an admin brought, what it learned."""
    if version.is_built_in and version.name in _LINES:
        return _LINES[version.name]
    card = version.card
    if version.is_built_in:
        text = _first_sentence(card.architecture)
    elif version.kind == COMPUTED:
        text = f"{_first_sentence(card.training)} {_first_sentence(card.architecture)}"
    else:
        text = f"{_first_sentence(card.architecture)} Training: {_first_sentence(card.training)}"
    return textwrap.shorten(text, _LONGEST_LINE, placeholder="…")


def _first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text.strip(), maxsplit=1)[0] + "."
