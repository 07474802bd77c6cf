"""A loop gives what the same steps give in NumPy."""

import json
import re

import numpy as np
import pytest
from chunks import same_bits
from compare import assert_same, random_array, relative_error
from loops import field, mixed, mixing, repeat, split_step, split_stepped, square

COUNT = ["op: map, in: [u, step], expr: x + y, id: v"]


@pytest.mark.parametrize("times", [0, 1, 2, 3, 1500])
def test_times_counts_the_steps_and_each_is_collected(clweave, times):
    x = square(6)
    outputs = ["loop.u", "loop.top", "loop.steps"]
    last, tops, steps = clweave.run([mixing(times, collect="[top]")], outputs, x=x)
    assert_same(last, mixed(times, x)[0])
    assert_same(tops, mixed(times, x)[1])
    assert_same(steps, np.int64(times))


def test_a_body_within_its_rows_runs_in_one_kernel_with_the_bits_of_many(each_shape):
    inputs = field((5, 64))
    got = each_shape.run([split_step(40)], **inputs)
    assert relative_error(got, split_stepped(40, **inputs)) < 40 * 1e-6
    assert each_shape.report["kernel_launches"] <= 4
    assert "runs the loop's steps inside the kernel" in each_shape("plan", "job.yaml").stdout
    # Collecting makes each step a launch of its own.
    apart = each_shape.run([split_step(40) + ", collect: [v]"], ["loop.u", "loop.v"], **inputs)
    assert each_shape.report["kernel_launches"] >= 40
    assert same_bits(apart[0], got) and same_bits(apart[1][-1], got)


@pytest.mark.parametrize(
    ("body", "step", "in_kernel"),
    [
        (
            ["op: map, in: [u, step], expr: (5 * x + y) % 1009"],
            lambda u, k: (5 * u + k) % 1009,
            True,
        ),
        (
            [
                "op: reduce, axis: -1, keepdims: true, id: s",
                "op: map, in: [u, s], expr: (x+y) % 99",
            ],
            lambda u, k: (u + u.sum(-1, keepdims=True)) % 99,
            True,
        ),
        (["op: slice, axis: 0, step: -1", "op: map, expr: x + i"], None, False),
        (
            ["op: reduce, axis: -1, id: s", "op: map, in: [u, s], expr: (x + y) % 99"],
            lambda u, k: (u + u.sum(-1)) % 99,
            False,
        ),
    ],
    ids=["points", "a row's sum", "rows reversed", "other rows' sums"],
)
def test_only_what_stays_within_its_rows_loops_inside_the_kernel(each_shape, body, step, in_kernel):
    want = x = square(150).astype(np.int64)
    for k in range(7):
        want = step(want, k) if step else want[::-1] + np.arange(x.size).reshape(x.shape)
    body = [*body[:-1], body[-1] + ", id: v"]
    assert_same(each_shape.run([repeat("{u: x}", 7, body, "{u: v}")], x=x), want)
    assert ("inside the kernel" in each_shape("plan", "job.yaml").stdout) == in_kernel


def test_a_next_value_may_be_any_array_that_the_body_sees(clweave):
    stages = ["op: map, in: [a, b], expr: x + y, id: sum"]
    loop = repeat("{a: x, b: y, c: x, d: x, e: y}", 9, stages, "{a: b, b: sum, c: sum, d: y, e: e}")
    x, y = np.arange(3), np.arange(3) + 5
    got = clweave.run([loop], [f"loop.{name}" for name in "abcde"], x=x, y=y)
    assert np.array_equal(got, [21 * x + 34 * y, 34 * x + 55 * y, 34 * x + 55 * y, y, y])


@pytest.mark.parametrize(("last", "times"), [(0, 10**12), (16, 10**12), (777, 10**12), (99, 50)])
def test_until_ends_the_loop_at_its_step_however_far_the_device_ran_ahead(clweave, last, times):
    body = [*COUNT, f"op: map, in: step, expr: x == {last}, id: done"]
    stages = [repeat("{u: x}", times, body, "{u: v}", until="done", collect="[v]")]
    stages += ["op: reduce, in: loop.v, axis: 0, id: total"]
    outputs = ["loop.u", "loop.v", "loop.steps", "total"]
    u, history, steps, total = clweave.run(stages, outputs, x=np.arange(4))
    want = np.arange(4) + np.arange(min(last + 1, times)).cumsum()[:, None]
    assert steps == len(want)
    assert all(map(np.array_equal, [u, history, total], [want[-1], want, want.sum(0)]))
    # The host looks at the test once for each chunk.
    assert clweave.report["chunks"] < 6 + steps / 12


def lookups(until):
    body = ["op: take, in: [x, step], id: entry", "op: map, in: [u, entry], expr: x + y, id: v"]
    body += [f"op: map, in: step, expr: x == {until}, id: done"]
    return ["op: constant, values: 0, dtype: int64, id: zero"] + [
        repeat("{u: zero}", 100, body, "{u: v}", until="done")
    ]


def test_a_step_fails_the_job_only_if_the_loop_reaches_it(clweave):
    assert clweave.run(lookups(until=9), x=np.arange(10)) == 45
    message = clweave.refusal([*lookups(until=10), "op: print"], "run", 1, x=np.arange(10))
    assert re.search(
        r"job.yaml:4:\d+: error: stage 3.1 \(take\).*out of range.*step 10 of", message
    )


def test_loops_nest_and_follow_one_another(clweave):
    inner_body = ["op: map, in: [w, outer], expr: 2 * x + y, id: z"]
    inner_body += ["op: map, in: [step, outer], expr: x >= y, id: done"]
    inner = repeat("{w: u}", 9, inner_body, "{w: z}", until="done", id="inner")
    stages = [repeat("{u: x}", 4, ["op: map, in: step, expr: x, id: outer", inner], "{u: inner}")]
    stages += [repeat("{u: loop}", 3, COUNT, "{u: v}", id="second")]
    stages += ["op: map, in: [second, loop, x], expr: x + y + z"]
    want = x = np.arange(5)
    for outer in range(4):
        for _ in range(outer + 1):
            want = 2 * want + outer
    assert_same(clweave.run(stages, x=x), 2 * want + 3 + x)


def test_lengths_may_be_unknown_before_a_loop_and_inside_it(clweave):
    body = ["op: map, expr: x % 3 == 0, id: m", "op: select, in: [u, m]", "op: reduce, id: s"]
    body += ["op: map, in: [u, s, step], expr: (x + y + z) % 101, id: v"]
    stages = ["op: read, path: '-', format: raw, dtype: int64, id: x"]
    stages += [repeat("{u: x}", 5, body, "{u: v}"), "op: write, path: u.npy"]
    want = x = np.arange(40)
    for step in range(5):
        want = (want + want[want % 3 == 0].sum() + step) % 101
    clweave("run", clweave.pipeline(stages), stdin=x.tobytes())
    assert_same(np.load(clweave.folder / "u.npy"), want)


def test_what_does_not_depend_on_the_step_runs_once(clweave):
    """That includes the spectrum of the taps, which `convolve` computes in a stage of its own."""
    x, taps = random_array(300), random_array(40, seed=1)
    body = ["op: cumsum, in: taps", "op: map, expr: x / 200, id: kernel"]
    body += ["op: convolve, in: [u, kernel], mode: same, id: v"]
    got = clweave.run([repeat("{u: x}", 6, body, "{u: v}")], x=x, taps=taps)
    want = x
    for _ in range(6):
        want = np.convolve(want, taps.astype(float).cumsum() / 200, "same")
    assert relative_error(got, want) < 1e-5
    groups = clweave.report["groups"]
    assert sorted(group["launches"] for group in groups)[-2:] == [1, 6]
    assert clweave.report["bytes_to_device"] == x.nbytes + taps.nbytes
    assert clweave.report["bytes_from_device"] == x.nbytes


@pytest.mark.parametrize("loop", [mixing, split_step])
def test_ten_steps_and_ten_thousand_take_the_same_programs_and_memory(clweave, loop):
    inputs = field((5, 64)) if loop is split_step else {"x": square(6)}
    reports = []
    for times in (10, 10_000):
        clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / f"cache{times}")
        clweave.run([loop(times)], **inputs)
        reports.append([clweave.report[key] for key in ("programs_built", "peak_device_bytes")])
    assert reports[0] == reports[1] and reports[0][0] > 0


def test_the_tools_know_of_loops(clweave):
    body = ["op: map, in: [u, x], expr: (x + y / x) / 2, id: v"]
    body += ["op: map, in: [u, v], expr: abs(x - y)", "op: reduce, fn: max, id: change"]
    body += ["op: map, expr: x < 1e-3, id: done"]
    x = np.float32([2, 9, 100])
    flags = ["--verify", "--profile", "--repeat", 2, "--trace", "trace.json"]
    got = clweave.run([repeat("{u: x}", 50, body, "{u: v}", until="done")], flags=flags, x=x)
    assert relative_error(got, np.sqrt(x)) < 1e-6
    assert "verify: stage 3 (write): the relative error is" in clweave.stderr
    assert re.search(r"%  .*reduce.* at each step", clweave.stderr)
    assert [2] in [group["stages"] for group in clweave.report["groups"]]
    events = json.loads((clweave.folder / "trace.json").read_text())["traceEvents"]
    assert "stage 2 (repeat)" in [event["name"] for event in events]
    text = clweave("plan", "job.yaml").stdout
    assert re.search(r"Loop of stage 2 \(repeat\): at most 50 steps.*stages? [^)]*2\.3", text, re.S)
    assert "2.3 reduce" in clweave("plan", "job.yaml", "--dot").stdout


def test_verify_sees_the_error_that_steps_pile_up(clweave):
    chaos = repeat("{u: x}", 60, ["op: map, expr: 3.9 * x * (1 - x), id: v"], "{u: v}")
    job = clweave.pipeline([chaos, "op: print"], x=np.float32([0.3, 0.6]))
    assert "--verify failed" in clweave("run", job, "--verify", status=1).stderr
