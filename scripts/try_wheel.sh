#!/usr/bin/env bash
# try_wheel.sh WHEEL [RELEASE]: as root, tests a wheel in a new Debian root that has only Python and
# PoCL. The release, by default bookworm, must have the wheel's version of Python.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages mmdebstrap debian-archive-keyring python3-pip
wheel=${1:?give the path that scripts/wheel.sh printed}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The root then needs neither pip nor an index of packages.
version=$(grep -oP -- '-cp\K3[0-9]+' <<<"${wheel##*/}" | head -1)
/usr/bin/python3 -m pip install --quiet --no-compile --no-warn-conflicts --only-binary :all: \
    --python-version "$version" --target "$scratch/site" "$wheel"
cp "$root/tests/python/wheel_check.py" "$scratch/site"
# shellcheck disable=SC2016 # mmdebstrap gives the root as $1
mmdebstrap --quiet --variant=essential --include=python3,pocl-opencl-icd \
    --customize-hook="copy-in $scratch/site /opt" \
    --customize-hook='chroot "$1" env -i PATH=/usr/bin HOME=/root python3 /opt/site/wheel_check.py' \
    "${2:-bookworm}" /dev/null
