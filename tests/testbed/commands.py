"""Running a program to its end."""

import subprocess
from typing import Any


class CommandFailed(subprocess.CalledProcessError):
    """A failure that also shows what the program said."""

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.stderr or self.stdout}"


def run(*argv: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    if options.get("input") is None:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, **options)
    if check and done.returncode:
        raise CommandFailed(done.returncode, done.args, done.stdout, done.stderr)
    return done
