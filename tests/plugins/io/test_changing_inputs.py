"""An input that another program changes in the middle of a run."""

import os
import signal
import subprocess

import h5py
import numpy as np
import pytest
from chunks import faults

X = np.arange(2**15, dtype="float32")


def save(path, x):
    """In place, as most programs write."""
    if path.suffix == ".npy":
        np.save(path, x)
    elif path.suffix == ".csv":
        np.savetxt(path, x, "%6d")
    elif path.suffix == ".h5":
        with h5py.File(path, "w", locking=False) as file:
            file["x"] = x
    else:
        if not path.exists():
            path.write_text('{"global": {"core:datatype": "rf32_le"}}')
        x.tofile(path.with_suffix(".sigmf-data"))


def run_around(clweave, path, change):
    """Calls `change` after a few chunks, and returns the status and the messages."""
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "chunks=32,lanes=2"
    stages = [f"op: read, path: '{path}'", "op: map, expr: -x", "op: write, path: out.npy"]
    prefix = faults(clweave, kind="stop", after=3)
    command = [*prefix, clweave.program, "run", clweave.pipeline(stages)]
    options = {"cwd": clweave.folder, "env": clweave.env, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        try:
            change()
        finally:
            process.send_signal(signal.SIGCONT)
        return process.wait(timeout=300), process.stderr.read()


@pytest.mark.parametrize("name", ["a.npy", "a.csv", "a.h5", "a.sigmf-meta"])
def test_an_input_that_is_rewritten_fails_the_run(clweave, name):
    path = clweave.folder / name
    save(path, X)
    status, message = run_around(clweave, name, lambda: save(path, X + 1))
    assert status == 1
    assert "changed during the run" in message
    assert not (clweave.folder / "out.npy").exists()


@pytest.mark.parametrize("path", ["a.npy", "a*.npy"])
def test_an_input_that_is_replaced_fails_the_run(clweave, path):
    np.save(clweave.folder / "a.npy", X)
    np.save(clweave.folder / "b.npy", X + 1)
    new, old = clweave.folder / "b.npy", clweave.folder / "a.npy"
    status, message = run_around(clweave, path, lambda: new.replace(old))
    assert (status, "'a.npy' changed during the run" in message) == (1, True)


def test_new_permissions_are_no_change(clweave):
    path = clweave.folder / "a.npy"
    np.save(path, X)
    assert run_around(clweave, "a.npy", lambda: path.chmod(0o400)) == (0, "")
    assert np.array_equal(np.load(clweave.folder / "out.npy"), -X)


def test_a_file_in_swmr_mode_may_grow(clweave):
    with h5py.File(clweave.folder / "a.h5", "w", libver="latest") as file:
        x = file.create_dataset("x", data=X, maxshape=(None,))
        file.swmr_mode = True

        def grow():
            x.resize((2 * len(X),))
            x[len(X) :] = X
            x.flush()

        assert run_around(clweave, "a.h5", grow) == (0, "")
    assert np.array_equal(np.load(clweave.folder / "out.npy"), -X)
