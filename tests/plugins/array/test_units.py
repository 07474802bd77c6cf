"""The units that axes carry, and the operation that sets them."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("stages", "samples", "rate"),
    [
        (["op: slice, start: 2, step: 3", "op: pad, before: 1"], np.arange(-1, 24, 3), 100 / 3),
        (["op: slice, start: 4", "op: frame, size: 8, hop: 4"], np.arange(8), 100),
        (
            ["op: frame, size: 8, hop: 4", "op: slice, axis: 0, step: 2", "op: reduce, axis: -1"],
            [0, 8, 16],
            100,
        ),
        (["op: reshape, shape: [4, 6]", "op: transpose"], [0, 6, 12, 18], 100),
        (
            ["op: slice, start: 4", "op: frame, size: 8, hop: 4", "op: overlap_add, hop: 4"],
            np.arange(4, 24),
            100,
        ),
        (["op: slice, start: 20", "op: units, rate: 50"], np.arange(40, 48, 2), 50),
        (["op: frame, size: 8", "op: reduce, axis: -1", "op: units, rate: 50"], [0, 2, 4], 50),
        (["op: units, start: -0.12"], np.arange(-12, 12), 100),
        (["op: units, origin: 12"], np.arange(-12, 12), 100),
        (
            ["op: reshape, shape: [4, 6]", "op: units, axis: 0, rate: 2", "op: transpose"],
            [0, 50, 100, 150],
            100,
        ),
    ],
)
def test_time_axes_follow_the_samples(clweave, stages, samples, rate):
    np.save(clweave.folder / "signal.npy", np.zeros(24))
    read = "op: read, path: signal.npy, rate: 100"
    got = clweave.run([read, *stages, "op: map, expr: 'x + complex(coord, rate)'"])
    want = np.broadcast_to(np.divide(samples, 100), got.shape)
    np.testing.assert_allclose(got.real, want, rtol=0, atol=1e-15)
    np.testing.assert_allclose(got.imag, rate, rtol=1e-15)


def test_units_give_a_plain_array_a_rate_and_scale_a_spectrum(clweave):
    hertz, speed = clweave.run(
        [
            "op: units, rate: 360",
            "op: fft, id: spectrum",
            "op: map, expr: coord, id: hertz",
            "op: units, in: spectrum, unit: m/s, step: 0.5",
            "op: map, expr: coord, id: speed",
        ],
        ["hertz", "speed"],
        x=np.zeros(8),
    )
    np.testing.assert_allclose(hertz, np.fft.fftfreq(8, 1 / 360), rtol=1e-15)
    np.testing.assert_allclose(speed, np.fft.fftfreq(8) * 4, rtol=1e-15)
    assert "step 0.5 m/s" in clweave("check", "job.yaml").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("rate: 8, unit: m", "remove 'unit'"),
        ("start: 0, origin: 0", "remove one"),
        ("step: 0", "the step is 0"),
        ("start: nan", "must be finite"),
        ("unit: metres per second", "use its symbol"),
    ],
)
def test_bad_units_are_refused(clweave, options, message):
    assert message in clweave.refusal([f"op: units, {options}"], x=np.ones(10))


@pytest.mark.parametrize("join", ["map, expr: x + y", "concat", "stack"])
def test_joining_signals_of_two_rates_draws_a_warning(clweave, join):
    def warnings(rate):
        stages = ["op: units, rate: 100, id: a", f"op: units, rate: {rate}, id: b"]
        job = clweave.pipeline([*stages, f"op: {join}, in: [a, b]", "op: print"], x=np.ones(4))
        return clweave("check", job).stderr

    assert "100 and 80 samples a second" in warnings(80)
    assert warnings(100) == ""
