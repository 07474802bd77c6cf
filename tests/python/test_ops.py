"""clweave.ops, its stubs, and to_yaml."""

import ast
import inspect
import json
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
from compare import assert_same, random_array, relative_error

DEFINITION = """
define:
  halves:
    description: Splits the last axis.
    params: {from: {default: n // 2, help: Where the second part starts}}
    stages:
      - {op: slice, stop: $from, id: low}
      - {op: slice, in: x, start: $from, id: high}
    outputs: [low, high]
"""


@pytest.fixture
def strangers(cw, clweave, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/halves.yaml").write_text(DEFINITION)
    folders = [tmp_path / "mine", clweave.build / "lib/test_plugins/softclip"]
    cw.configure(plugin_paths=folders)
    return [f"--plugin-path={folder}" for folder in folders]


def test_every_operation_has_a_function_a_docstring_and_a_stub(cw, clweave, strangers):
    listing = clweave("ops", "--json", *strangers).stdout
    operations = json.loads(listing)
    assert dir(cw.ops) == sorted(operation["name"] for operation in operations)
    command = [sys.executable, "-W", "error", "-m", "clweave.stubs"]
    text = subprocess.check_output(command, input=listing, env=clweave.env, text=True)
    stubs = {node.name: node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)}
    for operation in operations:
        function, stub = getattr(cw.ops, operation["name"]), stubs[operation["name"]]
        for help_text in (function.__doc__, ast.get_docstring(stub)):
            assert "".join(operation["help"].split()) in "".join(help_text.split())
        declared = [*stub.args.args, *filter(None, [stub.args.vararg]), *stub.args.kwonlyargs]
        assert [a.arg for a in declared] == list(inspect.signature(function).parameters)
    assert str(inspect.signature(cw.ops.halves)) == "(x, *, from_=None)"
    assert "def fft(" in (clweave.build / "python/clweave/ops.pyi").read_text()


def test_a_strangers_plugin_and_definition(cw, strangers):
    a = random_array(10)
    low, high = parts = cw.ops.halves(cw.ops.softclip(a, level=0.5))
    want = 0.5 * np.tanh(a / 0.5)
    assert relative_error(low.numpy(), want[:5]) < 1e-6
    assert parts.high.is_computed and relative_error(high.numpy(), want[5:]) < 1e-6
    assert cw.ops.halves(a, from_=3).high.shape == (7,)


def test_ways_to_give_inputs_and_options(cw):
    a, b = np.float32([1, 2, 3]), np.float32([4, 5, 6])
    x = cw.asarray(a, rate=4)
    body = [{"op": "map", "expr": "2 * x", "id": "v"}]
    loop = cw.ops.repeat({"u": x}, times=3, stages=body, next={"u": "v"}, collect=["v"])
    source = "kernel void k(global float* x, global float* y) {\n y[get_global_id(0)] = 7; // $a\n}"
    cases = [
        (cw.ops.map({"left": x, "right": b}, expr="max(left, right - 4) * rate"), 4 * a),
        (cw.ops.concat(x, b), np.concatenate([a, b])),
        (cw.ops.stack([x, b], axis=None), np.stack([a, b])),
        (cw.ops.take(x, indices=[2, 0]), a[[2, 0]]),
        (cw.ops.frame(x, size="rate / 2", hop=np.int8(1)), np.float32([[1, 2], [2, 3]])),
        (cw.ops.generate(shape=(1, 2), expr="i", dtype=int), np.int64([[0, 1]])),
        (cw.ops.kernel(x, source=source), np.float32([7, 7, 7])),
        (loop.u, 8 * a),
        (loop.v, np.stack([2 * a, 4 * a, 8 * a])),
        (loop.steps, np.int64(3)),
    ]
    cw.eval(*(got for got, _ in cases))
    for got, want in cases:
        assert_same(got.numpy(), want)


def test_a_length_that_the_data_decides_is_known_at_once(cw):
    a = np.float32([3, -1, 4, -1, 5])
    x = cw.asarray(a)
    for least in (0, 9):
        kept = cw.ops.select(x, x > least)
        assert kept.shape == a[a > least].shape
        assert_same((kept + 1).numpy(), a[a > least] + 1)


def test_a_sink_runs_at_once_and_a_file_is_never_read_stale(cw):
    a = np.float32([1, 2])
    passed = cw.ops.write(cw.asarray(a) + 1, path="a $b.npy")
    assert_same(np.load("a $b.npy"), a + 1)
    assert_same(passed.numpy(), a + 1)
    early, late = cw.ops.read(path="a $b.npy"), cw.ops.read(path="a $b.npy")
    cw.eval(early)
    np.save("a $b.npy", np.float32([7, 8, 9]))
    with pytest.raises(cw.Error, match="read: its file has changed"):
        late.numpy()
    assert_same(early.numpy(), a + 1)
    assert_same(cw.ops.read(path="a $b.npy").numpy(), np.float32([7, 8, 9]))
    with pytest.raises(cw.Error, match="check"):
        cw.ops.check(a, a + 1)


def test_to_yaml_gives_a_file_that_the_program_runs(cw, clweave, strangers):
    a, gains = random_array(512), random_array(33, seed=1)
    x, g = cw.asarray(a, rate=100), cw.asarray(gains)
    power = cw.ops.welch(x, size="round(0.64 * rate)")
    low, high = cw.ops.halves((g - -2.5) * power + np.float32(1) * cw.ops.random(shape=33) * 0)
    cw.eval(low, power)
    np.save("first.npy", a)
    np.save("input1.npy", gains)
    (clweave.folder / "job.yaml").write_text(cw.to_yaml(high, cw.ops.write(low, path="low.npy")))
    (clweave.folder / "low.npy").unlink()
    clweave("run", "job.yaml", "--set", "input0=first.npy", "--set", "output0=high.npy")
    want = (gains + 2.5) * scipy.signal.welch(a, 100, nperseg=64)[1]
    for name, part in {"high": want[16:], "output1": want[:16], "low": want[:16]}.items():
        assert np.load(f"{name}.npy").dtype == np.float32
        assert relative_error(np.load(f"{name}.npy"), part) < 1e-6


def test_to_yaml_writes_a_chain_as_a_person_would(cw):
    spectrum = cw.ops.rfft(cw.asarray(np.ones(8), rate=8), norm="ortho")
    assert cw.to_yaml(2 * abs(spectrum)).splitlines() == [
        "params: {input0: input0.npy, output0: output0.npy}",
        "stages:",
        "  - {op: read, path: $input0, rate: 8, id: input0}",
        "  - {op: rfft, norm: ortho}",
        '  - {op: map, expr: "abs(x)"}',
        '  - {op: map, expr: "2 * x"}',
        "  - {op: write, path: $output0}",
    ]


def test_to_yaml_refuses_what_no_file_can_hold(cw):
    x = cw.asarray(np.uint32([1, 2]))
    for _ in range(1000):
        x = x + x
    with pytest.raises(ValueError, match="more than the 1000 stages"):
        cw.to_yaml(x)
