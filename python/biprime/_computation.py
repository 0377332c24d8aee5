"""The three parties, and how values become secrets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from biprime import _arrays, _native
from biprime._arrays import SecretArray, as_bytes, integers, opened
from biprime._bounds import LEAST, MOST, Bounds
from biprime._fixed_point import FixedArray, scaled
from biprime._residues import ModularArray, big_endian
from biprime.errors import InputError


class Computation:
    """All three parties in this process, or one `member` of a group of three.

    In a group, all run the same program. Use it in a `with`, so that it is closed in good order.
    """

    def __init__(self, member: _native.Member | None = None) -> None:
        self._native = _native.Computation(member)

    @property
    def party(self) -> int | None:
        """This party's number, unless all three are in this process."""
        return self._native.party

    def input(
        self, owner: int, values: ArrayLike | None = None, *, bounds: tuple[int, int] | None = None
    ) -> SecretArray:
        """The array of the party `owner`. What the other parties of a group give is ignored.

        All give the same `bounds`. With those, a result that could wrap raises `OverflowError`.
        """
        form, data, known = None, None, None
        if values is not None and self._is_here(owner):
            array = integers(values)
            form, data = as_bytes([array.dtype == bool, *array.shape]), as_bytes(array)
            if array.size:
                known = Bounds(int(array.min()), int(array.max()), is_private=True)
        if bounds is not None:
            known = self._declared(bounds, known)
        is_bool, *shape = opened(self._native.open(self._native.input(owner, form))).tolist()
        secrets = self._native.input(owner, data)
        return SecretArray(self._native, secrets, tuple(shape), bool(is_bool), known)

    def input_fixed(
        self,
        owner: int,
        values: ArrayLike | None = None,
        *,
        places: int,
        bounds: tuple[float, float] | None = None,
    ) -> FixedArray:
        """As `input`, for fractions. They are rounded to so many decimal `places`."""
        units = scaled(values, places) if values is not None and self._is_here(owner) else None
        ends = None if bounds is None else scaled(bounds, places).tolist()
        return FixedArray(self.input(owner, units, bounds=ends), places)

    def input_modulo(
        self, owner: int, values: Sequence[int] | None = None, *, modulus: int
    ) -> ModularArray:
        """As `input`, for a list of integers below a prime or a power of 2."""
        own = None
        if values is not None and self._is_here(owner):
            own = [big_endian(value) for value in values]
        residues = self._native.input_modulo(owner, big_endian(modulus), own)
        return ModularArray(self._native, residues, modulus)

    def constant(self, values: ArrayLike) -> SecretArray:
        """Public values, which all parties give alike."""
        return _arrays.constant(self._native, values)

    def close(self) -> None:
        """Lets the last messages leave, and hangs up."""
        self._native.close()

    def __enter__(self) -> Computation:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _is_here(self, owner: int) -> bool:
        return self.party in (None, owner)

    def _declared(self, bounds: tuple[int, int], seen: Bounds | None) -> Bounds:
        ends: NDArray[Any] = integers(bounds)
        low, high = ends.tolist()
        if not LEAST <= low <= high <= MOST:
            raise InputError("bounds are the least and then the greatest value")
        if seen and not low <= seen.low <= seen.high <= high:
            raise InputError("a value is outside the bounds")
        # As a constant they are compared between the parties.
        self.constant(ends)
        return Bounds(low, high, is_declared=True)


def where(condition: SecretArray, chosen: Any, otherwise: Any) -> Any:
    """`chosen` where the secret `condition` holds, and elsewhere `otherwise`.

    It is a `FixedArray` if either is one, and else a `SecretArray`.
    """
    for operand in (chosen, otherwise):
        if isinstance(operand, FixedArray):
            x, y, places = operand.aligned(chosen, otherwise)
            return FixedArray(_arrays.where(condition, x, y), places)
    return _arrays.where(condition, chosen, otherwise)
