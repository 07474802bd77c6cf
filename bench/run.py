#!/usr/bin/env python3
"""Times clweave and its peers in one run, checks every timed result, and prints the ratios.

bench/run.py                    every suite, on the first device
bench/run.py SUITE [OPTIONS]    one suite; --help lists its options
"""

import ctypes
import importlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

SUITES = (
    "fft",
    "fusion",
    "everyday",
    "permutations",
    "filters",
    "spectra",
    "order",
    "loops",
    "chunks",
    "cluster",
    "live",
    "startup",
    "calls",
    "arrays",
    "files",
    "matmul",
    "products",
    "solvers",
    "wprime",
)


def register_nvidia(folder: Path) -> None:
    """The OpenCL peers see only the drivers that an ICD file names."""
    files = list(Path("/etc/OpenCL/vendors").glob("*.icd"))
    if "OCL_ICD_VENDORS" in os.environ or any("nvidia" in file.read_text() for file in files):
        return
    try:
        ctypes.CDLL("libnvidia-opencl.so.1")
    except OSError:
        return
    for file in files:
        shutil.copy(file, folder)
    (folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    os.environ["OCL_ICD_VENDORS"] = f"{folder}/"  # CUDA's loader needs the slash.


def main(argv: list[str]) -> int:
    if argv and argv[0] not in SUITES:
        print(f"{__doc__}\nSuites: {', '.join(SUITES)}")
        return 0 if argv[0] in ("-h", "--help") else 2
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        register_nvidia(Path(folder))
        for suite in argv[:1] or SUITES:
            print(f"\n## {suite}\n", flush=True)
            status |= importlib.import_module(suite).main(argv[1:])
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
