"""What the leader finds out about itself. It goes on its Lease, where `kubectl maj check` reads it."""

from memoryaware.api.base import Model


class SelfCheck(Model):
    leader: str
    """The Lease's holder that wrote it. A leader of an earlier release leaves the annotation as it finds it."""
    problems: tuple[str, ...] = ()
    """As in the body of /readyz."""
    webhook: str | None = None
    """Why the API server does not reach the webhook. Empty if it does, and None without a webhook."""
    denied: tuple[str, ...] = ()
    """Those of pods/log and pods/resize to which it has no right."""
