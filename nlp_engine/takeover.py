"""Decides by cross-validation, label by label, whether a trained model replaces the rules."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence

from nlp_engine.document import Document, FrozenStruct
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.evaluation.holdout import compute_digest
from nlp_engine.evaluation.ratios import compute_f_scores
from nlp_engine.progress import Progress

FOLD_COUNT = 3
AMPLE_GOLD_COUNT = 500  # a model takes over a label with this many gold items without a comparison
MIN_FALSE_POSITIVES = 5  # a rule with this many, and no correct match, loses even to a model that finds nothing
MAX_COMPARED_CHARACTERS = 300_000  # bounds the cost of the comparison on a large gold

type Items = Collection[tuple[str, Hashable]]  # the label and the position of each annotation of a note


class LabelComparison(FrozenStruct, frozen=True, omit_defaults=False):
    """The out-of-fold exact-match F1 on one label. Both are None if the notes could not be split into folds."""

    uses_model: bool
    model_f1: float | None = None
    rules_f1: float | None = None


def compare_with_rules(
    gold: Sequence[Document],
    labels: Collection[str],
    *,
    list_items: Callable[[Document], Items],
    predict_rules: Callable[[Sequence[Document]], Sequence[Document]],
    predict_fold: Callable[[Sequence[Document], Sequence[Document]], Sequence[Document]],
    seed: int,
    progress: Progress,
) -> dict[str, LabelComparison]:
    """Score the rules and the model on each of `labels`. `predict_fold` takes training notes and held-out notes."""
    if not labels:
        return {}
    notes = _sample_notes(gold)
    try:
        folds = assign_folds(notes, FOLD_COUNT, seed)
    except NotEnoughData:
        return dict.fromkeys(labels, LabelComparison(uses_model=False))
    model_counts: Counter[tuple[str, str]] = Counter()
    for held_out_fold in range(fold_count := max(folds) + 1):
        progress(held_out_fold / fold_count, "Comparing the model with the rules")
        training = [note for note, fold in zip(notes, folds, strict=True) if fold != held_out_fold]
        held_out = [note for note, fold in zip(notes, folds, strict=True) if fold == held_out_fold]
        model_counts += _count_outcomes(held_out, predict_fold(training, held_out), list_items)
    rule_counts = _count_outcomes(notes, predict_rules(notes), list_items)
    return {label: _compare_counts(label, model_counts, rule_counts) for label in labels}


def select_model_labels(learned_labels: set[str], comparisons: dict[str, LabelComparison]) -> list[str]:
    """Return the labels that a model decides: those whose comparison it won, and the uncontested `learned_labels`."""
    won_labels = {label for label, comparison in comparisons.items() if comparison.uses_model}
    return sorted(won_labels | learned_labels.difference(comparisons))


def describe_comparisons(comparisons: dict[str, LabelComparison], rules_name: str) -> list[str]:
    """Return a message for each of `comparisons`, in which the rules are called `rules_name`."""
    messages = []
    for label, item in comparisons.items():
        winner, loser = ("the model", rules_name) if item.uses_model else (rules_name, "the model")
        if item.model_f1 is None or item.rules_f1 is None:
            messages.append(f"{label}: predicted by {winner}, because too few notes are done to compare with {loser}.")
        elif not item.model_f1 and not item.rules_f1:
            cause = f"gold has none of the matches of {rules_name}" if item.uses_model else "it has too little gold"
            messages.append(f"{label}: predicted by {winner}, because {cause}.")
        else:
            best, other = (f"{100 * f1:.0f}" for f1 in sorted((item.model_f1, item.rules_f1), reverse=True))
            messages.append(f"{label}: predicted by {winner}, with a cross-validated F1 of {best} ({loser}: {other}).")
    return messages


def _sample_notes(gold: Sequence[Document]) -> list[Document]:
    """Return notes of `gold` in a stable random order, up to `MAX_COMPARED_CHARACTERS` but at least one per fold."""
    notes: list[Document] = []
    character_count = 0
    for note in sorted(gold, key=lambda note: compute_digest(note.name)):
        if character_count > MAX_COMPARED_CHARACTERS and len(notes) >= FOLD_COUNT:
            break
        notes.append(note)
        character_count += len(note.text)
    return notes


def _count_outcomes(
    gold: Sequence[Document], predictions: Sequence[Document], list_items: Callable[[Document], Items]
) -> Counter[tuple[str, str]]:
    """Count true positives, false positives and false negatives, by label and `tp`, `fp` or `fn`."""
    counts: Counter[tuple[str, str]] = Counter()
    for gold_note, prediction in zip(gold, predictions, strict=True):
        expected, actual = set(list_items(gold_note)), set(list_items(prediction))
        for outcome, items in (("tp", expected & actual), ("fp", actual - expected), ("fn", expected - actual)):
            counts.update((label, outcome) for label, _ in items)
    return counts


def _compare_counts(
    label: str, model_counts: Counter[tuple[str, str]], rule_counts: Counter[tuple[str, str]]
) -> LabelComparison:
    """The higher F1 wins. The model wins a tie, because it gives probabilities, unless neither found anything."""
    model, rules = (
        compute_f_scores(*(counts[label, outcome] for outcome in ("tp", "fp", "fn")))
        for counts in (model_counts, rule_counts)
    )
    uses_model = model["f1"] >= rules["f1"] and (model["tp"] > 0 or rules["fp"] - model["fp"] >= MIN_FALSE_POSITIVES)
    return LabelComparison(uses_model, round(model["f1"], 3), round(rules["f1"], 3))
