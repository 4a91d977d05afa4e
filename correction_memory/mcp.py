"""The memory as MCP tools. The caller is a model, so by default it can read and propose, and no more."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Optional, Union
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp.server import MCPServer
from mcp.server.mcpserver import Context as Request
from mcp.server.mcpserver import ListRoots, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsRequest, ListRootsResult, Root, ToolAnnotations
from pydantic import BaseModel, FileUrl

from . import api
from .context import Context
from .deliver.session import preview
from .errors import CorrectionMemoryError, InvalidInputError
from .hosts import HOSTS
from .review import intake, queue
from .review.decide import Action, Batch, Reviewer
from .review.intake import describe_proposal
from .review.wording import reach
from .share.team_watch import refresh_project
from .store import records
from .store.cache import RELEASE
from .store.lifecycle import is_auto_stored
from .store.records import MAIN, STATUSES, Record
from .store.scope import holds_in, scope_of
from .workspace import project_around

_INSTRUCTIONS = (
    "Holds the corrections that this user has given their coding agents. Call correction_preamble before "
    "starting work, and follow it. When the user corrects you in a way that should last, call memory_store."
)
_ROOTS_SECONDS = 2


class _Root(BaseModel):
    uri: str  # Some clients send a bare path, which the SDK's own model refuses.


class _RootList(BaseModel):
    roots: list[_Root]


async def _ask_for_roots(request: Request) -> Union[ListRoots, ListRootsResult]:
    """A client's roots are only a hint, so one that answers badly or never has none."""
    capabilities = request.client_capabilities
    if not capabilities or capabilities.roots is None:
        return ListRootsResult(roots=[])
    if not request.session.can_send_request:
        return ListRoots()
    try:
        answer = await request.session.send_request(ListRootsRequest(), _RootList, _ROOTS_SECONDS)
    except Exception:
        return ListRootsResult(roots=[])
    uris = [Path(root.uri).as_uri() if os.path.isabs(root.uri) else root.uri for root in answer.roots]
    return ListRootsResult(roots=[Root(uri=FileUrl(uri)) for uri in uris if uri.startswith("file:")])


async def _roots_unless_told(request: Request, project: Optional[str]) -> Union[ListRoots, ListRootsResult]:
    return ListRootsResult(roots=[]) if project else await _ask_for_roots(request)


_ClientsRoots = Annotated[ListRootsResult, Resolve(_ask_for_roots)]
_Roots = Annotated[ListRootsResult, Resolve(_roots_unless_told)]


def build_server(workspace: Optional[str]) -> MCPServer:
    server = MCPServer("correction-memory", instructions=_INSTRUCTIONS, version=RELEASE, log_level="WARNING")
    tools = _Tools(workspace)
    for reader in (tools.correction_preamble, tools.correction_list, tools.correction_stats):
        server.add_tool(reader, annotations=ToolAnnotations(read_only_hint=True))
    for writer in (tools.correction_update, tools.memory_store):
        server.add_tool(writer)
    return server


class _Tools:
    """The argument names are the specification's, and the docstrings are what the model reads."""

    def __init__(self, workspace: Optional[str]) -> None:
        self._workspace = workspace

    def correction_preamble(
        self,
        roots: _Roots,
        agentId: Optional[str] = None,
        task: Optional[str] = None,
        project: Optional[str] = None,
    ) -> str:
        """The live rules to follow here: yours, or those for a subagent with this name or task.

        project: the absolute path of the folder that you work in.
        """
        with self._context(roots, project) as context:
            return preview(context, agentId or (None if task else MAIN), task)

    def correction_list(
        self,
        roots: _ClientsRoots,
        status: Optional[str] = None,
        agentId: Optional[str] = None,
        target: Optional[str] = None,
        includeExpired: bool = False,
        limit: int = 50,
    ) -> dict[str, Any]:
        """Corrections that hold in this project, newest first. Those of other projects are only counted.

        status: pending, approved, applied, rejected or expired. target: skill, agent, memory or preference.
        """
        statuses = api.statuses_for(status, includeExpired)
        with self._context(roots) as context:
            store = context.store
            found = queue.select(store, store.read().newest_first(), statuses, agentId, target)
            here = [record for record in found if holds_in(record, context.project)]
            listed = _shown(context, queue.select(store, here, STATUSES, limit=limit))
            return {"corrections": listed, "elsewhere": len(found) - len(here)}

    def correction_stats(self) -> dict[str, Any]:
        """The number of corrections, in all and by status."""
        with self._context():
            return dict(api.correction_stats(self._workspace))

    def correction_update(
        self,
        roots: _ClientsRoots,
        correctionId: str,
        status: str,
        rejectionReason: Optional[str] = None,
    ) -> dict[str, Any]:
        """Sets a correction to approved, rejected or applied, when the user has said so.

        Unless the user's settings allow more, only a pending correction can be changed, and only to rejected.
        """
        with self._context(roots) as context:
            decision = api.decision_for(correctionId, status, rejectionReason)
            # Checked under the lock, since the user may be approving it at this moment.
            with context.store.transaction(decision.action) as transaction:
                _check_allowed(context, decision.action, transaction.resolve(correctionId))
                [outcome] = Batch(Reviewer(context), transaction).run([decision])
            return _shown(context, [outcome.record])[0]

    def memory_store(
        self, roots: _Roots, content: str, type: str = "lesson", project: Optional[str] = None
    ) -> dict[str, Any]:
        """Remembers one rule, worded to stand alone. By default it waits for the user's review.

        type: lesson (for this project) or preference (the user's own, for every project).
        project: the absolute path of the folder that you work in.
        """
        with self._context(roots, project) as context:
            rule = intake.memory(context, content, type)
            if rule["target"] == "memory":
                if not context.project:
                    raise InvalidInputError(
                        f"Not stored: a lesson belongs to a project, and {context.cwd} is none. "
                        "Give `project`, or the type `preference` for a rule that holds everywhere."
                    )
                rule = records.changed(rule, **scope_of(context.project))
            if context.store.settings.mcp_can_approve:
                stored = Reviewer(context).add_and_apply(rule)
                message = f"Applied to {stored['applied_to']}, {reach(stored, context.store.settings)}."
            else:
                taken = intake.propose(
                    context, content, target=rule["target"], scope="project" if rule["project"] else None
                )
                stored = taken.record
                message = describe_proposal(taken, context.project)
            return {**_shown(context, [stored])[0], "message": message}

    @contextmanager
    def _context(
        self, roots: Optional[ListRootsResult] = None, project: Optional[str] = None
    ) -> Iterator[Context]:
        """Opened for each call, so that a changed setting counts at once."""
        try:
            context = Context.here(HOSTS, self._workspace)
            if folder := _folder(context, roots, project):
                context.cwd = folder
                context.project = project_around(folder, context.home)
            refresh_project(context, context.project)
            yield context
        except (CorrectionMemoryError, OSError) as error:
            raise ToolError(str(error)) from error


def _folder(context: Context, roots: Optional[ListRootsResult], given: Optional[str]) -> Optional[str]:
    """Where the client works, if that is not where it started us. Of several roots, none is guessed."""
    if given:
        if not (os.path.isabs(path := os.path.expanduser(given)) and os.path.isdir(path)):
            raise InvalidInputError(
                f"`project` should be the absolute path of a folder, not {given[:200]!r}."
            )
        return path
    paths = {url2pathname(urlsplit(str(root.uri)).path) for root in (roots.roots if roots else [])}
    folders = list(filter(os.path.isdir, paths))
    return folders[0] if len(folders) == 1 else None


def _check_allowed(context: Context, action: Action, record: Record) -> None:
    settings = context.store.settings
    if not holds_in(record, context.project):
        raise InvalidInputError(f"{record['id']} belongs to another project; change it from there.")
    reaches_nobody = record["status"] in ("pending", "rejected") and not is_auto_stored(record, settings)
    if not (settings.mcp_can_approve or (action == "reject" and reaches_nobody)):
        command = f"{action} {record['id']}"
        raise InvalidInputError(
            f"Only the user can {command}; they can run `correction-memory {command}`, "
            f"or set `mcp_can_approve = true` in {context.store.layout.settings}."
        )


def _shown(context: Context, found: list[Record]) -> list[dict[str, Any]]:
    """The caller is a model, which gets no prompt that was typed in another project."""
    return list(map(dict, queue.public(context.store, found, Reviewer(context, is_private=False))))
