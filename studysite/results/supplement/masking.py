"""Takes names, addresses and codes out of a text."""

import html
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.text import slugify

from studysite.results.supplement.names import WORD, parts, spellings

REMOVED = "[removed]"
_SHORTEST_STEM = 5  # a name this long is also found within a word, as in RossiNet
_TOKEN = re.compile(r"[^\s(“\"](?:\S*[^\s.,;:!?)”\"])?")  # without the punctuation around it
_ADDRESS = re.compile(
    r"""
    :// | @[^\W\d]                          # a link, an e-mail address or a handle
    | \w\.(?:[a-z]{2,}|[A-Z]{2,})\b         # a host or a file
    | \b\d{1,3}(?:\.\d{1,3}){3}\b           # a network address
    | \\\w | ^\W*/\w | /[^\W\d][^/]*/       # a path
    | (?i:arxiv):\d | \b10\.\d{4,}/\w       # a paper, which may be the authors' own
    | \b[0-9a-f]{24}\b                      # an id of Prolific's
    """,
    re.VERBOSE,
)
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:19|20)\d\d"  # a month is written as a day is
_DATE = re.compile(
    rf"\b(?:{_YEAR}[ ./-]{_DAY}[ ./-]{_DAY}|{_DAY}[ ./-]{_DAY}[ ./-]{_YEAR}"
    rf"|{_DAY}[/-]{_DAY}[/-]\d\d)\b"
)
_PHONE = re.compile(
    r"""
    \+ (?!\d+\.\d+\b(?!\.\d)) \d[\d\ ()./-]{6,18}\d     # but no gain, like +0.012 (0.003)
    | (?<!\d[\ .,/-])                                   # nor a count, like 1 281 167 or 400 000 000
      (?! (?:[1-9]\d?|[1-9]\d\d(?=[\d\ ]*\ 000)) (?:\ \d{3})+ (?!\ ?\d) )
      (?:\b1[\ -])? \(?\b (?:0\d{1,4}/|\d{2,4}\)?[\ -]) (?:\d{6,8}|\d{2,4}(?:[\ -]\d{2,4}){1,3}) \b
    """,
    re.VERBOSE,
)
_PHONE_DIGITS = 8  # at least; with fewer it is a list, like the epochs 30-60-90
_TEXT_IN_MARKUP = re.compile(r'(?<=>)[^<]+|(?:(?<= alt=")|(?<= title=")|(?<=-label="))[^"]+')


@dataclass(frozen=True)
class Mask:
    """What must not show. Addresses, paths and files' names never do, unless they are `kept`."""

    names: Collection[str]  # `spellings` of single words, which are found in any case
    phrases: Collection[str] = ()  # found in any case too, as a whole
    nouns: Collection[str] = ()  # single words, which are found only as they are written
    kept: Collection[str] = ()  # in lower case

    def found_in(self, text: str) -> Iterator[str]:
        """The parts of a text that it would hide."""
        tokens = _TOKEN.findall(text)
        found = [
            *filter(_ADDRESS.search, tokens),
            *self._any_phrase.findall(text),
            *filter(self._is_name, WORD.findall(text)),
        ]
        return (part for part in found if part.casefold() not in self.kept)

    def over(self, text: str) -> str:
        """Running text with all that removed, and with telephone numbers and dates too."""
        numbers = [each for each in _phones_and_dates(text) if each not in self.kept]
        hidden = _any_of({*self.found_in(text), *numbers}, in_any_case=False)
        return re.sub(
            rf"{re.escape(REMOVED)}(?: {re.escape(REMOVED)})+", REMOVED, hidden.sub(REMOVED, text)
        )

    def _is_name(self, word: str) -> bool:
        plain = {spelling for part in parts(word) for spelling in spellings(part)}
        is_within = any(stem in spelling for stem in self._stems for spelling in plain)
        return is_within or not plain.isdisjoint(self.names) or word in self.nouns

    @cached_property
    def _any_phrase(self) -> re.Pattern[str]:
        return _any_of(self.phrases)

    @cached_property
    def _stems(self) -> list[str]:
        """The names that are sought within words. Scripts without capitals may lack spaces too."""
        return [name for name in self.names if len(name) >= _SHORTEST_STEM or name == name.upper()]


class Aliases:
    """Numbered stand-ins for the names within labels, so that two labels stay apart."""

    def __init__(self, names: Iterable[str], cited: Iterable[str] = ()) -> None:
        """Those that are `cited` stay before "et al.", where a reader could look the alias up."""
        self.cited = {name.casefold() for name in cited}
        distinct = {name.casefold(): name for name in names}.values()
        numbers = {
            spelling: number
            for number, name in enumerate(distinct, 1)
            for spelling in (name, slugify(name))  # as the name of a table's file has it
            if spelling == name or WORD.search(spelling)
        }
        self.numbers = {spelling.casefold(): number for spelling, number in numbers.items()}
        self.pattern = _any_of(numbers)

    def in_text(self, text: str) -> str:
        return self.pattern.sub(self._alias, text)

    def in_markup(self, markup: str) -> str:
        """HTML or SVG with them in all that a person can read. It must hold no style sheet."""
        return _TEXT_IN_MARKUP.sub(self._in_escaped, markup) if self.numbers else markup

    def _in_escaped(self, escaped: re.Match[str]) -> str:
        text = html.unescape(escaped[0])
        return html.escape(self.in_text(text)) if self.pattern.search(text) else escaped[0]

    def _alias(self, name: re.Match[str]) -> str:
        if name[0].casefold() in self.cited and name.string.startswith(" et al", name.end()):
            return name[0]
        number = self.numbers.get(name[0].casefold())
        return f"[name {number}]" if number else REMOVED


def _phones_and_dates(text: str) -> Iterator[str]:
    yield from _DATE.findall(text)
    for number in _PHONE.findall(text):
        if sum(map(str.isdigit, number)) >= _PHONE_DIGITS:
            yield number


def _any_of(phrases: Iterable[str], in_any_case: bool = True) -> re.Pattern[str]:
    """Finds the longest of these phrases, wherever it is not part of a word or of a number."""
    choices = "|".join(map(re.escape, sorted(set(phrases), key=len, reverse=True))) or "(?!)"
    flags = re.IGNORECASE if in_any_case else re.NOFLAG
    start, end = r"(?<![^\W\d_])(?!(?<=\d)\d|(?<=\d\.)\d)", r"(?![^\W\d_]|(?<=\d)\.?\d)"
    return re.compile(f"{start}(?:{choices}){end}", flags)
