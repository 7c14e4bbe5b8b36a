"""The errors that users see."""


class UsageError(ValueError):
    """Bad usage or input. The message is one line that names the cause and the place."""


class WorkerError(RuntimeError):
    """A worker process failed, and playing its share again did not help."""
