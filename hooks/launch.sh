#!/bin/sh
# Finds Python and hands over to entry.py: launch.sh hook EVENT, or launch.sh cli ARGUMENTS...
# This runs on every prompt and tool call, so the usual path is shell builtins only.
hooks=${0%launch.sh}
state=$HOME/.local/share/correction-memory

for pointer in "$hooks../.python" "$state/python"; do
    if [ -r "$pointer" ] && IFS= read -r python <"$pointer" && [ -x "$python" ]; then
        exec "$python" -I -S "${hooks}entry.py" "$@"
    fi
done

# shellcheck source=hooks/find-python.sh
. "${hooks:-./}find-python.sh"
if python=$(find_python); then
    exec "$python" -I -S "${hooks}entry.py" "$@"
fi

problem="correction-memory needs Python 3.9 or newer and found none on PATH. Install one from python.org or with your package manager."
if [ "$1" != hook ]; then
    echo "$problem" >&2
    exit 1
fi

# A hook never fails, and speaks once. Where that cannot be recorded, it speaks once a session.
{
    cat >/dev/null
    if [ ! -e "$state/told-no-python" ]; then
        if (mkdir -p "$state" && set -C && : >"$state/told-no-python") || [ "$2" = session-start ]; then
            printf '{"systemMessage": "%s Until then nothing is captured or delivered."}\n' "$problem"
        fi
    fi
} 2>/dev/null
exit 0
