#!/bin/sh
# Install, upgrade or remove correction-memory: ./install.sh --help lists the options.
# This only finds a Python for install.py. On Windows, run `python install.py`.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# shellcheck source=hooks/find-python.sh
. "$root/hooks/find-python.sh"
if ! python=$(find_python); then
    echo "correction-memory needs Python 3.9 or newer and found none on PATH. Install one from python.org or with your package manager." >&2
    exit 1
fi

exec "$python" -I -S "$root/install.py" "$@"
