"""netCDF, against netCDF4-python."""

import numpy as np
import pytest
from compare import assert_same, random_array
from reading import first_line, read_all

netCDF4 = pytest.importorskip("netCDF4")

STORED = np.int8([[1, -9, 3, 120], [-5, 6, 7, -100]])
# The stored dtype, the attributes, and the dtype of the result. The last row is never written.
VARIABLES = {
    "plain": ("f4", {}, "f4"),
    "filled": ("f8", {"_FillValue": -9}, "f8"),
    "missing": ("f4", {"missing_value": np.float32([-9, 6])}, "f4"),
    "counts": ("i4", {}, "f8"),
    "bytes": ("i1", {}, "f4"),
    "packed": ("i2", {"scale_factor": np.float32(0.1), "add_offset": np.float32(3)}, "f4"),
    "precise": ("i2", {"scale_factor": 0.1, "_FillValue": 3}, "f8"),
    "unsigned": ("i1", {"_Unsigned": "true", "_FillValue": -9}, "f4"),
    "ranged": ("i2", {"valid_range": np.int16([-9, 7])}, "f4"),
    "floored": ("f4", {"valid_min": np.float32(0)}, "f4"),
}


def create(clweave, kind="NETCDF4", **lengths):
    file = netCDF4.Dataset(clweave.folder / "a.nc", "w", format=kind)
    for name, length in lengths.items():
        file.createDimension(name, length)
    return file


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_values_are_scaled_and_gaps_are_nan(clweave, kind):
    with create(clweave, kind, t=3, x=4) as file:
        for name, (dtype, attributes, _) in VARIABLES.items():
            fill = attributes.get("_FillValue")
            variable = file.createVariable(name, dtype, ("t", "x"), fill_value=fill)
            variable.setncatts({k: v for k, v in attributes.items() if k != "_FillValue"})
            variable.set_auto_maskandscale(False)
            variable[:2] = STORED
    got = read_all(clweave, [f"path: a.nc, dataset: {name}" for name in VARIABLES])
    assert clweave.stderr == ""
    with netCDF4.Dataset(clweave.folder / "a.nc") as file:
        for own, (name, (_, _, dtype)) in zip(got, VARIABLES.items(), strict=True):
            assert np.isnan(own[2]).all()
            assert_same(own, file[name][:].astype(dtype).filled(np.nan))


def test_groups_scalars_and_integers_without_gaps(clweave):
    x = random_array((3, 400000), "int64")
    with create(clweave, t=None, x=x.shape[1]) as file:
        file.createVariable("run/x", "i8", ("t", "x"), chunksizes=(2, 70000))[:] = x
        file.createVariable("one", "f8")[...] = 2.5
        file.createVariable("words", str, "t")
    reads = ["dataset: /run/x", "dataset: one", "dataset: run/x, dtype: float64"]
    got = read_all(clweave, [f"path: a.nc, {options}" for options in reads], ["--memory", "8MiB"])
    assert "HDF5-DIAG" not in clweave.stderr
    for own, want in zip(got, [x, 2.5, np.float64(x)], strict=True):
        assert_same(own, want)
    assert "float64 rounds some integers" in clweave.stderr
    assert "not an array of plain numbers" in first_line(clweave, "path: a.nc, dataset: words")


@pytest.mark.parametrize(("length", "count"), [(None, 5), (5, 5), (None, 30000)])
def test_a_classic_file_that_is_cut_off_is_refused(clweave, length, count):
    x = np.zeros(count)
    with create(clweave, "NETCDF3_CLASSIC", t=length) as file:
        file.createVariable("t", "f8", "t")[:] = np.arange(count)
        file.createVariable("x", "f8", "t")[:] = x
    assert_same(clweave.run(["op: read, path: a.nc"]), x)
    path = clweave.folder / "a.nc"
    for end in (-1, -count * 6):
        path.write_bytes(path.read_bytes()[:end])
        assert "is cut off" in first_line(clweave, "path: a.nc")


def test_read_as_hdf5_the_gaps_stay_numbers_and_draw_a_warning(clweave):
    with create(clweave, t=3) as file:
        file.createVariable("whole", "f4", "t")[:] = [1, 2, 3]
        for name, dtype in {"real": "f4", "short": "i2", "long": "i8"}.items():
            file.createVariable(name, dtype, "t")[:2] = [1, 2]
    names = ["whole", "real", "short", "long"]
    got = read_all(clweave, [f"path: a.nc, format: hdf5, dataset: {name}" for name in names])
    assert got[2].tolist() == [1, 2, -32767]
    assert [
        f"'{name}' of 'a.nc' has netCDF's default fill" in clweave.stderr for name in names
    ] == [name != "whole" for name in names]
