"""Secret arrays, judged by NumPy."""

import operator

import numpy as np
import pytest
from conftest import each

import biprime
from biprime.compute import Computation, concatenate, where

EDGES = [0, 1, -1, 2, -7, 7, 2**63 - 1, -(2**63), 2**32, -(2**62)]
RANDOM = np.random.default_rng(1)
X = np.array(EDGES + list(RANDOM.integers(-(2**63), 2**63, 5)))[:, None]
Y = np.array(EDGES + list(RANDOM.integers(-1000, 1000, 5)))


@pytest.fixture
def trio():
    with Computation() as trio, np.errstate(all="ignore"):
        yield trio


def expect(secret, plain):
    np.testing.assert_array_equal(secret.open(), np.asarray(plain), strict=True)


@pytest.mark.parametrize("name", "add sub mul floordiv mod lt le gt ge eq ne".split())
def test_each_operator_broadcasts_and_wraps_as_in_numpy(trio, name):
    apply, x, y = getattr(operator, name), trio.input(1, X), trio.input(3, Y)
    for left, right in [(x, y), (x, Y), (X, y)]:
        expect(apply(left, right), apply(X, Y))
    expect(apply(-5, y), apply(-5, Y))


def test_whole_expressions(trio):
    a, b = RANDOM.integers(-99, 99, (2, 3, 5)), RANDOM.integers(-99, 99, (5, 4))
    for formula in [
        lambda a, b: a @ b,
        lambda a, b: a[0, 1] @ b + (b.T @ a[1, 2]) * (b[:, 0] @ b[:, 1]),
        lambda a, b: b[:, 0] @ a.reshape(2, 5, 3),
        lambda a, b: abs(a) ** 3 - (-a << 2) + (a >> 3) + ~a + a**0,
        lambda a, b: a.sum() + a.sum(1) - a.max(-2) + a.min(),
        lambda a, b: ((a > 0) & ~(a % 2 == 1) | (a < -50)) ^ True,
        lambda a, b: (b > 0).sum(0) + b[[4, 0], ::-1].max(0),
        lambda a, b: b[:0].sum(0) + b[:0].sum(),
    ]:
        expect(formula(trio.input(1, a), trio.input(2, b)), formula(a, b))
    x, y = trio.input(1, b), trio.input(2, b > 0)
    expect(where(y, x, 9), np.where(b > 0, b, 9))
    expect(concatenate([x, x[:, :1] * 2], 1), np.concatenate([b, b[:, :1] * 2], 1))


def test_an_array_of_several_batches(trio):
    a = RANDOM.integers(-(2**31), 2**31, 100_001)
    x = trio.input(2, a)
    expect(x * x[::-1] < x, a * a[::-1] < a)


def test_what_cannot_be_done_is_refused(trio):
    x = trio.input(1, [1, 2])
    assert "1" not in repr(x).replace("64", "")
    for error, call in [
        (biprime.InputError, lambda: trio.input(1, [0.5])),
        (biprime.InputError, lambda: trio.input(4, [1])),
        (biprime.InputError, lambda: trio.input(1)),
        (biprime.InputError, lambda: x + np.uint64(2**63)),
        (biprime.InputError, lambda: x + Computation().input(1, [1, 2])),
        (biprime.InputError, lambda: x[:, None] * np.broadcast_to(1, (2, 10**9))),
        (ValueError, lambda: x + [1, 2, 3]),
        (TypeError, lambda: bool(x[0] == 1)),
        (TypeError, lambda: x[x > 0]),
        (TypeError, lambda: x & x),
    ]:
        with pytest.raises(error):
            call()


def test_a_group_computes_over_tls(members):
    tables = [np.array([[3, 40]]), np.array([[5, 10], [1, 1]]), np.zeros((0, 2), int)]

    def program(place):
        with Computation(members[place]) as trio:
            rows = concatenate([trio.input(owner, tables[place]) for owner in (1, 2, 3)])
            return (rows[:, 0] * rows[:, 1]).max().open().item()

    assert each(program, range(3)) == [120] * 3


def test_parties_with_different_programs_open_nothing(members):
    def program(place):
        with Computation(members[place]) as trio, pytest.raises(biprime.Error) as raised:
            x = trio.input(1, [1, 2])
            (x + (place == 2)).open()
        return str(raised.value)

    assert all("makes other calls" in message for message in each(program, range(3)))
