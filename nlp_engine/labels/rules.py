"""Decides a label from its trigger phrases, by the precedence of their polarities and values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.terms import parse_term
from nlp_engine.labels.topics import Label
from nlp_engine.labels.triggers import Hit

Basis = Literal["positive", "indirect", "negative", "uncertain", "conflict", "none"]
# The prior accuracy of each rule outcome, and the weight of that prior as a number of notes.
PRIOR: dict[Basis, float] = {
    "positive": 0.9, "indirect": 0.7, "negative": 0.9, "uncertain": 0.6, "conflict": 0.6, "none": 0.95,
}  # fmt: skip
PRIOR_WEIGHT = 4


class Case(NamedTuple):
    """The result of the rules for one label of one note."""

    note: PreprocessedNote
    value: str | None  # None where the label has no value that fits
    basis: Basis
    final: bool  # no learner may override the value
    hits: list[Hit]  # the hits that support the value; if the basis is "none", the ignored hits

    @property
    def affirming_hits(self) -> list[Hit]:
        """The hits that are passed to a learner."""
        return [] if self.final or self.basis in ("negative", "none") else self.hits

    @property
    def words(self) -> list[str]:
        """The words of the `affirming_hits`, in text order."""
        words = [word for hit in self.affirming_hits for word in list_term_words(hit.term)]
        return ["possible", *words] if words and self.basis == "uncertain" else words


def list_term_words(term: str) -> list[str]:
    return " ".join(parse_term(term).phrases).replace("*", "").lower().split()


def decide_label(label: Label, note: PreprocessedNote, hits_by_topic: Mapping[str, list[Hit]]) -> Case:
    """Return the rule result for `label` in `note`, from `hits_by_topic`."""
    if not label.is_status:
        return _decide_categorical_label(label, note, hits_by_topic)
    hits_by_kind: dict[str, list[Hit]] = {}
    for hit in hits_by_topic.get(next(iter(label.topics)), ()):
        # Negated indirect evidence is ignored: "not on insulin" does not deny diabetes.
        if not hit.indirect or (label.is_intuitive and hit.polarity == "positive"):
            hits_by_kind.setdefault("indirect" if hit.indirect else hit.polarity, []).append(hit)
    yes_value, uncertain_value = (label.status_values.get(letter) for letter in "YQ")
    if "positive" in hits_by_kind:
        hits = sorted(hits_by_kind["positive"] + hits_by_kind.get("indirect", []), key=lambda hit: hit.ranges)
        return Case(note, yes_value, "positive", False, hits)
    if "uncertain" in hits_by_kind and not uncertain_value:
        return Case(
            note,
            label.unmentioned_value if "negative" in hits_by_kind else yes_value,
            "uncertain",
            False,
            hits_by_kind["uncertain"],
        )
    if "negative" in hits_by_kind:
        return Case(note, label.negated_value, "negative", True, hits_by_kind["negative"])
    if "uncertain" in hits_by_kind:
        return Case(note, uncertain_value, "uncertain", True, hits_by_kind["uncertain"])
    if "indirect" in hits_by_kind:
        return Case(note, yes_value, "indirect", False, hits_by_kind["indirect"])
    return Case(note, label.unmentioned_value, "none", False, hits_by_kind.get("aside", []))


def _decide_categorical_label(label: Label, note: PreprocessedNote, hits_by_topic: Mapping[str, list[Hit]]) -> Case:
    """Decide by the first of these that `note` has: affirmed terms, a negated mention, and indirect evidence.

    The indirect evidence of `label.negated_value` counts only where it is negated.
    """
    candidates = [
        (str(value), hit)
        for topic, value in label.topics.items()
        for hit in hits_by_topic.get(topic, ())
        if not (hit.indirect and value == label.negated_value and hit.polarity != "negative")
    ]
    hits_by_basis: dict[Basis, dict[str, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    ignored_hits = []
    for value, hit in _remove_overlapped_hits(candidates):
        if hit.polarity == "aside":
            ignored_hits.append(hit)
        elif hit.polarity != "negative" or value == label.unmentioned_value:
            hits_by_basis["indirect" if hit.indirect else "positive"][value].append(hit)
        elif label.negated_value is not None:
            hits_by_basis["negative"][label.negated_value].append(hit)
    for basis in ("positive", "negative", "indirect"):
        if hits_by_value := hits_by_basis.get(basis):
            value = min(hits_by_value, key=label.ranked_values.index)
            hits = sorted(hits_by_value[value], key=lambda hit: hit.ranges)
            return Case(note, value, "conflict" if len(hits_by_value) > 1 else basis, basis == "negative", hits)
    return Case(note, label.unmentioned_value, "none", False, ignored_hits)


def _remove_overlapped_hits(candidates: list[tuple[str, Hit]]) -> list[tuple[str, Hit]]:
    """Return the (value, hit) `candidates` that no stronger hit of another value overlaps.

    A term is stronger than indirect evidence, and then a longer hit is stronger: "former smoker" cancels "smoker".
    """

    def get_strength(hit: Hit) -> tuple[bool, int]:
        return not hit.indirect, hit.ranges[-1][1] - hit.ranges[0][0]

    owners: dict[int, tuple[str, tuple[bool, int]]] = {}  # by character offset
    remaining = []
    for value, hit in sorted(candidates, key=lambda candidate: get_strength(candidate[1]), reverse=True):
        strength, offsets = get_strength(hit), [offset for text_range in hit.ranges for offset in range(*text_range)]
        rivals = {owners[offset] for offset in offsets if offset in owners}
        if all(rival_value == value or rival_strength == strength for rival_value, rival_strength in rivals):
            remaining.append((value, hit))
            is_partly_negated = len(hit.ranges) > 1 and hit.polarity == "negative"  # its other range may be affirmed
            for offset in () if is_partly_negated else offsets:
                owners.setdefault(offset, (value, strength))
    return remaining


def count_gold_by_outcome(examples: Iterable[tuple[Case, str]]) -> dict[str, dict[str, int]]:
    """Count the gold values of `examples` for each rule outcome."""
    counts: dict[str, Counter[str]] = {}
    for case, gold in examples:
        counts.setdefault(_format_outcome(case), Counter())[gold] += 1
    return {outcome: dict(gold_counts) for outcome, gold_counts in counts.items()}


def estimate_rule_probabilities(
    label: Label, case: Case, gold_counts: Mapping[str, Mapping[str, int]]
) -> dict[str, float]:
    """Estimate the probability of each value of `label`, from the `gold_counts` for the outcome of `case`."""
    observed_counts = gold_counts.get(_format_outcome(case), {})
    other_value_count = max(len(label.values) - 1, 1)
    prior_accuracy = PRIOR[case.basis] if case.value else 0.0
    weights = {
        value: observed_counts.get(value, 0)
        + PRIOR_WEIGHT * (prior_accuracy if value == case.value else (1 - prior_accuracy) / other_value_count)
        for value in label.values
    }
    total = sum(weights.values())
    return {value: weight / total for value, weight in weights.items()}


def _format_outcome(case: Case) -> str:
    return f"{case.basis} {case.value or ''}"
