"""The size of the allocation that a log line says has failed."""

import re

from memoryaware.api.quantity import TI

# With no cap to compare with, one allocation of this size is taken for a bug.
ABSURD_ALLOCATION = 2 * TI
# A size that was computed as a negative number, whether it is printed as one or wraps around.
OVERFLOWED = 1 << 60
# A small negative number, as 32 bits without a sign. A round size, such as 4095 MiB, is not above this.
_WRAPPED_FROM = (1 << 32) - (1 << 20)

_SIZE = re.compile(
    r"(?:alloc(?:ate|ating|ation)?|of size|to map|requested|reserve)\b[a-z_ :=(\[]{0,40}?(?<![\w.])"
    r"(?P<number>-?\d[\d,]{0,30}(?:\.\d{0,9})?(?:e\+?\d{1,2})?)[ -]?"
    r"(?P<unit>bytes?|[KMGTPE](?:i?B|bytes|i)?|B)?(?![\w.])",
    re.IGNORECASE | re.ASCII,
)
_SIZE_LABELLED = re.compile(
    r"(?<![\w.,])(?P<number>\d{1,30}(?:\.\d{1,9})?) ?(?P<unit>[KMGTPE]i?B|bytes) (?:requested|required|needed)",
    re.IGNORECASE | re.ASCII,
)
_JVM_COMMIT = re.compile(r"commit_memory\(0x[0-9a-f]{1,16}, (\d{1,18}),", re.ASCII)
_UNIT_AT_END = re.compile(r"(?<=[A-Za-z])\.(?= |$)")


def failed_allocation(line: str) -> int:
    """In bytes; 0 if the line gives none."""
    if committed := _JVM_COMMIT.search(line):
        return int(committed[1])
    for found in _SIZE.finditer(_UNIT_AT_END.sub("", line)):
        number, unit = float(found["number"].replace(",", "")), found["unit"]
        if number < -1000 or _WRAPPED_FROM < number < 1 << 32:
            return OVERFLOWED
        if unit and number > 0:
            return _bytes(number, unit)
        # Whatever its unit, so large a number is absurd. A smaller one may be a line number or a count.
        if number > ABSURD_ALLOCATION:
            return min(int(number), OVERFLOWED)
    # A size that is only said to be needed may be a total, or disk space, so it counts only if it is absurd.
    needs = (_bytes(float(each["number"]), each["unit"]) for each in _SIZE_LABELLED.finditer(line))
    return next((each for each in needs if each > ABSURD_ALLOCATION), 0)


def _bytes(number: float, unit: str) -> int:
    return min(int(number * 1024 ** "BKMGTPE".index(unit[0].upper())), OVERFLOWED)
