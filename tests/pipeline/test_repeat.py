"""How a loop is written: its ports, its names, and its misuses."""

import re

import pytest
from pipeline_text import RAMP, assert_refused, shapes, stages, submit

DOUBLE = "[{op: map, expr: 2 * x, id: v}]"


def loop(body=DOUBLE, carried="{u: ramp}", rest="next: {u: v}", times=3):
    return f"{{op: repeat, id: r, in: {carried}, times: {times}, stages: {body}, {rest}}}"


def listed(clweave, text, *flags):
    """The lines of `check`, with single spaces after the indent."""
    lines = submit(clweave, text, *flags).stdout.splitlines()[:-1]
    return [re.sub(r"(?<=\S) +", " ", line) for line in lines]


def test_check_lists_bodies_in_written_order(clweave):
    text = """
stages:
  - {op: generate, shape: 4, expr: i, id: ramp}
  - op: repeat
    id: outer
    in: {u: ramp}
    times: 5
    until: done
    stages:
      - {op: reduce, id: total}
      - {op: generate, shape: 4, expr: 1, id: ones}
      - op: repeat
        id: inner
        in: {w: u}
        times: 2
        stages:
          - {op: map, in: [w, ones, total], expr: x + y * z, id: v}
        next: {w: v}
      - {op: map, in: total, expr: x > 9, id: done}
    next: {u: inner.w}
    collect: [total]
  - {op: print}
"""
    assert listed(clweave, text) == [
        "   1 generate (ramp) float32[4]",
        "   2 repeat (outer) float32[4], float32[?], int64[]",
        "      2.1 reduce (total) float32[]",
        "      2.2 generate (ones) float32[4]",
        "      2.3 repeat (inner) float32[4], int64[]",
        "        2.3.1 map (v) float32[4]",
        "      2.4 map (done) bool[]",
        "   3 print",
    ]


def test_the_ports_are_the_carried_names_the_collected_ids_and_steps(clweave):
    rest = "next: {b: b, a: v}, collect: {v: v, history: b, step: step}"
    ports = ["r", "r.a", "r.b", "r.v", "r.history", "r.step", "r.steps"]
    text = stages(
        RAMP,
        "{op: generate, shape: 6, expr: i, id: long}",
        loop(carried="{a: ramp, b: long}", rest=rest),
        "{op: map, expr: x}",
        *(f"{{op: map, in: {port}, expr: x}}" for port in ports),
    )
    assert shapes(clweave, text)[-8:] == ["[4]"] * 3 + ["[6]", "[3, 4]", "[3, 6]", "[3]", "[]"]


def test_inner_names_hide_outer_ones_until_the_loop_ends(clweave):
    body = ", ".join(
        ["{op: map, in: v, expr: x}", "{op: map, in: u, expr: x, id: v}"]
        + [f"{{op: map, in: {name}, expr: x}}" for name in ("v", "step")]
    )
    outer = {"u": 5, "v": 6, "step": 7}
    text = stages(
        RAMP,
        *(f"{{op: generate, shape: {n}, expr: i, id: {name}}}" for name, n in outer.items()),
        loop(f"[{body}]"),
        *(f"{{op: map, in: {name}, expr: x}}" for name in outer),
    )
    assert shapes(clweave, text)[-7:] == ["[6]", "[4]", "[4]", "[]", "[5]", "[6]", "[7]"]


def test_times_takes_parameters_and_measures(clweave):
    text = "params: {k: 1 + 2}\n" + stages(
        RAMP, loop(rest="next: {u: v}, collect: v", times="$k * n")
    )
    assert "[12, 4]" in shapes(clweave, text)
    assert "[0, 4]" in shapes(clweave, text, "--set", "k=0")


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        (loop(carried="{u: ramp, w: ramp}", rest="next: »{u: v}"), "'next' lacks 'w'"),
        (loop(rest="next: {u: v, »w: v}"), "'w' is not among the carried names"),
        (loop(rest="next: {u: »vv}"), "no earlier stage gives 'vv'; did you mean 'v'?"),
        (loop(rest="next: »v"), "'next' maps each carried name"),
        (loop(rest="until: v").replace("repeat", "»repeat"), "needs the option 'next'"),
        (loop(rest="next: {u: v}, »untill: v"), "did you mean 'until'?"),
        (loop(rest="next: {u: v}, until: »v"), "takes a scalar bool"),
        (loop(rest="next: {u: v}, collect: [v, »v]"), "already has the port 'v'"),
        (loop(rest="next: {u: v}, collect: [»u]"), "already has the port 'u'"),
        (loop(rest="next: {u: v}, collect: {»steps: v}"), "its count of steps"),
        (loop(carried="{»steps: ramp}"), "'steps' is the loop's own"),
        (loop(carried="{»step: ramp}"), "'step' is the loop's own"),
        (loop(carried="»ramp"), "needs its carried arrays"),
        (loop(carried="»{}"), "needs its carried arrays"),
        (loop(times="»-1"), "'times' must be at least 0"),
        (loop(times="»1.5"), "must be an integer"),
        (loop("»[]"), "a loop needs 'stages'"),
        (loop("[{op: reduce, id: v}]", rest="next: »{u: v}"), "keeps its shape and dtype"),
        (loop("[{op: »print, id: v}]"), "stage 2.1 (print): a sink cannot be inside a loop"),
        (loop("[{op: map, expr: x, id: »u}]"), "already used for a carried array"),
        (loop("[{op: map, expr: x, id: »step}]"), "already used for the loop's counter"),
        (loop("[{op: fft, in: »v}, {op: fft, id: v}]"), "'v' comes from stage 2.2"),
        (loop("[{op: fft, in: »r}]"), "'r' comes from stage 2;"),
        (loop("[»{expr: x}]"), "stage 2.1 has no 'op'"),
        (loop() + "\n  - {op: print, in: »v}", "'v' is inside the loop of stage 2"),
        (loop() + "\n  - {op: print, in: »step}", "no earlier stage gives 'step'"),
    ],
)
def test_a_misuse_is_located(clweave, stage, words):
    assert_refused(clweave, stages(RAMP, stage), words)


def test_a_sink_cannot_enter_a_loop_through_a_definition(clweave):
    text = "define: {show: {stages: [{op: »print}]}}\n" + stages(RAMP, loop("[{op: show, id: v}]"))
    assert_refused(clweave, text, "stage 2.1.1 (print): a sink cannot be inside a loop")
