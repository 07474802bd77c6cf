#!/usr/bin/env bash
# Checks formatting, and runs clang-tidy, ruff, mypy and shellcheck.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

# Other versions format differently, so these are fixed.
install_packages "${python_packages[@]}" git catch2 libvkfft-dev libclfft-dev libfftw3-mpi-dev python3-venv \
    clang-format-14 clang-tidy-14 shellcheck
tools=$build_dir/lint-tools
pinned=(ruff==0.17.8 mypy==1.11.2)
if [[ $(cat "$tools/pinned" 2>/dev/null) != "${pinned[*]}" ]]; then
    /usr/bin/python3 -m venv --clear --system-site-packages "$tools"
    "$tools/bin/pip" install --quiet --ignore-installed "${pinned[@]}"
    echo "${pinned[*]}" >"$tools/pinned"
fi

git ls-files -z --cached --others --exclude-standard '*.cpp' '*.hpp' '*.c' '*.h' |
    xargs -0 clang-format-14 --dry-run --Werror
"$tools/bin/ruff" format --check --quiet .
"$tools/bin/ruff" check --quiet .
"$tools/bin/mypy" bench scripts framework/python
shellcheck pipelines/*.sh scripts/*.sh .ci/run

# A build folder of its own lists the tests and benchmarks too, and needs only the embedded kernels.
cmake -S . -B "$build_dir/lint" -G Ninja --log-level=WARNING -DCLWEAVE_TESTS=ON -DCLWEAVE_BENCH=ON
cmake --build "$build_dir/lint" --target clweave_kernels
run-clang-tidy-14 -quiet -p "$build_dir/lint" -j "$(nproc)" 2>&1 |
    sed -E 's/\x1b\[[0-9;]*m//g; /^clang-tidy|warnings? generated/d'
