"""What an inbox says of a request."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RequestStatus:
    """Where one request stands. Holders are given by their numbers, from 1."""

    id: str
    summary: str
    approved: list[int]
    declined: list[int]
    awaited: list[int]
    done: bool
    """Whether a quorum has approved."""
