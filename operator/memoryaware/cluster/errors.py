"""How a call to the API server can fail."""


class ApiError(Exception):
    """`status` is the HTTP status, or 0 if no answer came: then a write may or may not have happened."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(f"{status} {message}" if status else message)
        self.status = status
        self.message = message
        self.retry_after = retry_after

    @property
    def is_refusal(self) -> bool:
        """The server understood and said no, so the same request would fail again."""
        return self.status in (400, 403, 413, 422)


class NoClusterError(Exception):
    """There is no usable kubeconfig and no service account."""


class NotLeaderError(Exception):
    """A write was held back because this process may no longer hold the Lease."""
