"""Rows from an .xlsx workbook, with each cell as the text that it shows."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from memoryaware.api.quantity import MI
from memoryaware.cli.errors import CliError
from memoryaware.cli.sheets.cells import shown
from memoryaware.cli.sheets.rows import MAX_ROWS, TOO_MANY_ROWS, Row, Sheet, quoted

MAX_UNPACKED_BYTES = 64 * MI
_MAX_CELLS = 2_000_000
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z0-9:$]+)""")


def read_workbook(name: str, data: bytes, worksheet: str | None) -> Sheet:
    """By default the first visible worksheet that is not just a cover page of notes."""
    sheet = Sheet(name, [], [], is_grid=True)
    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise CliError(f"{name} unpacks to more than the limit of 64MiB: save the one worksheet as CSV")
        # One reading has the formulas' results. Only the other shows where a formula has none.
        with warnings.catch_warnings(action="ignore"), _opened(data, True) as values, _opened(data, False) as formulas:
            visible = [each.title for each in values.worksheets if each.sheet_state == "visible"]
            found: tuple[str, list[Row]] = "", []
            for title in _candidates(name, values.sheetnames, visible, worksheet):
                rows = list(_rows(sheet, values[title], formulas[title]))
                is_cover = all(len(row.filled) == 1 and " " in "".join(row.cells) for row in rows)
                if not (is_cover and found[1]):
                    found = title, rows
                if not is_cover:
                    break
            if found[1]:
                _fill_merged(sheet, found[1], values[found[0]])
    except CliError:
        raise
    except Exception as error:  # openpyxl lets through whatever its ZIP and XML readers raise
        raise CliError(f"{name} is damaged, or is not an .xlsx workbook: save it as .xlsx or CSV") from error
    if worksheet is None and len(visible) > 1:
        sheet.notes.append(f"This reads the worksheet {quoted(found[0])}; --worksheet picks another.")
    return sheet._replace(rows=found[1])


def _opened(data: bytes, results: bool) -> "closing[Any]":
    return closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False))


def _candidates(name: str, titles: list[str], visible: list[str], asked: str | None) -> list[str]:
    if asked is None:
        return visible
    if asked not in titles:
        raise CliError(f"--worksheet: {name} has no {quoted(asked)}, only: {', '.join(map(quoted, titles[:20]))}")
    return [asked]


def _rows(sheet: Sheet, values: Any, formulas: Any) -> Iterator[Row]:
    # Some programs record a wrong extent, which would cut the sheet short.
    values.reset_dimensions()
    formulas.reset_dimensions()
    seen = 0
    for number, (cells, sources) in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
        seen += len(cells)
        if seen > _MAX_CELLS:
            raise sheet.error(number, f"a worksheet may have {_MAX_CELLS:,} cells, empty ones too: save it as CSV")
        texts = [_text(sheet, number, column, *pair) for column, pair in enumerate(zip(cells, sources, strict=True))]
        if any(texts):
            if number > MAX_ROWS:
                raise sheet.error(number, TOO_MANY_ROWS)
            yield Row(number, texts)


def _text(sheet: Sheet, line: int, column: int, cell: Any, source: Any) -> str:
    if cell.data_type == "e":
        raise sheet.error(line, f"the cell shows the error {quoted(str(cell.value))}", column)
    if source.data_type == "f" and cell.value is None and cell.data_type != "str":
        raise sheet.error(line, "the formula has no result: open the workbook and save it again", column)
    try:
        return "" if cell.value is None else shown(cell).strip()
    except ValueError as error:
        raise sheet.error(line, str(error), column) from error


def _fill_merged(sheet: Sheet, rows: list[Row], worksheet: Any) -> None:
    """A merged cell's value is stored once, and belongs to each cell that it covers. A title stays one cell."""
    # openpyxl tells of merged cells only if it loads every cell that they cover, which may be billions.
    with worksheet._get_source() as source:
        areas = [CellRange(each.decode()) for each in _MERGED.findall(source.read())]
    by_line, covered = {row.line: row for row in rows}, 0
    for area in areas:
        left, top, right, bottom = area.bounds
        first = by_line.get(top)
        if first is None or len(first.cells) < left or (len(first.filled) == 1 and right > left):
            continue
        lines = range(top, min(bottom, rows[-1].line) + 1)
        covered += len(lines) * right
        if covered > 10 * _MAX_CELLS:
            raise sheet.error(top, "too many cells are merged: save the worksheet as CSV", left - 1)
        for row in filter(None, map(by_line.get, lines)):
            row.cells.extend([""] * (right - len(row.cells)))
            row.cells[left - 1 : right] = [each or first.cells[left - 1] for each in row.cells[left - 1 : right]]
