"""What can go wrong. Each class matches an exit status of the command."""

from collections.abc import Iterable


class Error(Exception):
    """Its text names the file or party and the cause, and holds no secret."""

    suspects: tuple[int, ...]
    """The numbers, from 1, of the fewest parties known to include one that is at fault."""

    reason: str
    """The cause, for a program to match, such as "wrong_key". The text may change; this stays."""

    hint: str | None
    """What the user can do about it. The text ends with it."""

    def __init__(
        self,
        message: str,
        suspects: Iterable[int] = (),
        reason: str = "invalid_input",
        hint: str | None = None,
    ) -> None:
        super().__init__(message)
        self.suspects = tuple(suspects)
        self.reason = reason
        self.hint = hint

    @property
    def culprit(self) -> int | None:
        """The party that is at fault, if it is known to be just one."""
        return self.suspects[0] if len(self.suspects) == 1 else None


class Rejected(Error, ValueError):
    """The answer is no: a bad signature, or a ciphertext that does not decrypt."""


class InputError(Error, ValueError):
    """An argument or a file is wrong, or the parties want different things."""


class PartyAbsent(Error):
    """A party is late or gone."""


class PartyCheated(Error):
    """A party broke the protocol, or a transcript is false."""
