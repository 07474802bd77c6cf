"""Lines, read back from the picture and compared with the data."""

import json

import numpy as np
import pytest
from compare import random_array

BLUE = (0x00, 0x72, 0xB2)


def assert_shows(got, want):
    """Equal to within a tenth of a pixel."""
    np.testing.assert_allclose(got, want, rtol=0, atol=np.ptp(want) / 5000)


def test_every_dtype_is_drawn_at_its_values(draw):
    for dtype in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]:
        x = random_array(40, dtype)
        ((at, values),) = draw(x=x).lines()
        assert_shows(at, np.arange(40))
        assert_shows(values, np.abs(x) if x.dtype.kind == "c" else x.astype(float))


@pytest.mark.parametrize(("dtype", "factor"), [("float64", 10), ("complex128", 20)])
def test_decibels_are_of_a_power_or_of_a_complex_amplitude(draw, dtype, factor):
    x = np.logspace(-40, -33, 50).astype(dtype) * (1j if factor == 20 else 1)
    plot = draw("scale: db, ylabel: Level", x=x)
    assert_shows(plot.lines()[0][1], factor * np.log10(np.abs(x)))
    assert "Level (dB)" in plot.texts


@pytest.mark.parametrize("ends", [(2, 3), (0.02, 7), (1e-3, 1e4), (1e-200, 1e100)])
def test_a_log_scale_is_labelled_with_the_values(draw, ends):
    x = np.geomspace(*ends, 30)
    assert_shows(np.log10(draw("scale: log", x=x).lines(log=True)[0][1]), np.log10(x))


@pytest.mark.parametrize(("offset", "size"), [(1e9, 1e-2), (0, 1e-19), (-5e20, 1e18), (0, 1e300)])
def test_ticks_have_the_digits_that_tell_them_apart(draw, offset, size):
    x = offset + size * np.linspace(-1, 1, 30)
    assert_shows(draw(x=x).lines()[0][1] - offset, x - offset)


def test_one_sample_in_three_million_keeps_its_peak(draw):
    x = 0.1 * random_array(3_000_000)
    x[[1_234_567, 2_999_999]] = 9, -7
    plot = draw(x=x, png=True)
    ((at, values),) = plot.lines()
    assert len(at) < 4000
    assert np.abs(at[[values.argmax(), values.argmin()]] - [1_234_567, 2_999_999]).max() < 100
    assert_shows([values.max(), values.min()], [9, -7])

    inked = np.argwhere(np.abs(plot.inside(plot.png) - BLUE).sum(-1) < 300)
    (spots,) = plot.runs()[0]
    top = spots[spots[:, 1].argmin()] - (plot.left, plot.top)
    assert np.abs(inked[0][::-1] - top).max() < 2
    assert abs(inked[-1][0] + plot.top - spots[:, 1].max()) < 2


@pytest.mark.parametrize(
    ("rate", "caption", "unit"), [(10, "Time (s)", 1), (48000, "Time (µs)", 1e-6)]
)
def test_a_rate_puts_samples_in_seconds(draw, rate, caption, unit):
    x = random_array(200)
    from_read = draw(stages=[f"op: read, path: in_x.npy, rate: {rate}"], x=x)
    overridden = draw(f"rate: {rate}", ["op: read, path: in_x.npy, rate: 7"], x=x)
    for plot in (from_read, overridden, draw(f"rate: {rate}", x=x)):
        assert caption in plot.texts
        assert_shows(plot.lines()[0][0] * unit, np.arange(200) / rate)


@pytest.mark.parametrize(
    ("n", "after", "chosen"),
    [
        (16, [], slice(None)),
        (15, [], slice(None)),
        (16, ["op: fftshift"], slice(None)),
        (16, ["op: slice, start: 2, stop: 15, step: 3"], slice(2, 15, 3)),
    ],
)
def test_a_two_sided_spectrum_runs_from_negative_to_positive(draw, n, after, chosen):
    x = random_array(n, "complex64")
    plot = draw(stages=["op: read, path: in_x.npy, rate: 2e6", "op: fft", *after], x=x)
    frequencies = np.fft.fftfreq(n, 1 / 2e6)[chosen]
    ((at, values),) = plot.lines()
    assert {"Frequency (kHz)", "Magnitude"} <= set(plot.texts)
    assert_shows(at * 1e3, np.sort(frequencies))
    assert_shows(values, np.abs(np.fft.fft(x))[chosen][frequencies.argsort()])


def test_a_radios_spectrum_lies_about_its_centre_frequency(clweave, draw):
    random_array(16, "complex64").tofile(clweave.folder / "a.sigmf-data")
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 2e6, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 433.92e6}],
    }
    (clweave.folder / "a.sigmf-meta").write_text(json.dumps(meta))
    plot = draw(stages=["op: read, path: a.sigmf-meta", "op: fft"])
    assert "Frequency (MHz)" in plot.texts
    assert_shows(plot.lines()[0][0], 433.92 + np.sort(np.fft.fftfreq(16, 1 / 2)))


def test_rows_columns_and_inputs_are_named_lines(draw):
    x = random_array((3, 50))
    for array, name in ((x, "row"), (x.T, "column"), (x[None, :, None], "row")):
        plot = draw(x=array)
        assert [f"{name} {k}" for k in range(3)] == [t for t in plot.texts if name in t]
        assert_shows([values for _, values in plot.lines()], x)
    plot = draw("in: [a, b], legend: [long, short]", a=x[0], b=x[1, :20])
    assert {"long", "short"} <= set(plot.texts)
    assert_shows(plot.lines()[1], [np.arange(20), x[1, :20]])


def test_many_lines_name_their_first_and_last(draw):
    x = random_array((12, 20))
    plot = draw("kind: lines", x=x)
    assert [text for text in plot.texts if "row" in text] == ["row 0", "row 11"]
    assert_shows([values for _, values in plot.lines()], x)


def test_limits_and_spans_set_the_axes(draw):
    x = np.linspace(-10, 10, 41)
    plot = draw("min: -2, max: 3, xspan: [1700, 1740], xlabel: Year", x=x, png=True)
    assert_shows(plot.lines()[0][0], np.arange(1700, 1741))
    assert plot.ticks("y")[0] == (plot.top + plot.height, -2)
    assert plot.ticks("y")[-1] == (plot.top, 3)
    rows = np.argwhere(np.abs(plot.png - BLUE).sum(-1) < 60)[:, 0]
    assert plot.top <= rows.min() < rows.max() < plot.top + plot.height


def test_nan_breaks_the_line_and_infinity_leaves_the_box(draw):
    plot = draw(x=np.array([1, 2, np.nan, 3, np.nan, 4, np.inf, 2, -np.inf, 1]))
    (runs,) = plot.runs()
    assert [len(run) for run in runs] == [2, 1, 5]
    assert runs[2][1, 1] < 0 < plot.top + plot.height < runs[2][3, 1]
    assert_shows(plot.lines()[0][1][[0, 1, 2, 3, 5, 7]], [1, 2, 3, 4, 2, 1])
    assert "2 NaN left out, 2 infinite off the scale" in plot.texts


def test_values_with_no_logarithm_are_counted(draw):
    plot = draw("scale: db", x=np.array([1, 10, 0, 100, -1, -2, 1000]))
    assert "2 negative left out, 1 zero off the scale" in plot.texts
    assert "warning" in plot.stderr and "leaves 2 out" in plot.stderr


@pytest.mark.parametrize("x", [np.zeros(9), np.full(5000, -3e-30), np.float32(7), np.ones((1, 1))])
def test_constant_data_lies_in_the_middle(draw, x):
    plot = draw(x=x, png=True)
    assert plot.lines()[0][1] == pytest.approx(np.ravel(x)[0], rel=1e-4, abs=1e-35)
    rows = np.argwhere(np.abs(plot.inside(plot.png) - BLUE).sum(-1) < 300)[:, 0]
    assert abs(rows.mean() - plot.height / 2) < 2


@pytest.mark.parametrize("shape", [(0,), (0, 30), (30, 0)])
def test_an_empty_array_says_so(draw, shape):
    plot = draw(x=np.zeros(shape))
    assert "no data" in plot.texts
    assert plot.runs() == []


@pytest.mark.parametrize("scale", ["linear", "db", "log"])
def test_extreme_values_give_finite_pictures(clweave, scale):
    big, tiny = np.finfo(float).max, 5e-324
    ends = [(big, -big), (big, big), (-big, -big), (tiny, 0), (tiny, big), (1, 1 + 2e-16)]
    ends += [(np.nan, np.nan), (np.inf, -np.inf), (0, 0)]
    inputs = {f"x{k}": np.resize(np.array(pair, float), (2, 3)) for k, pair in enumerate(ends)}
    limits = ["", "min: 1e300", "max: 1e-300", "min: 1, max: 1 + 1e-15"]
    stages = [
        f"op: plot, in: {name}, path: {name}{kind}{k}.svg, kind: {kind}, scale: {scale}, "
        f"size: [320, 240], {limit}"
        for name in inputs
        for kind in ("lines", "heatmap")
        for k, limit in enumerate(limits)
    ]
    clweave("run", clweave.pipeline(stages, **inputs))
    files = list(clweave.folder.glob("*.svg"))
    assert len(files) == len(stages)
    for file in files:
        text = "".join(line for line in file.read_text().splitlines() if "base64" not in line)
        assert "nan" not in text and "inf" not in text.replace("infinite", ""), file.name
        assert text.count("text-anchor='start'" if "heat" in file.name else "anchor='end'") > 1
