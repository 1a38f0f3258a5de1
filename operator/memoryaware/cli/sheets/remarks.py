"""Rows that fit the table but may be no tasks. A spreadsheet pads a footer to the table's width, so it fits too.

Such a row is refused where that is plain, and named in a note where it is not. None is left out.
"""

import re

from memoryaware.cli.sheets.rows import Row, Sheet, quoted

_SUM = re.compile(r"(grand |sub)?totals?( .*)?|sum|average|.*:|[-=_*]{3,}", re.IGNORECASE)
_PROSE = re.compile(r" |^[(\[;%*]")
_DITTO_MARKS = frozenset({'"', "''", '-"-', "\u3003", "\u201d", "\u201e", "ditto", "same as above"})


def check_for_remarks(sheet: Sheet, header: Row, rows: list[Row]) -> None:
    columns, lines = len(header.filled), {row.line for row in sheet.rows}
    names_are_words = not _PROSE.search(rows[0].filled[0]) or (len(rows) > 1 and not _PROSE.search(rows[1].filled[0]))
    fewest = min((len(row.filled) for row in rows[:-1]), default=0)
    doubtful = []
    for row in rows:
        name, count, is_last = row.filled[0], len(row.filled), row is rows[-1]
        is_sum, is_prose = _SUM.fullmatch(name), names_are_words and _PROSE.search(name)
        is_alone, is_apart = count == 1 < columns, row is not rows[0] and row.line - 1 not in lines
        if (is_sum and (count < columns or (is_last and " " not in name))) or (
            is_prose and (is_alone or (is_last and is_apart))
        ):
            raise sheet.error(row.line, f"{quoted(name)} looks like a sum or a remark, not a task: put a # in front")
        # A last row that is emptier than all others, or the header of a second table.
        stands_out = (is_last and count < fewest) or (is_apart and rows[0].has_values and not row.has_values)
        if is_sum or is_prose or is_alone or stands_out:
            doubtful.append(row.line)
        for column, cell in enumerate(row.cells):
            if row is not rows[0] and cell.lower() in _DITTO_MARKS:
                raise sheet.error(row.line, "this is a ditto mark: write the value out", column, header.cells[column])
    sheet.note("Read as tasks; if they are remarks, put a # in front", doubtful)
