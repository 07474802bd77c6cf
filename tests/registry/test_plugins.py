"""Plugins from outside: finding them, refusing them, and surviving their faults."""

import json
import shutil

import numpy as np
import pytest
from compare import assert_same, random_array
from pipeline_text import RAMP, shapes, stages


def folder_of(clweave, name):
    return clweave.build / "lib" / "test_plugins" / name


def use(clweave, *names):
    clweave.env["CLWEAVE_PLUGIN_PATH"] = ":".join(str(folder_of(clweave, name)) for name in names)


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


def test_plugins_are_found_by_flag_or_by_the_pipeline_and_loaded_once(clweave):
    folder, text = folder_of(clweave, "plain"), stages(RAMP, "{op: plain}")
    assert "unknown operation 'plain'" in clweave("ops", "plain", status=2).stderr
    assert shapes(clweave, text, "--plugin-path", folder) == ["[4]", "[4]"]
    assert shapes(clweave, f"plugin_paths: ['{folder}']\n{text}") == ["[4]", "[4]"]
    use(clweave, "plain")
    assert clweave("ops", "plain", "--plugin-path", folder).stderr == ""


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("future", "future.so was not loaded: it was built for plugin ABI 1000"),
        ("orphan", "orphan.so was not loaded: libabsent.so: cannot open shared object file"),
        ("absent", "libabsent.so was not loaded: it is no clweave plugin"),
        ("nowhere", "cannot read the plugin folder"),
    ],
)
def test_a_plugin_that_cannot_load_is_named_and_the_others_load(clweave, name, reason):
    use(clweave, name, "plain")
    done = clweave("ops", "--json")
    names = {operation["name"] for operation in json.loads(done.stdout)}
    assert reason in done.stderr
    assert {"read", "plain"} <= names
    assert name not in names


def test_a_damaged_plugin_and_a_second_definition_are_skipped(clweave):
    use(clweave, "plain")
    shutil.copy(folder_of(clweave, "plain") / "plain.so", clweave.folder / "copy.so")
    (clweave.folder / "damaged.so").write_text("not a library")
    warnings = clweave("ops", "plain", "--plugin-path", ".").stderr
    assert "copy.so was not loaded: its operation 'plain' is already defined by" in warnings
    assert "damaged.so was not loaded" in warnings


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
