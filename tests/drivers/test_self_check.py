"""A compiler that gets a kernel wrong, on a driver that is not known to be good."""

import numpy as np
import pytest
from chunks import faults, long_test
from compare import assert_same, random_array, relative_error
from disguise import pose_as
from kernel_families import FAMILIES, Draw

X = random_array((5, 24))
SUMS = ["op: reduce, axis: 1"]
CASES = {
    "transform": (["op: rfft"], np.fft.rfft(X.astype(float))),
    "product": (["op: matmul, in: [x, x], transpose_b: true"], X.astype(float) @ X.T),
    "reduction": (SUMS, X.sum(1, float)),
}


@pytest.fixture
def unseen(clweave):
    """A CPU whose driver is of an unknown version, and an empty cache."""
    pose_as(clweave, "type=2")
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    del clweave.env["CLWEAVE_SELF_CHECK"]
    return clweave


def miscompiled(clweave, when, stores_vectors=False):
    """Makes one element of a kernel's result too large by a tenth."""
    if stores_vectors:
        reading = f"w1[j] = {when} && c0 == 0 && c1 + j == 3 ? 1.1f * p[j] : p[j];"
        return faults(clweave, **{"from": "w1[j] = p[j];", "to": reading})
    reading = f"] = {when} && i == 3 ? 1.1f * value : value;"
    return faults(clweave, **{"from": "] = value;", "to": reading})


@pytest.mark.parametrize("case", CASES)
def test_a_fault_of_the_optimiser_gets_a_plain_build_and_right_values(unseen, case):
    stages, want = CASES[case]
    drivers = unseen("devices", "--json", prefix=["env", "-u", "LD_PRELOAD"]).stdout
    if case == "transform" and "PoCL 5.0+debian" in drivers:
        pytest.xfail("this PoCL aborts on a transform that is built without optimisation")
    got = unseen.run(stages, prefix=miscompiled(unseen, "MISCOMPILED", case == "transform"), x=X)
    assert relative_error(got, want) < 1e-6
    assert "stage 2" in unseen.stderr and "runs without optimisation" in unseen.stderr

    unseen.env["CLWEAVE_SELF_CHECK"] = "0"
    assert relative_error(unseen.run(stages, x=X), want) > 1e-3


def test_a_kernel_that_no_build_gets_right_is_refused(unseen):
    job = unseen.pipeline([*SUMS, "op: write, path: y.npy"], x=X)
    message = unseen("run", job, prefix=miscompiled(unseen, 1), status=1).stderr
    assert "even without optimisation" in message and "clweave doctor" in message
    assert not (unseen.folder / "y.npy").exists()


def test_a_wrong_fused_kernel_gives_way_to_its_stages_apart(unseen):
    prefix = faults(unseen, **{"from": "sqrt(", "to": "log(", "in": "total_t"})
    got = unseen.run(["op: map, expr: sqrt(x)", "op: reduce, axis: 0"], prefix=prefix, x=abs(X))
    assert relative_error(got, np.sqrt(abs(X)).sum(0, float)) < 1e-6
    assert "differs from its stages apart" in unseen.stderr


def test_the_verdict_is_kept_for_every_batch_length(unseen):
    assert relative_error(unseen.run(SUMS, x=X), X.sum(1, float)) < 1e-6
    assert unseen.stderr == ""
    (verdict,) = (unseen.folder / "cache" / "verdicts").iterdir()
    assert verdict.read_text().endswith("right")
    # The job's own kernel is the only launch that is allowed.
    unseen.run(SUMS, prefix=faults(unseen, kind="fail", after=1), x=X[:4])


def test_a_driver_that_ends_long_loops_early_is_refused(unseen):
    job = unseen.pipeline([*SUMS, "op: print"], x=X)
    prefix = faults(unseen, **{"from": "turns = 100000", "to": "turns = 65535"})
    assert "ends long loops early" in unseen("run", job, prefix=prefix, status=1).stderr


def test_the_switch_takes_only_0_or_1(clweave):
    clweave.env["CLWEAVE_SELF_CHECK"] = "yes"
    assert "set it to 0 or 1" in clweave("devices", status=2).stderr


def test_right_kernels_in_chunks_and_loops_raise_no_alarm(clweave):
    clweave.env |= {"CLWEAVE_SELF_CHECK": "1", "CLWEAVE_DEVICE_LIMITS": "chunks=2"}
    body = [{"op": "rfft", "in": "u"}, {"op": "irfft"}, {"op": "map", "expr": "2 * x", "id": "v"}]
    loop = {"op": "repeat", "in": {"u": "x"}, "times": 3, "stages": body, "next": {"u": "v"}}
    x = X[:4, :8]
    got = clweave.run([loop, "op: pad, before: 1", "op: reduce, fn: argmax, axis: 1"], x=x)
    assert_same(got, np.pad(x, [(0, 0), (1, 0)]).argmax(1))
    assert clweave.stderr == ""


@pytest.mark.parametrize("dtype", ["uint8", "complex128"])
def test_the_padding_of_a_value_and_its_index_raises_no_alarm(clweave, dtype):
    clweave.env["CLWEAVE_SELF_CHECK"] = "1"
    x = random_array((2, 20_001, 3), dtype)
    assert_same(clweave.run(["op: reduce, fn: argmax, axis: 1"], x=x), x.argmax(1))
    assert clweave.stderr == ""


@long_test
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(2))
def test_no_family_of_right_kernels_raises_an_alarm(clweave, family, seed):
    case = FAMILIES[family](Draw([seed, len(family)], has_float64=True))
    clweave.env |= {"CLWEAVE_SELF_CHECK": "1", "CLWEAVE_DEVICE_LIMITS": f"chunks={1 + 2 * seed}"}
    assert relative_error(clweave.run(case.stages, **case.inputs), case.want) <= case.tolerance
    assert clweave.stderr == ""
