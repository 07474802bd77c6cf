# shellcheck shell=bash
# Installing and building, for the other scripts. Everything here prints to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$root/build

build_packages=(g++ cmake ninja-build ccache pkg-config ocl-icd-opencl-dev pocl-opencl-icd
    libboost-dev libboost-program-options-dev libyaml-cpp-dev libfmt-dev nlohmann-json3-dev
    libxxhash-dev libopenmpi-dev openmpi-bin libsndfile1-dev libcairo2-dev fonts-dejavu-core libpng-dev libhdf5-dev
    libfast-float-dev libelf-dev libarchive-dev libmatio-dev libnetcdf-dev liblzf1 hdf5-filter-plugin
    hdf5-filter-plugin-blosc-serial hdf5-filter-plugin-zfp-serial bitshuffle libzmq3-dev)
# shellcheck disable=SC2034 # used by the scripts that source this one
python_packages=(python3-numpy python3-scipy python3-yaml libfftw3-dev libflint-dev)

# install_packages NAME...: installs the build's packages and these, where they are missing.
install_packages() {
    local wanted=("${build_packages[@]}" "$@") missing=() as_root=() package
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        if [[ ! -f $build_dir/build.ninja || $# -gt 0 ]]; then
            echo "There is no apt here. Install your system's versions of: ${wanted[*]}" >&2
        fi
        return
    fi
    for package in "${wanted[@]}"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if [[ ${#missing[@]} -eq 0 ]]; then
        return
    fi
    echo "Installing: ${missing[*]}" >&2
    if [[ $(id -u) -ne 0 ]]; then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    # One broken source in the user's list should not stop packages that come from another.
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# install_nanobind: prints a Python that has the nanobind of pyproject.toml, for -DPython_EXECUTABLE.
# If that cannot be installed it prints nothing, and the build leaves the Python module out.
install_nanobind() {
    local tools=$build_dir/python-tools pinned
    pinned=$(grep -o 'nanobind==[0-9.]*' "$root/pyproject.toml")
    if [[ $(cat "$tools/pinned" 2>/dev/null) != "$pinned" ]]; then
        if ! { /usr/bin/python3 -m venv --clear "$tools" && "$tools/bin/pip" install --quiet "$pinned"; } >&2; then
            echo "Cannot install $pinned, so the Python module is left out." >&2
            return
        fi
        echo "$pinned" >"$tools/pinned"
    fi
    echo "$tools/bin/python"
}

# build [-DNAME=VALUE]...: configures where needed and builds. Only a terminal or a first build
# sees the progress.
build() {
    local log
    if [[ ! -f $build_dir/build.ninja || $# -gt 0 ]]; then
        cmake -S "$root" -B "$build_dir" -G Ninja --log-level=WARNING "$@" >&2
    fi
    if [[ -t 2 || ! -x $build_dir/bin/clweave ]]; then
        cmake --build "$build_dir" --parallel "$(nproc)" >&2 </dev/null
    elif ! log=$(cmake --build "$build_dir" --parallel "$(nproc)" 2>&1 </dev/null); then
        echo "$log" >&2
        exit 1
    fi
}
