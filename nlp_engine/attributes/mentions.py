"""Locates the spans that have attributes in their notes' tokens, and applies the built-in rules to them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from nlp_engine.attributes.rules import apply_rules, compile_rule_cues
from nlp_engine.context.cue_matching import CueSet, compile_cues
from nlp_engine.context.scopes import Judgment, Scopes
from nlp_engine.document import Document, Range, Span
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.cues import load_starter_cues
from nlp_engine.text.tokens import Tokens


class Mention(NamedTuple):
    """A span in context. `token_range` and `sentence_range` index `tokens`."""

    note_index: int
    span: Span
    tokens: Tokens
    token_range: Range
    sentence_range: Range  # the sentence in which it starts, and any of its own tokens beyond that
    outcomes: dict[str, Judgment]  # by rule
    sentence_spans: list[tuple[Range, str]]  # the token range and label of each span that starts in the sentence


def find_mentions(
    documents: Sequence[Document], labels: Collection[str], lexicon: Lexicon | None, tokens: list[Tokens] | None = None
) -> list[Mention]:
    """Return the spans of `documents` that have one of `labels`, in order. `tokens` are theirs, if already known."""
    if not labels:
        return []
    cues = compile_cues(lexicon.cues if lexicon else load_starter_cues())
    tokens = tokens or (lexicon or Lexicon.builtin()).tokenize_all([document.text for document in documents])
    return [
        mention
        for note_index, (document, note_tokens) in enumerate(zip(documents, tokens, strict=True))
        for mention in _find_note_mentions(note_index, document, note_tokens, labels, cues)
    ]


def _find_note_mentions(
    note_index: int, document: Document, tokens: Tokens, labels: Collection[str], assertion_cues: CueSet
) -> Iterator[Mention]:
    if not any(span.label in labels for span in document.spans):
        return
    spans, token_ranges = [], []
    spans_by_sentence: dict[int, list[tuple[Range, str]]] = defaultdict(list)
    for span in document.spans:
        token_range = tokens.find_token_range(span.start, span.end)
        spans_by_sentence[tokens.get_sentence_index(token_range[0])].append((token_range, span.label))
        if span.label in labels:
            spans.append(span)
            token_ranges.append(token_range)
    cue_sets = assertion_cues, compile_rule_cues("temporality"), compile_rule_cues("status")
    judgments = [Scopes(tokens, cues).collect_judgments(token_ranges) for cues in cue_sets]
    sentence_bounds = tokens.sentences.tolist()
    for span, (start, end), *span_judgments in zip(spans, token_ranges, *judgments, strict=True):
        sentence_index = tokens.get_sentence_index(start)
        sentence_range = start, end  # a span of white space has no tokens
        if start < end:
            sentence_range = sentence_bounds[sentence_index], max(sentence_bounds[sentence_index + 1], end)
        outcomes = apply_rules(document.text, span, *span_judgments)
        yield Mention(
            note_index, span, tokens, (start, end), sentence_range, outcomes, spans_by_sentence[sentence_index]
        )
