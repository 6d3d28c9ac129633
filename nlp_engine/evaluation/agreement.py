"""Agreement between annotators: pairwise F1, Cohen's kappa and Krippendorff's alpha."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations, permutations
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from nlp_engine.document import ASSERTION, Annotations, Span, Task
from nlp_engine.editing.attribute_checks import remove_attributes
from nlp_engine.evaluation.matching import Match, match_annotations
from nlp_engine.evaluation.scores import Counts, scores_of
from nlp_engine.schema import Schema, collect_attribute_classes

Table = Mapping[tuple[str, str], float]  # how often two values were given to the same item
Subject = tuple[Task, str]  # a task, and the name of a document label or attribute, or "" for all of the task
_ROW_KEYS = {"labels": "by_label", "attributes": "by_attribute"}  # by task, where its scores by name are


def compute_cohen_kappa(table: Table) -> float | None:
    """Return Cohen's kappa for `table`, or None if chance alone would give full agreement."""
    total, row_sums, column_sums = sum(table.values()), _compute_margin(table, 0), _compute_margin(table, 1)
    chance_agreement = sum(row_sums[value] * column_sums[value] for value in list(row_sums))
    return (
        (total * _sum_diagonal(table) - chance_agreement) / (total**2 - chance_agreement)
        if len(row_sums | column_sums) > 1
        else None
    )


def compute_krippendorff_alpha(coincidences: Table) -> float | None:
    """Return Krippendorff's nominal alpha for `coincidences`, or None if only one value occurs."""
    total, values = sum(coincidences.values()), _compute_margin(coincidences, 0)
    if len(values) < 2:
        return None
    return 1 - (total - 1) * (total - _sum_diagonal(coincidences)) / (total**2 - sum(n**2 for n in values.values()))


def match_annotators(first: Annotations, second: Annotations, schema: Schema | None = None) -> Iterator[Match]:
    """Match the annotations of `first` and `second`. An attribute or label that one omits is not compared."""
    return match_annotations(
        _drop_unknown_values(first, second, schema), _drop_unknown_values(second, first, schema), schema
    )


class Agreement:
    """Accumulates agreement note by note. A task counts only for the annotators who completed it on that note."""

    def __init__(self, schema: Schema | None = None) -> None:
        self.schema = schema
        self.notes: Counter[tuple[str, str]] = Counter()
        self._counts: dict[tuple[str, str], Counts] = defaultdict(Counter)
        self._pairs: dict[tuple[str, str], dict[Subject, Counter[tuple[str, str]]]] = defaultdict(_create_tables)
        self._coincidences: dict[Subject, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))

    def add_note(self, layers: Mapping[str, Annotations]) -> None:
        """Count one note, given its `layers` by annotator name."""
        answers = {name: _collect_answers(layer, self.schema) for name, layer in layers.items()}
        for pair in combinations(layers, 2):
            first, second = pair
            if set(layers[first].done) & set(layers[second].done):
                self.notes[pair] += 1
                self._counts[pair].update(
                    match.cell for match in match_annotators(layers[first], layers[second], self.schema)
                )
            for item in answers[first].keys() & answers[second].keys():
                for subject in _list_subjects(item):
                    self._pairs[pair][subject][answers[first][item], answers[second][item]] += 1
        for item in set().union(*answers.values()):
            values = [layer_answers[item] for layer_answers in answers.values() if item in layer_answers]
            for subject in _list_subjects(item):
                for value_pair in permutations(values, 2):
                    self._coincidences[subject][value_pair] += 1 / (len(values) - 1)

    def score_pair(self, first: str, second: str) -> dict[str, dict[str, Any]]:
        """Return scores by task with `first` as the reference, and `kappa` and `alpha` for the tasks that have them.

        For document labels and attributes, these are means over the labels or attributes.
        """
        scores = scores_of(self._counts[first, second], self.schema)
        for subject, table in self._pairs[first, second].items():
            coincidences = table + Counter({(b, a): n for (a, b), n in table.items()})
            _get_score_entry(scores, subject).update(
                kappa=compute_cohen_kappa(table), alpha=compute_krippendorff_alpha(coincidences)
            )
        return _average_over_labels(scores, "kappa", "alpha")

    def score_all_pairs(self) -> dict[str, dict[str, Any]]:
        """Return scores pooled over all pairs, and `alpha` over all annotators."""
        scores = scores_of(sum(self._counts.values(), Counter()), self.schema)
        for subject, table in self._coincidences.items():
            _get_score_entry(scores, subject)["alpha"] = compute_krippendorff_alpha(table)
        return _average_over_labels(scores, "alpha")


def _average_over_labels(scores: dict[str, dict[str, Any]], *coefficients: str) -> dict[str, dict[str, Any]]:
    """Replace each of `coefficients` with its mean over the document labels, or attributes, for which it is defined.

    The pooled value moves to `pooled_kappa` or `pooled_alpha`. It is inflated when labels differ in prevalence.
    """
    for task in _ROW_KEYS.keys() & scores.keys():
        for name in coefficients:
            values = [row[name] for row in scores[task][_ROW_KEYS[task]].values() if row.get(name) is not None]
            scores[task] |= {f"pooled_{name}": scores[task].get(name), name: fmean(values) if values else None}
    return scores


def _create_tables() -> dict[Subject, Counter[tuple[str, str]]]:
    return defaultdict(Counter)


def _collect_answers(layer: Annotations, schema: Schema | None) -> dict[tuple[Task, str, Hashable], str]:
    """Return the values in the completed tasks of `layer`, by task, label or attribute name, and location."""
    answers: dict[tuple[Task, str, Hashable], str] = {}
    if "assertions" in layer.done:
        answers |= {("assertions", "", span.ranges): span.assertion for span in layer.spans if span.assertion}
    if "attributes" in layer.done and schema:
        classes = collect_attribute_classes(layer, schema)
        answers |= {("attributes", name, key): value for (key, name), value in classes.items()}
    if "links" in layer.done:
        answers |= {("links", "", span.key): span.link_key for span in layer.spans if span.link_key}
    if "labels" in layer.done:
        answers |= {("labels", name, None): value for name, value in layer.labels.items()}
    return answers


def _list_subjects(item: tuple[Task, str, Hashable]) -> list[Subject]:
    task, name, _ = item
    return [(task, ""), (task, name)] if name else [(task, "")]


def _get_score_entry(scores: dict[str, dict[str, Any]], subject: Subject) -> dict[str, Any]:
    task, name = subject
    return scores[task][_ROW_KEYS[task]][name] if name else scores[task]


def _drop_unknown_values(layer: Annotations, other: Annotations, schema: Schema | None) -> Annotations:
    """Return `layer` without the assertions, attributes and document labels that `other` leaves unknown."""
    unasserted = {span.ranges for span in other.spans} - {span.ranges for span in other.spans if span.assertion}
    attribute_types = schema.closed_attributes if schema else {}
    other_spans = {span.key: span for span in other.spans} if attribute_types else {}

    def drop_attributes(span: Span) -> Span:
        names = [ASSERTION] if span.ranges in unasserted else []
        if other_span := other_spans.get(span.key):
            entries = attribute_types.get(span.label, {}).values()
            names += [entry.name for entry in entries if entry.get_class(other_span) is None]
        return remove_attributes(span, names)

    labels = {name: value for name, value in layer.labels.items() if name in other.labels}
    return replace(layer, spans=tuple(map(drop_attributes, layer.spans)), labels=labels)


def _compute_margin(table: Table, side: int) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for values, count in table.items():
        sums[values[side]] += count
    return sums


def _sum_diagonal(table: Table) -> float:
    return sum(count for (first, second), count in table.items() if first == second)
