"""clweave.Array, against NumPy."""

import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.signal
from chunks import long_test
from compare import assert_same, random_array, relative_error
from numpy.testing import assert_allclose

OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le gt ge eq ne"


def spent(cw, work):
    before = cw.counters()
    work()
    return {name: count - before[name] for name, count in cw.counters().items()}


def mean_power(cw, x):
    spectra = cw.ops.rfft(cw.ops.window(cw.ops.frame(x, size=64)))
    return cw.ops.reduce(abs(spectra) ** 2, fn="mean", axis=0)


def test_a_graph_is_typed_at_once_runs_fused_and_is_planned_once(cw):
    for seed in range(3):
        samples = random_array(64 * 16, seed=seed)
        frames = samples.reshape(16, 64) * scipy.signal.get_window("hann", 64)
        want = (abs(np.fft.rfft(frames)) ** 2).mean(0)
        runs = cw.counters()["runs"]
        power = mean_power(cw, cw.asarray(samples, rate=8000))
        samples[:] = 0
        assert (power.shape, power.dtype, power.rate) == ((33,), np.float32, 8000)
        assert power.units[0][:3] == ("Hz", 0, 125)
        assert repr(power) == "<clweave.Array float32[33] in Hz, not yet computed>"
        assert cw.counters()["runs"] == runs

        cost = spent(cw, lambda power=power: cw.eval(power))
        assert cost["runs"] == 1 and 1 <= cost["kernel_launches"] <= 2
        assert cost["bytes_to_device"] == cost["bytes_from_device"] == 0
        assert seed == 0 or cost["plans"] == 0
        assert spent(cw, power.numpy)["runs"] == 0
        assert relative_error(np.asarray(power), want) < 1e-6


def test_float16_is_kept_until_something_computes(cw):
    a = random_array((6, 4), "float16") * np.float16(300)
    x, wide = cw.asarray(a), a.astype(np.float32)
    assert_same(x[1:].T.numpy(), a[1:].T)
    assert_same((x * x).numpy(), wide * wide)
    assert_same((x * 3).astype(np.float16).numpy(), (wide * 3).astype(np.float16))
    product = (x @ x.T).numpy()
    assert product.dtype == np.float32
    assert relative_error(product, wide.astype(float) @ wide.T) < 2e-7


def test_coords_are_numpys_frequencies(cw):
    for n in (6, 7):
        x = cw.asarray(np.ones(n, np.complex64), rate=14, centre=100)
        assert_allclose(x.coords(), np.arange(n) / 14)
        assert_allclose(cw.ops.fft(x).coords(), 100 + np.fft.fftfreq(n, 1 / 14))
        assert_allclose(
            cw.ops.rfft(cw.asarray(np.ones(n), rate=14)).coords(), np.fft.rfftfreq(n, 1 / 14)
        )


def test_every_dtype_and_odd_shape_comes_back_as_a_new_array(cw):
    for dtype in "?bhilBHILefdFD":
        for shape in ((), (0, 3), (2, 1, 3)):
            x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
            array = cw.asarray(x)
            array.numpy()[...] = 1
            assert_same(array.numpy(), x)
    assert_same(cw.asarray(np.arange(12, dtype=">i4")[::-2]).numpy(), np.int32([11, 9, 7, 5, 3, 1]))
    assert_same(cw.asarray([1, 2], np.float32).numpy(), np.float32([1, 2]))


@pytest.mark.parametrize("names", ["sub lt", pytest.param(OPERATORS, marks=long_test)])
def test_operators_mean_what_numpys_do(cw, names):
    a, b = np.int32([7, -3, 12, 5]), np.int32([2, 3, 1, 5])
    x, y = cw.asarray(a), cw.asarray(b)
    cases = []
    for f in (getattr(operator, name) for name in names.split()):
        cases += [(f(x, y), f(a, b)), (f(x, 3), f(a, np.full(4, 3, "i4")))]
        cases += [(f(3, y), f(np.full(4, 3, "i4"), b)), (f(a, y), f(a, b))]
    cases += [(f(x), f(a)) for f in (operator.neg, operator.pos, abs, operator.invert)]
    cw.eval(*(got for got, _ in cases))
    for got, want in cases:
        assert_same(got.numpy(), want)


def test_pythons_numbers_raise_the_kind_and_numpys_also_the_precision(cw):
    values = {"?": True, "u1": 200, "i2": -5, "i8": 2**40, "f4": 0.3, "f8": 0.3, "c8": 1 - 2j}
    for dtype, value in values.items():
        x = cw.asarray(np.full(4, value, dtype))
        for number, text in ((2, "2"), (0.5, "0.5"), (2j, "2j"), (True, "true")):
            assert (x * number).dtype == cw.ops.map(x, expr=f"x * {text}").dtype
            assert (number / x).dtype == cw.ops.map(x, expr=f"{text} / x").dtype
    f4, u1 = cw.asarray(np.float32([0.1, 3])), cw.asarray(np.uint8([0, 255]))
    cases = [
        (f4 * np.float64(3), np.float32([0.1, 3]).astype("f8") * 3),
        (np.float32(2) - f4, 2 - np.float32([0.1, 3])),
        (f4 == 0.1, [True, False]),
        (1 / (f4 * -0.0), np.float32([-np.inf] * 2)),
        (1 / (f4 * 0.0), np.float32([np.inf] * 2)),
        (u1 < 256, [True, True]),
        (u1 < 255.000001, [True, True]),
        (u1 + 1, np.uint8([1, 0])),
    ]
    cw.eval(*(got for got, _ in cases))
    for got, want in cases:
        assert_same(got.numpy(), want)
    with pytest.raises(cw.Error, match="256"):
        u1 + 256


def test_a_new_number_needs_no_new_plan(cw):
    x = cw.asarray(np.float32([1, 2]))
    for gain in (1.5, 2, -3.25):
        y = x * gain
        assert spent(cw, y.numpy)["plans"] == 0 or gain == 1.5
        assert_same(y.numpy(), np.float32([gain, 2 * gain]))


def test_slices_parts_and_products(cw):
    a = random_array((4, 3, 5), "complex64")
    x = cw.asarray(a)
    s = np.s_
    keys = [
        1,
        -1,
        s[1:3],
        s[..., ::-2],
        s[:, None, 2],
        s[3:0:-1, -9:9, 4],
        s[2:2],
        s[-9::-1],
        s[()],
    ]
    cases = [(x[key], a[key]) for key in [*keys, s[1, 2, 3], s[None, ..., None], np.int8(2)]]
    cases += [(x.T, a.T), (x.real, a.real), (x.imag, a.imag), (x.conj(), a.conj())]
    cases += [(x.real.imag, a.real.imag), (x.reshape(-1, 6), a.reshape(-1, 6))]
    cases += [(x.astype(complex), a.astype(complex)), *zip(x, a, strict=True)]
    cw.eval(*(got for got, _ in cases))
    for got, want in cases:
        assert_same(got.numpy(), want)
    assert relative_error((a[0] @ x[1].T).numpy(), a[0] @ a[1].T) < 1e-6
    assert (len(x), x.ndim, x.size, x.nbytes) == (4, 3, 60, 480)
    assert complex(cw.asarray(2j)) == 2j and not cw.asarray([0])


def test_a_mistake_raises_at_its_line(cw):
    x = cw.asarray(np.ones((2, 3), np.float32))
    mistakes = [
        (lambda: x + np.ones(2), cw.Error, r"map: the shapes \[2, 3\] and \[2\] do not broadcast"),
        (lambda: x @ x, cw.Error, "matmul"),
        (lambda: cw.ops.window(x, kind="han"), cw.Error, "window: unknown kind 'han'; did you"),
        (lambda: cw.ops.frame(x, sise=2), cw.Error, "did you mean 'size'"),
        (lambda: cw.ops.frame(x, size="rate / 2"), cw.Error, "rate"),
        (lambda: cw.ops.frame(x, size=x), TypeError, "cannot be a value"),
        (lambda: cw.ops.fft(x, x), cw.Error, "has 2 inputs"),
        (lambda: cw.ops.fft(), cw.Error, "has 0 inputs"),
        (lambda: cw.ops.fft(x, id="a"), cw.Error, "'id' is not an option"),
        (lambda: cw.ops.ftt, AttributeError, "did you mean 'fft'"),
        (lambda: x[2], IndexError, "out of range for axis 0"),
        (lambda: x[0, 0, 0], IndexError, "has 2 axes"),
        (lambda: x[[0, 1]], IndexError, "ops.take"),
        (lambda: x[x > 0], IndexError, "ops.select"),
        (lambda: x + "1", TypeError, "unsupported operand"),
        (lambda: bool(x), ValueError, "one element"),
        (lambda: cw.eval([x]), TypeError, "not a list"),
        (lambda: cw.asarray(["a"]), TypeError, "convert it"),
        (lambda: cw.asarray(np.ma.masked_equal([1, 2], 1), "f4"), TypeError, "masked"),
        (lambda: cw.asarray([1], rate=0), cw.Error, "must be positive"),
        (lambda: cw.asarray([1], centre=5), TypeError, "needs a rate"),
    ]
    for mistake, kind, message in mistakes:
        with pytest.raises(kind, match=message):
            mistake()


def test_a_failed_run_can_be_asked_for_again(cw):
    x = cw.asarray(np.float32([1, 2]))
    wrong = cw.ops.take(x, [5])
    for _ in range(2):
        with pytest.raises(cw.Error, match="^clweave: error: take: .*range") as caught:
            wrong.numpy()
        assert caught.value.status == 1
    assert_same(cw.ops.take(x, [-1]).numpy(), np.float32([2]))


def test_a_long_loop_runs_in_bounded_memory_with_few_plans(script):
    text = """
import os, resource, clweave as cw, numpy as np
u, v = cw.asarray(np.uint32([1, 2])), cw.asarray(np.uint32([3, 4]))
a, b = u.numpy(), v.numpy()
for step in range(100_000 if os.environ.get("CLWEAVE_LONG_TESTS") else 4000):
    u, v = v, u + v
    a, b = b, a + b
    if step == 1000:
        plans, peak = cw.counters()["plans"], resource.getrusage(0).ru_maxrss
assert cw.counters()["plans"] == plans and cw.counters()["bytes_on_device"] < 4096
assert resource.getrusage(0).ru_maxrss - peak < 2048
print(np.array_equal(v, b))
"""
    assert script(text) == "True\n"


def test_arrays_larger_than_the_device_and_more_of_them_than_it_holds(cw):
    cw.configure(memory="1MiB")
    a = np.arange(2**19, dtype=np.int32)
    assert_same((cw.asarray(a) + 1).numpy(), a + 1)
    part = a[: 2**15]
    arrays = [cw.asarray(part)]
    for _ in range(20):
        arrays.append(arrays[-1] + 1)
        cw.eval(arrays[-1])
        assert cw.counters()["bytes_on_device"] <= 2**20
    for k, array in enumerate(arrays):
        assert_same(array.numpy(), part + k)
    del arrays, array
    assert cw.counters()["bytes_on_device"] < 1024
    with pytest.raises(cw.Error, match="memory|MiB"):
        cw.ops.kernel(a, source="kernel void k(global int* x, global int* y) {}").numpy()


def test_an_array_outlives_its_settings(cw):
    x = cw.asarray(np.float32([1, 2])) * 1.5
    cw.configure()
    assert_same((x * 2).numpy(), np.float32([3, 6]))


def test_threads_share_arrays(cw):
    base = cw.asarray(np.float32([1, 2])) * 2

    def work(k):
        return [(base * float(k + step)).numpy()[1] for step in range(30)]

    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(work, range(8)))
    assert_same(np.array(got), np.float32(4 * np.add.outer(range(8), range(30))))


def test_ctrl_c_ends_a_run_and_the_array_can_be_asked_for_again(script, clweave):
    text = """
import os, signal, threading, clweave as cw, numpy as np
cw.configure(memory=2**16)
a = np.arange(2**17, dtype=np.float32)
y = cw.asarray(a) * 2
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    y.numpy()
except KeyboardInterrupt:
    print(y.is_computed)
os.environ["FAULT_MS"] = "0"
print(np.array_equal(y, 2 * a))
"""
    faults = {"LD_PRELOAD": f"{clweave.build}/lib/libfaults.so libOpenCL.so.1", "FAULT_MS": "300"}
    assert script(text, **faults).split() == ["False", "True"]


def test_with_no_driver_the_error_says_how_to_get_one(script, clweave, tmp_path):
    clweave.env.pop("OCL_ICD_FILENAMES", None)
    (tmp_path / "none").mkdir()
    text = """
import clweave as cw
try:
    cw.asarray([1])
except cw.Error as error:
    print(error)
"""
    assert "pocl-opencl-icd" in script(text, OCL_ICD_VENDORS=f"{tmp_path}/none/")


def test_the_square_of_a_magnitude_takes_no_root(cw):
    z = cw.asarray(np.array([1 + 1j, 2 - 3j], "complex64"))
    power = abs(z * 2) ** 2
    assert "abs(x) ** 2" in cw.to_yaml(power)
    assert power.dtype == "float32" and power.numpy().tolist() == [8, 52]
    size = abs(z)
    cw.eval(size)
    np.testing.assert_allclose(size**2, [2, 13], 3e-7)
    assert (abs(cw.asarray(np.array([-3], "int16"))) ** 2).numpy().tolist() == [9]
