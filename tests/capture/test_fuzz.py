from hypothesis import given
from hypothesis import strategies as st

from correction_memory.capture import sentences
from correction_memory.capture.detect import detect
from correction_memory.store.records import MAX_NAME
from correction_memory.text.display import MAX_TEXT

FRAGMENTS = [
    *"never|always|don't|use|not|no|but|and|please|stop|instead of|you keep|you used|that|to|eval".split("|"),
    *"Note that|remember:|Correction:|CoderAgent|@agent-|agent|skill|the|I prefer|from now on".split("|"),
    *"不要|记住：|以后|，|。|：|ないで|—|-|--|,|:|.|?|/|>|<|`|'|\"|```|\n|\r|\0|\ud800|İ".split("|"),
    '<pasted_content id="1">',
    "<system-reminder>",
    "</system-reminder>",
]
pieces = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=14)
prompts = st.builds(str.join, st.sampled_from([" ", ""]), pieces)
phrases = st.lists(
    st.sampled_from(["ran", "date-fns", "--force", "-rf", "a/b.py", "测试"]), min_size=1, max_size=5
)


@given(prompts, st.sampled_from([0, 0.5]))
def test_any_text_gives_a_well_formed_detection(text, threshold):
    detection = detect(text, threshold=threshold)

    assert 0 <= detection.confidence <= 1
    assert bool(detection.candidates) == (0 < detection.confidence >= threshold)
    for candidate in detection.candidates:
        assert threshold <= candidate.confidence <= detection.confidence
        assert 0 < len(candidate.correction.strip()) <= MAX_TEXT
        assert candidate.agent is None or 0 < len(candidate.agent) <= MAX_NAME
        assert (candidate.target == "skill") == bool(candidate.skill)


@given(prompts)
def test_nothing_in_a_paste_is_heard(text):
    assert detect(f'<pasted_content id="9f">\n{text}\n</pasted_content id="9f">').confidence == 0


@given(prompts)
def test_an_order_after_other_words_is_no_order(text):
    assert not any(candidate.ordered for candidate in detect(f"see {text}\nremember: use uv").candidates)


@given(prompts)
def test_blanking_quotes_keeps_offsets(text):
    blanked = sentences.blank_quotes(text)

    assert len(blanked) == len(text)
    assert all(after in (before, sentences.QUOTED) for before, after in zip(text, blanked))


@given(phrases.map(" ".join), st.sampled_from([" — ", "—", " - ", " – "]), phrases.map(" ".join))
def test_a_note_gives_back_its_parts(issue, dash, correction):
    (found,) = detect(f"Note that CoderAgent: {issue}{dash}{correction}").candidates

    assert (found.issue, found.correction, found.ordered) == (issue, correction, True)
