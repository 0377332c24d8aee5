"""Secret arrays of integers, with NumPy's shapes and operators."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biprime import _bounds, _native
from biprime._bounds import BOOL, LEAST, MOST, Bounds
from biprime.errors import InputError

Operand: TypeAlias = "SecretArray | ArrayLike"
Places: TypeAlias = NDArray[np.int64]

_MOST_ELEMENTS = 10_000_000

Method: TypeAlias = "Callable[[SecretArray, Operand], SecretArray]"


def _operator(apply: Callable[[SecretArray, SecretArray], SecretArray]) -> tuple[Method, Method]:
    """An operator's method, and its reflected one."""

    def method(x: SecretArray, y: Operand) -> Any:
        return NotImplemented if hasattr(y, "takes_over") else apply(x, x._secret(y))

    return method, lambda x, y: apply(x._secret(y), x)


def _logical(apply: Callable[[SecretArray, SecretArray], SecretArray]) -> tuple[Method, Method]:
    def checked(x: SecretArray, y: SecretArray) -> SecretArray:
        if not (x._is_bool and y._is_bool):
            raise TypeError("&, |, ^ and ~ take secret arrays of bool")
        return apply(x, y)._typed(True)

    return _operator(checked)


class SecretArray:
    """An array of int64 or bool that no single party can read. It broadcasts as NumPy's do.

    Integers wrap around, which is said where their bounds are known. In arithmetic a bool counts
    as 0 or 1.
    """

    # NumPy then leaves `array + secret` to this class.
    __array_ufunc__ = None

    def __init__(
        self,
        engine: _native.Computation,
        secrets: _native.Secrets,
        shape: tuple[int, ...],
        is_bool: bool = False,
        bounds: Bounds | None = None,
    ) -> None:
        self.engine, self._secrets = engine, secrets
        self.shape, self._is_bool, self._bounds = shape, is_bool, BOOL if is_bool else bounds
        # The values, if this is a constant.
        self._public: NDArray[Any] | None = None

    def open(self) -> NDArray[Any]:
        """Shows it to all three parties."""
        return opened(self.engine.open(self._secrets)).reshape(self.shape).astype(self.dtype)

    def open_to(self, party: int) -> NDArray[Any] | None:
        """Shows it to one party. The others of a group get None."""
        data = self.engine.open_to(self._secrets, party)
        return None if data is None else opened(data).reshape(self.shape).astype(self.dtype)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(bool if self._is_bool else np.int64)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> SecretArray:
        return self._moved(np.transpose)

    def reshape(self, *shape: Any) -> SecretArray:
        return self._moved(lambda places: places.reshape(*shape))

    def sum(self, axis: int | None = None) -> SecretArray:
        rows = self._along(axis)
        bounds = _bounds.combined(operator.mul, self._bounds, _bounds.exactly(rows.shape[-1]))
        secrets = self.engine.sums(rows._secrets, math.prod(rows.shape[:-1]))
        return SecretArray(self.engine, secrets, rows.shape[:-1], bounds=bounds)

    def sort(self, axis: int | None = -1) -> SecretArray:
        """A sorted copy. Declared bounds make it faster."""
        rows, known = self._along(axis), self._bounds
        ends = (known.low, known.high) if known and known.is_declared else (LEAST, MOST)
        secrets = self.engine.sort(rows._secrets, math.prod(rows.shape[:-1]), ends)
        rows = SecretArray(self.engine, secrets, rows.shape, self._is_bool, known)
        return rows if axis is None else rows._moved(lambda at: np.moveaxis(at, -1, axis))

    def min(self, axis: int | None = None) -> SecretArray:
        return self._best(axis, lambda x, y: x < y)

    def max(self, axis: int | None = None) -> SecretArray:
        return self._best(axis, lambda x, y: x > y)

    __add__, __radd__ = _operator(lambda x, y: x._apply("add", y, operator.add))
    __sub__, __rsub__ = _operator(lambda x, y: x._apply("subtract", y, operator.sub))
    __mul__, __rmul__ = _operator(lambda x, y: x._apply("multiply", y, operator.mul))
    __floordiv__, __rfloordiv__ = _operator(lambda x, y: x._quotient(y))
    __mod__, __rmod__ = _operator(lambda x, y: x._remainder(y))
    __matmul__, __rmatmul__ = _operator(lambda x, y: x._product(y))
    __lt__, __gt__ = _operator(lambda x, y: x._apply("less", y)._typed(True))
    __ge__, __le__ = _operator(lambda x, y: ~(x < y))
    __and__, __rand__ = _logical(lambda x, y: x * y)
    __or__, __ror__ = _logical(lambda x, y: x + y - x * y)
    __xor__, __rxor__ = _logical(lambda x, y: x + y - 2 * x * y)

    def __eq__(self, other: Operand) -> SecretArray:  # type: ignore[override]
        if hasattr(other, "takes_over"):
            return NotImplemented
        return self._apply("equal", self._secret(other))._typed(True)

    def __ne__(self, other: Operand) -> SecretArray:  # type: ignore[override]
        return ~(self == other)

    def __invert__(self) -> SecretArray:
        return (1 - self)._typed(True) if self._is_bool else -1 - self

    def __neg__(self) -> SecretArray:
        return 0 - self

    def __abs__(self) -> SecretArray:
        known = self._bounds
        bounds = known and _bounds.derived(0, known.size, known)
        return where(self < 0, -self._within(None), self)._within(bounds)

    def __lshift__(self, places: int) -> SecretArray:
        return self * _power_of_two(places)

    def __rshift__(self, places: int) -> SecretArray:
        bounds = _bounds.of_quotient(self._bounds, _bounds.exactly(_power_of_two(places)))
        secrets = self.engine.shift_right(self._secrets, places)
        return SecretArray(self.engine, secrets, self.shape, bounds=bounds)

    def __pow__(self, exponent: int) -> SecretArray:
        if operator.index(exponent) < 0:
            raise ValueError("an exponent must not be negative")
        power = self * 0 + 1
        for bit in f"{exponent:b}":
            power = power * power * self if bit == "1" else power * power
        return power

    def __rpow__(self, base: int, modulus: None = None) -> SecretArray:
        if modulus is not None:
            raise TypeError("with a modulus, the exponents must come from input_modulo")
        base = int(integers(operator.index(base)))
        bounds = _bounds.of_power(base, self._bounds)
        return SecretArray(
            self.engine, self.engine.power(base, self._secrets), self.shape, bounds=bounds
        )

    def __truediv__(self, other: Operand) -> Any:
        if hasattr(other, "takes_over"):
            return NotImplemented
        raise TypeError("secret arrays hold integers: use //, or input_fixed for fractions")

    def __getitem__(self, index: Any) -> SecretArray:
        return self._moved(lambda places: places[index])

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single secret has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[SecretArray]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise TypeError("a secret cannot steer the program: use where(), or open() it")

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a secret is no plain array and no index: open() it first")

    def __repr__(self) -> str:
        return f"<SecretArray of {self.dtype}, shape {self.shape}>"

    def _secret(self, other: Operand) -> SecretArray:
        return other if isinstance(other, SecretArray) else constant(self.engine, other)

    def _typed(self, is_bool: bool) -> SecretArray:
        return SecretArray(self.engine, self._secrets, self.shape, is_bool, self._bounds)

    def _within(self, bounds: Bounds | None) -> SecretArray:
        return SecretArray(self.engine, self._secrets, self.shape, bounds=bounds)

    def _places(self) -> Places:
        return np.arange(self.size, dtype=np.int64).reshape(self.shape)

    def _moved(self, move: Callable[[Places], Places]) -> SecretArray:
        return _select([self], np.asarray(move(self._places())))

    def _spread(self, shape: tuple[int, ...]) -> _native.Secrets:
        if shape == self.shape:
            return self._secrets
        return self._moved(lambda places: np.broadcast_to(places, shape))._secrets

    def _apply(
        self, operation: str, other: SecretArray, plain: Callable[[int, int], int] | None = None
    ) -> SecretArray:
        bounds = _bounds.combined(plain, self._bounds, other._bounds) if plain else None
        shape = np.broadcast_shapes(self.shape, other.shape)
        secrets = self.engine.apply(operation, self._spread(shape), other._spread(shape))
        return SecretArray(self.engine, secrets, shape, bounds=bounds)

    def _quotient(self, divisor: SecretArray) -> SecretArray:
        bounds = _bounds.of_quotient(self._bounds, divisor._bounds)
        if divisor._public is None:
            return self._apply("divide", divisor)._within(bounds)
        shape = np.broadcast_shapes(self.shape, divisor.shape)
        divisors = as_bytes(np.broadcast_to(divisor._public, shape))
        secrets = self.engine.divide_by(self._spread(shape), divisors)
        return SecretArray(self.engine, secrets, shape, bounds=bounds)

    def _remainder(self, divisor: SecretArray) -> SecretArray:
        # A step on the way may wrap, and the result is right all the same.
        x, known = self._within(None), divisor._bounds
        bounds = known and _bounds.derived(min(known.low + 1, 0), max(known.high - 1, 0), known)
        is_nonzero = (divisor if divisor._public is None else divisor._public) != 0
        return ((x - x // divisor * divisor) * is_nonzero)._within(bounds)

    def _along(self, axis: int | None) -> SecretArray:
        """With `axis` last, or flat."""
        return self._moved(lambda at: at.ravel() if axis is None else np.moveaxis(at, axis, -1))

    def _best(self, axis: int | None, is_better: Method) -> SecretArray:
        rest = self._along(axis)
        if rest.shape[-1] == 0:
            raise ValueError("there is no element to choose")
        while (count := rest.shape[-1]) > 1:
            # An odd one out meets itself.
            left, right = rest[..., : (count + 1) // 2], rest[..., count // 2 :]
            rest = where(is_better(left, right), left, right)
        return rest[..., 0]

    def _product(self, other: SecretArray) -> SecretArray:
        if not (self.shape and other.shape) or self.shape[-1] != other.shape[-min(2, other.ndim)]:
            raise ValueError(f"the shapes {self.shape} and {other.shape} do not fit @")
        if other.ndim == 1:
            return (self * other).sum(-1)
        return (self[..., None] * (other if self.ndim == 1 else other[..., None, :, :])).sum(-2)


def where(condition: SecretArray, chosen: Operand, otherwise: Operand) -> SecretArray:
    """`chosen` where the secret `condition` holds, and elsewhere `otherwise`."""
    condition = condition if condition._is_bool else condition != 0
    x, y = condition._secret(chosen), condition._secret(otherwise)
    mixed = y + condition * (x._within(None) - y)
    return mixed._within(_bounds.union(x._bounds, y._bounds))._typed(x._is_bool and y._is_bool)


def concatenate(arrays: Sequence[SecretArray], axis: int = 0) -> SecretArray:
    """The `arrays`, joined along `axis`."""
    starts = np.cumsum([0] + [array.size for array in arrays])
    places = [array._places() + start for array, start in zip(arrays, starts, strict=False)]
    return _select(arrays, np.concatenate(places, axis))


def _select(arrays: Sequence[SecretArray], places: Places) -> SecretArray:
    engine, bounds = arrays[0].engine, _bounds.union(*(x._bounds for x in arrays))
    secrets = engine.select([array._secrets for array in arrays], as_bytes(places))
    return SecretArray(engine, secrets, places.shape, all(x._is_bool for x in arrays), bounds)


def constant(engine: _native.Computation, values: ArrayLike) -> SecretArray:
    array = integers(values)
    bounds = Bounds(int(array.min()), int(array.max())) if array.size else None
    secrets = engine.constant(as_bytes(array))
    result = SecretArray(engine, secrets, array.shape, array.dtype == bool, bounds)
    result._public = array.copy()
    return result


def opened(data: bytes) -> NDArray[np.int64]:
    return np.frombuffer(data, np.int64).copy()


def unmasked(values: ArrayLike) -> NDArray[Any]:
    rows = values if isinstance(values, list | tuple) else [values]
    if any(isinstance(row, np.ma.MaskedArray) and np.ma.is_masked(row) for row in rows):
        raise InputError("the array has masked values; use its compressed() or filled() first")
    return np.asarray(values)


def integers(values: ArrayLike) -> NDArray[Any]:
    array = unmasked(values)
    if array.size and array.dtype.kind not in "biu":
        raise InputError(
            f"secret arrays hold int64 or bool, not {array.dtype}; give fractions to input_fixed"
        )
    if array.size and array.max() > np.iinfo(np.int64).max:
        raise InputError("a value is too large for int64")
    return array


def as_bytes(values: ArrayLike) -> bytes:
    if (size := np.size(values)) > _MOST_ELEMENTS:
        raise InputError(f"an array has at most {_MOST_ELEMENTS} elements, not {size}")
    return np.asarray(values, np.int64).tobytes()


def _power_of_two(places: int) -> int:
    if not 0 <= operator.index(places) <= 62:
        raise ValueError("a shift is by 0 to 62 places")
    return 1 << places
