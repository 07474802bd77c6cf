"""What a plugin learns of its inputs: the levels of their values, and which are one array."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

BYTES = np.arange(-128, 128, dtype=np.int8)
UNKNOWN = (0, 0, 0)


@pytest.fixture(scope="module")
def inspector(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("plugin")
    include = pytestconfig.rootpath / "framework" / "include"
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-I", include]
    source = Path(__file__).with_name("inspector.c")
    subprocess.run([*command, source, "-o", folder / "inspector.so"], check=True)
    return folder


@pytest.fixture
def inspect(clweave, inspector):
    """The step, low and high of `z`, and the first port that is the same array as `second`."""
    clweave.env["CLWEAVE_PLUGIN_PATH"] = str(inspector)

    def found(stages, second="z"):
        job = clweave.pipeline([*stages, f"op: inspect, in: [z, {second}]", "op: print"], x=BYTES)
        return tuple(map(float, re.search("<(.*)>", clweave("plan", job).stderr)[1].split()))

    return found


@pytest.mark.parametrize(
    ("expression", "levels"),
    [
        ("complex(x, x >> 4)", (1, -128, 127)),
        ("(x >> 4) + 8", (1, 0, 15)),
        ("(x >> 4) * 100", (1, -128, 127)),  # wraps
        ("x * 100.0", (4, -12800, 12700)),
        ("(x - 0.5) / 128", (2**-8, -128.5 / 128, 126.5 / 128)),
        ("conj(complex(x, x))", (1, -128, 128)),
        ("imag(x + 200.0)", (1, 0, 327)),
        ("x > 3", (1, 0, 1)),
        ("x / 3", UNKNOWN),
        ("x * 0.1", UNKNOWN),
        ("x + 1e30", UNKNOWN),
        ("x * 1.0 + i", UNKNOWN),
        ("x * 1j", UNKNOWN),
        ("complex(x, x) * complex(x, x)", UNKNOWN),
        ("sqrt(x)", UNKNOWN),
    ],
)
def test_levels_follow_an_expression(inspect, expression, levels):
    assert inspect([f"op: map, in: x, expr: '{expression}', id: z"])[:3] == levels


@pytest.mark.parametrize(
    ("stages", "levels"),
    [
        (
            ["op: slice, step: 2", "op: reshape, shape: [8, 16]", "op: transpose"],
            (0.25, -32, 31.75),
        ),
        (["op: cast, dtype: complex128"], (0.25, -32, 31.75)),
        (["op: cast, dtype: uint8", "op: cast, dtype: float32"], (1, 0, 255)),
        (["op: cast, dtype: float16"], UNKNOWN),
        (["op: pad, after: 1"], UNKNOWN),
        (["op: cumsum"], UNKNOWN),
    ],
)
def test_levels_follow_the_stages_that_keep_them(inspect, stages, levels):
    last = "op: reshape, shape: [-1], id: z"
    assert inspect(["op: map, in: x, expr: x / 4", *stages, last])[:3] == levels


def test_cs8_has_the_levels_of_its_bytes(clweave, inspect):
    BYTES.tofile(clweave.folder / "x.cs8")
    assert inspect(["op: read, path: x.cs8, id: z"])[:3] == (1 / 128, -1, 127 / 128)


def test_two_inputs_are_known_to_be_one_array(inspect):
    stages = ["op: map, in: x, expr: x, id: z"]
    assert (inspect(stages, "z")[3], inspect(stages, "x")[3]) == (0, 1)
