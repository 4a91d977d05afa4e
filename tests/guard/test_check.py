import sys

import pytest

from correction_memory.guard.call import Edit, GuardError, ToolCall
from correction_memory.guard.check import violates
from correction_memory.guard.kinds import validate
from correction_memory.guard.verdict import describe, phrase


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        ("npm", "must be an object"),
        ({"command": "npm"}, "`level` must be"),
        ({"level": ["ask"], "command": "npm"}, "`level` must be"),
        ({"level": "ask"}, "needs one of"),
        ({"level": "ask", "command": "npm", "path": "dist"}, "only to narrow `first_run`"),
        ({"level": "ask", "text": "a", "regex": "a"}, "`text` does not go with `regex`"),
        ({"level": "ask", "command": ["npm"]}, "must be text"),
        ({"level": "ask", "command": " "}, "not empty"),
        ({"level": "ask", "command": "npm 'i"}, "no closing quotation"),
        ({"level": "ask", "command": "npm | sh"}, "not a single command"),
        ({"level": "ask", "command": "--force"}, "name of a program"),
        ({"level": "ask", "regex": "("}, "not valid"),
        ({"level": "ask", "path": "!dist"}, "negated"),
        ({"level": "ask", "path": "{a,b}" * 30}, "alternatives"),
    ],
)
def test_a_broken_guard_says_what_is_wrong(guard, message):
    with pytest.raises(GuardError, match=message):
        validate(guard)
    with pytest.raises(GuardError, match=message):
        violates(guard, ToolCall("npm i --force", [Edit("!dist", "text")]))
    assert describe(guard)


def test_a_regex_that_matches_everything_is_refused():
    with pytest.raises(GuardError, match="matches empty text"):
        validate({"level": "ask", "regex": "a*"})


@pytest.mark.parametrize(
    ("guard", "words"),
    [
        ({"command": "git push --force"}, "running `git push --force`"),
        ({"path": "dist/**"}, "writing to `dist/**`"),
        ({"text": "console.log", "path": "*.ts"}, "adding `console.log` in `*.ts`"),
        (
            {"regex": "TODO.+"},
            "adding text that matches `TODO.+` to a file, a commit message or a pull request",
        ),
    ],
)
def test_a_sound_guard_is_accepted_and_described(guard, words):
    guard = {"level": "ask", **dict.fromkeys(("command", "path", "text", "regex")), **guard}
    validate(guard)
    assert phrase(guard) == words


def test_a_missing_parser_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_bash", None)
    with pytest.raises(GuardError, match="parser did not load"):
        violates({"level": "ask", "command": "npm"}, ToolCall("npm i"))
