#!/usr/bin/env bash
# Installs the peers, builds into build/, and runs `bench/run.py ARGS`.
# On an NVIDIA GPU, set PYTHON to an interpreter that has SciPy, CuPy and PyTorch.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${python_packages[@]}" libvkfft-dev libclfft-dev libclblast-dev \
    libfftw3-mpi-dev libopenblas0-pthread libufo-bin ufo-filters python3-pandas python3-dev python3-venv gnuradio \
    python3-matplotlib
build -DCLWEAVE_BENCH=ON -DPython_EXECUTABLE="$(install_nanobind)"
exec "${PYTHON:-/usr/bin/python3}" "$root/bench/run.py" "$@"
