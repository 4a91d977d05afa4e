from pathlib import Path

import pytest

from correction_memory.capture import sentences
from correction_memory.capture.sentences import Shape
from training import compile_cues

CUE_FILES = sorted((Path(compile_cues.__file__).parent / "cues").glob("*.txt"))


@pytest.mark.parametrize("path", CUE_FILES, ids=lambda path: path.stem)
def test_every_cue_is_spelt_as_the_tokeniser_would_and_listed_once(path):
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("[")]
    phrases = [phrase for line in lines for phrase in line.partition("] ")[2].split(", ")]

    assert [each for each in phrases if "".join(sentences.words(each)) != each.replace(" ", "")] == []
    assert sorted({each for each in phrases if phrases.count(each) > 1}) == []


def test_the_shipped_table_is_compiled_from_the_cue_files():
    assert Path(sentences.CUES_PATH).read_bytes().splitlines() == compile_cues.compiled().splitlines()


@pytest.mark.parametrize(
    "sentence",
    [
        "Never use npm",
        "永远不要用 npm",
        "Nunca uses npm",
        "nunca use npm",
        "N’utilise jamais npm",
        "Verwende niemals npm",
        "Никогда не используй npm",
    ],
)
def test_languages_share_one_shape(sentence):
    assert Shape(sentence).clauses == [["never", "use", "tool"]]


@pytest.mark.parametrize("sentence", ["it never loads", "never tried that", "the guide says never use eval"])
def test_a_report_is_not_a_command(sentence):
    assert "never" not in Shape(sentence).tags


def test_sentences_end_at_stops_but_not_inside_names_or_quotes():
    text = 'Use os.path, e.g. here. Say "no. never" twice!\n好的。继续'

    assert [typed for typed, _ in sentences.split_sentences(text)] == [
        "Use os.path, e.g. here.",
        'Say "no. never" twice!',
        "好的。",
        "继续",
    ]
