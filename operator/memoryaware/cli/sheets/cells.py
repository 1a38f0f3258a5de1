"""The text that a workbook's cell shows. openpyxl gives only the value and its format.

A date that is shown without its year is refused, and so is a format with conditions, fractions or scaling.
"""

import datetime
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from memoryaware.cli.sheets.rows import quoted

# Colours, alignment and padding, none of which shows as text.
_DECORATION = re.compile(r"\[[a-z]+ ?[0-9]*\]|\[\$-[0-9a-f]+\]|[_*].", re.IGNORECASE)
_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|general|e[-+]0+|[_*].|.', re.IGNORECASE | re.DOTALL)
_DIGITS = ("0", "#", "?")


def shown(cell: Any) -> str:
    """Raises ValueError for a format whose text cannot be worked out."""
    value, form = cell.value, cell.number_format or "General"
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, form)
        case datetime.datetime():
            # This is what a spreadsheet makes of a name such as 10-01 or SEPT2.
            if "y" not in form.lower():
                raise _unknown(form)
            return (value if value.time() != datetime.time() else value.date()).isoformat()
        case datetime.time():
            return value.isoformat("auto" if value.second or "s" in form.lower() else "minutes")
        case datetime.timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            if minutes < 0 or "[h" not in form.lower():
                raise _unknown(form)
            return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds or "s" in form.lower())
    text = re.sub(r"(?:_x000D_|\r)\n?", "\n", str(value))
    section = next((each for each in _sections(form) if "@" in each), ["@"])
    return "".join(text if each == "@" else _literal(each) for each in section)


def _unknown(form: str) -> ValueError:
    return ValueError(f"the format {quoted(form)} shows something other than the cell holds: type the value as text")


@lru_cache(maxsize=256)
def _sections(form: str) -> list[list[str]]:
    """The tokens for positive numbers, negative ones, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(form):
        if token == ";":
            sections.append([])
        elif not _DECORATION.fullmatch(token):
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    return token[1:-1] if token.startswith('"') else token.removeprefix("\\")


def _number(value: float, form: str) -> str:
    """7 with the format "S"000 is S007. Nothing is rounded, and thousands are not marked."""
    sections = _sections(form)
    tokens = sections[0]
    places = [at for at, each in enumerate(tokens) if each in (*_DIGITS, "@") or each.lower() == "general"]
    if not places or "/" in tokens or any(each.startswith("[") for section in sections for each in section):
        raise _unknown(form)
    before, pattern, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    if "," in after or "." in before:  # a comma there divides by 1,000
        raise _unknown(form)
    value *= 100 if "%" in tokens else 1
    # A spreadsheet keeps 15 digits, and the rest is noise from binary fractions.
    plain = str(int(abs(value))) if value == int(value) and abs(value) < 1e18 else f"{abs(value):.15g}"
    if "e-" in plain and "." in pattern:
        plain = f"{Decimal(plain):f}"
    if "e" in plain or any(each[:2].lower() in ("e+", "e-") for each in after):
        return "-" * (value < 0) + plain
    digits, _, fraction = plain.partition(".")
    point = pattern.index(".") if "." in pattern else len(pattern)
    fraction = fraction.ljust(pattern[point:].count("0"), "0")
    text = f".{fraction}" if fraction else ""
    # Digits fill the places from the right, and the first place takes all that are left.
    for token in reversed(pattern[:point]):
        if token in _DIGITS:
            text, digits = (digits[-1:] or "0" * (token == "0")) + text, digits[:-1]
        elif token not in (",", "@") and token.lower() != "general":
            text = _literal(token) + text
    return "".join(("-" * (value < 0), *map(_literal, before), digits, text, *map(_literal, after)))
