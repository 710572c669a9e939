"""Reads boxes from an Excel workbook."""

import copy
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing

from cropping.common.errors import InputError
from studysite.crops.box_files.rows import Cell, as_cell
from studysite.crops.box_files.statements import Statement
from studysite.crops.box_files.tables import Boxes, table_rows

MAX_UNPACKED_BYTES = 50_000_000  # some 200,000 boxes
# A cell far down or to the right takes a few bytes, but all the cells before it are filled in.
MAX_ROWS, _MAX_COLUMNS = 2_000_000, 100
_AS_CSV = 'save the sheet as "CSV UTF-8"'

Lines = list[tuple[int, list[Cell]]]


def workbook_rows(content: bytes, given: Statement) -> Boxes | None:
    """The boxes of the one visible sheet that has any. A formula gives its saved result."""
    try:
        _check_size(content)
        with warnings.catch_warnings(action="ignore"):  # of styles and such, which are not read
            sheets = dict(_sheets(content))
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(f"this is not an .xlsx workbook, or is damaged; {_AS_CSV}") from error
    found = {title: table_rows(lines, given, has_notes=True) for title, lines in sheets.items()}
    titles = [
        title for title, boxes in found.items() if boxes and any(row.cells for row in boxes[0])
    ]
    if len(titles) > 1:
        raise InputError(f"the sheets {titles[0]} and {titles[1]} both have boxes; keep one")
    return found[titles[0]] if titles else None


def _check_size(content: bytes) -> None:
    """Refuses a workbook that would unpack to too much, whatever sizes it states."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"the workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB; {_AS_CSV}"
            )
        for member in members:
            # Excel uses no other kind, and Python unpacks those without a bound on the size.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("unusual compression")
            # Asked for a whole member, Python inflates it all before cutting it to its stated size.
            longer = copy.copy(member)
            longer.file_size += 1
            with archive.open(longer) as stream:
                if len(stream.read(longer.file_size)) > member.file_size:
                    raise zipfile.BadZipFile("larger than stated")


def _sheets(content: bytes) -> Iterator[tuple[str, Lines]]:
    """Each visible sheet's title, and its numbered rows that are not empty."""
    import openpyxl  # slow to import

    count = 0
    with closing(
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    ) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            lines = []
            # Without a last row, openpyxl would stop where the sheet claims to end.
            rows = sheet.iter_rows(1, MAX_ROWS + 1, 1, _MAX_COLUMNS, values_only=True)
            for number, values in enumerate(rows, start=1):
                if (count := count + 1) > MAX_ROWS:
                    raise InputError(f"the workbook has more than {MAX_ROWS:,} rows; {_AS_CSV}")
                if values.count(None) < len(values):
                    last = max(at for at, value in enumerate(values) if value is not None)
                    lines.append((number, [as_cell(value) for value in values[: last + 1]]))
            yield sheet.title, lines
