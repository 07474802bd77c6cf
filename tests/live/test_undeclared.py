"""Plugins that do not declare how they stream, as those of the first release do not."""

import numpy as np
import pytest
from chunks import signal
from live import Running, pipe_of, run_in_pieces


@pytest.fixture(autouse=True)
def undeclared(clweave):
    clweave.env["CLWEAVE_PLUGIN_PATH"] = str(clweave.build / "lib/test_plugins/undeclared")


def slope(x):
    padded = np.pad(x, (3, 2), "edge")
    return padded[5:] - padded[:-5]


# The longer stream outgrows the length for which the stage is typed at first.
@pytest.mark.parametrize("length", [2, 3_000_001])
def test_a_split_rule_streams_with_both_ends_right(clweave, length):
    x = signal(length)
    (y,) = run_in_pieces(clweave, ["op: slope, id: y"], x, ["y"])
    assert np.array_equal(y, slope(x))


def test_a_split_rule_gives_results_before_the_end(clweave):
    x = signal(5000)
    stages = [pipe_of(), "op: slope", "op: write, path: '-', format: raw, live: true"]
    with Running(clweave, stages) as job:
        job.feed(x)
        assert np.array_equal(job.receive(4998), slope(x)[:4998])
        job.end()


def test_with_no_split_rule_the_stream_is_kept_or_a_live_job_refused(clweave):
    x, stages = signal(100), [pipe_of(), "op: slope_with_no_rule"]
    clweave("run", clweave.pipeline([*stages, "op: write, path: y.npy"]), stdin=x.tobytes())
    assert np.array_equal(np.load(clweave.folder / "y.npy"), slope(x))
    assert "the `stream` extension" in clweave.refusal([*stages, "op: print, live: true"])


def test_the_refusal_of_an_unknown_length_says_what_a_plugin_must_do(clweave):
    message = clweave.refusal([pipe_of(), "op: slope_with_no_flag", "op: print"])
    assert "CLW_OP_UNKNOWN_LENGTH" in message
    assert '"Streams" in docs/plugins.md' in message
