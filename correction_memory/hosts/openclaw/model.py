"""Asks a plain question through `openclaw infer`, which needs no Gateway."""

from __future__ import annotations

import json
import shutil

from ...ask import Invocation, Question, Reply
from ...context import Context


def find_program(context: Context) -> str | None:
    """The question is an argument, and a Windows batch file would run parts of one as commands."""
    program = shutil.which("openclaw")
    return None if not program or program.lower().endswith((".cmd", ".bat")) else program


def invocation(context: Context, program: str, question: Question, folder: str) -> Invocation:
    arguments = [program, "infer", "model", "run", "--json", "--prompt", question.prompt]
    if question.model:
        arguments += ["--model", question.model]
    return Invocation(arguments, "")


def read_reply(output: str) -> Reply:
    """Notices of the host's own may come before the JSON."""
    result = json.JSONDecoder().raw_decode(output, f"\n{output}".index("\n{"))[0]
    if not result.get("ok"):
        return Reply(error=str(result.get("error") or "the host reported an error"))
    return Reply("".join(str(part.get("text") or "") for part in result["outputs"]))
