"""welch, csd, coherence, stft and istft, against scipy.signal."""

import numpy as np
import pytest
from chunks import cases, long_test, run_cut_and_whole, same_bits, seeds
from compare import random_array, relative_error
from live import run_in_pieces
from plans import plan
from scipy import signal

pytestmark = pytest.mark.filterwarnings("ignore:nperseg", "ignore:Input data is complex")


def keywords(options):
    """SciPy's for ours."""
    names = {"size": "nperseg", "rate": "fs", "onesided": "input_onesided"}
    theirs = {names.get(key, key): value for key, value in options.items()}
    if "hop" in theirs:
        theirs["noverlap"] = options["size"] - theirs.pop("hop")
    for key in theirs.keys() & {"alpha", "beta"}:
        theirs["window"] = (theirs["window"], theirs.pop(key))
    return theirs


def answer(op, options, *inputs):
    wide = [x.astype(np.result_type(*inputs, float)) for x in inputs]
    if op == "istft":
        return signal.istft(wide[0].swapaxes(-1, -2), **keywords(options))[1]
    want = getattr(signal, op)(*wide, **keywords(options))[-1]
    return np.moveaxis(want, options.get("axis", -1) % inputs[0].ndim, -1) if op == "stft" else want


def check(clweave, op, options, *inputs, run=None, **cut):
    named = dict(zip("xy", inputs, strict=False))
    stages = [{"op": op, "in": list(named)} | options]
    got = run(clweave, stages, **cut, **named) if run else clweave.run(stages, **named)
    precision = np.finfo(np.result_type(*inputs, np.float32))
    assert got.real.dtype == precision.dtype
    want = answer(op, options, *inputs)
    assert np.iscomplexobj(got) == np.iscomplexobj(want)
    assert relative_error(got, want) < 20 * precision.eps, (op, options)
    return got


@pytest.mark.parametrize(
    ("dtype", "shape", "rate", "options"),
    [
        ("float32", [3000], None, {}),
        ("float64", [2, 700], 8000, {"size": 45, "detrend": "linear", "window": "hamming"}),
        ("int16", [900], 100, {"size": 32, "hop": 5, "detrend": False, "scaling": "spectrum"}),
        # So many frames go in pairs, and the last has no partner.
        ("int16", [2, 2064], 50, {"size": 16}),
        pytest.param(
            "float64", [3000], 9, {"size": 15, "hop": 4, "detrend": "linear"}, marks=long_test
        ),
    ],
)
def test_welch(clweave, dtype, shape, rate, options):
    noise = np.random.default_rng(2).standard_normal(shape)
    x = (100 * noise + np.linspace(0, 300, shape[-1])).astype(dtype)
    units = [f"op: units, rate: {rate}"] if rate else []
    stages = [*units, {"op": "welch", "id": "power"} | options, "op: map, expr: coord, id: hertz"]
    got, hertz = clweave.run(stages, ["power", "hertz"], x=x)
    frequencies, want = signal.welch(x.astype(np.float64), rate or 1, **keywords(options))
    assert got.dtype == np.result_type(dtype, np.float32)
    np.testing.assert_allclose(got, want, rtol=1e-11 if dtype == "float64" else 5e-5)
    np.testing.assert_allclose(hertz, np.broadcast_to(frequencies, want.shape), rtol=1e-6)


def test_csd_pads_the_shorter_signal_and_has_two_sides_if_either_is_complex(clweave):
    x, y = random_array((70, 2)), random_array((90, 2), "complex64")
    check(clweave, "csd", {"size": 8, "axis": 0, "rate": 50}, x, y)


@pytest.mark.parametrize("frames", cases([], [[256], [257]]))
def test_nan_in_a_pair_of_frames_spoils_only_its_own_signal(each_shape, frames):
    x = random_array((3, 8 * frames + 8))
    x[0, -1], x[1] = np.nan, x[1] * 1e12
    got = each_shape.run(["op: welch, size: 16"], x=x)
    np.testing.assert_allclose(got, answer("welch", {"size": 16}, x), rtol=2e-6)


def test_stft_and_back(clweave):
    x, options = random_array((2, 100)), {"size": 16, "hop": 6}
    back = check(clweave, "istft", options, check(clweave, "stft", options, x))
    assert relative_error(back[:, :100], x) < 1e-6


@pytest.mark.parametrize("seed", seeds(0, 50))
def test_random_options(each_shape, seed):
    rng = np.random.default_rng(seed)
    op = ["welch", "csd", "coherence", "stft", "istft"][seed % 5]
    size, dtype = int(rng.choice([7, 8, 30, 37, 64])), rng.choice(["f4", "f4", "f8", "c8"])
    windows = [{}, {"window": "kaiser", "beta": 3}, {"window": "tukey", "alpha": 0.3}]
    options = {"size": size, "hop": int(rng.integers(1, size * 3 // 4)), "rate": 1 + 49 * seed}
    # Under a boxcar, a frame less its mean has nothing in bin 0, whose coherence is then 0 / 0.
    options |= rng.choice([*windows, {"window": "flattop" if op == "coherence" else "boxcar"}])
    if op != "coherence":
        options["scaling"] = rng.choice(["spectrum", "psd" if "stft" in op else "density"])
    shape = [2, 1, 3][: rng.integers(3)]
    if op == "istft":
        options["onesided"] = dtype != "c8"
        shape += [rng.integers(2, 30), size if dtype == "c8" else size // 2 + 1]
        dtype = np.promote_types(dtype, "c8")
    else:
        axis = int(rng.integers(len(shape) + 1))
        shape.insert(axis, rng.integers(3 * size, 500))
        options |= {
            "axis": axis - seed % 2 * len(shape),
            "detrend": ["constant", "linear", False][seed % 3],
        }
    count = 2 if op in ("csd", "coherence") else 1
    check(each_shape, op, options, *(random_array(shape, dtype, seed + k) for k in range(count)))


@pytest.mark.parametrize(
    ("op", "n"), cases([("welch", 7)], [("welch", 2), ("stft", 9), ("stft", 20)])
)
def test_frames_shrink_to_a_short_signal_with_a_warning(clweave, op, n):
    check(clweave, op, {}, random_array(n))
    assert "shorter than a frame of 256" in clweave.stderr


@long_test
def test_nan_spoils_its_own_signal_or_frames(clweave):
    x = random_array((2, 100))
    x[0, 50] = np.nan
    for op in ("welch", "stft"):
        got = clweave.run([f"op: {op}, size: 16"], x=x)
        np.testing.assert_allclose(got, answer(op, {"size": 16}, x), atol=1e-6)


@pytest.mark.parametrize(("op", "shape"), [("welch", (0, 9)), ("stft", (0, 8, 9))])
def test_an_empty_batch_gives_an_empty_result(clweave, op, shape):
    assert clweave.run([f"op: {op}, size: 16"], x=np.zeros((0, 50))).shape == shape


@pytest.mark.parametrize(
    ("stages", "kernels"),
    [
        (["op: welch"], 3),
        (["op: welch, size: 4096"], 2),
        (["op: stft"], 1),
        (["op: stft", "op: map, expr: x * i", "op: istft"], 1),
    ],
)
def test_the_stages_fuse(gpu_shaped, stages, kernels):
    assert plan(gpu_shaped, stages, x=np.zeros(2**18, "f4")).kernels == kernels


@pytest.mark.parametrize(
    "op",
    [pytest.param(op, marks=long_test) for op in ("welch", "csd", "coherence", "stft", "istft")],
)
def test_a_cap_on_memory_changes_no_bit(clweave, op):
    x = random_array((2000, 33), "c8") if op == "istft" else random_array(2**17)
    inputs = [x, np.roll(x, 3)] if op in ("csd", "coherence") else [x]
    check(clweave, op, {"size": 64, "rate": 9}, *inputs, run=run_cut_and_whole, memory=256 << 10)


@long_test
def test_a_stream_has_the_files_values(clweave):
    x, options = random_array(3001), {"size": 16, "rate": 10}
    stages = [{"op": op, "id": op} | options for op in ("stft", "istft")]
    stages += ["op: map, in: x, expr: x * x, id: y"]
    stages += [
        {"op": op, "id": op, "in": ["x", "y"][: 1 + (op != "welch")]} | options
        for op in ("welch", "csd", "coherence")
    ]
    one, other = (
        run_in_pieces(clweave, stages, x, ["stft", "istft"], seed, ["welch", "csd", "coherence"])
        for seed in (1, 2)
    )
    spectra = answer("stft", options, x)
    wants = [spectra, answer("istft", options, spectra), answer("welch", options, x)]
    wants += [answer(op, options, x, x * x) for op in ("csd", "coherence")]
    for got, again, want in zip(one, other, wants, strict=True):
        assert same_bits(got, again)
        assert relative_error(got, want) < 2e-6


def test_the_ecg_has_its_mains_line_at_60_hz(clweave, shared):
    x = np.load(shared / "data" / "ecg_mitbih208_360Hz.npy")
    power = check(clweave, "welch", {"size": 360, "rate": 360}, x)
    assert 50 + power[50:].argmax() == 60


@long_test
def test_the_coherence_of_two_detectors_tiny_strains(clweave, shared):
    x, y = (np.load(shared / "data" / f"gw150914_{site}_4096Hz.npy") for site in ("H1", "L1"))
    got = clweave.run(["op: coherence, in: [x, y], size: 4096"], x=x, y=y)
    np.testing.assert_allclose(got, answer("coherence", {"size": 4096}, x, y), atol=1e-7)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: welch, nperseg: 8", "here it is 'size'"),
        ("op: stft, noverlap: 8", "here it is 'hop"),
        ("op: welch, size: 0", "'size' must be"),
        ("op: stft, hop: 0", "'hop' must be"),
        ("op: welch, axis: 2", "out of range"),
        ("op: welch, rate: -1", "'rate' must"),
        ("op: csd, in: [x, x], window: han", "did you mean 'hann'"),
        ("op: istft, size: 16", "must hold a frame's bins"),
        ("op: welch, axis: 0", "the signal is empty"),
    ],
)
def test_bad_options_are_refused(clweave, stage, message):
    said = clweave.refusal([stage], x=np.zeros((0, 300)))
    assert message in said and "job.yaml:3:" in said
