"""Secret arrays, judged by NumPy."""

import operator

import numpy as np
import pytest
from conftest import each

import biprime
from biprime.compute import Computation, concatenate, power, where

# Most of these tests wrap around on purpose.
pytestmark = pytest.mark.filterwarnings("ignore:with such inputs")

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


def test_shifts_and_powers_of_a_public_base(trio):
    x = trio.input(1, X)
    for places in (0, 1, 31, 62):
        expect(x >> places, X >> places)
    exponents = np.array([0, 1, 2, 5, 31, 32, 63, 64, 65, 128, 2**62 + 3])
    for base in (0, 1, -1, 2, 3, -6, 10, 2**40, -(2**63)):
        expect(pow(base, trio.input(2, exponents)), np.int64(base) ** exponents)
    with pytest.warns(RuntimeWarning, match="negative exponent"):
        3 ** trio.input(2, [-1])


def test_the_three_schemes_of_exponentiation(trio):
    prime, order = 2**127 - 1, 77158673929
    subgroup = pow(5, (prime - 1) // order, prime)
    for base, own, modulus in [(5, prime, None), (9, 2**100, None), (subgroup, order, prime)]:
        values = [0, 1, own // 3, own - 1]
        x = trio.input_modulo(3, values, modulus=own)
        found = power(base, x, modulus) if modulus else pow(base, x)
        assert found.open() == [pow(base, value, modulus or own) for value in values]
        assert (x * x - x + x).open() == [value * value % own for value in values]
    for cause, call in {
        "subgroup": lambda: power(5, x, prime),
        "must be odd": lambda: 2 ** trio.input_modulo(1, [1], modulus=16),
        "a prime or a power of 2": lambda: trio.input_modulo(1, [1], modulus=15),
        "below the modulus": lambda: trio.input_modulo(1, [7], modulus=7),
    }.items():
        with pytest.raises(biprime.InputError, match=cause):
            call()


def test_sorting_along_each_axis(trio):
    both = X * Y
    for axis in (0, -1, None):
        expect(trio.input(1, both).sort(axis), np.sort(both, axis))
        expect(trio.input(2, both % 9 - 4, bounds=(-4, 4)).sort(axis), np.sort(both % 9 - 4, axis))
    expect(trio.input(1, both[:0]).sort(), both[:0])


def test_no_result_wraps_unsaid_where_bounds_are_known(trio):
    cents = RANDOM.integers(2_000_000, 9_000_000, 100_000)

    def spread(x):
        return len(cents) * (x * x).sum() - x.sum() ** 2

    with pytest.warns(RuntimeWarning, match="wrap around") as caught:
        spread(trio.input(1, cents))
    assert caught[0].filename == __file__
    with pytest.raises(OverflowError):
        spread(trio.input(1, cents, bounds=(0, 10**7)))
    with pytest.raises(biprime.InputError, match="outside the bounds"):
        trio.input(1, cents, bounds=(0, 10**6))
    x = trio.input(1, [-5, 2**62], bounds=(-5, 2**62))
    expect(where(x > 0, x, -x) % 7 + abs(x) // 2, [7, 2**62 % 7 + 2**61])


def test_masked_values_are_refused(trio):
    masked = np.ma.array([1, 2], mask=[False, True])
    for call in (
        trio.constant,
        lambda x: trio.input(1, [x]),
        lambda x: trio.input_fixed(1, x, places=1),
    ):
        with pytest.raises(biprime.InputError, match="masked"):
            call(masked)


def test_fixed_point(trio):
    a, b = RANDOM.normal(0, 50, (2, 4, 5)).round(3)
    x, y, n = trio.input_fixed(1, a, places=3), trio.input_fixed(2, b, places=5), trio.input(3, 7)
    for secret, plain in [
        (x + y - 1.25, a + b - 1.25),
        (n * x * 0.07525 + n, 7 * a * 0.07525 + 7),
        (x / y, a / b),
        (n / y - 1 / y, 6 / b),
        (x @ y.T, a @ b.T),
        (y.mean(0) + abs(y).max(), b.mean(0) + abs(b).max()),
        (where(x < y, x, y).sort()[:, 0] ** 2, np.minimum(a, b).min(1) ** 2),
    ]:
        np.testing.assert_allclose(secret.open(), plain, rtol=0, atol=2.1e-5)
    expect((n < x) | (x == a[0, 0]), (a > 7) | (a == a[0, 0]))


def test_an_array_is_opened_to_one_party(members):
    def take_part(member):
        with Computation(member) as trio:
            return [trio.input(1, [4, 2]).open_to(party) for party in (1, 2, 3)]

    for at, found in enumerate(each(take_part, members)):
        assert found.pop(at).tolist() == [4, 2] and found == [None, None]
