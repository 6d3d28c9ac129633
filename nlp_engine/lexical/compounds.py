"""Finds entries whose form is several tokens, such as `h/o`, `5-ASA`, `+ve` and `vit D`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, filterfalse
from typing import NamedTuple

from nlp_engine.lexical.parts.part import Part
from nlp_engine.lexical.words import WordInfo, WordInfoCache
from nlp_engine.text.tokens import Tokens, tokenize_all

MAX_FORM_TOKENS = 12


class Compound(NamedTuple):
    """A token range that matches a multi-token entry."""

    token_start: int
    token_end: int
    info: WordInfo


class CompoundFinder:
    def __init__(self, parts: Sequence[Part], words: WordInfoCache) -> None:
        self._parts, self._words = parts, words

    @cached_property
    def opening_pairs(self) -> dict[str, set[str]]:
        """The possible second tokens for each form's first token, all in lower case."""
        pairs: dict[str, set[str]] = {}
        for form in self._forms:
            pairs.setdefault(form[0], set()).add(form[1])
        return pairs

    @cached_property
    def second_tokens(self) -> frozenset[str]:
        return frozenset(form[1] for form in self._forms)

    @cached_property
    def _forms(self) -> dict[tuple[str, ...], bool]:
        return {form: is_nonword for part in self._parts[::-1] for form, is_nonword in _list_forms(part).items()}

    def find_compounds(self, tokens: Tokens) -> Iterator[Compound]:
        """Yield the leftmost, longest compounds in `tokens`."""
        words, pairs = tokens.lowered, self.opening_pairs
        openers = compress(range(len(words) - 1), map(pairs.__contains__, words))
        return self.find_compounds_at(tokens, (index for index in openers if words[index + 1] in pairs[words[index]]))

    def find_compounds_at(self, tokens: Tokens, candidates: Iterable[int]) -> Iterator[Compound]:
        """Yield the leftmost, longest compounds that start at the ascending token indices `candidates`."""
        previous_end = 0
        for token_start in candidates:
            if token_start >= previous_end and (compound := self._match_longest_form(tokens, token_start)):
                previous_end = compound.token_end
                yield compound

    def _match_longest_form(self, tokens: Tokens, token_start: int) -> Compound | None:
        for token_end in range(min(token_start + MAX_FORM_TOKENS, len(tokens)), token_start + 1, -1):
            if (is_nonword := self._forms.get(tuple(tokens.lowered[token_start:token_end]))) is not None:
                info = self._words[
                    " ".join(tokens.text[tokens.starts[token_start] : tokens.ends[token_end - 1]].split())
                ]
                if info.status != "unknown" and (is_nonword or info.status != "nonword"):
                    return Compound(token_start, token_end, info)
        return None


@lru_cache(maxsize=32)
def _list_forms(part: Part) -> dict[tuple[str, ...], bool]:
    """Map the tokens of each compound form in `part` to whether it has a non-word entry."""
    keys = filterfalse(str.isalpha, part.words.iterkeys()) if part.info.entries else ()
    entries = {key: record.entries for key in keys if (record := part.get_word_record(key)) and record.entries}
    return {
        tuple(tokens.lowered): any(entry.kind == "nonword" for entry in entries[tokens.text])
        for tokens in tokenize_all(list(entries))
        if 1 < len(tokens) <= MAX_FORM_TOKENS
    }
