"""How a check fails. Each check in this package is one call of `require`."""

from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(Exception):
    """A file is false or malformed. The message is one line."""


def require(holds: object, cause: str) -> None:
    if not holds:
        raise Refusal(cause)


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Puts the name of a file, or of a part of one, before the cause of a refusal."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{subject}: {refusal}") from None
