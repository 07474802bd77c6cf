"""`rate`, `n`, `n0`, ... in numeric options and in arguments."""

import numpy as np
import pytest
from pipeline_text import RAMP, assert_refused, shapes, stages, submit

SIGNAL = ["{op: generate, shape: [3, 800], expr: i}", "{op: units, rate: 8000}"]
TAIL = """define:
  tail:
    params: {size: n // 2}
    stages: [{op: slice, stop: 10}, {op: pad, after: $size}, {op: pad, after: n}]
"""


@pytest.mark.parametrize(
    ("stage", "shape"),
    [
        ("{op: frame, size: 2 * round(0.0125 * rate)}", "[3, 4, 200]"),
        ("{op: frame, size: rate // 100, hop: n / 2}", "[3, 2, 80]"),
        ("{op: reshape, shape: [n1 / 4, n0 * 4]}", "[200, 12]"),
        ("{op: slice, stop: $half}", "[3, 400]"),
    ],
)
def test_options_measure_the_first_input(clweave, stage, shape):
    assert shapes(clweave, "params: {half: n / 2}\n" + stages(*SIGNAL, stage))[-1] == shape


def test_an_argument_measures_the_input_at_the_place_of_use(clweave):
    assert shapes(clweave, TAIL + stages(*SIGNAL, "{op: tail}"))[-1] == "[3, 820]"
    assert shapes(clweave, TAIL + stages(*SIGNAL, "{op: tail, size: n0}"))[-1] == "[3, 26]"
    outer = "  outer: {params: {k: 0}, stages: [{op: slice, stop: 50}, {op: tail, size: $k + n}]}\n"
    text = TAIL + outer + stages(*SIGNAL, "{op: outer, k: n}")
    assert shapes(clweave, text)[-1] == f"[3, {2 * (10 + 800 + 50)}]"


def test_text_and_expressions_pass_as_they_are(clweave):
    text = """define:
  d:
    params: {gain: {}, f: {}, name: {}}
    stages:
      - {op: slice, stop: 2}
      - {op: map, expr: ($f) * $gain}
      - {op: write, path: $name.npy}
"""
    submit(
        clweave, text + stages(RAMP, "{op: d, gain: 1 / n0, f: x + n0, name: rate}"), command="run"
    )
    np.testing.assert_array_equal(np.load(clweave.folder / "rate.npy"), (np.arange(2) + 2) / 4)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["{op: frame, size: 2 * »rate}"], "give `read` a `rate`, or add {op: units"),
        (["{op: tail, size: 2 * »rate}"], "give `read` a `rate`"),
        (["{op: frame, size: »n1}"], "float32[4] has none past n0"),
        (["{op: reduce}", "{op: pad, after: »n}"], "float32[] has none"),
        (["{op: generate, shape: »n, expr: 0}"], "a parameter is written $n"),
        (
            [
                "{op: map, expr: x > 1, id: m}",
                "{op: select, in: [ramp, m]}",
                "{op: pad, after: »n}",
            ],
            "unknown until the run; write a number",
        ),
    ],
)
def test_a_missing_measure_is_located(clweave, lines, words):
    assert_refused(clweave, TAIL + stages(RAMP, *lines), words)
