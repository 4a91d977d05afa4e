"""What no payload of Claude Code's says: who wrote a prompt, what was rewound, and which files it loads."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ...context import Author, Context
from ...project import find_project, folders_up_from, is_inside
from ...store.sessions import Note, Session
from ...text import files
from ..payload import Json, parse_json, rows_in, size_of, stretch_of, text_at
from . import claude_files, config_folder, is_program, knows_agents_md, project_instructions

_AGENTS_SHELL = "CORRECTION_MEMORY_AGENT_SESSION"
_REWIND_COMMANDS = (b'"display":"/rewind', b'"display":"/checkpoint', b'"display":"/undo')
_WINDOW_BYTES = 65536

# Other agents whose definition we cannot read, such as Explore or a plugin's, may go without the files.
_BUILT_IN_WITH_FILES = ("general-purpose", "fork")
_SWITCHES = ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SIMPLE")
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode")
_PROVIDERS_WITHOUT_AGENTS_MD = (
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)


class _Scheduled(NamedTuple):
    checksum: int


class _Position(NamedTuple):
    """The sizes of the input history and of the transcript, as a turn began."""

    turn: str
    history: int
    transcript: int
    may_branch: bool


_SCHEDULED = Note("scheduled", _Scheduled)
_POSITION = Note("rewinds", _Position)


class Observed:
    def __init__(self, context: Context, payload: Json) -> None:
        self._context = context
        self._payload = payload
        self._session_id = text_at(payload, "session_id")
        self._turn = text_at(payload, "prompt_id")
        self._mark = "".join(filter(str.isalnum, self._session_id))
        self._history = os.path.join(config_folder(context.environ, context.home), "history.jsonl")
        self._all_sessions = Session(context.store.layout, "all-sessions")  # For tasks that outlive one.

    def session_author(self) -> Author:
        environ = self._context.environ
        if environ.get(_AGENTS_SHELL) == self._mark:  # The session's own agent has resumed it.
            return "other"
        if environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1":
            return "user"
        if self._context.is_under_other_host or _AGENTS_SHELL in environ:
            return "other"
        return "driver" if is_program(environ.get("CLAUDE_CODE_ENTRYPOINT")) else "user"

    def prompt_author(self) -> Author:
        """Goes by the host's signals. Whose text is wrapped inside the prompt is for `own_words` to say."""
        is_sent_in = text_at(self._payload, "source") not in ("", "user", "sdk")
        if is_sent_in or text_at(self._payload, "agent_id") or self._is_scheduled():
            return "other"
        return self.session_author()

    def mark_agents_shell(self) -> None:
        """Nothing else tells a `claude -p` that this session's agent runs from one that the user runs."""
        if path := self._context.environ.get("CLAUDE_ENV_FILE"):
            with suppress(OSError):
                files.append(path, f"export {_AGENTS_SHELL}={self._mark}\n".encode(), durable=False)

    def note_scheduled(self, prompts: Sequence[str], *, durable: bool = False) -> None:
        """A scheduled prompt looks typed when it comes, so it is remembered from when it was set up."""
        session = self._all_sessions if durable else self._context.session
        for note in set(map(_scheduled, prompts)).difference(_SCHEDULED.added(session)):
            _SCHEDULED.add(session, note)

    def _is_scheduled(self) -> bool:
        prompt = text_at(self._payload, "prompt")
        known = [*_SCHEDULED.added(self._context.session), *_SCHEDULED.added(self._all_sessions)]
        # The transcript shows a task that was set up before we were installed.
        fired = rows_in(self._context.transcript, -_WINDOW_BYTES, _WINDOW_BYTES, b'"scheduled_task_fire"')
        return _scheduled(prompt) in known or any(row.get("prompt") == prompt for row in fired)

    def spawning_call(self, agent_id: str) -> str:
        folder = self._context.transcript.removesuffix(".jsonl")
        meta = stretch_of(os.path.join(folder, "subagents", f"agent-{agent_id}.meta.json"), 0, _WINDOW_BYTES)
        return text_at(parse_json(meta), "toolUseId")

    def watch_for_rewinds(self) -> None:
        """Until the main agent is told something in mid-session, a rewind takes nothing of ours back."""
        if not _POSITION.get(self._context.session):
            self._note_position(may_branch=False)

    def has_rewound(self) -> bool:
        """No hook fires for a rewind. A typed `/rewind` is in the input history by the next prompt.

        Any other way back shows only in the transcript, as a prompt that does not follow the row before it,
        and so is seen one prompt later.
        """
        last = _POSITION.get(self._context.session)
        if not last or (self._turn and self._turn == last.turn):  # A mid-turn message has that turn's id.
            return False
        typed = rows_in(self._history, last.history, 16 * _WINDOW_BYTES, *_REWIND_COMMANDS)
        was_typed = any(row.get("sessionId") == self._session_id for row in typed)
        self._note_position(may_branch=not was_typed)
        return was_typed or (last.may_branch and self._branches_at(last))

    def _note_position(self, *, may_branch: bool) -> None:
        position = _Position(
            self._turn, size_of(self._history), size_of(self._context.transcript), may_branch
        )
        _POSITION.set(self._context.session, position)

    def _branches_at(self, last: _Position) -> bool:
        rows = stretch_of(
            self._context.transcript, max(0, last.transcript - _WINDOW_BYTES), 2 * _WINDOW_BYTES
        )
        at = rows.find(f'"promptId":"{last.turn}"'.encode("utf-8", "replace"))
        start = rows.rfind(b"\n", 0, max(at, 0)) + 1
        previous = rows.rfind(b',"uuid":"', 0, start)
        if at < 0 or previous < 0:
            return False
        return rows[previous:start].split(b'"')[3] not in rows[start:at]


class LoadedFiles:
    """Tells which instruction files an agent has read. When in doubt it says no, and the rule is sent."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._environ = context.environ
        self._config = config_folder(context.environ, context.home)

    def at_start(self, agent: str, path: str) -> bool:
        """`agent` is empty for the main agent, unless `--agent` named one."""
        definitions = (os.path.join(home, "agents", f"{agent}.md") for home in self._homes if agent)
        loaded = list(filter(os.path.isfile, definitions))[:1]
        if loaded:
            gets_files = b"omitClaudeMd" not in files.read(loaded[0])
        else:
            gets_files = not agent or agent in _BUILT_IN_WITH_FILES
        if gets_files and not self._may_be_excluded():
            loaded += [os.path.join(self._config, "CLAUDE.md"), *self._of_project()]
            if self.on_read(path) and b"paths:" not in files.read(path):
                loaded.append(path)
        return os.path.realpath(path) in map(os.path.realpath, loaded)

    def on_read(self, path: str) -> bool:
        """Tells whether it is one of the rule files that the host adds when a matching file is read."""
        folders = (os.path.realpath(os.path.join(home, "rules")) for home in self._homes)
        return any(is_inside(os.path.realpath(path), f) for f in folders) and not self._may_be_excluded()

    def _of_project(self) -> list[str]:
        """One CLAUDE.md on the way up hides every AGENTS.md."""
        above = {found for top in self._folders for at in folders_up_from(top) for found in claude_files(at)}
        shown = above - {os.path.join(self._config, "CLAUDE.md")}
        if shown or not self._surely_loads_agents_md():
            return list(shown)
        return [path for folder in self._folders for path in project_instructions(folder)]

    def _surely_loads_agents_md(self) -> bool:
        if not knows_agents_md(self._environ.get("AI_AGENT", "")):
            return False
        if any(map(self._environ.get, _PROVIDERS_WITHOUT_AGENTS_MD)) or not self._command_line:
            return False
        return b"agents-md" not in self._settings and b"\0--settings" not in self._command_line

    def _may_be_excluded(self) -> bool:
        """A program that drives a session chooses for itself which files the host loads."""
        if any(map(self._environ.get, _SWITCHES)) or is_program(self._environ.get("CLAUDE_CODE_ENTRYPOINT")):
            return True
        signs = (b"claudeMdExcludes", b"instructionFiles", b"\0--setting-sources")
        return any(sign in self._settings or sign in self._command_line for sign in signs)

    @cached_property
    def _folders(self) -> list[str]:
        start = self._environ.get("CLAUDE_PROJECT_DIR")
        began_in = find_project(start, self._context.home) if start else self._context.project
        return [folder for folder in (start, began_in and began_in.checkout) if folder]

    @cached_property
    def _homes(self) -> list[str]:
        return [*(os.path.join(folder, ".claude") for folder in self._folders), self._config]

    @cached_property
    def _settings(self) -> bytes:
        names = ("settings.json", "settings.local.json")
        paths = [os.path.join(home, name) for home in self._homes for name in names]
        paths += [os.path.join(folder, "managed-settings.json") for folder in _MANAGED]
        return b"".join(files.read(path) for path in paths if os.access(path, os.R_OK))

    @cached_property
    def _command_line(self) -> bytes:
        """The host's arguments can carry settings too. They are empty where the system does not show them."""
        return stretch_of(f"/proc/{self._environ.get('CLAUDE_PID')}/cmdline", 0, _WINDOW_BYTES)


def _scheduled(prompt: str) -> _Scheduled:
    return _Scheduled(zlib.crc32(prompt.strip().encode("utf-8", "replace")))
