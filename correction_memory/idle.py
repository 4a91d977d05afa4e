"""The early exit of a tool call's hook, where no guard watches that tool and no rule comes with it.

The hooks after a call exit early too, wherever no guard waits for its result.

A hook that has found nothing to do leaves a note. The next one reads only that note and the stamps of the
files that could change the answer. Whatever is in doubt takes the whole flow. To be worth having, this
imports nothing that `json` has not, and so none of our other modules.
"""

from __future__ import annotations

import json
import os
import re
import time
from binascii import crc32

_SECONDS = 600
_MOST_WORDS = 300
_MOST_SETTLED = 30
_RESULT_HOOKS = ("tool-result", "tool-batch")
_OUR_NAMES = re.compile(r"correction|launch\.|entry\.py")
_PATH_KEYS = ("file_path", "path")


def is_idle(home: str, hook: str, data: bytes) -> bool:
    try:
        payload = json.loads(data)
        calls = payload.get("tool_calls", [payload])
        if hook.endswith(_RESULT_HOOKS) and (settled := _read(_settled_path(home, payload))):
            ids = settled["ids"]
            calls = [
                c for c in calls if c["tool_name"] not in settled["tools"] or c["tool_use_id"] not in ids
            ]
            if not calls:
                return not any(sign.encode() in data for sign in settled["signs"])
        note = _read(_note_path(home, hook, payload))
        if not 0 <= time.time() - note["at"] < _SECONDS or note["stamps"] != stamps(list(note["stamps"])):
            return False
        if any(sign.encode() in data for sign in note["signs"]):
            return False
        return all(
            call["tool_name"] in note["tools"] and _stays_in(note["top"], payload["cwd"], call["tool_input"])
            for call in calls
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False


def leave_note(home: str, hook: str, payload: dict[str, object], note: dict[str, object]) -> None:
    """Records that calls of the note's `tools` need no hook while they stay within the folder `top`.

    That holds until one of the `stamps` changes, and not for a payload that has one of the `signs`.
    """
    _write(_note_path(home, hook, payload), {**note, "at": time.time()})


def note_call(home: str, payload: dict[str, object], note: dict[str, object], *, is_settled: bool) -> None:
    """Records whether the result of the payload's call needs no hook, with the same `tools` and `signs`."""
    path = _settled_path(home, payload)
    call_id = payload.get("tool_use_id")
    ids = [each for each in _read(path).get("ids", ()) if each != call_id][-_MOST_SETTLED:]
    _write(path, {**note, "ids": [*ids, call_id] if is_settled and call_id else ids})


def drop_notes(home: str, payload: dict[str, object]) -> None:
    """Removes the notes of this payload's session, and every note that has run out."""
    try:
        for entry in list(os.scandir(_folder(home))):
            if entry.name.startswith(_session(payload)) or entry.stat().st_mtime < time.time() - _SECONDS:
                os.unlink(entry.path)
    except OSError:
        pass


def stamps(paths: list[str]) -> dict[str, str]:
    found = dict.fromkeys(paths, "")
    for path in filter(os.path.exists, paths):
        status = os.stat(path)
        found[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return found


def _stays_in(top: str, cwd: str, given: dict[str, object]) -> bool:
    """Tells whether a call surely names neither this plugin nor anything outside one checkout."""
    if paths := [str(given[key]) for key in _PATH_KEYS if key in given]:
        return all(not path.startswith("~") and _is_within(top, os.path.join(cwd, path)) for path in paths)
    text = " ".join(str(value) for key, value in given.items() if key != "description")
    bare = re.sub(r"""['"\\]""", "", text)
    if "$" in text or "`" in text or _OUR_NAMES.search(bare.replace(top, "")):
        return False
    words = re.findall(r"[^\s=<>(),\[\];&|]+|[;&|\n]", bare)
    words += re.findall(r"""(?<=["'])[^"']+(?=["'])""", text)
    if len(words) > _MOST_WORDS or ("\\" in text and os.name == "nt"):
        return False
    for word, following in zip(words, [*words[1:], "-"]):
        if word.startswith("~") or (word != os.devnull and not _is_within(top, os.path.join(cwd, word))):
            return False
        if word in ("cd", "pushd", "popd"):
            cwd = os.path.join(cwd, following)
            if not os.path.isdir(cwd):
                return False
    return True


def _is_within(top: str, path: str) -> bool:
    """A repository that is nested in the checkout has rules of its own, and counts as outside."""
    path = os.path.realpath(path)
    while path.startswith(top + os.sep) and not os.path.exists(os.path.join(path, ".git")):
        path = os.path.dirname(path)
    return path == top


def _read(path: str) -> dict:  # type: ignore[type-arg]  # `Any` would import typing.
    """Takes a note that is missing or torn for an empty one."""
    try:
        with open(path, "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError):
        return {}


def _write(path: str, note: dict[str, object]) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with open(path, "w", encoding="ascii") as file:
        json.dump(note, file)


def _settled_path(home: str, payload: dict[str, object]) -> str:
    return os.path.join(_folder(home), f"{_session(payload)}settled")


def _note_path(home: str, hook: str, payload: dict[str, object]) -> str:
    steering = [os.environ.get(name) for name in ("CORRECTION_MEMORY_WORKSPACE", "CLAUDE_PROJECT_DIR")]
    place = ascii([hook, payload.get("cwd"), payload.get("agent_id"), steering])
    return os.path.join(_folder(home), f"{_session(payload)}{crc32(place.encode()):08x}")


def _session(payload: dict[str, object]) -> str:
    return f"{crc32(ascii(payload.get('session_id')).encode()):08x}-"


def _folder(home: str) -> str:
    return os.path.join(home, ".local", "share", "correction-memory", "idle")
