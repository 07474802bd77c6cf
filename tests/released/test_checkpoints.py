"""Each checkpoint that the release left is cut as it was, and none of its chunks runs again."""

import json
import os
import shutil

import numpy as np
import pytest
from chunks import spectrum
from compare import relative_error
from released import FROZEN
from tunings import digest

HEADER_PREFIX = "clweave checkpoint 1 "


def samples(count):
    """The float32 values of input.raw. A checkpoint holds their digest, so they never change."""
    k = np.arange(count, dtype=np.int64)
    return ((k * k % 8191 * 31 + k * 7) % 1021 - 510).astype(np.float32) / 256


def complex_rows(x, length):
    return x.view(complex).reshape(-1, length)


def column_sums(x):
    return x.reshape(-1, 64).sum(0)


def selected_totals(x):
    return np.cumsum(x[x > 0.5] ** 2 - 1)


# For each job: its samples, the first run's --memory, how many chunks it saved, and the answer.
CUT_JOBS = {
    "batched_fft": (96 * 128, "32KiB", 5, lambda x: np.fft.fft(complex_rows(x, 64))),
    # The whole first phase, and a part of the second.
    "fft_2d": (48 * 128, "32KiB", 16, lambda x: np.fft.fft2(complex_rows(x, 64))),
    # One line that does not fit, so its expansion depends on the memory.
    "long_fft": (2 * 4096, "32KiB", 6, lambda x: np.fft.fft(x.view(complex))),
    "spectrum": (2**14 + 77, "32KiB", 9, spectrum),
    # Cut into chunks of four columns, each of which reads every row.
    "column_sums": (4096 * 64, "256KiB", 7, column_sums),
    "column_sums_by_rows": (2**21, "128KiB", 4, column_sums),
    # All eight chunks of the select, and one of the stages after it.
    "select": (12000, "32KiB", 9, selected_totals),
}


def with_device(data, model):
    """The bytes of a checkpoint's file, as a device of that model would have written them."""

    def line(prefix, fields):
        text = json.dumps(fields)
        return f"{prefix}{digest(prefix + text)} {text}\n".encode()

    def parsed(prefix, raw):
        check, text = raw.decode().removeprefix(prefix).split(" ", 1)
        assert check == digest(prefix + text)
        return json.loads(text)

    first, rest = data.split(b"\n", 1)
    header = parsed(HEADER_PREFIX, first)
    header["identity"]["device model or driver"] = model
    changed = line(HEADER_PREFIX, header)
    while rest:
        first, rest = rest.split(b"\n", 1)
        record = parsed("", first) | {"device": model}
        size = sum(piece["bytes"] for piece in record["pieces"])
        changed += line("", record) + rest[:size]
        rest = rest[size:]
    return changed


def resume(clweave, job, *flags, x=None):
    """Runs the job on a copy of its checkpoint, and returns the report."""
    shutil.copytree(FROZEN / "checkpoints" / job, clweave.folder, dirs_exist_ok=True)
    if x is not None:
        x.tofile(clweave.folder / "input.raw")
    for path in clweave.folder.glob("*.raw"):
        os.utime(path, (1e9, 1e9))
    device = json.loads(clweave("devices", "--json").stdout)[0]
    model = "\n".join([device["platform"], device["name"], device["driver"]])
    for path in (clweave.folder / "saved").iterdir():
        path.write_bytes(with_device(path.read_bytes(), model))

    flags = ["--checkpoint", "saved", "--devices", 0, "--report", "report.json", *flags]
    assert clweave("run", "job.yaml", *flags).stderr == ""
    assert list(clweave.folder.glob("saved/*")) == []
    return json.loads((clweave.folder / "report.json").read_text())


def error_of(clweave, want):
    return relative_error(np.load(clweave.folder / "out.npy"), want)


@pytest.mark.parametrize("same_cap", [True, False], ids=["same_cap", "no_cap"])
@pytest.mark.parametrize("job", CUT_JOBS)
def test_a_job_killed_part_way_resumes(clweave, job, same_cap):
    count, memory, saved, answer = CUT_JOBS[job]
    x = samples(count)
    report = resume(clweave, job, *(["--memory", memory] if same_cap else []), x=x)
    assert report["chunks"] > report["chunks_resumed"] == saved
    assert error_of(clweave, answer(x.astype(float))) < 1e-6


def test_an_uncut_job_that_could_not_write_runs_no_kernel_again(clweave):
    x = samples(24 * 64)
    report = resume(clweave, "uncut", x=x)
    assert (report["chunks_resumed"], report["chunks"], report["kernel_launches"]) == (1, 1, 0)
    bins = np.fft.rfft(x.astype(float).reshape(-1, 64))
    assert error_of(clweave, bins) < 1e-6
    power = np.fromfile(clweave.folder / "power.raw", np.float32)
    assert relative_error(power, (abs(bins) ** 2).mean(0)) < 1e-6


def test_an_uncut_job_killed_after_its_select_resumes(clweave):
    x = samples(6000)
    report = resume(clweave, "uncut_select", x=x)
    assert (report["chunks_resumed"], report["chunks"]) == (1, 2)
    assert error_of(clweave, selected_totals(x.astype(float))) < 1e-6


def test_a_job_cut_by_a_count_of_chunks_resumes(clweave):
    report = resume(clweave, "letters")
    assert (report["chunks_resumed"], report["chunks"]) == (3, 4)
    assert (clweave.folder / "capitals.raw").read_text() == "ABCDEFGHIJKLMNOP"
