"""What `check` and `plan` say of streams, and which live jobs they refuse."""

import pytest
from live import pipe_of

RADIO = pipe_of(more=", rate: 8000")
LIVE = "op: print, live: true"


def test_check_names_the_stages_that_stream_with_the_runs_units(clweave):
    stages = [RADIO, "op: slice, start: 80", "op: reshape, shape: [-1, 64]", "op: rfft", LIVE]
    text = clweave("check", clweave.pipeline(stages)).stdout
    assert "Stages that stream: 1, 2, 3, 4, 5" in text
    assert "Hz" in text
    assert "cycles/sample" not in text


def test_check_says_why_a_stream_is_kept(clweave):
    job = clweave.pipeline([RADIO, "op: slice, start: -5", "op: print"])
    assert (
        "for stage 2 (slice), since it counts from the stream's end" in clweave("check", job).stdout
    )


def test_plan_gives_the_block_and_the_delay(clweave):
    job = clweave.pipeline([RADIO, "op: frame, size: 81, hop: 16", "op: rfft", LIVE])
    text = clweave("plan", job).stdout
    assert "Stream through stages 2, 3: blocks of up to" in text
    assert "a delay of up to 80 rows (10 ms)" in text


@pytest.mark.parametrize(
    ("stages", "reason"),
    [
        (["op: slice, step: -1"], "stage 2 (slice): cannot be part of a live job, since it counts"),
        (["op: map, expr: x / n0"], "uses the stream's length"),
        (
            ["op: reshape, shape: [2, -1]", "op: transpose"],
            "the -1 must stay where the stream's axis is",
        ),
        (["op: concat, in: [x, x]"], "puts one stream after the end of another"),
        (["op: reduce"], "stage 3 (print): is live, and its input does not grow with the stream"),
        (["op: reduce, id: s", "op: map, in: [x, s], expr: x / y"], "once the stream has ended"),
        (["op: slice, step: 2, id: s", "op: map, in: [x, s], expr: x / y"], "at different rates"),
        (["op: slice, stop: 1, id: s", "op: map, in: [x, s], expr: x / y"], "that a slice ends"),
    ],
)
def test_a_live_job_that_cannot_stream_is_refused(clweave, stages, reason):
    assert reason in clweave.refusal([RADIO, *stages, LIVE])


@pytest.mark.parametrize("flags", [["--checkpoint", "saved"], ["--verify"], ["--latency", "5"]])
def test_flags_that_do_not_suit_a_live_job_are_refused(clweave, flags):
    done = clweave("run", clweave.pipeline([RADIO, LIVE]), *flags, status=2)
    assert ("latency" if "5" in flags else "a live job cannot") in done.stderr
