"""Heat maps, read back through their own colour bars."""

import numpy as np
import pytest
from compare import random_array


def assert_shows(got, want):
    """Equal to within a step and a half of 256 colours."""
    reach = np.nanmax(want) - np.nanmin(want)
    np.testing.assert_allclose(got, want, rtol=0, atol=1.5 * reach / 255)


def test_a_matrix_has_row_0_at_the_top(draw):
    matrix = random_array((9, 13))
    matrix[2, 3] = np.nan
    plot = draw(x=matrix, png=True)
    x, y, values = plot.cells(matrix.shape)
    np.testing.assert_allclose(x, np.arange(13), atol=0.01)
    np.testing.assert_allclose(y, np.arange(9), atol=0.01)
    assert_shows(values, matrix)
    assert {"Row", "Column", "1 NaN left out"} <= set(plot.texts)
    np.testing.assert_array_equal(plot.inside(plot.png), plot.images()[1])


def test_lightness_rises_evenly_along_the_bar(draw):
    bar = draw(x=random_array((9, 9))).images()[0][::-1, 0] / 255
    linear = np.where(bar < 0.04045, bar / 12.92, ((bar + 0.055) / 1.055) ** 2.4)
    cie_lightness = 116 * np.cbrt(linear @ [0.2126, 0.7152, 0.0722]) - 16
    assert (np.diff(cie_lightness[::8]) > 0).all()
    assert np.abs(cie_lightness - np.linspace(*cie_lightness[[0, -1]], len(bar))).max() < 5
    assert np.ptp(cie_lightness) > 85


@pytest.mark.parametrize("after", [[], ["op: transpose"]])
@pytest.mark.parametrize(("read", "options"), [("rate: 8000", ""), ("", "rate: 8000")])
def test_a_spectrogram_has_time_across_and_frequency_upwards(draw, read, options, after):
    signal = random_array(2000, "complex64")
    stages = [f"op: read, path: in_x.npy, {read}", "op: frame, size: 16, hop: 80", "op: fft"]
    plot = draw(options, stages + after, x=signal)
    x, y, values = plot.cells((16, 25))
    spectra = np.fft.fft(np.lib.stride_tricks.sliding_window_view(signal, 16)[::80])
    assert {"Time (s)", "Frequency (Hz)"} <= set(plot.texts)
    np.testing.assert_allclose(x, np.arange(25) / 100, atol=1e-4)
    np.testing.assert_allclose(y[::-1], np.fft.fftshift(np.fft.fftfreq(16, 1 / 8000)), atol=1)
    assert_shows(values[::-1].T, np.abs(np.fft.fftshift(spectra, -1)))


def test_single_elements_of_a_large_matrix_stay_visible(draw):
    matrix = np.zeros((1300, 2100), np.float32)
    places = [(0, 0), (333, 1777), (901, 12), (1299, 2099)]
    for k, place in enumerate(places):
        matrix[place] = (-1) ** k
    plot = draw(x=matrix, png=True)
    x, y, values = plot.cells()
    rows, columns = np.nonzero(np.abs(values) > 0.9)
    assert np.abs(np.c_[y[rows], x[columns]] - places).max() < 4
    assert np.sign(values[rows, columns]).tolist() == [1, -1, 1, -1]
    np.testing.assert_array_equal(plot.inside(plot.png), plot.images()[1])


def test_logarithmic_colours_skip_the_lowest_values_unless_told(draw):
    decibels = np.linspace(-60, 0, 400).reshape(20, 20)
    decibels[0, :3] = -300, -100, -np.inf
    power = 10 ** (decibels / 10)
    shown = draw("scale: db", x=power).cells(power.shape)[2]
    assert_shows(shown, np.maximum(decibels, np.quantile(decibels, 0.05)))
    shown = draw("scale: log, min: 1e-12, max: 0.1", x=power).cells(power.shape, log=True)[2]
    assert_shows(10 * np.log10(shown), np.clip(decibels, -120, -10))


def test_spans_place_the_first_and_last_elements(draw):
    matrix = random_array((3, 50))
    plot = draw("kind: heatmap, xspan: [90, -90], yspan: [1, 2], zlabel: Gain", x=matrix)
    x, y, values = plot.cells(matrix.shape)
    np.testing.assert_allclose(x, np.linspace(90, -90, 50), atol=0.01)
    np.testing.assert_allclose(y, [2, 1.5, 1], atol=0.001)
    assert_shows(values[::-1], matrix)
    assert "Gain" in plot.texts


def test_a_constant_matrix_shows_its_value(draw):
    assert draw(x=np.full((4, 4), 250)).cells((4, 4))[2] == pytest.approx(250, abs=0.5)
