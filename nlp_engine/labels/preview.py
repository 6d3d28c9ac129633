"""Previews how a change to one topic's triggers affects the rule-based predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nlp_engine.evaluation.labels import compute_label_scores
from nlp_engine.labels.model import Answer, LabelModel
from nlp_engine.labels.rule_set import TrainingExamples
from nlp_engine.labels.settings import LabelSettings
from nlp_engine.labels.sources import Example
from nlp_engine.labels.terms import Triggers
from nlp_engine.labels.topics import Label
from nlp_engine.lexical import Lexicon
from nlp_engine.schema import DocumentLabel, Schema


class PreviewRow(NamedTuple):
    """The gold value and both answers for one label of the note at `note_index`."""

    note_index: int
    label: Label
    gold: str | None
    before: Answer
    after: Answer

    @property
    def is_changed(self) -> bool:
        return self.before.value != self.after.value

    @property
    def is_wrong(self) -> bool:
        return self.gold is not None and self.gold != self.after.value


class TermUse(NamedTuple):
    term: str
    notes: int  # notes that affirm the term
    right: int  # those whose gold value agrees
    wrong: int


class Preview:
    """The answers of the method `rules` for the `labels` of `topic`, trained with the triggers `before` and `after`.

    The other topics of those labels have their `saved` or default triggers, as in training.
    """

    def __init__(
        self,
        topic: str,
        labels: Sequence[Label],
        saved: Mapping[str, Triggers],
        before: Triggers,
        after: Triggers,
        examples: Sequence[Example],
        lexicon: Lexicon,
    ) -> None:
        self._topic, self._labels = topic, sorted(labels, key=lambda label: label.is_intuitive)
        new = TrainingExamples(self._labels, {**saved, topic: after}, examples, lexicon)
        self._triggers = new.rule_set.triggers[topic]
        old_answers = new_answers = _predict_by_rules(new)
        if before != after:
            old_triggers = new.rule_set.triggers | {topic: before}
            old_answers = _predict_by_rules(TrainingExamples(self._labels, old_triggers, examples, lexicon))
        self.rows = [
            PreviewRow(note_index, label, *values)
            for label in self._labels
            for note_index, values in enumerate(
                zip(new.gold_values[label.name], old_answers[label], new_answers[label], strict=True)
            )
        ]

    def compute_scores(self, side: str) -> dict[str, dict[str, Any]]:
        """Return each label's scores for `side`, which is "before" or "after"."""
        labelled_rows = (row for row in self.rows if row.gold is not None)
        counts = Counter((row.label.name, str(row.gold), getattr(row, side).value) for row in labelled_rows)
        schema = Schema(labels=tuple(DocumentLabel(label.name, label.values) for label in self._labels))
        return compute_label_scores(counts, schema)["by_label"]

    def is_found(self, row: PreviewRow) -> bool:
        """Return whether the new answer in `row` has a hit and, for a categorical label, the topic's value."""
        case = row.after.case
        return bool(case.hits) and (row.label.is_status or case.value == row.label.topics[self._topic])

    def count_term_uses(self) -> list[TermUse]:
        """Count each term's correct and incorrect matches, against the first label that uses it.

        Textual labels come before intuitive ones.
        """
        verdicts: dict[tuple[str, int], bool | None] = {}
        for row in filter(self.is_found, self.rows):
            agrees = None if row.gold is None else row.gold == row.label.topics[self._topic]
            for hit in row.after.case.affirming_hits:
                verdicts.setdefault((hit.term, row.note_index), agrees)
        counts = Counter((term, verdict) for (term, _), verdict in verdicts.items())
        return [
            TermUse(
                term,
                sum(counts[term, verdict] for verdict in (True, False, None)),
                counts[term, True],
                counts[term, False],
            )
            for term in dict.fromkeys((*self._triggers.terms, *self._triggers.indirect))
        ]


def _predict_by_rules(examples: TrainingExamples) -> dict[Label, list[Answer]]:
    return dict(LabelModel.train(examples, LabelSettings(method="rules")).predict_answers(examples.cases))
