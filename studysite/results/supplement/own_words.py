"""All that a study's researchers wrote, and what a report shows of it.

Title, consent and debrief are where they name themselves, so those are left out. Readers need the
instructions and the cards, which are masked. Labels are in every table, and get aliases there.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User

from cropping.weights.cards import Card
from studysite.crops.models import MethodVersion
from studysite.results.supplement import names
from studysite.results.supplement.choices import Choices
from studysite.results.supplement.labels import labels_of, own_methods
from studysite.results.supplement.masking import Aliases, Mask
from studysite.results.supplement.names import WORD
from studysite.stats.wording import counted
from studysite.studies.forms import CODES, declared_values
from studysite.studies.models import Study
from studysite.studies.texts import TEXTS, fill_in_texts

_SHORTEST_CODE = 3
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")  # in Markdown


class Remaining(NamedTuple):
    """Some of the researchers' words, as the report has them."""

    place: str
    text: str


class OwnWords:
    def __init__(self, study: Study, choices: Choices) -> None:
        self.study, self.choices = study, choices
        self.labels, self.methods = labels_of(study), own_methods(study)
        self.examples = list(study.examples.all())

    @property
    def title(self) -> str:
        return self.study.title if self.choices.named else ""

    def whole(self, name: str) -> str:
        """The consent or the debrief, or nothing if it is left out."""
        text: str = getattr(self.study, name)
        return text if self.choices.named or text == self._defaults[name] else ""

    @property
    def instructions(self) -> str:
        text = self.study.instructions
        return text if text == self._defaults["instructions"] else self._for_participants(text)

    @property
    def captions(self) -> list[str]:
        return [self._for_participants(example.caption) for example in self.examples]

    def card(self, method: MethodVersion) -> Card:
        """A method's card. Its title is a label, and gets its aliases with the others."""
        if self.choices.named or method not in self.methods:
            return method.card
        card, over = method.card, self._mask_of_prose.over
        return Card(
            card.title,
            over(card.architecture),
            over(card.training),
            over(card.differences),
            {over(name): over(value) for name, value in card.scores.items()},
        )

    @cached_property
    def aliases(self) -> Aliases:
        """What is to be replaced throughout the report."""
        if self.choices.named:
            return Aliases(())
        found = [
            name for label in self._all_labels for name in self._mask_of_labels.found_in(label)
        ]
        # Unless a label has it, such a citation is cropstudy's own. Other texts are masked already.
        labels = " ".join(self._all_labels).casefold()
        cited = {name.casefold() for name in found if f"{name.casefold()} et al" not in labels}
        cited -= {word.casefold() for word in self.choices.hide}
        return Aliases([*found, *self.choices.hide], cited)

    def remaining(self) -> list[Remaining]:
        """What the researchers should read through before they send an anonymous report."""
        texts = {place: "; ".join(labels) for place, labels in self.labels.items()}
        if self.study.instructions != self._defaults["instructions"]:
            texts["Instructions"] = self.instructions
        if self.examples:
            captions = "; ".join(filter(None, self.captions))
            images = counted(len(self.examples), "example image")
            texts[f"Captions of {images}"] = captions or "None."
        found = [Remaining(place, text) for place, text in texts.items() if text]
        for method in self.methods:
            card = self.card(method)
            found.append(Remaining(f"Card of {card.title}", "\n".join(_texts_of(card))))
        return [Remaining(*map(self.aliases.in_text, each)) for each in found]

    def _for_participants(self, text: str) -> str:
        """Participants are told of no method, so a proper noun is likely to be an author's."""
        if self.choices.named:
            return text
        mask, text = self._mask_of_prose, _LINK.sub(r"\1", text)
        return replace(mask, nouns={*mask.nouns, *self._nouns_in(text)}).over(text)

    @cached_property
    def _mask_of_labels(self) -> Mask:
        """Only what is known to be a name. A slug is often a plain word, or a dataset's name."""
        labels = {label.casefold() for label in self._all_labels}
        codes = [code for code in self._codes if not code.isalpha() and not code.isdecimal()]
        phrases = [code for code in codes if code.casefold() not in labels]
        kept = {word.casefold() for word in self.choices.keep}
        return Mask(self._names, [*phrases, *self.choices.hide], kept=kept)

    @cached_property
    def _mask_of_prose(self) -> Mask:
        """Also every code, and whom the texts that are left out name, or the cards credit."""
        of_labels = {*self._all_labels, *WORD.findall(" ".join(self._all_labels))}
        harmless = self._common | {word.casefold() for word in of_labels}
        codes = [code for code in self._codes if code.casefold() not in harmless]
        left_out = "\n\n".join([self.study.title, self.study.consent, self.study.debrief])
        nouns = {*self._nouns_in(left_out), *names.credited(self._cards_text)} - of_labels
        return replace(self._mask_of_labels, phrases=[*codes, *self.choices.hide], nouns=nouns)

    @cached_property
    def _names(self) -> set[str]:
        """The words of the accounts, of the contact and of the affiliations in any text."""
        accounts = User.objects.values_list("username", "email", "first_name", "last_name")
        logins = [text for account in accounts for text in account[:2]]
        logins += [token for token in self.study.contact.split() if "@" in token]
        before_hosts = " ".join(login.partition("@")[0] for login in logins).casefold()
        usernames = set(WORD.findall(before_hosts)) - self._common
        texts = [
            *(getattr(self.study, name) for name in ("title", *TEXTS)),
            *(example.caption for example in self.examples),
            self._cards_text,
            *self._all_labels,
        ]
        words = [
            *names.in_address(" ".join(itertools.chain.from_iterable(accounts))),
            *names.in_contact(self.study.contact),
            *names.beside_affiliations("\n".join(texts)),
            *names.within_usernames("\n".join(texts), usernames),
        ]
        telling = (word for word in words if word.casefold() not in self._common)
        return {spelling for word in telling for spelling in names.spellings(word)}

    @cached_property
    def _codes(self) -> list[str]:
        """The slugs of all studies, the site's hosts, and this study's codes at its service."""
        values = declared_values(self.study)
        codes = [str(values[key] if key in values else getattr(self.study, key)) for key in CODES]
        found = [
            *Study.objects.values_list("slug", flat=True),
            *settings.ALLOWED_HOSTS,
            urlsplit(settings.LAN_URL).hostname or "",
            *(part.strip() for code in codes for part in code.split(",")),
        ]
        return [code for code in found if len(code) >= _SHORTEST_CODE]

    def _nouns_in(self, text: str) -> set[str]:
        """Its proper nouns, but for those that it also has as plain words."""
        plain = {token.strip(".,;:!?") for token in text.split() if token.islower()} | self._common
        return {noun for noun in names.proper_nouns(text) if noun.casefold() not in plain}

    @cached_property
    def _cards_text(self) -> str:
        return "\n".join(text for method in self.methods for text in _texts_of(method.card))

    @cached_property
    def _all_labels(self) -> list[str]:
        return list(itertools.chain.from_iterable(self.labels.values()))

    @cached_property
    def _defaults(self) -> dict[str, str]:
        """The texts that the study would have had if its researchers had written none."""
        blank = self.study.as_in_wave(1)
        blank.consent = blank.instructions = blank.debrief = ""
        fill_in_texts(blank)
        return {name: getattr(blank, name) for name in TEXTS}

    @cached_property
    def _common(self) -> frozenset[str]:
        """Words that name nobody, in lower case: with those of the default texts."""
        return names.COMMON_WORDS.union(WORD.findall(" ".join(self._defaults.values()).casefold()))


def _texts_of(card: Card) -> Iterator[str]:
    yield from card.sections().values()
    yield from (f"{name}: {value}" for name, value in card.scores.items())
