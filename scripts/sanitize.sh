#!/usr/bin/env bash
# scripts/sanitize.sh thread|address [PYTEST ARGS]: builds into build/KIND and runs tests there.
# ThreadSanitizer gets the tests of chunks and devices; ASan, with UBSan, all that drive the program.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

kind=${1:-}
case $kind in
thread)
    flags=-fsanitize=thread
    # Open MPI is not built for it.
    tests=(tests/chunks --ignore tests/chunks/test_ranks.py)
    ;;
address)
    flags="-fsanitize=address,undefined -fno-sanitize-recover=all"
    # These build against an install, or load clweave into a program that has no sanitizer.
    tests=(tests --ignore tests/install --ignore tests/embed --ignore tests/python)
    ;;
*)
    echo "Usage: scripts/sanitize.sh thread|address [PYTEST ARGS]" >&2
    exit 2
    ;;
esac
shift

install_packages "${python_packages[@]}" python3-pytest catch2 oclgrind locales
build_dir=$build_dir/$kind
build -DCLWEAVE_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-g1 $flags"

# The drivers are not instrumented, and never free their own state.
export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1 suppressions=$root/tests/support/tsan.supp"
export ASAN_OPTIONS="detect_leaks=0 verify_asan_link_order=0 allocator_may_return_null=1 protect_shadow_gap=0"
export CLWEAVE_BUILD_DIR=$build_dir
"$build_dir/bin/clweave_tests"
# A sanitizer's own memory is neither small nor flat, and under ASan an exception from a plugin's
# static constructor aborts.
skipped="memory_is_flat or more_memory or through_the_dynamic_loader"
exec /usr/bin/python3 -m pytest -q "${tests[@]}" -k "not ($skipped)" "$@"
