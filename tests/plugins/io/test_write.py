"""What `write` does for every format: outputs appear whole or not at all."""

import os
import stat

import numpy as np
import pytest
from compare import assert_same, random_array

X = np.int16([1, 2, 3])


def shell(script):
    """A prefix that runs the program as "$@" in a shell script."""
    return ("sh", "-c", script, "sh")


def test_an_output_may_replace_the_input_and_keeps_its_permissions(clweave):
    job = clweave.pipeline(["op: write, path: in_x.npy, format: csv"], x=X)
    path = clweave.folder / "in_x.npy"
    path.chmod(0o640)
    clweave("run", job)
    assert path.read_text() == "1\n2\n3\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert sorted(os.listdir(clweave.folder)) == ["in_x.npy", "job.yaml"]


def test_a_new_output_follows_the_umask(clweave):
    clweave.run([], prefix=shell('umask 002; exec "$@"'), x=X)
    assert stat.S_IMODE((clweave.folder / "out_0.npy").stat().st_mode) == 0o664


def test_a_failed_run_touches_nothing(clweave):
    (clweave.folder / "old.csv").write_text("old")
    stages = [
        "op: write, path: old.csv",
        "op: write, path: new.npy",
        "op: print",
        "op: write, path: bad.wav, rate: 1",
    ]
    job = clweave.pipeline(stages, x=np.float32([np.nan]))
    assert clweave("run", job, status=1).stdout == ""
    assert (clweave.folder / "old.csv").read_text() == "old"
    assert sorted(os.listdir(clweave.folder)) == ["in_x.npy", "job.yaml", "old.csv"]


@pytest.mark.parametrize("name", ["a.npy", "a.csv", "a.raw", "a.wav", "a.png"])
def test_running_out_of_room_leaves_the_old_file(clweave, name):
    (clweave.folder / name).write_text("old")
    x = random_array((1024, 1024), "uint16" if name == "a.png" else "int16")
    stages = ["op: read, path: in_x.npy, rate: 1", f"op: write, path: {name}"]
    job = clweave.pipeline(stages, x=x)
    limited = shell('trap "" XFSZ; ulimit -f 1024; exec "$@"')
    assert f"cannot write '{name}'" in clweave("run", job, status=1, prefix=limited).stderr
    assert (clweave.folder / name).read_text() == "old"
    assert sorted(os.listdir(clweave.folder)) == [name, "in_x.npy", "job.yaml"]


@pytest.mark.parametrize("dangling", [False, True])
def test_a_symbolic_link_is_followed(clweave, dangling):
    (clweave.folder / "store").mkdir()
    target = clweave.folder / "store" / "real.npy"
    if not dangling:
        target.write_text("old")
    (clweave.folder / "store" / "middle").symlink_to("real.npy")
    (clweave.folder / "a.npy").symlink_to("store/middle")
    clweave.run(["op: write, path: a.npy"], x=X)
    assert (clweave.folder / "a.npy").is_symlink()
    assert_same(np.load(target), X)


def test_the_null_device_takes_anything(clweave):
    assert_same(clweave.run(["op: write, path: /dev/null"], x=X), X)
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_standard_output_gets_its_share_in_the_pipelines_order(clweave, path):
    stages = ["op: print", f"op: write, path: '{path}', format: csv", "op: print, label: end"]
    job = clweave.pipeline(stages, x=X)
    text = "[1, 2, 3]\n1\n2\n3\nend: [1, 2, 3]\n"
    assert clweave("run", job).stdout == text
    clweave("run", job, prefix=shell('echo first > log; "$@" >> log'))
    assert (clweave.folder / "log").read_text() == "first\n" + text


def test_a_named_pipe_stays_a_pipe(clweave):
    os.mkfifo(clweave.folder / "a.raw")
    reader = os.open(clweave.folder / "a.raw", os.O_RDONLY | os.O_NONBLOCK)
    clweave.run(["op: write, path: a.raw"], x=X)
    assert os.read(reader, 100) == X.tobytes()
    os.close(reader)


@pytest.mark.parametrize(
    ("options", "x", "cause"),
    [
        ("path: nowhere/a.npy", X, "the folder 'nowhere/' does not exist"),
        ("path: ~/a.npy", X, "only a shell expands ~"),
        ("path: .", X, "is a folder"),
        ("path: a.xyz", X, "no format has the extension '.xyz'"),
        ("path: a", X, "has no extension"),
        ("path: a.mp3", X, "cannot write 'a.mp3'"),
        ("path: a.flac, rate: 96001", X, "multiples of 10"),
        ("path: a.flac, rate: 8", np.zeros((9, 2)), "1 to 8 channels"),
        ("path: a.cu8", X, "cast the samples to complex64"),
        ("path: a.sigmf", np.uint8([1]), "cannot hold uint8"),
        ("path: a.npy, rate: 8", X, "'rate' does not apply to the npy format"),
        ("path: a.raw, header: a", X, "'header' does not apply to the raw format"),
        ("path: a.npy, in: [x, y]", X, "holds one array"),
        ("path: a.csv, in: [x, y]", X[:2], "1-D and of one length"),
        ("path: a.csv", np.zeros((2, 2, 2)), "cannot hold the shape [2, 2, 2]"),
        ("path: a.csv, header: [a, b]", X, "2 names for 1 columns"),
        ("path: a.csv, header: true", X, "'header' names the columns"),
        ("path: a.wav", X, "no sample rate"),
        ("path: a.wav, rate: 0.5", X, "cannot hold the rate 0.5"),
        ("path: a.wav, rate: 8, encoding: pcm15", X, "did you mean 'pcm16'?"),
        ("path: a.wav, rate: 8", np.zeros(2, complex), "cannot hold complex128"),
        ("path: a.wav, rate: 8", np.zeros((2000, 2)), "transpose"),
    ],
)
def test_check_refuses_what_cannot_be_written(clweave, options, x, cause):
    assert cause in clweave.refusal([f"op: write, {options}"], y=X, x=x)
