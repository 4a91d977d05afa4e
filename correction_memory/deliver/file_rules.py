"""The rules that come with a call: those of the files, and of the other repositories, that it touches."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ..context import Context
from ..guard import globs
from ..guard.call import GuardError, ToolCall
from ..project import Project, find_repository
from ..store.records import Rule
from ..store.scope import holds_everywhere
from .audience import Agent
from .briefing import fit
from .main_agent import LateRules, rules_told
from .subagents import audience_of, project_briefed_on

_COMMAND_READ = 4000
_MOST_PATHS = 50
_WORD_BREAKS = str.maketrans({**dict.fromkeys("\"'`;|&()<=", " "), ">": " > "})


def brief_on_call(
    context: Context, agent: Agent, call: ToolCall, room: int, host_adds: Callable[[str], bool]
) -> str:
    """`host_adds` says whether the host itself adds an instruction file of this name to the call."""
    store = context.store
    due = _rules_by_project(context, agent, _paths_in(call))
    if not due:
        return ""
    audience = audience_of(context, agent)
    told = LateRules(context.session, agent.reader)
    had = {} if agent.key else rules_told(context.session)
    new: list[Rule] = []
    for project, rules in due:
        audience.project = project
        for rule in audience.select(rules, store.now()):
            if had.get(rule["id"]) == rule["correction"] or not told.claim(rule):
                continue
            # To a host, the brackets of a folder such as app/[id] are a class of characters.
            is_plain = "[" not in "".join(rule["paths"])
            is_added = is_plain and audience.finds_in_file(rule, host_adds)
            if not is_added and not audience.has_from_file(rule):
                new.append(_placed(rule, project))
    if not new:
        return ""
    briefing = fit(store, audience, new, min(store.settings.budget, room), dict)
    briefing.note_sent(store)
    if briefing.left_out:  # They come with the next such call.
        for rule_id in {rule["id"] for rule in new}.difference(rule["id"] for rule in briefing.rules):
            told.release(rule_id)
    return briefing.text


def other_projects(context: Context, call: ToolCall) -> list[Project]:
    """Returns the checkouts that the call reaches, other than the session's own."""
    found = filter(None, (find_repository(path, context.home) for path in _paths_in(call)))
    own = context.project and context.project.checkout
    return list({project.checkout: project for project in found if project.checkout != own}.values())


def _paths_in(call: ToolCall) -> list[str]:
    """Returns the files and folders that a call edits, names or runs in. Agents also read through a shell."""
    named = [*(edit.path for edit in call.edits), *call.reads]
    found = [globs.absolute(path, call.cwd) for path in named]
    if call.command:
        found.append(call.cwd)
    folder = call.cwd
    words = (call.command or "")[:_COMMAND_READ].translate(_WORD_BREAKS).split()
    for before, word in zip(words, words[1:]):
        path = globs.absolute(word, folder)
        if before == "cd":
            folder = path
        if before in (">", "tee") or os.path.exists(path):
            found.append(path)
    return list(dict.fromkeys(found))[:_MOST_PATHS]


def _rules_by_project(
    context: Context, agent: Agent, paths: Sequence[str]
) -> list[tuple[Project | None, list[Rule]]]:
    """Returns the rules that the paths may call for, with the project in which each must hold."""
    index = context.store.index()
    seen = {project_briefed_on(context, agent)}
    due = []
    for path in paths:
        project = _project_of(context, path)
        rules = []
        if project and project.path not in seen:
            seen.add(project.path)
            rules = [rule for rule in index.rules() if not rule["paths"] and not holds_everywhere(rule)]
        if not os.path.isdir(path):
            rules += _matching(index.with_paths(), path, project.checkout if project else context.cwd)
        if rules:
            due.append((project, rules))
    return due


def _project_of(context: Context, path: str) -> Project | None:
    """A repository that is nested in the session's own has the rules of both."""
    own = context.project
    repository = find_repository(path, context.home)
    if own and own.nested and repository and repository.path == own.nested.path:
        return own
    return repository or own


def _placed(rule: Rule, project: Project | None) -> Rule:
    """The agent goes on working elsewhere too, so another repository's rule says where it holds."""
    if rule["paths"] or not project:
        return rule
    return {**rule, "correction": f"{rule['correction']} (only in {project.checkout})"}


def _matching(rules: Sequence[Rule], file: str, root: str) -> list[Rule]:
    spellings = globs.spellings(file)
    verdicts: dict[str, bool] = {}
    for glob in {glob for rule in rules for glob in rule["paths"]}:
        try:
            verdicts[glob] = any(globs.glob_matches(glob, root, path) for path in spellings)
        except GuardError:  # It was spoilt by hand. When unsure, send it.
            verdicts[glob] = True
    return [rule for rule in rules if any(map(verdicts.get, rule["paths"]))]
