"""Why there is no cluster."""


class Unavailable(Exception):
    """This machine lacks something that is needed. The message is one line."""


class NotRunning(Exception):
    """No cluster of that name is running."""
