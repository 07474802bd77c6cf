"""After any end, the same command resumes and gives the same bits."""

import fcntl
import json
import os
import shutil
import signal as signals
import subprocess
import time

import numpy as np
import pytest
from chunks import SPECTRUM, cpu_devices, cut_into, faults, same_bits, signal, spectrum
from compare import relative_error
from tunings import digest, store_tuning

STAGES = [*SPECTRUM[:3], "op: write, path: frames.npy", *SPECTRUM[3:], "op: write, path: power.npy"]
UNWRITABLE = "op: write, path: /dev/full, format: raw"
FLAGS = ["--memory", "2MiB", "--checkpoint", "saved", "--report", "report.json"]


class Job:
    def __init__(self, clweave):
        self.clweave, self.folder = clweave, clweave.folder
        self.file = clweave.pipeline(STAGES, x=signal())
        clweave("run", self.file)
        self.uncut = self.take_outputs()
        assert relative_error(self.uncut[1], spectrum(signal())) < 1e-6

    def take_outputs(self):
        paths = [self.folder / name for name in ("frames.npy", "power.npy")]
        arrays = [np.load(path) for path in paths]
        for path in paths:
            path.unlink()
        return arrays

    def run(self, *flags, **options):
        return self.clweave("run", self.file, *FLAGS, *flags, **options)

    def kill_after(self, launches, *flags):
        prefix = faults(self.clweave, kind="kill", after=launches)
        self.run(*flags, prefix=prefix, status=-signals.SIGKILL)
        self.assert_no_output()

    def assert_no_output(self):
        assert not [path for path in self.folder.iterdir() if "frames" in path.name]

    def resume(self, *flags):
        """Returns how many chunks it did not have to run."""
        self.stderr = self.run(*flags).stderr
        assert all(map(same_bits, self.take_outputs(), self.uncut))
        assert not list(self.folder.glob("saved/*"))
        return json.loads((self.folder / "report.json").read_text())["chunks_resumed"]

    def files(self):
        return sorted((self.folder / "saved").glob("*.chunks"))


@pytest.fixture
def job(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "lanes=2"
    return Job(clweave)


def test_each_kill_keeps_the_chunks_before_it(job):
    job.kill_after(10)
    job.kill_after(10)
    assert 14 <= job.resume() <= 20 and job.stderr == ""


def test_kills_at_random_moments(job):
    rng = np.random.default_rng(0)
    command = [*faults(job.clweave, kind="slow", ms=20), job.clweave.program, "run", job.file]
    for _ in range(4):
        with subprocess.Popen([*command, *FLAGS], cwd=job.folder, env=job.clweave.env) as process:
            before = len(job.files())
            while len(job.files()) == before and process.poll() is None:
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
    assert job.resume() > 0


def test_ctrl_c_saves_and_leaves_no_output(job):
    prefix = faults(job.clweave, kind="interrupt", after=8, ms=100)
    assert "the same command resumes" in job.run(prefix=prefix, status=130).stderr
    job.assert_no_output()
    assert job.resume() >= 7


def test_a_full_disk_ends_the_run_and_loses_no_chunk(job):
    cut_into(job.clweave, 32)  # One of these fits under the limit, and a fifth of them do not.
    job.resume()  # The drivers write their caches.
    done = job.run(prefix=["prlimit", f"--fsize={2**19}"], status=1)
    assert "cannot write saved/" in done.stderr
    job.assert_no_output()
    assert job.resume() > 0


@pytest.mark.parametrize("where", [5, 100, 5000, -1])
def test_a_damaged_file_falls_back_to_those_before(job, where):
    job.kill_after(14)
    shutil.copytree(job.folder / "saved", job.folder / "sound")
    sound = job.resume()
    shutil.copytree(job.folder / "sound", job.folder / "saved", dirs_exist_ok=True)
    data = bytearray(job.files()[1].read_bytes())
    data[where] ^= 4
    job.files()[1].write_bytes(data)
    assert 4 <= job.resume() < sound
    assert "damaged" in job.stderr


def test_a_real_number_with_a_right_checksum_is_damage(job):
    header = json.dumps({"identity": {}, "settings": {"lanes": 5e60}})
    start = "clweave checkpoint 1 "
    (job.folder / "saved").mkdir()
    (job.folder / "saved" / "000001.chunks").write_text(
        f"{start}{digest(start + header)} {header}\n"
    )
    assert job.resume() == 0 and "damaged" in job.stderr


def test_the_count_of_devices_and_the_cap_may_change(job):
    job.clweave("run", job.file, *cpu_devices(job.clweave, 1))
    job.uncut = job.take_outputs()
    job.kill_after(10, *cpu_devices(job.clweave, 3))
    done = job.clweave(
        "run", job.file, "--memory", "200KiB", *FLAGS[2:], *cpu_devices(job.clweave, 1)
    )
    assert all(map(same_bits, job.take_outputs(), job.uncut)), done.stderr
    assert json.loads((job.folder / "report.json").read_text())["chunks_resumed"] > 0


def test_one_long_factorial_resumes(clweave):
    """p is a prime, so (p - 1)! + 1 is a multiple of it."""
    p = 2**31 - 1
    stages = [f"op: constant, values: [{p}], dtype: uint64", "op: wprime, method: direct, id: test"]
    job = clweave.pipeline([*stages, "op: write, in: test.residue, path: residue.npy"])
    prefix = faults(clweave, kind="kill", after=20)
    clweave("run", job, *FLAGS[2:], prefix=prefix, status=-signals.SIGKILL)
    clweave("run", job, *FLAGS[2:])
    assert np.load(clweave.folder / "residue.npy").tolist() == [0]
    assert json.loads((clweave.folder / "report.json").read_text())["chunks_resumed"] > 0


def change_pipeline(job):
    path = job.folder / job.file
    path.write_text(path.read_text().replace("op: window", "op: window, kind: hamming"))


def change_one_sample(job):
    path = job.folder / "in_x.npy"
    times = path.stat()
    np.load(path, "r+")[700_000] += 1
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def change_tuning(job):
    store_tuning(job.clweave, "fft/1 float32 from real 256 rows", "points=4")


def change_version(job):
    header = "of any other form"
    start = "clweave checkpoint 2 "
    job.files()[0].write_text(f"{start}{digest(start + header)} {header}\n")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (change_pipeline, "a different pipeline"),
        (change_one_sample, "a different input"),
        (change_tuning, "a different tuning"),
        (change_version, "has format 2"),
    ],
)
def test_another_jobs_checkpoint_is_refused_and_kept(job, change, reason):
    # A transform that chains on chip uses no tuning.
    flags = ["--no-fuse"] if change is change_tuning else []
    job.kill_after(20, *flags)
    change(job)
    before = [path.read_bytes() for path in job.files()]
    assert reason in job.run(*flags, status=2).stderr
    assert [path.read_bytes() for path in job.files()] == before


def test_a_tuning_that_the_job_does_not_use_may_change(job):
    job.kill_after(6)
    store_tuning(job.clweave, "fft/1 float64 complex 1000 rows", "points=4")
    assert job.resume() > 0


def test_a_map_with_other_keys_is_another_pipeline(clweave):
    source = "kernel void f(global int* x, global int* y) { y[0] = A - B; }"

    def job(**defines):
        kernel = {"op": "kernel", "source": source, "defines": defines}
        return clweave.pipeline(["op: constant, values: [0], dtype: int32", kernel, UNWRITABLE])

    clweave("run", job(A=1, B=2), *FLAGS[2:], status=(1, 2))
    assert "a different pipeline" in clweave("run", job(B=1, A=2), *FLAGS[2:], status=2).stderr


@pytest.mark.parametrize("name", ["a.sigmf-data", "part.h"])
def test_a_file_that_no_option_names_is_part_of_the_input(clweave, name):
    meta = {"global": {"core:datatype": "rf32_le"}, "captures": []}
    source = '#include "part.h"\nkernel void f(global float* x, global float* y) { y[0] = A; }'
    for file, text in {
        "a.sigmf-meta": json.dumps(meta),
        "a.sigmf-data": "abcd",
        "part.h": "#define A 1",
    }.items():
        (clweave.folder / file).write_text(text)
    job = clweave.pipeline(
        ["op: read, path: a.sigmf-meta", {"op": "kernel", "source": source}, UNWRITABLE]
    )
    for _ in range(2):
        assert "cannot write" in clweave("run", job, *FLAGS[2:], status=(1, 2)).stderr
    os.utime(clweave.folder / name, (1e9, 1e9))
    assert "a different input" in clweave("run", job, *FLAGS[2:], status=2).stderr


def test_a_pipe_at_another_rate_is_another_input(clweave):
    def run(rate):
        read = f"op: read, path: '-', format: raw, dtype: float32, rate: {rate}"
        job = clweave.pipeline([read, "op: map, expr: x * coord", UNWRITABLE])
        return clweave("run", job, *FLAGS[2:], stdin=bytes(64), status=(1, 2)).stderr

    assert "cannot write" in run(8000)
    assert "a different input" in run(9000)


def test_another_build_of_a_plugin_is_refused(clweave):
    plugins = clweave.folder / "plugins"
    shutil.copytree(clweave.build / "lib/test_plugins/softclip", plugins)
    job = clweave.pipeline(["op: softclip", UNWRITABLE], x=signal())

    def run():
        return clweave("run", job, "--plugin-path", plugins, *FLAGS[2:], status=(1, 2)).stderr

    assert "cannot write" in run()
    os.utime(plugins / "softclip.so", (1e9, 1e9))
    assert "cannot write" in run()
    with (plugins / "softclip.so").open("ab") as file:
        file.write(b"\0")
    assert "a different build of the plugin 'softclip'" in run()


def test_another_build_of_a_file_format_is_refused_until_it_is_removed(clweave):
    source = clweave.root / "tests/plugins/io/rival_format.c"
    plugin, include = clweave.folder / "rival.so", clweave.root / "framework/include"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", include, source, "-o", plugin], check=True)
    job = clweave.pipeline(["op: map, expr: -x", UNWRITABLE], x=signal())

    def run():
        return clweave("run", job, "--plugin-path", ".", *FLAGS, status=(1, 2)).stderr

    assert "cannot write" in run() and "cannot write" in run()
    plugin.write_bytes(plugin.read_bytes() + b"\0")
    assert "a different build of the plugin 'rival'" in run()
    plugin.unlink()
    assert "cannot write" in run()


def test_another_device_model_is_refused(job):
    job.kill_after(6, *cpu_devices(job.clweave, 1))
    job.clweave.env["POCL_DEVICES"] = "basic"
    assert "a different device model" in job.run("--devices", "cpu", status=2).stderr


def test_a_run_on_another_host_keeps_the_folder(job):
    """Over NFS, only its lock on a file reaches this host."""
    (job.folder / "saved").mkdir()
    with (job.folder / "saved" / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using saved" in job.run(status=2).stderr
        assert (job.folder / "saved" / ".lock").exists()
    assert job.resume() == 0
