"""A file system without unnamed files, acted out by strace."""

import os

import numpy as np
from compare import assert_same

NO_UNNAMED_FILES = ["strace", "-f", "-o", "/dev/null", "-P", "out/", "-P", "out"]
NO_UNNAMED_FILES += ["-e", "inject=openat:error=EOPNOTSUPP:when=1"]
WRITE = "op: write, path: out/y.npy"
X = np.arange(5)


def test_a_failed_job_removes_its_named_draft(clweave):
    (clweave.folder / "out").mkdir()
    job = clweave.pipeline([WRITE, "op: write, in: x, path: /dev/full, format: raw"], x=X)
    assert "cannot write" in clweave("run", job, prefix=NO_UNNAMED_FILES, status=1).stderr
    assert os.listdir(clweave.folder / "out") == []


def test_the_draft_of_a_killed_run_is_named_and_kept(clweave):
    folder = clweave.folder / "out"
    folder.mkdir()
    names = [".clweave-1-0.tmp", ".clweave-2-0.tmp", "other.tmp"]
    for name in names:
        (folder / name).touch()
    for name in names[1:]:
        os.utime(folder / name, (1e9, 1e9))
    warnings = clweave("run", clweave.pipeline([WRITE], x=X), prefix=NO_UNNAMED_FILES).stderr
    assert [name for name in names if name in warnings] == [".clweave-2-0.tmp"]
    assert sorted(os.listdir(folder)) == [*names, "y.npy"]
    assert_same(np.load(folder / "y.npy"), X)
