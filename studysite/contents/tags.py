"""The tags that photos have."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from studysite.contents.models import PhotoTags
from studysite.imagesets.models import ImageSet, Photo
from studysite.stats.tables.photos import WITH, WITHOUT


@dataclass
class Tags:
    """One photo's tags, as `PhotoTags` stores them."""

    values: dict[str, str] = field(default_factory=dict)
    words: set[str] | None = None

    @property
    def labels(self) -> list[str]:
        """Each tag that it has, like `scene: indoor` or `night`."""
        with_values = [f"{name}: {value}" for name, value in sorted(self.values.items())]
        return [*with_values, *sorted(self.words or ())]

    def then(self, later: "Tags") -> "Tags":
        """These tags, with the later ones in their place wherever those say something."""
        words = self.words if later.words is None else later.words
        return Tags(self.values | later.values, words)


def stored_tags(rows: QuerySet[PhotoTags]) -> dict[int, Tags]:
    """By photo, the tags in these rows of one set."""
    return {
        photo: Tags(values, None if words is None else set(words))
        for photo, values, words in rows.order_by("photo").values_list("photo", "values", "words")
    }


def tags_in(image_sets: Sequence[ImageSet], photos: QuerySet[Photo]) -> dict[int, Tags]:
    """By photo, its tags in these sets. Where two disagree, the earlier set decides."""
    tags: dict[int, Tags] = defaultdict(Tags)
    for image_set in reversed(image_sets):
        for photo, own in stored_tags(image_set.photo_tags.filter(photo__in=photos)).items():
            tags[photo] = tags[photo].then(own)
    return dict(tags)


def words_among(tags: Iterable[Tags]) -> set[str]:
    return {word for each in tags for word in each.words or ()}


def as_columns(tags: Mapping[int, Tags]) -> dict[str, dict[int, str]]:
    """By the tag's name in alphabetical order, the value of each photo that has one."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    words = words_among(tags.values())
    for photo, own in tags.items():
        if own.words is not None:
            for word in words:
                columns[word][photo] = WITH if word in own.words else WITHOUT
        for name, value in own.values.items():
            columns[name][photo] = value
    return dict(sorted(columns.items()))


def value_counts(values: Iterable[str]) -> list[tuple[str, int]]:
    """How often each value occurs, whatever its letter case. The commonest comes first."""
    spellings: dict[str, str] = {}
    counts = Counter(spellings.setdefault(value.casefold(), value) for value in values)
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def counts_by_tag(
    tags: Mapping[int, Tags], photos: Container[int]
) -> dict[str, list[tuple[str, int]]]:
    """For each of the tags, how often each value occurs among these photos."""
    return {
        name: value_counts(value for photo, value in values.items() if photo in photos)
        for name, values in as_columns(tags).items()
    }
