"""YAML files as plugins, and who wins when a user and a built-in have one name."""

import json
import os
import shutil

import numpy as np
import pytest
from outside_plugins import use
from pipeline_text import RAMP, assert_refused, shapes, stages, submit

# The operations of release 0.1.0. Each that comes later must let a user's take its name.
FIRST_RELEASE = """cast check concat constant cumsum frame generate map overlap_add pad random
reduce reshape select slice stack take transpose units window convolve fft fftshift ifft ifftshift
irfft rfft print read write matmul kernel plot factorial primes wilson_quotient wprime"""


def lengthening(name, by=1):
    return f"define:\n  {name}: {{stages: [{{op: pad, after: {by}}}]}}\n"


@pytest.fixture
def folder(clweave):
    """The user's own plugin folder."""
    path = clweave.folder / "user_data" / "clweave" / "plugins"
    path.mkdir(parents=True)
    return path


def test_a_file_with_define_is_a_plugin_and_others_are_ignored(clweave, folder):
    (folder / "private").mkdir()
    (folder / "private" / "parts.yaml").write_text(lengthening("part", 3))
    (folder / "mine.yaml").write_text("""import: private/parts.yaml
define:
  longer:
    description: Adds zeros.
    inputs: [signal]
    params: {k: {default: 2, help: How many}, unused: {}}
    stages: [{op: pad, after: $k}, {op: part}]
""")
    (folder / "job.yaml").write_text("# define nothing\n" + stages(RAMP))
    (folder / "broken.yaml").write_text("defines: {a: [\n")
    (folder / "binary.yaml").write_bytes(b"\0define\xff")
    (folder / "folder.yaml").mkdir()
    os.mkfifo(folder / "pipe.yaml")
    done = clweave("ops", "longer", "--json", prefix=["timeout", "60"])
    (listed,) = json.loads(done.stdout)
    assert (done.stderr, listed["plugin"], listed["help"]) == ("", "mine", "Adds zeros.")
    assert [port["name"] for port in listed["inputs"]] == ["signal"]
    options = [(o["name"], o["default"], o["required"], o["help"]) for o in listed["options"]]
    assert options == [("k", 2, False, "How many"), ("unused", None, True, "")]
    assert '"const": "longer"' in clweave("schema").stdout
    assert shapes(clweave, stages(RAMP, "{op: longer, unused: 0}"))[-1] == "[9]"
    assert_refused(clweave, stages(RAMP, "{op: »part}"), "unknown operation")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("define: {a: [\n", "b.yaml was not loaded"),
        ("define: {a: {stage: []}}", "did you mean 'stages'?"),
        (lengthening("fft"), "already defined by"),
        (lengthening("first"), "already defined by"),
    ],
)
def test_a_bad_file_gets_a_warning_and_the_rest_load(clweave, folder, text, words):
    (folder / "a.yaml").write_text(lengthening("first"))
    (folder / "b.yaml").write_text(text)
    (folder / "c.yaml").write_text(lengthening("last", 2))
    done = submit(clweave, stages(RAMP, "{op: first}", "{op: last}"))
    assert words in done.stderr and "float32[7]" in done.stdout


def test_a_cycle_through_two_plugins_is_refused(clweave, folder):
    (folder / "a.yaml").write_text("define: {a: {stages: [{op: b}]}}")
    (folder / "b.yaml").write_text("define: {b: {stages: [{op: a}]}}")
    assert "a cycle, a -> b -> a" in submit(clweave, stages(RAMP, "{op: a}"), status=2).stderr


def test_a_pipelines_definition_wins_over_a_plugins_but_not_the_first_release(clweave, folder):
    (folder / "a.yaml").write_text(lengthening("own"))
    assert shapes(clweave, lengthening("own", 5) + stages(RAMP, "{op: own}"))[-1] == "[9]"
    assert_refused(clweave, lengthening("»fft") + stages(RAMP), "already defined by")
    # The pipeline itself is a plugin here.
    text = lengthening("other") + stages(RAMP, "{op: other}", "{op: print}")
    assert submit(clweave, text, "--plugin-path", ".").stderr == ""


def test_every_later_built_in_yields_its_name(clweave, folder):
    names = {op["name"] for op in json.loads(clweave("ops", "--json").stdout)}
    later = sorted(names - set(FIRST_RELEASE.split()))
    assert {"repeat", "welch"} <= set(later)
    for name in later:
        (folder / f"{name}.yaml").write_text(lengthening(name))
    done = submit(clweave, stages(RAMP, *(f"{{op: {name}}}" for name in later), "{op: print}"))
    assert done.stderr == "" and f"float32[{4 + len(later)}]" in done.stdout


def test_a_compiled_operation_may_be_called_repeat(clweave):
    use(clweave, "repeat")
    assert shapes(clweave, stages(RAMP, "{op: repeat}")) == ["[4]", "[4]"]
    clweave("new-plugin", "welch")


@pytest.mark.parametrize("order", [("later", "plain"), ("plain", "later")])
def test_a_built_in_expansion_keeps_the_built_in(clweave, order):
    use(clweave, *order)
    x = np.arange(4, dtype=np.float32)
    both = ["op: plain, id: users", "op: through_plain, in: x, id: built_in"]
    got = clweave.run(both, ["users", "built_in"], x=x)
    np.testing.assert_array_equal(got, [1 - x, 3 * x])
    assert clweave.stderr == ""


def test_a_built_in_definition_keeps_the_built_ins(clweave, folder):
    prefix = clweave.folder / "prefix"
    library = prefix / "lib" / "clweave" / "library"
    library.mkdir(parents=True)
    (prefix / "bin").mkdir()
    clweave.program = shutil.copy(clweave.program, prefix / "bin")
    (library.parent / "array.so").symlink_to(clweave.build / "lib" / "clweave" / "array.so")
    (library / "a.yaml").write_text(lengthening("part"))
    (library / "b.yaml").write_text("""define:
  whole:
    stages:
      - {op: repeat, in: {u: x}, times: 1, stages: [{op: window, id: v}], next: {u: v}}
      - {op: part}
""")
    (folder / "mine.yaml").write_text(lengthening("part", 10))
    text = lengthening("repeat", 100) + stages(RAMP, "{op: whole}", "{op: part}", "{op: repeat}")
    assert shapes(clweave, text)[-1] == "[115]"
