"""`define` and `import`."""

import re
import time

import numpy as np
import pytest
from compare import assert_same
from pipeline_text import RAMP, assert_refused, shapes, stages, submit

POWER = """
define:
  power_spectrum:
    params: {size: 16, hop: $size / 2}
    stages:
      - {op: frame, in: x, size: $size, hop: $hop}
      - {op: rfft}
      - {op: map, expr: abs2(x)}
      - {op: reduce, fn: mean, axis: -2, id: power}
"""


def save(clweave, name, text):
    (clweave.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (clweave.folder / name).write_text(text)


def define(**bodies):
    return "define:\n" + "".join(f"  {name}: {{{body}}}\n" for name, body in bodies.items())


def padding(amount):
    return f"stages: [{{op: pad, after: {amount}}}]"


def test_a_definition_runs_and_fuses_as_if_written_in_place(clweave):
    x = np.random.default_rng(1).standard_normal(256).astype(np.float32)
    np.save(clweave.folder / "x.npy", x)
    read, write = "{op: read, path: x.npy}", "{op: write, path: y.npy}"
    used = POWER + stages(read, "{op: map, expr: 2 * x}", "{op: power_spectrum, size: 32}", write)
    submit(clweave, used, command="run")
    frames = np.lib.stride_tricks.sliding_window_view(2.0 * x, 32)[::16]
    want = (abs(np.fft.rfft(frames)) ** 2).mean(0)
    np.testing.assert_allclose(np.load(clweave.folder / "y.npy"), want, rtol=1e-5)

    def kernels(text, folder):
        submit(clweave, text, "--kernels", folder, command="plan")
        return [file.read_text() for file in sorted((clweave.folder / folder).iterdir())]

    inner = ["{op: frame, size: 32, hop: 16}", "{op: rfft}", "{op: map, expr: abs2(x)}"]
    inner += ["{op: reduce, fn: mean, axis: -2}"]
    in_place = stages(read, "{op: map, expr: 2 * x}", *inner, write)
    assert kernels(used, "used") == kernels(in_place, "in_place") != []


def test_inputs_ports_sources_and_sinks(clweave):
    text = """
define:
  count:
    inputs: []
    params: {length: {help: How many}}
    stages: [{op: generate, shape: $length, expr: i, dtype: int32}]
  both:
    inputs: [a, b]
    params: {f: x - y}
    stages:
      - {op: map, expr: -x, id: minus}
      - {op: map, in: [a, b], expr: $f, id: mixed}
    outputs: {mixed: mixed, negated: minus, second: b}
  keep:
    params: {name: {}}
    stages: [{op: map, expr: x}, {op: write, path: $name.npy}]
  keep_twice:
    params: {name: {}}
    stages: [{op: map, expr: 2 * x}, {op: keep, name: $name}]
    outputs: []
stages:
  - {op: count, length: 3, id: a}
  - {op: map, expr: x * x + 5, id: mixed}
  - {op: both, in: [a, mixed], id: first}
  - {op: keep, name: by_position}
  - {op: both, in: {b: a, a: mixed}, f: 10 * x + y, id: second}
  - {op: keep, name: by_name}
  - {op: keep_twice, in: second.negated, name: twice}
  - {op: keep, name: passed_on}
  - {op: keep, in: first.second, name: input}
"""
    submit(clweave, text, command="run")
    a = np.arange(3, dtype=np.int32)
    b = a * a + 5
    files = {"by_position": a - b, "by_name": 10 * b + a, "twice": -2 * b}
    for name, want in (files | {"passed_on": -b, "input": b}).items():
        assert_same(np.load(clweave.folder / f"{name}.npy"), want)


def test_arguments_are_the_callers_and_go_in_as_values(clweave):
    text = "params: {k: 1 + 1, size: 100}\n" + define(
        inner=f"params: {{size: 1, k: 50}}, {padding('$size * 2')}",
        outer="params: {size: 3}, stages: [{op: inner, size: $size + 1}]",
        shaped="params: {to: [2, -1]}, stages: [{op: reshape, shape: $to}]",
    )
    text += stages(RAMP, "{op: outer, size: $k * 2}", "{op: shaped}", "{op: shaped, to: [7, $k]}")
    assert shapes(clweave, text) == ["[4]", *["[14]"] * 3, *["[2, 7]"] * 2, *["[7, 2]"] * 2]
    use = stages(RAMP, "{op: d, k: $undeclared}")
    text = define(d=f"params: {{k: 0}}, {padding('$k')}") + use
    assert shapes(clweave, text, "--set", "undeclared=3")[-1] == "[7]"


def test_imports_start_at_their_file_and_may_form_a_diamond(clweave):
    save(clweave, "lib/deep/base.yaml", define(base=padding(1)))
    save(clweave, "lib/a.yaml", "import: deep/base.yaml\n" + define(a="stages: [{op: base}]"))
    reads = "inputs: [], stages: [{op: read, path: $pipeline_dir/taps.npy}]"
    save(clweave, "lib/b.yaml", "import: [../lib/deep/base.yaml]\n" + define(b=reads))
    np.save(clweave.folder / "lib" / "taps.npy", np.zeros(7))
    text = "import: [lib/a.yaml, lib/b.yaml]\n" + stages("{op: b}", "{op: a}", "{op: base}")
    assert shapes(clweave, text) == ["[7]"] * 2 + ["[8]"] * 3 + ["[9]"] * 2


@pytest.mark.parametrize(
    ("imports", "place", "words"),
    [
        ("[a.yaml]", "b.yaml:1:9", "a cycle, a.yaml -> b.yaml -> a.yaml"),
        ("[job.yaml]", "job.yaml:1:10", "a cycle, job.yaml -> job.yaml"),
        ("[absent.yaml]", "job.yaml:1:10", "cannot import absent.yaml: No such file"),
        ("[.]", "job.yaml:1:10", "not a regular file"),
        ("[plain.yaml]", "job.yaml:1:10", "nothing to import"),
        ("[c.yaml, d.yaml]", "job.yaml:1:18", "'same' is defined in both c.yaml and d.yaml"),
        ("{a: c.yaml}", "job.yaml:1:9", "a list of files"),
    ],
)
def test_a_bad_import_is_located(clweave, imports, place, words):
    save(clweave, "a.yaml", "import: b.yaml")
    save(clweave, "b.yaml", "import: a.yaml")
    save(clweave, "plain.yaml", stages(RAMP))
    for name in "cd":
        save(clweave, f"{name}.yaml", define(same=padding(1)))
    message = submit(clweave, f"import: {imports}\n" + stages(RAMP), status=2).stderr
    assert message.startswith(f"{place}: error: ") and words in message


@pytest.mark.parametrize(
    ("body", "use", "words"),
    [
        ("stages: [{op: pad, after: »$outer}]", "", "sees only its own 'params'"),
        ("stages: [{op: fft, in: »ramp}]", "", "no earlier stage gives 'ramp'"),
        ("stages: [{op: fft, id: own}]", "}\n  - {op: fft, in: »own", "no earlier stage gives"),
        ("stages: [{op: fft, id: »x}]", "", "already used for an input"),
        ("stages: [{op: fft, id: a}], outputs: [»b]", "", "no earlier stage gives 'b'"),
        ("stages: [{op: fft, id: a}], outputs: [a, »a]", "", "listed twice"),
        (f"inputs: [a, »a], {padding(1)}", "", "listed twice"),
        (f"inputs: [a, b], {padding(1)}", ", in: »ramp", "has 1 input; it takes in: [a, b]"),
        (f"inputs: [a, b], {padding(1)}", ", in: {a: ramp, »c: ramp}", "has no input 'c'"),
        (f"inputs: [], {padding(1)}".replace("pad", "»pad"), "", "has no stage before it"),
        (f"params: {{size: 1}}, {padding(1)}", ", »sise: 2", "did you mean 'size'?"),
        (f"params: {{size: 1}}, {padding(1)}", ", size: »$typo", "unknown parameter 'typo'"),
        (f"params: {{k: {{choices: [up, down]}}}}, {padding(1)}", ", k: »dwn", "mean 'down'?"),
        (f"params: {{k: {{default: a, choices: »[b]}}}}, {padding(1)}", "", "default among them"),
        (f"params: {{k: {{»defualt: 1}}}}, {padding(1)}", "", "did you mean 'default'?"),
        (f"params: {{»in: 1}}, {padding(1)}", "", "rename the parameter"),
        (f"params: {{k: $k}}, {padding('»$k')}", "", "refers to itself"),
        (f"»input: [x], {padding(1)}", "", "did you mean 'inputs'?"),
        ("stages: »[]", "", "a definition needs 'stages'"),
        ("stages: [{op: »d}]", "", "a cycle, d -> d"),
        ("params: {op2: d}, stages: [{op: »$op2}]", "", "a cycle, d -> d"),
    ],
)
def test_a_misuse_is_located(clweave, body, use, words):
    text = "params: {outer: 1}\n" + define(d=body) + stages(RAMP, f"{{op: d{use}}}")
    assert_refused(clweave, text, words)


def test_required_options_misspelt_names_and_unused_cycles(clweave):
    text = define(lengthen=f"params: {{k: {{help: Zeros}}}}, {padding('$k')}")
    assert_refused(clweave, text + stages(RAMP, "{op: »lengthen}"), "needs the option 'k'")
    assert_refused(clweave, text + stages(RAMP, "{op: »lenghten}"), "did you mean 'lengthen'?")
    assert_refused(clweave, "»" + text, "import it, or put it in a plugin folder")
    text = define(a="stages: [{op: b}]", b="stages: [{op: »a}]")
    assert_refused(clweave, text + stages(RAMP), "a cycle, a -> b -> a")


@pytest.mark.parametrize(
    ("stage", "command", "status"),
    [("{op: frame, size: 0}", "check", 2), ("{op: check, in: [x, twice]}", "run", 1)],
)
def test_an_error_shows_the_definition_and_each_use(clweave, stage, command, status):
    body = f"stages: [{{op: map, expr: 2 * x, id: twice}}, {stage}]"
    save(clweave, "lib.yaml", define(inner=body, outer="stages: [{op: inner}]"))
    text = "import: lib.yaml\n" + stages(RAMP, "{op: outer}")
    message = submit(clweave, text, command=command, status=status).stderr
    assert re.findall(r"^(\S+:\d+):\d+: (\w+): \D*([\d.]+)", message, re.M) == [
        ("lib.yaml:2", "error", "2.1.2"),
        ("lib.yaml:3", "note", "2.1"),
        ("job.yaml:4", "note", "2"),
    ]
    assert "    4 |   - {op: outer}\n" in message


def test_two_uses_cannot_write_one_file(clweave):
    text = define(keep="stages: [{op: write, path: »a.npy}]")
    assert_refused(clweave, text + stages(RAMP, "{op: keep}", "{op: keep}"), "stage 2.1 (write)")


@pytest.mark.parametrize(
    ("levels", "step", "words"),
    [
        (30, "{op: NEXT}, {op: NEXT}", "more than 5000 stages"),
        (40, "{op: NEXT}", "more than 32 loops and definitions"),
        (30, "{op: NEXT, k: $k + $k}", "2 MiB of text"),
    ],
)
def test_a_runaway_expansion_is_refused_quickly(clweave, levels, step, words):
    bodies = {
        f"d{k}": f"params: {{k: 1}}, stages: [{step.replace('NEXT', f'd{k + 1}')}]"
        for k in range(levels)
    }
    bodies[f"d{levels}"] = f"params: {{k: 1}}, {padding('$k')}"
    start = time.monotonic()
    message = submit(clweave, define(**bodies) + stages(RAMP, "{op: d0}"), status=2).stderr
    # An optimised build takes a tenth of a second; a sanitizer on a busy machine, much more.
    assert time.monotonic() - start < 20
    assert re.match(r"job.yaml:\d+:\d+: error: ", message) and words in message


def test_the_examples_of_the_reference_page_are_valid(clweave):
    page = (clweave.root / "docs" / "pipelines.md").read_text()
    *_, loop, definition = re.findall(r"^```yaml\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    submit(clweave, loop)
    # A tone of 1000 Hz, in bins of 40 Hz.
    assert submit(clweave, definition, command="run").stdout == "25\n"
