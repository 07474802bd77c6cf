#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs `clweave ARGS`.
# With no arguments it runs pipelines/spectrum.yaml.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2119 # no packages beyond those of the build
install_packages
# shellcheck disable=SC2119 # no settings to change
build
if [[ $# -eq 0 ]]; then
    set -- run "$root/pipelines/spectrum.yaml"
fi
exec "$build_dir/bin/clweave" "$@"
