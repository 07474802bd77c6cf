"""Plugins from outside: using them, and surviving their faults."""

import json

import numpy as np
import pytest
from compare import assert_same, random_array
from outside_plugins import folder_of, use


def test_a_six_line_plugin_and_a_c_plugin_fuse_with_built_in_stages(clweave):
    use(clweave, "softclip", "plain")
    x = random_array(100)
    got = clweave.run(["op: map, expr: x * 3", "op: softclip, level: 1 / 4", "op: plain"], x=x)
    np.testing.assert_allclose(got, 1 - np.tanh(12 * x.astype(float)) / 4, rtol=1e-6)
    assert clweave.report["kernel_launches"] == 1


def test_a_plugins_description_is_enforced_and_listed(clweave):
    use(clweave, "softclip")
    assert "must be positive, not 0" in clweave.refusal(["op: softclip, level: 0"], x=np.ones(1))
    assert "one of float32, float64" in clweave.refusal(["op: softclip"], x=np.arange(1))
    (listed,) = json.loads(clweave("ops", "softclip", "--json").stdout)
    assert [(option["name"], option["default"]) for option in listed["options"]] == [("level", 1)]


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("thrower, when: infer", "(thrower): thrown in infer"),
        ("thrower, when: prepare", "(thrower): thrown in prepare"),
        ("thrower, when: enqueue", "(thrower): the plugin threw an unknown exception"),
        ("idle", "(idle): "),
    ],
)
def test_a_faulty_callback_fails_the_run_at_its_stage(clweave, stage, words):
    use(clweave, "awkward")
    message = clweave.refusal([f"op: {stage}", "op: print"], "run", 1, x=np.ones(2))
    assert message.startswith(f"job.yaml:3:10: error: stage 2 {words}")
    if "thrower" in stage:
        assert f"(in {folder_of(clweave, 'awkward')}/awkward.so)" in message


def test_a_kernel_fails_the_run_with_the_message_of_its_code(clweave):
    use(clweave, "awkward")
    job = ["op: take, in: [x, at]", "op: digits", "op: print"]
    x = np.array([3, -1, 10])
    assert_same(clweave.run(job, x=x, at=np.array([0, 0])), x[[0, 0]])
    for index, words in (
        (1, "(digits): below 0"),
        (2, "(digits): above 9"),
        (3, "(take): an index"),
    ):
        assert words in clweave.refusal(job, "run", 1, x=x, at=np.array([0, index]))


def test_a_failed_build_gives_the_errors_name_the_stage_and_the_whole_log(clweave):
    use(clweave, "awkward")
    job = ["op: map, expr: x + 1", "op: misspelt", "op: map, expr: -x", "op: print"]
    message = clweave.refusal(job, "run", 1, x=np.ones(2))
    message = message[message.index("job.yaml:4:10: error: stage 3 (misspelt): ") :]
    for words in ("CL_BUILD_PROGRAM_FAILURE", "first_mistake", "second_mistake"):
        assert words in message


def test_a_kernel_that_does_not_fit_is_planned_again_under_lower_limits(clweave):
    use(clweave, "awkward")
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "local=16KiB"
    (planned,) = clweave.run(["op: greedy, extra: 1024"])
    assert 8192 <= planned <= 16384 - 1024


def test_ports_pick_among_outputs_and_the_first_is_the_default(clweave):
    use(clweave, "awkward")
    x = np.arange(5)
    outputs = ["next", "pair", "pair.below", "pair.above"]
    got = clweave.run(["op: neighbours, id: pair", "op: print, id: next"], outputs, x=x)
    assert_same(np.array(got), [x - 1, x - 1, x - 1, x + 1])
