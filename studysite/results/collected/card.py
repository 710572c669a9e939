"""What a study's dataset says of itself: who labelled it, how, and what was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cropping.datasets import own
from cropping.datasets.samples import TEST, TRAIN, VALIDATION
from studysite.results.collected.labels import Labels
from studysite.stats.tables.table import FREE
from studysite.stats.wording import counted, listed
from studysite.studies.models import Study
from studysite.studies.models.study import OPEN, PAUSED

_FILES = f"""\
`photos.csv` gives each photo's name in the study. Boxes are `x1, y1, x2, y2` in the pixels of
the files in `photos/`, which are upright, in sRGB and without metadata. `fixed_aspect` is the shape
that a box had to have, and is empty where it was free. `{own.ABOUT_FILE}` holds what
the cards of trained models say of this dataset.

The photos keep their own licences. Before you share the dataset, check those, and what the
participants agreed to.

```sh
cropstudy train acs THIS-FOLDER --out weights
cropstudy evaluate THIS-FOLDER --weights weights
```"""


@dataclass
class DatasetCard:
    study: Study
    labels: Labels
    splits: Sequence[str]  # of each photo

    @property
    def title(self) -> str:
        return f"the study “{self.study.slug}”"

    def origin(self) -> str:
        """Who gave which labels, in a sentence that also fits a model's card."""
        labels = self.labels
        noun = "simulated participant" if self.study.simulated else "participant"
        people = counted(len(labels.groups), noun)
        if groups := Counter(filter(None, labels.groups.values())):
            people += (
                f" ({listed(f'{count:,} in {name}' for name, count in sorted(groups.items()))})"
            )
        return (
            f"In {self.title}, {people} gave {self._what()} on"
            f" {counted(len(self.splits), 'photo')}, {self._shapes()}."
        )

    def notes(self) -> Iterator[str]:
        """The sizes of the splits, and all that was left out or may yet change."""
        labels, sizes = self.labels, Counter(self.splits)
        yield f"Photos: {listed(f'{sizes[name]:,} {name}' for name in (TRAIN, VALIDATION, TEST))}."
        if self.study.simulated:
            yield "The labels are simulated: no person gave them."
        if self.study.state in (OPEN, PAUSED):
            yield "The study was not closed, so its answers may yet change."
        if labels.without_boxes:
            noun = "rating" if labels.ratings else "pair vote"
            count = counted(labels.without_boxes, noun)
            yield f"Left out: {count} on finished images, which have no box."
        if labels.undecided:
            yield f"Left out: {counted(labels.undecided, 'answer')} of no preference."

    def markdown(self) -> str:
        mark = " (simulated labels)" if self.study.simulated else ""
        parts = [
            f"# A cropping dataset from {self.title}{mark}",
            self.origin(),
            "\n".join(f"- {note}" for note in self.notes()),
            "It has only answers that count: no practice, checks or repeats, and nothing of"
            " anyone who was excluded, erased or surplus, or who gave up.",
            "## Files",
            self._table(),
            _FILES,
        ]
        return "\n\n".join(parts) + "\n"

    def _what(self) -> str:
        labels = self.labels
        if labels.crops:
            return counted(labels.answers, "drawn crop")
        methods = f"crops by {listed(self.study.titles.values())}"
        if labels.ratings:
            scale = self.study.task.scale
            ends = f"from 1 ({scale[0]}) to {len(scale)} ({scale[-1]})"
            return f"{counted(labels.answers, 'rating')} {ends} of {methods},"
        votes = counted(labels.wins.total(), "pair vote")
        return f"{counted(labels.answers, 'answer')} about {methods}, which imply {votes},"

    def _shapes(self) -> str:
        if self.study.shapes == [""]:
            return "at a free shape"
        shapes = [aspect or FREE for aspect in self.study.shapes]
        return f"at the shape{'s' if len(shapes) > 1 else ''} {listed(shapes)}"

    def _table(self) -> str:
        if self.labels.crops:
            return (
                f"`{own.CROPS_FILE}` has a row for each drawn crop. Of a photo's crops at one"
                " shape, the one most like the others comes first."
            )
        if self.labels.ratings:
            table = (
                f"`{own.CROPS_FILE}` has a row for each rated box: `mos` is the mean of its"
                " `ratings` ratings."
            )
        else:
            table = (
                f"`{own.PAIRS_FILE}` has a row for each pair of boxes, with the votes for each. A"
                " pick beats every other option, every option beats the worst, and a ranking orders"
                " all its pairs, so the votes of one answer are not independent."
            )
        return (
            f"{table} Only the crops of the study's methods were judged, so a photo has few boxes,"
            " and figures from them can't be compared with those from GAICD's dense grid."
        )
