"""Finds the short forms that a note defines for itself: `long form (LF)`, `LF (long form)` or `LF = long form`."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from nlp_engine.document import Range
from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.text.tokens import Tokens

MAX_SHORT_FORM_TOKENS = 6
_SHORT_FORM = r"[^\W_][\w/&.-]{1,9}"
_BRACKETED_SHORT_FORM = re.compile(
    rf"[(\[]\s{{0,4}}(?:(?:or|aka|hereafter|abbreviated(?: as)?) )?[\"']?({_SHORT_FORM})[\"']?\s{{0,4}}(?:[)\]]|[;,]\s)"
)
_BRACKETED_LONG_FORM = re.compile(r"[(\[]\s{0,4}(?:= ?|i\.e\.,? )?[\"']?([^\W\d_][\w\s'/-]{4,80}+)[)\];,\"]")
_EQUATED_LONG_FORM = re.compile(r"=[ \t]{0,4}[\"']?([^\W\d_][\w '/-]{4,80}+)")
_TRAILING_SHORT_FORM = re.compile(rf"(?<![\w/&.-])({_SHORT_FORM})\s{{0,4}}$")
_LOCATING_WORDS = frozenset(("the", "a", "an", "in", "at", "on", "his", "her"))


class Definition(NamedTuple):
    """An abbreviation that a note defines, with the token ranges of its short and long forms."""

    short_range: Range
    long_range: Range
    expansion: str
    has_exact_initials: bool


_cache: WeakKeyDictionary[Tokens, dict[str, Definition]] = WeakKeyDictionary()


def find_definitions(tokens: Tokens) -> dict[str, Definition]:
    """Return the first definition of each short form in `tokens`."""
    if (definitions := _cache.get(tokens)) is None:
        definitions = _cache[tokens] = {}
        candidates = [*_find_equations(tokens), *_find_long_then_short(tokens), *_find_short_then_long(tokens)]
        for short_form, definition in sorted(candidates, key=lambda candidate: candidate[1].short_range):
            definitions.setdefault(short_form, definition)
    return definitions


def _find_long_then_short(tokens: Tokens) -> Iterator[tuple[str, Definition]]:
    for match in _match_at_characters(_BRACKETED_SHORT_FORM, tokens.folded_text, "(["):
        short_form = match[1]
        if short_form == short_form.lower() or (short_form.istitle() and len(short_form) > 4):
            continue
        bracket = tokens.find_token_range(match.start(), match.start() + 1)[0]
        token_start = max(int(tokens.sentences[tokens.get_sentence_index(bracket)]), bracket - 2 * len(short_form) - 3)
        if alignment := _align_long_form(short_form, tokens.folded_words[token_start:bracket]):
            start, is_exact = alignment
            yield short_form, _build_definition(tokens, match.span(1), (token_start + start, bracket), is_exact)


def _find_short_then_long(tokens: Tokens) -> Iterator[tuple[str, Definition]]:
    text = tokens.folded_text
    for match in _match_at_characters(_BRACKETED_LONG_FORM, text, "(["):
        if not (short_match := _match_preceding_short_form(text, match.start())):
            continue
        token_start, token_end = tokens.find_token_range(*match.span(1))
        start, is_exact = _align_long_form(short_match[1], tokens.folded_words[token_start:token_end]) or (-1, False)
        if start == 0 and (is_exact or len(short_match[1]) > 2):  # "CT (chest)" is no definition
            yield short_match[1], _build_definition(tokens, short_match.span(1), (token_start, token_end), is_exact)


def _find_equations(tokens: Tokens) -> Iterator[tuple[str, Definition]]:
    """Yield each `LF = long form`. The initials must spell the short form, since a value may follow `=` too."""
    text = tokens.folded_text
    for match in _match_at_characters(_EQUATED_LONG_FORM, text, "="):
        if not (short_match := _match_preceding_short_form(text, match.start())):
            continue
        token_start, max_end = tokens.find_token_range(*match.span(1))
        for token_end in range(token_start + 2, max_end + 1):
            if _align_long_form(short_match[1], tokens.folded_words[token_start:token_end]) == (0, True):
                yield short_match[1], _build_definition(tokens, short_match.span(1), (token_start, token_end), True)
                break


def _match_at_characters(pattern: re.Pattern[str], text: str, characters: str) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` at each of `characters` in `text`. `str.find` scans far faster than `finditer`."""
    for character in characters:
        offset = -1
        while (offset := text.find(character, offset + 1)) >= 0:
            if match := pattern.match(text, offset):
                yield match


def _match_preceding_short_form(text: str, offset: int) -> re.Match[str] | None:
    """Return the match of a short form with at least two capitals that directly precedes `offset` in `text`."""
    match = _TRAILING_SHORT_FORM.search(text, max(offset - 14, 0), offset)
    return match if match and sum(map(str.isupper, match[1])) >= 2 else None


def _build_definition(tokens: Tokens, short_offsets: Range, long_range: Range, is_exact: bool) -> Definition:
    expansion = " ".join(tokens.text[tokens.starts[long_range[0]] : tokens.ends[long_range[1] - 1]].split())
    return Definition(tokens.find_token_range(*short_offsets), long_range, expansion, is_exact)


def _align_long_form(short_form: str, words: list[str]) -> tuple[int, bool] | None:
    """Return the index in `words` at which the long form starts, and whether its initials spell `short_form`.

    If no suffix of `words` has those initials, use the shortest that contains the letters in order.
    """
    letters = [letter for letter in re.sub(r"(?<=[A-Z])s$", "", short_form).lower() if letter.isalnum()]
    function_words = load_word_list("function_words.txt")
    fallback = None
    for start in reversed(range(len(words))):
        if words[start] in ",;:()[]." or words[start] == short_form:
            break
        phrase = [word.lower() for word in words[start:] if word[0].isalnum()]
        if not words[start][0].isalnum() or phrase[0][0] != letters[0] or phrase[0] in function_words:
            continue
        if letters == [word[0] for word in phrase]:
            return start, True
        if not _LOCATING_WORDS.isdisjoint(phrase[:-1]) and (len(letters) < 3 or phrase[-1][0] not in letters[1:]):
            continue  # a finding and its site, then how it was found: "ulcer at the sacrum (US)"
        if letters == [word[0] for word in phrase if word not in function_words]:
            return start, True
        remaining_letters = iter("".join(phrase))
        if (
            not fallback
            and all(letter in remaining_letters for letter in letters)
            and len("".join(phrase)) > len(short_form) + 1
        ):
            fallback = start, False
    return fallback
