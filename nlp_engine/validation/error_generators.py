"""Generates the errors that are injected into a copy of the gold."""

from collections.abc import Callable, Sequence
from random import Random

from msgspec.structs import replace

from nlp_engine.document import ASSERTION, Document, FrozenStruct, Span, Task
from nlp_engine.editing.edits import AddSpan, Edit, RelabelSpan, RemoveSpan, ResizeSpan, apply_edits
from nlp_engine.errors import StaleEdit
from nlp_engine.schema import Schema
from nlp_engine.text.tokens import Tokens, tokenize


class InjectedError(FrozenStruct, frozen=True):
    note: str
    task: Task
    kind: str
    start: int = 0
    end: int = 0
    label: str = ""  # the name of a document label


ErrorGenerator = Callable[[Document, float, Random], tuple[Document, list[InjectedError]]]
SPAN_ERROR_WEIGHTS = {"dropped": 6, "shortened": 4, "lengthened": 3, "relabelled": 2, "invented": 2, "split": 1}


class SpanErrorGenerator:
    def __init__(self, documents: Sequence[Document], repeated: float) -> None:
        self._labels = sorted({span.label for note in documents for span in note.spans})
        self._repeated = repeated

    def corrupt(self, note: Document, rate: float, random: Random) -> tuple[Document, list[InjectedError]]:
        tokens, errors = tokenize(note.text), list[InjectedError]()
        repeats: dict[tuple[str, str], list[Span]] = {}
        for span in note.spans:
            if not span.fragments:
                repeats.setdefault((span.quote(note.text).lower(), span.label), []).append(span)
        occupied_ranges = [(span.start, span.end) for span in note.spans]
        for spans in repeats.values():
            is_repeated = random.random() < self._repeated
            for batch in [spans] if is_repeated else [[span] for span in spans]:
                if random.random() >= rate or (is_repeated and len(batch) == 1):
                    continue
                for kind, start, end, edits in self._generate_error(tokens, batch, occupied_ranges, random):
                    if not _creates_duplicate(note, edits):
                        note = apply_edits(note, edits)
                        occupied_ranges.append((start, end))
                        errors.append(InjectedError(note.name, "concepts", kind, start, end))
        return note, errors

    def _generate_error(
        self, tokens: Tokens, batch: list[Span], occupied_ranges: list[tuple[int, int]], random: Random
    ) -> list[tuple[str, int, int, list[Edit]]]:
        """Return one error as (kind, start, end, edits) for each span of `batch` to which it applies."""

        def is_free(token: int) -> bool:
            inside = 0 <= token < len(tokens)
            return inside and all(
                end <= tokens.starts[token] or tokens.ends[token] <= start for start, end in occupied_ranges
            )

        token_start, token_end = tokens.find_token_range(batch[0].start, batch[0].end)
        possible = {
            "shortened": token_end - token_start > 1,
            "split": token_end - token_start > 1,
            "relabelled": len(self._labels) > 1,
        }
        [kind] = random.choices(
            list(SPAN_ERROR_WEIGHTS), [weight * possible.get(kind, 1) for kind, weight in SPAN_ERROR_WEIGHTS.items()]
        )
        label, at_start, distance = batch[0].label, random.random() < 0.6, random.choice((1, 1, 1, 1, 1, 2))
        if kind == "invented":
            words = [
                index for index, word in enumerate(tokens.words) if word.isalpha() and len(word) > 3 and is_free(index)
            ]
            word = random.choice(words) if words else None
            occurrences = [
                index
                for index in words
                if index == word or (batch[1:] and tokens.words[index] == tokens.words[word or 0])
            ]
            token_ranges = (
                (index, index + (distance > 1 and index + 1 in words)) for index in occurrences[: len(batch)]
            )
            shapes = [(int(tokens.starts[index]), int(tokens.ends[last])) for index, last in token_ranges]
            return [(kind, start, end, [AddSpan(start, end, label)]) for start, end in shapes]
        if kind == "relabelled":
            label = random.choice([other for other in self._labels if other != label])
            return [(kind, span.start, span.end, [RelabelSpan(id=span.id, label=label)]) for span in batch]
        moved = [_move_boundary(kind, tokens, span, at_start, distance, is_free) for span in batch]
        return [error for error in moved if error] or [
            ("dropped", span.start, span.end, [RemoveSpan(id=span.id)]) for span in batch
        ]


def _move_boundary(
    kind: str, tokens: Tokens, span: Span, at_start: bool, distance: int, is_free: Callable[[int], bool]
) -> tuple[str, int, int, list[Edit]] | None:
    token_start, token_end = tokens.find_token_range(span.start, span.end)
    if kind in ("shortened", "split") and token_end - token_start > 1:
        distance = min(distance, token_end - token_start - 1)
        cut = token_start + distance if at_start else token_end - distance
        left, right = (span.start, int(tokens.ends[cut - 1])), (int(tokens.starts[cut]), span.end)
        (start, end), rest = (right, left) if at_start else (left, right)
        extra: list[Edit] = [AddSpan(*rest, span.label)] if kind == "split" else []
        return kind, span.start, span.end, [ResizeSpan(id=span.id, start=start, end=end), *extra]
    added_tokens = range(token_start - distance, token_start) if at_start else range(token_end, token_end + distance)
    if kind == "lengthened" and all(
        is_free(index) and tokens.get_sentence_index(index) == tokens.get_sentence_index(token_start)
        for index in added_tokens
    ):
        start, end = (
            min(span.start, int(tokens.starts[added_tokens[0]])),
            max(span.end, int(tokens.ends[added_tokens[-1]])),
        )
        return kind, start, end, [ResizeSpan(id=span.id, start=start, end=end)]
    return None


def _creates_duplicate(note: Document, edits: list[Edit]) -> bool:
    """Return whether `edits` would duplicate a span that the nested gold of `note` already has."""
    try:
        apply_edits(note, edits)
    except StaleEdit:
        return True
    return False


def build_assertion_generator(documents: Sequence[Document]) -> ErrorGenerator:
    values = sorted({span.assertion for note in documents for span in note.spans if span.assertion})

    def corrupt(note: Document, rate: float, random: Random) -> tuple[Document, list[InjectedError]]:
        spans, errors = list(note.spans), []
        for index, span in enumerate(spans):
            if span.assertion and values[1:] and random.random() < rate:
                value = random.choice([value for value in values if value != span.assertion])
                spans[index] = replace(span, attributes=span.attributes | {ASSERTION: value})
                errors.append(InjectedError(note.name, "assertions", "assertion changed", span.start, span.end))
        return replace(note, spans=tuple(spans)), errors

    return corrupt


def build_relation_generator(schema: Schema) -> ErrorGenerator:
    """Return a generator that deletes a relation, or gives it another label that `schema` allows."""

    def corrupt(note: Document, rate: float, random: Random) -> tuple[Document, list[InjectedError]]:
        spans, relations, errors = {span.id: span for span in note.spans}, [], []
        for relation in note.relations:
            head, tail, label = spans[relation.head], spans[relation.tail], relation.label
            if random.random() < rate:
                allowed = [kind.name for kind in schema.relations if kind.allows(head.label, tail.label)]
                label = random.choice(["", *(other for other in allowed if other != label)])
                kind = "relation changed" if label else "relation dropped"
                errors.append(
                    InjectedError(note.name, "relations", kind, min(head.start, tail.start), max(head.end, tail.end))
                )
            if label:
                relations.append(replace(relation, label=label))
        return replace(note, relations=tuple(relations)), errors

    return corrupt


def build_label_generator(schema: Schema) -> ErrorGenerator:
    values = {label.name: label.values for label in schema.labels}

    def corrupt(note: Document, rate: float, random: Random) -> tuple[Document, list[InjectedError]]:
        labels, errors = dict(note.labels), []
        for name, value in note.labels.items():
            others = [other for other in values.get(name, ()) if other != value]
            if others and random.random() < rate:
                labels[name] = random.choice(others)
                errors.append(InjectedError(note.name, "labels", "label changed", label=name))
        return replace(note, labels=labels), errors

    return corrupt
