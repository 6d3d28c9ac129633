"""Splits notes into folds, so that related notes are never on both sides of a split."""

from collections.abc import Iterator, Sequence

from nlp_engine.document import Document
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.holdout import HoldoutIndex, Signatures, compute_digest, compute_text_key

__all__ = ["assign_folds", "compute_text_key", "split_folds"]


def assign_folds(documents: Sequence[Document], folds: int, seed: int = 0) -> list[int]:
    """Return the fold of each of `documents`, whatever their order. Few independent groups give fewer `folds`."""
    groups = _group_related(documents)
    if min(len(groups), folds) < 2:
        raise NotEnoughData(
            "Cross-validation needs at least two folds, and two different notes that are of different patients and "
            "are not near-copies."
        )
    order = sorted(
        groups,
        key=lambda group: (-len(group), min(compute_digest(f"{seed} {documents[index].name}") for index in group)),
    )
    sizes, assigned = [0] * min(folds, len(groups)), [0] * len(documents)
    for group in order:
        fold = sizes.index(min(sizes))
        sizes[fold] += len(group)
        for index in group:
            assigned[index] = fold
    return assigned


def split_folds(
    documents: Sequence[Document], folds: int, seed: int = 0
) -> Iterator[tuple[list[Document], list[Document]]]:
    """Yield the training and the held-out `documents` of each fold."""
    assigned = list(zip(documents, assign_folds(documents, folds, seed), strict=True))
    for held_out_fold in sorted({fold for _, fold in assigned}):
        yield (
            [document for document, fold in assigned if fold != held_out_fold],
            [document for document, fold in assigned if fold == held_out_fold],
        )


def _group_related(documents: Sequence[Document]) -> list[list[int]]:
    """Return the indices of the documents in each group of related notes."""
    groups: dict[int, list[int]] = {}
    if documents:
        for index, group_id in enumerate(HoldoutIndex(Signatures.from_documents(documents)).compute_groups().tolist()):
            groups.setdefault(group_id, []).append(index)
    return list(groups.values())
