"""Finds the phrases of a small list (cues, triggers, gold strings) in tokens. Terminologies use `Lexicon.match`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from typing import Any, NamedTuple

from nlp_engine.text.tokens import Tokens, tokenize_all

TERMINAL_KEY = ""  # no token is empty, so this key of a trie node can hold the phrases that end at it


class PhraseMatch[T](NamedTuple):
    """A matched phrase, with its token range, its character range and the values associated with it."""

    token_start: int
    token_end: int
    start: int
    end: int
    values: tuple[T, ...]


class PhraseMatcher[T]:
    """Matches whole tokens within a sentence, whatever their case and the white space between them.

    With `keep_capitals`, a phrase written all in capitals (`ALL`) matches only in capitals. `key` maps each
    lower-cased token, of phrases and text alike, to the form that is compared, such as a stem.
    """

    def __init__(
        self, phrases: Iterable[tuple[str, T]], *, keep_capitals: bool = False, key: Callable[[str], str] | None = None
    ) -> None:
        self._key = key
        self._root: dict[str, Any] = {}
        pairs = list(phrases)
        for tokens, (phrase, value) in zip(tokenize_all([phrase for phrase, _ in pairs]), pairs, strict=True):
            node = self._root
            for word in self._get_token_keys(tokens):
                node = node.setdefault(word, {})
            if node is not self._root:
                node.setdefault(TERMINAL_KEY, []).append((value, keep_capitals and phrase.isupper()))

    def find_longest_matches(self, tokens: Tokens) -> list[PhraseMatch[T]]:
        """Return non-overlapping matches in `tokens`, in text order, preferring the leftmost and then the longest."""
        matches: list[PhraseMatch[T]] = []
        for match in self._scan_tokens(tokens):
            if matches and match.token_start == matches[-1].token_start:
                matches[-1] = match
            elif not matches or match.token_start >= matches[-1].token_end:
                matches.append(match)
        return matches

    def find_all_matches(self, tokens: Tokens) -> list[PhraseMatch[T]]:
        """Return every match in `tokens`, including overlapping ones, ordered by first token and then by length."""
        return list(self._scan_tokens(tokens))

    def _get_token_keys(self, tokens: Tokens) -> list[str]:
        return list(map(self._key, tokens.lowered)) if self._key else tokens.lowered

    def _scan_tokens(self, tokens: Tokens) -> Iterator[PhraseMatch[T]]:
        words, root = self._get_token_keys(tokens), self._root
        token_count = len(words)
        for token_start in compress(range(token_count), map(root.__contains__, words)):
            node, token_end = root[words[token_start]], token_start + 1
            while node is not None:
                if TERMINAL_KEY in node and (match := _build_match(tokens, token_start, token_end, node[TERMINAL_KEY])):
                    yield match
                node = node.get(words[token_end]) if token_end < token_count else None
                token_end += 1


def _build_match[T](
    tokens: Tokens, token_start: int, token_end: int, terminals: list[tuple[T, bool]]
) -> PhraseMatch[T] | None:
    """Return the match of `terminals` at this token range, or None if it crosses sentences or has the wrong case."""
    if token_end - token_start > 1 and tokens.get_sentence_index(token_start) != tokens.get_sentence_index(
        token_end - 1
    ):
        return None
    start, end = tokens.starts.item(token_start), tokens.ends.item(token_end - 1)
    values = tuple(
        [value for value, needs_capitals in terminals if not needs_capitals or tokens.text[start:end].isupper()]
    )
    return PhraseMatch(token_start, token_end, start, end, values) if values else None
