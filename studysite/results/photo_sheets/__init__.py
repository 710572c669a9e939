"""What is known of a study's photos, as CSV. The site analyses the very text that it exports."""

from collections.abc import Callable, Mapping

from studysite.results.photo_sheets.crops import crops_csv
from studysite.results.photo_sheets.photos import photos_csv
from studysite.results.photo_sheets.references import references_csv
from studysite.stats.tables.photo_tables import (
    CROPS_FILE,
    PHOTOS_FILE,
    REFERENCES_FILE,
    PhotoTables,
    read_photo_table,
)
from studysite.studies.models import Study

PHOTO_SHEETS: dict[str, Callable[[Study], str]] = {
    PHOTOS_FILE: photos_csv,
    REFERENCES_FILE: references_csv,
    CROPS_FILE: crops_csv,
}


def photo_sheets(study: Study) -> dict[str, str]:
    """By its file's name, the text of each sheet that has something to say of this study."""
    return {name: text for name, sheet in PHOTO_SHEETS.items() if (text := sheet(study))}


def as_tables(sheets: Mapping[str, str]) -> PhotoTables:
    return {name: read_photo_table(text.encode()) for name, text in sheets.items()}
