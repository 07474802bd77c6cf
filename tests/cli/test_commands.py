"""The commands that describe: check, plan, devices, ops, help and the version."""

import json
import re

import numpy as np
import pytest

JOB = [
    "op: generate, shape: 4096, expr: sin(i)",
    "op: frame, size: 256",
    "op: map, expr: x * x, id: power",
    "op: write, path: out.npy",
]


def test_check_lists_every_stage_with_its_type_and_writes_nothing(clweave):
    lines = clweave("check", clweave.pipeline(JOB)).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "1 generate float32[4096]",
        "2 frame float32[16, 256]",
        "3 map (power) float32[16, 256]",
        "4 write",
        "job.yaml is valid",
    ]
    assert not (clweave.folder / "out.npy").exists()


def test_check_follows_units_from_seconds_to_hertz(clweave):
    np.save(clweave.folder / "a.npy", np.zeros(100))
    job = clweave.pipeline(["op: read, path: a.npy, rate: 400", "op: frame, size: 8", "op: rfft"])
    steps = re.findall(r"step (.*)", clweave("check", job).stdout)
    assert steps == ["0.0025 s", "0.0025 s", "50 Hz"]


def test_plan_shows_groups_and_memory_and_saves_the_kernels(clweave):
    job = clweave.pipeline(JOB)
    text = clweave("plan", job, "--kernels", "made/here", "--memory", "1MiB").stdout
    assert "generate, frame, map (stages 1, 2, 3)" in text
    assert re.search(r"1 chunk; peak memory 16(\.\d+)? KiB of 1 MiB", text)
    (source,) = (clweave.folder / "made" / "here").iterdir()
    assert "sin(" in source.read_text()
    assert "map (stage 3)" in clweave("plan", job, "--no-fuse").stdout
    assert "32 chunks; peak memory" in clweave("plan", job, "--memory", "1KiB").stdout
    assert "may use 100 B" in clweave("plan", job, "--memory", "100", status=1).stderr
    assert not (clweave.folder / "out.npy").exists()


def test_plan_draws_each_stage_and_each_edge(clweave):
    text = clweave("plan", clweave.pipeline(JOB), "--dot").stdout
    names = dict(re.findall(r'(\w+) \[label="\d+ (\w+)', text))
    edges = [(names[a], names[b]) for a, b in re.findall(r"(\w+) -> (\w+)", text)]
    assert text.startswith("digraph")
    assert edges == [("generate", "frame"), ("frame", "map"), ("map", "write")]


def test_plan_leaves_standard_input_unread(clweave):
    job = clweave.pipeline(["op: read, path: '-', dtype: int16", "op: frame, size: 4", "op: print"])
    assert "Stages that stream: 1, 2" in clweave("plan", job, stdin=b"odd").stdout


@pytest.mark.parametrize("command", ["devices", "ops"])
def test_a_listing_names_the_same_things_as_text_and_as_json(clweave, command):
    names = [item["name"] for item in json.loads(clweave(command, "--json").stdout)]
    text = clweave(command).stdout
    assert names
    assert all(f" {name} " in text for name in names)


def test_every_operation_and_option_has_help(clweave):
    for operation in json.loads(clweave("ops", "--json").stdout):
        text = clweave("ops", operation["name"]).stdout
        for item in [operation, *operation["options"]]:
            assert item["help"], operation["name"]
            assert item["help"] in text


def test_help_and_the_reference_page_cover_every_command_and_flag(clweave):
    page = (clweave.root / "docs" / "command-line.md").read_text()
    commands = re.findall(r"^  (\w[\w-]*)", clweave("--help").stdout, re.MULTILINE)
    assert {"run", "check", "plan", "devices", "ops"} <= set(commands)
    for command in commands:
        text = clweave(command, "--help").stdout
        assert f"Usage: clweave {command}" in text
        assert f"clweave {command}" in page
        assert [flag for flag in re.findall(r"--[\w-]+", text) if flag not in page] == []


def test_the_version_is_the_projects(clweave):
    version = re.search(r"clweave VERSION (\S+)", (clweave.root / "CMakeLists.txt").read_text())[1]
    assert clweave("--version").stdout.startswith(f"clweave {version} ")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Usage: clweave COMMAND"),
        (["tune", "--set", "n=1"], "name the pipeline file"),
        (["help", "chek"], "did you mean 'check'?"),
        (["chek"], "did you mean 'check'?"),
        (["job.yaml"], "did you mean `clweave run job.yaml`?"),
        (["run"], "run needs a pipeline file"),
        (["ops", "fraem"], "did you mean 'frame'?"),
        (["devices", "--set", "a=1"], "devices has no option '--set'"),
    ],
)
def test_a_bad_command_is_refused(clweave, words, message):
    done = clweave(*words, status=2)
    assert done.stdout == ""
    assert message in done.stderr


def test_a_full_disk_behind_standard_output_fails_the_command(clweave):
    full = ["sh", "-c", '"$@" > /dev/full', "sh"]
    assert "cannot write to standard output" in clweave("ops", prefix=full, status=1).stderr
