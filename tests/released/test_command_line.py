"""Every released command, flag, report field, operation and option. Their lists only grow."""

import json
import re
import subprocess

import numpy as np
import pytest
from compare import assert_same
from released import FROZEN

FLAGS = {
    "run": "set each devices memory no-fuse verify profile trace report repeat checkpoint "
    "plugin-path quiet",
    "check": "set plugin-path quiet",
    "plan": "set devices memory no-fuse kernels dot plugin-path",
    "tune": "set devices memory plugin-path quiet",
    "devices": "json",
    "ops": "json plugin-path",
    "schema": "plugin-path",
    "new-plugin": "",
    "test-plugin": "devices plugin-path",
}
DEVICE_FIELDS = (
    "index name type platform driver language compute_units memory_bytes max_buffer_bytes "
    "local_bytes max_group_size float64 shares_host_memory"
)
LIMITS = (
    "kind=gpu,simd=64,group=64,local=16KiB,buffer=1MiB,float64=0,ptx=0,shared=0,index=64,"
    "lanes=1,chunks=4"
)

X = np.arange(2**16, dtype="int32")
JOB = """
params: {file: in_a.npy, sign: 1}
stages:
  - {op: read, path: $file}
  - {op: map, expr: x * x}
  - {op: map, expr: $sign * x}
  - {op: write, path: '${file.stem}_out.npy'}
"""


@pytest.fixture
def job(clweave):
    np.save(clweave.folder / "in_a.npy", X)
    (clweave.folder / "job.yaml").write_text(JOB)
    (clweave.folder / "plugins").mkdir()
    return ["job.yaml", "--set", "sign=-1", "--plugin-path", "plugins"]


def read_json(clweave, name):
    return json.loads((clweave.folder / name).read_text())


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_has_its_flags(clweave, command):
    listed = re.findall(r"^ +(?:-\w \[ )?--([\w-]+)", clweave(command, "--help").stdout, re.M)
    assert {"help", *FLAGS[command].split()} <= set(listed)


def test_the_report_has_its_fields(clweave, job):
    clweave("run", *job, "--devices", 0, "--report", "report.json")
    assert_same(np.load(clweave.folder / "in_a_out.npy"), -(X * X))
    report = read_json(clweave, "report.json")
    (device,), (group,) = report["devices"], report["groups"]
    assert 0 < report["device_ms"] < report["wall_ms"]
    assert type(report["programs_built"]) is int
    assert report["bytes_to_device"] == report["bytes_from_device"] == X.nbytes
    assert report["peak_device_bytes"] >= X.nbytes
    assert (report["kernel_launches"], report["chunks"], report["chunks_resumed"]) == (1, 1, 0)
    name = json.loads(clweave("devices", "--json").stdout)[0]["name"]
    assert (device["name"], device["rank"], device["chunks"]) == (name, 0, 1)
    assert (group["stages"], group["launches"]) == ([2, 3], 1) and group["ms"] > 0


def test_run_takes_all_of_its_flags_at_once(clweave, job):
    np.save(clweave.folder / "in_b.npy", X[::-1])
    flags = (
        "--each file=in_?.npy --devices 0 --memory 300KiB --no-fuse --verify --profile --repeat 2 "
        "--trace trace.json --report report.json --checkpoint saved --quiet"
    )
    clweave("run", *job, *flags.split())
    assert_same(np.load(clweave.folder / "in_a_out.npy"), -(X * X))
    assert_same(np.load(clweave.folder / "in_b_out.npy"), -(X * X)[::-1])
    report = read_json(clweave, "report.json")
    assert report["peak_device_bytes"] <= 300 * 2**10
    assert report["chunks"] > 2
    assert {tuple(group["stages"]) for group in report["groups"]} == {(2,), (3,)}
    assert "X" in {event["ph"] for event in read_json(clweave, "trace.json")["traceEvents"]}


def test_check_plan_and_tune_take_their_flags_and_write_no_result(clweave, job):
    assert clweave("check", *job, "--quiet").stdout == ""
    device = ["--devices", 0, "--memory", "16MB"]
    assert (
        "digraph" in clweave("plan", *job, *device, "--no-fuse", "--dot", "--kernels", "k").stdout
    )
    assert len(list(clweave.folder.glob("k/*.cl"))) == 2
    clweave("tune", *job, *device, "--quiet")
    assert not (clweave.folder / "in_a_out.npy").exists()


def test_the_exit_status_tells_a_failed_run_from_an_invalid_one(clweave):
    unequal = clweave.pipeline(["op: check, in: [a, b]"], a=np.ones(3), b=np.full(3, 2.0))
    assert "stage 3 (check)" in clweave("run", unequal, status=1).stderr
    assert re.match(r"job\.yaml:2:\d+: error: ", clweave.refusal(["op: no_such_operation"], "run"))


def test_devices_lists_its_fields_under_every_limit(clweave):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = LIMITS
    device = json.loads(clweave("devices", "--json").stdout)[0]
    assert set(DEVICE_FIELDS.split()) <= set(device)
    limited = ["type", "max_group_size", "local_bytes", "max_buffer_bytes", "float64"]
    assert [device[field] for field in limited] == ["gpu", 64, 2**14, 2**20, False]


def test_operations_keep_their_ports_options_defaults_and_choices(clweave):
    present = {op["name"]: op for op in json.loads(clweave("ops", "--json").stdout)}
    for line in (FROZEN / "operations.jsonl").read_text().splitlines():
        old = json.loads(line)
        name = old["name"]
        for side in ("inputs", "outputs"):
            ports = [port["name"] for port in present[name][side]]
            assert ports[: len(old[side])] == old[side], name
        assert all(port["optional"] for port in present[name]["inputs"][len(old["inputs"]) :]), name
        options = {option["name"]: option for option in present[name]["options"]}
        required = {key for key, option in options.items() if option["required"]}
        assert required <= set(old["required"]) <= set(options), name
        assert {key: options[key]["default"] for key in old["defaults"]} == old["defaults"], name
        for key, choices in old["choices"].items():
            assert set(choices) <= set(re.findall(r"\w+", options[key]["type"])), (name, key)


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("--devices 0 --base 16 d", "0\n1\n"),
        ("-h -b 2 1001", "1\n9 is prime : false\n"),
        ("--human --octal 15", "0\n13 is prime : true\n"),
        ("-o 11", "1\n0\n"),
        ("--ocatal 11", "1\n0\n"),
    ],
)
def test_wprime_takes_its_flags(clweave, words, printed):
    command = [clweave.build / "bin" / "wprime", *words.split()]
    assert subprocess.check_output(command, env=clweave.env, text=True) == printed
