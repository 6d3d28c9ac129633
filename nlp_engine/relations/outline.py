"""Collapses each list of spans in a sentence into one placeholder word, so that its members have the same context."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from nlp_engine.lexical.grammar import TAGS, get_lemma_and_tag
from nlp_engine.relations.pairs import Mention

LIST_PLACEHOLDER = "@"
_SEPARATORS = ", and or / ( ) [ ] - e.g. e.g eg i.e. e g . such as including like other the a an ®"
SEPARATOR_WORDS = frozenset(_SEPARATORS.split())
MAX_SEPARATOR_TOKENS = 6
MAX_MODIFIER_WORDS = 2  # after a comma, as in "aspirin, oral anticoagulants"


@dataclass(frozen=True)
class Outline:
    """A sentence in which each list of spans is one `LIST_PLACEHOLDER`."""

    words: list[str]  # lemmas
    tags: list[str]  # parts of speech
    list_indices: list[int]  # for each mention, the index of its list's placeholder in `words`

    @classmethod
    def from_sentence(cls, words: Sequence[str], start: int, end: int, mentions: Sequence[Mention]) -> Self:
        """Build the outline of `words[start:end]`, whose spans are `mentions`."""
        outline, position = cls([], [], []), start
        for index, mention in enumerate(mentions):
            gap = words[position : mention.token_start]
            if index == 0 or not _is_list_separator(gap):
                outline._append_words(gap)
                outline.words.append(LIST_PLACEHOLDER)
                outline.tags.append(LIST_PLACEHOLDER)
            outline.list_indices.append(len(outline.words) - 1)
            position = max(position, mention.token_end)
        outline._append_words(words[position:end])
        return outline

    def _append_words(self, words: Sequence[str]) -> None:
        for word in words:
            lemma, tag = get_lemma_and_tag(word)
            self.words.append("0" if word[0].isdecimal() else lemma)
            self.tags.append(TAGS[tag])


def _is_list_separator(gap: Sequence[str]) -> bool:
    """Return whether `gap`, the words between two spans, makes them items of one list."""
    if len(gap) > MAX_SEPARATOR_TOKENS:
        return False
    content_words = [word for word in gap if word not in SEPARATOR_WORDS]
    if not content_words:
        return True
    is_modifier = all(TAGS[get_lemma_and_tag(word)[1]][:2] in ("NN", "JJ") for word in content_words)
    return is_modifier and len(content_words) <= MAX_MODIFIER_WORDS and "," in gap
