"""The released example plugins, and callers of the released C++ and Python APIs."""

import os
import shutil
import subprocess
import tarfile

import numpy as np
import pytest
from compare import assert_same, relative_error
from released import FROZEN, TESTS, borrowed

PROJECTS = [FROZEN / "caller", *sorted((FROZEN / "examples").iterdir())]
JOB = FROZEN / "caller" / "job.yaml"
X = np.float32([0, 0.125, -0.25, 0.5])
COMPRESSED = np.sign(X) * np.log1p(100 * 3 * abs(X.astype(float))) / np.log1p(100)

globals().update(
    **borrowed(
        "install/test_examples.py",
        "test_a_point_fuses_into_the_kernel_of_an_fft",
        "test_the_median_filter_matches_scipy",
        "test_the_file_source_reads_an_image_and_refuses_a_damaged_one",
    ),
    **borrowed("python/conftest.py", "package"),
)


@pytest.fixture(scope="session")
def build_with(tmp_path_factory):
    """Builds the frozen projects once for each set of headers, and returns their build folder."""
    folders = {}

    def build(clweave, headers):
        if headers in folders:
            return folders[headers]
        source = tmp_path_factory.mktemp(headers)
        lines = ["cmake_minimum_required(VERSION 3.22)", "project(released C CXX)"]
        if headers == "released":
            with tarfile.open(FROZEN / "cpp_headers.tar.gz") as archive:
                archive.extraction_filter = getattr(tarfile, "data_filter", None)
                archive.extractall(source / "include")
            lines.append(f"include_directories(include [[{TESTS / 'abi' / 'v1'}]])")
        lines += [f"add_subdirectory([[{project}]] {project.name})" for project in PROJECTS]
        (source / "CMakeLists.txt").write_text("\n".join(lines))
        folder = source / "build"
        configure = ["cmake", "-G", "Ninja", "-S", source, "-B", folder]
        configure.append(f"-DCMAKE_PREFIX_PATH={clweave.build}")
        if shutil.which("ccache"):
            configure.append("-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
        subprocess.run(configure, check=True)
        # The folder has a new name in each run, which must stay out of ccache's keys.
        env = os.environ | {"CCACHE_BASEDIR": str(source)}
        subprocess.run(["cmake", "--build", folder, "-j", "2"], env=env, check=True)
        included = subprocess.check_output(["ninja", "-C", folder, "-t", "deps"], text=True)
        assert ("framework/include" in included) == (headers == "present")
        return folders.setdefault(headers, folder)

    return build


@pytest.fixture(params=["released", "present"], ids=["old_binary", "old_source"])
def built(request, clweave, build_with):
    return build_with(clweave, request.param)


@pytest.fixture
def with_example(clweave, built):
    def load(name):
        clweave.env["CLWEAVE_PLUGIN_PATH"] = str(built / name)
        return clweave

    return load


def test_a_cpp_caller_runs_with_a_plugin_in_c(clweave, built):
    caller = built / "caller" / "caller"
    command = [caller, JOB, built / "mulaw"]
    printed = subprocess.check_output(command, cwd=clweave.folder, env=clweave.env, text=True)
    got = {label: [*map(float, rest)] for label, *rest in map(str.split, printed.splitlines())}
    assert relative_error(got.pop("run"), COMPRESSED) < 1e-6
    assert got == {
        "prepare": [1],
        "run_into": list(3 * X),
        "from_text": [0, 1, 2],
        "invalid": [2],
        "interrupted": [130],
    }
    assert (clweave.folder / "saved").is_dir()
    # A binary of the release asks the loader for this name.
    assert "[libclweave.so.1]" in subprocess.check_output(["readelf", "-d", caller], text=True)


def test_the_python_calls_take_every_argument(clweave, package, build_with):
    settings = {
        "devices": 0,
        "memory": "16MiB",
        "fuse": False,
        "checkpoint": clweave.folder / "saved",
        "plugin_paths": [build_with(clweave, "released") / "mulaw"],
    }
    pipeline = package.Pipeline(JOB, {"gain": 3}, outputs=["scaled"], **settings)
    by_name = package.Pipeline(source=str(JOB), params={"gain": 3}, **settings)
    ids = ["scaled", "compressed"]
    for got in (
        pipeline({"x": X}) | pipeline({"x": X}, ["compressed"]),
        by_name(inputs={"x": X}, outputs=ids),
        package.run(JOB, {"gain": 3}, {"x": X}, ids, **settings),
        package.run(source=JOB, params={"gain": 3}, inputs={"x": X}, outputs=ids, **settings),
    ):
        assert list(got) == ids and type(got["scaled"]) is np.ndarray
        assert_same(got["scaled"], 3 * X)
        assert relative_error(got["compressed"], COMPRESSED) < 1e-6


def test_python_takes_a_dict_and_raises_its_error(package):
    ramp = {"op": "generate", "shape": 3, "expr": "i", "id": "y"}
    assert_same(package.run({"stages": [ramp]}, outputs=["y"])["y"], np.float32([0, 1, 2]))
    with pytest.raises(package.Error, match="unknown operation") as caught:
        package.run({"stages": [ramp, {"op": "ftt"}]})
    assert caught.value.status == 2
    assert package.__version__.count(".") == 2
