"""Train the detector: python -m training.train DATA_FOLDER. The same data gives the same weights."""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from correction_memory.capture import ranking
from correction_memory.capture.ranking import WEIGHTS_PATH, Model
from training.corpus import Example, Prompt, examples, load_prompts, written_examples

_FOLDS = 5
# A feature must be seen from this many owners, or in written text, which keeps any one author's words out.
_MIN_OWNERS = 3
# For each of the two models, its inverse penalty, and a scale for each family of features.
# A smaller scale holds a family's weights nearer zero: words overfit, classes hardly do.
_MODELS = (
    (0.13, {"#": 1.0, "&": 1.2, ">": 0.5, "+": 0.4, "=": 0.5, "~": 0.5, "^": 0.2}),
    (0.8, {"#": 1.0, "&": 0.7, ">": 0.7, "+": 0.7, "=": 0.7, "~": 0.2, "^": 1.0}),
)
_SMALLEST_WEIGHT = 3
# Shares of natural prompts. They leave room under 5% and 45% for authors who correct more often.
_QUEUED_SHARE = 0.038
_NOTICED_SHARE = 0.004
_GATE_SHARE = 0.39


def folds(prompts: list[Prompt]) -> Iterator[set[str]]:
    """Yield the owners to leave out in turn."""
    owners = sorted({prompt.owner for prompt in prompts})
    return (set(owners[fold::_FOLDS]) for fold in range(_FOLDS))


def train(prompts: list[Prompt], sentences: list[Example]) -> Model:
    """Fit the weights on everything, and the thresholds on owners left out in turn."""
    trials = [
        (
            _fit([sentence for sentence in sentences if sentence.owner not in left_out]),
            [prompt.sentences for prompt in prompts if prompt.natural and prompt.owner in left_out],
        )
        for left_out in folds(prompts)
    ]

    def rated(queued_at: int, noticed_at: int) -> Iterator[tuple[list[ranking.Sentence], Model]]:
        for weights, unseen in trials:
            model = Model.of(weights, queued_at, noticed_at, gate=1)
            yield from ((ranking.rate(prompt, model), model) for prompt in unseen)

    best = [
        max(((each.grade > 0, each.score) for each in prompt if not each.is_aside), default=(False, -10_000))
        for prompt, _ in rated(0, 1)
    ]
    queued_at = int(_top([10_000 if fits_a_form else score for fits_a_form, score in best], _QUEUED_SHARE))
    noticed_at = max(int(_top([score for _, score in best], _NOTICED_SHARE)), queued_at + 1)
    confidences = [
        1 if ranking.passes_gate(prompt, model) else max((each.confidence for each in prompt), default=0)
        for prompt, model in rated(queued_at, noticed_at)
    ]
    return Model.of(_fit(sentences), queued_at, noticed_at, _top(confidences, _GATE_SHARE))


def _top(values: list[float], share: float) -> float:
    """The value that this share of the values reach."""
    return sorted(values, reverse=True)[round(share * len(values))]


def _fit(sentences: list[Example]) -> dict[str, tuple[int, int]]:
    owners = defaultdict(set)
    for sentence in sentences:
        for name in sentence.features:
            owners[name].add(sentence.owner)
    shared = {name for name, seen in owners.items() if len(seen) >= _MIN_OWNERS or None in seen}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(dict.fromkeys(sorted(each.features & shared), 1) for each in sentences)
    names = vectorizer.feature_names_
    labels = [each.is_rule for each in sentences]
    columns = []
    for at, (inverse_penalty, by_family) in enumerate(_MODELS):
        scales = [by_family[name[0]] for name in names]
        scaled = matrix.multiply([scales]).tocsr()
        scaled.indices = scaled.indices.astype("int32")
        scaled.indptr = scaled.indptr.astype("int32")
        # The feature "#any", which every sentence has, is the intercept.
        regression = LogisticRegression(C=inverse_penalty, solver="liblinear", fit_intercept=False, tol=1e-3)
        regression.fit(scaled, labels, [each.weights[at] for each in sentences])
        columns.append([round(100 * scale * weight) for scale, weight in zip(scales, regression.coef_[0])])
    return {name: (a, b) for name, a, b in zip(names, *columns) if max(abs(a), abs(b)) >= _SMALLEST_WEIGHT}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with natural.jsonl and enriched*.jsonl")
    parser.add_argument(
        "--output", type=Path, default=Path(WEIGHTS_PATH), help="default: the package's weights"
    )
    arguments = parser.parse_args()
    try:
        prompts = load_prompts(arguments.data)
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    model = train(prompts, examples(prompts) + written_examples())
    arguments.output.write_bytes(model.table.packed)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
