"""Tables about a study's photos, which an export has beside its votes."""

from pathlib import Path

import pandas as pd

from cropping.tables.reading import column_name, read_table, read_text
from cropping.tables.sniffing import find_start

PHOTOS_FILE, REFERENCES_FILE, CROPS_FILE = "photos.csv", "references.csv", "crops.csv"
PHOTO_FILES = (PHOTOS_FILE, REFERENCES_FILE, CROPS_FILE)
KEYS = ["study", "image"]
STIMULUS = "stimulus"

PhotoTables = dict[str, pd.DataFrame]  # by the file's name; every cell is text


def read_photo_table(source: Path | bytes) -> pd.DataFrame:
    """All the columns of one of `PHOTO_FILES`, indexed by row number."""
    start = find_start(read_text(source), lambda cells: {*KEYS} <= {*map(column_name, cells)})
    columns = [column_name(cell) for cell in start.cells if cell] if start else []
    return read_table(source, KEYS, columns).astype(object)


def by_stimulus(table: pd.DataFrame, stimuli: pd.DataFrame) -> pd.DataFrame:
    """A table's rows, once for each stimulus of their photo, with its number in `STIMULUS`.

    `stimuli` has the `KEYS` of each stimulus in order. The rows keep their index.
    """
    numbered = stimuli[KEYS].astype(object).assign(**{STIMULUS: range(len(stimuli))})
    return table.join(numbered.set_index(KEYS), on=KEYS, how="inner")
