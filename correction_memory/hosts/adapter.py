"""What a host's hooks say and are told, in our own terms. Each host's `Hooks` translates both ways."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Union

from ..context import Author, Context, Said
from ..deliver.audience import Agent
from ..deliver.preamble import size
from ..deliver.subagents import Task
from ..guard import call as calls
from .payload import NAME, Json, object_at, text_at

COMMANDS = "keep|reflect|allow"
_EVENT_NAMES = {
    "session-start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "tool-result": "PostToolUse",
    "tool-batch": "PostToolBatch",
    "subagent-start": "SubagentStart",
    "stop": "Stop",
}


class Start(NamedTuple):
    """A conversation begins, or begins again.

    After `resume` and `fork` it may remember rules that have been withdrawn since. After `continue` it
    surely has its rules, and a prompt follows. A `run` remembers nothing that we added to the one before.
    """

    source: Literal["new", "compact", "resume", "fork", "continue", "run"]
    task: str = ""
    turn: str = ""
    is_prompted: bool = False  # A person began the run, and not a timer or a subagent's report.


class Command(NamedTuple):
    """One of our chat commands. `refusal` says why it cannot be carried out, where the host knows."""

    name: str
    words: str
    author: Author
    turn: str = ""
    refusal: str = ""


class Call(NamedTuple):
    """A tool is about to run. It may start a subagent on a `task`."""

    id: str
    call: calls.ToolCall
    task: Task | None = None


class Result(NamedTuple):
    """Tools have run, or were refused. The user may have `said` something in a dialog."""

    said: Sequence[Said] = ()
    failed_spawns: Sequence[str] = ()
    batches: Sequence[str] = ()  # What the model sent to `/reflect`.
    turn: str = ""


class Spawn(NamedTuple):
    """A subagent starts."""

    turn: str = ""


class TurnEnd(NamedTuple):
    reply: str
    was_sent_back: bool = False
    turn: str = ""


Event = Union[Start, Said, Command, Call, Result, Spawn, TurnEnd]


class Outcome(NamedTuple):
    """What the flow makes of an event.

    `decision` is to `ask` the user about a call, to `deny` it, to `send_back` an agent that would end its
    turn, or to `answer` a command without the model. `reason` is the text that goes with it.
    """

    context: str = ""  # For the model.
    notice: str = ""  # For the user.
    decision: Literal["", "ask", "deny", "send_back", "answer"] = ""
    reason: str = ""
    task: str = ""  # A subagent's task, with its rules at the head.


class Adapter(ABC):
    """One hook of one host. The attributes state what the host can do, and the flow has the fallbacks."""

    can_ask = True  # It can put a guard's question to the user.
    answers_commands = False  # A hook can answer a command, with no turn of the model's.
    briefs_every_run = False  # It keeps nothing that a hook adds to a prompt.
    speaks_at_turn_end = True  # The user sees a notice from the hook that ends a turn.
    room = 10_000  # The characters that a hook can add to the model's context.
    command_prefix = "/"
    # Calls of these tools need no hook where there is no guard, unless the payload has one of the signs.
    plain_tools: Sequence[str] = ()
    passive_tools: Sequence[str] = ()  # Those of them that neither run nor write, which few guards watch.
    signs_of_work: Sequence[str] = ()

    def __init__(self, context: Context, hook: str, payload: Json) -> None:
        self.context = context
        self.hook = hook
        self.payload = payload
        self.agent = Agent()

    @classmethod
    def recognises(cls, payload: Json, environ: Mapping[str, str]) -> bool:
        """Tells whether the payload is this host's own. Other programs load its plugins too."""
        return True

    @abstractmethod
    def parse(self) -> Event | None:
        """Also sets `agent`, and the context's session and project."""

    def render(self, event: Event | None, outcome: Outcome) -> Json:
        """Returns a reply in the form that Claude Code set, and that other hosts have followed."""
        if outcome.notice:
            self.context.messages.append(outcome.notice)
        if outcome.decision in ("send_back", "answer"):
            return {"decision": "block", "reason": outcome.reason}
        fields: Json = {}
        if outcome.decision:
            fields.update(permissionDecision=outcome.decision, permissionDecisionReason=outcome.reason)
        if outcome.context:
            fields["additionalContext"] = outcome.context
        if outcome.task:  # The new input replaces the old, so every field has to be echoed.
            fields["updatedInput"] = {**object_at(self.payload, "tool_input"), "prompt": outcome.task}
        name = self.text("hook_event_name") or _EVENT_NAMES.get(self.hook, "")
        return {"hookSpecificOutput": {"hookEventName": name, **fields}} if fields else {}

    def with_messages(self, reply: Json) -> list[Json]:
        """Returns all that the hook prints: the reply, with the context's messages for the user."""
        if not self.context.messages:
            return [reply]
        return self.showing(self.spell("\n".join(self.context.messages)), reply)

    @classmethod
    def showing(cls, message: str, reply: Json) -> list[Json]:
        return [{**reply, "systemMessage": message}]

    def finished(self) -> Iterable[tuple[str, calls.CallResult]]:
        """Returns the results that this hook has learnt of, by their calls' ids. Any event may bring some."""
        return ()

    def overheard(self) -> Iterable[Said]:
        """Returns the messages that have reached the agent since the last hook, and fired none."""
        return ()

    def inherited(self) -> str:
        """Returns what hooks had told the agent that this fork or subagent is a copy of."""
        return ""

    def is_at_work(self, agent_key: str) -> bool:
        """Tells whether a subagent is still working, and so answers for its own edits."""
        return bool(agent_key)

    def is_surely_watched(self) -> bool:
        return self.context.is_watched

    def has_rewound(self) -> bool:
        """Tells, once, that the conversation has lost some of what we told the main agent."""
        return False

    def adds_on_read(self, path: str) -> bool:
        """Tells whether the host itself adds this instruction file when a matching file is read."""
        return False

    def room_beside(self, text: str) -> int:
        return self.room - size(text) - len("\n\n")

    def text(self, *keys: str) -> str:
        return text_at(self.payload, *keys)

    def spell(self, text: str) -> str:
        """Returns the text with our commands as they are typed in this host."""
        if self.command_prefix == "/":
            return text
        return re.sub(rf"(?<![^\s`(])/({COMMANDS})\b(?![/.-]\w)", rf"{self.command_prefix}\1", text)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def read_prompt(prompt: str, author: Author, turn: str = "") -> Said | Command:
    """Knows our commands in any host's spelling."""
    found = re.match(rf"\s*[$/](?:{NAME}:)?({COMMANDS})(?:\s|$)", prompt)
    return (
        Command(found[1], prompt[found.end() :].strip(), author, turn)
        if found
        else Said(prompt, author, turn)
    )
