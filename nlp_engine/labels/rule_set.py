"""Applies a project's labels and triggers to notes, and prepares the training examples that all methods use."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.rules import Case, count_gold_by_outcome, decide_label
from nlp_engine.labels.sources import (
    MIN_EXAMPLES_PER_CLASS,
    Example,
    build_class_masks,
    build_triggers,
    get_configured_triggers,
)
from nlp_engine.labels.terms import Triggers
from nlp_engine.labels.topics import Label
from nlp_engine.labels.triggers import TriggerFinder
from nlp_engine.lexical import Lexicon

Cases = dict[str, list[Case]]  # by label, a case for each note


@dataclass(frozen=True)
class RuleSet:
    labels: tuple[Label, ...]
    triggers: dict[str, Triggers]

    def apply_rules(self, notes: Sequence[PreprocessedNote]) -> Cases:
        """Return, by label name, the rule result for each of `notes`."""
        note_hits = [(note, self._finder.find_hits(note)) for note in notes]
        return {label.name: [decide_label(label, note, hits) for note, hits in note_hits] for label in self.labels}

    @cached_property
    def _finder(self) -> TriggerFinder:
        return TriggerFinder(self.triggers)


class TrainingExamples:
    """The training data of the learners. `unlabelled` notes are used only to fit vectors."""

    def __init__(
        self,
        labels: Sequence[Label],
        project_triggers: Mapping[str, Triggers],
        examples: Sequence[Example],
        lexicon: Lexicon,
        unlabelled: Sequence[PreprocessedNote] = (),
    ) -> None:
        self.rule_set = RuleSet(tuple(labels), build_triggers(labels, project_triggers, examples, lexicon))
        self.notes, self.unlabelled = [note for note, _ in examples], unlabelled
        self.cases = self.rule_set.apply_rules(self.notes)
        self.gold_values = {label.name: [label.get_gold_value(gold) for _, gold in examples] for label in labels}
        self.learnable_labels = [label for label in labels if is_learnable(label, self.gold_values[label.name])]
        # Whether the rules depend on the gold, through mined terms or a categorical label's abstention.
        self.influences_rules = any(
            not label.is_status
            or (
                get_configured_triggers(topic, project_triggers)[0] == "automatic"
                and build_class_masks(topic, labels, examples)
            )
            for label in labels
            for topic in label.topics
        )

    def select_examples(self, label: Label) -> list[tuple[int, Case, str]]:
        """Return the index, case and gold value of each example of `label`, except in classes that rules decide."""
        pairs = enumerate(zip(self.cases[label.name], self.gold_values[label.name], strict=True))
        return [
            (index, case, gold) for index, (case, gold) in pairs if gold is not None and gold in label.learned_values
        ]

    @cached_property
    def gold_counts(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            name: count_gold_by_outcome(
                (case, gold) for case, gold in zip(cases, self.gold_values[name], strict=True) if gold is not None
            )
            for name, cases in self.cases.items()
        }


def is_learnable(label: Label, gold_values: Sequence[str | None]) -> bool:
    """Return whether `gold_values` has enough examples of at least two learned values of `label`."""
    counts = Counter(gold_values)
    return sum(counts[value] >= MIN_EXAMPLES_PER_CLASS for value in label.learned_values) > 1
