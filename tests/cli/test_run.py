"""The flags of `clweave run`."""

import json

import numpy as np
import pytest
from compare import assert_same

X = np.arange(2**16, dtype="int32")
TWO_MAPS = ["op: map, expr: x * x", "op: map, expr: -x"]


def run(clweave, *flags):
    assert_same(clweave.run(TWO_MAPS, flags=flags, x=X), -(X * X))
    return clweave.report


def test_the_report_counts_what_the_job_did(clweave):
    report = run(clweave)
    assert clweave.stderr == ""
    assert 0 < report.pop("device_ms") < report.pop("wall_ms")
    assert report.pop("programs_built") in (0, 1)
    assert report.pop("peak_device_bytes") // X.nbytes == 2
    assert [(group["stages"], group["launches"]) for group in report.pop("groups")] == [([2, 3], 1)]
    name = json.loads(clweave("devices", "--json").stdout)[0]["name"]
    assert report == {
        "kernel_launches": 1,
        "bytes_to_device": X.nbytes,
        "bytes_from_device": X.nbytes,
        "chunks": 1,
        "chunks_resumed": 0,
        "samples_lost": 0,
        "ranks": [{"rank": 0, "bytes_sent": 0, "bytes_received": 0}],
        "devices": [{"name": name, "rank": 0, "chunks": 1}],
    }


def test_repeats_show_in_the_trace_and_change_neither_result_nor_counts(clweave):
    report = run(clweave, "--no-fuse", "--repeat", 3, "--trace", "trace.json")
    assert (report["kernel_launches"], report["bytes_to_device"]) == (2, X.nbytes)
    events = json.loads((clweave.folder / "trace.json").read_text())["traceEvents"]
    lanes = {event["args"]["name"]: event["tid"] for event in events if event["ph"] == "M"}
    spans = [event for event in events if event["ph"] == "X"]
    assert all(span["ts"] >= 0 and span["dur"] >= 0 for span in spans)
    queue = f"device 0 ({report['devices'][0]['name']}), queue 0"

    def in_lane(name):
        return [span for span in spans if span["tid"] == lanes[name]]

    assert in_lane("host")[-1]["name"] == "stage 4 (write)"
    assert in_lane(f"{queue}: upload")[-1]["name"] == "upload stage 1 (read)"
    kernels = in_lane(f"{queue}: kernels")
    assert len(kernels) == 6
    pairs = zip(kernels[::2], kernels[1::2], strict=True)
    times = [(last["ts"] + last["dur"] - first["ts"]) / 1000 for first, last in pairs]
    assert report["device_ms"] == pytest.approx(np.median(times), abs=1e-4)


def test_the_profile_has_a_line_for_each_group(clweave):
    run(clweave, "--profile", "--memory", "16MiB")
    _, heading, group, total = clweave.stderr.splitlines()
    assert "GB/s" in heading
    assert group.split()[1:4] == ["1", "512", "KiB"]
    assert group.endswith("%  map, map")
    assert float(total.split()[0]) == pytest.approx(clweave.report["device_ms"], abs=1e-3)


def test_memory_caps_the_job(clweave):
    assert run(clweave, "--memory", "0.6 MiB")["peak_device_bytes"] <= 0.6 * 2**20
    assert run(clweave, "--memory", "300KiB")["peak_device_bytes"] <= 300 * 2**10


def test_devices_are_chosen_by_number_or_kind(clweave):
    devices = json.loads(clweave("devices", "--json").stdout)
    last = devices[-1]
    first_of_kind = next(device for device in devices if device["type"] == last["type"])
    assert run(clweave, "--devices", last["index"])["devices"][0]["name"] == last["name"]
    assert run(clweave, "--devices", last["type"])["devices"][0]["name"] == first_of_kind["name"]
    assert last["name"] in clweave("run", "job.yaml", "--devices", 99, status=2).stderr


def test_each_runs_every_file_in_one_process_and_goes_past_a_bad_one(clweave):
    for folder in ("in", "out"):
        (clweave.folder / folder).mkdir()
    good = {"a": X, "c $1 [x]": X[::-1]}
    for name, array in good.items():
        np.save(clweave.folder / "in" / f"{name}.npy", array)
    (clweave.folder / "in" / "b.npy").write_text("not an array")
    stages = ["op: read, path: $file", *TWO_MAPS, "op: write, path: 'out/${file.stem}.npy'"]
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = "ptx=0"  # NVIDIA's probe would count as a program.
    flags = ["--each", "file=in/*.npy", "--report", "report.json"]
    message = clweave("run", clweave.pipeline(stages), *flags, status=2).stderr
    assert "(with file=in/b.npy)" in message
    assert message.endswith("1 of 3 files failed\n")
    assert sorted(path.stem for path in (clweave.folder / "out").iterdir()) == list(good)
    for name, array in good.items():
        assert_same(np.load(clweave.folder / "out" / f"{name}.npy"), -(array * array))
    report = json.loads((clweave.folder / "report.json").read_text())
    assert (report["kernel_launches"], report["programs_built"]) == (2, 1)


def test_each_warns_once_where_its_files_share_an_output(clweave):
    job = clweave.pipeline(["op: read, path: $file", "op: write, path: out.npy"], a=X, b=X, c=-X)
    message = clweave("run", job, "--each", "file=in_*.npy").stderr
    assert message.count("out.npy more than once") == 1
    assert "${file.stem}" in message
    assert_same(np.load(clweave.folder / "out.npy"), -X)


def test_quiet_keeps_results_and_drops_the_rest(clweave):
    job = clweave.pipeline(["op: print, label: answer"], x=np.array(42))
    assert "42" in clweave("run", job, "--quiet").stdout
    assert clweave("check", job, "--quiet").stdout == ""


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--verfy"], "did you mean '--verify'?"),
        (["--set", "size"], "--set takes NAME=VALUE"),
        (["--set"], "--set"),
        (["--each", "file=*.wav"], "no file matches '*.wav'"),
        (["--each", "file=a.wav", "b.wav"], "quote a pattern"),
        (["--memory", "lots"], "--memory: 'lots' is not a size"),
        (["--memory", "0"], "--memory: '0' is not a size"),
        (["--checkpoint", ""], "--checkpoint is empty"),
        (["--repeat", "0"], "--repeat takes a count"),
        (["--repeat", "2", "--repeat", "3"], "more than once"),
        (["--report", "absent/report.json"], "--report: cannot write"),
        (["--report", "./out.npy"], "(write): --report would replace its file"),
        (["--report", "a.json", "--trace", "a.json"], "both write a.json"),
        (["--trace", "."], "--trace: . is a folder"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_runs(clweave, flags, words):
    job = clweave.pipeline(["op: write, path: out.npy"], x=np.ones(2))
    assert words in clweave("run", job, *flags, status=2).stderr
    assert not (clweave.folder / "out.npy").exists()
