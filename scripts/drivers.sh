#!/usr/bin/env bash
# scripts/drivers.sh [intel|pocl|rusticl]... [-- PYTEST ARGS]: installs other OpenCL drivers under
# build/drivers, where no other program sees them, and runs tests/drivers on each.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

# Each of these fills the folder $1, and prints the path of the driver's library.

install_intel() {
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --quiet intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1 >&2
    echo "$1/lib/libintelocl.so"
}

install_pocl() {
    if ! command -v micromamba >/dev/null; then
        echo "The newest PoCL comes from conda-forge, which needs micromamba on the PATH." >&2
        return 1
    fi
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge pocl-cpu >&2
    cat "$1/etc/OpenCL/vendors/pocl.icd"
}

# Installing the package would register the driver for every program, so it is only unpacked.
install_rusticl() {
    local needs
    mapfile -t needs < <(LC_ALL=C apt-cache depends mesa-opencl-icd | awk '$1 == "Depends:" && $2 !~ /^</ {print $2}')
    install_packages "${needs[@]}"
    mkdir -p "$1"
    (cd "$1" && apt-get download -qq mesa-opencl-icd && dpkg-deb --extract ./*.deb .) >&2
    echo "$1"/usr/lib/*/libRusticlOpenCL.so.1
}

drivers=()
while [[ $# -gt 0 && $1 != -- ]]; do
    if [[ ! $1 =~ ^(intel|pocl|rusticl)$ ]]; then
        echo "Usage: scripts/drivers.sh [intel|pocl|rusticl]... [-- PYTEST ARGS]" >&2
        exit 2
    fi
    drivers+=("$1")
    shift
done
[[ $# -eq 0 ]] || shift
[[ ${#drivers[@]} -gt 0 ]] || drivers=(intel pocl rusticl)

install_packages "${python_packages[@]}" python3-pytest python3-venv
if [[ -z ${CLWEAVE_BUILD_DIR:-} ]]; then
    # shellcheck disable=SC2119 # the arguments are this script's, and not CMake's
    build
fi

export CLWEAVE_SWEEP_SEEDS=${CLWEAVE_SWEEP_SEEDS:-0:4}
# Mesa hides llvmpipe from OpenCL unless asked.
export RUSTICL_ENABLE=llvmpipe
shopt -s inherit_errexit
failed=()
for driver in "${drivers[@]}"; do
    folder=$build_dir/drivers/$driver
    export OCL_ICD_VENDORS=$folder/vendors/
    if [[ ! -f $folder/vendors/$driver.icd ]]; then
        echo "Installing $driver in $folder" >&2
        rm -rf "$folder"
        library=$("install_$driver" "$folder")
        mkdir -p "$folder/vendors"
        echo "$library" >"$folder/vendors/$driver.icd"
    fi
    "${CLWEAVE_BUILD_DIR:-$build_dir}/bin/clweave" devices &&
        /usr/bin/python3 -B -m pytest -q --tb=short tests/drivers/*.py "$@" || failed+=("$driver")
done
if [[ ${#failed[@]} -gt 0 ]]; then
    echo "Failed on: ${failed[*]}" >&2
    exit 1
fi
