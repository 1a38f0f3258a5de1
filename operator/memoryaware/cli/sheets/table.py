"""Every line below the header is a task, an empty row or a comment, or it is an error that names the line."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from memoryaware.api.quantity import MI
from memoryaware.api.text import count_of
from memoryaware.cli import text_files
from memoryaware.cli.errors import CliError
from memoryaware.cli.sheets.delimited import read_text
from memoryaware.cli.sheets.header import find_header
from memoryaware.cli.sheets.remarks import check_for_remarks
from memoryaware.cli.sheets.rows import Row, Sheet, quoted

MAX_FILE_BYTES = 8 * MI
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SECTION = re.compile(r"\[[\w ]+\]")
_DATA_SECTION = re.compile(r"\[(\w+_)?data\]", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the user says of a sheet, in place of what its rows suggest."""

    header_line: int | None = None
    """0 makes it a plain list."""
    columns: str | None = None
    """The headings of a sheet that has none, with commas between them."""
    worksheet: str | None = None
    encoding: str = "utf-8"


class Table(NamedTuple):
    sheet: Sheet
    header: Row
    """On line 0 if the file has none. A plain list has one empty heading."""
    rows: list[Row]
    """Each has as many cells as the header."""


def read_table(path: str, layout: Layout) -> Table:
    is_table = PurePath(path).suffix.lower() in _TABLE_SUFFIXES
    sheet = _data_section(_read_sheet(path, layout, is_table), layout.header_line)
    header = _header(sheet, layout, is_table or sheet.is_grid)
    titles = [row.line for row in sheet.rows if row.line < header.line and not row.is_comment]
    below = [row for row in sheet.rows if row.line > header.line]
    # A # in a later column starts a value, such as a colour, in a row that lacks its name.
    margin = next((at for at, heading in enumerate(header.cells) if heading), 0)
    comments = {row.line for row in sheet.rows if row.is_comment and any(row.cells[: margin + 1])} - {header.line}
    rows = [_fitted(sheet, header, row) for row in below if row.line not in comments]
    if not rows:
        raise CliError(f"{sheet.name} has no tasks" + (f" below its header, on line {header.line}" * bool(header.line)))
    sheet.note("Left out, above the header", titles)
    sheet.note("Left out as comments, for the # in front", sorted(comments))
    if header.width:
        check_for_remarks(sheet, header, rows)
    return Table(sheet, header, rows)


def _read_sheet(path: str, layout: Layout, is_table: bool) -> Sheet:
    name, data = text_files.name_of(path), text_files.read_bytes(path, MAX_FILE_BYTES)
    if data.startswith(_OLD_OFFICE):
        raise CliError(f"{name} is an old .xls workbook, or has a password: save it as a plain .xlsx or as CSV")
    if data.startswith(_ZIP):
        from memoryaware.cli.sheets.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(name, data, layout.worksheet)
    one_column = "," not in layout.columns if layout.columns is not None else layout.header_line == 0 or None
    return read_text(name, "".join(text_files.decode([data], name, layout.encoding)), one_column, is_table)


def _data_section(sheet: Sheet, header_line: int | None) -> Sheet:
    """Of Illumina's sheets: the first section of data, or the one that --header-line is in."""
    sections = [row for row in sheet.rows if len(row.filled) == 1 and _SECTION.fullmatch(row.filled[0])]
    start = next((row for row in sections if _DATA_SECTION.fullmatch(row.filled[0])), None)
    if start is None or header_line == 0:
        return sheet
    if header_line:
        start = next((row for row in reversed(sections) if row.line < header_line), start)
    end = next((row.line for row in sections if row.line > start.line), sheet.rows[-1].line + 1)
    if others := [f"{quoted(row.filled[0])} on line {row.line}" for row in sections if row is not start]:
        sheet.notes.append(f"This reads the section {quoted(start.filled[0])}, and not {', '.join(others[:10])}.")
    sheet.note("Left out, above the first section", [row.line for row in sheet.rows if row.line < sections[0].line])
    return sheet._replace(rows=[row for row in sheet.rows if start.line < row.line < end])


def _header(sheet: Sheet, layout: Layout, is_table: bool) -> Row:
    if layout.columns is not None:
        return Row(layout.header_line or 0, [each.strip() for each in layout.columns.split(",")])
    if layout.header_line is None:
        found = find_header(sheet, is_table)
    else:
        found = next((row for row in sheet.rows if row.line == layout.header_line), None)
        if found is None and layout.header_line:
            raise CliError(f"--header-line: line {layout.header_line} of {sheet.name} is empty, or past its end")
    if found is None:
        return Row(0, [""])
    first, *rest = found.cells
    return found._replace(cells=[first.lstrip("# ") or first, *rest])


def _fitted(sheet: Sheet, header: Row, row: Row) -> Row:
    width = header.width or 1
    source = f"the header on line {header.line}" if header.line else "--columns" if header.width else "a plain list"
    if row.width > width:
        hint = "" if sheet.is_grid else "put quotes around a cell that holds the separator, or "
        problem = f"the row has {count_of(row.width, 'cell')}, but {source} has {width}: {hint}give --header-line"
        raise sheet.error(row.line, problem, next(at for at in range(width, row.width) if row.cells[at]))
    if len(row.cells) < width and not sheet.is_grid:
        hint = "add the rest, or put a # in front if it is no task"
        problem = f"the row has {count_of(len(row.cells), 'cell')}, but {source} has {width}: {hint}"
        raise sheet.error(row.line, problem, len(row.cells), header.cells[len(row.cells)])
    cells = (row.cells + [""] * width)[:width]
    if header.line and [each.casefold() for each in cells] == [each.casefold() for each in header.cells[:width]]:
        raise sheet.error(row.line, f"the header of line {header.line} comes again: remove it", 0, header.cells[0])
    return row._replace(cells=cells)
