"""How long work says where it is, without knowing who listens."""

from collections.abc import Callable

# Called with a label, how much is done, and how much there is in all.
Progress = Callable[[str, int, int], None]


def silent(label: str, done: int, total: int) -> None:
    """For callers that show no progress."""
