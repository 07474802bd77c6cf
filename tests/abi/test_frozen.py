"""ABI 1 is frozen: today's headers and host must honour the copy of the headers in v1/."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compare import assert_same

HERE = Path(__file__).resolve().parent
FROZEN = HERE / "v1"
CURRENT = HERE.parents[1] / "framework" / "include"
HEADERS = sorted(file.relative_to(FROZEN) for file in FROZEN.rglob("*.h"))
INCLUDES = "".join(f"#include <{header}>\n" for header in HEADERS)


@functools.cache
def clang(folder, *flags):
    if not shutil.which("clang"):
        pytest.skip("clang is not installed")
    command = ["clang", "-x", "c", "-std=c99", "-pedantic-errors", "-I", folder, *flags, "-"]
    return subprocess.check_output(command, input=INCLUDES, text=True)


def layouts(folder):
    """For each struct: the offset and declaration of each field, and its size."""
    dump = clang(folder, "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete")
    records = re.findall(r"\| struct (clw_\w+)\n(.*?)\[sizeof=(\d+)", dump, re.DOTALL)
    return {
        name: ([(int(at), field) for at, field in re.findall(r"(\d+) \| +(.*)", body)], int(size))
        for name, body, size in records
    }


def definitions(folder):
    """What each enumerator, typedef and name of an extension stands for."""
    macros = re.findall(r'#define (CLW_\w+) (".*")', clang(folder, "-E", "-dM"))
    code = clang(folder, "-E", "-P")
    found = dict(macros)
    for before, name, after in re.findall(r"typedef ([^;{]*?)(clw_\w+)(\(.*\))?;", code):
        found[name] = before + after

    def number(text):
        return found[text] if text in found else int(text, 0)

    for body in re.findall(r"enum \{(.*?)\}", code, re.DOTALL):
        value = -1
        for name, given in re.findall(r"(CLW_\w+)(?: = ([^,\s]+))?", body):
            found[name] = value = number(given) if given else value + 1
    return found


def breaches(folder):
    """The names whose meaning in `folder` would break a plugin built from the frozen headers."""
    now = definitions(folder)
    found = [name for name, value in definitions(FROZEN).items() if now.get(name) != value]
    now = layouts(folder)
    for name, (fields, size) in layouts(FROZEN).items():
        new_fields, _ = now.get(name, ([], 0))
        # A field in the old struct's padding would lie within its struct_size, and be garbage.
        in_padding = any(at < size for at, _ in new_fields[len(fields) :])
        if new_fields[: len(fields)] != fields or in_padding:
            found.append(name)
    return found


def test_the_headers_have_only_grown():
    assert breaches(CURRENT) == []


def test_every_struct_starts_with_its_size():
    declared = [re.findall(r"struct (clw_\w+) \{", f.read_text()) for f in FROZEN.rglob("*.h")]
    assert sorted(layouts(FROZEN)) == sorted(sum(declared, []))
    assert {fields[0] for fields, _ in layouts(CURRENT).values()} == {(0, "size_t struct_size")}


@pytest.mark.parametrize(
    ("header", "old", "new", "broken"),
    [
        ("fuse.h", "} clw_fold;", "int64_t more; } clw_fold;", []),
        ("fuse.h", "count, leaf, inner;", "leaf, count, inner;", ["clw_fold"]),
        ("fuse.h", "double reads;", "int64_t reads;", ["clw_anchor"]),
        ("compute.h", "} clw_hook;", "int32_t more; } clw_hook;", ["clw_hook"]),
        ("compute.h", "double fraction", "float fraction", ["clw_queue"]),
        ("io.h", "CLW_ACCESS_WHOLE", "CLW_NEW, CLW_ACCESS_WHOLE", ["CLW_ACCESS_WHOLE"]),
        ("io.h", "clweave.sink/1", "clweave.sink/2", ["CLW_EXTENSION_SINK"]),
        ("types.h", "int32_t clw_status", "int16_t clw_status", ["clw_status"]),
    ],
)
def test_a_change_that_would_break_a_plugin_is_noticed(tmp_path, header, old, new, broken):
    file = shutil.copytree(FROZEN, tmp_path / "edited") / "clweave" / "abi" / header
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    assert breaches(tmp_path / "edited") == broken


def test_a_plugin_built_from_the_frozen_headers_runs(clweave):
    build = ["cc", "-shared", "-fPIC", "-I", FROZEN, HERE / "veteran.c", "-o", "veteran.so"]
    subprocess.run(build, cwd=clweave.folder, check=True)
    clweave.env["CLWEAVE_PLUGIN_PATH"] = "."
    got = clweave.run(["op: squares, count: 101", "op: slope", "op: total"])
    assert_same(got, np.diff(np.arange(101, dtype="float32") ** 2, prepend=np.float32(0)) / 2)
    assert clweave.report["kernel_launches"] == 1
    assert clweave("run", "job.yaml").stdout == "5000\n"
    chunked = clweave.run(
        ["op: slope"], flags=["--memory", "8KiB"], x=np.arange(5000, dtype="float32")
    )
    assert_same(chunked, np.float32([0] + [0.5] * 4999))
    assert clweave.report["chunks"] > 1
    narrow = clweave.run(["op: cast, dtype: float16", "op: slope"], x=np.float32([1, 3, 9]))
    assert_same(narrow, np.float32([0.5, 1, 3]))
    assert "takes one axis" in clweave.refusal(["op: step"], x=np.ones((2, 2), "float32"))
    assert "from 1 to 1000" in clweave.refusal(["op: squares, count: 0"])
