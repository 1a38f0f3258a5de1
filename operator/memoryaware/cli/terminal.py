"""What is printed: colour on a terminal, and plain unwrapped lines anywhere else."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from memoryaware.api.causes import BLOCKING_CAUSES, WAITING_CAUSES
from memoryaware.api.text import clean

MESSAGE_CHARACTERS = 2000
_STYLES = {
    **dict.fromkeys(("Succeeded", "Completed"), "green"),
    **dict.fromkeys(("Running", "Active", "Starting"), "cyan"),
    **dict.fromkeys(("Pending", "Suspended", "Retrying", *WAITING_CAUSES, *BLOCKING_CAUSES), "yellow"),
    **dict.fromkeys(("NotStarted", "Stopped"), "dim"),
}


def console() -> Console:
    return Console(soft_wrap=True, markup=False, highlight=False, emoji=False)


def can_draw() -> bool:
    return sys.stdout.isatty() and (sys.stdout.encoding or "").lower().startswith("utf")


def show(lines: Iterable[Text]) -> None:
    if sys.stdout.isatty():
        console().print(Text("\n").join(lines))
    else:
        sys.stdout.writelines(f"{line.plain}\n" for line in lines)
        sys.stdout.flush()


def note(message: str) -> None:
    """To standard error, so that a pipe gets only the result."""
    sys.stdout.flush()
    print(clean(message, MESSAGE_CHARACTERS), file=sys.stderr, flush=True)


def serialize(data: object, form: str) -> str:
    if form == "json":
        return json.dumps(data, indent=2) + "\n"
    import yaml

    from memoryaware.cli.yaml_values import unquoted

    def represent_text(dumper: Any, text: str) -> Any:
        # PyYAML would leave y, 008 and 1e3 bare, and kubectl would read a boolean and numbers.
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if unquoted(text) == text else "'")

    dumper: Any = type("Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
    dumper.add_representer(str, represent_text)
    # Through JSON, which turns enums and tuples into what YAML can write.
    plain = json.loads(json.dumps(data))
    return yaml.dump(plain, Dumper=dumper, sort_keys=False, width=2**30)


def coloured(word: str) -> Text:
    """A phase, state or cause. Those that are not listed are failures."""
    return Text(clean(word, 80), _STYLES.get(word, "red"))


def bar(amount: int, whole: int, width: int = 16) -> Text:
    filled = min(width, max(1, amount * width // whole)) if amount > 0 and whole > 0 else 0
    full, empty = "█░" if can_draw() else "#."
    return Text.assemble((full * filled, "blue"), (empty * (width - filled), "dim"))


def table(headings: Sequence[str], rows: Sequence[Sequence[str | Text]]) -> list[Text]:
    """In kubectl's manner. A column that is empty in every row is left out.

    Not rich's Table, which takes nine times as long: a report has a row for each of thousands of workloads.
    """
    body = [[cell if isinstance(cell, Text) else Text(clean(cell)) for cell in row] for row in rows]
    used = [column for column in range(len(headings)) if any(row[column] for row in body)]
    grid = [[Text(headings[column], "bold") for column in used]]
    grid += [[row[column] or Text("-") for column in used] for row in body]
    widths = [max(cell.cell_len for cell in column) for column in zip(*grid, strict=True)]
    lines = []
    for cells in grid:
        padded = (Text.assemble(cell, " " * (width - cell.cell_len)) for cell, width in zip(cells, widths, strict=True))
        lines.append(Text("  ").join(padded))
        lines[-1].rstrip()
    return lines
