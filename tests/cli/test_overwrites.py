"""A command that is refused or fails leaves the user's files as they were."""

import subprocess

import numpy as np
import pytest

X = np.arange(2**18, dtype="int32")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("flag", ["--report", "--trace"])
@pytest.mark.parametrize("name", ["in_x.npy", "./job.yaml", "link.json"])
def test_a_record_does_not_replace_what_the_job_reads(clweave, flag, name):
    job = clweave.pipeline(["op: write, path: out.npy"], x=X)
    (clweave.folder / "link.json").symlink_to("in_x.npy")
    before = contents(clweave.folder)
    message = clweave("run", job, flag, name, status=2).stderr
    assert f"{flag} would replace {name}, which the job reads" in message
    assert contents(clweave.folder) == before


def doubling_job(folder, output):
    for name in ("a", "a_out"):
        np.save(folder / f"{name}.npy", X)
    (folder / "job.yaml").write_text(
        "params: {input: a.npy}\nstages:\n  - {op: read, path: '${input}'}\n"
        f"  - {{op: map, expr: 2 * x}}\n  - {{op: write, path: '{output}'}}\n"
    )
    return "run", "job.yaml", "--each", "input=a*.npy"


def test_each_does_not_replace_a_file_that_it_has_yet_to_read(clweave):
    command = doubling_job(clweave.folder, "${input.stem}_out.npy")
    before = contents(clweave.folder)
    assert "it would replace a_out.npy" in clweave(*command, status=2).stderr
    assert contents(clweave.folder) == before


def test_each_may_replace_the_file_in_hand(clweave):
    clweave(*doubling_job(clweave.folder, "${input}"))
    for name in ("a", "a_out"):
        assert np.array_equal(np.load(clweave.folder / f"{name}.npy"), 2 * X)


@pytest.mark.parametrize("last", ["write, path: '-', format: raw", "print"])
def test_a_stream_that_fails_leaves_the_file_of_an_earlier_stage(clweave, last):
    stages = ["op: write, path: out.npy", f"op: {last}, in: x"]
    job = clweave.pipeline(stages, x=X[:8])
    (clweave.folder / "out.npy").write_text("earlier")
    before = contents(clweave.folder)
    to_full_disk = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
    assert "cannot write" in clweave("run", job, prefix=to_full_disk, status=(1, 2)).stderr
    assert contents(clweave.folder) == before


def test_a_reader_that_leaves_ends_the_job_quietly_with_no_draft_left(clweave):
    stages = ["op: write, path: out.npy", "op: write, in: x, path: '-', format: raw"]
    command = [clweave.program, "run", clweave.pipeline(stages, x=X)]
    before = contents(clweave.folder)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=clweave.folder, env=clweave.env, **pipes) as process:
        assert process.stdout.read(8) == X[:2].tobytes()
        process.stdout.close()
        assert (process.wait(timeout=60), process.stderr.read()) == (141, b"")
    assert contents(clweave.folder) == before
