"""What `read` does for every format: paths, globs, rates and options."""

import numpy as np
import pytest
from compare import assert_same, random_array


def test_a_glob_stacks_its_files_in_the_order_of_their_bytes(clweave):
    arrays = {name: random_array((2, 3), seed=k) for k, name in enumerate(["b", "a9", "a10", "Z"])}
    for name, x in arrays.items():
        np.save(clweave.folder / f"x_{name}.npy", x)
    got = clweave.run(["op: read, path: x_*.npy"])
    assert_same(got, np.stack([arrays[name] for name in sorted(arrays)]))
    assert_same(clweave.run(["op: read, path: 'x_?9.npy'"]), arrays["a9"][None])


def test_a_glob_of_scalars(clweave):
    for k in range(3):
        np.save(clweave.folder / f"x{k}.npy", np.int8(k))
    assert_same(clweave.run(["op: read, path: x*.npy"]), np.int8([0, 1, 2]))


def test_a_file_with_the_name_of_the_glob_wins(clweave):
    np.save(clweave.folder / "x[1].npy", [1.0])
    np.save(clweave.folder / "x1.npy", [2.0])
    assert_same(clweave.run(["op: read, path: 'x[1].npy'"]), [1.0])


@pytest.mark.parametrize(
    ("odd", "text"), [(np.zeros(4), "float64[4]"), (np.int8([0] * 3), "int8[3]")]
)
def test_a_glob_names_the_file_that_differs(clweave, odd, text):
    for name, x in {"x0": np.zeros(3), "x1": np.zeros(3), "x2": odd}.items():
        np.save(clweave.folder / f"{name}.npy", x)
    message = clweave.refusal(["op: read, path: x*.npy"])
    assert f"'x2.npy' holds {text}, but 'x0.npy' holds float64[3]" in message


def test_upper_case_extensions_and_the_format_option(clweave):
    for name in ("Mesure d'été.CSV", "table.npy"):
        (clweave.folder / name).write_text("1\n2\n")
    assert_same(clweave.run(['op: read, path: "Mesure d\'été.CSV"']), [1.0, 2.0])
    assert_same(clweave.run(["op: read, path: table.npy, format: csv"]), [1.0, 2.0])


def test_the_rate_gives_the_samples_their_times(clweave):
    np.save(clweave.folder / "a.npy", np.zeros((3, 2)))
    got = clweave.run(["op: read, path: a.npy, rate: 4", "op: map, expr: x + coord + rate"])
    assert_same(got, [[4, 4.25]] * 3)


@pytest.mark.parametrize(
    ("shape", "options", "axis"),
    [
        ((2, 3), "path: a.npy", 1),
        ((3, 1), "path: a.npy", 0),
        ((3, 2), "path: a.npy, sample_axis: 0", 0),
        ((3, 2), "path: a.csv", 0),
        ((1, 3), "path: a.csv", 1),
        ((2, 3), "path: a.csv, sample_axis: -1", 1),
        ((3, 2), "path: a.raw, dtype: float64, shape: [-1, 2]", 0),
        ((2, 3), "path: a.raw, dtype: float64, shape: [2, -1]", 1),
        ((3, 2), "path: a.raw, format: cf32, shape: [-1, 2]", 0),
        ((3, 2), "path: '?.csv'", 1),
        ((3, 2), "path: '?.raw', dtype: float64, shape: [-1, 2]", 1),
        ((2,), "path: '?.npy', sample_axis: 0", 0),
        ((), "path: '?.npy'", 0),
    ],
)
def test_the_rate_belongs_to_the_axis_of_samples(clweave, shape, options, axis):
    for name in "abc":
        np.save(clweave.folder / f"{name}.npy", np.zeros(shape))
        np.savetxt(clweave.folder / f"{name}.csv", np.zeros(shape or 1))
        np.zeros(shape).tofile(clweave.folder / f"{name}.raw")
    done = clweave("check", clweave.pipeline([f"op: read, rate: 4, {options}", "op: print"]))
    is_last = axis == len(shape) + ("?" in options) - 1
    assert f"step 0.25 s{'' if is_last else f' on axis {axis}'}\n" in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize("source", ["path: a.npy", "path: '-', format: cu8, shape: [-1, 16]"])
def test_a_rate_on_a_far_shorter_axis_warns_until_it_is_confirmed(clweave, source):
    np.save(clweave.folder / "a.npy", np.zeros((500, 2)))
    read = f"op: read, {source}, rate: 4"
    warning = clweave("check", clweave.pipeline([read, "op: print"])).stderr
    assert warning.count("set 'sample_axis' to 0, or to 1") == 1
    assert clweave("check", clweave.pipeline([f"{read}, sample_axis: 1", "op: print"])).stderr == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("path: in_y.npy", "does not exist; did you mean 'in_x.npy'?"),
        ("path: nowhere/a.npy", "does not exist; a relative path"),
        ("path: ~/absent/a.npy", "only a shell expands ~"),
        ("path: \u201cin_x.npy\u201d", "curly quotes"),
        ("path: in_x.npy, centre: 1e6", "set 'rate' too"),
        ("path: in_x.npy, sample_axis: 0", "set 'rate' too"),
        ("path: in_x.npy, rate: 1, sample_axis: 1", "axis 1 is out of range"),
        ("path: '*.csv'", "matches no file"),
        ("path: .", "is a folder"),
        ("path: job.yaml", "no format has the extension '.yaml'"),
        ("path: in_x.npy, format: nyp", "did you mean 'npy'?"),
        ("path: in_x.npy, dtype: int8", "'dtype' does not apply to the npy format"),
        ("path: in_x.npy, columns: 0", "'columns' does not apply to the npy format"),
        ("path: in_x.npy, format: csv, offset: 0", "'offset' does not apply to the csv format"),
    ],
)
def test_refusals(clweave, options, cause):
    assert cause in clweave.refusal([f"op: read, {options}"], x=np.zeros(3))
