#!/usr/bin/env bash
# scripts/drivers.sh [NAME]... [-- ARGS]: installs other OpenCL drivers under build/drivers, where no
# other program sees them. It runs the sweep on intel, pocl and rusticl, with ARGS for pytest, and
# builds the benchmarks' kernels for amd-gpu and intel-gpu, with ARGS for offline_builds.py.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

# Installing a driver's package would register it for every program, so it is only unpacked.
unpack_package() {
    local needs
    mapfile -t needs < <(LC_ALL=C apt-cache depends "$2" | awk '$1 == "Depends:" && $2 !~ /^</ {print $2}')
    install_packages "${needs[@]}"
    mkdir -p "$1"
    (cd "$1" && apt-get download -qq "$2" && dpkg-deb --extract ./*.deb .) >&2
}

from_conda_forge() {
    if ! command -v micromamba >/dev/null; then
        echo "conda-forge's ${*:2} needs micromamba on the PATH." >&2
        return 1
    fi
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# install NAME FOLDER: prints the path of the driver's library, if it is more than a compiler.
install() {
    case $1 in
    intel)
        /usr/bin/python3 -m venv "$2"
        "$2/bin/pip" install --quiet intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1 >&2
        echo "$2/lib/libintelocl.so"
        ;;
    pocl)
        from_conda_forge "$2" pocl-cpu
        cat "$2/etc/OpenCL/vendors/pocl.icd"
        ;;
    rusticl)
        unpack_package "$2" mesa-opencl-icd
        echo "$2"/usr/lib/*/libRusticlOpenCL.so.1
        ;;
    amd-gpu) from_conda_forge "$2" rocm-device-libs=6.4.3 clang=19 ;;
    intel-gpu) unpack_package "$2" intel-opencl-icd ;;
    esac
}

# check NAME FOLDER [ARGS]...
check() {
    if [[ $1 == *-gpu ]]; then
        /usr/bin/python3 -B scripts/offline_builds.py "${1%-gpu}" "$2" "$tested" "${@:3}"
    else
        local files=(tests/drivers/{barriers,sweep}.py)
        export OCL_ICD_VENDORS=$2/vendors/
        if [[ $1 == rusticl ]]; then
            # llvmpipe ends long loops early, and a CPU's kernels have them.
            export CLWEAVE_SWEEP_FORMS=gpu
        else
            files+=(tests/drivers/test_stack.py)
        fi
        "$tested/bin/clweave" devices &&
            /usr/bin/python3 -B -m pytest -q --tb=short "${files[@]}" "${@:3}"
    fi
}

all=(intel pocl rusticl amd-gpu intel-gpu)
drivers=()
while [[ $# -gt 0 && $1 != -- ]]; do
    if [[ " ${all[*]} " != *" $1 "* ]]; then
        echo "Usage: scripts/drivers.sh [NAME]... [-- ARGS], where NAME is one of: ${all[*]}" >&2
        exit 2
    fi
    drivers+=("$1")
    shift
done
[[ $# -eq 0 ]] || shift
[[ ${#drivers[@]} -gt 0 ]] || drivers=("${all[@]}")

install_packages "${python_packages[@]}" python3-pytest python3-venv catch2 locales
tested=${CLWEAVE_BUILD_DIR:-$build_dir}
if [[ -z ${CLWEAVE_BUILD_DIR:-} ]]; then
    build -DCLWEAVE_TESTS=ON
fi

export CLWEAVE_SWEEP_SEEDS=${CLWEAVE_SWEEP_SEEDS:-0:4}
# Mesa hides llvmpipe from OpenCL unless asked.
export RUSTICL_ENABLE=llvmpipe
shopt -s inherit_errexit
failed=()
for driver in "${drivers[@]}"; do
    folder=$build_dir/drivers/$driver
    if [[ ! -f $folder/vendors/$driver.icd ]]; then
        echo "Installing $driver in $folder" >&2
        rm -rf "$folder"
        library=$(install "$driver" "$folder")
        mkdir -p "$folder/vendors"
        echo "$library" >"$folder/vendors/$driver.icd"
    fi
    (check "$driver" "$folder" "$@") || failed+=("$driver")
done
if [[ ${#failed[@]} -gt 0 ]]; then
    echo "Failed on: ${failed[*]}" >&2
    exit 1
fi
