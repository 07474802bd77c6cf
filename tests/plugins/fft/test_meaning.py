"""Options, types, axes and refusals, against NumPy; and faults that other libraries shipped."""

import numpy as np
import pytest
from compare import assert_same, random_array, relative_error
from transforms import check_transforms


@pytest.mark.parametrize(
    ("op", "axes", "n", "norm"),
    [
        ("fft", [0, 2], 9, "ortho"),
        ("ifft", [-1, 1], 4, "forward"),
        ("rfft", [2, 0], None, "forward"),
        ("irfft", [0, 1], 13, "ortho"),
    ],
)
def test_axes_n_and_norm_are_numpys(clweave, op, axes, n, norm):
    x = random_array((4, 5, 6), "float64" if op == "rfft" else "complex128")
    got = clweave.run([{"op": op, "axes": axes, "norm": norm} | ({"n": n} if n else {})], x=x)
    sizes = n and [x.shape[a] for a in axes[:-1]] + [n]
    assert relative_error(got, getattr(np.fft, op + "n")(x, sizes, axes, norm)) < 1e-15


def test_integers_and_reals_are_transformed_in_their_precision(clweave):
    small, large = random_array((3, 16), "int16"), random_array((3, 16), "int32")
    stages = ["op: rfft, in: small, id: a", "op: fft, in: large, id: b"]
    a, b = clweave.run(stages, ["a", "b"], small=small, large=large)
    assert (a.dtype, b.dtype) == (np.complex64, np.complex128)
    assert relative_error(a, np.fft.rfft(small)) < 4e-7
    assert relative_error(b, np.fft.fft(large)) < 1e-15


def test_an_empty_batch_gives_an_empty_result(clweave):
    assert_same(
        clweave.run(["op: rfft"], x=np.zeros((0, 8), "float32")), np.zeros((0, 5), "complex64")
    )


def test_shifts_are_numpys_for_odd_and_even_lengths(clweave):
    x = random_array((5, 4, 3), "int32")
    stages = ["op: fftshift, in: x, axes: [0, 1], id: a", "op: ifftshift, in: x, id: b"]
    a, b = clweave.run(stages, ["a", "b"], x=x)
    assert_same(a, np.fft.fftshift(x, (0, 1)))
    assert_same(b, np.fft.ifftshift(x, -1))


@pytest.mark.parametrize("n", [6, 7])
def test_a_spectrum_knows_its_frequencies(clweave, n):
    np.save(clweave.folder / "x.npy", np.zeros(n))
    stages = [
        "op: read, path: x.npy, rate: 48000, id: x",
        "op: fft, id: y",
        "op: fftshift, id: shifted",
        "op: rfft, in: x, id: half",
        f"op: irfft, n: {n}, id: back",
        *(
            f"op: map, in: {name}, expr: coord, id: {name}_at"
            for name in ("y", "shifted", "half", "back")
        ),
        "op: concat, in: [y_at, shifted_at, half_at, back_at]",
    ]
    bins = np.fft.fftfreq(n, 1 / 48000)
    want = [bins, np.fft.fftshift(bins), np.fft.rfftfreq(n, 1 / 48000), np.arange(n) / 48000]
    np.testing.assert_allclose(clweave.run(stages), np.concatenate(want), rtol=1e-12, atol=1e-10)


def test_a_shifted_signal_has_lags_and_any_unit_has_its_reciprocal(clweave):
    stages = [
        "op: units, unit: m, step: 0.5, id: metres",
        "op: fftshift, id: lags",
        "op: ifftshift, id: back",
        "op: fft, id: waves",
        "op: ifft",
        *(f"op: map, in: {name}, expr: coord, id: {name}_at" for name in ("lags", "back", "waves")),
        "op: concat, in: [lags_at, back_at, waves_at]",
    ]
    want = [np.arange(-3, 4) * 0.5, np.arange(7) * 0.5, np.fft.fftfreq(7, 0.5)]
    np.testing.assert_allclose(clweave.run(stages, x=np.zeros(7)), np.concatenate(want))
    lines = clweave("check", "job.yaml").stdout.splitlines()
    assert [line.split()[-1] for line in lines if " fft " in line or " ifft" in line[:11]][-2:] == [
        "1/m",
        "m",
    ]


def test_a_transform_across_a_tables_columns_warns(clweave):
    def said(axes):
        stages = ["op: units, axis: 0, rate: 100", f"op: rfft, axes: {axes}", "op: print"]
        return clweave("check", clweave.pipeline(stages, x=np.zeros((50, 2)))).stderr

    assert "set 'axes: 0'" in said(-1) and said(0) == said(1) == ""


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("op: rfft", "use fft for complex data"),
        ("op: fft, axes: [2]", "axis 2 is out of range"),
        ("op: fft, axes: [1, -1]", "named twice"),
        ("op: fft, axes: []", "at least one axis"),
        ("op: fft, n: 0", "'n' must be from 1"),
        ("op: irfft", "would have no points"),
        ("op: fft, norm: orto", "did you mean 'ortho'"),
    ],
)
def test_a_bad_transform_is_refused_with_the_fix(clweave, stage, message):
    assert message in clweave.refusal([stage], x=np.zeros((3, 1), "complex64"))


def test_float64_on_a_device_without_it_is_refused_before_anything_runs(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "float64=0"
    message = clweave.refusal(["op: fft", "op: write, path: y.npy"], "run", x=np.zeros(8))
    assert "float64[8]" in message and "has no float64" in message
    assert not (clweave.folder / "y.npy").exists()


def test_the_plan_shows_the_factorisation(gpu_shaped):
    job = gpu_shaped.pipeline(["op: random, shape: [2, 65536]", "op: fft", "op: print"])
    assert "pass 2 of 65536: 256 = 16 x 16" in gpu_shaped("plan", job).stdout


def test_real_lengths_that_others_got_wrong(clweave):
    check_transforms(clweave, [("rfft", "float32", 13000, 4, 1), ("irfft", "float32", 6144, 2, 1)])


def test_irfft_leaves_its_input_for_a_second_consumer(clweave):
    x = random_array((2, 1053), "complex64")
    y, again = clweave.run(["op: irfft, id: y"], ["y", "x"], x=x)
    assert relative_error(y, np.fft.irfft(x.astype(complex))) < 8e-7
    assert_same(again, x)


def test_irfft_ignores_the_imaginary_parts_of_the_end_bins(each_shape):
    x = random_array((2, 5), "complex64")
    clean = x.astype(complex)
    clean[:, [0, 4]] = clean[:, [0, 4]].real
    x[0, 0] += 1e9j
    assert relative_error(each_shape.run(["op: irfft"], x=x), np.fft.irfft(clean)) < 4e-7


def test_a_row_of_nan_or_huge_values_leaves_its_neighbours_alone(each_shape):
    x = random_array((4, 64))
    x[0, 3], x[2] = np.nan, x[2] * 1e12
    got = each_shape.run(["op: rfft"], x=x)
    assert np.isnan(got[0]).all()
    assert all(relative_error(got[k], np.fft.rfft(x[k].astype(float))) < 4e-7 for k in (1, 2, 3))


def test_a_real_round_trip_over_both_axes(clweave):
    x = random_array((512, 510))
    got = clweave.run(["op: rfft, axes: [0, 1]", "op: irfft, axes: [0, 1]"], x=x)
    assert relative_error(got, x) < 4e-7


def test_an_axis_of_one_point_changes_nothing(clweave):
    x = random_array((1, 11), "complex128")
    assert relative_error(clweave.run(["op: fft, axes: [0, 1]"], x=x), np.fft.fft(x)) < 1e-15
