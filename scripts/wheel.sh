#!/usr/bin/env bash
# Makes a wheel that carries its libraries, in the folder $1 or else build/wheels, and prints its path.
# It is for the version of $PYTHON, and for any Linux whose glibc and libstdc++ are as new as these.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages python3-dev python3-venv
wheels=${1:-$build_dir/wheels}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-/usr/bin/python3}" -m venv "$scratch/tools"
PATH=$scratch/tools/bin:$PATH
pip install --quiet 'auditwheel>=6.2,<7' 'patchelf>=0.17,<0.18' >&2
pip wheel --quiet --no-deps --wheel-dir "$scratch/plain" "$root" >&2
# auditwheel trusts every system to have these, which Cairo links, and a bare server has none. It has
# no flag for that, so they leave the list in this copy of it.
sed -i -E 's/"lib(X11|Xext|Xrender|expat)\.so\.[0-9]+",//g' \
    "$scratch"/tools/lib/*/site-packages/auditwheel/policy/manylinux-policy.json
# MPI's library must be the one that belongs to the user's mpirun.
auditwheel repair --exclude 'libmpi*' --wheel-dir "$scratch/repaired" "$scratch"/plain/*.whl >&2
mkdir -p "$wheels"
for wheel in "$scratch"/repaired/*.whl; do
    mv "$wheel" "$wheels"
    echo "$wheels/${wheel##*/}"
done
