# shellcheck shell=sh
# Sourced by the scripts that must find a Python before one has been recorded.

# Prints the interpreter's real path if it is new enough. Running it is the only sure test: the Windows Store
# stub and a version manager's unset shim are both on PATH, and both only print advice.
try_python() {
    found=$("$@" -I -S -c 'import sys
if sys.version_info >= (3, 9): sys.stdout.buffer.write(sys.executable.encode("utf-8", "surrogateescape"))
' </dev/null 2>/dev/null) && [ -f "$found" ] && printf '%s\n' "$found"
}

# Without the developer tools, macOS's python3 is a stub that opens an install dialog each time that it runs.
is_macos_stub() {
    case $1 in */usr/bin/python3) ;; *) return 1 ;; esac
    command -v xcode-select >/dev/null && ! xcode-select -p >/dev/null 2>&1
}

try_pythons_on_path() {
    remaining=$PATH:
    while [ -n "$remaining" ]; do
        folder=${remaining%%:*}
        remaining=${remaining#*:}
        # A relative entry would run a program from whichever project is open.
        case $folder in /*) ;; *) continue ;; esac
        for candidate in "$folder"/python3 "$folder"/python "$folder"/python3.[1-9][0-9] "$folder"/python3.9; do
            [ -x "$candidate" ] && ! is_macos_stub "$candidate" && try_python "$candidate" && return
        done
    done
    return 1
}

# Prints the path of a Python 3.9 or newer, or fails. `py` is the launcher on Windows.
find_python() {
    try_pythons_on_path || try_python py -3 ||
        try_python "$(uv python find --no-project --managed-python '>=3.9' </dev/null 2>/dev/null)"
}
