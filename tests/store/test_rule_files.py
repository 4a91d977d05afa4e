"""Rule files as correction-tracker writes them, and as people edit and save them."""

import json
import os

import pytest

from correction_memory.store.records import changed
from tests.support.clock import MARCH_FIRST_2026 as NOW
from tests.support.seeding import add, tracker_line, write_rules

LINES = tracker_line("Use uv", 2, NOW, issue="Used pip") + tracker_line("用中文回答", 1, NOW)
VALUES = [json.loads(line) for line in LINES.splitlines()]


def texts(store):
    return [record["correction"] for record in store.read().newest_first()]


def update(store, wording, **fields):
    with store.transaction() as transaction:
        [record] = [record for record in transaction.all() if record["correction"] == wording]
        transaction.put(changed(record, **fields))


def test_a_five_key_line_is_an_approved_rule_with_a_lasting_id(store, workspace):
    path = write_rules(workspace, "CoderAgent", LINES)
    first = store.read().newest_first()
    assert [(r["agent"], r["status"], r["project"]) for r in first] == [("CoderAgent", "approved", None)] * 2
    assert path.read_text(encoding="utf-8") == LINES
    update(store, "Use uv", pinned=True)
    assert [r["id"] for r in store.read().newest_first()] == [r["id"] for r in first]
    assert path.read_text(encoding="utf-8").splitlines()[1] == LINES.splitlines()[1]


def test_a_new_line_starts_with_the_five_keys_and_holds_no_context(store, workspace):
    add(store, "Use uv", agent="CoderAgent", context="my raw words")
    line = (workspace / "memory/corrections/CoderAgent.jsonl").read_text()
    assert list(json.loads(line))[:6] == [
        "ts",
        "issue",
        "correction",
        "session_channel",
        "applied_count",
        "v",
    ]
    assert "raw words" not in line


SAVED_AS = {
    "bom": b"\xef\xbb\xbf" + LINES.encode(),
    "utf-16": LINES.encode("utf-16"),
    "utf-16-be": ("\ufeff" + LINES).encode("utf-16-be"),
    "utf-16-no-bom": LINES.encode("utf-16-le"),
    "crlf": LINES.replace("\n", "\r\n"),
    "cr": LINES.replace("\n", "\r"),
    "blank-lines": "\n \n" + LINES.replace("\n", "\n\n"),
    "no-final-newline": LINES.rstrip(),
    "jq": "\n".join(json.dumps(value, indent=2) for value in VALUES),
    "jq-slurped": json.dumps(VALUES, indent=2),
    "one-line-array": json.dumps(VALUES),
    "joined": LINES.replace("\n", "", 1),
    "bom-in-the-middle": LINES.replace("\n", "\n\ufeff", 1),
    "optional-keys-missing": LINES.replace(',"session_channel":"unknown","applied_count":0', ""),
    "nulls": LINES.replace('"unknown"', "null").replace(":0}", ":null}"),
    "number-as-text": LINES.replace(":0}", ':"0"}'),
    "other-case": LINES.replace('"correction"', '"Correction"').replace(":0}", ':0,"status":"Approved"}'),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_means_the_same_however_it_was_saved(store, workspace, form):
    write_rules(workspace, "CoderAgent", LINES)
    expected = store.read().newest_first()
    write_rules(workspace, "CoderAgent", SAVED_AS[form])
    assert (store.read().newest_first(), store.read().problems) == (expected, [])
    add(store, "Third", agent="coderagent")
    update(store, "Use uv", pinned=True)
    assert (texts(store), store.read().problems) == (["Third", "用中文回答", "Use uv"], [])


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-01T12:00:00Z",
        "2026-03-01 12:00:00",
        "2026-03-01t12:00:00.000000z",
        "2026-03-01T20:00:00+08:00",
        "2026-03-01T06:30:00,0-0530",
        "2026-03-01T13:00+01",
        "20260301T120000Z",
        "2026-W09-7T12:00Z",
        "2026-060T12Z",
        "2026-03-01T11:59:60Z",
        "2026-02-28T24:00-12:00",
        1772366400,
        1772366400000,
    ],
)
def test_other_date_spellings(store, workspace, spelling):
    write_rules(workspace, "a", tracker_line("Use uv", ts=spelling))
    assert store.read().newest_first()[0]["ts"] == "2026-03-01T12:00:00.000Z"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"ts": "2026-03-01T00:00:00.000Z", "correc', "not valid JSON"),
        (b'{"ts": "2026-03-01T00:00:00.000Z",', "not valid JSON"),
        (b'{"ts": "2026-03-01", "correction": "caf\xe9"}', "not UTF-8"),
        (b"42", "not a JSON object"),
        (b'{"ts": "01/02/2026", "correction": "x"}', "`ts` is not an ISO date"),
        (b'{"ts": "2026-02-30T00:00:00.000Z", "correction": "x"}', "`ts` is not an ISO date"),
        (b'{"ts": "2026-03-01"}', "`correction` is missing"),
        (b'{"ts": "2026-03-01", "correction": ["x"]}', "`correction` should be text"),
        (b'{"ts": "2026-03-01", "correction": "x", "status": "maybe"}', "Unknown status"),
        (b'{"V": "2", "ts": "2026-03-01", "correction": "x"}', "newer correction-memory"),
        (b'{"v": 2, "id": "abc", "rule": "x"}', "newer correction-memory"),
    ],
)
def test_an_unreadable_line_is_reported_and_kept(store, workspace, line, cause):
    first, second = LINES.encode().splitlines(keepends=True)
    path = write_rules(workspace, "a", first + line + b"\n" + second)
    [problem] = store.read().problems
    assert problem.startswith(f"{path}:2: ") and cause in problem
    update(store, "Use uv", status="rejected")
    assert path.read_bytes() == line + b"\n" + second


def test_unknown_keys_survive_a_move_between_files(store, workspace):
    path = write_rules(workspace, "a", tracker_line("Use uv", 0, NOW, ticket={"number": 7}))
    update(store, "Use uv", status="rejected")
    update(store, "Use uv", status="approved")
    assert json.loads(path.read_text())["ticket"] == {"number": 7}


def test_a_line_that_was_copied_and_reworded_is_a_rule_of_its_own(store, workspace):
    add(store, "Use uv", agent="a")
    line = (workspace / "memory/corrections/a.jsonl").read_text()
    write_rules(workspace, "a", line + line.replace("uv", "ruff"))
    write_rules(workspace, "b", line)
    found = sorted((r["agent"], r["correction"]) for r in store.read().records.values())
    assert found == [("a", "Use ruff"), ("a", "Use uv"), ("b", "Use uv")]
    update(store, "Use ruff", status="rejected")
    assert sorted(rule["agent"] for rule in store.index().rules()) == ["a", "b"]


def test_agent_names_are_safe_distinct_and_caseless(store, workspace):
    names = [
        "plugin:reviewer",
        "plugin_reviewer",
        "plugin%3Areviewer",
        "写作",
        "../x",
        ".state",
        "CON",
        "𝒳" * 64,
    ]
    for name in names:
        add(store, "Use uv", agent=name)
    add(store, "Use ruff", agent="@agent-PLUGIN:Reviewer")
    files = [name for name in os.listdir(workspace / "memory/corrections") if name != ".state"]
    assert len(files) == len(names) and os.listdir(workspace / "memory") == ["corrections"]
    assert not any(set(name) & set(":/\\") or name.startswith((".", "CON")) for name in files)
    assert {r["agent"] for r in store.read().records.values()} == {*names, "PLUGIN:Reviewer"}


@pytest.mark.skipif(os.name != "posix", reason="POSIX file modes")
def test_the_state_folder_is_private_and_ignored_by_git(store, workspace):
    add(store, "Use uv", status="pending", context="raw words")
    state = workspace / "memory/corrections/.state"
    assert [path for path in [state, *state.rglob("*")] if path.stat().st_mode & 0o077] == []
    assert (state / ".gitignore").read_text() == "*\n"
