"""The commands here are strings to parse. Nothing runs them."""

import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from correction_memory.guard.call import GuardError, ToolCall
from correction_memory.guard.check import violates
from correction_memory.guard.shell import syntax, walk

CASES = [
    json.loads(line)
    for name in ("guards.jsonl", "guards_hard.jsonl")
    for line in (Path(__file__).parents[1] / "cases" / name).read_text(encoding="utf-8").splitlines()
]


def runs(forbidden, command):
    return violates({"level": "block", "command": forbidden}, ToolCall(command))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['forbid']}: {case['command'][:40]}")
def test_case(case):
    assert runs(case["forbid"], case["command"]) is case["violates"]


@pytest.mark.parametrize(
    ("forbidden", "command"),
    [
        ("git push -f", "git push --force"),
        ("npm i", "npm install"),
        ("docker-compose down", "docker compose down"),
    ],
)
def test_a_guard_may_use_an_alias_too(forbidden, command):
    assert runs(forbidden, command)


def test_characters_of_several_bytes_do_not_shift_the_words():
    assert runs("npm ci", f"echo {'安装😀' * 500} \ud800; npm ci")


def test_a_command_is_parsed_once_for_all_guards(monkeypatch):
    parsed = []
    monkeypatch.setattr(walk, "parse", lambda *args: parsed.append(args) or syntax.parse(*args))
    call = ToolCall("git push > log.txt")
    guards = [{"command": f"git push --option-{number}"} for number in range(200)] + [{"path": "*.txt"}]
    assert sum(violates({"level": "ask", **guard}, call) for guard in guards) == 1
    assert len(parsed) == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo " + "$(" * 5000 + "npm i" + ")" * 5000, "nested"),
        ("( " * 500 + "npm i" + ") " * 500, "nested"),
        ("eval " * 500 + "npm i", "nested"),
        ("sudo " * 500 + "npm i", "wrappers"),
        ("npm i " + "x" * syntax.MAX_CHARACTERS, "characters"),
        ("npm i" + " a" * walk.MAX_WORDS, "words"),
        ("npm i " + "| a" * (syntax.MAX_PIPES + 1), "pipes"),
    ],
    ids=["substitutions", "subshells", "evals", "wrappers", "length", "words", "pipes"],
)
def test_a_command_past_a_limit_is_reported(monkeypatch, command, message):
    monkeypatch.setattr(syntax, "MAX_SECONDS", float("inf"))  # Or a slow machine meets that limit first.
    with pytest.raises(GuardError, match=message):
        runs("npm", command)


def test_a_command_that_takes_too_long_is_reported(monkeypatch):
    monkeypatch.setattr(syntax, "MAX_SECONDS", 0.02)
    with pytest.raises(GuardError, match="too long"):
        runs("npm", "npm i; " + "a=(" * 30_000)


@pytest.mark.parametrize("opening", ["<<EOF", "<<'EOF'", "<<-EOF | tee b"])
@pytest.mark.parametrize("line", ["some text\n", "one long line "])
def test_a_here_document_is_read_once(monkeypatch, opening, line):
    """The parser asks the budget before each piece that it reads."""
    reads = []
    monkeypatch.setattr(syntax.Budget, "is_spent", lambda self: reads.append(1))
    command = f"cat {opening}\n{line * 500}\nEOF\nnpm i"
    assert runs("npm", command)
    assert len(reads) < len(command) / 100


@pytest.mark.parametrize(
    "command",
    [
        "echo '<<EOF'\nnpm i\nEOF",
        "# <<EOF\nnpm i\nEOF",
        "echo $((1 <<n))\nnpm i\nn",
        "cat <<END-1\ntext\nEND-1\nnpm i\nEND",
        "cat <<'END 1'\ntext\nEND 1\nnpm i",
        "echo '<<AB'; cat <<A\ntext\nA\nnpm i\nAB",
        "cat <<EOF | \\\n npm i\ntext\nEOF",
        "cat <<-EOF\n\tEOF\nnpm i\ncat <<-EOF\n\ttext\n\tEOF",
        "bash <<EOF\n  npm i\nEOF",
    ],
)
def test_code_that_looks_like_the_text_of_a_here_document_is_checked(command):
    assert runs("npm", command)


def test_a_long_chain_is_not_deep():
    assert runs("npm", "ls > a && " * 300 + "npm i")


def test_a_huge_command_that_no_guard_concerns_is_let_through():
    assert not runs("npm", "echo " + "x" * 2 * syntax.MAX_CHARACTERS)


def single_quoted(code):
    return "'" + code.replace("'", "'\\''") + "'"


CONTEXTS = [
    lambda code: f"true && {code}",
    lambda code: f"ls | sort | uniq\n{code}",
    lambda code: f"( {code}\n)",
    lambda code: f"{{ {code}\n}} 2>&1 | tail",
    lambda code: f'echo "$( {code}\n)"',
    lambda code: f"if true; then {code}\nfi",
    lambda code: f"for x in a b; do {code}\ndone",
    lambda code: f"sudo bash -c {single_quoted(code)}",
    lambda code: f"eval {single_quoted(code)}",
    lambda code: f"sh <<'END{len(code)}'\n{code}\nEND{len(code)}",
]


@given(st.lists(st.sampled_from(CONTEXTS), max_size=4), st.booleans())
def test_nesting_does_not_change_the_answer(contexts, is_violation):
    code = "git push --force" if is_violation else "echo git push --force"
    for context in contexts:
        code = context(code)
    assert runs("git push -f", code) is is_violation


FRAGMENTS = [
    *"npm rm cp mv cd dist/a bash -c eval sudo find -exec f() for in do done if then fi a=b $a -- é".split(),
    *"$( ${ $(( <<A <<< <( && || >& A".split(),
    *" \n\t\0;|&<>(){}[]`'\"\\#$~",
]
noise = st.lists(st.sampled_from(FRAGMENTS + [" "] * 20), max_size=30).map("".join)


@given(noise, noise)
def test_any_text_gets_an_answer_or_a_guard_error(command, value):
    for guard in ({"command": "npm"}, {"path": "dist/**"}, {"command": value}, {"path": value}):
        try:
            assert violates({"level": "ask", **guard}, ToolCall(f"{command} npm >dist")) in (True, False)
        except GuardError as error:
            assert str(error)


@given(noise)
@example("\0|")
def test_quoted_text_is_never_a_command(text):
    assert not runs("npm", f"echo {single_quoted(text)}")
    assert not runs("npm", f"cat <<'END'\n{text}\nnpm i\nEND")
