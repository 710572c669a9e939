"""The figure of a study's examples with its caption, and its files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from studysite.core import aside
from studysite.core.zipping import Member, zipped
from studysite.imagesets.renditions import MASTER_SIDE
from studysite.results.examples.caption import caption_of
from studysite.results.examples.choice import CHOSEN, COLUMN, Choice
from studysite.results.examples.layout import MOST_HEIGHT, WIDTHS, grid_for
from studysite.results.examples.plate import Plate, plate_of
from studysite.results.examples.selection import select
from studysite.results.gallery import PhotoVotes
from studysite.results.reports import latex
from studysite.results.reports.latex_text import escaped
from studysite.stats.wording import counted
from studysite.studies.drafts import check_is_prepared
from studysite.studies.models import Study

PICTURES, TEXTS = ("pdf", "png"), ("tex", "txt")
DOWNLOADS = (*PICTURES, *TEXTS, "zip")
FOLDER = "figures/"  # of the pictures, as in a study's export
_PRINT_DPI = 300
_DPI = 320  # which is still 300 on the widest page
_PREVIEW_PIXELS = 1300  # across
_NARROW_CELL, _NARROW_FIGURE = 0.4, 0.6  # in inches, and as a part of the width


@dataclass
class ExamplesFigure:
    choice: Choice
    plate: Plate
    caption: str
    photos: list[str]  # each row's, as a choice names it

    def remarks(self) -> Iterator[str]:
        """What its author should know, and its reader need not."""
        choice, lines = self.choice, self.plate["lines"]
        if choice.rule != CHOSEN and len(lines) < choice.rows:
            yield f"The rule gives only {counted(len(lines), 'row')}, and not {choice.rows}."
        grid = grid_for(lines, WIDTHS[choice.width], MOST_HEIGHT)
        if choice.width == COLUMN and grid.widths[-1] < _NARROW_CELL:
            yield "Pictures and type are very small. Choose fewer methods, or a page's width."
        if sum(grid.widths) < _NARROW_FIGURE * WIDTHS[choice.width]:
            yield "To fit a page, the pictures leave much of the width empty. Choose fewer rows."
        resolutions = [
            (cutout["box"][2] - cutout["box"][0])
            * min(1, MASTER_SIDE / max(cutout["size"]))
            / grid.size_of(cutout, row, column)[0]
            for row, line in enumerate(lines)
            for column, cell in enumerate(line["cells"])
            if (cutout := cell["cutout"])
        ]
        if min(resolutions) < _PRINT_DPI:
            yield (
                f"Some photos have too few pixels for {_PRINT_DPI} dpi at this size. The softest"
                f" picture has about {min(resolutions):.0f} dpi."
            )

    def texts(self, name: str, folder: str = FOLDER) -> dict[str, str]:
        """By kind, the LaTeX that includes the PDF of this name and folder, and the caption."""
        rows = [f"Row {row}: {_one_line(photo)}" for row, photo in enumerate(self.photos, start=1)]
        is_wide = self.choice.width != COLUMN
        tex = latex.figure(f"{folder}{name}.pdf", self.caption, name, is_wide, rows)
        return {"tex": tex, "txt": self.caption + "\n"}

    def files(self, name: str, folder: str = FOLDER) -> Iterator[Member]:
        """Its pictures in that folder, and its texts beside it. This process draws them."""
        return _files(self.plate, self.texts(name, folder), name, folder)

    def download(self, kind: str) -> Iterator[bytes]:
        """One of `DOWNLOADS`, for a request. The ZIP has all the others."""
        name = self.choice.name
        if kind in TEXTS:
            return iter([self.texts(name)[kind].encode()])
        if kind in PICTURES:
            return aside.output_of(_pictures, self.plate, [kind], _DPI)
        return aside.output_of(_archive, self.plate, self.texts(name), name)

    def preview(self) -> bytes:
        """A PNG for the screen, for a request."""
        dpi = min(_DPI, round(_PREVIEW_PIXELS / WIDTHS[self.choice.width], -1))
        return b"".join(aside.output_of(_pictures, self.plate, ["png"], int(dpi)))


def figure_of(study: Study, votes: PhotoVotes, choice: Choice) -> ExamplesFigure:
    """The figure that this choice gives. Raises `InputError` if it would have no rows."""
    check_is_prepared(study)
    selection = select(study, votes, choice)
    plate = plate_of(study, choice, selection.rows)
    caption = caption_of(study, choice, selection, plate)
    return ExamplesFigure(choice, plate, caption, [row.key for row in selection.rows])


def _one_line(text: str) -> str:
    """A text for a comment in LaTeX, which a line break would end."""
    return "".join(sign if sign.isprintable() else escaped(sign) for sign in text)


def _pictures(plate: Plate, kinds: Sequence[str], dpi: int) -> list[bytes]:
    from studysite.results.examples.drawing import drawn  # Matplotlib is slow to import

    return drawn(plate, kinds, dpi)


def _files(plate: Plate, texts: dict[str, str], name: str, folder: str) -> Iterator[Member]:
    for kind, content in zip(PICTURES, _pictures(plate, PICTURES, _DPI), strict=True):
        yield f"{folder}{name}.{kind}", [content]
    for kind, text in texts.items():
        yield f"{name}.{kind}", [text.encode()]


def _archive(plate: Plate, texts: dict[str, str], name: str) -> Iterator[bytes]:
    yield from zipped(_files(plate, texts, name, FOLDER))
