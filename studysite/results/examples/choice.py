"""What a researcher asks of the figure. An address holds it, and the command's options too."""

from dataclasses import dataclass

from django.http import QueryDict

from cropping.common.errors import InputError
from studysite.crops.catalogue import SOURCE
from studysite.results.gallery_rows import LOSES, WINS, offered_filters
from studysite.stats.tables.table import ASPECT, GROUP, WAVE
from studysite.stats.wording import listed
from studysite.studies.models import Study

RANDOM, CHOSEN = "random", "chosen"
RULES = {
    RANDOM: "A random draw",
    WINS: "Where a method wins most",
    LOSES: "Where a method loses most",
    CHOSEN: "Ticked in the gallery",
}
COLUMN, PAGE = "column", "page"
USUAL_ROWS, MOST_ROWS, MOST_METHODS = 5, 12, 12
_MOST_SEED = 10**12
_MOST_TICKED = 60  # up to here, the figure's page lets one take some out
_CROPS_FOR_A_COLUMN = 2  # more get a page's width, unless a width is asked for
CHOICE_KEYS = ("rule", "method", "rows", "seed", "photo", "show", "width", ASPECT, GROUP, WAVE)


@dataclass(frozen=True)
class Choice:
    rule: str
    method: str  # that wins or loses
    rows: int
    seed: int
    photos: list[str]  # each a name, or as `key_of` gives it
    shown: list[str]  # the methods of the columns
    width: str
    filters: dict[str, str]  # the one shape, group or wave, where one is asked for

    @property
    def name(self) -> str:
        """For its files, so that a paper's figures of wins and of losses can lie side by side."""
        method = "".join(sign if sign.isalnum() else "-" for sign in self.method)
        return "examples-" + (f"{self.rule}-{method}" if self.rule in (WINS, LOSES) else self.rule)


def read_choice(study: Study, query: QueryDict) -> Choice:
    """The choice in an address. What it leaves out is as in the default figure."""
    photos = list(dict.fromkeys(filter(None, query.getlist("photo"))))
    if len(photos) > _MOST_TICKED:
        raise InputError(f"a figure has up to {MOST_ROWS} rows")
    rule = _one_of(query.get("rule"), list(RULES), "rule") or (CHOSEN if photos else RANDOM)
    method = _one_of(query.get("method"), list(study.titles), "method") or study.primary
    shown = _shown(study, query.getlist("show"), method)
    width = _one_of(query.get("width"), [COLUMN, PAGE], "width")
    return Choice(
        rule=rule,
        method=method,
        rows=_number(query, "rows", USUAL_ROWS, 1, MOST_ROWS),
        seed=_number(query, "seed", study.seed, 0, _MOST_SEED),
        photos=photos,
        shown=shown,
        width=width or (COLUMN if len({*shown} - {SOURCE}) <= _CROPS_FOR_A_COLUMN else PAGE),
        filters=_filters(study, query),
    )


def _shown(study: Study, asked: list[str], main: str) -> list[str]:
    """The methods that are asked for. By default they are the first that fit, with the main one."""
    names = list(study.titles)
    shown = list(dict.fromkeys(filter(None, (_one_of(name, names, "method") for name in asked))))
    if len(shown) > MOST_METHODS:
        raise InputError(f"a figure shows up to {MOST_METHODS} methods")
    fitting = sorted(names, key=lambda name: name != main)[:MOST_METHODS]
    return shown or [name for name in names if name in fitting]


def _filters(study: Study, query: QueryDict) -> dict[str, str]:
    offered = offered_filters(study)
    chosen = {
        ASPECT: _one_of(query.get(ASPECT), study.aspects, "shape"),
        GROUP: _one_of(query.get(GROUP), [name for name, _ in study.groups], "group"),
        WAVE: _one_of(query.get(WAVE), [str(wave + 1) for wave in range(study.wave)], "wave"),
    }
    return {key: value for key, value in chosen.items() if value and key in offered}


def _one_of(text: str | None, values: list[str], noun: str) -> str:
    """The value that the text names in any letter case, or nothing if it is empty."""
    if not text:
        return ""
    for value in values:
        if value.casefold() == text.strip().casefold():
            return value
    there = f"; there {'is' if len(values) == 1 else 'are'} {listed(values)}" if values else ""
    raise InputError(f"there is no {noun} “{text}” here{there}")


def _number(query: QueryDict, key: str, default: int, least: int, most: int) -> int:
    text = str(query.get(key) or default).strip()
    if not (text.isdecimal() and len(text) <= len(str(most)) and least <= int(text) <= most):
        raise InputError(f"{key} must be a whole number from {least} to {most:,}")
    return int(text)
