"""Secret integers modulo a large number, and powers by them."""

from __future__ import annotations

import operator

from biprime import _native
from biprime.errors import InputError


class ModularArray:
    """A secret list of integers modulo a prime or a power of 2."""

    def __init__(self, engine: _native.Computation, residues: _native.Residues, modulus: int):
        self._engine, self._residues, self.modulus = engine, residues, modulus

    def open(self) -> list[int]:
        """Shows it to all three parties."""
        return [int.from_bytes(value, "big") for value in self._engine.open_modulo(self._residues)]

    def __add__(self, other: ModularArray) -> ModularArray:
        return self._apply("add", other)

    def __sub__(self, other: ModularArray) -> ModularArray:
        return self._apply("subtract", other)

    def __mul__(self, other: ModularArray) -> ModularArray:
        return self._apply("multiply", other)

    def __rpow__(self, base: int, modulus: int | None = None) -> ModularArray:
        return power(base, self, modulus)

    def __repr__(self) -> str:
        return f"<ModularArray modulo a number of {self.modulus.bit_length()} bits>"

    def _apply(self, operation: str, other: ModularArray) -> ModularArray:
        if not isinstance(other, ModularArray):
            raise TypeError("both operands must come from input_modulo")
        residues = self._engine.apply_modulo(operation, self._residues, other._residues)
        return ModularArray(self._engine, residues, self.modulus)


def power(base: int, exponents: ModularArray, modulus: int | None = None) -> ModularArray:
    """A public `base` to secret `exponents`, modulo theirs or modulo a prime `modulus`.

    Modulo a power of 2 the base must be odd. With a `modulus` of its own, the base's order must be
    the exponents' modulus.
    """
    if not isinstance(exponents, ModularArray):
        raise TypeError("with a modulus, the exponents must come from input_modulo")
    modulus = exponents.modulus if modulus is None else modulus
    engine, reduced = exponents._engine, base % max(modulus, 1)
    powers = engine.power_modulo(big_endian(reduced), exponents._residues, big_endian(modulus))
    return ModularArray(engine, powers, modulus)


def big_endian(number: int) -> bytes:
    number = operator.index(number)
    if number < 0:
        raise InputError("a value or a modulus is negative")
    return number.to_bytes(number.bit_length() // 8 + 1, "big")
