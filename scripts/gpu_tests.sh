#!/usr/bin/env bash
# Runs the tests on a GPU machine where clweave cannot be built, from a build that is made here.
#   scripts/gpu_tests.sh ssh HOST [ARGS]   does both of the following, over ssh
#   scripts/gpu_tests.sh pack FILE         packs the sources, the build and its libraries as a .tar.xz
#   scripts/gpu_tests.sh run [ARGS]        in the unpacked folder clweave-tests, runs `pytest ARGS`
# That machine needs a system no older than this one, an OpenCL driver and loader, a C compiler, and
# python3 with pytest, NumPy, SciPy, PyYAML, Pillow and h5py.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
PATH=$PATH:/sbin

tools=(strace time)
# The tests load these by name.
oracles=(libfftw3_threads.so.3 libfftw3l_threads.so.3)
# These belong to the other machine's system, its drivers or its MPI.
never_packed='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|OpenCL|nvidia.*|mpi.*))\.so'
# These use the build's CMake files, which hold this machine's paths.
need_the_build_folder=(tests/install tests/embed/test_library.py tests/python/test_pip.py
    tests/released/test_programs.py)

# Prints the path of each library that the files link or load by name, directly or not.
libraries_of() {
    local named
    mapfile -t named < <({ strings "$@" | grep -oE 'lib[A-Za-z0-9_+-]+\.so\.[0-9]+' && printf '%s\n' "${oracles[@]}"; } |
        grep -vE "$never_packed" |
        awk 'NR == FNR {wanted[$1]; next} $1 in wanted && !seen[$1]++ {print $NF}' - <(ldconfig -p))
    { printf '%s\n' "${named[@]}" && ldd "$@" "${named[@]}" | awk '$3 ~ /^\// && $3 !~ /clweave-tests/ {print $3}'; } |
        awk -F/ '!seen[$NF]++ {print $NF, $0}' | grep -vE "$never_packed" | cut -d' ' -f2-
}

# pack FILE: the archive's build/spare holds what the other machine may lack.
pack() {
    local tested=${CLWEAVE_BUILD_DIR:-$build_dir} tree=$scratch/clweave-tests binaries tool
    install_packages "${python_packages[@]}" catch2 locales git xz-utils "${tools[@]}"
    if [[ -z ${CLWEAVE_BUILD_DIR:-} ]]; then
        build -DCLWEAVE_TESTS=ON
    fi
    mkdir -p "$tree"/build/spare/{bin,lib}
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$tree" -xf -
    cp -a "$tested"/{bin,lib,share} "$tree/build"
    cp -a "$tested/tests/locales" /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf "$tree/build/spare"
    if [[ -d $tested/python/clweave ]]; then
        tar -C "$tested" --exclude=python/clweave/{bin,lib} -chf - python | tar -C "$tree/build" -xf -
        ln -s ../../{bin,lib} "$tree/build/python/clweave"
    fi
    for tool in "${tools[@]}"; do
        cp "$(type -P "$tool")" "$tree/build/spare/bin"
    done
    find "$tree/build" -name '*.a' -delete
    mapfile -t binaries < <(find "$tree/build" -type f -not -name mpi.so \( -name '*.so*' -o -path '*/bin/*' \))
    strip --strip-unneeded "${binaries[@]}"
    libraries_of "${binaries[@]}" | xargs -d '\n' cp --dereference -t "$tree/build/spare/lib"
    tar -C "$scratch" -cf - clweave-tests | xz -1 -T0 >"$1"
    du -h "$1" >&2
}

# The machine's own libraries and tools come first, since its drivers and Python were built for them.
use_spares() {
    local file installed suffix
    installed=$(ldconfig -p)
    for file in "$build_dir"/spare/lib/*; do
        [[ $installed == *$'\t'"${file##*/} "* ]] || ln -s "$file" "$scratch"
    done
    export LD_LIBRARY_PATH=$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PATH=$PATH:$build_dir/spare/bin
    export CLWEAVE_BUILD_DIR=$build_dir CLWEAVE_CACHE_DIR=$build_dir/cache
    export CLWEAVE_TEST_LOCALES=$build_dir/spare/locales
    if [[ ! -f /etc/fonts/fonts.conf ]]; then
        export FONTCONFIG_FILE=$scratch/fonts.conf
        echo "<fontconfig><dir>$build_dir/spare</dir><cachedir>$scratch</cachedir></fontconfig>" >"$FONTCONFIG_FILE"
    fi
    suffix=$(python3 -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')
    if [[ -d build/python && ! -f build/python/clweave/_core$suffix ]]; then
        echo "The Python module is not built for $(python3 --version), so its tests are skipped." >&2
        rm -r build/python
    fi
}

run() {
    local status=0 flags=(-q -rsfE --tb=short "${need_the_build_folder[@]/#/--ignore=}")
    cd "$root"
    if [[ ! -d build/spare ]]; then
        echo "This is no unpacked archive. Make one with 'pack', or use scripts/test.sh." >&2
        return 2
    fi
    use_spares
    # Without a GPU, the tests would pass on the CPU and say nothing.
    build/bin/clweave devices --json | grep '"type": *"gpu"' >/dev/null ||
        { echo "This machine has no GPU that OpenCL can use." >&2 && return 1; }
    build/bin/clweave doctor --devices gpu || status=1
    if python3 -c 'import xdist' 2>/dev/null; then
        flags+=(-n "$(nproc)" -p no:benchmark)
    fi
    # NVIDIA's driver then opens about ten contexts a second, and not four.
    export CUDA_DEVICE_MAX_CONNECTIONS=1
    if [[ $# -eq 0 ]]; then
        build/bin/clweave_tests || status=1
    fi
    python3 -B -m pytest "${flags[@]}" "$@" || status=1
    return "$status"
}

# over_ssh HOST [ARGS]
over_ssh() {
    local arguments=("${@:2}")
    pack "$scratch/tests.tar.xz"
    # shellcheck disable=SC2016,SC2029 # the folder is named there, and the arguments here
    ssh -- "$1" 'folder=$(mktemp -d) && trap "rm -rf $folder" EXIT && tar -C "$folder" -xJf - &&' \
        '"$folder/clweave-tests/scripts/gpu_tests.sh" run' "${arguments[@]@Q}" <"$scratch/tests.tar.xz"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
case ${1:-}:$# in
pack:2) pack "$2" ;;
run:*) run "${@:2}" ;;
ssh:[2-9] | ssh:??) over_ssh "${@:2}" ;;
*)
    sed -n '2,7s/^# //p' "$0" >&2
    exit 2
    ;;
esac
