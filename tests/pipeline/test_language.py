"""Parameters, arithmetic, ids and the checks on a stage."""

import numpy as np
import pytest
from compare import assert_same
from pipeline_text import RAMP, assert_refused, shapes, stages, submit


def generate(shape):
    return stages(f"{{op: generate, shape: {shape}, expr: 0}}")


def test_numeric_options_take_exact_arithmetic(clweave):
    forms = ["2**20", "(2**57 + 2) / 2", "1e17 + 1", "7 // 2", "1 / 49 * 49", "round(0.07 * 100)"]
    forms += ["(max(2, 5))"]
    text = stages(*(f"{{op: generate, shape: '{form}', expr: 0}}" for form in forms))
    assert shapes(clweave, text) == [f"[{n}]" for n in (2**20, 2**56 + 1, 10**17 + 1, 3, 1, 7, 5)]


def test_numeric_options_take_complex_arithmetic(clweave):
    forms = ["2j**2", "(1+1j)**-3", "2**0.5j", "exp(2j*pi/8)", "sqrt(3-4j)", "conj(1+2j)"]
    forms += ["abs(3+4j)", "angle(-1j)", "log2(1j)", "complex(1, 2)", "atan2(1, -2)"]
    got = clweave.run([{"op": "constant", "values": forms, "dtype": "complex128"}])
    want = [eval(form, vars(np) | {"atan2": np.arctan2, "complex": complex}) for form in forms]
    np.testing.assert_allclose(got, want, rtol=1e-15)
    assert got[0] == -4


def test_a_parameter_goes_in_as_a_value(clweave):
    text = "params: {twice: $n * 2, n: 1 + 2}\n" + generate("[$n * 2, '${twice} ** 2', $n]")
    assert shapes(clweave, text) == ["[6, 36, 3]"]
    assert shapes(clweave, text, "--set", "n=7", "--set", "n=5 - 1") == ["[8, 64, 4]"]


def test_a_parameter_may_be_a_list_a_word_or_an_operation(clweave):
    text = "params: {size: [2, 3], axis: all, last: reduce}\n" + generate("$size")
    text += "  - {op: $last, axis: $axis}\n"
    assert shapes(clweave, text) == ["[2, 3]", "[]"]
    assert shapes(clweave, text, "--set", "size=[4, 5]", "--set", "axis=0") == ["[4, 5]", "[5]"]
    assert shapes(clweave, text, "--set", "size=6") == ["[6]", "[]"]


def test_a_parameter_may_list_the_inputs(clweave):
    text = "params: {ids: [a, a]}\n"
    text += stages("{op: random, shape: 3, id: a}", "{op: concat, in: $ids}")
    assert shapes(clweave, text) == ["[3]", "[6]"]
    assert shapes(clweave, text, "--set", "ids=[a, a, a]") == ["[3]", "[9]"]


def test_a_parameter_needs_no_default_if_it_is_set(clweave):
    assert shapes(clweave, generate("$n"), "--set", "n=3") == ["[3]"]


def test_a_parameter_stays_text_in_a_path(clweave):
    text = "params: {n: 010, sum: 1 + 2, file: data/take.1.wav}\n" + stages(
        "{op: constant, values: $n * $sum, dtype: int32}",
        "{op: write, path: '$n-${sum}_$$_${file.stem}.npy'}",
    )
    submit(clweave, text, command="run")
    assert_same(np.load(clweave.folder / "010-1 + 2_$_take.1.npy"), np.int32(30))


def test_paths_start_at_the_working_directory_unless_they_use_pipeline_dir(clweave):
    jobs = clweave.folder / "my $jobs"
    jobs.mkdir()
    np.save(jobs / "a.npy", np.arange(3))
    copy = stages("{op: read, path: $pipeline_dir/a.npy}", "{op: write, path: b.npy}")
    (jobs / "copy.yaml").write_text(copy)
    clweave("run", "my $jobs/copy.yaml")
    assert_same(np.load(clweave.folder / "b.npy"), np.arange(3))


def test_branches_part_and_join_and_a_sink_passes_its_input_on(clweave):
    x = np.arange(6)
    got = clweave.run(
        [
            "op: map, expr: x * 10, id: tens",
            "op: write, path: tens.npy, id: saved",
            "op: map, expr: x + 1, id: next",
            "op: reduce, in: x, id: total",
            "op: map, in: {a: next.out, b: total, c: saved}, expr: a * b - c",
        ],
        x=x,
    )
    assert_same(got, (10 * x + 1) * 15 - 10 * x)
    assert_same(np.load(clweave.folder / "tens.npy"), 10 * x)


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("{op: »windw}", "(windw): unknown operation 'windw'; did you mean 'window'?"),
        ("{op: window, »knid: hann}", "(window): unknown option 'knid'; did you mean 'kind'?"),
        ("{op: cast, dtype: »float}", "(cast): unknown dtype 'float'; did you mean 'float32'?"),
        ("{op: window, kind: »han}", "(window): unknown kind 'han'; did you mean 'hann'?"),
        ("{op: reduce, fn: »qqq}", "(reduce): unknown fn 'qqq'; choose from sum, mean"),
        ("{op: take, »indices: ramp}", "(take): unknown option 'indices'; inputs are the ids"),
        ("{op: print, »input: ramp}", "(print): unknown option 'input'; inputs are the ids"),
        ("{op: »max}", "(max): unknown operation 'max'; did you mean {op: reduce, fn: max}?"),
        ("{op: reshape, shape: »'2,2'}", "(reshape): 'shape' takes a list in square brackets"),
        ("{op: »frame}", "(frame): needs the option 'size'"),
        ("{op: frame, size: »0}", "(frame): 'size' must be"),
        ("{op: frame, size: »3 / 2}", "(frame): 'size' must be an integer, not 1.5; use round"),
        ("{op: frame, size: »true}", "(frame): 'size' must be an integer"),
        ("{op: frame, size: »[2]}", "(frame): 'size' takes an integer"),
        ("{op: frame, size: 4 »/ 0}", "(frame): in 'size': division by zero"),
        ("{op: frame, size: »size}", "(frame): in 'size': 'size' is not a number; a parameter is"),
        ("{op: frame, size: 2 * »$sise}", "(frame): unknown parameter 'sise'; did you mean 'size'"),
        ("{op: frame, size: »$loop}", "(frame): the parameter 'loop' refers to itself"),
        ("{op: frame, size: 2 * »$odd}", "(frame): $odd goes in as one value"),
        ("{op: frame, size: 2 * »$list}", "(frame): $list is a list or a mapping"),
        ("{op: slice, stop: »2**63}", "(slice): 'stop' cannot hold"),
        ("{op: print, label: 5 »$}", "(print): a parameter is written $name or ${name}"),
        ("{op: print, in: »rmap}", "(print): no earlier stage gives 'rmap'; did you mean 'ramp'?"),
        ("{op: print, in: »later}", "(print): 'later' comes from stage 3"),
        ("{op: print, in: »ramp.uot}", "(print): no earlier stage gives 'ramp.uot'; did you mean"),
        ("{op: print, in: [»$list]}", "(print): an input must be plain text"),
        ("{op: print, id: »ramp}", "(print): the id 'ramp' is already used on line 3"),
        ("{op: print, id: »a.b}", "(print): 'a.b' cannot be an id"),
        ("{op: window, in: »[ramp, ramp]}", "(window): has 2 inputs; it takes in: [x]"),
        (
            "{op: map, in: »[], expr: 1}",
            "(map): has 0 inputs; it takes in: [x, y (optional), z (optional)], or",
        ),
        ("{op: window, in: »{x: ramp}}", "(window): its inputs have no names"),
        ("{op: constant, values: 1, in: »ramp}", "(constant): has 1 input; it takes none"),
        ("{op: take, in: »[ramp, ramp]}", "(take): the input 'indices' is float32; cast it"),
        ("»{kind: hann}", "has no 'op'"),
    ],
)
def test_a_bad_stage_is_named_with_its_place_its_cause_and_a_fix(clweave, stage, words):
    text = "params: {size: 4, loop: $loop, odd: 1) + (1, list: [1]}\n"
    assert_refused(
        clweave, text + stages(RAMP, stage, "{op: print, id: later}"), f"stage 2 {words}"
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version: »2\nfuture: 1\n" + stages(RAMP), "version '2' and this clweave reads version 1"),
        ("»parms: {}\n" + stages(RAMP), "did you mean 'params'?"),
        ("params: »[1]\n" + stages(RAMP), "'params' is a mapping"),
        ("params: {»a-b: 1}\n" + stages(RAMP), "cannot name a parameter"),
        ("»name: nothing\n", "needs 'stages'"),
        ("stages: »[]\n", "needs 'stages'"),
        (stages("{op: »window}"), "start with a source"),
    ],
)
def test_a_bad_outline_is_refused(clweave, text, words):
    assert_refused(clweave, text, words)


def test_setting_a_parameter_that_the_pipeline_lacks_is_refused(clweave):
    text = "name: job\n»params: {size: 4}\n" + generate("$size")
    assert_refused(clweave, text, "no parameter 'sise'; did you mean 'size'?", "--set", "sise=8")


def test_an_error_shows_and_underlines_its_line(clweave):
    assert submit(clweave, stages(RAMP, "{op: window, kind: han}"), status=2).stderr == (
        "job.yaml:3:24: error: stage 2 (window): unknown kind 'han'; did you mean 'hann'?\n"
        "    3 |   - {op: window, kind: han}\n"
        "      |                        ^~~\n"
    )


def test_an_operation_that_needs_an_unknown_length_says_so_at_check(clweave):
    text = stages("{op: read, path: '-', dtype: float32}", "{op: »fft}")
    assert_refused(clweave, text, "unknown until the run")
    assert shapes(clweave, text.replace("»fft", "frame, size: 8")) == ["[?]", "[?, 8]"]


@pytest.mark.parametrize(
    ("last", "status"),
    [
        ("op: window, kind: han", 2),
        ("op: check, in: [a, b]", 1),
        ("op: write, path: absent/c.npy", 2),
    ],
)
def test_a_failed_job_touches_no_output(clweave, last, status):
    (clweave.folder / "old.npy").write_text("old")
    writes = ["op: write, path: old.npy", "op: write, path: new.npy", "op: print"]
    job = clweave.pipeline([*writes, last], a=np.zeros(3), b=np.ones(3))
    before = sorted(clweave.folder.iterdir())
    done = clweave("run", job, "--report", "report.json", status=status)
    assert done.stderr.startswith("job.yaml:7:")
    assert done.stdout == ""
    assert sorted(clweave.folder.iterdir()) == before
    assert (clweave.folder / "old.npy").read_text() == "old"


def test_a_pipeline_with_no_sink_gets_a_warning(clweave):
    assert "warning: no stage keeps or shows a result" in submit(clweave, stages(RAMP)).stderr


@pytest.mark.parametrize(
    "second",
    [
        "write, path: »a.png",
        "write, path: »sub/../a.png",
        "write, path: »link.png",
        "plot, path: »./a.png",
    ],
)
def test_two_stages_cannot_write_one_file(clweave, second):
    (clweave.folder / "sub").mkdir()
    (clweave.folder / "link.png").symlink_to("a.png")
    image = "{op: generate, shape: [2, 2], expr: i, dtype: uint8}"
    text = stages(image, "{op: write, path: a.png}", f"{{op: {second}}}")
    assert_refused(clweave, text, "is written by another stage too, stage 2 (write) on line 3")


def test_stages_may_share_streams_and_devices(clweave):
    paths = ["'-'", "/dev/stdout", "/dev/null"] * 2
    job = clweave.pipeline([f"op: write, path: {p}, format: csv" for p in paths], x=np.array([7]))
    clweave("run", job, prefix=["sh", "-c", '"$0" "$@" > shown.txt'])
    assert (clweave.folder / "shown.txt").read_text() == "7\n" * 4
