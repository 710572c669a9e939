"""Finds the words of a text that are likely to name a person or an institution."""

import re
import unicodedata
from collections.abc import Collection, Iterator

WORD = re.compile(r"[^\W\d_]{2,}")
_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x530))))  # Latin, Greek and Cyrillic
_CAPITALISED = rf"(?<![^\W_])[{_CAPITALS}][^\W\d_]+"
_JOINT = r"(?: +|[-'’])(?:(?:of|for|the|and|&|di|de|del|della|degli|studi|van|von|der|für) +)*"
_RUN = re.compile(rf"{_CAPITALISED}(?:{_JOINT}{_CAPITALISED})*")
_CREDITING = r"\b(?:by|thanks to|authors?:|contact:?)|(?:\bcopyright|©|\(c\))(?: +[\d–-]+,?)?"
_CREDIT = re.compile(rf"(?i:{_CREDITING}) +(?:[A-Z] )*({_RUN.pattern})")
_WORKPLACE = re.compile(
    rf"\b(?i:developed|trained|made|built|created) at (?:the )?({_RUN.pattern})"
    rf"|({_CAPITALISED})['’]s (?:lab|group|team)|\b[Tt]he ({_CAPITALISED}) lab\b"
)
_BEFORE_A_PART = re.compile(r"(?<=[^\W\dA-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENDING_OF_A_MODEL = re.compile(r"(?:net|former|crop|cropper|gan|lab)$", re.IGNORECASE)
_STROKES = str.maketrans("łøđı", "lodi")  # Unicode has no accent to take off these
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_SHORTEST_SURNAME = 4  # of those that are sought within a username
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
        " prolific sona undo confirm next ours source center primary secondary elementary middle"
        " high higher graduate undergraduate student degree art design some other none"
        # An alias for one of these would change what the report's own sentences say.
        " no not yes in at on is it be to as of or by the and for from with"
    )
)


def spellings(word: str) -> set[str]:
    """A word in lower case and without accents, as in a label or a path: muller and mueller."""
    lower = word.casefold()
    return {_without_accents(lower), _without_accents(lower.translate(_SPELLED_OUT))}


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.translate(_STROKES))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def parts(word: str) -> set[str]:
    """A word, and those that it may be made of: ChenNet and chennet both have Chen in them."""
    return {word, *_BEFORE_A_PART.split(word), _ENDING_OF_A_MODEL.sub("", word)}


def within_usernames(text: str, usernames: Collection[str]) -> Iterator[str]:
    """The text's words that end one of these, as Wang ends jwang and Rossi mariorossi."""
    for part in {part for word in WORD.findall(text) for part in parts(word)}:
        for plain in spellings(part):
            if len(plain) >= _SHORTEST_SURNAME and any(name.endswith(plain) for name in usernames):
                yield part


def beside_affiliations(text: str) -> Iterator[str]:
    """The words of phrases like `Dr. Jane Roe` and `University of Somewhere`."""
    for run in _RUN.findall(_TITLE_WITH_STOP.sub(r"\1", text)):
        words = re.findall(_CAPITALISED, run)
        if _AFFILIATIONS.intersection(map(str.casefold, words)):
            yield from words


def credited(text: str) -> Iterator[str]:
    """The names in phrases like `trained by Jane Roe`, `made at Somewhere` and `Roe's lab`."""
    for found in _WORKPLACE.findall(text):
        yield from re.findall(_CAPITALISED, " ".join(found))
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


def in_address(address: str) -> list[str]:
    """The words of a name or an e-mail address, without an ending like .no or .ai."""
    return WORD.findall(re.sub(r"(@\S+)\.\w+", r"\1", address))


def in_contact(contact: str) -> Iterator[str]:
    """The words of a contact's names and addresses."""
    for token in contact.split():
        if "@" in token or not token.islower():
            yield from in_address(token)
