"""Whichever system call fails while outputs are made, each is wholly old or wholly new.

strace makes the calls fail. With a checkpoint, the first thread makes all of them.
"""

import collections
import re
import shutil
import signal

import numpy as np
import pytest
from chunks import long_test

NAMING = ["linkat", "rename", "renameat", "renameat2", "unlink", "unlinkat"]
WRITING = ["write", "pwrite64", "close", "fchmod", "fsync", "syncfs"]
# Not `read`: outputs use pread64, and a driver may call `read` a varying number of times.
OTHERS = [
    "openat",
    "pread64",
    "lseek",
    "flock",
    "access",
    "readlink",
    "newfstatat",
    "statfs",
    "getcwd",
]
PAIR = ["b.sigmf-data", "b.sigmf-meta"]


class Outputs:
    """A job's files, as an earlier run left them and as this run makes them."""

    def __init__(self, clweave, paths):
        self.clweave, self.folder = clweave, clweave.folder
        self.old = self.make(paths, np.float32([0.5, 0.25]), rate=4)
        self.new = self.make(paths, np.arange(8, dtype="float32") / 8, rate=8)
        assert all(self.old[name] != self.new[name] for name in self.new)

    def make(self, paths, x, rate):
        np.save(self.folder / "input", x)
        writes = [f"op: write, path: {path}" for path in paths]
        self.job = self.clweave.pipeline([f"op: read, path: input.npy, rate: {rate}", *writes])
        self.clweave("run", self.job)
        return {path.name: path.read_bytes() for path in self.folder.glob("?.*")}

    def run(self, *options, status=0):
        """Starts from the old files, and returns the calls from the first draft on."""
        shutil.rmtree(self.folder / "saved", ignore_errors=True)
        for draft in self.drafts():
            draft.unlink()
        for name, content in self.old.items():
            (self.folder / name).write_bytes(content)
        prefix = ["strace", "-o", "calls.log", *options]
        flags = ["--checkpoint", "saved"]
        self.done = self.clweave("run", self.job, *flags, prefix=prefix, status=status)
        counts, calls = collections.Counter(), []
        for line in (self.folder / "calls.log").read_text().splitlines():
            name = line.split("(")[0]
            counts[name] += 1
            if calls or "O_TMPFILE" in line:
                calls.append((name, counts[name], line))
        return calls

    def drafts(self):
        return list(self.folder.glob(".clweave-*"))

    def ages(self):
        def age(name):
            content = (self.folder / name).read_bytes()
            return {self.old[name]: "old", self.new[name]: "new"}.get(content, "mixed")

        return {name: age(name) for name in self.new}


def sweep(outputs, names, fault):
    calls = [call for call in outputs.run() if call[0] in names]
    assert len(calls) > len(outputs.new)
    is_kill = fault == "signal=KILL"
    for name, number, line in calls:
        # Syncing a whole disk so many times would be slow.
        options = ["-e", "inject=syncfs:retval=0", "-e", f"inject={name}:{fault}:when={number}"]
        ran = outputs.run(*options, status=-signal.SIGKILL if is_kill else (0, 1, 2))
        assert is_kill or any(call[:2] == (name, number) and "INJECTED" in call[2] for call in ran)
        ages = outputs.ages()
        assert "mixed" not in ages.values(), line
        if "old" in ages.values():
            assert outputs.done.returncode != 0, line
            assert any(outputs.folder.glob("saved/*.chunks")), line
        if not is_kill:
            assert ages.get(PAIR[0]) == ages.get(PAIR[1]), line
            assert outputs.done.returncode == 0 or "error: " in outputs.done.stderr, line
            assert name.startswith("unlink") or not outputs.drafts(), line


def test_each_call_that_writes_or_names_an_output_fails_in_turn(clweave):
    sweep(Outputs(clweave, ["a.npy", PAIR[0]]), NAMING + WRITING, "error=EIO")


def test_a_kill_comes_at_each_call_that_names_an_output(clweave):
    sweep(Outputs(clweave, ["a.npy", "b.csv"]), NAMING, "signal=KILL")


@long_test
@pytest.mark.parametrize("fault", ["error=EIO", "error=ENOSPC", "signal=KILL"])
@pytest.mark.parametrize("path", ["a.npy", "a.csv", "a.wav", "a.flac", "a.h5", "a.sigmf", PAIR[1]])
def test_every_call_on_a_file_fails_in_turn(clweave, path, fault):
    sweep(Outputs(clweave, [path]), NAMING + WRITING + OTHERS, fault)


def test_outputs_are_on_the_disk_before_the_checkpoint_is_removed(clweave):
    steps = {"linkat": "link", "rename": "rename", "syncfs": "sync", "unlink.*chunks": "remove"}
    calls = Outputs(clweave, ["a.npy"]).run()
    order = [step for *_, line in calls for call, step in steps.items() if re.match(call, line)]
    assert order == ["link", "rename", "sync", "remove"]


@pytest.mark.parametrize(
    "name", ["a.npy", "a.csv", "a.h5", "a.wav, rate: 8", "a.flac, rate: 8", "a.sigmf"]
)
def test_an_output_far_larger_than_its_disk_is_refused_at_once(clweave, name):
    count = 4 * shutil.disk_usage(clweave.folder).total
    stages = [f"op: generate, shape: {count}, expr: 0.5", f"op: write, path: {name}"]
    # Were it to start, the limit on a file's size would end it.
    limited = ("sh", "-c", 'ulimit -f 9999; exec "$@"', "sh")
    message = clweave("run", clweave.pipeline(stages), status=1, prefix=limited).stderr
    assert re.search("needs .* MiB, but its disk has .* MiB free", message)
    assert [path.name for path in clweave.folder.iterdir()] == ["job.yaml"]
