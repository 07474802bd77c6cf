#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs `ctest ARGS`.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${python_packages[@]}" python3-pytest python3-pil python3-h5py time catch2 oclgrind locales \
    python3-jsonschema clang dpkg-dev file python3-dev python3-venv python3-netcdf4 python3-soundfile strace \
    python3-zmq python3-ipython python3-nbformat
build -DCLWEAVE_TESTS=ON -DCLWEAVE_WERROR="${CLWEAVE_WERROR:-OFF}" -DPython_EXECUTABLE="$(install_nanobind)"
exec ctest --test-dir "$build_dir" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
