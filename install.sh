#!/bin/sh
# Install, upgrade or remove correction-memory. Asks no questions.
#
#   ./install.sh [--workspace DIR] [--host claude|codex|openclaw|none] [--with-mcp] [--uninstall]
#
# This only finds a Python. The work is done in correction_memory/setup, which
# `correction-memory install` runs too.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# shellcheck source=hooks/find-python.sh
. "$root/hooks/find-python.sh"
if ! python=$(find_python); then
    echo "correction-memory needs Python 3.9 or newer and found none on PATH. Install one from python.org or with your package manager." >&2
    exit 1
fi

exec "$python" -I -S -B -c '
import sys
sys.path.insert(0, sys.argv.pop(1))
from correction_memory.setup.script import main
sys.exit(main())
' "$root" "$@"
