"""Measures relation F1 on DDI's gold spans through the commands, beside a plain linear SVM.

python -m benchmarks.relations
"""

import json
from collections.abc import Iterator, Sequence
from itertools import combinations

from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC

from benchmarks.harness import create_installation, measure_time, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.evaluation.ratios import compute_f_scores
from nlp_engine.relations.pairs import group_mentions_by_sentence
from nlp_engine.text.tokens import tokenize


def extract_word_bags(documents: Sequence[Document]) -> Iterator[tuple[dict[str, int], str]]:
    """Yield the words before, between and after each span pair in a sentence of `documents`, with its gold label."""
    for document in documents:
        tokens = tokenize(document.text)
        words = tokens.lowered
        labels = {frozenset((relation.head, relation.tail)): relation.label for relation in document.relations}
        for mentions in group_mentions_by_sentence(document, tokens).values():
            for left, right in combinations(mentions, 2):
                parts = {
                    "before": words[max(left.token_start - 3, 0) : left.token_start],
                    "between": words[left.token_end : right.token_start],
                    "after": words[right.token_end : right.token_end + 3],
                    "labels": [f"{left.span.label} {right.span.label}"],
                }
                bag = {f"{name} {word}": 1 for name, part in parts.items() for word in part}
                yield bag, labels.get(frozenset((left.span.id, right.span.id)), "")


def evaluate_peer(train: Sequence[Document], test: Sequence[Document]) -> dict[str, float]:
    (rows, targets), (test_rows, expected) = (zip(*extract_word_bags(part), strict=True) for part in (train, test))
    vectorizer = DictVectorizer()
    matrices = vectorizer.fit_transform(rows), vectorizer.transform(test_rows)
    for matrix in matrices:  # liblinear takes 32-bit indices only
        matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    predicted = LinearSVC(C=0.1, random_state=0).fit(matrices[0], targets).predict(matrices[1])
    true_positives = sum(bool(label) and label == answer for label, answer in zip(expected, predicted, strict=True))
    return compute_f_scores(
        true_positives,
        sum(map(bool, predicted)) - true_positives,
        sum(len(document.relations) for document in test) - true_positives,
    )


def main() -> None:
    paths = {split: require_shared_path(f"corpora/ddi/{split}.zip") for split in ("train", "test")}
    with create_installation() as site:
        for split, path in paths.items():
            site.run("import", path, "--project", split)
        trained = site.run("train", "--project", "train", "--task", "relations")
        predicted = site.run("predict", "--project", "test", "--model-from", "train", "--given", "concepts")
        relation_scores = json.loads(site.run("evaluate", "--project", "test", "--json").result)["relations"]
    train, test = (formats.read(path).documents() for path in paths.values())
    peer_run = measure_time(lambda: evaluate_peer(train, test))
    rows = [
        ("linear SVM on bags of context words", peer_run.result, peer_run.cpu),
        ("clinreview, whole commands", relation_scores, trained.cpu + predicted.cpu),
        *((f"– {label}", scores, "") for label, scores in relation_scores["by_class"].items()),
    ]
    print_table(
        ["Method", "Precision", "Recall", "F1", "CPU s to train and predict"],
        (
            [name, *(f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")), cpu]
            for name, scores, cpu in rows
        ),
    )


if __name__ == "__main__":
    main()
