"""The sorts, quantiles and rank filters on streams, on new lengths, and under Oclgrind."""

import shutil

import numpy as np
import pytest
from chunks import long_test
from compare import assert_same, random_array
from live import pipe_of, run_in_pieces
from scipy import ndimage, signal

EVERY_KIND = [
    "op: sort",
    "op: argsort",
    "op: reduce, fn: median",
    "op: quantile, q: [0.1, 0.9]",
    "op: quantile, q: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]",
    "op: histogram, range: [0, 1]",
    "op: argwhere",
    "op: medfilt, size: 15",
    "op: medfilt, size: 201",
    "op: maximum_filter, size: 50",
    "op: find_peaks, height: 0, distance: 5, prominence: 1",
]


def test_filters_and_counts_follow_a_stream(clweave):
    x = random_array(20_000).round(1)
    stages = [
        "op: medfilt, in: x, size: 5, id: medians",
        "op: maximum_filter, in: x, size: 20, id: maxima",
        "op: find_peaks, in: x, height: 0.5, id: peaks",
        "op: argwhere, in: x, id: places",
        "op: histogram, in: x, range: [-2, 2], id: counts",
    ]
    want = {
        "medians": signal.medfilt(x, 5),
        "maxima": ndimage.maximum_filter(x, 20),
        "peaks": signal.find_peaks(x, 0.5)[0],
        "places": np.argwhere(x),
        "counts": np.histogram(x, range=(-2, 2))[0],
    }
    results = run_in_pieces(clweave, stages, x, [*want][:-1], totals=["counts"])
    for got, answer in zip(results, want.values(), strict=True):
        assert_same(got, answer)


@long_test
def test_the_rows_of_a_stream_are_ordered_as_they_arrive(clweave):
    x = random_array((700, 9))
    stages = [
        "op: sort, in: x, id: sorted",
        "op: reduce, in: x, fn: median, axis: 1, id: medians",
        "op: medfilt, in: x, size: [5, 3], id: filtered",
        "op: maximum_filter, in: x, size: [4, 1], mode: mirror, id: maxima",
        "op: argwhere, in: x, id: places",
    ]
    want = {
        "sorted": np.sort(x),
        "medians": np.median(x, 1),
        "filtered": signal.medfilt(x, [5, 3]),
        "maxima": ndimage.maximum_filter(x, [4, 1], mode="mirror"),
        "places": np.argwhere(x),
    }
    for got, answer in zip(run_in_pieces(clweave, stages, x, want), want.values(), strict=True):
        assert_same(got, answer)


@pytest.mark.parametrize(
    ("stage", "reason"),
    [
        ("op: sort", "needs all of axis 0 at once"),
        ("op: argsort", "needs all of axis 0 at once"),
        ("op: quantile, q: [0.5]", "needs all of axis 0 at once"),
        ("op: histogram", "give a `range`"),
        ("op: maximum_filter, size: 3, mode: wrap", "use another mode"),
        ("op: find_peaks, distance: 9", "use `height` alone"),
    ],
)
def test_what_cannot_stream_is_refused_with_the_reason(clweave, stage, reason):
    assert reason in clweave.refusal([pipe_of(), stage, "op: print, live: true"])


@pytest.mark.parametrize("stage", EVERY_KIND)
def test_a_new_length_needs_no_new_program(each_shape, stage):
    texts = []
    for length in (300_007, 310_001):
        folder = each_shape.folder / str(length)
        job = each_shape.pipeline([stage, "op: write, path: y.npy"], x=np.ones(length, "float32"))
        each_shape("plan", job, "--kernels", folder)
        texts.append({path.read_text() for path in folder.iterdir()})
    assert texts[0]
    assert texts[0] == texts[1]


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
@long_test
@pytest.mark.parametrize(
    ("stage", "shape", "answer"),
    [
        ("op: sort", (3, 50), np.sort),
        ("op: argsort", (2500,), lambda x: np.argsort(x, kind="stable")),
        ("op: reduce, fn: median, axis: -1", (3, 701), lambda x: np.median(x, -1)),
        ("op: reduce, fn: median", (33_000,), np.median),
        ("op: histogram, range: [-2, 2]", (3000,), lambda x: np.histogram(x, range=(-2, 2))[0]),
        ("op: medfilt, size: [3, 3]", (5, 40), lambda x: signal.medfilt(x, 3)),
        ("op: medfilt, size: 131", (70,), lambda x: ndimage.median_filter(x, 131, mode="constant")),
        ("op: maximum_filter, size: 30", (1200,), lambda x: ndimage.maximum_filter(x, 30)),
        ("op: find_peaks, distance: 9", (900,), lambda x: signal.find_peaks(x, distance=9)[0]),
    ],
)
def test_no_races_and_nothing_out_of_bounds(gpu_shaped, stage, shape, answer):
    x = random_array(shape)
    got = gpu_shaped.run([stage], flags=["--quiet"], prefix=["oclgrind", "--data-races"], x=x)
    assert gpu_shaped.stderr == ""
    assert_same(got, answer(x))
