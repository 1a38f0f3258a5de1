"""Rows from text whose cells are separated by tabs, commas or semicolons."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from memoryaware.cli.sheets.rows import MAX_ROWS, TOO_MANY_ROWS, Row, Sheet

# In order of preference: a comma is the likeliest of them to be a part of a cell.
_DELIMITERS = "\t;,"
_QUOTED = re.compile(r'(?<![^\t;, \n])"(?:[^"]|"")*+"(?![^\t;, \n])')
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?[\t;,]*')


def read_text(name: str, text: str, one_column: bool | None, is_table: bool) -> Sheet:
    """With `one_column`, each line is a cell; None leaves that to the text. `is_table` is what the file's name says."""
    sheet, lines = Sheet(name, [], []), text.split("\n", MAX_ROWS)
    if len(lines) > MAX_ROWS:
        raise sheet.error(MAX_ROWS + 1, TOO_MANY_ROWS)
    sample = [line for line in lines[:1000] if line.strip(" \t;,") and not line.lstrip(" ").startswith("#")]
    sample = _QUOTED.sub("x", "\n".join(sample)).split("\n")
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        lines[0], delimiter = "", hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: (_regularity(sample, each), _heads(sample[0], each)))
    if one_column is None:
        one_column = not _has_columns(sample, delimiter, is_table)
    sheet.rows.extend(_whole_lines(lines) if one_column else _split(sheet, lines, delimiter))
    return sheet


def _regularity(lines: list[str], delimiter: str) -> int:
    """How many lines it splits into the same number of cells."""
    return max(Counter(line.count(delimiter) for line in lines if delimiter in line).values(), default=0)


def _heads(line: str, delimiter: str) -> bool:
    return delimiter in line and Row(0, line.split(delimiter)).has_usual_heading


def _has_columns(lines: list[str], delimiter: str, is_table: bool) -> bool:
    """A comma in a few file names does not make a table of a list."""
    split = [line for line in lines if delimiter in line]
    if is_table or delimiter == "\t" or not split:
        return is_table or bool(split)
    return _heads(split[0], delimiter) or 2 * len(split) > len(lines)


def _whole_lines(lines: list[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        cell = line.strip()
        if cell := cell[1:-1].replace('""', '"').strip() if _QUOTED.fullmatch(cell) else cell:
            yield Row(number, [cell])


def _is_typed_title(line: str, following: list[str]) -> bool:
    """Words with spaces after their commas and no quotes around them, above a table that has no such spaces."""
    below = _QUOTED.sub("x", next((each for each in following if each.strip(" ,")), ""))
    if not line.count(",") == line.count(", ") > 0 or below.count(",") == below.count(", ") or '"' in line:
        return False
    is_prose = " " in line.partition(",")[0].strip() or below.count(",") > line.count(",")
    return is_prose and not Row(0, [each.strip() for each in line.split(",")]).has_usual_heading


def _split(sheet: Sheet, lines: list[str], delimiter: str) -> Iterator[Row]:
    remaining, joined = enumerate(lines, 1), []
    for number, line in remaining:
        # A quoted cell may go on into the next lines, but a quote in a comment opens nothing.
        is_comment = line.lstrip(" ").startswith("#")
        # Spaces after the last closing quote are harmless, but the reader would refuse them.
        first = line if line.count('"') % 2 else line.rstrip(" ")
        source = [line] if is_comment else (f"{each}\n" for _, each in chain([(number, first)], remaining))
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=not is_comment)
        try:
            cells = next(reader)
        except csv.Error as error:
            problem = 'a quote is not closed, text follows it, or a cell is far too long; within quotes, write " as ""'
            raise sheet.error(number, problem) from error
        if reader.line_num > 1:
            joined.append(number)
            for column, cell in enumerate(cells):
                if "\n" in cell and delimiter in cell and {cell[0], cell[-1]} <= {delimiter, "\n"}:
                    raise sheet.error(number, 'a lone " joins this row to the next: write the value out', column)
        if any(cells := [cell.strip() for cell in cells]):
            is_title = delimiter == "," and not sheet.rows and _is_typed_title(line, lines[number : number + 5])
            yield Row(number, [line.strip()] if is_title else cells)
    sheet.note("Read as one row with the next line, since a quoted cell goes on there", joined)
