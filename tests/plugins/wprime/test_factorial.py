"""The factorial operation, against Python's integers, Wilson's theorem and FLINT."""

import ctypes
import ctypes.util
import math
import random
import shutil

import numpy as np
import pytest

LARGEST_PRIME = 2**64 - 59
METHODS = ["direct", "sqrt"]


def factorial(clweave, n, modulus, method="auto", **options):
    stages = [f"op: factorial, in: [n, m], method: {method}"]
    result = clweave.run(
        stages, n=np.array(n, np.uint64), m=np.array(modulus, np.uint64), **options
    )
    assert result.dtype == np.uint64
    return result.tolist()


def by_python(n, modulus):
    product = 1 % modulus
    for k in range(1, n + 1, 32):
        product = product * math.prod(range(k, min(k + 32, n + 1))) % modulus
    return product


@pytest.fixture(scope="module")
def by_flint():
    try:
        flint = ctypes.CDLL(ctypes.util.find_library("flint") or "libflint.so")
    except OSError:
        pytest.skip("FLINT is not installed")
    function = flint.n_factorial_mod2_preinv
    function.restype = ctypes.c_uint64
    function.argtypes = [ctypes.c_uint64] * 3

    def compute(n, modulus):
        normalised = modulus << (64 - modulus.bit_length())
        return function(n, modulus, (2**128 - 1) // normalised - 2**64)

    return compute


def random_cases(seed, count, n_bits):
    """Moduli of every size above n, odd and even."""
    generator = random.Random(seed)
    n = [generator.getrandbits(generator.randint(*n_bits)) for _ in range(count)]
    sizes = [generator.choice([64, generator.randint(k.bit_length() + 1, 64)]) for k in n]
    return n, [generator.getrandbits(bits) | 1 << (bits - 1) for bits in sizes]


@pytest.mark.parametrize("method", METHODS)
def test_small_numbers_broadcast_against_awkward_moduli(each_shape, method):
    moduli = [
        1,
        2,
        3,
        4,
        6,
        9,
        97,
        2**32,
        2**63,
        3 << 62,
        3**40,
        2**64 - 2,
        2**64 - 1,
        LARGEST_PRIME,
    ]
    got = factorial(each_shape, np.arange(100)[:, None], moduli, method)
    assert got == [[math.factorial(n) % m for m in moduli] for n in range(100)]


@pytest.mark.parametrize("method", METHODS)
def test_long_and_short_products_mix_in_one_array(each_shape, method):
    n, moduli = random_cases(seed=1, count=120, n_bits=(1, 18))
    assert factorial(each_shape, n, moduli, method) == list(map(by_python, n, moduli))


def test_sqrt_at_the_edges_of_its_blocks(each_shape):
    n = [2**bits + step for bits in (14, 15, 16, 18) for step in (-1, 0, 1, 127, 128)]
    got = factorial(each_shape, n, LARGEST_PRIME, "sqrt")
    assert got == [by_python(k, LARGEST_PRIME) for k in n]


def test_sqrt_needs_no_inverse_that_a_composite_modulus_lacks(clweave):
    n = 100_000
    moduli = [
        3**20 * 1000003,  # a small prime, to a high power
        2**30 * 251 * 1000003,
        257 * 263 * 1000003,  # just beyond the smallest transform
        509 * 521 * 4294967291,
        99991**2,  # divides n! once
        99991 * 100003,
        49999**3,  # twice
        33331**4,
        6 * 65537**2,
        2**64 - 1,
    ]
    assert factorial(clweave, n, moduli, "sqrt") == [by_python(n, m) for m in moduli]


def test_both_methods_agree_with_each_other(each_shape):
    n, moduli = random_cases(seed=2, count=24, n_bits=(20, 26))
    assert factorial(each_shape, n, moduli, "sqrt") == factorial(each_shape, n, moduli, "direct")


@pytest.mark.parametrize("method", [*METHODS, "auto"])
def test_random_cases_agree_with_flint(clweave, by_flint, method):
    n, moduli = random_cases(seed=3, count=30, n_bits=(8, 24))
    assert factorial(clweave, n, moduli, method) == list(map(by_flint, n, moduli))


def test_a_large_case_agrees_with_flint(each_shape, by_flint):
    n = 1_234_567_891
    assert factorial(each_shape, n, LARGEST_PRIME, "sqrt") == by_flint(n, LARGEST_PRIME)


def test_a_modulus_up_to_n_gives_zero(clweave):
    assert factorial(clweave, 2**64 - 1, [1, 2**63, LARGEST_PRIME, 2**64 - 1]) == [0, 0, 0, 0]


def test_decimal_text_reaches_the_device_exactly(clweave):
    stages = [
        "op: constant, values: 25, dtype: uint8, id: n",
        f"op: constant, values: [{LARGEST_PRIME}, {2**53 + 1}], dtype: uint64, id: m",
        "op: factorial, in: [n, m]",
    ]
    want = [math.factorial(25) % m for m in (LARGEST_PRIME, 2**53 + 1)]
    assert clweave.run(stages).tolist() == want


def test_more_elements_than_one_batch(clweave):
    moduli = np.arange(1, 2**18 + 2, dtype=np.uint64)
    got = factorial(clweave, [[0], [3], [12], [20]], moduli)
    np.testing.assert_array_equal(
        got, [np.uint64(math.factorial(n)) % moduli for n in (0, 3, 12, 20)]
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_memory_cap_cuts_the_work_into_more_pieces(each_shape, method):
    """(p - 2)! = 1 mod p. Under the cap, sqrt takes several pieces of many windows."""
    p = 100_000_007
    assert factorial(each_shape, p - 2, p, method, flags=["--memory", "256KiB"]) == 1
    assert each_shape.report["peak_device_bytes"] <= 256 << 10


def test_auto_multiplies_small_numbers_out_and_samples_large_ones(clweave):
    def kernels(n, p):
        assert factorial(clweave, n, p, flags=["--trace", "trace.json"]) == 1
        return (clweave.folder / "trace.json").read_text()

    assert "inner_pass" not in kernels(100_001, 100_003)
    assert "inner_pass" in kernels(2**38 - 47, 2**38 - 45)


def test_a_modulus_of_zero_is_refused(clweave):
    stages = ["op: factorial, in: [n, m]", "op: print"]
    message = clweave.refusal(stages, "run", n=np.array(5), m=np.array([7, 0]))
    assert "modulus is 0 at element 1" in message


@pytest.mark.skipif(shutil.which("oclgrind") is None, reason="Oclgrind is not installed")
def test_the_gpu_kernels_have_no_races_and_stay_in_bounds(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "kind=gpu,group=32"
    n, moduli = [5, 700, 40_000], [2**40, 1009, LARGEST_PRIME]
    got = factorial(clweave, n, moduli, "sqrt", prefix=["oclgrind", "--data-races"])
    assert got == list(map(by_python, n, moduli))
    assert clweave.stderr == ""
