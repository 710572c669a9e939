"""Finds the words of a text that are likely to name a person or an institution."""

import re
import unicodedata
from collections.abc import Iterator

WORD = re.compile(r"[^\W\d_]{2,}")
_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x530))))  # Latin, Greek and Cyrillic
_CAPITALISED = rf"(?<![^\W_])[{_CAPITALS}][^\W\d_]+"
_JOINT = r"(?: +|[-'’])(?:(?:of|for|the|and|&|di|de|del|della|degli|van|von|der|für) +)*"
_RUN = re.compile(rf"{_CAPITALISED}(?:{_JOINT}{_CAPITALISED})*")
_CREDIT = re.compile(rf"\b(?i:by|thanks to|authors?:|contact:?) +(?:[A-Z] )*({_RUN.pattern})")
_TITLE_WITH_STOP = re.compile(r"\b(Dr|Prof|Dott|Mr|Mrs|Ms|Univ|Dept|[A-Z])\.(?= )")
_SENTENCE_START = re.compile(r"(?:\A|[.!?]\W*\s|\n\s*\n|\n\s*(?:[-*#>]+|\d+\.)\s)\W*\Z")
_LOOK_BACK = 40  # characters, to tell whether a sentence starts

# Beside one of these, capitalised words are a name.
_AFFILIATIONS = frozenset(
    WORD.findall(
        "dr prof professor dott mr mrs ms university univ università universität université"
        " universidad universiteit institute istituto institut college school lab labs laboratory"
        " laboratorio department dept dipartimento faculty centre academy politecnico polytechnic"
        " inc ltd gmbh corporation"
    )
)
# Parts of names, accounts and addresses that point to nobody.
COMMON_WORDS = _AFFILIATIONS | frozenset(
    WORD.findall(
        "admin user researcher team group project contact write mail email info gmail com org net"
        " edu ac www localhost test demo pilot ethics committee board review research science"
        " sciences computer vision image imaging visual technology engineering psychology please"
        " prolific sona undo confirm next ours source center"
    )
)


def folded(word: str) -> str:
    """A word in lower case and without accents, as a name often is in a label or a path."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def beside_affiliations(text: str) -> Iterator[str]:
    """The words of phrases like `Dr. Jane Roe` and `University of Somewhere`."""
    for run in _RUN.findall(_TITLE_WITH_STOP.sub(r"\1", text)):
        words = re.findall(_CAPITALISED, run)
        if _AFFILIATIONS.intersection(map(str.casefold, words)):
            yield from words


def credited(text: str) -> Iterator[str]:
    """The words of full names in phrases like `trained by Jane Roe`."""
    for run in _CREDIT.findall(_TITLE_WITH_STOP.sub(r"\1", text)):
        if len(words := re.findall(_CAPITALISED, run)) > 1:
            yield from words


def proper_nouns(text: str) -> Iterator[str]:
    """The capitalised words, but for one that merely starts a sentence."""
    for run in _RUN.finditer(text):
        words = re.findall(_CAPITALISED, run[0])
        before = text[max(0, run.start() - _LOOK_BACK) : run.start()]
        is_signature = before.endswith("\n") and text[run.end() : run.end() + 1] in "\r\n"
        starts_full_name = len(words) > 1 and run[0].startswith(f"{words[0]} {words[1]}")
        if _SENTENCE_START.search(before) and not is_signature and not starts_full_name:
            del words[0]
        yield from words


def in_contact(contact: str) -> Iterator[str]:
    """The words of a contact's names and addresses."""
    for token in contact.split():
        if "@" in token or not token.islower():
            yield from WORD.findall(token)
