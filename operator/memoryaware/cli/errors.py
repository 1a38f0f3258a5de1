"""How a command gives up."""

JOB_FAILED_EXIT = CHECK_FAILED_EXIT = 1
ERROR_EXIT = 2
INTERRUPTED_EXIT = 130


class CliError(Exception):
    """Shown as one line, with no traceback."""
