"""Resolves each topic's triggers from the project, the built-in diseases, or its name and the labelled notes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec.structs import replace

from nlp_engine.labels.default_triggers import derive_default_triggers, get_builtin_triggers, list_missing_value_terms
from nlp_engine.labels.mining import Proposal, TermMiner
from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.terms import Triggers
from nlp_engine.labels.topics import Label
from nlp_engine.labels.triggers import Hit, TriggerFinder
from nlp_engine.lexical import Lexicon

Source = Literal["project", "built-in", "automatic"]
Example = tuple[PreprocessedNote, dict[str, str]]  # a note and its gold labels
MIN_EXAMPLES_PER_CLASS = 5  # a label is learned only if two classes have this many
MAX_MINED_CHARACTERS = 10_000_000


def get_configured_triggers(topic: str, project_triggers: Mapping[str, Triggers]) -> tuple[Source, Triggers]:
    """Return the source and triggers of `topic` that need no notes. An automatic topic has no terms yet."""
    if topic in project_triggers and project_triggers[topic].terms:
        return "project", project_triggers[topic]
    if topic not in project_triggers and (builtin_triggers := get_builtin_triggers(topic)):
        return "built-in", builtin_triggers
    return "automatic", project_triggers.get(topic, Triggers())


def build_triggers(
    labels: Sequence[Label], project_triggers: Mapping[str, Triggers], examples: Sequence[Example], lexicon: Lexicon
) -> dict[str, Triggers]:
    """Return the triggers of every topic of `labels`.

    An automatic topic gets the terms derived from its name, minus those that `examples` contradict, plus terms mined
    from `examples`.
    """
    configured = {topic: get_configured_triggers(topic, project_triggers) for label in labels for topic in label.topics}
    triggers = {topic: configured_triggers for topic, (_, configured_triggers) in configured.items()}
    label_by_topic = {topic: label for label in labels for topic in label.topics}
    name_triggers = {}
    for topic, (source, configured_triggers) in configured.items():
        if source == "automatic":
            defaults = derive_default_triggers(label_by_topic[topic], topic, lexicon)
            indirect = configured_triggers.indirect or defaults.indirect
            name_triggers[topic] = Triggers(defaults.terms, indirect, configured_triggers.exceptions)
    triggers |= name_triggers
    examples = _sample_examples(examples)
    masks_by_topic = {topic: masks for topic in name_triggers if (masks := build_class_masks(topic, labels, examples))}
    if masks_by_topic:
        finder = TriggerFinder({topic: name_triggers[topic] for topic in masks_by_topic})
        miner = TermMiner([note for note, _ in examples])
        note_hits = [finder.find_hits(note) for note, _ in examples]
        for topic, (is_positive, is_negative) in masks_by_topic.items():
            terms = [_collect_affirmed_terms(hits.get(topic, [])) for hits in note_hits]
            misleading = _find_misleading_terms(terms, is_positive, is_negative)
            is_matched = np.array([bool(note_terms - misleading) for note_terms in terms])
            proposals = miner.propose_terms(is_positive, is_negative, is_matched)
            initial = name_triggers[topic]
            selected_terms = [term for term in initial.terms if term not in misleading]
            selected_terms += [proposal.term for proposal in proposals]
            triggers[topic] = Triggers(tuple(dict.fromkeys(selected_terms)), initial.indirect, initial.exceptions)
    for label in labels:
        for topic, missing_terms in list_missing_value_terms(label).items():
            exceptions = tuple(dict.fromkeys(triggers[topic].exceptions + missing_terms))
            triggers[topic] = replace(triggers[topic], exceptions=exceptions)
    return triggers


def suggest_terms(
    topic: str, triggers: Triggers, labels: Sequence[Label], examples: Sequence[Example]
) -> list[Proposal]:
    """Propose terms for `topic` that match the positive `examples` that `triggers` miss."""
    examples = _sample_examples(examples)
    if not (masks := build_class_masks(topic, labels, examples)):
        return []
    finder = TriggerFinder({topic: triggers})
    is_matched = np.array(
        [bool(_collect_affirmed_terms(finder.find_hits(note).get(topic, []))) for note, _ in examples]
    )
    proposals = TermMiner([note for note, _ in examples]).propose_terms(*masks, is_matched)
    return [proposal for proposal in proposals if proposal.term not in triggers.terms]


def build_class_masks(
    topic: str, labels: Sequence[Label], examples: Sequence[Example]
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return masks of the positive and the negative `examples` for `topic`, or None if either class is too small."""
    for label in sorted((label for label in labels if topic in label.topics), key=lambda label: label.is_intuitive):
        if not label.is_status and label.topics[topic] == label.unmentioned_value:
            continue  # no phrase indicates it
        gold_values = [label.get_gold_value(gold) for _, gold in examples]
        non_negative_values = (None, label.topics[topic], label.status_values.get("Q"))
        is_positive = np.array([gold is not None and gold == label.topics[topic] for gold in gold_values], np.bool_)
        is_negative = np.array([gold not in non_negative_values for gold in gold_values], np.bool_)
        if min(is_positive.sum(), is_negative.sum()) >= MIN_EXAMPLES_PER_CLASS:
            return is_positive, is_negative
    return None


def _collect_affirmed_terms(hits: list[Hit]) -> set[str]:
    return {hit.term for hit in hits if hit.polarity in ("positive", "uncertain") and not hit.indirect}


def _find_misleading_terms(terms: list[set[str]], is_positive: np.ndarray, is_negative: np.ndarray) -> set[str]:
    """Return the `terms` that match at least two more negative notes than positive notes."""
    positive_counts, negative_counts = (
        Counter(term for index in np.flatnonzero(mask) for term in terms[index]) for mask in (is_positive, is_negative)
    )
    return {term for term, count in negative_counts.items() if count > positive_counts[term] + 1}


def _sample_examples(examples: Sequence[Example]) -> Sequence[Example]:
    """Return evenly spaced `examples`, about `MAX_MINED_CHARACTERS` in total length at most."""
    character_count = sum(len(note.tokens.text) for note, _ in examples)
    return examples[:: 1 + character_count // MAX_MINED_CHARACTERS]
