"""The program cache, as processes meet it."""

import subprocess

import numpy as np
import pytest
from compare import assert_same

X = np.arange(8, dtype="int32")
STAGES = ["op: map, expr: x * x"]


@pytest.fixture(autouse=True)
def no_probes(clweave):
    """A probe of NVIDIA's local memory is a program too."""
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "ptx=0"


@pytest.fixture
def cache(clweave):
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    return clweave.folder / "cache"


def programs_built(clweave):
    assert_same(clweave.run(STAGES, x=X), X * X)
    return clweave.report["programs_built"]


def files_in(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


def test_a_second_run_builds_nothing_until_an_entry_is_cut_short(clweave, cache):
    assert [programs_built(clweave), programs_built(clweave)] == [1, 0]
    for entry in files_in(cache):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert [programs_built(clweave), programs_built(clweave)] == [1, 0]


def test_eight_processes_fill_one_cold_cache(clweave, cache):
    job = clweave.pipeline([*STAGES, "op: write, path: $out"], x=X)
    commands = [[clweave.program, "run", job, "--set", f"out={k}.npy"] for k in range(8)]
    running = [subprocess.Popen(line, cwd=clweave.folder, env=clweave.env) for line in commands]
    assert [process.wait(600) for process in running] == [0] * 8
    for k in range(8):
        assert_same(np.load(clweave.folder / f"{k}.npy"), X * X)
    assert not list(cache.rglob("*.tmp"))
    assert programs_built(clweave) == 0


def test_a_read_only_cache_is_read_and_never_in_the_way(clweave, cache):
    assert programs_built(clweave) == 1
    for path in [cache, *cache.rglob("*")]:
        path.chmod(0o555)
    assert programs_built(clweave) == 0
    assert_same(clweave.run(["op: map, expr: -x"], x=X), -X)


def test_a_cache_that_not_even_root_can_write_is_done_without(clweave, cache):
    cache.write_text("a file, where a folder should be")
    assert [programs_built(clweave), programs_built(clweave)] == [1, 1]


def test_the_cache_is_in_the_xdg_folder_by_default(clweave):
    del clweave.env["CLWEAVE_CACHE_DIR"]
    clweave.env["XDG_CACHE_HOME"] = str(clweave.folder / "xdg")
    assert programs_built(clweave) == 1
    assert files_in(clweave.folder / "xdg" / "clweave" / "programs")


def test_a_home_that_cannot_be_written_stops_no_device(clweave):
    devices = clweave("devices").stdout
    (clweave.folder / "home").write_text("a file, where a folder should be")
    for name in ("CLWEAVE_CACHE_DIR", "XDG_CACHE_HOME", "POCL_CACHE_DIR"):
        clweave.env.pop(name, None)
    clweave.env |= {"HOME": str(clweave.folder / "home"), "TMPDIR": str(clweave.folder)}
    assert clweave("devices").stdout.count("compute units") == devices.count("compute units")
    assert programs_built(clweave) == 1
