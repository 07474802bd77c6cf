#!/usr/bin/env bash
# scripts/fuzz.sh [SECONDS] [TARGET...]: runs libFuzzer, under ASan and UBSan, on each
# tests/fuzz/TARGET.cpp in turn; by default on all of them, for ten minutes each.
# Corpora, logs and findings stay in build/fuzz. `build/fuzz/TARGET FILE` repeats a finding.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

seconds=600
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
fi
targets=("$@")
if [[ $# -eq 0 ]]; then
    mapfile -t targets < <(basename -s .cpp tests/fuzz/*.cpp)
fi
for target in "${targets[@]}"; do
    if [[ ! -f tests/fuzz/$target.cpp ]]; then
        echo "There is no target '$target'. Choose from: $(basename -s .cpp tests/fuzz/*.cpp | xargs)" >&2
        exit 2
    fi
done

install_packages clang-14 libclang-rt-14-dev
out=$build_dir/fuzz
mkdir -p "$out"
kernels=$(printf '%s;' kernels/framework/*.cl)
cmake -DHEADER="$out/kernels.hpp" -DSOURCES="${kernels%;}" -P cmake/embed_kernels.cmake

status=0
TIMEFORMAT='%0U + %0S CPU seconds'
for target in "${targets[@]}"; do
    clang++-14 -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
        -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all \
        -I framework -I framework/include -I plugins -I "$out" "tests/fuzz/$target.cpp" \
        -o "$out/$target" -Wl,--as-needed -lfmt -lxxhash -lz -lyaml-cpp
    export CLWEAVE_FUZZ_CORPUS=$out/$target.corpus
    mkdir -p "$CLWEAVE_FUZZ_CORPUS"
    if ! { time "$out/$target" "$CLWEAVE_FUZZ_CORPUS" -max_total_time="$seconds" -timeout=60 \
        -malloc_limit_mb=256 -print_final_stats=1 -artifact_prefix="$out/$target."; } 2>"$out/$target.log"; then
        tail -n 60 "$out/$target.log" >&2
        status=1
    fi
    runs=$(awk '/^stat::number_of_executed_units/ {print $2}' "$out/$target.log")
    echo "$target: $runs executions, $(tail -n 1 "$out/$target.log")"
done
exit "$status"
