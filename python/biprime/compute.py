"""Three parties compute on NumPy arrays of integers, which none of the others sees.

One party may be curious, and all follow the protocol. Shapes and constants are public.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biprime import _native
from biprime.errors import InputError

__all__ = ["Computation", "SecretArray", "concatenate", "where"]

Operand: TypeAlias = "SecretArray | ArrayLike"
Places: TypeAlias = NDArray[np.int64]

_MOST_ELEMENTS = 10_000_000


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

    def input(self, owner: int, values: ArrayLike | None = None) -> SecretArray:
        """The array of the party `owner`. What the other parties of a group give is ignored."""
        form, data = None, None
        if self.party in (None, owner) and values is not None:
            array = _integers(values)
            form, data = _bytes([array.dtype == bool, *array.shape]), _bytes(array)
        is_bool, *shape = self._open(self._native.input(owner, form)).tolist()
        return SecretArray(self, self._native.input(owner, data), tuple(shape), bool(is_bool))

    def constant(self, values: ArrayLike) -> SecretArray:
        """Public values, which all parties give alike."""
        array = _integers(values)
        secrets = self._native.constant(_bytes(array))
        return SecretArray(self, secrets, array.shape, array.dtype == bool)

    def close(self) -> None:
        """Lets the last messages leave, and hangs up."""
        self._native.close()

    def __enter__(self) -> Computation:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _open(self, secrets: _native.Secrets) -> NDArray[np.int64]:
        return np.frombuffer(self._native.open(secrets), np.int64).copy()


Method: TypeAlias = "Callable[[SecretArray, Operand], SecretArray]"


def _operator(apply: Callable[[SecretArray, SecretArray], SecretArray]) -> tuple[Method, Method]:
    """An operator's method, and its reflected one."""
    return lambda x, y: apply(x, x._secret(y)), lambda x, y: apply(x._secret(y), x)


def _logical(apply: Callable[[SecretArray, SecretArray], SecretArray]) -> tuple[Method, Method]:
    def checked(x: SecretArray, y: SecretArray) -> SecretArray:
        if not (x._is_bool and y._is_bool):
            raise TypeError("&, |, ^ and ~ take secret arrays of bool")
        return apply(x, y)._typed(True)

    return _operator(checked)


class SecretArray:
    """An array of int64 or bool that no single party can read. It broadcasts as NumPy's do.

    Integers wrap around, and in arithmetic a bool counts as 0 or 1.
    """

    # NumPy then leaves `array + secret` to this class.
    __array_ufunc__ = None

    def __init__(
        self,
        computation: Computation,
        secrets: _native.Secrets,
        shape: tuple[int, ...],
        is_bool: bool = False,
    ) -> None:
        self._computation, self._secrets = computation, secrets
        self.shape, self._is_bool = shape, is_bool

    def open(self) -> NDArray[Any]:
        """Shows it to all three parties."""
        return self._computation._open(self._secrets).reshape(self.shape).astype(self.dtype)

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
        secrets = self._computation._native.sums(rows._secrets, math.prod(rows.shape[:-1]))
        return SecretArray(self._computation, secrets, rows.shape[:-1])

    def min(self, axis: int | None = None) -> SecretArray:
        return self._best(axis, lambda x, y: x < y)

    def max(self, axis: int | None = None) -> SecretArray:
        return self._best(axis, lambda x, y: x > y)

    __add__, __radd__ = _operator(lambda x, y: x._apply("add", y))
    __sub__, __rsub__ = _operator(lambda x, y: x._apply("subtract", y))
    __mul__, __rmul__ = _operator(lambda x, y: x._apply("multiply", y))
    __floordiv__, __rfloordiv__ = _operator(lambda x, y: x._apply("divide", y))
    __mod__, __rmod__ = _operator(lambda x, y: (x - x // y * y) * (y != 0))
    __matmul__, __rmatmul__ = _operator(lambda x, y: x._product(y))
    __lt__, __gt__ = _operator(lambda x, y: x._apply("less", y)._typed(True))
    __ge__, __le__ = _operator(lambda x, y: ~(x < y))
    __and__, __rand__ = _logical(lambda x, y: x * y)
    __or__, __ror__ = _logical(lambda x, y: x + y - x * y)
    __xor__, __rxor__ = _logical(lambda x, y: x + y - 2 * x * y)

    def __eq__(self, other: Operand) -> SecretArray:  # type: ignore[override]
        return self._apply("equal", self._secret(other))._typed(True)

    def __ne__(self, other: Operand) -> SecretArray:  # type: ignore[override]
        return ~(self == other)

    def __invert__(self) -> SecretArray:
        return (1 - self)._typed(True) if self._is_bool else -1 - self

    def __neg__(self) -> SecretArray:
        return 0 - self

    def __abs__(self) -> SecretArray:
        return where(self < 0, -self, self)

    def __lshift__(self, places: int) -> SecretArray:
        return self * _power_of_two(places)

    def __rshift__(self, places: int) -> SecretArray:
        return self // _power_of_two(places)

    def __pow__(self, exponent: int) -> SecretArray:
        if operator.index(exponent) < 0:
            raise ValueError("an exponent must not be negative")
        power = self * 0 + 1
        for bit in f"{exponent:b}":
            power = power * power * self if bit == "1" else power * power
        return power

    def __truediv__(self, other: Operand) -> NoReturn:
        raise TypeError("secret arrays hold integers: use //, after scaling by a power of 10")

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
        return other if isinstance(other, SecretArray) else self._computation.constant(other)

    def _typed(self, is_bool: bool) -> SecretArray:
        return SecretArray(self._computation, self._secrets, self.shape, is_bool)

    def _places(self) -> Places:
        return np.arange(self.size, dtype=np.int64).reshape(self.shape)

    def _moved(self, move: Callable[[Places], Places]) -> SecretArray:
        return _select([self], np.asarray(move(self._places())))

    def _spread(self, shape: tuple[int, ...]) -> _native.Secrets:
        if shape == self.shape:
            return self._secrets
        return self._moved(lambda places: np.broadcast_to(places, shape))._secrets

    def _apply(self, operation: str, other: SecretArray) -> SecretArray:
        shape = np.broadcast_shapes(self.shape, other.shape)
        x, y = self._spread(shape), other._spread(shape)
        return SecretArray(
            self._computation, self._computation._native.apply(operation, x, y), shape
        )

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
    return (y + condition * (x - y))._typed(x._is_bool and y._is_bool)


def concatenate(arrays: Sequence[SecretArray], axis: int = 0) -> SecretArray:
    """The `arrays`, joined along `axis`."""
    starts = np.cumsum([0] + [array.size for array in arrays])
    places = [array._places() + start for array, start in zip(arrays, starts, strict=False)]
    return _select(arrays, np.concatenate(places, axis))


def _select(arrays: Sequence[SecretArray], places: Places) -> SecretArray:
    computation = arrays[0]._computation
    secrets = computation._native.select([array._secrets for array in arrays], _bytes(places))
    return SecretArray(computation, secrets, places.shape, all(x._is_bool for x in arrays))


def _integers(values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "biu":
        raise InputError(
            f"secret arrays hold int64 or bool, not {array.dtype}; scale and round fractions first"
        )
    if array.size and array.max() > np.iinfo(np.int64).max:
        raise InputError("a value is too large for int64")
    return array


def _bytes(values: ArrayLike) -> bytes:
    if (size := np.size(values)) > _MOST_ELEMENTS:
        raise InputError(f"an array has at most {_MOST_ELEMENTS} elements, not {size}")
    return np.asarray(values, np.int64).tobytes()


def _power_of_two(places: int) -> int:
    if not 0 <= operator.index(places) <= 62:
        raise ValueError("a shift is by 0 to 62 places")
    return 1 << places
