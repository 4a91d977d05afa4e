"""Train the detector: python -m training.train DATA_FOLDER. The same data gives the same weights."""

from __future__ import annotations

import argparse
import zlib
from collections import defaultdict
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from correction_memory.capture import grades, ranking
from correction_memory.capture.model import WEIGHTS_PATH, Model
from correction_memory.capture.own_words import own_words
from training.corpus import Example, Prompt, examples, load_prompts

FOLDS = 6
# A feature must be seen in this many repositories, which also keeps any one author's words out.
_MIN_REPOS = 3
# By family. A smaller scale holds a family's weights nearer zero: words overfit, classes hardly do.
_SCALES = {"#": 1.0, "&": 1.2, ">": 0.5, "+": 0.4, "=": 0.4}
_INVERSE_PENALTY = 0.18
_SMALLEST_WEIGHT = 2
# Shares of natural prompts. The first leaves room under 5% for authors who correct more often.
_QUEUED_SHARE = 0.04
_NOTICED_SHARE = 0.002


def fold_of(repo: str) -> int:
    """Assign a repository to a fold."""
    return zlib.crc32(repo.encode()) // 2 % FOLDS


def train(prompts: list[Prompt], sentences: list[Example]) -> Model:
    """Fit the weights on everything, and the scale on scores of repositories left out in turn."""
    scores = []
    captured_by_form = 0
    for fold in range(FOLDS):
        left_out = {prompt.repo for prompt in prompts if fold_of(prompt.repo) == fold}
        model = Model.of(_fit([sentence for sentence in sentences if sentence.repo not in left_out]), 0, 1)
        for prompt in prompts:
            if prompt.natural and prompt.repo in left_out:
                scores.append(_score(model, prompt))
                captured_by_form += scores[-1][1]
    ranked = sorted(scores, reverse=True)
    formless = [score for score, fits_a_form in ranked if not fits_a_form]
    queued_at = formless[max(0, round(_QUEUED_SHARE * len(scores)) - captured_by_form)]
    noticed_at = ranked[round(_NOTICED_SHARE * len(scores))][0]
    return Model.of(_fit(sentences), queued_at, max(noticed_at, queued_at + 1))


def _score(model: Model, prompt: Prompt) -> tuple[int, bool]:
    """Return the prompt's score, and whether a form captures it regardless."""
    sentences = ranking.read(own_words(prompt.text))
    scored = zip(ranking.scores(sentences, model), sentences)
    best = max((score for score, each in scored if each.could_be_a_rule()), default=-10_000)
    return best, any(each.sureness > grades.NONE for each in sentences)


def _fit(sentences: list[Example]) -> dict[str, int]:
    repos = defaultdict(set)
    for sentence in sentences:
        for name in sentence.features:
            repos[name].add(sentence.repo)
    scales = {name: _SCALES[name[0]] for name, seen in repos.items() if len(seen - {None}) >= _MIN_REPOS}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: scales[name] for name in sentence.features if name in scales} for sentence in sentences
    )
    regression = LogisticRegression(C=_INVERSE_PENALTY, tol=1e-5, max_iter=1000)
    regression.fit(matrix, [each.is_rule for each in sentences], [each.weight for each in sentences])
    weights = {
        name: round(100 * scales[name] * weight)
        for name, weight in zip(vectorizer.feature_names_, regression.coef_[0])
    }
    return {name: weight for name, weight in weights.items() if abs(weight) >= _SMALLEST_WEIGHT}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with natural.jsonl and enriched.jsonl")
    parser.add_argument(
        "--output", type=Path, default=Path(WEIGHTS_PATH), help="default: the package's weights"
    )
    arguments = parser.parse_args()
    try:
        prompts = load_prompts(arguments.data)
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    model = train(prompts, examples(prompts))
    arguments.output.write_bytes(model.packed)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
