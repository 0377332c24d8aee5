"""Secret fractions, as integers in units of a decimal place."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biprime._arrays import SecretArray, constant, unmasked
from biprime.errors import InputError

_MOST_PLACES = 9

Operand: TypeAlias = "FixedArray | SecretArray | ArrayLike"
Method: TypeAlias = "Callable[[FixedArray, Operand], FixedArray]"
Comparison: TypeAlias = "Callable[[FixedArray, Operand], SecretArray]"


def _operator(apply: Callable[[FixedArray, FixedArray], FixedArray]) -> tuple[Method, Method]:
    return lambda x, y: apply(x, x._fixed(y)), lambda x, y: apply(x._fixed(y), x)


def _additive(apply: Callable[[SecretArray, SecretArray], SecretArray]) -> tuple[Method, Method]:
    def aligned(x: FixedArray, y: FixedArray) -> FixedArray:
        left, right, places = x.aligned(x, y)
        return FixedArray(apply(left, right), places)

    return _operator(aligned)


def _product(apply: Callable[[SecretArray, SecretArray], SecretArray]) -> tuple[Method, Method]:
    def rounded(x: FixedArray, y: FixedArray) -> FixedArray:
        exact = FixedArray(apply(x.units, y.units), x.places + y.places)
        return exact.round(max(x.places, y.places))

    return _operator(rounded)


def _comparison(compare: Callable[[SecretArray, SecretArray], SecretArray]) -> Comparison:
    return lambda x, y: compare(*x.aligned(x, y)[:2])


class FixedArray:
    """A secret array of fractions: its `units` are integers, in the last of its decimal `places`.

    A result has the places of its finer operand. Products are rounded to the nearest, and
    quotients down.
    """

    __array_ufunc__ = None
    # Tells a SecretArray to leave mixed operators to this class.
    takes_over = True

    def __init__(self, units: SecretArray, places: int) -> None:
        self.units, self.places = units, places

    def open(self) -> NDArray[np.float64]:
        """Shows it to all three parties."""
        return np.asarray(self.units.open() / 10**self.places)

    def open_to(self, party: int) -> NDArray[np.float64] | None:
        """Shows it to one party. The others of a group get None."""
        units = self.units.open_to(party)
        return None if units is None else np.asarray(units / 10**self.places)

    def round(self, places: int) -> FixedArray:
        """With other decimal places. A half is rounded up."""
        if places >= self.places:
            factor = 10 ** (places - self.places)
            return FixedArray(self.units if factor == 1 else self.units * factor, places)
        divisor = 10 ** (self.places - places)
        return FixedArray((self.units + divisor // 2) // divisor, places)

    def aligned(self, x: Operand, y: Operand) -> tuple[SecretArray, SecretArray, int]:
        """The units of `x` and `y` in the same places, and those."""
        left, right = self._fixed(x), self._fixed(y)
        places = max(left.places, right.places)
        return left.round(places).units, right.round(places).units, places

    @property
    def shape(self) -> tuple[int, ...]:
        return self.units.shape

    @property
    def T(self) -> FixedArray:
        return FixedArray(self.units.T, self.places)

    def reshape(self, *shape: Any) -> FixedArray:
        return FixedArray(self.units.reshape(*shape), self.places)

    def sum(self, axis: int | None = None) -> FixedArray:
        return FixedArray(self.units.sum(axis), self.places)

    def mean(self, axis: int | None = None) -> FixedArray:
        count = self.units.size if axis is None else self.shape[axis]
        if count == 0:
            raise ValueError("there is no element")
        return FixedArray((self.units.sum(axis) + count // 2) // count, self.places)

    def min(self, axis: int | None = None) -> FixedArray:
        return FixedArray(self.units.min(axis), self.places)

    def max(self, axis: int | None = None) -> FixedArray:
        return FixedArray(self.units.max(axis), self.places)

    def sort(self, axis: int | None = -1) -> FixedArray:
        """A sorted copy."""
        return FixedArray(self.units.sort(axis), self.places)

    __add__, __radd__ = _additive(operator.add)
    __sub__, __rsub__ = _additive(operator.sub)
    __mul__, __rmul__ = _product(operator.mul)
    __matmul__, __rmatmul__ = _product(operator.matmul)
    __truediv__, __rtruediv__ = _operator(lambda x, y: x._over(y))
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __eq__(self, other: Operand) -> SecretArray:  # type: ignore[override]
        left, right, _ = self.aligned(self, other)
        return left == right

    def __ne__(self, other: Operand) -> SecretArray:  # type: ignore[override]
        return ~(self == other)

    def __neg__(self) -> FixedArray:
        return FixedArray(-self.units, self.places)

    def __abs__(self) -> FixedArray:
        return FixedArray(abs(self.units), self.places)

    def __pow__(self, exponent: int) -> FixedArray:
        if operator.index(exponent) < 1:
            raise ValueError("an exponent must be a positive integer")
        return self if exponent == 1 else self ** (exponent // 2) * self ** (-(-exponent // 2))

    def __getitem__(self, index: Any) -> FixedArray:
        return FixedArray(self.units[index], self.places)

    def __len__(self) -> int:
        return len(self.units)

    def __bool__(self) -> NoReturn:
        self.units.__bool__()

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        self.units.__array__()

    def __repr__(self) -> str:
        return f"<FixedArray with {self.places} decimal places, shape {self.shape}>"

    def _fixed(self, other: Operand) -> FixedArray:
        if isinstance(other, FixedArray):
            return other
        if isinstance(other, SecretArray):
            return FixedArray(other, 0)
        # A constant keeps the places that it needs, so that 0.075 is not read as 0.08.
        values = unmasked(other)
        exact = (at for at in range(_MOST_PLACES) if np.array_equal(values.round(at), values))
        places = next(exact, _MOST_PLACES) if values.dtype.kind == "f" else 0
        return FixedArray(constant(self.units.engine, scaled(values, places)), places)

    def _over(self, divisor: FixedArray) -> FixedArray:
        places = max(self.places, divisor.places)
        return FixedArray(self.round(places + divisor.places).units // divisor.units, places)


def scaled(values: ArrayLike, places: int) -> NDArray[np.int64]:
    """`values` in units of the last of so many decimal `places`."""
    if not 0 <= operator.index(places) <= _MOST_PLACES:
        raise InputError(f"there can be 0 to {_MOST_PLACES} decimal places")
    array = unmasked(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"fractions are made of numbers, not of {array.dtype}")
    units = np.rint(array.astype(np.float64) * 10**places)
    if not np.all(np.abs(units) <= 2**53):
        raise InputError("a value is missing, or has more than 15 digits with its decimal places")
    return np.asarray(units, np.int64)
