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

told=$state/told-no-python
case $* in hook*session-start | cli*) always_search=true ;; *) always_search=false ;; esac

# A search runs every program that is called python, so after one has failed, only a new session tries again.
if $always_search || [ ! -e "$told" ]; then
    # shellcheck source=hooks/find-python.sh
    . "${hooks:-./}find-python.sh"
    if python=$(find_python); then
        [ ! -e "$told" ] || rm -f "$told"
        exec "$python" -I -S "${hooks}entry.py" "$@"
    fi
fi

problem="correction-memory needs Python 3.9 or newer and found none on PATH. Install one from python.org or with your package manager."
if [ "$1" != hook ]; then
    echo "$problem" >&2
    exit 1
fi

# A hook never fails, and speaks once. Where that cannot be recorded, it speaks once a session.
{
    cat >/dev/null
    if [ ! -e "$told" ]; then
        if (mkdir -p "$state" && set -C && : >"$told") || $always_search; then
            case $2 in copilot-*) key='"type": "progress", "message"' ;; *) key='"systemMessage"' ;; esac
            printf '{%s: "%s Then start a new session. Until then nothing is captured or delivered."}\n' "$key" "$problem"
        fi
    fi
} 2>/dev/null
exit 0
