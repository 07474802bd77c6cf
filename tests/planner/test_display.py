"""What `plan`, `--dot` and `--profile` tell the user, and `--no-fuse`."""

import re

import numpy as np
import pytest
from compare import assert_same, random_array
from plans import plan, ramp

SPECTRUM = [
    ramp((10**6,)),
    "op: frame, size: 256, hop: 128",
    "op: window",
    "op: rfft",
    "op: map, expr: abs2(x)",
    "op: reduce, fn: mean, axis: -2",
]


def test_a_unit_that_is_not_on_the_last_axis_is_shown_with_its_axis(clweave):
    (clweave.folder / "x.csv").write_text("1,2\n3,4\n5,6\n")
    job = clweave.pipeline(["op: read, path: x.csv, rate: 4", "op: print"])
    assert "float64[3, 2], step 0.25 s on axis 0" in clweave("check", job).stdout


def test_groups_are_shown_by_the_users_own_stages(each_shape):
    planned = plan(each_shape, SPECTRUM)
    assert planned.titles == ["generate, frame, window, rfft, map, reduce", "reduce"]
    assert [group.stages for group in planned.groups] == [[1, 2, 3, 4, 5, 6], [6]]
    assert planned.reasons == [
        "stage 6 (reduce) goes on in another kernel",
        "stage 7 (write) runs on the host",
    ]


@pytest.mark.parametrize(
    ("stages", "reason"),
    [
        (["op: frame, size: 4"], "stage 3 (frame) gathers from it"),
        (["op: cumsum"], "stage 3 (cumsum) needs a kernel of its own"),
        (["op: fft, axes: 0"], "stage 3 (fft) does not work along rows that fit on chip"),
        (["op: reshape, shape: [16, 8]", "op: fft"], "stage 4 (fft) does not work on the rows of"),
        (["op: transpose", "op: fft"], "stage 3 (transpose) does not leave it in rows on chip"),
        (["op: slice, stop: 0"], "stage 3 (slice) has an empty input or result"),
        (
            ["op: generate, shape: [2, 1, 1], expr: i, id: b", "op: map, in: [a, b], expr: x + y"],
            "stage 4 (map) broadcasts it",
        ),
        (
            ["op: ifft, in: x, id: b", "op: map, in: [a, b], expr: x + y"],
            "stage 4 (map) is in the kernel of its other input",
        ),
        (
            ["op: slice, step: -1, id: b", "op: map, in: [a, b], expr: x + y"],
            "stage 3 (slice) reorders it, and is not its only reader",
        ),
        (
            ["op: constant, values: [1], dtype: int32, id: b", "op: take, in: [a, b]"],
            "stage 4 (take) can fail",
        ),
    ],
)
def test_each_boundary_has_its_reason(clweave, stages, reason):
    planned = plan(clweave, [ramp((8, 16)), "op: fft, id: a", *stages])
    assert planned.reasons[0].startswith(reason)


def test_dot_draws_a_cluster_for_each_step_and_an_edge_for_each_input(clweave):
    text = plan(clweave, SPECTRUM, "--dot").text
    labels = dict(re.findall(r'(\w+) \[label="(\d+) ', text))
    edges = [(labels[a], labels[b]) for a, b in re.findall(r"(\w+) -> (\w+);", text)]
    assert text.startswith("digraph")
    assert text.count("subgraph cluster") == 3
    # The reduction expands into four nodes.
    assert ["".join(edge) for edge in edges] == ["12", "23", "34", "45", "56", *["66"] * 3, "67"]


def test_no_fuse_gives_each_stage_its_own_kernel(each_shape):
    planned = plan(each_shape, SPECTRUM, "--no-fuse")
    assert planned.titles == ["generate", "frame", "window", "rfft", "map", "reduce", "reduce"]
    assert set(planned.reasons[:-1]) == {"fusion is off"}


@pytest.mark.parametrize(
    ("flags", "groups"), [([], ["map, map"]), (["--no-fuse"], ["map", "map"])], ids=str
)
def test_profile_gives_each_groups_time_data_and_share_of_the_bandwidth(clweave, flags, groups):
    x = random_array(2**20)
    got = clweave.run(["op: map, expr: x + 1"] * 2, flags=["--profile", *flags], x=x)
    assert_same(got, x + np.float32(1) + np.float32(1))
    assert clweave.report["kernel_launches"] == len(groups)
    copy_rate = float(re.search(r"a copy moves ([\d.]+) GB/s", clweave.stderr)[1])
    rows = re.findall(r"([\d.]+) +1 +8 MiB +([\d.]+) +(\d+)%  (.*)", clweave.stderr)
    assert [row[3] for row in rows] == groups
    for ms, rate, share in (map(float, row[:3]) for row in rows):
        # Each figure is rounded to its last printed digit.
        assert (ms - 5e-4) * (rate - 0.05) <= 2 * x.nbytes / 1e6 <= (ms + 5e-4) * (rate + 0.05)
        assert (share - 0.5) * (copy_rate - 0.05) <= 100 * (rate + 0.05)
        assert (share + 0.5) * (copy_rate + 0.05) >= 100 * (rate - 0.05)
