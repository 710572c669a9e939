"""Takes names, addresses and codes out of a text."""

import html
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.text import slugify

from studysite.results.supplement.names import WORD, folded

REMOVED = "[removed]"
_SHORTEST_STEM = 5  # a name this long is also found within a word, as in RossiNet
_TOKEN = re.compile(r"[^\s(“\"](?:\S*[^\s.,;:!?)”\"])?")  # without the punctuation around it
_ADDRESS = re.compile(
    r"""
    :// | @[^\W\d]                          # a link, an e-mail address or a handle
    | \w\.(?:[a-z]{2,}|[A-Z]{2,})\b         # a host or a file
    | \b\d{1,3}(?:\.\d{1,3}){3}\b           # a network address
    | \\\w | ^\W*/\w | /[^\W\d][^/]*/       # a path
    | \b[0-9a-f]{24}\b                      # an id of Prolific's
    """,
    re.VERBOSE,
)
_PHONE_OR_DATE = re.compile(
    r"\+\d[\d ()./-]{6,18}\d|\(?\b\d{2,4}\)?[ /-]\d{2,4}[ /-]\d{2,4}\b|\b\d{2,4}[ -]\d{6,8}\b"
)
_TEXT_IN_MARKUP = re.compile(r'(?<=>)[^<]+|(?:(?<= alt=")|(?<= title=")|(?<=-label="))[^"]+')


@dataclass(frozen=True)
class Mask:
    """What must not show. Addresses, paths and files' names never do, unless they are `kept`."""

    names: Collection[str]  # single `folded` words, which are found in any case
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
        numbers = [each for each in _PHONE_OR_DATE.findall(text) if each not in self.kept]
        hidden = _any_of({*self.found_in(text), *numbers}, in_any_case=False)
        return re.sub(
            rf"{re.escape(REMOVED)}(?: {re.escape(REMOVED)})+", REMOVED, hidden.sub(REMOVED, text)
        )

    def _is_name(self, word: str) -> bool:
        plain = folded(word)
        is_known = plain in self.names or any(stem in plain for stem in self._stems)
        return is_known or word in self.nouns

    @cached_property
    def _any_phrase(self) -> re.Pattern[str]:
        return _any_of(self.phrases)

    @cached_property
    def _stems(self) -> list[str]:
        """The names that are sought within words. Scripts without capitals may lack spaces too."""
        return [name for name in self.names if len(name) >= _SHORTEST_STEM or name == name.upper()]


class Aliases:
    """Numbered stand-ins for the names within labels, so that two labels stay apart."""

    def __init__(self, names: Iterable[str]) -> None:
        distinct = {name.casefold(): name for name in names}.values()
        spellings = {
            spelling: number
            for number, name in enumerate(distinct, 1)
            for spelling in (name, slugify(name))  # as the name of a table's file has it
            if spelling == name or WORD.search(spelling)
        }
        self.numbers = {spelling.casefold(): number for spelling, number in spellings.items()}
        self.pattern = _any_of(spellings)

    def in_text(self, text: str) -> str:
        return self.pattern.sub(self._alias, text)

    def in_markup(self, markup: str) -> str:
        """HTML or SVG with them in all that a person can read. It must hold no style sheet."""
        return _TEXT_IN_MARKUP.sub(self._in_escaped, markup) if self.numbers else markup

    def _in_escaped(self, escaped: re.Match[str]) -> str:
        text = html.unescape(escaped[0])
        return html.escape(self.in_text(text)) if self.pattern.search(text) else escaped[0]

    def _alias(self, name: re.Match[str]) -> str:
        number = self.numbers.get(name[0].casefold())
        return f"[name {number}]" if number else REMOVED


def _any_of(phrases: Iterable[str], in_any_case: bool = True) -> re.Pattern[str]:
    """Finds the longest of these phrases, wherever no letter adjoins it."""
    choices = "|".join(map(re.escape, sorted(set(phrases), key=len, reverse=True))) or "(?!)"
    flags = re.IGNORECASE if in_any_case else re.NOFLAG
    return re.compile(rf"(?<![^\W\d_])(?:{choices})(?![^\W\d_])", flags)
