"""One job on three MPI ranks of this host."""

import signal as signals

import numpy as np
import pytest
from chunks import (
    SPECTRUM,
    THREE,
    cpu_devices,
    cut_into,
    faults,
    needs_mpi,
    on_rank,
    same_bits,
    shares,
    signal,
    spectrum,
)
from compare import relative_error


@pytest.fixture
def flags(clweave):
    needs_mpi(clweave)
    return cpu_devices(clweave, 1)


def test_three_ranks_give_the_bits_of_one_and_print_once(clweave, flags):
    x = signal(2**22)
    stages = [*SPECTRUM, "op: print, label: power"]
    alone = clweave.run(stages, flags=flags, x=x)
    assert same_bits(clweave.run(stages, flags=flags, prefix=THREE, x=x), alone)
    assert relative_error(alone, spectrum(x)) < 1e-6
    assert [device["rank"] for device in clweave.report["devices"]] == [0, 1, 2]
    assert min(shares(clweave)) > 0
    assert clweave("run", "job.yaml", *flags, prefix=THREE).stdout.count("power") == 1


def test_ranks_divide_the_hosts_devices_and_get_what_waits_between_phases(clweave, flags):
    cut_into(clweave, 8)
    x = np.random.default_rng(0).integers(-9, 9, (64, 48))
    stages = ["op: cumsum, axis: 0", "op: cumsum, axis: 1, id: sums"]
    stages += [
        "op: map, expr: x > 0, id: mask",
        "op: select, in: [sums, mask]",
        "op: map, expr: -x",
    ]
    got = clweave.run(stages, flags=cpu_devices(clweave, 4), prefix=THREE, x=x)
    sums = x.cumsum(0).cumsum(1)
    assert np.array_equal(got, -sums[sums > 0])
    assert [device["rank"] for device in clweave.report["devices"]] == [0, 0, 1, 2]


def test_another_rank_takes_over_a_small_job_that_selects_nothing(clweave, flags):
    stages = ["op: map, expr: x > 9, id: mask", "op: select, in: [x, mask], id: none"]
    stages += ["op: concat, in: [none, x]"]
    prefix, x = on_rank(0, faults(clweave, kind="fail")), np.arange(5)
    assert np.array_equal(clweave.run(stages, flags=flags, prefix=prefix, x=x), x)
    assert shares(clweave)[0] == 0 and "is dropped" in clweave.stderr


def test_a_bad_pipeline_is_reported_once(clweave, flags):
    job = clweave.pipeline(["op: nonsense"])
    assert clweave("run", job, *flags, prefix=THREE, status=2).stderr.count("nonsense'") == 1


def test_a_rank_that_cannot_read_ends_all_with_the_cause(clweave, flags):
    job = clweave.pipeline([*SPECTRUM, "op: write, path: y.npy"], x=signal(2**22))
    (clweave.folder / "elsewhere").mkdir()
    done = clweave("run", job, *flags, prefix=on_rank(2, ["env", "-C", "elsewhere"]), status=2)
    assert "in_x.npy" in done.stderr and "(on rank 2)" in done.stderr
    assert not (clweave.folder / "y.npy").exists()


def test_a_rank_without_a_device_ends_all_with_the_cause(clweave, flags):
    job = clweave.pipeline([*SPECTRUM, "op: print"], x=signal(5000))
    (clweave.folder / "none").mkdir()
    prefix = on_rank(1, ["env", "-u", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS=none/"])
    done = clweave("run", job, *flags, prefix=prefix, status=1)
    assert "no OpenCL platform" in done.stderr and "(on rank 1)" in done.stderr


def test_a_killed_rank_ends_all_and_the_job_resumes(clweave, flags):
    x = signal(2**22)
    alone = clweave.run(SPECTRUM, flags=flags, x=x)
    flags = [*flags, "--checkpoint", "saved"]
    # The others are slowed, or they would finish its chunks before mpirun ends them.
    prefix = [*faults(clweave, ms=300), *on_rank(1, faults(clweave, kind="kill", after=2))]
    (clweave.folder / "out_0.npy").unlink()
    clweave("run", "job.yaml", *flags, prefix=prefix, status=128 + signals.SIGKILL)
    assert not (clweave.folder / "out_0.npy").exists()
    clweave("run", "job.yaml", *flags, "--report", "report.json", prefix=THREE)
    assert same_bits(np.load(clweave.folder / "out_0.npy"), alone)
    assert '"chunks_resumed": 0' not in (clweave.folder / "report.json").read_text()


def test_tasks_that_mpi_does_not_join_are_refused(clweave, flags):
    job = clweave.pipeline(["op: constant, values: 7", "op: print"])
    clweave.env["SLURM_STEP_NUM_TASKS"] = "4"
    assert "srun --mpi=pmix" in clweave("run", job, *flags, status=1).stderr
    clweave.env["CLWEAVE_NO_MPI"] = "1"
    assert "7" in clweave("run", job, *flags).stdout


def test_a_launcher_that_gives_only_a_rank_starts_one_job(clweave, flags):
    job = clweave.pipeline(["op: constant, values: 7", "op: print, label: seven"])
    prefix = [*THREE, "env", "-u", "OMPI_COMM_WORLD_SIZE"]
    assert clweave("run", job, *flags, prefix=prefix).stdout.count("seven") == 1


@pytest.mark.parametrize(("granted", "ranks"), [("h100:2", [0, 0, 1, 1, 2, 2]), ("1", [0, 1, 2])])
def test_gpus_that_slurm_has_divided_are_not_divided_again(clweave, flags, granted, ranks):
    clweave.env["SLURM_GPUS_PER_TASK"] = granted
    clweave.run([], flags=cpu_devices(clweave, 2), prefix=THREE, x=np.arange(5))
    assert [device["rank"] for device in clweave.report["devices"]] == ranks


def test_the_hint_for_srun_comes_before_mpi_can_abort(clweave, flags):
    job = clweave.pipeline(["op: constant, values: 7", "op: print"])
    names = ["JOBID", "JOB_ID", "STEPID", "STEP_ID", "PROCID", "NODEID", "LOCALID"]
    clweave.env |= {f"SLURM_{name}": "0" for name in names}
    clweave.env |= {"SLURM_STEP_NUM_TASKS": "4", "SLURM_NODELIST": "localhost"}
    assert "use srun --mpi=pmix" in clweave("run", job, *flags, status=1).stderr.splitlines()[0]
