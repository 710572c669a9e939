"""What a researcher can choose about a report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

FEWEST_MEGABYTES, USUAL_MEGABYTES, MOST_MEGABYTES = 1, 90, 500
_MOST_WORDS = 200


@dataclass(frozen=True)
class Choices:
    named: bool  # for after review: nothing that the researchers wrote is masked
    hide: Sequence[str]  # further words to mask
    keep: Sequence[str]  # words that were taken for names, and are none
    megabytes: int  # photos are left out to keep the file below this

    @classmethod
    def of(cls, named: bool, hide: Iterable[str], keep: Iterable[str], megabytes: int) -> "Choices":
        """Checks what was typed. Each text may hold several words, split by commas."""
        # Here, because every `--help` reads this module's limits, and should not load NumPy.
        from cropping.common.errors import InputError
        from studysite.results.supplement.names import WORD

        hidden, kept = _split(hide), _split(keep)
        if named and hidden:
            raise InputError("a report with names hides nothing; choose one or the other")
        if len(hidden) + len(kept) > _MOST_WORDS:
            raise InputError(f"up to {_MOST_WORDS} words can be hidden or kept")
        for word in hidden:
            if not WORD.search(word):
                raise InputError(
                    f"“{word}” can't be hidden, because it has no two letters in a row"
                )
            if word.casefold() in map(str.casefold, kept):
                raise InputError(f"“{word}” can't be both hidden and kept")
        return cls(named, hidden, kept, megabytes)


def _split(texts: Iterable[str]) -> list[str]:
    return [word for text in texts for part in text.split(",") if (word := part.strip())]
