"""The errors that users see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pydantic


class UsageError(ValueError):
    """Bad usage or input. The message is one line that names the cause and the place."""


class WorkerError(RuntimeError):
    """A worker process failed, and playing its share again did not help."""


def first_problem(error: "pydantic.ValidationError") -> str:
    """Which key of a file is wrong, and how."""
    first = error.errors()[0]
    problem = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"].lower()
    return f"{'.'.join(map(str, first['loc'])):.80}: {problem}"
