import typer

from ..context import Context
from ..review.decision import Decision
from ..review.queue import find_duplicates
from ..store.snapshot import resolve
from .common import Agent, AsJson, Everywhere, InProject, Paths, Target, open_context, scope_choice
from .deciding import IdsUnlessImported, Imported, chosen_ids, decide

_LARGEST_GROUP = 500


def approve(
    call: typer.Context,
    ids: IdsUnlessImported = None,
    imported: Imported = False,
    agent: Agent = None,
    target: Target = None,
    project: InProject = False,
    everywhere: Everywhere = False,
    paths: Paths = None,
    as_json: AsJson = False,
) -> None:
    """Make corrections live, or renew them. The ids of one `reflect --dedupe` group are delivered as one."""
    context = open_context(call)
    ids = chosen_ids(context, ids, imported)
    group = [] if imported else _as_one_group(context, ids)
    scope = scope_choice(project, everywhere)
    decision = Decision(
        action="approve",
        ids=group or ids,
        merge=bool(group),
        agent=agent,
        target=target,
        scope=scope,
        paths=paths,
    )
    decide(context, decision, as_json)


def _as_one_group(context: Context, ids: list[str]) -> list[str]:
    if not 1 < len(ids) <= _LARGEST_GROUP:
        return []
    stored = context.store.read().records
    named = {
        record["id"]: record for record in (stored.get(key) or resolve(stored.values(), key) for key in ids)
    }
    groups, _ = find_duplicates([record for record in named.values() if record["status"] == "pending"], [])
    return [record["id"] for record in groups[0]] if groups and len(groups[0]) == len(named) else []
