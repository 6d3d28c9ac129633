"""Collects the spans that take an assertion, each with its token range and its rule-based classification."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nlp_engine.context.cue_matching import CueSet
from nlp_engine.context.scopes import Judgment, Scopes
from nlp_engine.document import Document, Span
from nlp_engine.text.tokens import Tokens, tokenize_all


class Problem(NamedTuple):
    note_index: int  # index of its document
    span: Span
    token_start: int
    token_end: int
    judgment: Judgment
    scopes: Scopes

    @property
    def sentence(self) -> tuple[int, int]:
        """The token range of the sentence in which the problem starts, extended to the problem's end."""
        if self.token_start >= self.token_end:
            return self.token_start, self.token_start
        sentence_index = self.scopes.tokens.get_sentence_index(self.token_start)
        sentence_offsets = self.scopes.layout.bounds
        return sentence_offsets[sentence_index], max(sentence_offsets[sentence_index + 1], self.token_end)

    @property
    def cue_quote(self) -> str:
        """The text of the cue behind the rules' classification, in lower case, or "" if there is none."""
        return self.scopes.tokens.text[slice(*self.judgment.cue_ranges[0])].lower() if self.judgment.cue else ""


def find_problems(
    documents: Sequence[Document],
    takes_assertion: Callable[[str], bool],
    cues: CueSet,
    tokens: Sequence[Tokens] | None = None,
) -> list[Problem]:
    """Return the spans of `documents` whose label satisfies `takes_assertion`, in document and span order."""
    problems: list[Problem] = []
    tokens = tokens or tokenize_all([document.text for document in documents])
    for note_index, (document, note_tokens) in enumerate(zip(documents, tokens, strict=True)):
        if spans := [span for span in document.spans if takes_assertion(span.label)]:
            scopes = Scopes(note_tokens, cues)
            token_ranges = [note_tokens.find_token_range(span.start, span.end) for span in spans]
            judgments = scopes.classify_spans(token_ranges)
            for span, (token_start, token_end), judgment in zip(spans, token_ranges, judgments, strict=True):
                problems.append(Problem(note_index, span, token_start, token_end, judgment, scopes))
    return problems
