"""What a host's past sessions offer, in our own terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Union

from ..errors import CorrectionMemoryError
from ..guard.call import CallResult, ToolCall
from ..guard.places import Places
from ..project import Project, same_project
from ..text.times import read_time
from ..workspace import home_folder


class HistoryError(CorrectionMemoryError):
    """A host's history, or one session of it, cannot be read."""


@dataclass
class Prompt:
    """Something that the user said. Copies of it in other sessions have the same `key`."""

    key: str
    position: int  # A cursor here reads it again.
    at: float
    text: str
    channel: str
    project: Project | None
    previous: str = ""  # The agent's message before it, or the question that it answers.
    refused: str = ""  # The tool call that it turned down.
    # It is False for a command, a choice in a dialog, and what an SDK's front end sent. These make no rule.
    is_typed: bool = True
    is_answer: bool = False  # It was given in a dialog.
    is_mid_turn: bool = False


@dataclass
class PastCall:
    """A call with its result, or the reply that ended a turn.

    `agents` are the host's names for the caller. For the main agent, `task` is None and `actor` is empty.
    """

    key: str
    at: float
    call: ToolCall
    project: Project | None
    agents: Sequence[str] = ()
    task: str | None = None
    actor: str = ""
    result: CallResult = field(default=CallResult("unfinished"))
    had_dialog: bool = False  # One of our guards asked the user about it. If it ran, they said yes.
    unloaded: str = ""  # The name of an instruction file that this version of the host does not load.

    def __post_init__(self) -> None:
        self.call.is_past = True


@dataclass
class LateResult:
    """The end of a call that went on in the background, under this `handle`."""

    at: float
    handle: str
    result: CallResult


@dataclass
class UnseenWork:
    """Work by the user, or by an agent whose steps are not on record. It may have run or edited anything."""

    at: float
    command: str = ""  # All that was run, if that is known.


@dataclass
class Plan:
    """A text that the user had the agent follow. They did not type it, so to a guard it is no request."""

    at: float
    text: str
    project: Project | None
    name: str = ""  # A command's, a skill's or a file's. A plan that was approved in a dialog has none.


Step = Union[Prompt, PastCall, LateResult, UnseenWork, Plan]


@dataclass
class Cursor:
    """How far a transcript has been read. Only its host knows what `position` and `check` mean."""

    position: int = 0
    check: str = ""
    version: str = ""  # The transcript's, when it was last read to its end.
    since: float = 0  # Prompts before this time were passed over.


@dataclass
class Tally:
    bytes: int = 0
    damaged: int = 0
    unknown: int = 0


class Transcript(Protocol):
    """One session. Its iterators also yield None now and then, so that a reader can watch the clock."""

    name: str
    changed_at: float
    version: str
    size: int

    @property
    def is_automated(self) -> bool:
        """Whether it is a subagent's, a program's or a scheduled task's, where the user says nothing."""

    def prompts(self, cursor: Cursor, tally: Tally) -> Iterator[Prompt | None]:
        """Gives what the user typed after `cursor`, which moves along."""

    def steps(self) -> Iterator[Step | None]:
        """Gives what the user said and the agents did, in order."""


class History(Protocol):
    name: str
    title: str
    channel: str
    is_slow: bool

    def transcripts(self) -> Sequence[Transcript]:
        """Lists the sessions, the newest first."""

    def transcript(self, name: str) -> Transcript: ...


def stays_in(project: Project | None, call: ToolCall) -> bool:
    """Tells whether a past call surely touched no other repository, whose words are not for our model."""
    places = Places(home_folder(), project)
    return places.stays_in(call, lambda touched: not touched or same_project(project, touched))


def time_of(value: object, default: float) -> float:
    try:
        return read_time(value)
    except ValueError:
        return default


def text_of(content: object) -> str:
    """Hosts give a message's content as a string or as a list of typed parts."""
    if isinstance(content, str):
        return content
    texts = (part.get("text") for part in parts_of(content, "text"))
    return "\n".join(text for text in texts if isinstance(text, str))


def parts_of(content: object, kind: str) -> list[dict[str, object]]:
    if not isinstance(content, list):
        return []
    return [part for part in content if isinstance(part, dict) and part.get("type") == kind]
