"""Imports and clears a set's tags. Each is planned first, so that it can say what it would do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction

from cropping.common.errors import InputError, PhotoError
from studysite.contents.models import PhotoTags
from studysite.contents.tag_files import (
    MAX_LETTERS,
    MAX_TAGS,
    MAX_VALUES,
    WORDS,
    TagRow,
    read_tags,
    tag_name,
)
from studysite.contents.tags import Tags, as_columns, stored_tags, value_counts, words_among
from studysite.core.batches import write_batches
from studysite.crops.photo_finder import PhotoFinder
from studysite.imagesets.models import ImageSet, Photo
from studysite.stats.wording import counted, listed

_PHOTOS_A_WRITE = 400
_VALUES_NAMED = 6


@dataclass
class TagImport:
    """What storing a file's tags would do."""

    image_set: ImageSet
    tags: dict[int, Tags]  # by photo
    faults: list[str]  # of the rows that can't be used
    additions: list[str]
    losses: list[str]

    def carry_out(self) -> str:
        _change(self.image_set, self.tags, lambda photo, old: old.then(self.tags[photo]))
        return f"{counted(len(self.tags), 'photo')} of {self.image_set} got tags from this file."


@dataclass
class TagClearing:
    """What clearing some of a set's tags would do."""

    image_set: ImageSet
    names: list[str]
    effects: list[str]

    def carry_out(self) -> str:
        stored = stored_tags(self.image_set.photo_tags.all())
        has_other_words = bool(words_among(stored.values()) - {*self.names})

        def without(photo: int, old: Tags) -> Tags:
            values = {name: value for name, value in old.values.items() if name not in self.names}
            if old.words is None or not has_other_words:
                return Tags(values)
            return Tags(values, old.words - {*self.names})

        _change(self.image_set, stored, without)
        return f"{self.image_set} no longer has {listed(self.names, _VALUES_NAMED, 'other tags')}."


def plan_import(content: bytes, image_set: ImageSet) -> TagImport:
    """Matches a file's rows to the set's photos, and compares them with the tags that it has."""
    file = read_tags(content)
    tags, faults = _matched(file.rows, image_set)
    stored = stored_tags(image_set.photo_tags.all())
    merged = stored | {photo: stored.get(photo, Tags()).then(own) for photo, own in tags.items()}
    _check_limits(merged)
    before, after = as_columns(stored), as_columns(merged)
    if not tags or not (before or after):
        cause = listed(faults, 3) or "its tags are all empty"
        raise InputError(f"nothing was imported, because no row can be used: {cause}")
    additions = [*_additions(before, after), *_on_renamed(file.renamed)]
    losses = list(_losses(before, after))
    if not additions and not losses:
        additions.append("The set has these tags already.")
    if untagged := len({*image_set.members.values_list("photo", flat=True)} - {*merged}):
        additions.append(f"{counted(untagged, 'photo')} of the set will have no tag.")
    return TagImport(image_set, tags, faults, additions, losses)


def plan_clearing(image_set: ImageSet, names: Sequence[str]) -> TagClearing:
    """Plans to clear these tags, or all if none is named."""
    columns = as_columns(stored_tags(image_set.photo_tags.all()))
    names = list(dict.fromkeys(map(tag_name, names))) or list(columns)
    if not columns:
        raise InputError(f"{image_set} has no tags")
    if unknown := [name for name in names if name not in columns]:
        raise InputError(f"{image_set} has no tag {unknown[0]}, only {listed(columns)}")
    effects = [
        f"{name} will be taken off {counted(len(columns[name]), 'photo')}." for name in names
    ]
    effects.append("The results of studies of this set will no longer be split by what goes.")
    return TagClearing(image_set, names, effects)


def _matched(rows: Sequence[TagRow], image_set: ImageSet) -> tuple[dict[int, Tags], list[str]]:
    """The tags by photo, and why any row can't be used. A photo's rows add up, if they agree."""
    finder = PhotoFinder([image_set], (row.name for row in rows))
    tags: dict[int, Tags] = {}
    faults = []
    for row in rows:
        try:
            if row.fault:
                raise PhotoError(row.fault)
            photo = finder.find(row.name).photo_id
        except PhotoError as error:
            faults.append(
                f"{row.place}, {row.name}: {error}" if row.name else f"{row.place}: {error}"
            )
            continue
        if row.values or row.words is not None:
            _add_row(tags.setdefault(photo, Tags()), row)
    return tags, faults


def _add_row(tags: Tags, row: TagRow) -> None:
    for name, value in row.values.items():
        if (earlier := tags.values.setdefault(name, value)).casefold() != value.casefold():
            raise InputError(
                f"{row.place}: {name} is {value[:MAX_LETTERS]!r}, but an earlier row of this photo"
                f" has {earlier[:MAX_LETTERS]!r}; keep one, or call the column {WORDS} if a photo"
                " can have several"
            )
    if row.words is not None:
        tags.words = (tags.words or set()) | row.words


def _check_limits(tags: dict[int, Tags]) -> None:
    """Refuses tags that would be too many or too long for a set."""
    words = words_among(tags.values())
    with_values = as_columns({photo: Tags(own.values) for photo, own in tags.items()})
    if (count := len(words) + len(with_values)) > MAX_TAGS:
        raise InputError(
            f"the set would have {count:,} tags, and the limit is {MAX_TAGS}; each word in the"
            f" column {WORDS} is one"
        )
    if both := sorted(words.intersection(with_values)):
        raise InputError(
            f"{both[0]} would be both a column and a word in the column {WORDS}; rename one, or"
            " clear that tag first"
        )
    for name in (*with_values, *sorted(words)):
        values = [value for value, _ in value_counts(with_values.get(name, {}).values())]
        if len(values) > MAX_VALUES:
            raise InputError(
                f"{name} would have {len(values):,} values, and the limit is {MAX_VALUES}; delete"
                " that column, or put its values into fewer classes"
            )
        if len(longest := max([name, *values], key=len)) > MAX_LETTERS:
            raise InputError(
                f"{longest[:MAX_LETTERS]}… is too long: a tag's name and its values can each have"
                f" up to {MAX_LETTERS} characters"
            )


def _additions(
    before: dict[str, dict[int, str]], after: dict[str, dict[int, str]]
) -> Iterator[str]:
    """A sentence for each tag that photos get which did not have it."""
    for name, values in after.items():
        if new := [value for photo, value in values.items() if photo not in before.get(name, {})]:
            counts = (f"{value} ({count:,})" for value, count in value_counts(new))
            photos = counted(len(new), "photo")
            yield f"{name} is added to {photos}: {listed(counts, _VALUES_NAMED)}."


def _losses(before: dict[str, dict[int, str]], after: dict[str, dict[int, str]]) -> Iterator[str]:
    """A sentence for each tag whose values would be replaced."""
    for name, values in before.items():
        if name not in after:
            yield f"{name} goes, because no photo's list of words has it any longer."
            continue
        changed = [
            photo for photo in values if values[photo].casefold() != after[name][photo].casefold()
        ]
        if changed:
            example = f"{values[changed[0]]} by {after[name][changed[0]]}"
            yield f"{name} is replaced on {counted(len(changed), 'photo')}, such as {example}."


def _on_renamed(renamed: dict[str, str]) -> Iterator[str]:
    for word, name in renamed.items():
        yield f"The word {word} becomes {name}, because cropstudy's tables have such a column."


def _change(
    image_set: ImageSet, photos: Iterable[int], change: Callable[[int, Tags], Tags]
) -> None:
    """Replaces each photo's tags by what `change` makes of those that it has at that moment."""
    for batch in write_batches(photos, _PHOTOS_A_WRITE):
        with transaction.atomic():
            ImageSet.objects.filter(pk=image_set.pk).note_change()  # first, as it locks the set
            rows = image_set.photo_tags.filter(photo__in=batch)
            stored = stored_tags(rows)
            there = Photo.objects.filter(pk__in=batch).values_list("pk", flat=True)
            changed = {photo: change(photo, stored.get(photo, Tags())) for photo in there}
            rows.delete()
            PhotoTags.objects.bulk_create(
                PhotoTags(
                    image_set=image_set,
                    photo_id=photo,
                    values=own.values,
                    words=None if own.words is None else sorted(own.words),
                )
                for photo, own in changed.items()
                if own != Tags()
            )
