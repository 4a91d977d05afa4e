"""Prints, as JSON, all that one version offers and answers. The same file runs against every version.

Usage, from the project of a machine with the recorded workspace: probe.py BUNDLE <QUESTIONS
"""

import asyncio
import contextlib
import importlib.util
import inspect
import io
import json
import os
import runpy
import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import typer

BUNDLE = Path(sys.argv[1])
WORKSPACE = BUNDLE.parents[1]
CHANGEABLE = (WORKSPACE / "memory", Path.cwd(), Path.cwd().parent / "remote.git")


def run(*arguments):
    """The exit status, and whatever of stdout is meant for a program."""
    line, out = io.StringIO('{"text": "No, use uv instead of pip"}\n'), io.StringIO()
    with mock.patch.multiple(sys, argv=["", *arguments], stdin=line, stdout=out, stderr=io.StringIO()):
        try:
            runpy.run_module("correction_memory", run_name="__main__")
        except SystemExit as end:
            status = end.code
    with contextlib.suppress(ValueError):
        return {"status": status, "json": json.loads(out.getvalue())}
    if arguments[0] == "export":
        return {"status": status, "json": [json.loads(line) for line in out.getvalue().splitlines()]}
    return {"status": status, "text": out.getvalue()} if arguments[0] == "preamble" else {"status": status}


def call(expression):
    import correction_memory as package

    try:
        return {"returns": eval(expression, {name: getattr(package, name) for name in package.__all__})}
    except package.CorrectionMemoryError as error:
        return {"raises": type(error).__name__}


def describe_command(command):
    parameters, position = {}, 0
    for parameter in command.params:
        traits = {"optional": not parameter.required, "repeats": parameter.multiple or parameter.nargs == -1}
        traits = {name: value for name, value in {**traits, "default": parameter.default}.items() if value}
        if parameter.param_type_name == "argument":
            position += 1
            parameters[f"argument {position}"] = traits
            continue
        for flag in (*parameter.opts, *parameter.secondary_opts):
            parameters[flag] = {**traits, "takes a value": not parameter.is_flag}
    children = getattr(command, "commands", {}).items()
    return parameters | {name: describe_command(child) for name, child in children if not child.hidden}


def commands():
    with mock.patch.object(typer.main, "get_command", wraps=typer.main.get_command) as get_command:
        run("--help")
    return describe_command(typer.main.get_command(*get_command.call_args.args))


def describe_name(value):
    if inspect.isfunction(value):
        return {
            name: {"kind": each.kind.name, "default": repr(each.default)}
            | ({} if each.kind is each.KEYWORD_ONLY else {"position": position})
            for position, (name, each) in enumerate(inspect.signature(value).parameters.items())
        }
    bases = {f"is a {base.__name__}": True for base in value.__mro__[1:]}
    return bases | dict.fromkeys(getattr(value, "__annotations__", ()), True)


def names():
    import correction_memory as package

    return {name: describe_name(getattr(package, name)) for name in package.__all__}


def settings(workspace):
    from correction_memory.store.layout import Layout
    from correction_memory.store.settings import load_settings

    loaded = load_settings(Layout(str(workspace)))
    return {name: getattr(loaded, name) for name in (*type(loaded).__annotations__, "problems")}


def mcp_tools():
    if not importlib.util.find_spec("mcp"):
        return None
    with mock.patch("mcp.server.MCPServer.run", autospec=True) as serve:
        run("mcp")
    return {
        tool.name: {
            name: {key: value for key, value in schema.items() if key in ("type", "anyOf", "default")}
            for name, schema in tool.input_schema["properties"].items()
        }
        for tool in asyncio.run(serve.call_args.args[0].list_tools())
    }


def records():
    return {record["id"]: record for record in run("list", "--all", "--json")["json"]}


def answers(questions):
    """Each question meets the same workspace, and its answer says what became of the records."""
    before, found = records(), {}
    with tempfile.TemporaryDirectory() as backup:
        for folder in CHANGEABLE:
            shutil.copytree(folder, Path(backup, folder.name))
        for question in questions:
            answer = call(question) if isinstance(question, str) else run(*question)
            after = records()
            answer["changed"] = [
                after[key] for key in sorted(before) if after.get(key, before[key]) != before[key]
            ]
            answer["added"] = [record for key, record in after.items() if key not in before]
            answer["removed"] = sorted(before.keys() - after.keys())
            text = json.dumps(answer)
            for key in after.keys() - before.keys():
                text = text.replace(key, "a new id")
            found[question if isinstance(question, str) else " ".join(question)] = json.loads(text)
            for folder in CHANGEABLE:
                shutil.rmtree(folder)
                shutil.copytree(Path(backup, folder.name), folder)
            os.chdir(CHANGEABLE[1])
    return found


if __name__ == "__main__":
    sys.path.insert(0, str(BUNDLE))
    asked = json.load(sys.stdin)
    time.time = lambda: asked["now"]
    report = {
        "commands": commands(),
        "names": names(),
        "settings": {"chosen": settings(WORKSPACE), "default": settings(WORKSPACE / "unused")},
        "tools": mcp_tools(),
        "answers": answers(asked["questions"]),
    }
    assert Path(sys.modules["correction_memory"].__file__).is_relative_to(BUNDLE)
    json.dump(report, sys.stdout)
