"""Asks a plain question through `codex exec`, with as little of the agent as it will do without."""

from __future__ import annotations

import json
import os
import shutil

from ...ask import Invocation, Question, Reply
from ...context import Context
from ...text import files
from . import config_folder

# These are set with -c, since --disable fails on a feature that a version does not know.
_FEATURES = """
    hooks plugins apps shell_tool unified_exec multi_agent view_image image_generation goals sleep_tool
    tool_suggest browser_use computer_use shell_snapshot memories
""".split()
_SETTINGS = """
    project_doc_max_bytes=0 web_search=disabled notify=[] agents.enabled=false
    include_environment_context=false include_permissions_instructions=false
    include_apps_instructions=false include_collaboration_mode_instructions=false
    skills.include_instructions=false tools.update_plan.enabled=false
    tools.experimental_request_user_input.enabled=false model_reasoning_effort=low
""".split()


def find_program(context: Context) -> str | None:
    """In the agent's sandbox there is no network, and the program would wait for one."""
    return None if "CODEX_SANDBOX_NETWORK_DISABLED" in context.environ else shutil.which("codex")


def invocation(context: Context, program: str, question: Question, folder: str) -> Invocation:
    instructions = os.path.join(folder, "instructions.md")
    files.replace(instructions, b"Answer with JSON alone. Use no tool.\n", durable=False)
    settings = [*_SETTINGS, f"model_instructions_file={instructions}"]
    settings += [f"features.{feature}=false" for feature in _FEATURES]
    # A table, since -c would split a server's name at a dot.
    servers = (f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in _mcp_servers(context))
    settings.append(f"mcp_servers={{{','.join(servers)}}}")
    arguments = [program, "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--json"]
    arguments += ["--sandbox", "read-only", "--cd", folder]
    if question.model:
        arguments += ["--model", question.model]
    for setting in settings:
        arguments += ["-c", setting]
    return Invocation([*arguments, "-"], question.prompt)


def read_reply(output: str) -> Reply:
    reply = Reply()
    for event in (json.loads(line) for line in output.split("\n") if line.startswith("{")):
        if event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            reply = reply._replace(text=str(event["item"]["text"]))
        elif event["type"] == "turn.completed":
            tokens = event.get("usage") or {}
            reply = Reply(reply.text, int(tokens.get("input_tokens", 0)), int(tokens.get("output_tokens", 0)))
        elif event["type"] == "turn.failed":
            return Reply(error=str(event["error"]["message"]))
    return reply


def _mcp_servers(context: Context) -> list[str]:
    """Codex can turn its servers off only one by one."""
    import tomli

    folder = config_folder(context.environ, context.home)
    settings = tomli.loads(files.read(os.path.join(folder, "config.toml")).decode("utf-8-sig"))
    return list(settings.get("mcp_servers", ()))
