import json

import pytest

from correction_memory.capture.detect import detect
from training.corpus import examples, load_prompts

train = pytest.importorskip("training.train", reason="needs the train extra", exc_type=ImportError).train


@pytest.fixture
def prompts(tmp_path):
    rows = [
        {"repo": f"owner{number}/app", **row}
        for number in range(12)
        for row in (
            {"label": "rule", "text": "Fix the page. Frobnicate gently please", "quote": "Frobnicate gently"},
            {"label": "none", "text": f"add a button to the page of author{number}"},
            {"label": "fix", "text": "the page is still empty"},
        )
    ]
    (tmp_path / "natural.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return load_prompts(tmp_path)


def test_only_the_quoted_sentence_of_a_rule_is_learnt(prompts):
    (learnt,) = examples(prompts[:1])

    assert learnt.is_rule
    assert "=frobnicate" in learnt.features


def test_training_learns_repeatably_and_keeps_no_one_authors_words(prompts):
    model = train(prompts, examples(prompts))

    assert model.table.packed == train(prompts, examples(prompts)).table.packed
    assert b"author" not in model.table.packed
    assert detect("frobnicate gently", model=model).confidence > detect("add a page", model=model).confidence
