"""What is known of the size of secrets, so that none wraps around unsaid."""

from __future__ import annotations

import inspect
import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LEAST, MOST = -(2**63), 2**63 - 1


@dataclass(frozen=True)
class Bounds:
    """Every element is from `low` to `high`.

    Declared bounds are public, so all parties can stop at the same call. Those that a party has
    only seen in its own input may warn that party, and never change what is computed.
    """

    low: int
    high: int
    is_declared: bool = False
    is_private: bool = False

    @property
    def size(self) -> int:
        return max(-self.low, self.high)


BOOL = Bounds(0, 1)


def exactly(value: int) -> Bounds:
    return Bounds(value, value)


def derived(low: int, high: int, *sources: Bounds) -> Bounds | None:
    """The bounds of a result. There are none once it may have wrapped."""
    is_private = any(source.is_private for source in sources)
    is_declared = not is_private and any(source.is_declared for source in sources)
    if LEAST <= low and high <= MOST:
        return Bounds(low, high, is_declared, is_private)
    message = (
        f"with such inputs a result may have {max(-low, high).bit_length()} bits, and wrap around"
        " in int64; use coarser units or fewer places, or subtract a typical value first"
    )
    if is_declared:
        raise OverflowError(message)
    warn(message, RuntimeWarning)
    return None


def combined(
    operation: Callable[[int, int], int], x: Bounds | None, y: Bounds | None
) -> Bounds | None:
    """For an `operation` whose extremes lie at those of its operands."""
    if x is None or y is None:
        return None
    corners = [operation(*pair) for pair in itertools.product((x.low, x.high), (y.low, y.high))]
    return derived(min(corners), max(corners), x, y)


def of_quotient(x: Bounds | None, y: Bounds | None) -> Bounds | None:
    if x is None or y is None or y.low > 0 or y.high < 0:
        return combined(lambda a, b: a // b, x, y)
    return derived(0 if x.low >= 0 and y.low >= 0 else -x.size, x.size, x, y)


def of_power(base: int, exponent: Bounds | None) -> Bounds | None:
    if exponent is None:
        return None
    if exponent.low < 0:
        if exponent.is_declared:
            raise ValueError("an exponent must not be negative")
        warn("a negative exponent counts as one that is 2**64 larger", RuntimeWarning)
        return None
    largest = max(1, int(abs(base) ** min(exponent.high, 64)))
    return derived(-largest if base < 0 else 0, largest, exponent)


def union(*all_bounds: Bounds | None) -> Bounds | None:
    known = [bounds for bounds in all_bounds if bounds]
    if len(known) < len(all_bounds):
        return None
    return derived(min(x.low for x in known), max(x.high for x in known), *known)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Points at the caller's own line, however deep in this package it is found."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)
