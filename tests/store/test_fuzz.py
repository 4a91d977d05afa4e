import json

from hypothesis import given
from hypothesis import strategies as st

from correction_memory.share.outside import admitted
from correction_memory.store import blocks, jsonl, records
from correction_memory.text.display import inert

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
KEYS = list(records.new_record("x", 0))


@given(values)
def test_the_quick_codec_agrees_with_json(value):
    text = json.dumps(value, ensure_ascii=False)
    assert jsonl.dumps(value).decode() == text
    assert repr(jsonl.loads(text)) == repr(json.loads(text))


@given(st.dictionaries(st.sampled_from(KEYS + [key.upper() for key in KEYS]), values, max_size=2))
def test_whatever_the_reader_accepts_can_be_written_and_read_again(fields):
    try:
        record = records.from_line({"ts": "2026-03-01", "correction": "x", **fields})
    except ValueError:
        return
    line = jsonl.dumps(records.to_line(admitted(record), context=True))
    assert repr(records.from_line(jsonl.loads(line.decode()))) == repr(record)


@given(
    st.lists(st.sampled_from([b"{", b"}", b"[", b"]", b'"a"', b":", b",", b"1", b"\n", b"\r", b"\xff", b" "]))
)
def test_damage_never_hides_the_record_after_it(pieces):
    data = b"{}\n" + b"".join(pieces) + b'\n{"last": true}\n'
    assert [entry.value for entry in jsonl.entries(data)][-1] == {"last": True}


@given(st.text(alphabet="ab#- \n", max_size=30), st.booleans(), st.text(min_size=1))
def test_adding_a_line_and_removing_it_restores_every_byte(text, crlf, wording):
    original = text.replace("\n", "\r\n" if crlf else "\n").encode()
    edited = blocks.edited(original, {"a1": inert(wording), "b2": "Second"})
    assert edited.startswith(original) and blocks.edited(edited, {"b2": "Second"}) == edited
    assert blocks.edited(edited, {"a1": None, "b2": None}) == original
