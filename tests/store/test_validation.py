"""One case for each check on a record that is read from a file, or that comes in from elsewhere."""

import json

import pytest

from correction_memory.errors import InvalidInputError
from correction_memory.share.outside import admitted
from correction_memory.store.records import changed, from_line, new_record
from tests.support.seeding import everything_under, tracker_line, write_rules

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
UNREADABLE = [
    ("correction", " "),
    ("correction", ["Use uv"]),
    ("ts", ""),
    ("ts", "last week"),
    ("approved_at", "soon"),
    ("repeats", ["often"]),
    ("status", "maybe"),
    ("target", "elsewhere"),
    ("confidence", 1.5),
    ("confidence", -0.1),
    ("confidence", "high"),
    ("count", 0),
    ("count", 2**53),
    ("applied_count", -1),
    ("id", "../other"),
    ("pinned", "perhaps"),
    ("guards", "pip"),
    ("paths", [1]),
    ("paths", [" "]),
]
TOO_MUCH = [
    ("correction", "x " * 1500, "correction"),
    ("issue", "x " * 1500, "issue"),
    ("project", "/x" * 1500, "project"),
    ("agent", "x" * 65, "agent"),
    ("note", "x " * 40_000, "larger"),
]


def line_with(key, value):
    return {**json.loads(tracker_line("Use uv", v=1)), key: value}


def between_sound_lines(line):
    return tracker_line("Use tabs") + json.dumps(line) + "\n" + tracker_line("Be brief")


def corrections(cli):
    return sorted(record["correction"] for record in cli.records())


@pytest.mark.parametrize(("key", "value"), UNREADABLE)
def test_a_wrong_value_is_refused_by_its_key(key, value):
    with pytest.raises(ValueError, match=key):
        from_line(line_with(key, value))


@pytest.mark.parametrize("version", [2, "2"])
def test_a_newer_format_is_refused(version):
    with pytest.raises(ValueError, match="newer"):
        from_line(line_with("v", version))


def test_a_wrong_value_in_a_file_costs_only_its_own_line(cli, workspace):
    write_rules(workspace, "global", between_sound_lines(line_with("confidence", 7)))
    assert corrections(cli) == ["Be brief", "Use tabs"]
    assert "global.jsonl:2" in cli("list").err


@pytest.mark.parametrize(("key", "value", "cause"), TOO_MUCH, ids=[case[0] for case in TOO_MUCH])
def test_an_import_leaves_out_what_is_beyond_the_limits(cli, tmp_path, key, value, cause):
    (tmp_path / "theirs.jsonl").write_text(between_sound_lines(line_with(key, value)))
    assert cause in cli("import", tmp_path / "theirs.jsonl").err
    assert corrections(cli) == ["Be brief", "Use tabs"]


def test_an_import_is_redacted_under_keys_that_we_do_not_know(cli, workspace, tmp_path):
    (tmp_path / "theirs.jsonl").write_text(json.dumps(line_with("note", {"token": [SECRET]})))
    cli("import", tmp_path / "theirs.jsonl")
    assert corrections(cli) == ["Use uv"] and SECRET.encode() not in everything_under(workspace)


@pytest.mark.parametrize(("key", "value"), [("status", "maybe"), ("repeats", [1]), ("replaces", 5)])
def test_a_record_must_have_its_declared_types_to_travel(key, value):
    with pytest.raises(InvalidInputError, match=key):
        admitted(changed(new_record("Use uv", 0), **{key: value}))
