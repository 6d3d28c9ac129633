"""Parses the layout of forms and lists: questions with their answers, and list items below an introductory line."""

import re
from bisect import bisect_left
from functools import cached_property

from nlp_engine.text.tokens import Tokens

MAX_LIST_ITEMS = 40  # items
MAX_BARE_ITEM_TOKENS = 8  # tokens, in a list without bullets
QUESTION_TERMINATORS = frozenset(":?=-|>")
BULLETS = frozenset("-*•·>")
_SEPARATORS = frozenset("-*|+>/")
_SEPARATOR = re.compile(r"\s++(?:(?:-++|[*|>]|//|->)\s++|[-+])[^\W\d]")
_NUMBER_ENDS = frozenset(")]:-")
_INLINE_NUMBER = re.compile(r"(?<!\S)[(\[]?(\d{1,2})[)\]:-] (?=[^\W\d])")
_EMPHASIS = frozenset('"*_')
_ANSWER_ENDS = frozenset(".,;(|-")
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,3}|[a-h]|[iv]{1,4})[.)](?!\d)")
_NEXT_FIELD = re.compile(r"[ \t]*(?:\t|\n\s*|  )(?:[A-Z\d*•-]|[^\n:?]{1,40}[:?])| [A-Z][\w ]{1,30}:")


class Layout:
    """Answers queries about the form and list structure of one note."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.words = tokens, tokens.lowered
        self.bounds: list[int] = tokens.sentences.tolist()
        self._get_gap = tokens.get_gap

    def get_range_with_answer(self, sentence_index: int) -> tuple[int, int]:
        """Return the token range of `sentence_index`, extended over the next sentence if that is a short answer."""
        token_start, token_end = self.bounds[sentence_index : sentence_index + 2]
        if token_end < len(self.words) and (last_word := self._get_last_word(sentence_index)) in (":", "?"):
            is_reply = (
                last_word == "?"
                and self.words[token_end] in ("yes", "no")
                and self.words[token_end + 1 : token_end + 2] == [","]
            )
            if is_reply or self.bounds[sentence_index + 2] - token_end <= 3:
                return token_start, self.bounds[sentence_index + 2]
        return token_start, token_end

    def is_answer(self, token_start: int, token_end: int, sentence_start: int, sentence_end: int) -> bool:
        """Return whether tokens `token_start` to `token_end` are the complete answer to a form's question.

        This is true of "no" in "Seizures: no", but not in "Lungs: no wheeze".
        """
        while (
            token_start > sentence_start
            and token_end < sentence_end
            and self.words[token_start - 1] == self.words[token_end] in _EMPHASIS
        ):
            token_start, token_end = token_start - 1, token_end + 1
        terminator_index = token_start - 2 if self.words[token_start - 1] == "," else token_start - 1
        if terminator_index < sentence_start:
            return False
        if self.words[terminator_index] in "([":
            return terminator_index > sentence_start and token_end < sentence_end and self.words[token_end] in ")]"
        gap = self._get_gap(token_start)
        is_column = "\n" not in gap and ("\t" in gap or "   " in gap)
        if not (
            self.words[terminator_index] in QUESTION_TERMINATORS
            or is_column
            or self.words[terminator_index - 1 : token_start] == [".", "."]
        ):
            is_short_line = (
                token_end == sentence_end
                and sentence_end - sentence_start <= MAX_BARE_ITEM_TOKENS
                and self.words[terminator_index].isalpha()
            )
            return is_short_line and self.words[token_start] in ("no", "none", "nil", "never", "denies")
        if token_end == sentence_end or self.words[token_end] in _ANSWER_ENDS:
            return self.words[token_end : token_end + 1] != ["-"] or bool(self._get_gap(token_end))
        return bool(_NEXT_FIELD.match(self.tokens.folded_text, self.tokens.ends[token_end - 1]))

    def find_question_start(self, answer_index: int, sentence_start: int) -> int:
        """Return the first token of the question for `answer_index`: on its own line, and after any earlier field."""
        last_index = answer_index - 1
        while last_index > sentence_start and (
            self.words[last_index] in QUESTION_TERMINATORS or self.words[last_index] in ',.([*_"'
        ):
            last_index -= 1
        comma_index = None
        for index in range(last_index, sentence_start, -1):
            is_same_row = self.words[sentence_start] == "|" and self.words[index - 2] not in ("yes", "no", "y", "n")
            if (
                "\n" in self._get_gap(index)
                or self.words[index - 1] == ";"
                or (self.words[index - 1] == "|" and not is_same_row)
            ):
                return index
            if (
                self.words[index - 1] in ")]"
                and self.words[index - 2] in ("yes", "no")
                and self.words[index - 3] in "(["
            ):
                return index
            if self.words[index - 1] in (":", "?"):
                return comma_index or index
            if self.words[index - 1] == ",":
                comma_index = comma_index or index
        return sentence_start

    def find_separator(self, token_start: int, token_end: int) -> int:
        """Return the first token after `token_start` that starts another item on the same line, or else `token_end`."""
        words = self.words
        for index in (
            range(token_start + 1, token_end - 1) if not _SEPARATORS.isdisjoint(words[token_start:token_end]) else ()
        ):
            if words[index] not in _SEPARATORS or words[index - 1] in ("following", ":", "of"):
                continue
            if _SEPARATOR.match(self.tokens.folded_text, self.tokens.ends[index - 1]):
                return index
        return token_end

    def find_next_item(self, token_start: int, token_end: int) -> int:
        """Return the token that starts the next item of an inline list, `(1) … (2) …`, or else `token_end`."""
        if token_start >= token_end or _NUMBER_ENDS.isdisjoint(self.words[token_start:token_end]):
            return token_end
        text, starts = self.tokens.folded_text, self.tokens.starts
        sentence_start = self.bounds[self.tokens.get_sentence_index(token_start)]
        earlier_numbers = {
            int(marker[1]) for marker in _INLINE_NUMBER.finditer(text, starts[sentence_start], starts[token_start])
        }
        for marker in (
            _INLINE_NUMBER.finditer(text, starts[token_start], self.tokens.ends[token_end - 1])
            if earlier_numbers
            else ()
        ):
            if int(marker[1]) - 1 in earlier_numbers:
                return self.tokens.find_token_range(*marker.span())[0]
        return token_end

    def is_hyphenated(self, index: int) -> bool:
        """Return whether the token at `index` is a hyphen that joins two words, as in `no-show`."""
        is_inside = 0 < index < len(self.words) - 1 and self.words[index] == "-"
        return is_inside and not self._get_gap(index) and self._get_gap(index + 1) != " "

    def skip_item_number(self, token_start: int) -> int:
        """Return the token after the item number, such as `1)`, at `token_start`, or else `token_start`."""
        number = _ITEM_NUMBER.match(self.tokens.folded_text, self.tokens.starts[token_start])
        return self.tokens.find_token_range(*number.span())[1] if number else token_start

    def find_previous_colon_sentence(self, sentence_index: int) -> int | None:
        """Return the last of the `MAX_LIST_ITEMS` sentences before `sentence_index` that ends in a colon."""
        position = bisect_left(self._colon_sentences, sentence_index)
        if position and sentence_index - self._colon_sentences[position - 1] <= MAX_LIST_ITEMS:
            return self._colon_sentences[position - 1]
        return None

    def is_list_item_of(self, sentence_index: int, introduction: int) -> bool:
        """Return whether the sentences after `introduction`, up to `sentence_index`, form one list."""
        for item in range(sentence_index, introduction + 1, -1):
            if not (self._is_list_item(item) and self._is_list_item(item - 1)):
                return False
            if self._is_bulleted(item) != self._is_bulleted(item - 1):
                return False
            if self._get_gap(self.bounds[item]).count("\n") > 1:
                return False
        return True

    @cached_property
    def _colon_sentences(self) -> list[int]:
        """The indices of the sentences that end in a colon, or in a colon and a comma."""
        words = self.words
        return [
            index
            for index, end in enumerate(self.bounds[1:])
            if words[end - 1] == ":" or (words[end - 1] == "," and end > 1 and words[end - 2] == ":")
        ]

    def _is_list_item(self, sentence_index: int) -> bool:
        if self._is_bulleted(sentence_index):
            return True
        token_start, token_end = self.bounds[sentence_index : sentence_index + 2]
        is_short = token_end - token_start <= MAX_BARE_ITEM_TOKENS and self.words[token_end - 1] != "."
        return is_short and "\n" in self._get_gap(token_start) and ":" not in self.words[token_start:token_end]

    def _is_bulleted(self, sentence_index: int) -> bool:
        token_start = self.bounds[sentence_index]
        word = self.words[token_start]
        return word in BULLETS or self.skip_item_number(token_start) > token_start

    def _get_last_word(self, sentence_index: int) -> str:
        last_index = self.bounds[sentence_index + 1] - 1
        return self.words[last_index - 1 if last_index and self.words[last_index] == "," else last_index]
