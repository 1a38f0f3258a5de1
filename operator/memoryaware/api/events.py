"""A Kubernetes Event that a decision asks for."""

from typing import NamedTuple


class Event(NamedTuple):
    reason: str
    message: str
    warning: bool = False
