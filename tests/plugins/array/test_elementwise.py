"""map and cast."""

import numpy as np
from compare import assert_same, random_array


def test_map_broadcasts_listed_and_named_inputs(clweave):
    a, b = random_array((3, 1, 4), "int16"), random_array((5, 1), "uint8")
    c, d = np.array(7, "int32"), random_array(4, "bool")
    listed, named = clweave.run(
        [
            "op: map, in: [a, b, c], expr: x + y * z, id: listed",
            "op: map, in: {p: a, q: b, r: c, s: d}, expr: 'where(s, p, q) - r', id: named",
        ],
        ["listed", "named"],
        a=a,
        b=b,
        c=c,
        d=d,
    )
    assert_same(listed, a + b.astype("int32") * 7)
    assert_same(named, np.where(d, a, b).astype("int32") - 7)


def test_map_refuses_shapes_that_do_not_broadcast(clweave):
    stages = ["op: map, in: [a, b], expr: x + y"]
    assert "do not broadcast" in clweave.refusal(stages, a=np.ones(3), b=np.ones(4))


def test_cast_to_an_integer_truncates_and_saturates(clweave):
    small, large, narrowed = clweave.run(
        [
            "op: cast, in: x, dtype: int8, id: small",
            "op: cast, in: x, dtype: uint64, id: large",
            "op: cast, in: n, dtype: uint16, id: narrowed",
        ],
        ["small", "large", "narrowed"],
        x=np.array([np.nan, np.inf, -np.inf, -1.9, 1.9, 300, 1e30], "float32"),
        n=np.array([-1, 65535, 65536, 2**40]),
    )
    assert_same(small, np.array([0, 127, -128, -1, 1, 127, 127], "int8"))
    assert_same(large, np.array([0, 2**64 - 1, 0, 0, 1, 300, 2**64 - 1], "uint64"))
    assert_same(narrowed, np.array([0, 65535, 65535, 65535], "uint16"))


def test_cast_from_complex_warns_only_where_a_part_is_lost(clweave):
    z = np.array([0, 2j, 0.1 - 1j, np.nan])
    flags, single = clweave.run(
        ["op: cast, dtype: bool, id: flags", "op: cast, in: z, dtype: complex64, id: single"],
        ["flags", "single"],
        z=z,
    )
    assert_same(flags, z.astype(bool))
    assert_same(single, z.astype("complex64"))
    assert "imaginary" not in clweave.stderr
    assert_same(clweave.run(["op: cast, dtype: float32"], z=z), z.real.astype("float32"))
    assert "discards the imaginary part" in clweave.stderr
