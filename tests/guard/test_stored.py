"""Release 0.2 kept some guards under keys of their own, in lines and in a sync's remote."""

from correction_memory.share.ledger import from_line as entry_of
from correction_memory.share.merge import fields_of, rule_of
from correction_memory.store.records import from_line, new_record, to_line

PLAIN = {"level": "ask", "command": "npm"}
APART = {"level": "ask", "command": "git commit", "first_run": ["make check"]}
RULE = new_record("A rule.", 0, guards=[PLAIN, APART])


def test_a_line_gives_them_all_and_is_written_back_with_one_list():
    record = from_line({**to_line(RULE), "guards": [PLAIN], "more_guards": [APART]})
    assert record == RULE and "more_guards" not in to_line(record)


def test_a_synced_entry_is_the_same_rule_under_either_prefix():
    fields = fields_of(RULE)
    old = {name.replace("@guard:", "@more_guards:") if v == APART else name: v for name, v in fields.items()}
    entry = entry_of({"id": RULE["id"], "life": 1, "rule": old})
    assert entry.fields == fields and APART in rule_of(RULE["id"], entry.fields)["guards"]
