"""The header is the first line that is not empty, a title or a comment.

Nothing looks further down for a better one. What headings and values usually look like only serves to refuse a sheet,
and to tell whether a comment, or the first line of a list, is a header.
"""

import re

from memoryaware.cli.errors import CliError
from memoryaware.cli.sheets.rows import Row, Sheet, quoted

_ALIGNED = re.compile(r"  |\|")


def find_header(sheet: Sheet, is_table: bool) -> Row | None:
    """None for a plain list. `is_table` is what the file's name says."""
    rows = [row for row in sheet.rows if not row.is_comment]
    wide = [row for row in rows if not row.is_title]
    if not wide:
        return (_commented_header(sheet, rows[0]) or _heading_of_list(sheet, rows, is_table)) if rows else None
    header = _commented_header(sheet, wide[0]) or wide[0]
    below = next((row for row in wide if row.line > header.line), None)
    # A task may hold a usual word too, as in "chip1,input,/data/a.bam".
    is_like_a_task = header.has_path or (below and _are_alike(header.filled[0], below.filled[0]))
    is_usual = header.has_usual_heading and not is_like_a_task
    if not is_usual and (header.has_values or is_like_a_task):
        raise sheet.error(
            header.line,
            "this looks like a task, not a header: name the columns with --columns, or give the header's line with "
            "--header-line, or --header-line 0 for a plain list",
        )
    lines = {row.line for row in sheet.rows}
    # Below a usual heading, only a row after an empty line can be the real header, as below "Run ID,R7".
    for row in (each for each in rows if not is_usual or (each.line > header.line and each.line - 1 not in lines)):
        if is_usual and row.cells == header.cells:
            continue  # which has an error of its own
        # "Samples" is a title, but "sample" is a header that has lost its other headings.
        if _starts_as_header(row) and not (row.is_title and (row.line > header.line or row.filled[0][-1] in "sS")):
            problem = f"this looks like a header, and so does line {header.line}: say which it is with --header-line"
            raise sheet.error(row.line, problem)
    return header


def _are_alike(first: str, second: str) -> bool:
    """liver-01 above lung-02 is a task."""
    shapes = [re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "0", each)) for each in (first, second)]
    return shapes[0] == shapes[1] and re.search(r"[0.]", shapes[0]) is not None


def _starts_as_header(row: Row) -> bool:
    return Row(0, row.filled[:1]).has_usual_heading and not row.has_values


def _commented_header(sheet: Sheet, first: Row) -> Row | None:
    """QIIME and many other tools write the header as a comment: #SampleID."""
    for row in (each for each in sheet.rows if each.line < first.line and each.is_comment and not each.has_values):
        is_spaced = row.filled[0].startswith("# ")
        is_named = _starts_as_header(row) and not is_spaced
        if is_named and len(row.filled) >= len(first.filled) and not _starts_as_header(first):
            return row
        if len(row.filled) > 1 and len(row.cells) >= len(first.cells) >= row.width:
            if not _starts_as_header(first) and (row.has_usual_heading or first.has_values):
                return row
            if is_named or not (is_spaced or _starts_as_header(first)):
                raise _unsure(sheet, row, "a comment", first.line)
    return None


def _heading_of_list(sheet: Sheet, rows: list[Row], is_table: bool) -> Row | None:
    lines = [row.filled[0] for row in rows[:5]]
    for row, line in zip(rows, lines, strict=False):
        if row.has_usual_heading:
            return row
        if " " not in line or "." in line:  # so it is no title
            break
    words = Row(0, re.split(r"[\s|]+", lines[0]))
    is_spaced = all(" " in each or "|" in each for each in lines[:3])
    if is_spaced and (is_table or words.has_usual_heading or _ALIGNED.search(lines[0])):
        problem = "separate the columns by tabs, commas or semicolons; or, for a plain list, give --header-line 0"
        raise sheet.error(rows[0].line, problem)
    if is_table and not rows[0].has_values and not _are_alike(lines[0], lines[:2][-1]):
        raise _unsure(sheet, rows[0], "a task", 0)
    return None


def _unsure(sheet: Sheet, row: Row, other: str, header_line: int) -> CliError:
    return sheet.error(
        row.line,
        f"{quoted(row.filled[0])} may be a header or {other}: "
        f"give --header-line {row.line} for a header, or --header-line {header_line} for {other}",
    )
