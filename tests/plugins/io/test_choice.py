"""Which format a file gets, and which libraries that loads."""

import os
import subprocess
from pathlib import Path

import numpy as np
from reading import first_line


def test_a_users_format_wins_over_all_but_those_of_the_first_release(clweave):
    source = Path(__file__).with_name("rival_format.c")
    include = clweave.root / "framework" / "include"
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-I", include, source]
    subprocess.run([*command, "-o", clweave.folder / "rival.so"], check=True)
    clweave.env["CLWEAVE_PLUGIN_PATH"] = str(clweave.folder)
    for extension in ["mat", "nc", "lvm", "nxs", "sigmf", "mp3", "npy", "flac"]:
        (clweave.folder / f"a.{extension}").touch()
        message = first_line(clweave, f"path: a.{extension}")
        assert ("the rival" in message) == (extension not in ("npy", "flac"))
    assert "the rival" in first_line(clweave, "path: a.npy, format: mat")
    for options in ["path: b.flac", "path: b.cu8", "path: b, format: flac"]:
        assert "the rival" in clweave.refusal([f"op: write, {options}"], x=np.zeros(2))


def test_a_library_is_loaded_only_by_a_job_that_needs_it(clweave):
    np.savez(clweave.folder / "a.npz", [1])
    for name in ("libarchive.so.13", "libmatio.so.11", "libnetcdf.so.19"):
        (clweave.folder / name).write_text("not a library")
    clweave.env["LD_LIBRARY_PATH"] = f"{clweave.folder}:{clweave.env.get('LD_LIBRARY_PATH', '.')}"
    assert clweave("check", clweave.pipeline(["op: print"], x=np.zeros(2))).stderr == ""
    assert "needs libarchive" in clweave.refusal(["op: read, path: a.npz"], status=1)
