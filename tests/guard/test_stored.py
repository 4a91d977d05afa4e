"""Release 0.1 reads `guards` and the sync fields `@guard:`, and carries everything else along."""

from correction_memory.share.merge import fields_of, rule_of
from correction_memory.store.records import from_line, new_record, to_line

KNOWN = [{"level": "ask", "command": "npm"}, {"level": "ask", "path": "*.ts", "text": "any"}]
MISREAD = [
    {"level": "ask", "command": "git commit", "first_run": ["make check"]},
    {"level": "ask", "command": "git commit", "text": "WIP"},
    {"level": "ask", "command": "git checkout --"},
    {"level": "ask", "path": "*.js", "new": True},
]
RULE = new_record("A rule.", 0, guards=KNOWN + MISREAD)


def test_a_line_keeps_them_apart_and_a_record_together():
    line = to_line(RULE)
    assert (line["guards"], line["more_guards"]) == (KNOWN, MISREAD)
    assert from_line(line) == RULE


def test_sync_keeps_them_apart_and_they_come_on_after_an_upgrade():
    fields = fields_of(RULE)
    assert [value for name, value in fields.items() if name.startswith("@guard:")] == KNOWN
    assert sorted(rule_of(RULE["id"], fields)["guards"], key=RULE["guards"].index) == RULE["guards"]
    as_the_release_stores_it = {
        name: value for name, value in fields.items() if not name.startswith("@guard:")
    }
    assert sorted(from_line(as_the_release_stores_it)["guards"], key=MISREAD.index) == MISREAD
